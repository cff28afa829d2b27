"""The states that no single flip improves, without their basins."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.common.formats import ROWS, Column, first_rows, state_cell, yes_no
from hopfield.common.results import caveat, data_frame, is_game, provenance_of, standing, status_of
from hopfield.energy.kinds import Energy, energy_of
from hopfield.energy.sizes import potential
from hopfield.landscapes.listing import (
    in_words,
    numbering_order,
    over_states,
    sizes_json,
    sizes_sentence,
    value_columns,
    value_of,
)
from hopfield.landscapes.patterns import nearest_pattern
from hopfield.networks.files import load
from hopfield.networks.network import Network
from hopfield.networks.states import decode, spell
from mads.common.documents.document import Block, Paragraph
from mads.common.errors import InputError
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

MAX_AGENTS = 50


@dataclass(frozen=True)
class Minimum:
    """The values are those of an `Attractor`. In a `strict` minimum no agent is indifferent."""

    state: str
    strict: bool
    number: int | None = None
    energy: float | None = None
    weighted_energy: float | None = None
    objective: float | None = None
    utility: float | None = None
    recall: str | None = None

    def as_record(self) -> dict[str, Any]:
        optional = ("weighted_energy", "objective")
        return {key: value for key, value in vars(self).items() if value is not None or key not in optional}


@dataclass(frozen=True, eq=False, repr=False)
class Minima(Result):
    network: Network
    minima: tuple[Minimum, ...]

    method = "search of all states"

    @property
    def status(self) -> Status:
        return status_of(self.network)

    @property
    def provenance(self) -> Provenance:
        return provenance_of(self.network)

    def __repr__(self) -> str:
        return f"<Minima: {len(self.minima)} of {self.network!r}>"

    def blocks(self, rows: int = ROWS) -> list[Block]:
        network, shown, strict = self.network, self.minima[:rows], sum(minimum.strict for minimum in self.minima)
        columns: list[Column] = [
            ("No.", "r", [str(minimum.number or "") for minimum in shown]),
            ("State", "l", [state_cell(minimum.state) for minimum in shown]),
            *value_columns(network, shown),
            ("Strict", "l", [yes_no(minimum.strict) for minimum in shown]),
            ("Recalls", "l", [minimum.recall or "" for minimum in shown]),
        ]
        nash = " (pure Nash equilibria of these weights)" * is_game(network)
        opening = f"No single flip improves {counted(len(self.minima), 'state')}{nash}, {strict:,} of them strict."
        if value := shown and value_of(network, shown[0]):
            words = in_words(network, shown[0].state)
            opening += f" The best has {value}{': ' * bool(words)}{words}."
        basis = f"{self.status.capitalize()}.{caveat(network)} {network.describe()}.{sizes_sentence(network)}"
        caption = "Minima, deepest first." if value else "Fixed points."
        return [Paragraph(opening), *first_rows(columns, len(self.minima), caption), Paragraph(basis)]

    def as_record(self) -> dict[str, Any]:
        return {
            "exact": True,
            "names": self.network.names,
            "minima": [minimum.as_record() for minimum in self.minima],
            **sizes_json(self.network),
            **standing(self, self.network),
        }

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each minimum."""
        return data_frame(minimum.as_record() for minimum in self.minima)


def minima(network: Any) -> Minima:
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
        "strict": over_states(lambda some: (network.margins(some) > 0).all(axis=-1), spins).tolist(),
    }
    if np.isfinite(utilities := over_states(network.utilities, spins)).all():
        table["utility"] = utilities.tolist()
    if surface:  # otherwise, attractors are numbered by their basins
        table["number"] = range(1, len(spins) + 1)
        table["energy" if network.symmetric else "weighted_energy"] = over_states(surface.energies, spins).tolist()
    if network.truth.problem:
        table["objective"] = over_states(network.objectives, spins).tolist()
    if len(network.patterns):
        table["recall"] = [nearest_pattern(network.patterns, state) for state in spins]
    return tuple(Minimum(**dict(zip(table, row, strict=True))) for row in zip(*table.values(), strict=True))
