"""The built-in models. In every table the rows are the receiving agent's own actions."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from mads.common.errors import InputError
from mads.models.builders import two_agents
from mads.models.model import Model
from mads.models.parts import Agent, Payoff

COIN, HANDS = ("H", "T"), ("R", "S", "P")
_HAND_STARTS = {"X": (0.05, 0.35, 0.6), "Y": (0.1, 0.2, 0.7), "Z": (0.7, 0.1, 0.2)}
_COIN_STARTS = {"X": (0.8, 0.2), "Y": (0.3, 0.7), "Z": (0.6, 0.4)}


def pennies_table(reward: str) -> list[list[str]]:
    """The reward for differing from the opponent, and its negative for matching."""
    return [[f"-{reward}", reward], [reward, f"-{reward}"]]


def hands_table(tie: str) -> list[list[Any]]:
    return [[tie, 1, -1], [-1, tie, 1], [1, -1, tie]]


def single_agent() -> Model:
    """One agent with constant rewards for three actions."""
    return Model([Agent("X", 3)], [Payoff("X", [], ["1/3", "-7/6", "5/6"])], {"alpha": 0.3}, "A single agent")


def matching_pennies() -> Model:
    """X gains when the coins differ, and Y when they match."""
    return Model(
        [Agent(name, COIN, start=_COIN_STARTS[name]) for name in "XY"],
        [Payoff("X", "Y", pennies_table("eps_X")), Payoff("Y", "X", pennies_table("eps_Y"))],
        {"eps_X": 0.5, "eps_Y": -0.3, "alpha": 0.02},
        "Matching pennies",
    )


def rock_scissors_paper() -> Model:
    """Each action beats one other; ties pay eps_X and eps_Y. Chaotic at these values."""
    return Model(
        [Agent(name, HANDS, start=_HAND_STARTS[name]) for name in "XY"],
        [Payoff("X", "Y", hands_table("eps_X")), Payoff("Y", "X", hands_table("eps_Y"))],
        {"eps_X": 0.5, "eps_Y": -0.365, "alpha": 0.01},
        "Rock-scissors-paper",
    )


def even_odd() -> Model:
    """Three agents toss coins. Agent s gains eps_s if the number of heads is even, and loses it otherwise."""

    def reward(name: str, *actions: int) -> str:
        return f"eps_{name}" if actions.count(0) % 2 == 0 else f"-eps_{name}"

    parameters = {"eps_X": 1, "eps_Y": 1, "eps_Z": 1, "alpha": 0.25}
    return _three_agents(COIN, _COIN_STARTS, reward, parameters, "Even-odd")


def rock_scissors_paper_3() -> Model:
    """Three agents: 2 for beating both others, 1 for a shared win, and eps_s when all are alike or all differ."""

    def reward(name: str, own: int, *others: int) -> Any:
        score = sum((0, 1, -1)[(other - own) % 3] for other in others)
        return score or f"eps_{name}"

    parameters = {"eps_X": 0.5, "eps_Y": -0.365, "eps_Z": 0.8, "alpha": 0.01}
    return _three_agents(HANDS, _HAND_STARTS, reward, parameters, "Rock-scissors-paper with three agents")


def _three_agents(
    actions: Sequence[str], starts: dict[str, Any], reward: Callable[..., Any], parameters: dict[str, Any], title: str
) -> Model:
    payoffs = []
    for name in "XYZ":
        entries = [reward(name, *profile) for profile in product(range(len(actions)), repeat=3)]
        table = np.array(entries, dtype=object).reshape((len(actions),) * 3)
        payoffs.append(Payoff(name, [other for other in "XYZ" if other != name], table))
    return Model([Agent(name, actions, start=starts[name]) for name in "XYZ"], payoffs, parameters, title)


def _two_by_two(title: str, actions: Sequence[str], first: Any, second: Any = None, **parameters: Any) -> Model:
    second = first if second is None else second
    return two_agents(first, second, second_rows="own", actions=[actions] * 2, title=title, alpha=0.2, **parameters)


def prisoners_dilemma() -> Model:
    """Defection pays more whatever the other does, yet both gain by cooperating."""
    table = [["R", "S"], ["T", "P"]]
    return _two_by_two("Prisoner's dilemma", ("Cooperate", "Defect"), table, T=5, R=3, P=1, S=0)


def stag_hunt() -> Model:
    """The stag pays more, but only if both hunt it; the hare is safer."""
    return _two_by_two("Stag hunt", ("Stag", "Hare"), [[4, 0], [3, 2]])


def hawk_dove() -> Model:
    """A contest for a prize V, where a fight costs C. Also known as chicken."""
    return _two_by_two("Hawk-dove", ("Hawk", "Dove"), [["(V - C)/2", "V"], [0, "V/2"]], V=2, C=4)


def battle_of_the_sexes() -> Model:
    """Both want to meet, but each prefers another place."""
    return _two_by_two("Battle of the sexes", ("Opera", "Football"), [[3, 0], [0, 2]], [[2, 0], [0, 3]])


def coordination(actions: int = 2) -> Model:
    """Both gain 1 when they choose the same action."""
    if not 1 <= actions <= 1000:
        raise InputError(f"actions = {actions} is out of range. Use 1 to 1000.")
    table = np.eye(actions, dtype=int)
    return two_agents(table, table, second_rows="own", title=f"Coordination with {actions} actions", alpha=0.2)


BUILT_IN: dict[str, Callable[..., Model]] = {
    builder.__name__.replace("_", "-"): builder
    for builder in (
        single_agent,
        matching_pennies,
        rock_scissors_paper,
        even_odd,
        rock_scissors_paper_3,
        prisoners_dilemma,
        stag_hunt,
        hawk_dove,
        battle_of_the_sexes,
        coordination,
    )
}
