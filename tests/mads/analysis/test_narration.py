import re

import numpy as np
import pytest

import mads
from mads.analysis.states.starts import log_start
from mads.present.text.narration import narrate, percent


def agents(*actions, names="XYZWVU"):
    return mads.Model([mads.Agent(name, own) for name, own in zip(names, actions, strict=False)])


PAIR, HANDS = ["Stag", "Hare"], ["R", "S", "P"]


@pytest.mark.parametrize(
    ("model", "x", "words"),
    [
        (agents(PAIR, PAIR), [1, 0, 1, 0], "both play only Stag"),
        (agents(PAIR, PAIR), [1e-9, 1 - 1e-9] * 2, "both play Hare almost always"),
        (agents(PAIR, PAIR), [0.7, 0.3, 0, 1], "X plays Stag 70% of the time, and Y plays only Hare"),
        (agents(HANDS), [0.5, 0, 0.5], "X plays R and P equally often"),
        (agents(HANDS), [0.18, 0.8, 0.02], "X plays a mix of S (80%) and R (18%)"),
        (agents(5), [0.2] * 5, "X plays all 5 actions equally often"),
        (agents(4), [0.4, 0.3, 0.2, 0.1], "X plays a mix of action 1 (40%), action 2 (30%), action 3 (20%) and others"),
        (agents(2, names="7"), [0.1, 0.9], "agent 7 plays action 2 for 90% of the time"),
        (agents(*[PAIR] * 3), [1, 0, 0, 1, 1, 0], "X and Z play only Stag, and Y plays only Hare"),
        (agents(*[PAIR] * 5), [0, 1] + [1, 0] * 4, "X plays only Hare, and Y and 3 others play only Stag"),
        (
            agents(*[PAIR] * 4),
            [0.9, 0.1, 0.8, 0.2, 0.7, 0.3, 0.4, 0.6],
            "the agents differ, and on average play Stag 70% of the time",
        ),
    ],
)
def test_play_is_told_in_the_users_names(model, x, words):
    with np.errstate(divide="ignore"):
        assert narrate(model, np.log(x)) == words


@pytest.mark.parametrize(
    ("name", "start", "words"),
    [
        ("commons", {"X": [0.8, 0.2], "n": 0.25}, "X plays C 80% of the time, and n is 0.25"),
        ("cournot", {"X": "1", "Y": "1"}, "both play 0.5 on average, with the standard deviation 0.29"),
        ("circle", {"X": "1 + cos(own - 1)"}, "X plays angles around 1.00, with the concentration 0.50 out of 1"),
        ("circle", {"X": "1"}, "X plays angles with no mean direction"),
    ],
)
def test_variables_and_densities_are_told_by_their_values(name, start, words):
    model = mads.load(name)
    assert narrate(model, log_start(model, given=start)) == words


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ([0.99, 0.01, 0.01, 0.99], [0.99, 0.01, 0.01, 0.99], "both play “win-stay lose-shift”"),
        ([0.3] * 4, [0.3] * 4, "both play D 70% of the time in every state"),
    ],
)
def test_a_repeated_game_is_told_by_its_strategies(first, second, words):
    cooperation = np.array([*first, *second])
    assert narrate(mads.load("repeated-dilemma"), np.log([cooperation, 1 - cooperation]).T.ravel()) == words


def test_links_are_counted_and_not_told_as_agents():
    model = mads.load("costly-links", agents=4)
    x = np.concatenate([[0.1, 0.9] if name == "1~2" else [0.9, 0.1] for name in model.names])
    assert re.fullmatch(r"all 4 agents play .*, and 3 of the 4 links stay open", narrate(model, np.log(x)))


def test_an_action_that_underflows_is_not_called_absent():
    assert narrate(agents(PAIR), np.array([-900.0, 0])) == "X plays Hare almost always"


def test_a_share_is_never_rounded_to_all_or_nothing():
    shares = [0, 1e-5, 0.004, 0.126, 0.992, 0.99999, 1]
    assert list(map(percent, shares)) == ["0%", "under 0.1%", "0.4%", "13%", "99.2%", "over 99.9%", "100%"]
