import os
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import log_softmax

from mads.common.runtime.uncompiled import Uncompiled
from mads.numeric import blockwise

OFFSETS, CHOSEN = np.array([0, 3, 4, 9, 11]), np.array([True, False, True, True])
BLOCKS = [slice(first, last) for first, last in pairwise(OFFSETS)]


def by_block(function, *arrays):
    parts = [
        function(*(array[..., block] for array in arrays), chosen) for block, chosen in zip(BLOCKS, CHOSEN, strict=True)
    ]
    return np.concatenate(parts, axis=-1)


@pytest.mark.parametrize("shape", [(), (0,), (5,), (2, 3)])
def test_each_operation_agrees_with_numpy_block_by_block(shape):
    u, values = 30 * np.random.default_rng(0).normal(size=(2, *shape, 11))

    def behind(u, values, chosen):
        return values - chosen * np.take_along_axis(values, u.argmin(axis=-1, keepdims=True), axis=-1)

    totals = by_block(lambda part, _: part.sum(axis=-1, keepdims=True) + 0 * part, values)
    logarithms = by_block(lambda part, chosen: -log_softmax(-part, axis=-1) if chosen and part.size else part, u)
    assert blockwise.totals(values, OFFSETS) == pytest.approx(totals)
    assert blockwise.normalised(u, OFFSETS, CHOSEN) == pytest.approx(logarithms)
    assert np.array_equal(blockwise.behind_leader(u, values, OFFSETS, CHOSEN), by_block(behind, u, values))


def test_a_leader_beside_a_corner_keeps_its_digits_and_an_absent_action_stays_absent():
    found = blockwise.normalised(np.array([7.0, 107.0, np.inf]), np.array([0, 3]), np.array([True]))
    assert found == pytest.approx([np.exp(-100), 100, np.inf], rel=1e-14, abs=0)


def test_a_state_that_is_no_number_spoils_its_block_alone():
    u = np.arange(11.0)
    u[6] = np.nan
    assert np.isnan(blockwise.normalised(u, OFFSETS, CHOSEN)).tolist() == [4 <= entry < 9 for entry in range(11)]


def test_any_layout_is_read_and_a_wrong_length_is_refused():
    values = np.arange(22).reshape(11, 2).T
    frozen = np.array(values, float, order="C")
    frozen.flags.writeable = False
    assert np.array_equal(blockwise.totals(values, OFFSETS), blockwise.totals(frozen, OFFSETS))
    assert blockwise.totals(values, OFFSETS)[1, 0] == 1 + 3 + 5
    with pytest.raises(ValueError, match="11 entries, not 22"):
        blockwise.totals(np.zeros(22), OFFSETS)


def test_python_gives_the_bits_of_the_compiled_kernel():
    u = 30 * np.random.default_rng(1).normal(size=(200, 11))
    u[0, 0], u[1, 5], u[2, 9:] = np.inf, np.nan, np.inf
    by_python = np.empty(u.shape)
    Uncompiled(blockwise._fill_normalised, 1)(u, OFFSETS, CHOSEN, by_python)
    assert np.array_equal(by_python, blockwise.normalised(u, OFFSETS, CHOSEN), equal_nan=True)


def test_the_fixed_points_of_a_small_game_compile_nothing(tmp_path):
    # The allowances are times, and no test may depend on the machine's speed.
    program = """
import mads
from mads.common.runtime.uncompiled import Uncompiled
Uncompiled.has_time = True
assert mads.fixed_points(mads.load("stag-hunt")).complete
"""
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"MADS_CACHE_DIR": str(tmp_path)}, check=True)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and "kernels" in path.parts]
