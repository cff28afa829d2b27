"""One state of a network, seen as a game."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hopfield.common.results import NetworkResult, data_frame, doubts_of, provenance_of, status_of
from hopfield.networks.files import NetworkSource, load
from hopfield.networks.network import Network
from hopfield.networks.numbers import in_units
from hopfield.networks.regulatory.network import refuse_regulatory
from hopfield.networks.states import State, as_spins, spell
from mads.common.provenance import Provenance
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Game(NetworkResult):
    """Each agent's true utility in one state, and what it would gain by switching alone."""

    network: Network
    state: str
    utilities: np.ndarray = field(repr=False)
    gains: np.ndarray

    method = "sums of whole numbers"
    described_in = "hopfield.text.landscapes.payoffs"
    json_keys = ("names", "agent_utilities", "utility", "energy", "nash", "objective", "*doubts")
    optional_keys = ("objective",)

    @property
    def status(self) -> Status:
        return status_of(self.network.truth)

    @property
    def provenance(self) -> Provenance:
        return provenance_of(self.network, {"state": self.state})

    @property
    def agent_utilities(self) -> np.ndarray:
        return self.utilities

    @property
    def utility(self) -> float:
        return self.network.utility(self.state)

    @property
    def energy(self) -> float | None:
        return self.network.energy(self.state) if self.network.symmetric else None

    @property
    def nash(self) -> bool:
        return self.network.is_nash(self.state)

    @property
    def objective(self) -> float | None:
        return self.network.objective(self.state) if self.network.truth.problem else None

    @property
    def doubts(self) -> dict[str, tuple[str, ...] | None]:
        """Those of the true weights, which decide the payoffs."""
        return doubts_of(self.network.truth)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each agent."""
        columns = zip(self.network.names, self.state, self.utilities, self.gains, strict=True)
        return data_frame(dict(zip(("agent", "plays", "utility", "gain"), row, strict=True)) for row in columns)


def game(network: NetworkSource, state: State) -> Game:
    """The payoffs in one state, under the true weights.

    Args:
        network: A network, or anything that `load` takes.
        state: As text such as "+-+", or as spins [agent].
    """
    network = load(network)
    refuse_regulatory(network, "A payoff")
    spins, truth = as_spins(state, network.size), network.truth
    return Game(network, spell(spins)[0], network.payoffs(spins), in_units(-truth.margins(spins), truth.unit))
