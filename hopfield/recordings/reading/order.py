"""Put the rows of one table into sessions, and each session into the order of time."""

from typing import NamedTuple

import numpy as np

from hopfield.recordings.reading import shapes
from hopfield.recordings.reading.headings import Role
from hopfield.recordings.reading.roles import Roles, joint_codes, numbers_of
from mads.common.errors import InputError
from mads.common.tables.records import Column

_SHORTEST_RESTART = 3  # observations in the usual session, for a fall in the time to be a new start and not disorder
_GAP = 1.5  # usual steps of the clock, beyond which an observation is missing
_SHORTEST_BLOCK = 5  # rows on average, for a session's parts to be stretches of time and not rows dealt out in turn


class Order(NamedTuple):
    """For each observation: its `rows` in the table, its session, and whether it `follows` the one before at once."""

    rows: np.ndarray
    sessions: np.ndarray
    follows: np.ndarray
    notes: list[str]


def arrange(roles: Roles, count: int, place: str, ordered: bool) -> Order:
    """`count` is the number of rows. If they are not `ordered`, the time is ignored and none follows another."""
    codes = joint_codes(roles.owners(), count)
    rows = np.argsort(codes, kind="stable")
    same_session = np.diff(codes[rows]) == 0
    if not ordered:
        return Order(rows, codes[rows], np.zeros(count, bool), [])
    clock, times = _clock(roles)
    if clock is None or times is None:
        adjacent = np.diff(rows) == 1
        in_blocks = count >= _SHORTEST_BLOCK * (np.count_nonzero(~(adjacent & same_session)) + 1)
        return Order(rows, codes[rows], np.append(False, same_session & (adjacent | (not in_blocks))), [])

    notes, is_index = [], any(column is clock for column in roles.labels[Role.index])
    falls = same_session & (np.diff(times[rows]) < 0)
    if falls.any() and _restarts(times[rows], falls, same_session):
        notes.append(f"{place}: a new session begins wherever {_called(clock)} starts again.")
        same_session &= ~falls
    elif falls.any() and is_index:
        return Order(rows, codes[rows], np.append(False, same_session), [])
    elif falls.any():
        rows = np.lexsort((times, codes))
        if (same_session & (np.diff(times[rows]) == 0)).any():
            raise InputError(
                f"{place}: {_called(clock)} is out of order and repeats, so the sessions cannot be told apart. Add a "
                "column named subject or session, or --unordered if the rows are samples in no order."
            )
        notes.append(f"{place}: the rows are sorted by {_called(clock)}.")
    steps = np.diff(times[rows])
    usual = shapes.usual_step(steps[same_session])
    gaps = same_session & (steps > _GAP * usual) if usual else np.zeros(count - 1, bool)
    if gaps.any():
        notes.append(f"{place}: {_called(clock)} has gaps ({gaps.sum():,}). No transition is counted across one.")
    return Order(rows, np.append(0, np.cumsum(~same_session)), np.append(False, same_session & ~gaps), notes)


def _called(clock: Column) -> str:
    return f"the column {clock.name!r}" if clock.name else "the first column"


def _clock(roles: Roles) -> tuple[Column | None, np.ndarray | None]:
    """The finest column that tells the time, or else one that numbers the rows, and its values."""
    for role in Role.time, Role.index:
        readable = [(column, _times(column)) for column in roles.labels[role]]
        readable = [(column, times) for column, times in readable if times is not None]
        if readable:
            return max(readable, key=lambda pair: shapes.changes(pair[0].cells))
    return None, None


def _times(column: Column) -> np.ndarray | None:
    """Numbers, ISO dates or durations such as 00:01:30. Other spellings of a date can be read in two ways."""
    numbers = numbers_of(column)
    if numbers is not None or not column.is_text:
        return numbers
    import pandas as pd

    dates = pd.to_datetime(column.cells, format="ISO8601", errors="coerce", utc=True)
    spans = dates - dates[0] if dates.notna().all() else pd.to_timedelta(column.cells.astype(object), errors="coerce")
    return spans.total_seconds().to_numpy() if spans.notna().all() else None


def _restarts(times: np.ndarray, falls: np.ndarray, same_session: np.ndarray) -> bool:
    """Whether the time falls where a new session begins: after a stretch, and back to where the last one began."""
    starts = np.flatnonzero(np.append(True, falls | ~same_session))
    lengths = np.diff(starts, append=len(times))
    after_fall = np.append(False, falls)[starts]
    # The first observations of a session may have been dropped.
    middles = times[starts + lengths // 2]
    goes_back = times[starts][after_fall] <= middles[np.flatnonzero(after_fall) - 1]
    rises_evenly = shapes.usual_step(np.diff(times)[same_session & ~falls]) is not None
    typical = np.median(lengths)
    return bool(goes_back.all() and typical >= (_SHORTEST_RESTART if rises_evenly else shapes.EVEN_RISE))
