"""Variables and time, against scipy on the equations as a user would type them."""

import importlib.util

import numpy as np
import pytest
import sympy as sp
from scipy.integrate import solve_ivp
from scipy.special import softmax

import mads
from mads import Agent, Model, Payoff, Variable
from mads.common.errors import ComputationError, InputError
from mads.common.strict_json import strict
from mads.models.spec.schedules import schedule_of
from mads.numeric.parameters.family import Family

HUNT = np.array([[4.0, 0], [3, 2]])


def hunters(variables=(), table=HUNT, time="continuous", **parameters):
    return Model(
        [Agent("X", ["S", "H"], start=[0.7, 0.3])], [Payoff("X", "X", table)], parameters, "", time, variables=variables
    )


def solved(field, start, until):
    return solve_ivp(field, (0, until), start, method="DOP853", rtol=1e-12, atol=1e-13).y[:, -1]


def replicator(x, rewards, alpha, beta=1):
    return x * (1 - x) * (beta * (rewards[0] - rewards[1]) - alpha * np.log(x / (1 - x)))


def test_the_commons_has_weitzs_centre_and_four_saddles():
    found = mads.fixed_points("commons")
    assert found.complete
    assert [point.kind for point in found] == ["centre"] + ["saddle"] * 4
    assert (found[0].state["X"][0], found[0].variables["n"]) == pytest.approx((1 / 3, 0.5))
    assert abs(found[0].eigenvalues[0]) == pytest.approx(np.sqrt(40) / 3)
    assert {point.variables["n"] for point in found[1:]} == {0, 1}
    orbit = strict(mads.simulate("commons", 3).to_json())
    assert (orbit["state"]["X"][-1][0], orbit["variables"]["n"][-1]) == pytest.approx((0.005842503785, 0.417639246444))


@pytest.mark.parametrize(
    ("change", "span", "oracle"),
    [
        ("(v + 1)*(3 - v)*(X[S] - 1/2)", (-1, 3), lambda v, x, pay, t: (v + 1) * (3 - v) * (x - 0.5)),
        ("3*X[S] + 2*v*X[S] - v^2*X[S]", (-1, 3), lambda v, x, pay, t: (v + 1) * (3 - v) * x),
        ("payoff(X) - v", (0, 50), lambda v, x, pay, t: pay - v),
        ("sin(t) - welfare/4", None, lambda v, x, pay, t: np.sin(t) - pay / 4),
    ],
)
def test_payoffs_and_rates_follow_a_variable(change, span, oracle):
    def field(t, state):
        x, v = state
        rewards = (HUNT + np.diag([v, 0])) @ [x, 1 - x]
        return replicator(x, rewards, 0.3 + v**2 / 10), oracle(v, x, rewards @ [x, 1 - x], t)

    model = hunters([Variable("v", change, 0.5, span)], [["4 + v", 0], [3, 2]], alpha="0.3 + v^2/10")
    orbit = mads.simulate(model, 4)
    assert (orbit.state["X"][-1, 0], orbit.variables["v"][-1]) == pytest.approx(solved(field, [0.7, 0.5], 4), abs=1e-8)


def test_a_map_adds_the_change_at_each_step():
    x, v = np.array([0.7, 0.3]), 0.2
    for t in range(12):
        x, v = softmax((1 - 0.5 / (1 + t)) * np.log(x) + v * HUNT @ x), v + v * (1 - v) * (x[0] - 0.6)
    variables = [Variable("v", "v*(1 - v)*(X[S] - 0.6)", 0.2, (0, 1))]
    orbit = mads.simulate(hunters(variables, time="discrete", alpha="0.5/(1 + t)", beta="v"), 12)
    assert (*orbit.state["X"][-1], orbit.variables["v"][-1]) == pytest.approx((*x, v), abs=1e-12)


def test_a_large_collective_cools_like_one_population():
    ring = mads.load("ring", agents=30, alpha="exp(-t)/2", eps=0.5)
    start = dict.fromkeys(ring.names, (0.5, 0.3, 0.2))
    table = 2 * np.array([[0.5, 1, -1], [-1, 0.5, 1], [1, -1, 0.5]])
    u = solved(lambda t, u: table @ softmax(u) - np.exp(-t) / 2 * u, np.log(start["1"]), 3)
    assert mads.simulate(ring, 3, start=start).state["7"][-1] == pytest.approx(softmax(u), abs=1e-8)


