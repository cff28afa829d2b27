"""Models of many agents: games on graphs, lattices of role players, and agents that serve tasks."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace
from functools import cache
from numbers import Integral
from typing import Any

from mads.common.errors import InputError, excerpt
from mads.common.tables.cells import node_name
from mads.common.tables.graphs import graph_links, is_graph
from mads.models.builders.edge_lists import arcs, frame_links
from mads.models.builders.games import with_symbols
from mads.models.expressions.computed import restored_entries
from mads.models.expressions.exact_tables import TableLike, exact_table
from mads.models.expressions.parsing import Value, exact
from mads.models.game.game import Exacts
from mads.models.kinds.links import with_costs
from mads.models.kinds.parts import Agent, Payoff, Task
from mads.models.kinds.tasks import MAX_SERVERS
from mads.models.spec.checks import MAX_AGENTS
from mads.models.spec.model import Model


def network_game(
    graph: Iterable[object],
    table: TableLike,
    *,
    actions: Sequence[str] | None = None,
    directed: bool | None = None,
    second_table: TableLike | None = None,
    cost: Value | None = None,
    title: str = "",
    **parameters: object,
) -> Model:
    """One agent on each node, who plays one mixed strategy against all its neighbours.

    graph          a networkx graph, a data frame, or a list of edges (a, b) or (a, b, weight). Weights scale tables
    table          [own action, neighbour's action]. Both ends of an edge receive it, or on a directed edge the first
    actions        their names; by default numbers
    directed       whether only an edge's first end receives the table; by default what the graph says, or else both do
    second_table   what the second end of each edge receives instead, likewise by its own actions
    cost           makes each end of an edge a learner, such as `a~b`, that pays this to stay open
    title          for reports
    parameters     values, as in `load`. Other names in the tables stay symbols

    >>> len(network_game([("a", "b"), ("b", "c", 2)], [[1, 0], [0, 1]], alpha=0.5).payoffs)
    4
    """
    if not isinstance(graph, Iterable) or table is None:
        raise InputError('A network game needs edges and a table, as network_game([("a", "b")], [[1, 0], [0, 1]]).')
    edges: Iterable[Any] = graph
    nodes = None
    if is_graph(graph):
        links = graph_links(graph)
        directed = True if second_table is not None else directed
        if directed is not None:
            links = replace(links, links=[link._replace(directed=directed) for link in links.links])
        edges, nodes, directed = arcs(links, None), links.nodes, True
    elif hasattr(graph, "columns"):
        edges, directed = arcs(frame_links(graph), second_table is not None or directed), True
    tables = [exact_table(given, 2, "The table") for given in (table, second_table) if given is not None]
    payoffs = edge_payoffs(edges, tables, bool(directed))
    sizes = {payoff.agent: len(payoff.table) for payoff in payoffs}
    agents = [Agent(name, actions or sizes.get(name, len(tables[0]))) for name in nodes or node_names(payoffs)]
    if cost is not None:
        ends, payoffs = with_costs(payoffs, cost, "The network")
        agents, tables = agents + ends, [*tables, payoffs[-1].table]
    return Model(agents, payoffs, with_symbols(parameters, *tables), title)


def edge_payoffs(edges: Iterable[Any], tables: Sequence[Exacts], directed: bool) -> list[Payoff]:
    """`tables` has one for both ends, or one for each end in the order in which an edge names them."""
    edges = list(edges)
    for number, edge in enumerate(edges, 1):
        if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) not in (2, 3):
            raise InputError(
                f'Edge {number} is {excerpt(edge)}. Give two names and perhaps a weight, as ["a", "b", 0.5].'
            )
    weights, rounding = restored_entries([edge[2] if len(edge) == 3 else 1 for edge in edges])
    weighted = cache(lambda end, weight: exact_table(tables[end] * weight, 2, "The weighted table", prior=rounding))
    payoffs: list[Payoff] = []
    seen: set[tuple[str, str]] = set()
    for number, (edge, weight) in enumerate(zip(edges, weights, strict=True), 1):
        first, second = (end if isinstance(end, str) else node_name(end) for end in edge[:2])
        pairs = dict.fromkeys(
            [(first, second)] if directed and len(tables) == 1 else [(first, second), (second, first)]
        )
        if not seen.isdisjoint(pairs):
            raise InputError(
                f"Edge {number} joins '{first}' and '{second}' again. List it once, or make the network directed."
            )
        seen.update(pairs)
        factor = exact(weight, f"Edge {number}, weight")
        payoffs += [Payoff(*pair, weighted(end % len(tables), factor)) for end, pair in enumerate(pairs)]
    return payoffs


def node_names(payoffs: Sequence[Payoff]) -> list[str]:
    return list(dict.fromkeys(name for payoff in payoffs for name in (payoff.agent, *payoff.against)))


def chain_edges(agents: int, closed: bool = True) -> list[tuple[int, int]]:
    """The edges of a ring, or of an open chain, of agents numbered from 1."""
    fewest = 3 if closed else 2
    if not fewest <= agents <= MAX_AGENTS:
        raise InputError(
            f"A {'ring' if closed else 'chain'} of {agents} agents is out of range. Use {fewest} to {MAX_AGENTS:,}."
        )
    return [(number, number % agents + 1) for number in range(1, agents + 1 if closed else agents)]


def lattice(
    agents: int,
    left: TableLike,
    right: TableLike,
    *,
    closed: bool = True,
    actions: Sequence[str] | None = None,
    title: str = "",
    **parameters: object,
) -> Model:
    """A ring, or an open chain, of agents who have one role for each neighbour.

    agents       their number
    left         what an agent's role "left" receives against the role "right" of the agent before it
    right        what its role "right" receives against the role "left" of the next. Rows are the receiver's actions
    closed       whether the last agent is the first one's neighbour
    actions      their names in either role; by default numbers
    title        for reports
    parameters   values, as in `load`. Other names in the tables stay symbols
    """
    a, b = exact_table(left, 2, "The left table"), exact_table(right, 2, "The right table")
    edges = chain_edges(agents, closed)
    payoffs = [Payoff(f"{after}.left", f"{before}.right", a) for before, after in edges]
    payoffs += [Payoff(f"{before}.right", f"{after}.left", b) for before, after in edges]
    roles = {"left": actions or len(a), "right": actions or len(b)}
    members = [Agent(str(number), roles=roles) for number in range(1, agents + 1)]
    return Model(members, payoffs, with_symbols(parameters, a, b), title)


def task_servicing(
    agents: int, rates: Sequence[Value], *, kappa: Value = 0, idle: bool = False, title: str = "", **parameters: object
) -> Model:
    """Agents who each divide their effort among tasks.

    agents       their number
    rates        [task] the desired rates of service, which become the parameters sigma_1, sigma_2, ...
    kappa        the charge for tasks left waiting, which becomes a parameter too
    idle         whether the agents have one more action, with the reward 0
    title        for reports
    parameters   other values, as in `load`
    """
    if not (isinstance(agents, Integral) and isinstance(rates, Sized)):
        raise InputError("Give the number of agents and a list of rates, as task_servicing(4, [2, 1, 1]).")
    if not 1 <= agents * len(rates) <= MAX_SERVERS or agents < 0:
        raise InputError(
            f"{agents} agents and {len(rates)} tasks are out of range. Their product may be 1 to {MAX_SERVERS:,}."
        )
    names = [str(number) for number in range(1, len(rates) + 1)]
    actions = [*names, "idle"] if idle else names
    return Model(
        [Agent(f"A{number}", actions) for number in range(1, agents + 1)],
        parameters={f"sigma_{name}": rate for name, rate in zip(names, rates, strict=True)}
        | {"kappa": kappa}
        | parameters,
        tasks=[Task(name, f"sigma_{name}", "kappa") for name in names],
        title=title,
    )
