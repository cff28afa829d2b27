"""One state of a network, seen as a game."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.common.formats import Column, capitalised, first_rows, number
from hopfield.common.results import caveat, data_frame, is_game, provenance_of, standing, status_of
from hopfield.energy.yardsticks import yardstick
from hopfield.networks.files import load
from hopfield.networks.network import Network
from hopfield.networks.numbers import in_units
from hopfield.networks.regulatory.network import refuse_regulatory
from hopfield.networks.states import State, as_spins, spell
from mads.common.documents.document import Block, Paragraph
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Game(Result):
    """Each agent's true utility in one state, and what it would gain by switching alone."""

    network: Network
    state: str
    utilities: np.ndarray
    gains: np.ndarray

    method = "sums of whole numbers"

    @property
    def status(self) -> Status:
        return status_of(self.network.truth)

    @property
    def provenance(self) -> Provenance:
        return provenance_of(self.network, {"state": self.state})

    def blocks(self) -> list[Block]:
        network, truth = self.network, self.network.truth
        columns: list[Column] = [("Agent", "l", network.names), ("Plays", "l", list(self.state))]
        if is_game(network):
            verdict = f"This is {'a' if network.is_nash(self.state) else 'not a'} Nash equilibrium."
            opening = f"Total utility is {number(network.utility(self.state))}. {verdict}"
            columns.append(("Utility", "r", list(map(number, self.utilities))))
            columns.append(("Gain from switching", "r", list(map(number, self.gains))))
        else:
            name, measure, _ = yardstick(truth)
            spins = as_spins(self.state, network.size)
            value, flipped = measure(spins), measure(spins * (1 - 2 * np.eye(network.size, dtype=np.int8)))
            verdict = f"{'No' if network.is_nash(self.state) else 'A'} single flip improves it."
            opening = f"The {name} is {number(float(value))}. {verdict}"
            columns.append((f"{capitalised(name)} after a flip", "r", list(map(number, flipped))))
        return [Paragraph(opening + caveat(truth)), *first_rows(columns, network.size, "")]

    def as_record(self) -> dict[str, Any]:
        network = self.network
        return {
            "names": network.names,
            "agent_utilities": self.utilities,
            "gains": self.gains,
            "utility": network.utility(self.state),
            "energy": network.energy(self.state) if network.symmetric else None,
            "nash": network.is_nash(self.state),
            **({"objective": network.objective(self.state)} if network.truth.problem else {}),
            **standing(self, network.truth),
        }

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each agent."""
        columns = zip(self.network.names, self.state, self.utilities, self.gains, strict=True)
        return data_frame(dict(zip(("agent", "plays", "utility", "gain"), row, strict=True)) for row in columns)


def game(network: Any, state: State) -> Game:
    """The payoffs in one state, under the true weights.

    Args:
        network: A network, or anything that `load` takes.
        state: As text such as "+-+", or as spins [agent].
    """
    network = load(network)
    refuse_regulatory(network, "A payoff")
    spins, truth = as_spins(state, network.size), network.truth
    return Game(network, spell(spins)[0], network.payoffs(spins), in_units(-truth.margins(spins), truth.unit))
