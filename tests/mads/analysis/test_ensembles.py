import numpy as np
import pytest

import mads
from mads.common.errors import InputError

HANDS = mads.load("rock-scissors-paper")
MIXED = [[0.2, 0.3, 0.5], [0.5, 0.5, 0], [0, 0, 1], [0.25, 0.75, 0], [0.6, 0.3, 0.1]]


def test_starts_on_different_faces_end_as_they_do_alone():
    ends = mads.ensemble(HANDS, {"X": MIXED}, 20)
    alone = [mads.simulate(HANDS, 20, start={"X": x}).log_state.flat[-1] for x in MIXED]
    assert ends.log_state.flat == pytest.approx(np.array(alone), abs=1e-7)
    assert ends.start["Y"] == pytest.approx(np.tile([0.1, 0.2, 0.7], (5, 1)))


def test_random_starts_are_uniform_seeded_and_independent_of_threads():
    one, many = (mads.ensemble(HANDS, 2000, 3, seed=5, threads=threads) for threads in (1, 3))
    assert np.array_equal(one.log_state.flat, many.log_state.flat)
    assert (one.start["X"][:, 0] > 0.5).mean() == pytest.approx(0.25, abs=0.03)
    assert not np.array_equal(mads.ensemble(HANDS, 2000, 0, seed=6).start.flat, one.start.flat)


def test_single_precision_starts_are_rescaled():
    ends = mads.ensemble(HANDS, {"X": np.array(MIXED, dtype=np.float32)}, 0)
    assert ends.state["X"].sum(axis=1) == pytest.approx(1, abs=1e-15)


def test_the_table_and_the_document():
    ends = mads.ensemble(HANDS, 12, 1)
    table = ends.to_pandas()
    assert table.shape == (12, 18)
    assert table["start Y[S]"].tolist() == ends.start["Y"][:, 1].tolist()
    assert table["log X[P]"].tolist() == ends.log_state["X"][:, 2].tolist()
    assert "12 numerical orbits at t = 1" in str(ends)
    assert (ends.to_json()["until"], ends.to_json()["tolerances"]) == (1, {"integration": 1e-10})


@pytest.mark.parametrize(
    ("starts", "options", "message"),
    [
        (0, {}, "number of starts .* not 0"),
        (2.5, {}, "whole number"),
        (10**10, {}, "whole number from 1 to"),
        (np.ones((2, 6)), {}, "arrays by agent"),
        ({"X": np.empty((0, 3))}, {}, "number of starts .* not 0"),
        ({"Z": [1, 0, 0]}, {}, "no agent 'Z'"),
        ({"X": [[1, 0, 0], [1, 0]]}, {}, "not an array"),
        ({"X": [[1, 0]]}, {}, r"shape \(1, 2\)"),
        ({"X": [[1, 0, 0], [2, -1, 0]]}, {}, "row 1"),
        ({"X": [np.nan, 1, 0]}, {}, "row 0"),
        ({"X": MIXED, "Y": MIXED[:2]}, {}, "'X' has 5, 'Y' has 2"),
        (2, {"threads": 0}, "number of threads"),
        (2, {"seed": None}, "seed = None"),
        (2, {"tolerance": 1}, "tolerance must lie"),
    ],
)
def test_bad_input(starts, options, message):
    with pytest.raises(InputError, match=message):
        mads.ensemble(HANDS, starts, 1, **options)
