"""Everything follows from the one statement of a rule: a sign that changes there changes everywhere."""

from dataclasses import replace

import numpy as np
import pytest

import mads
from mads.models.builders.collectives import chain_edges
from mads.rules.named import replicator

TABLE = np.array([[1.5, 0], [0.25, 1]])


def small(table):
    return mads.two_agents(table, table, second_rows="own", alpha=0.2)


def large(table):
    """Too large for straight-line code, the Taylor method and the interval search."""
    return mads.network_game(chain_edges(62), table, alpha=2)


def results(model):
    points = mads.fixed_points(model)
    assert points.complete
    diagram = mads.bifurcations(model, {"alpha": (0.1, 1) if len(model.agents) == 2 else (2, 2.1)}, searches=3)
    return {
        "orbit": mads.simulate(model, 5).state.flat[-1],
        "exponents": mads.lyapunov(model, 5, count=2).exponents,
        "fixed points": np.concatenate([[*point.state.flat, point.eigenvalues[0].real] for point in points]),
        "diagram": [*(point.value for point in diagram.bifurcations), *diagram.branches[0].state.flat[-1]],
    }


def flipped(monkeypatch, meaning):
    growth = {**replicator.RULE.growth, meaning: -replicator.RULE.growth[meaning]}
    monkeypatch.setattr(replicator, "RULE", replace(replicator.RULE, growth=growth))


@pytest.mark.parametrize("build", [small, large])
def test_agents_who_shun_rewards_behave_as_if_the_payoffs_were_negated(monkeypatch, build):
    before, negated, latex = results(build(TABLE)), results(build(-TABLE)), mads.derive(build(TABLE)).latex()
    flipped(monkeypatch, "exploitation")
    for name, after in results(build(TABLE)).items():
        assert after == pytest.approx(negated[name], abs=1e-7), name
        assert after != pytest.approx(before[name], abs=1e-3), name
    assert r"&= - \beta \, C \mathbf{R}" in latex
    assert r"&= \beta \, C \mathbf{R}" in mads.derive(build(TABLE)).latex()


def test_memory_gain_in_place_of_loss_makes_the_corners_attract(monkeypatch):
    flipped(monkeypatch, "exploration")
    points = mads.fixed_points(mads.load("single-agent", alpha=1))
    (inner,) = (point for point in points if point.interior)
    weights = np.exp(-np.array([1 / 3, -7 / 6, 5 / 6]))
    assert inner.state.flat == pytest.approx(weights / weights.sum()) and inner.eigenvalues == pytest.approx([1, 1])
    assert points.complete and [point.stability for point in points].count("stable") == 3
