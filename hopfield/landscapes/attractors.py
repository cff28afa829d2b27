"""Attractors, and how they are described and numbered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from hopfield.energy.sizes import potential
from hopfield.landscapes.listing import numbering_order, over_states
from hopfield.landscapes.patterns import nearest_pattern
from hopfield.networks.network import Network
from hopfield.networks.numbers import in_units
from hopfield.networks.states import spell
from hopfield.updates.rules import UpdateRule
from mads.common.frozen import read_only


@dataclass(frozen=True, eq=False, repr=False)
class Attractor:
    """A set of states that the dynamics never leave and keep returning to. `number` counts from 1, deepest first.

    `kind` is "fixed point", "plateau" (ties join states of one energy), "cycle" (states in running order) or
    "class" (any other closed set, wandered at random). `energy`, `utility` and a problem's `objective` are None unless
    all states share one. A size-weighted network has a `weighted_energy` in place of the energy.
    `strict` says that every agent would lose by switching, and `nash` that none could gain under the true weights.
    """

    number: int
    spins: np.ndarray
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

    @cached_property
    def states(self) -> tuple[str, ...]:
        return spell(self.spins)

    def __repr__(self) -> str:
        return f"Attractor({spell(self.spins[:1])[0]!r}, kind={self.kind!r}, energy={self.energy}, basin={self.basin})"

    def as_record(self) -> dict[str, Any]:
        always = ("number", "states", "kind", "energy", "utility", "strict", "nash", "basin")
        extras = {key: getattr(self, key) for key in ("weighted_energy", "objective", "recall", "interval")}
        extras["fraction"] = None if self.fraction is None else str(self.fraction)
        return {key: getattr(self, key) for key in always} | {k: v for k, v in extras.items() if v is not None}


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
        values = over_states(measure, spins)
        return np.minimum.reduceat(values, offsets[:-1]), np.maximum.reduceat(values, offsets[:-1])

    def where(shared: np.ndarray, values: np.ndarray) -> list[float | None]:
        return np.where(shared & np.isfinite(values), values, np.array(None)).tolist()

    poorest, richest = extremes(lambda some: truth.margins(some).sum(axis=-1))
    loosest = extremes(lambda some: network.margins(some).min(axis=-1))[0]
    table: dict[str, Any] = {
        "spins": np.split(spins, offsets[1:-1]),
        "utility": where(poorest == richest, truth.utility_of_margins(poorest)),
        "strict": (loosest > 0).tolist(),
        "nash": (extremes(lambda some: truth.margins(some).min(axis=-1))[0] >= 0).tolist(),
        **columns,
    }
    flat, ranks = np.zeros(len(loosest), bool), -np.round(columns["basin"], 12)
    if surface:
        lowest, ranks = extremes(surface.levels)
        flat = lowest == ranks
        table["energy" if network.symmetric else "weighted_energy"] = where(flat, in_units(lowest, surface.unit / 2))
    if truth.problem:
        least, most = extremes(network.objectives)
        table["objective"] = where(least == most, least)
    if len(network.patterns):
        table["recall"] = [
            nearest_pattern(network.patterns, s[0]) if len(s) == 1 else "spurious" for s in table["spins"]
        ]
    several = "cycle" if rule.deterministic else np.where(flat & (loosest >= 0), "plateau", "class")
    table["kind"] = np.where(np.diff(offsets) == 1, "fixed point", several).tolist()
    order = numbering_order(spins[offsets[:-1]], ranks)
    table["number"] = (order.argsort() + 1).tolist()
    return [Attractor(**dict(zip(table, row, strict=True))) for row in zip(*table.values(), strict=True)], order
