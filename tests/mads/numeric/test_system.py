from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import softmax

import mads
from mads.common.errors import InputError
from mads.compile.kernels import rules
from mads.compile.native import machine
from tests.mads.numeric.samples import SHAPES, formula_model, plain_field, random_model, random_state, system_of

MODELS = {"alike": random_model("alike"), "unlike": random_model("unlike"), "formulas": formula_model()}


def differences(field, u, step=1e-6):
    return np.array([field(u + nudge) - field(u - nudge) for nudge in step * np.eye(len(u))]).T / (2 * step)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_array_kernel_matches_the_plain_equations(shape):
    system = system_of(random_model(shape))
    u, field = random_state(system), plain_field(system.game)
    assert system.field(u) == pytest.approx(field(u), abs=1e-14)
    assert system.jacobian(u) == pytest.approx(differences(field, u), abs=1e-8)


def test_formulas_add_to_tables():
    system = system_of(formula_model())
    u = random_state(system)
    x, y = softmax(-u.reshape(2, 2), axis=1)
    rewards = np.array([3 * y[0] ** 2, np.exp(-x[0]), x[1] * y[0] + x[0], 0.5 + 2 * x[1]])
    assert system.field(u) == pytest.approx(-system.centred(rewards) - 0.2 * u, abs=1e-14)
    assert system.jacobian(u) == pytest.approx(differences(system.field, u), abs=1e-8)


@pytest.mark.parametrize("spread", [1, 30, 2000])
@pytest.mark.parametrize("name", MODELS)
def test_straight_line_code_matches_the_loops(name, spread):
    system = system_of(MODELS[name])
    states = spread * np.array([random_state(system, seed) for seed in range(20)])
    assert system.stepping_kernel.field != system.kernel.field
    assert system.run(system.stepping_kernel, states, system.parameters) == pytest.approx(
        system.field(states), 1e-13, 1e-13
    )


def test_games_of_one_shape_share_their_code_but_not_their_numbers():
    for pair in [(formula_model(), formula_model(c=-1, beta=2)), (random_model("alike", 1), random_model("alike", 2))]:
        first, second = (system_of(model) for model in pair)
        u = random_state(first)
        assert first.stepping_kernel.field == second.stepping_kernel.field
        assert second.field(u) == pytest.approx(first.run(first.stepping_kernel, u, second.parameters))
        assert second.field(u) != pytest.approx(first.field(u))


def test_threads_may_ask_for_new_code_together(monkeypatch, tmp_path):
    for module in (machine, rules):
        monkeypatch.setattr(module, "cache_folder", lambda: tmp_path)
    model = mads.Model(
        [mads.Agent("X", 2)], rewards=[mads.Reward("X", ["X[1]**5", "0"])], rule="2*x*(reward - mean(reward))"
    )
    with ThreadPoolExecutor(4) as pool:
        fields = list(pool.map(lambda _: system_of(model).field(np.zeros(2)).tolist(), range(4)))
    assert fields == [[-1 / 32, 1 / 32]] * 4


def test_a_large_common_payoff_costs_no_digits():
    plain, raised = (system_of(mads.one_population([[n + 1, n], [n, n + 3]])) for n in (0, 10**30))
    assert raised.field(np.array([0.3, -0.3])).tolist() == plain.field(np.array([0.3, -0.3])).tolist()


def test_logarithms_are_accurate_next_to_a_corner():
    logs = system_of(random_model("one population")).log_state(np.array([5.0, 105.0, 3005.0]))
    assert logs == pytest.approx([-np.exp(-100), -100, -3000], rel=1e-14, abs=0)


def test_the_tangent_jacobian_drops_one_eigenvalue_for_each_agent():
    system = system_of(random_model("alike"))
    u = random_state(system)
    reduced = np.poly([*np.linalg.eigvals(system.tangent_jacobian(u)), *-system.memory_loss])
    assert reduced == pytest.approx(np.poly(system.jacobian(u)), abs=1e-12)


def test_a_huge_dense_jacobian_is_refused():
    system = system_of(mads.load("ring", agents=1400))
    with pytest.raises(InputError, match=r"4,200 actions exceed.*`mads simulate` works"):
        system.jacobian(np.zeros(4200))
