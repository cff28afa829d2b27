"""Patterns and cues as images. An image's pixels are the agents, row by row."""

import os
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hopfield.networks.labelled import is_frame
from mads.common.arguments import check_range
from mads.common.errors import InputError, excerpt
from mads.common.tables import read_array, read_records
from mads.common.tables.arrays import ARRAY_SUFFIXES
from mads.common.tables.cells import Labels
from mads.common.tables.layout import frame_table

Shape = tuple[int, int]


class Rows(NamedTuple):
    """`values` has a row for each pattern, as text or as numbers. The source may give `names` or a `shape`."""

    values: Any
    names: Labels
    shape: Shape | None


def checked_shape(shape: Sequence[int] | None, size: int | None = None) -> Shape | None:
    """Rows and columns, which must make `size` pixels."""
    if shape is None:
        return None
    is_pair = isinstance(shape, list | tuple) and len(shape) == 2
    if not (is_pair and all(isinstance(length, Integral) and length > 0 for length in shape)):
        raise InputError(f"The shape is an image's rows and columns, such as [8, 8], and not {excerpt(shape)}.")
    rows, columns = map(int, shape)
    if size not in (None, rows * columns):
        raise InputError(
            f"An image of {rows} x {columns} has {rows * columns:,} pixels, not {size:,}. Correct the shape."
        )
    return rows, columns


def is_file(source: object) -> bool:
    """A state in text has no suffix."""
    return isinstance(source, str | os.PathLike) and bool(Path(source).suffix)


def read_rows(source: Any, shape: Shape | None) -> Rows:
    """From a file, a data frame, a stack of images [image, row, column], or one image of this `shape`.

    Anything else comes back as it is.
    """
    names = None
    if is_frame(source):
        source, _, names = frame_table(source, "The data frame")
    elif is_file(source):
        path = Path(source)
        if path.suffix.lower() in ARRAY_SUFFIXES:
            source = _images_first(read_array(path), shape, path)
        else:
            source, names, _ = read_records(path)
    if not _is_numbers(source):
        return Rows(source, names, shape)
    values: np.ndarray = np.ma.filled(np.ma.asarray(source, dtype=float), np.nan)
    if values.shape == shape:
        return Rows(values.reshape(1, -1), None, shape)
    if values.ndim > 3:
        raise InputError(f"The images have the shape {values.shape}. Give [image, row, column], without colours.")
    if values.ndim < 3:
        return Rows(values, names, shape)
    if shape not in (None, values.shape[1:]):
        raise InputError(f"The images are {values.shape[1]} x {values.shape[2]}, and not {shape[0]} x {shape[1]}.")
    return Rows(values.reshape(len(values), -1), None, (values.shape[1], values.shape[2]))


def _is_numbers(source: Any) -> bool:
    try:
        array = np.asarray(source)
        return array.size > 0 and array.dtype.kind not in "SUc" and array.astype(float).ndim > 0
    except (TypeError, ValueError):
        return False


def _images_first(array: np.ndarray, shape: Shape | None, path: Path) -> np.ndarray:
    """MATLAB stacks images along the last axis, and what Python saves for it along the first."""
    if path.suffix.lower() != ".mat" or array.ndim != 3:
        return array
    if (array.shape[:2] == shape) == (array.shape[1:] == shape):
        raise InputError(
            f"{path} has the shape {array.shape}, and its images could be stacked along the first or the last axis. "
            "Say which by their --shape, such as 8x8, or save [image, row, column] as .npy."
        )
    return np.moveaxis(array, 2, 0) if array.shape[:2] == shape else array


def as_signs(values: np.ndarray, threshold: float | None) -> np.ndarray:
    """+1 above the `threshold` and -1 elsewhere, with NaN left as it is. Two levels, such as 0 and 255, need none."""
    if threshold is None:
        levels = np.unique(values[~np.isnan(values)])
        if len(levels[levels > 0]) > 1 or len(levels[levels <= 0]) > 1:
            raise InputError(
                f"The values are not + and -, or 1 and 0: there are {len(levels):,} levels, from {levels[0]:g} to "
                f"{levels[-1]:g}. Say above which a pixel is +, with --threshold (in Python, threshold=)."
            )
        threshold = 0
    check_range("The threshold", threshold, -1e300, 1e300)
    return np.where(np.isnan(values), np.nan, np.where(values > threshold, 1, -1))
