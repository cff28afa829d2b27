"""What holds for every built-in model, of whatever kind."""

import json
import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest
import sympy as sp

import mads
from mads.common.strict_json import strict
from mads.models.builders.catalogue import BUILT_IN

SMALL = {"lattice": {"agents": 3}, "ring": {"agents": 5}, "costly-links": {"agents": 2}, "random": {"actions": 4}}
SLOW_SEARCH = "repeated-dilemma"  # its proof is out of reach; its own tests are with the Markov games


@pytest.fixture(scope="module", params=[name for name in BUILT_IN if name != SLOW_SEARCH])
def model(request):
    return mads.load(request.param, **SMALL.get(request.param, {}))


def imbalance(model, log_state):
    """beta R - alpha log x, less its mean over each agent's actions, from the exact rewards."""
    game = model.evaluated
    rewards = np.array(list(game.rewards(list(map(sp.Float, game.linear(log_state))))), dtype=float)
    drives = [
        float(learner.rest.gain) * rewards[part] - float(learner.rest.loss) * log_state[part]
        for learner, part in zip(game.learners, game.slices[: game.agents], strict=True)
    ]
    return np.concatenate([drive - drive.mean() for drive in drives])


def test_every_derived_prediction_holds(model):
    result = mads.verify(model)
    assert [check.name for check in result.checks if not check.passed] == []
    assert len(result.checks) >= 3


def test_fixed_points_are_all_found_and_balance_exactly(model):
    if model.depends_on_time:
        with pytest.raises(mads.InputError, match="time"):
            mads.fixed_points(model)
        return
    points = mads.fixed_points(model)
    assert points.complete or model.densities
    interior = [point for point in points if point.interior]
    assert interior
    for point in interior:
        assert imbalance(point.model, point.log_state.flat) == pytest.approx(0, abs=1e-9)


def test_orbits_stay_on_the_simplices_and_repeat(model):
    orbit = mads.simulate(model, until=20, seed=3)
    assert orbit.times[-1] == 20
    for name in model.names:
        assert orbit.state[name].sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert np.array_equal(orbit.state.flat, mads.simulate(model, until=20, seed=3).state.flat)


def test_there_is_an_exponent_for_each_dimension(model):
    exponents = mads.lyapunov(model, until=50, count=(count := model.game.dimension - model.depends_on_time)).exponents
    assert len(exponents) == count
    assert list(exponents) == sorted(exponents, reverse=True)


def test_results_show_in_notebooks_and_convert(model):
    results = [model, mads.simulate(model, until=2), *([] if model.depends_on_time else [mads.fixed_points(model)])]
    for result in (*results, mads.derive(model)):
        page = result._repr_html_()
        assert "<table" in page or "<math" in page
        for math in re.findall(r"<math.*?</math>", page, re.DOTALL):
            assert "\\" not in "".join(ET.fromstring(math).itertext())
        assert "version" in json.loads(json.dumps(strict(result.to_json()), allow_nan=False))
        assert (model.densities and result not in results) or len(result.to_pandas().columns) > 0
