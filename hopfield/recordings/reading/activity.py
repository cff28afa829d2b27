"""From the values of units to whether they are active."""

from collections.abc import Sequence

import numpy as np

from hopfield.common.formats import number
from hopfield.recordings.reading.shapes import is_binary
from mads.common.arguments import check_range
from mads.common.errors import InputError, excerpt

Threshold = float | str | None
_CENTRES = {"mean": np.mean, "median": np.median}
_SHORTEST_SESSION = 3  # observations, below which their centre says nothing
# What instruments and statistics packages write for a missing value, and how far beyond the data it must lie.
_MISSING_CODES = (-9, -99, -999, -9999, -99999, 99, 999, 9999, 99999)
_FAR_BEYOND = 3


def check_values(values: np.ndarray, names: Sequence[str], place: str, threshold: Threshold) -> None:
    """`values` is [observation, unit], in the order of the file."""

    def refuse(wrong: np.ndarray, message: str) -> None:
        if wrong.any():
            row, unit = np.argwhere(wrong)[0]
            cell = f"observation {row + 1} of unit {names[unit]}"
            raise InputError(place + message.format(cell=cell, value=number(values[row, unit])))

    refuse(~np.isfinite(values), ": {cell} is missing. Leave that observation out.")
    if is_binary(values):
        return
    coded = np.isin(values, _MISSING_CODES)
    if coded.any() and not coded.all():
        far = coded & (np.abs(values) > _FAR_BEYOND * np.abs(values[~coded]).max())
        refuse(
            far,
            ": {cell} is {value}, far from all others, and so looks like a code for a missing value. Leave that "
            "observation out. If it is real, write it with a small change, as in {value}.1.",
        )
    if threshold is None:
        odd = (np.abs(values) != 1) & (values != 0)
        refuse(
            odd if odd.any() else values == 0,
            " is not all 0 and 1, nor all -1 and 1: {cell} is {value}. Say above which value a unit is active, with "
            "--threshold mean, median or a number.",
        )


def check_threshold(threshold: Threshold) -> None:
    if isinstance(threshold, str):
        if threshold not in _CENTRES:
            raise InputError(f"The threshold is mean, median or a number, not {excerpt(threshold)!r}.")
    elif threshold is not None:
        check_range("The threshold", threshold, -1e300, 1e300)


def as_activity(values: np.ndarray, threshold: Threshold, place: str) -> np.ndarray:
    """Spins [observation, unit], for values that share their mean or median."""
    if isinstance(threshold, str):
        if len(values) < _SHORTEST_SESSION:
            raise InputError(
                f"{place} has a session of just {len(values)} of its rows, whose {threshold} is no threshold. Leave "
                "that session out, give a number as the threshold, or add --unordered for samples in no order."
            )
        # Rounding may put the mean of equal values below them, which would make a silent unit active throughout.
        level = np.maximum(_CENTRES[threshold](values, axis=0), values.min(axis=0))  # type: ignore[operator]
    else:
        level = threshold or 0
    return np.where(values > level, 1, -1).astype(np.int8)
