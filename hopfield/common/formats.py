"""How numbers, states and long lists appear in tables."""

from collections.abc import Sequence

import numpy as np

from hopfield.networks.states import spell
from mads.common.documents.document import Block, Code, Paragraph, Table, Text, joined, plain, with_error
from mads.common.wording import counted

ROWS = 40  # of a table in the terminal: about a screen
_LONGEST_STATE = 50  # characters; a longer one would wrap its row

# A heading, an alignment and the cells.
Column = tuple[Text, str, Sequence[Text]]


def number(value: float | None) -> str:
    return "" if value is None else f"{value + 0.0:.7g}"


def rounded(value: float | None) -> str:
    """A mean, without digits that no reader needs."""
    return "" if value is None else number(float(f"{value:.5g}"))


def share(value: float) -> str:
    """A probability as a percentage that never rounds to all or nothing."""
    if 0 < value < 1e-4:
        return f"{100 * value:.1e}%"
    return "over 99.99%" if 0.99995 <= value < 1 - 1e-9 else f"{value:.2%}"


def share_within(value: float, interval: tuple[float, float] | None, digits: int | None = None) -> str:
    """A share with its interval, if it is sampled. By default, in no more digits than the interval supports."""
    if interval is None or interval[1] - interval[0] < 1e-9:
        return share(value)
    if digits is None:
        width = interval[1] - interval[0]
        digits = 0 if width > 0.05 else 1 if width > 0.005 else 2
    return f"{value:.{digits}%} ({interval[0]:.{digits}%} to {interval[1]:.{digits}%})"


def rounded_within(value: float | None, interval: tuple[float, float] | None) -> str:
    if value is None or interval is None or rounded(interval[0]) == rounded(interval[1]):
        return rounded(value)
    half = (interval[1] - interval[0]) / 2
    shown = (with_error(each, half)[0] if 1e-7 < half < 1e7 else rounded(each) for each in (value, *interval))
    return "{} ({} to {})".format(*shown)


def listed(items: Sequence[object], most: int = 8) -> str:
    """Such as "a, b and c", or "a, b and 5 more"."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return plain(joined(words))


def sentences(*parts: str) -> str:
    """Those that are not empty, as one paragraph."""
    return " ".join(part.strip() for part in parts if part)


def numbered(numbers: Sequence[int]) -> str:
    """Such as "no. 1", "nos. 1 and 2" or "nos. 1 to 6"."""
    if len(numbers) > 2 and list(numbers) == list(range(numbers[0], numbers[-1] + 1)):
        return f"nos. {numbers[0]} to {numbers[-1]}"
    return f"{'nos.' if len(numbers) > 1 else 'no.'} {listed(numbers)}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def steps(count: float) -> str:
    """A time in a sentence, to three digits."""
    return f"{float(f'{count:.3g}'):,g}" if count < 999_500 else f"{count:.3g}"


def yes_no(truth: bool) -> str:
    return "yes" if truth else "no"


def state_cell(state: str) -> Text:
    return Code(state if len(state) <= _LONGEST_STATE else state[:32] + "...")


def states_cell(spins: np.ndarray) -> Text:
    first = state_cell(spell(spins[:1])[0])
    return first if len(spins) == 1 else [first, f" and {len(spins) - 1:,} more"]


def first_rows(columns: Sequence[Column], total: int, caption: Text) -> list[Block]:
    """A table of the columns that are not empty, and a word on rows left out."""
    filled = [column for column in columns if any(column[2])]
    if not filled:
        return []
    headings, alignments, cells = zip(*filled, strict=True)
    table = Table(headings, list(zip(*cells, strict=True)), caption, "".join(alignments))
    rest = total - len(table.rows)
    omission = Paragraph([f"{counted(rest, 'more row')} left out; ", Code("--json"), " lists all."])
    return [table, omission] if rest else [table]
