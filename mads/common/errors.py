"""The two ways in which a request fails. The commands turn them into exit statuses 2 and 1."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The request is at fault. The message names the place, the cause and the remedy."""


class MemoryShortage(InputError):
    """The request needs more memory than is at hand. It may succeed later, or on another machine."""


class ComputationError(RuntimeError):
    """The request was sound, but the computation could not finish."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown name": the nearest known name, or else the choice."""
    choices = list(known)
    nearest = get_close_matches(name, choices, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    if not choices:
        return "None is defined."
    return f"Choose from: {', '.join(choices[:20])}{', ...' if len(choices) > 20 else ''}."


def excerpt(text: object, length: int = 80) -> str:
    """A user's value, short enough to quote in a message."""
    whole = str(text)
    return whole if len(whole) <= length else whole[: length - 3] + "..."
