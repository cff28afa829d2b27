"""Uniqueness, independent parts and sparse eigenvalues."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import mads
from mads import Agent, Model, Payoff
from mads.analysis.equilibria import search
from mads.analysis.equilibria.numerical import homotopy
from mads.analysis.equilibria.structure.logit_form import logit_form
from mads.analysis.equilibria.structure.uniqueness import Couplings
from mads.common.runtime.budget import Budget
from mads.models.builders.collectives import chain_edges
from mads.numeric.solve import equilibria
from mads.numeric.solve.corrector import correct
from tests.mads.analysis import fixed_oracle as oracle


def conditions(model):
    couplings = Couplings(logit_form(model.evaluated), Budget(np.inf))
    return couplings.contraction_scales() is not None, couplings.monotone_weights(equal_weights=False) is not None


@pytest.mark.parametrize(("alpha", "holds"), [("1.000001", True), (1, False), ("0.999999", False)])
def test_both_conditions_are_sharp_for_coordination_on_a_ring(alpha, holds):
    assert conditions(mads.network_game(chain_edges(50), np.eye(2), alpha=alpha)) == (holds, holds)


def test_a_zero_sum_game_in_different_units_is_monotone_at_any_gain():
    table = np.random.default_rng(0).integers(-9, 10, size=(8, 9))
    assert conditions(mads.two_agents(table, -7 * table.T, second_rows="own", alpha=0.001)) == (False, True)


def test_where_a_condition_holds_the_interval_search_finds_one_point():
    held = np.zeros(2)
    for seed in range(60):
        model = oracle.mixed_bag(seed)
        agents = [agent.replace(alpha=min(1, agent.rate("alpha") * (1 + seed % 7))) for agent in model.agents]
        model = replace(model, agents=agents, payoffs=[p for p in model.payoffs if len(p.against) <= 1 + seed % 2])
        contracts, is_monotone = conditions(model)
        held += contracts, is_monotone
        if contracts or is_monotone:
            (point,) = mads.fixed_points(model)
            assert point.stability == "stable" or (model.game.discrete and not contracts)
    assert held.min() >= 5


def test_task_servicing_has_its_known_point():
    found = mads.fixed_points(mads.task_servicing(4, [2, 1.2, 0.8], alpha=0.1))
    assert found.complete and "concave potential" in found.method and found[0].status == "proved"
    assert found[0].state["A1"] == pytest.approx([0.48891799005440306, 0.30104164401725275, 0.21004036592834413])


@pytest.mark.parametrize("kappa", [0, 2])
def test_many_agents_serving_tasks(kappa):
    found = mads.fixed_points(mads.load("task-servicing", agents=300, kappa=kappa))
    (point,) = found
    deficits = np.array([150, 100, 50]) - sum(point.state.values())
    assert found.complete and (point.stability, point.spectrum.status) == ("stable", "proved")
    assert np.ptp(point.log_state["A7"] - 10 * (deficits + kappa * np.maximum(deficits, 0))) < 1e-7
    assert point.eigenvalues[0] == pytest.approx(-0.1) and len(point.eigenvalues) + point.spectrum.omitted == 600


def test_tasks_with_a_convex_potential_are_not_called_unique():
    found = mads.fixed_points(mads.task_servicing(2, [2, 2], kappa=-3, alpha=0.1))
    assert "uniqueness" not in found.method and len(found) == 3


@pytest.mark.parametrize(("alpha", "complete", "stability"), [(0.15, True, "stable"), (0.05, False, "unstable")])
def test_a_long_ring_has_its_leading_eigenvalue(alpha, complete, stability):
    found = mads.fixed_points(mads.load("ring", agents=250, alpha=alpha))
    assert (found.complete, found[0].stability) == (complete, stability)
    assert found[0].eigenvalues[0] == pytest.approx(-alpha + 2 / 3 * (0.1 + 1j * np.sqrt(3)), abs=1e-4)
    assert complete or "larger alpha" in found.undecided[0]


def test_a_contraction_of_many_agents_away_from_uniform_play():
    found = mads.fixed_points(mads.network_game(chain_edges(400), [[1, 0], [0, 0]], alpha=0.6))
    x = found[0].state.flat[::2]
    assert found.complete and "contraction" in found.method
    assert np.log(x / (1 - x)) == pytest.approx(2 * x / 0.6, abs=1e-10)


def test_a_lattice_has_the_spectrum_of_its_edges():
    found = mads.fixed_points(mads.load("lattice", agents=500))
    expected = np.repeat(-0.02 + np.sqrt(0.15) * np.array([1j, 0, -1j]), 500)
    assert found.complete and found[0].eigenvalues == pytest.approx(expected)


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_a_split_model_agrees_with_the_whole(monkeypatch, time):
    roles = {"left": 2, "right": 3}
    agents = [Agent("X", roles=roles, alpha=0.1), Agent("Y", roles=roles), Agent("Z", 2, beta=2), Agent("Idle", 2)]
    payoffs = [
        Payoff("X.left", "Z", [[1, 0], [0, 2]]),
        Payoff("Z", "X.left", [[1, 0], [0, 1]]),
        Payoff("X.right", "Y.right", np.diag([1, 2, 0])),
        Payoff("Y.right", "X.right", np.diag([2, 1, 0])),
        Payoff("Y", [], np.arange(6) ** 2 * Fraction(1, 100)),
    ]
    model = Model(agents, payoffs, {"alpha": 0.15}, time=time)
    split = mads.fixed_points(model)
    monkeypatch.setattr(search, "_SMALL", 100)
    whole = mads.fixed_points(model)
    assert "split" in split.method and "split" not in whole.method and split.complete and len(split) == 9
    for ours, theirs in zip(split, whole, strict=True):
        assert np.abs(ours.log_state.flat - theirs.log_state.flat).max() <= ours.error + theirs.error
        assert ours.eigenvalues == pytest.approx(theirs.eigenvalues, abs=1e-6)
        assert ours.unstable_directions == theirs.unstable_directions


@pytest.mark.parametrize("dense", [600, 0])
def test_a_model_beyond_the_search_gets_a_point_past_the_folds_of_the_logit_path(monkeypatch, dense):
    model = oracle.tensor_game(2, (4, 4, 4), alpha=1, beta=100)
    monkeypatch.setattr(equilibria, "MAX_DENSE_SIZE", dense)
    direct = iter([lambda *_, **__: []])  # Newton's method fails from uniform play
    monkeypatch.setattr(homotopy, "correct", lambda *given, **more: next(direct, correct)(*given, **more))
    monkeypatch.setattr(search, "MAX_DENSE_SIZE", 0)
    (point,) = found = mads.fixed_points(model, time_limit=np.inf)
    root, _ = oracle.in_high_precision(model, point.log_state.flat)
    assert not found.complete and point.log_state.flat == pytest.approx(root.astype(float), abs=1e-8)