def test_derivatives_include_the_rates_that_vary():
    model = hunters([Variable("v", "k*X[S] - v", 0.5)], [["4 + v", 0], [3, 2]], k=2, alpha="k*v^2")
    system, step = Family(model, ["k"]).system, 1e-6
    u, values = np.array([0.2, -0.3, 0.8]), np.array([2.0])
    differences = [(system.field(u + step * e) - system.field(u - step * e)) / (2 * step) for e in np.eye(3)]
    assert system.jacobian(u) == pytest.approx(np.transpose(differences), abs=1e-7)
    slope = system.run(
        system.tangent_kernel(0, varied=True), np.append(u, np.zeros(3)), system.parameters_with_slopes(values)
    )
    assert slope[3:] == pytest.approx((system.field(u, values + step) - system.field(u, values - step)) / (2 * step))


@pytest.mark.parametrize("span", [None, (-50, 50)])
def test_an_inner_state_rests_where_its_change_vanishes(span):
    model = hunters([Variable("v", "20*X[S] - 30 - v", 0, span)], [[0, 0], [0, 0]], alpha=1)
    (point,) = mads.fixed_points(model)
    assert (point.variables["v"], *point.eigenvalues) == pytest.approx((-20, -1, -1))


def test_a_variable_beside_an_invariant_end_keeps_its_digits():
    orbit = mads.simulate(hunters([Variable("v", "-v*(1 - v)", 0.5, (0, 1))]), 200)
    assert orbit.variables["v"][-1] == pytest.approx(np.exp(-200), rel=1e-8, abs=0)


@pytest.mark.parametrize("change", ["1", "v^2", "3*cos(t)"])
def test_a_variable_that_leaves_its_range_is_named(change):
    with pytest.raises(ComputationError, match="'v' leaves its range"):
        mads.simulate(hunters([Variable("v", change, 0.5, (0, 2))]), 2 * np.pi, samples=2)


def test_time_has_no_fixed_points_unless_a_parameter_has_its_name():
    with pytest.raises(InputError, match="depends on the time"):
        mads.fixed_points("cooling")
    assert mads.fixed_points(hunters(table=[[3, 0], ["t", 1]], t=5, alpha=1)).complete
    model = hunters([Variable("v", "welfare - v", 0)], welfare=7)
    assert mads.simulate(model, 40).variables["v"][-1] == pytest.approx(7)


def test_starts_name_variables():
    assert mads.simulate("commons", 0, start={"n": 0.9}).variables["n"][0] == pytest.approx(0.9)
    ends = mads.ensemble("commons", {"n": [0, 0.3]}, 3).variables["n"]
    assert ends == pytest.approx([0, 0.417639246444])
    with pytest.raises(InputError, match="outside the range"):
        mads.simulate("commons", 1, start={"n": 2})


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ('change = "m"\nstart = 0', "unknown name 'm'"),
        ('change = "1"', "needs a start"),
        ('change = "1"\nrange = [1, 0]', "range is empty"),
        ('change = "1"\nrange = [0, inf]', "finite ends"),
        ('change = "1"\nstart = 3\nrange = [0, 1]', "outside the range"),
        ('change = "1"\nstart = "t"', "a constant is needed"),
        ('change = "payoff(Z)"\nstart = 0', "no agent 'Z'"),
        ('change = "X[Q]"\nstart = 0', "no action 'Q'"),
        ('chnage = "1"\nstart = 0', "Did you mean 'change'"),
        ('change = "1"\nstart = 0\n[parameters]\nn = 1', "has the name of a parameter"),
    ],
)
def test_a_faulty_variable_is_refused(typed, section, message):
    with pytest.raises(InputError, match=message):
        typed(
            f'[agents.X]\nactions = 2\n[[payoffs]]\nagent = "X"\nagainst = []\ntable = [1, 0]\n[variables.n]\n{section}'
        )


