"""Points, eigenvalues and regimes against what the textbooks derive by hand."""

import gc
from dataclasses import replace
from math import comb

import numpy as np
import pytest
import sympy as sp

import mads
from mads import Agent, InputError, Model, Reward, Variable, stability_conditions
from mads.analysis.conditions import checking
from mads.common.runtime.budget import Budget
from mads.models.expressions.parsing import symbol
from mads.symbolic.conditions import search
from mads.symbolic.conditions.logic.solver import Statements
from mads.symbolic.conditions.point import Condition, Eigenvalue

V, C, a, b, c, r, w = map(symbol, "VCabcrw")


def derived(model, **options):
    return stability_conditions(model, check=False, **options)


def same(first, second):
    return sp.simplify(first - second) == 0


def regimes_of(found):
    return {regime.stable: {frozenset(clause) for clause in regime.conditions} for regime in found.regimes}


def only(*sides):
    return {frozenset([side]) for side in sides}


def group(size, formulas, assume, **values):
    parameters = {"b": None, "c": None, **values}
    return Model([Agent("X", ["C", "D"])], parameters=parameters, rewards=[Reward("X", formulas, size)], assume=assume)


def test_hawks_and_doves(hawks):
    found = stability_conditions(hawks)
    assert [point.state[0] for point in found] == [1, 0, V / C]
    expected = [(C - V) / 2, V / 2, V * (V - C) / (2 * C)]
    assert all(same(point.eigenvalues[0].expression, value) for point, value in zip(found, expected, strict=True))
    assert [point.eigenvalues[0].sign for point in found] == ["open", "+", "-"]
    assert [point.stable for point in found] == ["sometimes", "never", "sometimes"]
    assert regimes_of(found) == {(1,): only(V - C), (3,): only(C - V)}
    assert (found.complete, found.passed, found.exclusions) == (True, True, ((1, 3),))


@pytest.mark.parametrize(
    ("assumption", "verdicts"), [("V > C", ["always", "never"]), ("V < C", ["never", "never", "always"])]
)
def test_assumptions_settle_signs_and_rule_points_out(hawks, assumption, verdicts):
    found = derived(hawks.with_parameters(assume=[assumption]))
    assert [point.stable for point in found] == verdicts
    assert [regime.conditions for regime in found.regimes] == [()]


def test_values_stay_symbols_and_pick_their_regime(hawks):
    found = derived(hawks.with_parameters(V=2, C=5))
    assert (found[2].state[0], found.regimes[found.present_regime - 1].stable) == (V / C, (3,))


def test_an_assumed_equation_removes_a_symbol(hawks):
    found = derived(hawks.with_parameters(assume=["C = 4*V"]))
    assert (found[2].state[0], found[2].stable) == (sp.Rational(1, 4), "always")


def test_a_rate_is_a_symbol_only_if_it_is_stated_and_not_0(hawks):
    assert derived(hawks.with_parameters(alpha=0))[1].eigenvalues[0].expression == V / 2
    assert derived(hawks.with_parameters(beta=1))[1].eigenvalues[0].expression == symbol("beta") * V / 2


def test_an_exported_model_in_symbols_gains_no_rate(hawks, tmp_path):
    mads.export(hawks.with_parameters(letters={"X": "p"}), tmp_path / "hawks.toml")
    assert list(derived(tmp_path / "hawks.toml").to_json()["equations"].items()) == list(
        derived(hawks.with_parameters(letters={"X": "p"})).to_json()["equations"].items()
    )


def test_a_mixed_point_of_two_parties_is_never_stable(inspection):
    audit, cost, fine = map(symbol, ("audit", "cost", "fine"))
    found = derived(inspection)
    centre = found[4]
    assert (centre.state[0], centre.state[3]) == (cost / fine, audit / fine)
    assert set(centre.exists) == {fine - audit, fine - cost}
    assert ([value.sign for value in centre.eigenvalues], centre.can_be_stable) == (["0", "0"], False)
    assert regimes_of(found) == {
        (2,): only(fine - audit, cost - fine),
        (4,): only(audit - fine),
        (): only(fine - audit, fine - cost),
    }


def test_a_map_flips_where_the_flow_would_not(hawks):
    found = derived(hawks.with_parameters(time="discrete"))
    assert found[1].eigenvalues[0].expression == sp.exp(V / 2)
    assert same(found[2].eigenvalues[0].expression, 1 + V * (V - C) / (2 * C))
    assert regimes_of(found)[()] == only(C * V - 4 * C - V**2)


