"""Groups, costly links, tables for each end of an edge, random games, and what the agents earn."""

import numpy as np
import pytest
from scipy.stats import binom

import mads
from mads import Agent, Model, Reward
from mads.analysis.states.payoffs import rewards
from mads.common.errors import InputError


def rewards_at(model, *strategies):
    with np.errstate(divide="ignore"):
        return rewards(model.evaluated, np.log(np.concatenate(strategies)))


def test_a_group_gives_the_expectation_over_the_others():
    formulas = ["4*min(1, max(0, count[C] - 3)) - 0.5", "count[C]*count[D]"]
    model = Model([Agent("X", ["C", "D"])], rewards=[Reward("X", formulas, group=10)])
    assert rewards_at(model, [0.3, 0.7]) == pytest.approx([4 * binom.sf(3, 9, 0.3) - 0.5, 9 * 8 * 0.3 * 0.7])


def test_loners_earn_what_hauert_derived():
    x, y, z = 0.2, 0.3, 0.5
    defecting = z**4 + 3 * x / (1 - z) * (1 - (1 - z**5) / (5 * (1 - z)))
    gap = 1 + 2 * z**4 - 3 / 5 * (1 - z**5) / (1 - z)
    assert rewards_at(mads.load("loners"), [x, y, z]) == pytest.approx([defecting - gap, defecting, 1])


@pytest.mark.parametrize(
    ("formula", "group", "message"),
    [
        ("count[C]", None, "needs the size of the group"),
        ("count[Q]", 3, "no action 'Q'"),
        ("1/count[C]", 3, r"at count\[C\] = 0"),
        ("count[C]", 2.5, "no size"),
        ("count[C]", 10**6, "limit"),
    ],
)
def test_a_faulty_group_is_refused(formula, group, message):
    with pytest.raises(InputError, match=message):
        Model([Agent("X", ["C", "D"])], rewards=[Reward("X", [formula, 0], group)])


def test_a_link_pays_when_both_ends_are_open():
    table = np.array([[1, 2], [3, 5]])
    model = mads.network_game([("a", "b")], table, cost=0.3)
    a, b, near, far = np.array([[0.2, 0.8], [0.6, 0.4], [0.9, 0.1], [0.5, 0.5]])
    assert model.names == ("a", "b", "a~b", "b~a")
    expected = [*0.45 * table @ b, *0.45 * table @ a, 0.5 * a @ table @ b - 0.3, 0, 0.9 * b @ table @ a - 0.3, 0]
    assert rewards_at(model, a, b, near, far) == pytest.approx(expected)


def test_closed_links_attract_beside_the_connected_state():
    found = mads.fixed_points(mads.load("costly-links", agents=2, alpha=0.1))
    opened = sorted(point.state["1~2"][0] for point in found if point.stability == "stable")
    assert opened == pytest.approx([0.064234238873, 0.999079683383, 0.999079683383])


def test_each_end_of_an_edge_has_its_own_table(typed):
    text = (
        '[[networks]]\nedges = [["a", "b", 2]]\nactions = 2\ntable = [[1, 0], [0, 1]]\nsecond_table = [[0, 3], [4, 0]]'
    )
    assert rewards_at(typed(text), [1, 0], [1, 0]) == pytest.approx([2, 0, 0, 8])
    wide = mads.network_game([("shop", "buyer")], np.ones((2, 3)), second_table=np.ones((3, 2)))
    assert wide.game.sizes == (2, 3)


def test_random_games_have_their_correlation_and_repeat():
    first, second = (own.table.astype(float) for own in mads.load("random", actions=60, correlation=-0.7).payoffs)
    assert np.corrcoef(first.ravel(), second.T.ravel())[0, 1] == pytest.approx(-0.7, abs=0.03)
    assert (first.std(), second.std()) == pytest.approx((1, 1), abs=0.03)
    assert (mads.random_game(60, 0.2).payoffs[0].table.astype(float) == first).all()
    assert (mads.random_game(60, seed=1).payoffs[0].table.astype(float) != first).any()


def test_a_sweep_varies_a_random_game_and_any_function_that_builds_one():
    vary = {"actions": [2, 3], "correlation": [-1, 0.5], "seed": [4]}
    by_name = mads.sweep("random", "lyapunov", vary, until=30, workers=1)["exponent"]
    vary = {"size": [2, 3], "gamma": [-1, 0.5], "alpha": [0.1]}
    built = mads.sweep(lambda size, gamma: mads.random_game(size, gamma, 4), "lyapunov", vary, until=30, workers=1)
    assert built["exponent"].values == pytest.approx(by_name.values)
    assert len(np.unique(by_name.values)) == 4


def test_a_changed_function_never_gets_the_stored_numbers(tmp_path):
    ends = [
        mads.sweep(lambda k, c=c: mads.load("single-agent", alpha=c * k), "lyapunov", {"k": [1]}, until=50, workers=1)
        for c in (0.1, 0.2)
    ]
    assert [own["exponent"].item() for own in ends] == pytest.approx([-0.1, -0.2])


def test_payoffs_regret_and_welfare_are_those_of_the_tables():
    orbit = mads.simulate("battle-of-the-sexes", 0, start={"X": [0.25, 0.75], "Y": [0.5, 0.5]})
    assert (orbit.payoffs["X"][0], orbit.regret["X"][0], orbit.payoffs["Y"][0]) == pytest.approx((1.125, 0.375, 1.375))
    assert orbit.welfare[0] == pytest.approx(2.5)


def test_a_reward_on_a_face_is_its_limit_or_unknown():
    model = Model(
        [Agent("X", ["a", "b", "c"])], rewards=[Reward("X", ["sin(X[a])/X[a]", "X[a]/(X[a] + X[b])", "-log(X[a])"])]
    )
    assert rewards_at(model, [0, 0, 1]) == pytest.approx([1, np.nan, np.inf], nan_ok=True)


def test_a_kink_beside_a_vanishing_term_has_its_limit():
    model = Model([Agent("X", ["a", "b"])], rewards=[Reward("X", ["X[a]*log(X[a]) + max(X[b], 1/2)", 0])])
    assert rewards_at(model, [0, 1]) == pytest.approx([1, 0])
