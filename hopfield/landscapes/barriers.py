"""Barriers between minima: the saddles, and the lowest paths over them."""

from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopfield.common.machine import memory_budget, require_memory
from hopfield.common.results import NetworkResult, data_frame, provenance_of, status_of
from hopfield.energy.flips import MAX_EXACT_AGENTS
from hopfield.energy.kinds import energy_of
from hopfield.energy.sizes import potential
from hopfield.landscapes.flooding import BYTES_PER_STATE, flood, shortest_path
from hopfield.landscapes.listing import sizes_of
from hopfield.landscapes.minima import Minimum, list_minima
from hopfield.networks.files import NetworkSource, load
from hopfield.networks.network import Network
from hopfield.networks.numbers import in_units
from hopfield.networks.regulatory.network import refuse_regulatory
from hopfield.networks.states import State, as_patterns, as_spins, decode, encode, spell
from mads.common.errors import InputError
from mads.common.provenance import Provenance
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

# A minimum, as its number or its state.
Choice = int | State


class Merge(NamedTuple):
    """At `state`, of energy `saddle`, the pool whose deepest minimum is `shallow` joins that of `deep`.

    Both are positions in the list of minima.
    """

    deep: int
    shallow: int
    saddle: float
    barrier: float
    state: str


class Step(NamedTuple):
    """A state on a path, and the name of the agent whose flip led to it."""

    state: str
    energy: float
    flipped: str | None


@dataclass(frozen=True, eq=False, repr=False)
class Barriers(NetworkResult):
    """The minima, deepest first, and the disconnectivity tree as the list of `merges` in order of energy.

    `surface` has the energy: it is the network itself, unless that is size-weighted. `ends` are those of `lowest_path`.
    """

    network: Network
    surface: Network = field(repr=False)
    minima: tuple[Minimum, ...]
    merges: tuple[Merge, ...]
    ends: tuple[int, int] = field(repr=False)

    method = "flooding of all states"
    exact = True
    described_in = "hopfield.text.landscapes.barriers"
    json_keys = ("exact", "*_path", "sizes", "*doubts")
    optional_keys = ("sizes",)

    @property
    def sizes(self) -> tuple[float, ...] | None:
        """Those of a size-weighted network."""
        return sizes_of(self.network)

    @property
    def status(self) -> Status:
        return status_of(self.surface, status_of(self.network))

    @property
    def provenance(self) -> Provenance:
        return provenance_of(self.network, tolerances=self.surface.rounding.tolerances())

    def saddle_state(self, first: Choice, second: Choice) -> str:
        """The highest state on a lowest path of single flips between two minima, given by number or by state."""
        pools = {_position(self.minima, first), _position(self.minima, second)}
        state = self.minima[min(pools)].state
        for merge in self.merges:
            if len(pools) > 1 and merge.shallow in pools:
                pools, state = pools - {merge.shallow} | {merge.deep}, merge.state
        return state

    def saddle(self, first: Choice, second: Choice) -> float:
        """The lowest energy at which a path of single flips joins two minima."""
        return self.surface.energy(self.saddle_state(first, second))

    def barrier(self, origin: Choice, destination: Choice) -> float:
        """How far the energy must rise on the way from one minimum to another."""
        return self.saddle(origin, destination) - self.surface.energy(self.minima[_position(self.minima, origin)].state)

    def path(self, origin: Choice, destination: Choice) -> tuple[Step, ...]:
        """Of the paths between two minima that never rise above their saddle, one with the fewest flips."""
        surface = self.surface
        ends = [self.minima[_position(self.minima, end)].state for end in (origin, destination)]
        spins = as_patterns([*ends, self.saddle_state(origin, destination)], surface.size)
        first, last, _ = encode(spins).tolist()
        spins = decode(shortest_path(energy_of(surface), first, last, surface.levels(spins)[2]), surface.size)
        flipped = [None, *(surface.names[agent] for agent in np.nonzero(np.diff(spins, axis=0))[1])]
        return tuple(map(Step, spell(spins), surface.energies(spins).tolist(), flipped))

    @cached_property
    def lowest_path(self) -> tuple[Step, ...]:
        return self.path(*self.ends)

    @property
    def _path(self) -> dict[str, tuple[Step, ...]]:
        return {"path": self.lowest_path}

    def __repr__(self) -> str:
        return f"<Barriers between {counted(len(self.minima), 'minimum', 'minima')}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each merge, with the minima as states."""
        states = [minimum.state for minimum in self.minima]
        return data_frame(
            merge._asdict() | {"deep": states[merge.deep], "shallow": states[merge.shallow]} for merge in self.merges
        )


