"""The flow between states that leads to one attractor, and the path along which most of it runs."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from hopfield.common.results import NetworkResult, data_frame, provenance_of, status_of
from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.basins import assemble
from hopfield.landscapes.chains.absorption import Absorption
from hopfield.landscapes.result import Landscape
from hopfield.networks.files import NetworkSource, load
from hopfield.networks.network import Network
from hopfield.networks.regulatory.network import read_state
from hopfield.networks.states import State, decode, encode, spell
from hopfield.updates.moves import Moves
from hopfield.updates.rules import UpdateRule
from mads.common.errors import InputError
from mads.common.provenance import Provenance
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd

MAX_AGENTS = 20  # ten million moves, which take seconds and under 1 GB to search
# What a step costs beside its improbability. Of equally likely paths the shortest wins, and a sure move keeps a cost,
# without which scipy would take it for no move.
_COST_OF_A_STEP = 1e-9
NOWHERE = -1


class Waypoint(NamedTuple):
    """A state on a pathway, the names of the units that are + in it, and its `traffic`, as in `StateFlow`."""

    state: str
    active: tuple[str, ...]
    traffic: float


class StateFlow(NamedTuple):
    """By the code of each state: the next state on its likeliest path to the attractor, and how busy both are.

    `onward` is `NOWHERE` on the attractor and outside its basin. `traffic` is the mean number of visits that a run from
    a uniform start pays to the state, counting only runs that end in the attractor. `onward_traffic` counts those
    that take the step to `onward`, which has the probability `onward_chance`.
    """

    onward: np.ndarray
    onward_chance: np.ndarray
    traffic: np.ndarray
    onward_traffic: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Pathway(NetworkResult):
    """The `steps` of one path into an `attractor`, and the `flow` of all states toward it.

    The path is the likeliest from `start`, or else the busiest: that which leads back from the attractor along the
    steps with the most traffic. A run from its first state follows it with the probability `chance`.
    """

    network: Network
    attractor: Attractor
    steps: tuple[Waypoint, ...]
    chance: float
    status: Status
    start: str | None = field(repr=False)
    landscape: Landscape = field(repr=False)
    flow: StateFlow = field(repr=False)

    method = "likeliest paths in the graph of all moves"
    described_in = "hopfield.text.landscapes.pathways"
    json_keys = ("names", "*doubts")

    @property
    def provenance(self) -> Provenance:
        rule = self.landscape.rule
        settings = {"update": rule.update, "ties": rule.ties, "attractor": self.attractor.number, "start": self.start}
        return provenance_of(self.network, settings, self.landscape.provenance.tolerances)

    def __repr__(self) -> str:
        return f"<Pathway of {len(self.steps)} states to attractor no. {self.attractor.number}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each step."""
        return data_frame({"step": number, **step._asdict()} for number, step in enumerate(self.steps))


