from dataclasses import replace

import numpy as np
import pytest

import mads
from mads import Agent, Model, Payoff, Reward
from mads.common.errors import InputError
from mads.numeric.integrate.taylor import integrator
from mads.numeric.parameters import variants
from tests.mads.numeric.samples import formula_model

HANDS = mads.load("rock-scissors-paper")
VALUES = {"eps_X": np.linspace(-1, 1, 5), "alpha": [0, 0.01, 3, 0.2, 1], "beta": [1, 5, 0.1, 0, 2]}


def lone_agent(*rewards, alpha="alpha", start=(0.2, 0.3, 0.5), **parameters):
    agent = Agent("X", 3, alpha=alpha, start=start)
    return Model([agent], [Payoff("X", [], [*rewards, 0, 0][:3])], {"a": 2, "b": 3, **parameters})


def check_against_single_orbits(model, values, start=None, until=6):
    ends = mads.ensemble(model, start, until, parameters=values, tolerance=1e-12)
    for row, own in enumerate(zip(*values.values(), strict=True)):
        single = model.with_parameters(**dict(zip(values, own, strict=True)))
        orbit = mads.simulate(single, until, start=start, samples=1, tolerance=1e-12)
        assert ends.start.flat[row] == pytest.approx(orbit.start.flat)
        assert ends.log_state.flat[row] == pytest.approx(orbit.log_state.flat[-1], rel=1e-9, abs=1e-9)


@pytest.fixture(params=["taylor", "dop853", "map"])
def hands(request, monkeypatch):
    if request.param == "dop853":
        monkeypatch.setattr(integrator, "MAX_OPERATIONS", 0)
    return replace(HANDS, time="discrete") if request.param == "map" else HANDS


def test_each_row_ends_as_its_own_model_does(hands):
    check_against_single_orbits(hands, VALUES | {"alpha": [0, 0.01, 0.9, 0.2, 1]})


def test_threads_position_and_turns_change_no_bit(hands, monkeypatch):
    generator = np.random.default_rng(0)
    values = {"eps_X": generator.normal(size=150), "beta": 2 ** generator.uniform(-9, 2, 150)}
    starts = generator.dirichlet(np.ones(3), 150)

    def ends(rows, threads):
        own = {name: column[rows] for name, column in values.items()}
        return mads.ensemble(hands, {"X": starts[rows]}, 30, parameters=own, threads=threads).log_state.flat

    expected = ends(np.arange(150), 1)
    for rows, threads in [(generator.permutation(150), 7), ([77], 1), ([5, 5, 149], 2)]:
        assert np.array_equal(ends(rows, threads), expected[rows])
    monkeypatch.setattr(variants, "_NUMBERS_AT_ONCE", 1)
    assert np.array_equal(ends(np.arange(20), 2), expected[:20])


def test_rates_of_very_different_sizes_share_a_batch():
    check_against_single_orbits(HANDS, {"beta": [1e-90, 1e30, 0], "alpha": [0, 1e30, 0]}, until=3e-30)


def test_formula_rewards():
    check_against_single_orbits(formula_model(c="2*d", d=1), {"d": [-1, 0, 2.5], "alpha": [0, 0.5, 0.1]})


def test_formula_rewards_on_a_face_that_drops_a_parameter():
    check_against_single_orbits(formula_model(), {"c": [1, 2], "beta": [0.5, 2]}, {"Y": [0, 1]})


def test_a_large_model():
    check_against_single_orbits(mads.load("ring", agents=40), {"eps": [-0.5, 0, 0.3], "beta": [1, 2, 0.5]})


def test_on_a_face_an_absent_action_costs_no_digits():
    check_against_single_orbits(lone_agent("-1e30*b", "a", 1), {"a": [0.3, 1.7], "b": [1, 2]}, {"X": [0, 0.5, 0.5]})


def test_only_the_maps_that_forget_everything_bring_an_action_back():
    model = replace(lone_agent(1, alpha="1 - a*exp(-50)"), time="discrete")
    ends = mads.ensemble(model, {"X": [0, 0.5, 0.5]}, 2, parameters={"a": [1, 0, 1e21, 0]})
    assert ends.state["X"][:, 0] == pytest.approx(np.array([0, 1, 0, 1]) * np.e / (np.e + 2))


def test_a_start_follows_its_parameter():
    model = lone_agent(1, start=("a/10", "1/2 - a/10", "1/2"))
    check_against_single_orbits(model, {"a": [1, 2.5, 4]})
    with pytest.raises(InputError, match=r"Row 1 .* negative entry"):
        mads.ensemble(model, until=1, parameters={"a": [1, 6]})


