"""Arrays in the files of numpy, MATLAB and Matrix Market, through their libraries."""

import io
import re
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from mads.common.errors import InputError, excerpt

MAX_ENTRIES = 50_000_000
_WRITERS = {
    ".npy": "numpy.save",
    ".mat": "save -v7 in MATLAB, or scipy.io.savemat",
    ".mtx": "scipy.io.mmwrite",
}
ARRAY_SUFFIXES = tuple(_WRITERS)
_NO_REAL = re.compile(rb"(?<!\S)(?![+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?!\S))\S+")
_NO_INTEGER = re.compile(rb"(?<!\S)(?![+-]?\d+(?!\S))\S+")


def read_array(path: Path) -> np.ndarray:
    """The one array in a file."""
    return only_array(read_arrays(path), path)


def only_array(arrays: dict[str, np.ndarray], path: Path) -> np.ndarray:
    if len(arrays) != 1:
        held = f"the arrays {excerpt(', '.join(arrays))}" if arrays else "no array of numbers"
        raise InputError(f"{path} holds {held}. Save the matrix in a file of its own.")
    return next(iter(arrays.values()))


def read_arrays(path: Path, sparse: bool = False, most_entries: int = MAX_ENTRIES) -> dict[str, Any]:
    """By name. A .mat file's text, structures and single numbers are left out. Nothing pickled is opened.

    With `sparse`, a sparse matrix stays one whatever its shape, and a .npy file stays mapped from the disk.
    """
    suffix = path.suffix.lower()
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        arrays = _stored(path, suffix, most_entries)
        return arrays if sparse else {name: dense(array, str(path)) for name, array in arrays.items()}
    except InputError:
        raise
    except Exception as error:  # scipy's readers raise whatever a damaged file runs into
        raise InputError(
            f"Cannot read {path}: it is not an array of numbers ({error}). Write it with {_WRITERS[suffix]}."
        ) from None


def dense(array: Any, source: str) -> np.ndarray:
    """A copy of a numpy or scipy.sparse array, in memory."""
    _check_size(array.shape, source)
    return array.toarray() if hasattr(array, "toarray") else np.array(array)


def _stored(path: Path, suffix: str, most_entries: int) -> dict[str, Any]:
    if suffix == ".npy":
        mapped = np.lib.format.open_memmap(path, mode="r")
        _check_size(mapped.shape, str(path), most_entries)
        return {path.stem: mapped}
    if suffix == ".mtx":
        return {path.stem: _matrix_market(path, most_entries)}
    import scipy.io

    names = []
    for name, shape, kind in scipy.io.whosmat(path):
        if kind not in ("char", "cell", "struct") and prod(shape) > 1:
            _check_size(shape[1:] if kind == "sparse" else shape, str(path), most_entries)
            names.append(name)
    variables = scipy.io.loadmat(path, variable_names=names)
    return {name: variables[name] for name in names}


def _matrix_market(path: Path, most_entries: int) -> Any:
    """scipy reads as much of a number as it understands, and of a line, and drops the rest. So both are checked."""
    import scipy.io

    rows, columns, entries, layout, field, symmetry = scipy.io.mminfo(path)
    _check_size((rows, columns) if layout == "array" else (max(rows, columns, entries),), str(path), most_entries)
    banner, _, rest = path.read_bytes().partition(b"\n")
    body = re.sub(rb"(?m)^[ \t]*%.*\n?", b"", rest).translate(bytes.maketrans(b"dD", b"ee"))  # Fortran writes 1.5D+02
    wrong = (_NO_INTEGER if field == "integer" else _NO_REAL).search(body)
    if wrong:
        raise ValueError(f"{excerpt(wrong[0].decode(errors='replace'))!r} is no {field} number")
    width = {"pattern": 0, "complex": 2}.get(field, 1) + (2 if layout == "coordinate" else 0)
    if any(len(line.split()) not in (0, width) for line in body.strip().splitlines()[1:]):
        raise ValueError(f"each line of a {field} matrix has {width} numbers")
    matrix = scipy.io.mmread(io.BytesIO(banner + b"\n" + body))
    if layout == "coordinate" and symmetry != "general" and matrix.tocsr().nnz < matrix.nnz:  # they would add up
        raise ValueError(f"it is called {symmetry}, but lists some pair twice")
    return matrix


def _check_size(shape: tuple[int, ...], source: str, most_entries: int = MAX_ENTRIES) -> None:
    if prod(shape) > most_entries:
        raise InputError(f"{source} has the shape {shape}, above the limit of {most_entries:,} numbers. Give a part.")
