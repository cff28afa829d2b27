"""A state in words, with the user's own names."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from mads.analysis.states.by_agent import variable_values
from mads.analysis.states.payoffs import time_in_states
from mads.analysis.states.strategies import known_strategies
from mads.common.wording import listed
from mads.models.game.game import Floats
from mads.models.grids.density import Density
from mads.models.kinds.links import ENDS, costly_edges
from mads.models.spec.model import Model

_MOST_NAMED = 3  # actions, agents, groups of agents, states or variables
_TINY = 1e-300  # keeps an action that underflows apart from one that is absent
_MINOR, _NEGLIGIBLE = 0.05, 0.0005  # probabilities


def narrate(model: Model, logs: Floats) -> str:
    """The flat log x as a clause, such as "both play Stag 99% of the time". Agents who play alike are joined."""
    x, edges = model.game.linear(logs) + _TINY * np.isfinite(logs), costly_edges(model.agents)
    if model.states:
        clauses = _in_states(model, x, logs)
    else:
        playing = [k for k, agent in enumerate(model.agents) if not (edges and agent.actions == ENDS)]
        clauses = [_together(model, x, {model.names[k]: k for k in playing})] if playing else []
    if edges:
        clauses.append(_links(model, x, edges))
    values = islice(variable_values(model, logs).items(), _MOST_NAMED)
    clauses += [f"{name} is {float(value):z.3g}" for name, value in values]
    return _in_turn(clauses, "; " if any(", " in clause for clause in clauses) else ", ")


def percent(share: float) -> str:
    """Whole per cent, but never 0% or 100% for what is neither."""
    if 0 < share < _NEGLIGIBLE or 1 - _NEGLIGIBLE < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def agent_name(name: str) -> str:
    return f"agent {name}" if name.isdigit() else name


def action_name(name: str) -> str:
    return f"action {name}" if name.isdigit() else name


def _in_turn(clauses: Sequence[str], joint: str = ", ") -> str:
    return f"{joint}and ".join(filter(None, [joint.join(clauses[:-1]), clauses[-1]]))


def _together(model: Model, x: Floats, positions: Mapping[str, int]) -> str:
    """The agents at these positions, under these names."""
    play = {name: x[model.game.slices[position]] for name, position in positions.items()}
    agents = {name: model.agents[position] for name, position in positions.items()}
    texts = {
        name: _density(model.densities[agent.name], play[name])
        if agent.domain
        else _strategy(agent.actions, play[name])
        for name, agent in agents.items()
    }
    if len(set(texts.values())) <= _MOST_NAMED:
        return _grouped(texts)
    name, first = next(iter(agents.items()))
    if first.domain or any(agent.actions != first.actions for agent in agents.values()):
        return f"{agent_name(name)} plays {texts[name]}, and the others in their own ways"
    return f"the agents differ, and on average play {_strategy(first.actions, np.mean(list(play.values()), axis=0))}"


def _grouped(strategies: Mapping[str, str]) -> str:
    groups: dict[str, list[str]] = {}
    for name, strategy in strategies.items():
        groups.setdefault(strategy, []).append(name)
    return _in_turn([f"{_subject(names, len(strategies))} {strategy}" for strategy, names in groups.items()])


def _subject(names: Sequence[str], agents: int) -> str:
    if len(names) == 1:
        return f"{agent_name(names[0])} plays"
    if len(names) == agents:
        return "both play" if agents == 2 else f"all {agents:,} agents play"
    if len(names) > _MOST_NAMED:
        return f"{agent_name(names[0])} and {len(names) - 1:,} others play"
    return f"agents {listed(names)} play" if names[0].isdigit() else f"{listed(names)} play"


def _strategy(actions: Sequence[str], x: Floats) -> str:
    order = np.argsort(-x.round(3), kind="stable")
    favourite, most = action_name(actions[order[0]]), x[order[0]]
    if most > 1 - _NEGLIGIBLE:
        return f"only {favourite}" if np.count_nonzero(x) == 1 else f"{favourite} almost always"
    used = np.flatnonzero(x > _NEGLIGIBLE)
    if np.ptp(x[used]) < 0.002 * most:
        names = [action_name(actions[action]) for action in used.tolist()]
        many = f"all {len(used):,} actions" if len(used) == len(x) else f"{len(used):,} of the actions"
        return f"{listed(names) if len(used) <= _MOST_NAMED else many} equally often"
    named = [action for action in order[:_MOST_NAMED] if x[action] >= _MINOR] or order[:1].tolist()
    if len(named) == 1 or len(x) == 2:
        joint = " for " if favourite[-1].isdigit() else " "  # keeps two numbers apart
        return f"{favourite}{joint}{percent(most)} of the time"
    parts = [f"{action_name(actions[action])} ({percent(x[action])})" for action in named]
    if x[named].sum() < 1 - _MINOR:
        parts.append("others")
    return f"a mix of {listed(parts)}"


def _density(density: Density, x: Floats) -> str:
    first, second = map(float, density.moments(x).values())
    if not density.is_circle:
        spread = f"on average, with the standard deviation {second**0.5:.2g}"
        return f"{first:.3g} {spread}" if np.count_nonzero(x) > 1 else f"only {first:.3g}"
    length = np.hypot(first, second)
    if length < _NEGLIGIBLE:
        return "angles with no mean direction"
    return f"angles around {np.arctan2(second, first):z.2f}, with the concentration {length:.2f} out of 1"


def _in_states(model: Model, x: Floats, logs: Floats) -> list[str]:
    """A repeated game's strategies by their names, and otherwise the states in which most rounds are played."""
    assert model.states
    names, players = model.states.names, [player.name for player in model.states.players]
    known = known_strategies(model, x)
    if len(known) == len(players):
        return [_grouped({name: f"“{strategy}”" for name, strategy in known.items()})]
    shares, alike = time_in_states(model.evaluated, logs), dict[str, list[int]]()
    for state in np.argsort(-shares, kind="stable").tolist():
        played = _together(model, x, {name: k * len(names) + state for k, name in enumerate(players)})
        alike.setdefault(played, []).append(state)
    if len(alike) == 1:
        return [f"{next(iter(alike))} in every state"]
    clauses = list[str]()
    for played, states in islice(alike.items(), _MOST_NAMED):
        share = shares[states].sum()
        if share >= _MINOR or not clauses:
            where = (
                listed([f"“{names[state]}”" for state in states]) if len(states) <= _MOST_NAMED else "several states"
            )
            clauses.append(f"{played} in {where}, where {percent(share)} of the rounds are")
    return clauses


def _links(model: Model, x: Floats, edges: Sequence[tuple[str, str]]) -> str:
    def is_open(near: str, far: str) -> bool:
        return bool(x[model.game.offsets[model.position(f"{near}~{far}")]] > 0.5)

    kept = sum(is_open(a, b) and is_open(b, a) for a, b in edges)
    share = "all" if kept == len(edges) else kept or "none"
    return f"{share} of the {len(edges):,} links {'stays' if kept < 2 else 'stay'} open"
