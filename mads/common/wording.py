"""Numbers of things and lists of names, as a sentence has them."""

from collections.abc import Sequence


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`counted(1, "saddle")` is "1 saddle", and `counted(2, "focus", "foci")` is "2 foci"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Sequence[str]) -> str:
    """`listed(["a", "b", "c"])` is "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"
