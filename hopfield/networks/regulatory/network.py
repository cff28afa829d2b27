"""A threshold network of units that are 0 or 1, such as the yeast cell cycle's.

A unit's input is the summed weight of its arrows from active units, itself included, less its threshold. It turns on
where the input is positive, and off where it is negative.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, SupportsFloat

import numpy as np

from hopfield.networks.network import Network, check_size, checked_names
from hopfield.networks.numbers import as_numbers, in_units, on_grid
from hopfield.networks.states import State, as_patterns, as_spins
from mads.common.errors import InputError, excerpt, suggest
from mads.common.tables.links import in_order
from mads.common.wording import counted

NO_UNIT = "none"  # the name of the state in which all units are off


class Arrow(NamedTuple):
    """While `source` is active, it adds `weight` to the input of `target`."""

    source: str
    target: str
    weight: SupportsFloat | str


@dataclass(frozen=True, eq=False, repr=False)
class RegulatoryNetwork(Network):
    """`weights[target][source]` is an arrow's weight, with self-links on the diagonal. An active unit is written +.

    With x = (1 + s) / 2, twice a unit's input is its local field, if its own field is the sum of its weights less twice
    its threshold. So every update rule runs as it does on spins.
    """

    @property
    def symmetric(self) -> bool:
        """Never, for symmetry stands for an energy, and self-links leave none even where all arrows are mutual."""
        return False

    @property
    def thresholds(self) -> np.ndarray:
        return in_units(self.weights_int.sum(axis=1) - self.fields_int, self.unit / 2)

    def active_units(self, spins: np.ndarray) -> tuple[str, ...]:
        """The names of the units that are 1 in one state."""
        return tuple(name for name, spin in zip(self.names, spins, strict=True) if spin > 0)

    def state_with(self, active: str | Iterable[str]) -> np.ndarray:
        """The spins of the state in which just these units are 1. Text lists them with commas, or is "none"."""
        if isinstance(active, str):
            nothing = active == NO_UNIT and NO_UNIT not in self.names
            active = [] if nothing else [name.strip() for name in active.split(",")]
        wanted = set(active)
        for name in sorted(wanted - set(self.names)):
            raise InputError(f"The state names {excerpt(name)!r}, which is no unit. {suggest(name, self.names)}")
        return np.array([1 if name in wanted else -1 for name in self.names], np.int8)

    def payoffs(self, spins: np.ndarray) -> np.ndarray:
        return np.full(spins.shape, np.nan)

    def utility_of_margins(self, summed: np.ndarray) -> np.ndarray:
        return np.full(np.shape(summed), np.nan)

    def describe(self) -> str:
        arrows = int(np.count_nonzero(self.weights_int))
        parts = [f"{counted(self.size, 'unit')} of 0 and 1", counted(arrows, "arrow")]
        if self.thresholds.any():
            parts.append("thresholds")
        return ", ".join(parts)


def regulatory_network(
    arrows: Iterable[tuple[str, str, SupportsFloat | str]],
    thresholds: Mapping[str, SupportsFloat | str] | None = None,
    *,
    units: Sequence[str] | None = None,
) -> RegulatoryNetwork:
    """A threshold network of units that are 0 or 1.

    Args:
        arrows: Each is (source, target, weight). Self-links count, and arrows between the same units add up.
        thresholds: By the unit's name. The default is 0.
        units: All names, in the order in which states are written and sweeps update. By default, numbered units come
            in numerical order, and others as they first appear.

    >>> regulatory_network([("a", "b", 1), ("b", "b", -1)], {"b": 0.5}).thresholds.tolist()
    [0.0, 0.5]
    """
    try:
        listed = [Arrow(str(source), str(target), weight) for source, target, weight in arrows]
    except (TypeError, ValueError):
        raise InputError("Give each arrow as (source, target, weight), such as ('Cln3', 'SBF', 1).") from None
    ends = [name for arrow in listed for name in (arrow.source, arrow.target)]
    levels = {str(name): threshold for name, threshold in (thresholds or {}).items()}
    names = in_order(ends) if units is None else list(checked_names(units, len(units)))
    check_size(len(names))
    position = {name: k for k, name in enumerate(names)}
    for name in (*ends, *levels):
        if name not in position:
            raise InputError(f"{excerpt(name)!r} is none of the network's units. {suggest(name, names)}")

    grid = on_grid(
        as_numbers([arrow.weight for arrow in listed], "weights"),
        as_numbers([levels.get(name, 0) for name in names], "thresholds"),
    )
    weights_int = np.zeros((len(names), len(names)), np.int64)
    for arrow, multiple in zip(listed, grid.multiples, strict=False):
        weights_int[position[arrow.target], position[arrow.source]] += multiple
    fields_int = weights_int.sum(axis=1) - 2 * grid.multiples[len(listed) :]
    no_patterns = as_patterns((), len(names))
    return RegulatoryNetwork(weights_int, fields_int, grid.unit, tuple(names), no_patterns, rounding=grid.rounding)


def read_state(state: State, network: Network) -> np.ndarray:
    """The spins of a state as users give it. That of a regulatory network may also list its active units."""
    if isinstance(network, RegulatoryNetwork):
        if isinstance(state, str):
            by_name = not (len(state) == network.size and set(state) <= set("+-−01"))
        else:
            by_name = isinstance(state, list | tuple | set) and all(isinstance(name, str) for name in state)
        if by_name:
            return network.state_with(state)  # type: ignore[arg-type]
    return as_spins(state, network.size)


def refuse_regulatory(network: Network, job: str) -> None:
    """For a `job` that needs an energy or utilities."""
    if isinstance(network, RegulatoryNetwork):
        raise InputError(
            f"{job} is not defined for a regulatory network, which has no energy or utilities. Use landscape, minima, "
            "pathway or report."
        )
