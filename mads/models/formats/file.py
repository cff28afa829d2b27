"""Reading a TOML model file."""

from pathlib import Path
from typing import Any

from mads.common.errors import InputError
from mads.common.files.reading import read_toml
from mads.models.builders.collectives import chain_edges, edge_payoffs, node_names
from mads.models.builders.edge_lists import read_edges
from mads.models.builders.markov import in_states
from mads.models.expressions.exact_tables import exact_table
from mads.models.formats.file_keys import FileKeys, NetworkKeys, PayoffKeys, checked_keys, keys_of
from mads.models.game.learners import as_rule
from mads.models.kinds.domains import PayoffFunction
from mads.models.kinds.links import with_costs
from mads.models.kinds.parts import Agent, Payoff, Reward, Task
from mads.models.kinds.states import Transition
from mads.models.kinds.variables import Variable
from mads.models.spec.model import Model
from mads.rules.rule import Rule


def read_model(path: Path, settings: dict[str, Any]) -> Model:
    content = read_toml(path)
    try:
        model = _model(checked_keys(content), path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return model.with_parameters(**settings)


def files_read_by(path: Path) -> list[Path]:
    """The edge lists that a model file names."""
    networks = read_toml(path).get("networks")
    if not isinstance(networks, list):
        return []
    named = (network.get("edges") for network in networks if isinstance(network, dict))
    return [path.parent / name for name in named if isinstance(name, str)]


def _model(keys: FileKeys, path: Path) -> Model:
    if not (keys.payoffs or keys.rewards or keys.tasks or keys.networks):
        raise InputError("there are no payoffs. Add a [[payoffs]] section with agent, against and table.")
    has_states, rule = keys.states is not None or bool(keys.memory), as_rule(keys.rule, "The top level")
    agents = {name: _agent(name, dict(own), rule, has_states) for name, own in keys.agents.items()}
    listed = [(own.state, _payoff(own, f"[[payoffs]] number {k}")) for k, own in enumerate(keys.payoffs, 1)]
    rewards = [(own.state, Reward(own.agent, own.formulas, own.group)) for own in keys.rewards]
    payoffs = [(state, own) for state, own in listed if isinstance(own, Payoff)]
    for number, network in enumerate(keys.networks, 1):
        more, played = _network(network, f"[[networks]] number {number}", path.parent)
        agents |= {agent.name: agent for agent in more if agent.name not in agents}
        payoffs += [(None, own) for own in played]
    if has_states:
        parts = _with_states(keys, list(agents.values()), payoffs, rewards)
    elif keys.transitions or any(state is not None for state, _ in (*listed, *rewards)):
        raise InputError('[[transitions]] and `in` need states. List them at the top, as states = ["good", "bad"].')
    else:
        parts = {"agents": agents.values(), "payoffs": [p for _, p in payoffs], "rewards": [r for _, r in rewards]}
    return Model(
        **parts,
        payoff_functions=[own for _, own in listed if isinstance(own, PayoffFunction)],
        tasks=[Task(**dict(task)) for task in keys.tasks],
        variables=[Variable(name, **dict(own)) for name, own in keys.variables.items()],
        parameters=keys.parameters,
        title=keys.title or path.stem,
        time=keys.time,
        rule=rule,
        nodes=keys.nodes,
    )


def _agent(name: str, keys: dict[str, Any], rule: Rule, has_states: bool) -> Agent:
    by_state = ["discount"] * (keys.pop("discount") is not None) + ["a start by state"] * isinstance(
        keys["start"], dict
    )
    if by_state and not has_states:
        raise InputError(f"[agents.{name}] has {by_state[0]}, but the model has no states. Add states, or memory = 1.")
    agent = Agent(name, **keys | ({"start": None} if isinstance(keys["start"], dict) else {}))
    own = agent.rule or rule
    for key in {*dict(agent.rates), *["mutation"] * bool(agent.mutation)} - keys_of(own):
        raise InputError(f"[agents.{agent.name}] has {key}, which its rule, {own.name}, lacks. Remove it.")
    return agent


def _payoff(keys: PayoffKeys, place: str) -> Payoff | PayoffFunction:
    _check_names(keys.against, f'{place}: against must list names, such as against = ["Y"].')
    if keys.table is None and keys.formula is None:
        raise InputError(
            f"{place} lacks 'table'. Add it, or for continuous actions a formula; `mads init` has an example."
        )
    if keys.table is not None and keys.formula is not None:
        raise InputError(f"{place} has a table and a formula. Keep the table, or for continuous actions the formula.")
    if keys.formula is None:
        return Payoff(keys.agent, keys.against, keys.table)
    return PayoffFunction(keys.agent, keys.against, keys.formula)


def _check_names(names: Any, complaint: str) -> None:
    if not all(isinstance(name, str) for name in (names if isinstance(names, list) else [names])):
        raise InputError(complaint)


def _with_states(keys: FileKeys, players: list[Agent], payoffs: list[Any], rewards: list[Any]) -> dict[str, Any]:
    if keys.memory and (keys.memory != 1 or keys.states is not None or keys.transitions):
        raise InputError(
            "memory = 1 makes the states and their transitions. For a longer memory or more states, remove it, and "
            "list the states and [[transitions]]."
        )
    if keys.tasks:
        raise InputError("[[tasks]] do not go with states. Write the tasks' rewards as [[rewards]].")
    for own in keys.transitions:
        _check_names(own.on, f'The transition from \'{own.source}\': `on` must list names, such as on = ["X", "Y"].')
    agents: dict[str, Any] = keys.agents
    return in_states(
        players,
        keys.states,
        [Transition(**dict(own)) for own in keys.transitions],
        payoffs,
        rewards,
        {name: own.start for name, own in agents.items() if isinstance(own.start, dict)},
        {name: own.discount for name, own in agents.items() if own.discount is not None},
    )


def _network(network: NetworkKeys, place: str, folder: Path) -> tuple[list[Agent], list[Payoff]]:
    """The agents that the section defines, and its payoffs."""
    edges = chain_edges(network.ring) if network.ring is not None else network.edges
    if (network.ring is None) == (network.edges is None) or not isinstance(edges, list | str):
        raise InputError(f'{place} needs one of edges = [["a", "b"], ...], edges = "links.csv" and ring = 10.')
    tables = [exact_table(own, 2, place) for own in (network.table, network.second_table) if own is not None]
    directed = network.directed
    if isinstance(edges, str):
        edges, directed = read_edges(folder / edges, len(tables) > 1 or directed)
    payoffs = edge_payoffs(edges, tables, bool(directed))
    agents = [] if network.actions is None else [Agent(name, network.actions) for name in node_names(payoffs)]
    ends, payoffs = ([], payoffs) if network.cost is None else with_costs(payoffs, network.cost, place)
    return agents + ends, payoffs