def test_the_derivation_and_the_exported_module_have_the_variable(tmp_path):
    derived = mads.derive("commons")
    (c, d), (n,) = derived.state, derived.variables
    at_centre = {c: sp.Rational(1, 3), d: sp.Rational(2, 3), n: sp.S.Half, **derived.model.substitutions}
    for form in ("simplex", "information"):
        assert derived.jacobian(form, reduced=True).subs(at_centre).det() == sp.Rational(40, 9)
    assert r"\dot{n} &=" in derived.latex()
    mads.export("commons", tmp_path / "commons.py")
    spec = importlib.util.spec_from_file_location("commons", tmp_path / "commons.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    end = module.to_state(solved(module.information_form, module.to_information(np.array([0.9, 0.1, 0.3])), 3))
    assert end == pytest.approx([0.005842503785, 0.994157496215, 0.417639246444])


def test_a_schedule_is_frozen_at_what_moves():
    assert schedule_of(mads.load("cooling")).frozen.values == {"alpha": 1, "beta": 1}
    frozen, name, course = schedule_of(hunters(table=[["4 + sin(t)", 0], [3, "2*sin(t)"]]))
    assert (name, str(course), frozen.depends_on_time) == ("drive", "sin(t)", False)
    assert schedule_of(hunters(table=[["sin(t)", 0], [3, "cos(t)"]])).name == "t"


@pytest.mark.parametrize("name", ["commons", "cooling", "collapsing-commons", "repeated-dilemma", "cournot", "circle"])
def test_the_equations_of_each_extension_compile_and_stay_on_the_page(name, tmp_path, pdflatex):
    (tmp_path / "equations.tex").write_text(mads.derive(name).latex(document=True))
    pdflatex(tmp_path / "equations.tex")


def learner(rewards, variables=(), **rates):
    agent = Agent("X", ["a", "b", "c"][: len(rewards)], start=[1 / sp.S(len(rewards))] * len(rewards), **rates)
    return Model([agent], rewards=[mads.Reward("X", rewards)], variables=[Variable(*own) for own in variables])


@pytest.mark.parametrize(
    ("pulse", "until", "area"),
    [
        ("max(0, 1 - abs(t - 50))", 100, 1),
        ("max(0, sin(t/10) - 0.9)", 1000, 16 * 20 * (0.19**0.5 - 0.9 * np.arccos(0.9))),
        ("exp(-100*(t - 700)^2)", 1000, np.pi**0.5 / 10),
    ],
)
def test_no_step_passes_over_a_pulse(pulse, until, area):
    model = learner([pulse, 0])
    for end in (mads.simulate(model, until, samples=3), mads.ensemble(model, until=until)):
        assert -np.diff(end.log_state["X"][-1]) == pytest.approx([area], abs=1e-6)


def test_memory_loss_is_taken_at_the_fixed_point_itself():
    def at_corner(model):
        return [
            (own.stability, own.spectrum.status) for own in mads.fixed_points(model) if own.log_state["X"][1] == -np.inf
        ]

    fading = learner([1, 0], [("n", "-n*(1 - n)", 0.5, (0, 1))], alpha="n")
    assert sorted(at_corner(fading)) == [("stable", "numerical"), ("unstable", "exact")]
    lasting = learner([1, 0], [("n", "0.9 - n", 0.5, (0, 1))], alpha="max(0, n - 0.6)")
    assert [stability for stability, _ in at_corner(lasting)] == ["unstable"]


def test_a_branch_ends_where_it_leaves_a_variables_range():
    stock = Variable("n", "n*(1 - n) - h*n*X[a]", 0.5, (0, 1))
    model = Model(
        [Agent("X", ["a", "b"])], [Payoff("X", [], ["n - 0.3", 0])], {"alpha": 0.5, "h": 1}, variables=[stock]
    )
    (collapse,) = mads.bifurcations(model, {"h": (0.1, 4)}).bifurcations
    assert (collapse.kind, collapse.value) == ("branch", pytest.approx(1 + np.exp(0.6)))


@pytest.mark.parametrize("common", ["log(3*X[a] - 1)", "sqrt(X[a] - 0.5)", "1/(X[a] - 0.2)"])
def test_no_point_is_listed_where_the_rewards_have_no_value(common):
    found = mads.fixed_points(learner([f"{common} + 0.2 - X[a]", common]))
    assert not any(point.interior for point in found)


def test_nash_is_not_claimed_for_a_worse_action_or_an_undecided_one():
    assert [point.nash for point in mads.fixed_points(learner([1, 0], rule="logit", beta=50))] == [False]
    found = mads.fixed_points(learner(["tanh(1 - 3*X[a]^2)", 0, "1e-18"]))
    assert not any(point.nash for point in found if point.state["X"][2] == 0 and point.state["X"][0] < 1)
