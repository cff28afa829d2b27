"""Markov games, against the definition written out in numpy."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import softmax

import mads
from mads.analysis.states.payoffs import rewards
from mads.analysis.states.strategies import known_strategies
from mads.common.errors import InputError
from mads.models.formats.file_text import model_text
from mads.numeric.parameters.family import Family

FILE = """
states = ["good", "bad"]
[parameters]
discount = 0.8
[agents.X]
actions = ["C", "D"]
[agents.Y]
actions = ["C", "D"]
[[payoffs]]
agent = "X"
against = ["Y"]
in = "good"
table = [[1, -2], [3, 0]]
[[transitions]]
from = "good"
to = "bad"
on = ["Y", "X"]
table = [[0, 0.1], [0.3, 0.4]]
"""


def arrays(states, seed=0):
    generator = np.random.default_rng(seed)
    return generator.dirichlet(np.ones(states), (states, 2, 3)), generator.normal(size=(2, states, 2, 3)).round(3)


def long_run(moves, paid, x, y, g):
    """Each agent's R [state, action], and its V."""
    chain = np.einsum("sabz,sa,sb->sz", moves, x, y)
    values = [(1 - g) * np.linalg.solve(np.eye(len(x)) - g * chain, np.einsum("sab,sa,sb->s", r, x, y)) for r in paid]
    both = [(1 - g) * r + g * moves @ v for r, v in zip(paid, values, strict=True)]
    return np.einsum("sab,sb->sa", both[0], y), np.einsum("sab,sa->sb", both[1], x), values


@pytest.mark.parametrize("states", [2, 9])
def test_orbits_values_and_shares_follow_the_definition(states):
    moves, paid = arrays(states)
    orbit = mads.simulate(mads.markov_game(moves, paid, discount=0.9, alpha=0.1, beta=3), 5, samples=2)

    def strategies(u):
        return softmax(u[: 2 * states].reshape(-1, 2), axis=1), softmax(u[2 * states :].reshape(-1, 3), axis=1)

    def field(_, u):
        return 3 * np.concatenate([r.ravel() for r in long_run(moves, paid, *strategies(u), 0.9)[:2]]) - 0.1 * u

    x, y = strategies(solve_ivp(field, (0, 5), orbit.log_state.flat[0], rtol=1e-11, atol=1e-12).y[:, -1])
    assert orbit.state.flat[-1] == pytest.approx(np.append(x, y), abs=1e-8)
    assert [own[-1] for own in orbit.payoffs.values()] == pytest.approx(np.ravel(long_run(moves, paid, x, y, 0.9)[2]))
    shares = np.linalg.matrix_power(np.einsum("sabz,sa,sb->sz", moves, x, y), 500)[0]
    assert [own[-1] for own in orbit.time_in_states.values()] == pytest.approx(shares)
    assert orbit.welfare[-1] == pytest.approx(np.einsum("isab,s,sa,sb->", paid, shares, x, y))


def test_exact_and_compiled_rewards_agree():
    game = mads.load("repeated-dilemma").evaluated
    assert rewards(game, np.log(np.full(16, 0.5))) == pytest.approx(game.rewards(game.uniform_play).astype(float))


def test_derivatives_match_differences_in_the_state_the_payoffs_the_risk_and_the_discount():
    names, step = ["benefit", "risk", "discount"], 1e-6
    system = Family(model := mads.load("collapsing-commons"), names).system
    u, values = np.random.default_rng(0).normal(size=8), np.array([float(model.values[name]) for name in names])
    in_u = [(system.field(u + step * e) - system.field(u - step * e)) / (2 * step) for e in np.eye(8)]
    assert system.jacobian(u) == pytest.approx(np.transpose(in_u), abs=1e-7)
    slopes = system.run(
        system.tangent_kernel(0, True), np.append(u, np.zeros(24)), system.parameters_with_slopes(values)
    )
    in_values = [
        (system.field(u, values + step * e) - system.field(u, values - step * e)) / (2 * step) for e in np.eye(3)
    ]
    assert slopes[8:] == pytest.approx(np.ravel(in_values), abs=1e-7)


def test_win_stay_lose_shift_attracts_and_is_named():
    end = mads.simulate("repeated-dilemma", 3000).state.flat[-1]
    assert known_strategies(mads.load("repeated-dilemma"), end) == dict.fromkeys("XY", "win-stay lose-shift")


def test_the_second_agent_reads_a_state_from_its_own_side():
    copies_the_other = [[1, 0], [0, 1], [1, 0], [0, 1], [1, 0], [1, 0], [0, 1], [0, 1]]
    names = known_strategies(mads.load("repeated-dilemma"), np.ravel(copies_the_other))
    assert names == dict.fromkeys("XY", "tit-for-tat")


def test_a_face_stays_and_an_absorbing_state_takes_all_the_time(typed):
    orbit = mads.simulate(typed(FILE), 5, start={"X.good": [0, 1]})
    assert (orbit.state["X.good"][-1, 0], orbit.time_in_states["bad"][-1]) == (0, 1)


def test_the_axes_of_a_transition_follow_on(typed):
    assert typed(FILE).states.moves[0][0, 1, 1] * 10 == 3


def test_settings_of_a_player_reach_each_of_its_strategies(typed):
    model = typed(FILE, alpha_Y=0.25, rule_X="logit")
    assert [own.memory_loss * 4 for own in model.evaluated.learners] == [0, 0, 1, 1]
    assert model_text(typed(model_text(model))) == model_text(model)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "0.4]]",
            '0.4]]\n[[transitions]]\nfrom = "good"\nto = "good"\ntable = 0.7',
            "'good', when X plays D and Y plays D, sum to 1.1",
        ),
        ("[0, 0.1]", "[-1, 0.1]", "chance of 'bad' is -1"),
        ("discount = 0.8", "", "unknown name 'discount'"),
        ("discount = 0.8", "discount = 1", "below 1"),
        ('in = "good"', 'in = "god"', "Did you mean 'good'"),
        ('on = ["Y", "X"]', "", "needs its axes"),
        ('on = ["Y", "X"]', 'on = ["Y", "Z"]', "no agent 'Z'"),
        ('states = ["good", "bad"]', "", "need states"),
        ('states = ["good", "bad"]', "memory = 2", "longer memory"),
        ("0.4]]", '"t"]]', "a constant is needed"),
    ],
)
def test_a_faulty_markov_game_is_refused_with_the_place(typed, old, new, message):
    with pytest.raises(InputError, match=message):
        typed(FILE.replace(old, new))
