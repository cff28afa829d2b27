"""The built-in models. In every table the rows are the receiving agent's own actions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from mads.common.errors import InputError
from mads.models.builders import catalogue_beyond_tables, collectives
from mads.models.builders.games import two_agents
from mads.models.kinds.parts import Agent, Payoff, Task
from mads.models.kinds.tasks import MAX_SERVERS
from mads.models.spec.model import Model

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

    def reward(name: str, action: int, *others: int) -> Any:
        score = sum((0, 1, -1)[(other - action) % 3] for other in others)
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


def congestion_map() -> Model:
    """One population shares two routes, in discrete time. Period doubling leads to chaos as beta grows."""
    payoffs = [Payoff("X", "X", [[-0.7, 0], [0, -0.3]])]
    return Model([Agent("X", 2, start=(0.52, 0.48))], payoffs, {"beta": 16}, "Congestion map", "discrete")


def pennies_map() -> Model:
    """Matching pennies in discrete time, which spirals outward where the flow spirals in."""
    flow = matching_pennies().with_parameters(alpha=0.05)
    return replace(flow, time="discrete", title="Matching pennies in discrete time")


def role_playing() -> Model:
    """X plays matching pennies with Z and rock-scissors-paper with Y, and chooses both moves together."""
    agents = [
        Agent("X", roles={"coin": COIN, "hand": HANDS}, start=(0.3, 0.1, 0.1, 0.05, 0.15, 0.3)),
        Agent("Y", HANDS, start=_HAND_STARTS["Y"]),
        Agent("Z", COIN, start=(0.3, 0.7)),
    ]
    payoffs = [
        Payoff("X.coin", "Z", pennies_table("eta_X")),
        Payoff("X.hand", "Y", hands_table("eps_X")),
        Payoff("Y", "X.hand", hands_table("eps_Y")),
        Payoff("Z", "X.coin", pennies_table("eta_Z")),
    ]
    parameters = {"eps_X": 0.5, "eps_Y": -0.365, "eta_X": 0.5, "eta_Z": -0.3, "alpha": 0.05}
    return Model(agents, payoffs, parameters, "Role playing")


def lattice(agents: int = 8, closed: bool = True) -> Model:
    """A ring (closed = 0: an open chain) of agents who play matching pennies with each neighbour, in separate roles."""
    left, right = pennies_table("eps_L"), pennies_table("eps_R")
    title = f"A lattice of {agents:,} role players"
    return collectives.lattice(
        agents, left, right, closed=closed, actions=COIN, title=title, eps_L=0.5, eps_R=-0.3, alpha=0.02
    )


def ring(agents: int = 12, closed: bool = True) -> Model:
    """A ring (closed = 0: an open chain) of agents who play one rock-scissors-paper move against both sides."""
    edges = collectives.chain_edges(agents, closed)
    title = f"Rock-scissors-paper on a {'ring' if closed else 'chain'} of {agents:,} agents"
    return collectives.network_game(edges, hands_table("eps"), actions=HANDS, title=title, eps=0.1, alpha=0.05)


def task_servicing(agents: int = 4, tasks: int = 3, idle: bool = False) -> Model:
    """Agents keep tasks at the rates sigma_i, which sum to their number. With idle = 1 they may also rest."""
    if not 1 <= tasks <= MAX_SERVERS:
        raise InputError(f"tasks = {tasks} is out of range. Use 1 to {MAX_SERVERS:,}.")
    rates = [Fraction(2 * agents * share, tasks * (tasks + 1)) for share in range(tasks, 0, -1)]
    title = f"{agents:,} agents serving {tasks:,} tasks"
    return collectives.task_servicing(agents, rates, idle=idle, title=title, alpha=0.1)


def wetlands() -> Model:
    """Two species of duck meet their needs for food and minerals at the ponds that they can reach, and avoid crowds."""
    supplies = {"food": {"reeds": 1, "lake": "1/2"}, "minerals": {"lake": "1/2", "marsh": 1}}
    reach = {"mallard": ("reeds", "lake", "marsh"), "teal": ("reeds", "lake")}
    needs = {"mallard": {"food": 1.2, "minerals": 1.8}, "teal": {"food": 2.4, "minerals": 0.6}}
    flocks = {species: [f"{species}{number}" for number in (1, 2, 3)] for species in reach}
    agents = [Agent(name, reach[species]) for species, flock in flocks.items() for name in flock]
    tasks = [
        Task(
            f"{species} {nutrient}",
            need,
            "kappa",
            {p: s for p, s in supplies[nutrient].items() if p in reach[species]},
            flock,
        )
        for species, flock in flocks.items()
        for nutrient, need in needs[species].items()
    ]
    crowding = [
        Payoff(
            bird.name,
            other.name,
            [["-gamma" if pond == theirs else 0 for theirs in other.actions] for pond in bird.actions],
        )
        for bird, other in product(agents, repeat=2)
    ]
    return Model(agents, crowding, {"kappa": 0, "gamma": 0.02, "alpha": 0.05}, "Wetlands", tasks=tasks)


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
        congestion_map,
        pennies_map,
        role_playing,
        lattice,
        ring,
        task_servicing,
        wetlands,
        *catalogue_beyond_tables.BUILDERS,
    )
}
