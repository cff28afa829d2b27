"""One state of a network, seen as a game."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.networks.frames import data_frame
from hopfield.networks.network import Network
from hopfield.networks.numbers import in_units
from hopfield.networks.states import State, as_spins, spell
from mads.common.document import Block, Paragraph, Result, Table
from mads.common.provenance import Provenance

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Game(Result):
    """Each agent's true utility in one state, and what it would gain by switching alone."""

    network: Network
    state: str
    utilities: np.ndarray
    gains: np.ndarray

    def blocks(self) -> list[Block]:
        columns = zip(self.network.names, self.state, self.utilities, self.gains, strict=True)
        rows = [[name, action, f"{utility:.7g}", f"{gain:.7g}"] for name, action, utility, gain in columns]
        verdict = "a" if self.network.is_nash(self.state) else "not a"
        return [
            Paragraph(f"Total utility is {self.network.utility(self.state):.7g}. This is {verdict} Nash equilibrium."),
            Table(["Agent", "Plays", "Utility", "Gain from switching"], rows, align="llrr"),
        ]

    def to_json(self) -> dict[str, Any]:
        network = self.network
        return {
            "names": network.names,
            "agent_utilities": self.utilities,
            "gains": self.gains,
            "utility": network.utility(self.state),
            "energy": network.energy(self.state) if network.symmetric else None,
            "nash": network.is_nash(self.state),
            **Provenance({"network": network.title, "state": self.state}).to_json(),
        }

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each agent."""
        columns = zip(self.network.names, self.state, self.utilities, self.gains, strict=True)
        return data_frame(dict(zip(("agent", "plays", "utility", "gain"), row, strict=True)) for row in columns)


def game(network: Network, state: State) -> Game:
    """The payoffs in one state, under the true weights."""
    spins, truth = as_spins(state, network.size), network.truth
    return Game(network, spell(spins)[0], network.payoffs(spins), in_units(-truth.margins(spins), truth.unit))
