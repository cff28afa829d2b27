"""Continuous actions, against closed forms."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import gamma, i0, i1

import mads
from mads import Agent, Model, PayoffFunction
from mads.common.errors import InputError
from mads.symbolic.derive.gaussian import gaussian_solution


def firms(interval, start=None, formula="own*(1 - own - other)", **parameters):
    functions = [PayoffFunction(own, other, formula) for own, other in ("XY", "YX")]
    return Model(
        [Agent(name, interval=interval, start=start) for name in "XY"], [], parameters, payoff_functions=functions
    )


def two_wells(**parameters):
    functions = [PayoffFunction("X", "X", "own^2/2 - own^4/4 - (own - other)^2/2")]
    return Model([Agent("X", interval=(-4, 4))], [], {"alpha": 1, **parameters}, payoff_functions=functions)


def test_cournot_on_a_wide_interval_is_the_derived_gaussian():
    model = firms((-3, 3), alpha=0.1)
    (point,) = found = mads.fixed_points(model)
    means, variances = gaussian_solution(model)
    assert (str(means["X"]), str(variances["X"])) == ("1/3", "alpha/(2*beta)")
    assert dict(point.moments["Y"]) == pytest.approx({"mean": 1 / 3, "variance": 0.05}, abs=1e-8)
    assert point.eigenvalues.real[[0, 1, -1]] == pytest.approx([-0.05, -0.1, -0.15])
    assert point.payoffs["X"] == pytest.approx(1 / 9 - 0.05)
    assert point.regret["X"] == pytest.approx(0.05)
    assert found.discretisation.error < 1e-7


def test_the_logit_rule_rests_at_the_same_densities():
    (point,) = mads.fixed_points(firms((0, 1), rule="logit", beta=20))
    assert dict(point.moments["X"]) == pytest.approx({"mean": 0.338119239317, "variance": 0.022564377932})


def test_a_gaussian_start_narrows_as_the_closed_form_says():
    orbit = mads.simulate(firms((-4, 4), "exp(-4*own^2)", alpha=0), 10, samples=3)
    assert orbit.moments["X"]["variance"] == pytest.approx(1 / (8 + 2 * orbit.times), abs=1e-7)
    assert orbit.discretisation.nodes > 32  # the first grid was too coarse


def test_a_given_grid_stays_and_its_error_is_told():
    found = mads.fixed_points(firms((-3, 3), alpha=0.1, nodes=16))
    assert found.discretisation.nodes == 16
    assert found.discretisation.error > abs(found[0].moments["X"]["mean"] - 1 / 3) / 2 > 1e-3


def test_two_wells_split_at_the_known_sensitivity():
    critical = (gamma(1 / 4) / (2 * gamma(3 / 4))) ** 2
    assert [len(mads.fixed_points(two_wells(beta=critical * factor))) for factor in (0.99, 1.01)] == [1, 3]
    (split,) = mads.bifurcations(two_wells(), {"beta": (1, 3)}, searches=3).bifurcations
    assert (split.kind, split.value) == ("branch", pytest.approx(critical))


def test_positions_on_a_circle_order_in_a_ring_of_fixed_points():
    ring, uniform = sorted(mads.fixed_points("circle"), key=lambda point: -point.dimension)
    assert (ring.dimension, uniform.stability, uniform.eigenvalues[0]) == (1, "unstable", pytest.approx(0.5))
    assert np.hypot(*ring.moments["X"].values()) == pytest.approx(brentq(lambda r: i1(3 * r) / i0(3 * r) - r, 0.1, 1))
    assert [point.stability for point in mads.fixed_points(mads.load("circle", beta=1.9))] == ["stable"]


def test_a_parameter_inside_a_function_of_the_actions_takes_its_value():
    ends = [
        mads.simulate(firms((0, 1), formula=formula, alpha=0.2, nodes=12, **values), 3).state.flat[-1]
        for formula, values in (("exp(-k*(own - other)^2)", {"k": 2}), ("exp(-2*(own - other)^2)", {}))
    ]
    assert ends[0] == pytest.approx(ends[1], abs=1e-12)


def test_a_density_and_a_variable_rest_together():
    functions, stock = [PayoffFunction("X", [], "-(own - n)^2")], mads.Variable("n", "payoff(X) + 1 - n", range=(0, 2))
    model = Model([Agent("X", interval=(-2, 4))], [], {"alpha": 0.2}, payoff_functions=functions, variables=[stock])
    (point,) = mads.fixed_points(model)
    assert (point.variables["n"], *point.moments["X"].values()) == pytest.approx((0.9, 0.9, 0.1))


def test_the_printed_equation_is_the_one_for_densities():
    latex = mads.derive("cournot").latex()
    assert r"\frac{\dot{p}^{X}(a)}{p^{X}(a)}" in latex
    assert r"\int_{0}^{1}" in latex
    assert "Gaussian solution" in latex


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: firms((1, 0)), "interval is empty"),
        (lambda: firms((-1, 1), formula="log(own)"), "no finite value at own"),
        (lambda: firms((0, 1), rule="smith"), "no form for densities"),
        (lambda: firms((0, 1), rule="optimistic", time="discrete", alpha=0.1, beta="1 + t"), "cannot vary"),
        (lambda: firms((0, 1), start=[0.5, 0.5]), "formula in own"),
        (lambda: mads.fixed_points(firms((0, 1))), "shrinks to points"),
        (lambda: Model([Agent("X", circle=True)], [mads.Payoff("X", [], [1, 0])]), "Give a formula"),
        (lambda: Model([Agent("X", 2)], payoff_functions=[PayoffFunction("X", [], "own")]), "Use a table"),
        (lambda: PayoffFunction("X", [], "other"), "no opponent"),
    ],
)
def test_faulty_continuous_actions_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()