def _is_number(choice: Choice, size: int) -> bool:
    """Digits are a number, unless they spell a state in 1 and 0."""
    if not (isinstance(choice, str) and choice.isdecimal()):
        return False
    spells_a_state = size > 1 and len(choice) == size and set(choice) <= {"0", "1"}
    return not spells_a_state


def _position(minima: tuple[Minimum, ...], choice: Any) -> int:
    if isinstance(choice, Integral) or _is_number(choice, len(minima[0].state)):
        if not 1 <= int(choice) <= len(minima):
            raise InputError(f"There is no minimum no. {choice}. They are numbered from 1 to {len(minima)}.")
        return int(choice) - 1
    states = [minimum.state for minimum in minima]
    text = spell(as_spins(choice, len(states[0])))[0]
    if text not in states:
        raise InputError(f"{text} is not a minimum. Choose one of those listed, such as {states[0]}.")
    return states.index(text)


def _bytes_needed(network: Network) -> int:
    return (BYTES_PER_STATE + energy_of(network).bytes_per_state) * 2**network.size


def can_flood(network: Network) -> bool:
    return network.size <= MAX_EXACT_AGENTS and _bytes_needed(network) <= memory_budget() and bool(potential(network))


def barriers(network: NetworkSource, *, origin: Choice | None = None, destination: Choice = 1) -> Barriers:
    """The saddles that join all minima by paths of single flips, in a network that has an energy.

    Args:
        network: A symmetric or size-weighted network, or anything that `load` takes.
        origin: The minimum at which `lowest_path` starts, by number or by state. By default, no. 2.
        destination: The one at which it ends.

    >>> barriers([[0, 1], [1, 0]]).barrier("++", "--")
    2.0
    """
    network = load(network)
    refuse_regulatory(network, "A barrier")
    surface = potential(network)
    if surface is None:
        raise InputError(
            "These asymmetric weights have no energy, and so no barriers. 'hopfield thermal' gives passage times."
        )
    job, remedy = f"Flooding all states of {network.size} agents", "'hopfield minima' lists the minima alone."
    require_memory(_bytes_needed(network), job, remedy)
    if network.size > MAX_EXACT_AGENTS:
        raise InputError(f"{job} is beyond the limit of {MAX_EXACT_AGENTS} agents. {remedy}")
    energy = energy_of(surface)
    found = list_minima(energy)
    last = _position(found, destination) + 1
    if origin is None:
        origin = min(2, len(found)) if last == 1 else 1
    first = _position(found, origin) + 1
    spins = as_patterns([minimum.state for minimum in found], network.size)
    deep, shallow, codes = np.array(flood(energy, encode(spins)), dtype=np.int64).reshape(-1, 3).T
    saddles = energy.levels_of(codes.astype(np.uint32))
    energies = in_units(saddles, surface.unit / 2).tolist()
    rises = in_units(saddles - surface.levels(spins)[shallow], surface.unit / 2).tolist()
    merges = map(Merge, deep.tolist(), shallow.tolist(), energies, rises, spell(decode(codes, network.size)))
    return Barriers(network, surface, found, tuple(merges), (first, last))