def pathway(
    network: NetworkSource,
    *,
    update: str = "random",
    ties: str = "stay",
    attractor: int | None = None,
    start: State | None = None,
) -> Pathway:
    """The flow between states that leads to an attractor, and the path that carries most of it.

    Args:
        network: A network of up to 20 agents, or anything that `load` takes.
        update: Who moves, as in `landscape`.
        ties: What an indifferent agent does, as in `landscape`.
        attractor: Its number in the landscape. By default the largest, or the likeliest end of `start`.
        start: Follow the likeliest path from this state. In a regulatory network, the names of the active units do too.

    >>> from hopfield import regulatory_network
    >>> relay = regulatory_network([("a", "a", -1), ("a", "b", 1)])
    >>> [step.active for step in pathway(relay, update="synchronous", start="a").steps]
    [('a',), ('b',)]
    """
    network, rule = load(network), UpdateRule(update, ties)
    if network.size > MAX_AGENTS:
        raise InputError(
            f"A pathway stops at {MAX_AGENTS} agents, and this network has {network.size}. 'hopfield landscape' with "
            "--start says where one state ends."
        )
    spins = None if start is None else read_state(start, network)
    origin = None if spins is None else int(encode(spins))
    chain = Absorption(network, rule)
    basins, error = chain.basins()
    landscape, places = assemble(network, rule, chain, None, error, basin=basins.tolist())
    if attractor is None:
        chances = basins if origin is None else chain.basins(np.where(np.arange(chain.states) == origin, 1.0, 0))[0]
        attractor = int(chances[places].round(12).argmax()) + 1
    if not (isinstance(attractor, Integral) and 1 <= attractor <= len(places)):
        raise InputError(f"There is no attractor no. {attractor}. They are numbered from 1 to {len(places)}.")
    goal = landscape.attractors[attractor - 1]
    members = encode(goal.spins)
    flow = _flow_to(members, chain, np.arange(len(places)) == places[attractor - 1])
    if origin is None:
        origin = _source_of_busiest_path(flow, members)
    elif flow.onward[origin] == NOWHERE and origin not in members:
        raise InputError(f"No run from this start ends in attractor no. {attractor}. Leave out --attractor.")
    codes = [origin]
    while flow.onward[codes[-1]] != NOWHERE:
        codes.append(int(flow.onward[codes[-1]]))
    return Pathway(
        network,
        goal,
        _waypoints(network, codes, flow),
        chance=float(flow.onward_chance[codes[:-1]].prod()),
        status=status_of(network, Status.numerical if chain.has_loops else Status.exact),
        start=None if spins is None else spell(spins)[0],
        landscape=landscape,
        flow=flow,
    )


def _transition_matrix(moves: Moves) -> sparse.csr_array:
    """[state, next state]. Outcomes that several coin tosses lead to are added up."""
    count = len(moves.starts) - 1
    odds = 0.5 ** moves.halvings.astype(float)
    origins = np.repeat(np.arange(count, dtype=np.int32), np.diff(moves.starts))
    chances = odds / np.bincount(origins, odds, count)[origins]
    return sparse.coo_array((chances, (origins, moves.targets.astype(np.int32))), shape=(count, count)).tocsr()


def _flow_to(members: np.ndarray, chain: Absorption, chosen: np.ndarray) -> StateFlow:
    """Dijkstra's search back from the attractor finds the likeliest paths, if a move costs -log of its chance."""
    transitions = _transition_matrix(chain.moves)
    backward = transitions.T.tocsr()
    backward.data = _COST_OF_A_STEP - np.log(backward.data)
    _, onward, _ = dijkstra(backward, indices=members, min_only=True, return_predecessors=True)
    onward = np.maximum(onward, NOWHERE)
    leaving = np.flatnonzero(onward != NOWHERE)
    onward_chance = np.zeros(chain.states)
    if len(leaving):
        onward_chance[leaving] = transitions[leaving, onward[leaving]]
    visits, arriving = chain.visits().clip(min=0), chain.reach(chosen).clip(0, 1)
    return StateFlow(onward, onward_chance, visits * arriving, visits * onward_chance * arriving[onward])


def _source_of_busiest_path(flow: StateFlow, members: np.ndarray) -> int:
    """Walk upstream from the attractor, always along the step with the most traffic."""
    state, feeding = int(members[0]), np.flatnonzero(np.isin(flow.onward, members))
    while len(feeding):
        # Rounded, so that steps which are equal by symmetry are not ranked by their last digits.
        traffic = flow.onward_traffic[feeding]
        state = int(feeding[np.round(traffic / (traffic.max() or 1), 9).argmax()])
        feeding = np.flatnonzero(flow.onward == state)
    return state


def _waypoints(network: Network, codes: list[int], flow: StateFlow) -> tuple[Waypoint, ...]:
    spins, names = decode(codes, network.size), np.array(network.names)
    active = [tuple(names[state > 0].tolist()) for state in spins]
    return tuple(map(Waypoint, spell(spins), active, flow.traffic[codes].tolist()))