@pytest.mark.parametrize(
    "rewards",
    [
        ("sqrt(a) + exp(-b)*log(a)", "abs(sin(a) - cos(b))^1.5", "min(a, b, 1) - max(tanh(b), tan(a/9))"),
        ("tan(pi/2 - a)", "(-a)^(10*b)"),
        ("1e30 + a", "1e30 + b", "1e30"),
        ("1e16*(a + b - 0.3)*exp(-200*(a - 0.1))", "1/10"),
    ],
)
def test_tables_are_as_right_as_in_exact_arithmetic(rewards):
    model = lone_agent(*rewards)
    check_against_single_orbits(model, {"a": [2, 0.1, 0.7], "b": [3, 0.2, 0.5]})


def test_plain_values_build_no_model_each(monkeypatch):
    built, build = [], Model.__post_init__
    monkeypatch.setattr(Model, "__post_init__", lambda model: built.append(1) or build(model))
    ties, rates = np.meshgrid(np.linspace(-1, 1, 9), [0, 0.1, 1])
    mads.ensemble(HANDS, until=1, parameters={"eps_X": ties.ravel(), "alpha": rates.ravel()})
    mads.ensemble(replace(lone_agent("a", alpha=1), time="discrete"), until=1, parameters={"a": [1, 2, 3]})
    assert len(built) < 8


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (HANDS, {"alpha": -1e-9}),
        (HANDS, {"beta": 1e-101}),
        (HANDS, {"eps_X": np.nan}),
        (HANDS, {"eps_X": -np.inf}),
        (HANDS, {"eps_X": 2e100}),
        (replace(HANDS, time="discrete"), {"alpha": 1 + 1e-15}),
        (lone_agent("1/a"), {"a": 0}),
        (lone_agent("tanh(1/(a + b - 0.3))"), {"a": 0.1, "b": 0.2}),
        (lone_agent("tan(pi*a)"), {"a": 0.5}),
        (lone_agent("1/sin(pi*a/3)"), {"a": 3}),
        (lone_agent("sqrt(a)"), {"a": -1}),
        (lone_agent("log(a)"), {"a": 0}),
        (lone_agent("1/(1 + exp(a))"), {"a": 300}),
        (lone_agent(1, unused="1/c", c="a - 5"), {"a": 5}),
        (lone_agent(1, alpha="exp(-a)"), {"a": 1000}),
        (lone_agent(1, alpha="a + 2e-17*b - 1e-17"), {"a": 0, "b": 0.4}),
        (replace(lone_agent(1), rewards=[Reward("X", ["1/(a*X[1] + b*X[2])", 0, 0])]), {"a": 0, "b": 0}),
    ],
)
def test_values_are_refused_as_they_are_one_at_a_time(model, values):
    with pytest.raises(InputError) as single:
        model.with_parameters(**values)
    with pytest.raises(InputError, match="Row 1 of the parameters") as many:
        mads.ensemble(model, until=0, parameters={name: [1, value, 1] for name, value in values.items()})
    assert str(many.value).endswith(str(single.value))


def test_single_starts_and_values_serve_every_orbit():
    one_start = mads.ensemble(HANDS, 1, 2, parameters={"eps_X": [0.1, 0.2], "alpha": 0.3})
    assert np.array_equal(*one_start.start.flat) and one_start.varied["alpha"].tolist() == [0.3, 0.3]
    one_value = mads.ensemble(HANDS, 4, 2, parameters={"alpha": 0.3})
    expected = mads.ensemble(HANDS.with_parameters(alpha=0.3), 4, 2)
    assert one_value.log_state.flat == pytest.approx(expected.log_state.flat, abs=1e-9)


def test_the_result_names_what_varied():
    model, given = lone_agent("c", a=None, c="2*a"), np.array([0.5, 1.5])
    ends = mads.ensemble(model, until=1, parameters={"a": given})
    given[:] = 0
    assert ends.to_pandas()["a"].tolist() == ends.to_json()["varied"]["a"] == [0.5, 1.5]
    assert ends.to_json()["parameters"] == {"a": None, "b": 3, "c": None, "alpha": 0, "beta": 1}
    assert "1.5" in str(ends)


@pytest.mark.parametrize(
    ("starts", "parameters", "message"),
    [
        (None, {"esp_X": [1]}, "no parameter 'esp_X'"),
        (None, [0.1, 0.2], "arrays by name"),
        (None, {"alpha": []}, "flat array"),
        (None, {"alpha": [[0.1], [0.2]]}, "flat array"),
        (None, {"alpha": ["1/3"]}, "flat array"),
        (None, {"alpha": [True]}, "flat array"),
        (None, {"alpha": [1j]}, "flat array"),
        (None, {"alpha": [1, 2], "beta": [1, 2, 3]}, "'alpha' has 2, 'beta' has 3"),
        (3, {"alpha": [1, 2]}, "'X' has 3, 'alpha' has 2"),
    ],
)
def test_bad_input(starts, parameters, message):
    with pytest.raises(InputError, match=message):
        mads.ensemble(HANDS, starts, 1, parameters=parameters)
