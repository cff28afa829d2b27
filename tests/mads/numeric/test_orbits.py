import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit

import mads
from mads import Agent, Model, Payoff, Reward
from mads.common.errors import ComputationError
from mads.numeric.integrate import chunks, dop853
from mads.numeric.integrate.batches import end_states
from mads.numeric.integrate.guard import NO_BOUNDS
from mads.numeric.integrate.orbits import orbit
from mads.numeric.integrate.taylor import integrator
from tests.mads.numeric.samples import SHAPES, plain_field, random_model, random_state, scipy_orbit, system_of

TIMES = np.linspace(0, 8, 17)


def population(table, **parameters):
    return system_of(mads.one_population(table, **parameters))


@pytest.mark.parametrize("shape", SHAPES)
def test_orbits_match_scipy(method, shape):
    system = system_of(random_model(shape))
    u = random_state(system)
    assert integrator.applies(system) == (method == "taylor")
    assert orbit(system, u, TIMES, 1e-12) == pytest.approx(scipy_orbit(system.game, u, TIMES), abs=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_two_integrators_agree_on_lopsided_games(shape, monkeypatch):
    generator = np.random.default_rng(0)
    for seed in range(25):
        alpha, beta = generator.choice([0, 0, 0.01, 20], 3), generator.choice([0, 0.01, 1, 1, 10], 3)
        system = system_of(random_model(shape, seed, alpha, beta))
        u = generator.choice([0, 1e-12, 1, 40, 300]) * random_state(system, seed)
        fast = orbit(system, u, TIMES, 1e-13)
        with monkeypatch.context() as patch:
            patch.setattr(integrator, "MAX_OPERATIONS", 0)
            assert fast == pytest.approx(orbit(system, u, TIMES, 1e-13), rel=1e-8, abs=1e-8), seed


@pytest.mark.parametrize("alpha", [0.3, 1e4])
def test_constant_rewards_relax_exponentially(method, alpha):
    rewards, u = np.array([1, -3, 2]), np.array([2.0, -0.5, -1.5])
    system, rest = population(np.tile(rewards, (3, 1)).T, alpha=alpha, beta=5), -5 * rewards / alpha
    exact = rest + (u - rest) * np.exp(-alpha * TIMES[:, None])
    assert orbit(system, u, TIMES, 1e-12) == pytest.approx(exact, abs=1e-10)


@pytest.mark.parametrize("tolerance", [1e-4, 1e-7, 1e-10])
def test_the_error_follows_the_tolerance(method, tolerance):
    """The rewards (x_1, 0, 0) give w' = expit(w) for w = logit x_1, so w - exp(-w) grows as t."""
    system = population([[1, 0, 0], [0, 0, 0], [0, 0, 0]])
    logs = system.log_state(orbit(system, np.array([2 - np.log(2), 0, 0]), 2 * TIMES, tolerance))
    w = logs[:, 0] - np.logaddexp(logs[:, 1], logs[:, 2])
    exact = [brentq(lambda w, t=t: w - np.exp(-w) + 2 + np.exp(2) - t, -3, 20, xtol=1e-14) for t in 2 * TIMES]
    assert w == pytest.approx(exact, abs=30 * tolerance)


def test_dop853_converges_at_order_eight():
    system = system_of(mads.load("rock-scissors-paper"))
    start, errors = random_state(system), []
    exact = orbit(system, start, np.array([8.0]), 1e-15)[0]
    for step in (0.5, 0.25):
        u, out = start.copy(), np.empty((1, 6))
        for time in np.arange(0, 8, step):
            assert (
                dop853.advance(system.kernel, u, time, step, np.array([time + step]), out, 1.0, 1, NO_BOUNDS)[0]
                == time + step
            )
        errors.append(np.abs(u - exact).max())
    assert np.log2(errors[0] / errors[1]) == pytest.approx(8, abs=0.7)


@pytest.mark.parametrize("tolerance", [1e-4, 1e-10])
@pytest.mark.parametrize("depth", [50, 199, 201, 900 * np.log(10), 1e6])
def test_no_step_jumps_over_an_action_that_surfaces(method, depth, tolerance):
    """Action 1 earns 1 - x_1 more than the others, so w = logit x_1 has w + exp(w) = t - depth."""
    system, until = population([[0, 1, 1], [0, 0, 0], [0, 0, 0]]), np.array([3.0 * depth])
    u = np.array([depth - np.log(2), 0, 0])
    exact = brentq(lambda w: w + np.exp(w) - 2 * depth, 0, 20)
    for end in (orbit(system, u, until, tolerance)[0], end_states(system, u[None], until, tolerance)[0]):
        assert end[1] - end[0] - np.log(2) == pytest.approx(exact, abs=100 * tolerance)


def test_no_step_jumps_over_an_action_that_turns_round(method):
    """Under memory loss an action far behind sinks at first, while its opponent's move is still hidden, then rises."""
    system = system_of(mads.load("rock-scissors-paper", eps_X=0.5, eps_Y=-0.9, alpha=0.002))
    u, times = system.centred(np.array([0.0, 150, 400, 300, 0, 80])), np.array([0, 800.0])
    assert orbit(system, u, times, 1e-10) == pytest.approx(scipy_orbit(system.game, u, times), abs=1e-6)


def test_a_slow_departure_from_a_saddle_is_followed():
    system = population(np.eye(3, dtype=int))
    u = np.array([-2e-13, 1e-13, 1e-13])
    assert orbit(system, u, np.array([45.0]), 1e-10)[0] == pytest.approx(u * np.exp(15), rel=1e-2)


def test_one_agent_may_start_at_rest(method):
    system = system_of(mads.load("rock-scissors-paper"))
    u = np.array([0, 0, 0, 1, -1, 0.0])
    assert orbit(system, u, TIMES, 1e-12) == pytest.approx(scipy_orbit(system.game, u, TIMES), abs=1e-9)
    assert np.abs(orbit(system, 0 * u, TIMES, 1e-12)).max() < 1e-14


def test_a_stiff_approach_to_a_mixed_state_is_stable(method):
    system = population([[0, 3, 0], [1, 2, 0], [-9, -9, -9]], beta=1e4, alpha=1)
    u = orbit(system, np.array([1.0, -1, 0]), np.array([40.0]), 1e-10)[0]
    assert u[1] - u[0] == pytest.approx(brentq(lambda w: 1e4 * (1 - 2 * expit(w)) - w, -1, 1), abs=1e-9)
    assert u[2] - u[0] == pytest.approx(10.5e4, rel=1e-9)


@pytest.mark.parametrize("scale", [1e-12, 1e40])
def test_rates_only_rescale_time(method, scale):
    plain, scaled = (system_of(mads.load("rock-scissors-paper", beta=s, alpha=s / 8)) for s in (1, scale))
    u = random_state(plain)
    assert orbit(scaled, u, TIMES / scale, 1e-12) == pytest.approx(orbit(plain, u, TIMES, 1e-12), abs=1e-9)


def test_the_samples_do_not_change_the_orbit(method):
    system = system_of(mads.load("rock-scissors-paper"))
    u, times = random_state(system), np.linspace(0, 300, 3001)
    assert orbit(system, u, times, 1e-10)[-1].tolist() == orbit(system, u, times[-1:], 1e-10)[0].tolist()


def test_a_map_applies_its_rule():
    system = system_of(random_model("unlike", time="discrete"))
    states, field = [random_state(system)], plain_field(system.game)
    for _ in range(9):
        states.append(states[-1] + field(states[-1]))
    steps = np.array([0, 1, 1, 9])
    assert orbit(system, states[0], steps, 0) == pytest.approx(np.array(states)[steps], abs=1e-11)


def test_a_large_ring_of_like_agents_moves_as_one_population():
    ring = system_of(mads.load("ring", agents=500))
    one = population(2 * np.array([[0.1, 1, -1], [-1, 0.1, 1], [1, -1, 0.1]]), alpha=0.05)
    u = random_state(one)
    assert orbit(ring, np.tile(u, 500), TIMES, 1e-11) == pytest.approx(
        np.tile(orbit(one, u, TIMES, 1e-13), 500), abs=1e-8
    )


def test_chunks_report_progress_and_do_not_change_the_orbit(method, monkeypatch):
    system, heard = system_of(mads.load("rock-scissors-paper")), []
    whole = orbit(system, random_state(system), 20 * TIMES, 1e-10)
    monkeypatch.setattr(chunks, "_WORK_PER_CHUNK", 500)
    monkeypatch.setattr(integrator, "_OPERATIONS_PER_CHUNK", 10_000)
    assert orbit(system, random_state(system), 20 * TIMES, 1e-10, heard.append).tolist() == whole.tolist()
    assert len(heard) > 10
    assert sum(heard) == pytest.approx(160)


@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_an_endless_run_comes_up_for_air(method, time):
    """Ctrl-C arrives only between chunks."""

    def interrupt(_):
        raise KeyboardInterrupt

    hands = mads.load("rock-scissors-paper")
    system = system_of(Model(hands.agents, hands.payoffs, hands.parameters, time=time))
    with pytest.raises(KeyboardInterrupt):
        orbit(system, random_state(system), np.array([1e15]), 1e-10, interrupt)


def test_rewards_that_blow_up_end_in_an_error():
    model = Model([Agent("X", 2)], [Payoff("X", [], [0, 0])], rewards=[Reward("X", ["1/(3/4 - X[1])", "0"])])
    system = system_of(model)
    with pytest.raises(ComputationError, match="breaks down"):
        orbit(system, np.zeros(2), TIMES, 1e-10)
    with pytest.raises(ComputationError, match="breaks down"):
        end_states(system, np.zeros((3, 2)), 8.0, 1e-10)
