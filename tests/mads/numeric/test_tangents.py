import numpy as np
import pytest

import mads
from mads.compile.kernels.calling import SIMPLEX
from mads.numeric.integrate.orbits import orbit
from mads.numeric.integrate.orthonormal import renew
from mads.numeric.integrate.tangents import dense
from mads.numeric.integrate.tangents.orbits import stretching
from tests.mads.numeric.samples import SHAPES, formula_model, random_model, random_state, system_of

TIMES = np.array([0, 1, 3.0])


def growth_by_differences(system, u, count, seed):
    """Push the same vectors through finite differences of whole orbits, and take one QR decomposition."""
    vectors = np.linalg.qr(np.random.default_rng(seed).normal(size=(count, system.game.dimension)).T)[0]
    nudges = 1e-5 * np.insert(vectors, np.cumsum(system.sizes - 1), 0, axis=0).T
    images = np.array([(orbit(system, u + n, TIMES, 1e-14) - orbit(system, u - n, TIMES, 1e-14))[-1] for n in nudges])
    ratios = (images - images[:, (system.offsets[1:] - 1)[system.owner]]) / 2e-5
    return np.log(np.abs(np.linalg.qr(ratios.T)[1].diagonal()))


def check_growth(system, count):
    u = random_state(system)
    states, growth = stretching(system, u, count, TIMES, 1e-11, seed=4)
    assert system.centred(states) == pytest.approx(orbit(system, u, TIMES, 1e-13), abs=1e-8)
    assert growth[-1] == pytest.approx(growth_by_differences(system, u, count, seed=4), abs=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_growth_matches_differences_of_orbits(method, shape):
    system = system_of(random_model(shape))
    check_growth(system, system.game.dimension)
    check_growth(system, 1)


def test_growth_of_maps_and_formulas():
    check_growth(system_of(random_model("alike", time="discrete")), 4)
    check_growth(system_of(formula_model()), 2)


def test_more_vectors_than_simd_lanes():
    check_growth(system_of(mads.load("ring", agents=3)), 6)


def test_a_model_beyond_the_taylor_method():
    system = system_of(mads.load("ring", agents=40))
    check_growth(system, 3)


def test_volume_shrinks_at_the_known_rate_on_a_chaotic_orbit(method):
    system = system_of(mads.load("rock-scissors-paper"))
    growth = stretching(system, random_state(system), 4, np.array([2000.0]), 1e-10, seed=0).growth
    assert growth.sum() / 2000 == pytest.approx(-4 * 0.01, abs=1e-8)


def test_at_a_fixed_point_the_exponents_are_the_eigenvalues(method):
    """The orbit stands still, so only the vectors can limit the step."""
    system = system_of(mads.load("coordination", actions=3, alpha=0.5))
    growth = stretching(system, np.zeros(6), 4, np.array([500, 1000.0]), 1e-10, seed=0).growth
    assert np.diff(growth, axis=0)[0] / 500 == pytest.approx(np.array([1, 1, -1, -1]) / 3 - 0.5, abs=1e-3)


def test_orthonormalising_is_a_qr_decomposition_that_survives_collapse():
    vectors, growth = np.random.default_rng(0).normal(size=(5, 3)), np.zeros(3)
    stretches = np.abs(np.linalg.qr(vectors)[1].diagonal())
    vectors[:, 2] = 0
    state = np.concatenate([np.zeros(6), np.insert(vectors, 5, 0, axis=0).T.ravel()])
    renew(np.array([[0], [6], [SIMPLEX]]), state, growth, 1.0)
    vectors = state[6:].reshape(3, 6).T
    assert growth[:2] == pytest.approx(np.log(stretches[:2]))
    assert growth[2] < -30
    assert vectors.T @ vectors == pytest.approx(np.eye(3), abs=1e-14)


def random_game(size, time, **parameters):
    tables = np.random.default_rng(1).normal(size=(3, size, size + 1)).round(2)
    agents = [mads.Agent("X", size), mads.Agent("Y", size + 1, beta="2*beta")]
    payoffs = [mads.Payoff("X", "Y", tables[0]), mads.Payoff("Y", "X", (tables[1] - tables[0]).T)]
    payoffs += [mads.Payoff("X", "X", tables[2, :, 1:] / 8), mads.Payoff("Y", [], tables[2, 0])]
    return mads.Model(agents, payoffs, parameters, time=time)


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_matrix_products_give_the_tangents_of_the_rule(time):
    system = system_of(random_game(20, time, alpha=0.1, beta=0.7))
    state, kernel = 3 * np.random.default_rng(0).normal(size=6 * system.size), dense.tangent_kernel(system, 5)
    found, expected = (
        system.run(own, state, own.parameters).reshape(6, -1) for own in (kernel, system.tangent_kernel(5))
    )
    assert dense.applies(system, 5)
    assert system.centred(found) == pytest.approx(system.centred(expected), abs=1e-13)


@pytest.mark.parametrize(("alpha", "beta"), [(0.01, 0.1), (0.9, 3)])
def test_rare_orthonormalisation_loses_nothing(alpha, beta):
    system = system_of(random_game(20, "discrete", alpha=alpha, beta=beta))
    arguments = system, random_state(system), system.dimension
    every_step = stretching(*arguments, np.arange(1.0, 301), 0, seed=0).growth[-1]
    assert stretching(*arguments, np.array([300.0]), 0, seed=0).growth[-1] == pytest.approx(every_step, abs=1e-6)


def test_as_many_exponents_are_found_as_the_dimension_of_chaos_needs():
    a, b = np.random.default_rng(1).normal(size=(2, 30, 30)).round(2)
    agents = [mads.Agent(name, 30) for name in "XY"]
    payoffs = [mads.Payoff("X", "Y", a), mads.Payoff("Y", "X", b - a.T)]
    model = mads.Model(agents, payoffs, {"alpha": 0.01, "beta": 0.4}, time="discrete")
    found, whole = mads.lyapunov(model, 5000, 1000), mads.lyapunov(model, 5000, 1000, count=58)
    assert 3 < whole.kaplan_yorke < len(found.exponents)
    assert found.kaplan_yorke == pytest.approx(whole.kaplan_yorke, abs=1e-6)
    assert "above 3" in str(mads.lyapunov(model, 5000, 1000, count=3).blocks())


@pytest.mark.parametrize("alpha", ["3/10 + sin(t)/5", "1e6*(3/10 + sin(t)/5)"])
def test_the_clock_has_no_exponent(method, alpha):
    agents = [mads.Agent("X", 3, alpha=alpha)]
    found = mads.lyapunov(mads.Model(agents, [mads.Payoff("X", [], [1, 0, 2])]), 20 * np.pi)
    assert found.exponents == pytest.approx([-0.3e6 if "e6" in alpha else -0.3] * 2, rel=1e-4)