def test_the_logistic_map():
    found = derived(
        Model(
            parameters={"r": None},
            variables=[Variable("v", "r*v*(1 - v) - v", 0.3, (0, 1))],
            time="discrete",
            assume=["0 < r < 4"],
        )
    )
    assert regimes_of(found) == {(1,): only(1 - r), (2,): only(r - 1, 3 - r), (): only(r - 3)}


def test_the_paradox_of_enrichment():
    changes = {"N": "N*(1 - N/K) - N*P/(1 + N)", "P": "N*P/(1 + N) - m*P"}
    variables = [Variable(name, change, 1) for name, change in changes.items()]
    found = derived(Model(parameters={"K": None, "m": None}, variables=variables, assume=["K > 0", "0 < m < 1"]))
    K, m = symbol("K"), symbol("m")
    assert same(found[2].state[0], m / (1 - m))
    assert (regimes_of(found)[()], found.complete) == (only(K - K * m - m - 1), True)  # K > (1 + m)/(1 - m)


def test_the_volunteers_dilemma_has_a_radical():
    found = derived(group(5, ["b - c", "b*(count[C] >= 1)"], ["b > c > 0"]))
    assert (found[2].state[0], found[2].stable) == (1 - (c / b) ** sp.Rational(1, 4), "always")


def test_a_threshold_game_has_a_polynomial_and_a_fold():
    found = stability_conditions(group(6, ["b*(count[C] + 1 >= M) - c", "b*(count[C] >= M)"], ["b, c > 0"], M=3))
    (x,), (equation,) = found[2].unknowns, found[2].equations
    assert sp.cancel(equation / (10 * b * x**2 * (1 - x) ** 3 - c)).is_number
    assert found[2].criterion == (216 * b - 625 * c,)  # the top of 10 x^2 (1 - x)^3, at x = 2/5
    assert (list(regimes_of(found)), found.complete, found.passed) == ([(2,), (2, 3)], True, True)


def test_a_large_groups_polynomial_does_not_cancel():
    model = group(50, ["b*(count[C] + 1 >= 25) - c", "b*(count[C] >= 25)"], ["b, c > 0"])
    found = mads.regime_map(model, {"b": (0, 1), "c": (0, 1)})
    top = comb(49, 24) * (24 / 49) ** 24 * (25 / 49) ** 25  # of the chance to be pivotal
    assert [area.share for area in found.areas] == pytest.approx([1 - top / 2, top / 2], abs=1e-3)
    assert found.conditions.complete


def test_with_mutation_on_a_line_some_root_is_always_stable():
    found = derived(mads.one_population([["a", "b"], ["c", 1]], rule="mutator", mu=None))
    assert ([regime.stable for regime in found.regimes], found.complete) == ([(1,)], True)


def test_a_cubic_gets_its_routh_hurwitz_conditions():
    changes = {"u": "v", "v": "z", "z": "-a*z - b*v - c*u"}
    variables = [Variable(name, change, 1) for name, change in changes.items()]
    (point,) = derived(Model(parameters=dict.fromkeys("abc"), variables=variables, assume=["a, b, c > 0"]))
    assert (point.eigenvalues, point.polynomials) == ((), ((1, a, b, c),))
    assert point.requirements == (a * b - c,)


def test_a_double_root_is_listed():
    rewards = [Reward("X", ["b*(X[C] - c)^2", "0"])]
    found = derived(
        Model([Agent("X", ["C", "D"])], rewards=rewards, parameters={"b": None, "c": None}, assume=["0 < b, c < 1"])
    )
    assert (found[2].state[0], found[2].eigenvalues[0].sign, found[2].stable) == (c, "0", "never")


def test_an_edge_of_fixed_points_is_a_continuum():
    found = derived(mads.one_population([["a", "a", 0], ["a", "a", 0], [0, 0, "b"]], assume=["a, b > 0"]))
    assert sorted(point.dimension for point in found) == [0, 0, 0, 0, 0, 1, 1]
    assert ([regime.stable for regime in found.regimes], found.complete) == ([(3,)], True)


def test_what_is_not_rational_is_named_and_not_claimed():
    model = Model([Agent("X", ["a", "b"])], parameters={"c": None}, rewards=[Reward("X", ["exp(-X[a]) - c", "0"])])
    found = derived(model)
    assert (found[2].dimension, found[2].can_be_stable, found.points_complete, found.regimes_complete) == (
        None,
        None,
        False,
        False,
    )
    assert "The stability of E3 is not known" in str(found)


