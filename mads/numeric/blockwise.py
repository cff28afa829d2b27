"""Operations within each block of many states. numpy is slow along axes as short as a block.

`offsets` has the first entry of each block, and the total. `is_chosen` marks blocks, and the others are copied. The
leader of a block is its least entry of u.
"""

import numpy as np
from numpy.typing import NDArray

from mads.common.runtime.jit import compiled
from mads.common.runtime.uncompiled import Uncompiled
from mads.compile.kernels.tables import Integers, span
from mads.models.game.game import Floats

Marks = NDArray[np.bool_]
_FEW_ENTRIES = 200


def totals(values: Floats, offsets: Integers) -> Floats:
    """Each entry replaced by the sum over its block."""
    out = np.empty(values.shape)
    _fill_totals(_rows(values, offsets), offsets, out.reshape(-1, offsets[-1]))
    return out


def behind_leader(u: Floats, values: Floats, offsets: Integers, is_chosen: Marks) -> Floats:
    """Each entry of `values`, less that of its block's leader. One state u may serve many rows of values."""
    out = np.empty(values.shape)
    u = u if u.shape == values.shape else np.broadcast_to(u, values.shape)
    _fill_behind(_rows(u, offsets), _rows(values, offsets), offsets, is_chosen, out.reshape(-1, offsets[-1]))
    return out


def normalised(u: Floats, offsets: Integers, is_chosen: Marks) -> Floats:
    """-log x, for x in proportion to exp(-u). The leader's 1 stays out of the sum, to keep all digits of its log."""
    out = np.empty(u.shape)
    is_brief = not _fill_normalised.overloads and u.size <= _FEW_ENTRIES and _UNCOMPILED.has_time  # type: ignore[attr-defined]
    fill = _UNCOMPILED if is_brief else _fill_normalised
    fill(_rows(u, offsets), offsets, is_chosen, out.reshape(-1, offsets[-1]))
    return out


def _rows(values: Floats, offsets: Integers) -> Floats:
    """In the one type of array for which the kernels are compiled. They check no index."""
    if values.shape[-1] != offsets[-1]:
        raise ValueError(f"A state has {offsets[-1]} entries, not {values.shape[-1]}.")
    rows = np.ascontiguousarray(values, float).reshape(-1, values.shape[-1])
    return rows if rows.flags.writeable else rows.copy()


@compiled(inline="always")
def _leader(u: Floats, row: int, first: int, last: int) -> int:
    leader = first
    for i in range(first + 1, last):
        leader = i if u[row, i] < u[row, leader] or np.isnan(u[row, i]) else leader
    return leader


@compiled(_nrt=False)
def _fill_totals(values: Floats, offsets: Integers, out: Floats) -> None:
    for row in range(len(out)):
        for block in range(len(offsets) - 1):
            total = 0.0
            for i in span(offsets[block], offsets[block + 1]):
                total += values[row, i]
            for i in span(offsets[block], offsets[block + 1]):
                out[row, i] = total


@compiled(_nrt=False)
def _fill_behind(u: Floats, values: Floats, offsets: Integers, is_chosen: Marks, out: Floats) -> None:
    for row in range(len(out)):
        for block in range(len(is_chosen)):
            first, last = offsets[block], offsets[block + 1]
            lead = values[row, _leader(u, row, first, last)] if is_chosen[block] else 0.0
            for i in span(first, last):
                out[row, i] = values[row, i] - lead


@compiled(_nrt=False)
def _fill_normalised(u: Floats, offsets: Integers, is_chosen: Marks, out: Floats) -> None:
    for row in range(len(out)):
        for block in range(len(is_chosen)):
            first, last, least, others = offsets[block], offsets[block + 1], 0.0, 0.0
            if is_chosen[block]:
                leader = _leader(u, row, first, last)
                least = u[row, leader]
                for i in range(first, last):
                    others += np.exp(least - u[row, i]) if i != leader else 0.0
            shift = np.log1p(others)
            for i in span(first, last):
                out[row, i] = (u[row, i] - least) + shift


# The fixed points of a small game need no other kernel, and so do not wait for the compiler.
_UNCOMPILED = Uncompiled(_fill_normalised, seconds=0.005)
