"""Attractors, and how they are described and numbered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from hopfield.common.results import OptionalKeys
from hopfield.energy.sizes import potential
from hopfield.landscapes.listing import numbering_order, over_states
from hopfield.landscapes.patterns import nearest_pattern
from hopfield.networks.network import Network
from hopfield.networks.numbers import in_units
from hopfield.networks.regulatory.network import RegulatoryNetwork
from hopfield.networks.states import spell
from hopfield.updates.rules import UpdateRule
from mads.common.frozen import read_only


@dataclass(frozen=True, eq=False, repr=False)
class Attractor(OptionalKeys):
    """A set of states that the dynamics never leave and keep returning to. `number` counts from 1, deepest first.

    `kind` is "fixed point", "plateau" (ties join states of one energy), "cycle" (states in running order) or
    "class" (any other closed set, wandered at random). `energy`, `utility` and a problem's `objective` are None unless
    all states share one. A size-weighted network has a `weighted_energy` in place of the energy.
    `strict` says that every agent would lose by switching, and `nash` that none could gain under the true weights.
    In a regulatory network, `active` names the units that are 1 in each of the `states`.
    """

    number: int
    spins: np.ndarray = field(repr=False)
    kind: str
    basin: float
    utility: float | None
    strict: bool
    nash: bool
    energy: float | None = None
    weighted_energy: float | None = None
    objective: float | None = None
    recall: str | None = None
    fraction: Fraction | None = None
    interval: tuple[float, float] | None = None
    active: tuple[tuple[str, ...], ...] | None = None

    json_keys = ("states",)
    optional_keys = ("weighted_energy", "objective", "recall", "fraction", "interval", "active")

    @cached_property
    def states(self) -> tuple[str, ...]:
        return spell(self.spins)

    def __repr__(self) -> str:
        return f"Attractor({spell(self.spins[:1])[0]!r}, kind={self.kind!r}, energy={self.energy}, basin={self.basin})"

    def as_record(self) -> dict[str, Any]:
        """As a number in JSON, a fraction would be rounded."""
        record = super().as_record()
        return record if self.fraction is None else record | {"fraction": str(self.fraction)}


def describe_attractors(
    network: Network, rule: UpdateRule, spins: np.ndarray, offsets: np.ndarray, **columns: Sequence[Any]
) -> tuple[list[Attractor], np.ndarray]:
    """Attractor k has the states spins[offsets[k]:offsets[k + 1]] and entry k of each column.

    Also returns the order in which to list them: deepest first or, where there is no energy, largest first.
    """
    if len(offsets) == 1:
        return [], np.empty(0, int)
    spins, truth, surface = read_only(spins), network.truth, potential(network)

    def extremes(measure: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most of a measure over each attractor's states."""
        values = over_states(measure, spins)
        return np.minimum.reduceat(values, offsets[:-1]), np.maximum.reduceat(values, offsets[:-1])

    def known_where(shared: np.ndarray, values: np.ndarray) -> list[float | None]:
        return np.where(shared & np.isfinite(values), values, np.array(None)).tolist()

    members = np.split(spins, offsets[1:-1])
    poorest, richest = extremes(lambda states: truth.margins(states).sum(axis=-1))
    least_margin = extremes(lambda states: network.margins(states).min(axis=-1))[0]
    least_true_margin = extremes(lambda states: truth.margins(states).min(axis=-1))[0]
    table: dict[str, Any] = {
        "spins": members,
        "utility": known_where(poorest == richest, truth.utility_of_margins(poorest)),
        "strict": (least_margin > 0).tolist(),
        "nash": (least_true_margin >= 0).tolist(),
        **columns,
    }
    if surface:
        lowest, highest = extremes(surface.levels)
        level, ranks = lowest == highest, highest
        energies = known_where(level, in_units(lowest, surface.unit / 2))
        table["energy" if network.symmetric else "weighted_energy"] = energies
    else:
        # Rounded, so that basins which are equal by symmetry are not ordered by their last digits.
        level, ranks = np.zeros(len(members), bool), -np.round(columns["basin"], 12)
    if truth.problem:
        least, most = extremes(network.objectives)
        table["objective"] = known_where(least == most, least)
    if len(network.patterns):
        table["recall"] = [
            nearest_pattern(network.patterns, states[0]) if len(states) == 1 else "spurious" for states in members
        ]
    if isinstance(network, RegulatoryNetwork):
        table["active"] = [tuple(map(network.active_units, states)) for states in members]
    kind_of_several = "cycle" if rule.deterministic else np.where(level & (least_margin >= 0), "plateau", "class")
    table["kind"] = np.where(np.diff(offsets) == 1, "fixed point", kind_of_several).tolist()
    order = numbering_order(spins[offsets[:-1]], ranks)
    table["number"] = (order.argsort() + 1).tolist()
    return [Attractor(**dict(zip(table, row, strict=True))) for row in zip(*table.values(), strict=True)], order
