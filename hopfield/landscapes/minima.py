"""The states that no single flip improves, without their basins."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.common.results import NetworkResult, OptionalKeys, data_frame, provenance_of, status_of
from hopfield.energy.kinds import Energy, energy_of
from hopfield.energy.sizes import potential
from hopfield.landscapes.listing import numbering_order, over_states, sizes_of
from hopfield.landscapes.patterns import nearest_pattern
from hopfield.networks.files import NetworkSource, load
from hopfield.networks.network import Network
from hopfield.networks.regulatory.network import RegulatoryNetwork
from hopfield.networks.states import decode, spell
from mads.common.errors import InputError
from mads.common.provenance import Provenance
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd

MAX_AGENTS = 50


@dataclass(frozen=True)
class Minimum(OptionalKeys):
    """The values are those of an `Attractor`. In a `strict` minimum no agent is indifferent."""

    state: str
    strict: bool
    number: int | None = None
    energy: float | None = None
    weighted_energy: float | None = None
    objective: float | None = None
    utility: float | None = None
    recall: str | None = None
    active: tuple[str, ...] | None = None

    optional_keys = ("weighted_energy", "objective", "active")


@dataclass(frozen=True, eq=False, repr=False)
class Minima(NetworkResult):
    """Every state in which no agent gains by switching, deepest first if there is an energy."""

    network: Network
    minima: tuple[Minimum, ...]

    method = "search of all states"
    exact = True
    described_in = "hopfield.text.landscapes.minima"
    json_keys = ("exact", "names", "sizes", "*doubts")
    optional_keys = ("sizes",)

    @property
    def sizes(self) -> tuple[float, ...] | None:
        """Those of a size-weighted network."""
        return sizes_of(self.network)

    @property
    def status(self) -> Status:
        return status_of(self.network)

    @property
    def provenance(self) -> Provenance:
        return provenance_of(self.network)

    def __repr__(self) -> str:
        return f"<Minima: {len(self.minima)} of {self.network!r}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each minimum."""
        return data_frame(minimum.as_record() for minimum in self.minima)


def minima(network: NetworkSource) -> Minima:
    """Every state in which no agent gains by switching, deepest first. Needs little memory; time doubles per agent.

    Args:
        network: A network, or anything that `load` takes.

    >>> [minimum.state for minimum in minima([[0, -1], [-1, 0]]).minima]
    ['+-', '-+']
    """
    network = load(network)
    if network.size > MAX_AGENTS:
        raise InputError(
            f"Listing all minima stops at {MAX_AGENTS} agents, and this network has {network.size}. "
            "Find the common ones with: hopfield landscape NETWORK --starts 10000"
        )
    return Minima(network, list_minima(energy_of(network)))


def list_minima(energy: Energy) -> tuple[Minimum, ...]:
    network, surface = energy.network, potential(energy.network)
    spins = decode(energy.minimum_codes(), network.size)
    spins = spins[numbering_order(spins, over_states(surface.levels, spins) if surface else np.zeros(len(spins)))]
    table: dict[str, Any] = {
        "state": spell(spins),
        "strict": over_states(lambda states: (network.margins(states) > 0).all(axis=-1), spins).tolist(),
    }
    utilities = over_states(network.utilities, spins)
    if np.isfinite(utilities).all():
        table["utility"] = utilities.tolist()
    if surface:  # otherwise, attractors are numbered by their basins
        table["number"] = range(1, len(spins) + 1)
        table["energy" if network.symmetric else "weighted_energy"] = over_states(surface.energies, spins).tolist()
    if network.truth.problem:
        table["objective"] = over_states(network.objectives, spins).tolist()
    if len(network.patterns):
        table["recall"] = [nearest_pattern(network.patterns, state) for state in spins]
    if isinstance(network, RegulatoryNetwork):
        table["active"] = [network.active_units(state) for state in spins]
    return tuple(Minimum(**dict(zip(table, row, strict=True))) for row in zip(*table.values(), strict=True))