def test_memory_loss_leaves_the_lists_incomplete():
    record = derived("matching-pennies").to_json()
    assert (record["complete"], record["regimes"], len(record["missing"])) == (False, [], 1)


def test_a_regime_that_no_sample_meets_is_found():
    """Only b within a millionth of a makes the first action stable."""
    found = derived(mads.one_population([[0, 0, 0], ["a - b", -1, 0], ["b - 1.000001*a", 0, -1]], assume=["a, b > 0"]))
    (thin,) = (regime for regime in found.regimes if 1 in regime.stable)
    assert 1 < thin.example["b"] / thin.example["a"] < sp.Rational("1.000001")


def test_beyond_its_limit_it_names_the_rest_and_still_proves_the_regimes(inspection, monkeypatch):
    monkeypatch.setattr(search, "MAX_POINTS", 4)
    found = derived(inspection)
    assert (len(found), found.points_complete, found.regimes_complete) == (4, False, True)
    assert "5 faces were not searched" in found.to_json()["missing"][0]
    monkeypatch.setattr(search, "MAX_POINTS", 3)
    assert not derived(inspection).regimes_complete


def test_assumptions_without_an_open_set_are_refused(hawks):
    with pytest.raises(InputError, match="no open set"):
        derived(hawks.with_parameters(assume=["V >= C", "C >= V"]))


def test_three_parties(three_parties):
    assert (len(three_parties), len(three_parties.regimes), three_parties.complete) == (14, 17, True)
    assert (three_parties.passed, three_parties.skipped) == (True, ())
    assert len(three_parties.checks) == 6
    examples = [value for regime in three_parties.regimes for name, value in regime.example.items() if name not in "pq"]
    assert all(value.is_Integer and value <= 30 for value in examples)


@pytest.mark.parametrize(
    ("fault", "caught_by"),
    [
        ({"state": (V / (2 * C), 1 - V / (2 * C))}, "Formulas that are fixed points"),
        ({"exists": (C - 2 * V,)}, "Fixed points that have a formula"),
        ({"eigenvalues": (Eigenvalue(V * (V - C) / C, "-"),)}, "Spectra"),
        ({"eigenvalues": (Eigenvalue(V * (V - C) / (2 * C), "+"),)}, "Spectra"),
        ({"conditions": (Condition(C - 2 * V, None),)}, "Verdicts on stability"),
    ],
)
def test_a_planted_fault_fails_its_check(hawks, fault, caught_by):
    found = derived(hawks)
    found.solved.search.points[2] = replace(found[2], **fault)
    checks, _ = checking.checked(hawks, found.solved, Budget(), 0)
    assert caught_by in [check.name for check in checks if not check.passed]
    assert not replace(found, checks=checks).complete


def test_a_missing_regime_and_a_false_attractor_fail_their_checks(hawks):
    found = derived(hawks)
    found.solved.regimes.found.pop()
    found.solved.search.points[1] = replace(found[1], can_be_stable=True, conditions=())
    checks, _ = checking.checked(hawks, found.solved, Budget(), 0)
    assert {"Regimes", "Orbits"} <= {check.name for check in checks if not check.passed}


def test_an_unsolved_face_is_not_taken_for_an_empty_one():
    model = Model([Agent("X", ["a", "b"])], parameters={"c": None}, rewards=[Reward("X", ["exp(-X[a]) - c", "0"])])
    found = derived(model)  # between c = 1/e and 1, the point inside is stable
    assert found.summary().startswith("In symbols, the search found 2 fixed points")
    assert "Of the points whose conditions are known, none is stable" in str(found)
    assert "There is no stable fixed point" not in str(found)

    inside_only = stability_conditions(mads.load(model, assume=["1/2 < c < 1"]))
    assert (inside_only.regimes, inside_only.regimes_complete, inside_only.passed) == ((), False, True)


def test_without_any_formula_there_is_no_regime():
    tables = np.random.default_rng(0).normal(size=(2, 3, 3)).round(3)
    found = derived(mads.two_agents(*tables, second_rows="own", rule="mutator", mu=0.02))
    assert (found.summary(), found.regimes) == ("In symbols, no fixed point was found in closed form.", ())


def test_the_provers_of_a_point_are_freed_without_the_garbage_collector():
    """Each holds 17 MB, and a report asks about a dozen points."""

    def provers():
        return sum(Statements in type(each).__mro__ for each in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = provers()
        assert stability_conditions(mads.load("coordination", actions=3, alpha="7/13"))[0].thresholds
        assert provers() == before
    finally:
        gc.enable()
