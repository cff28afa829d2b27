"""The two camps of a signed network: the split that frustrates the least weight."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, connected_components

from hopfield.common.formats import ROWS, Column, first_rows, listed, number, share
from hopfield.common.machine import in_parallel, spans
from hopfield.common.results import data_frame, provenance_of, standing, status_of
from hopfield.energy.flips import MAX_EXACT_AGENTS
from hopfield.energy.scan import consecutive_levels
from hopfield.networks.files import load_pairwise
from hopfield.networks.generators import random_spins, random_stream
from hopfield.networks.network import Network
from hopfield.networks.states import decode, spell
from hopfield.updates.glauber import equilibrate
from hopfield.updates.rules import UpdateRule
from hopfield.updates.runs import relax
from mads.common.arguments import check_count
from mads.common.documents.document import Block, Bullets, Paragraph
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

ANNEALINGS = 100
_SWEEPS = 1000
_STATES_AT_ONCE = 2**20


class Link(NamedTuple):
    first: str
    second: str
    weight: float


@dataclass(frozen=True, eq=False, repr=False)
class Camps(Result):
    """`frustrated` holds the friendly links between the camps and the hostile ones within them, heaviest first.

    `splits` counts the equally good splits, and is None where this one is only the best found. Each of the `groups`
    without links between them could also change sides as a whole. Agents with no link are `unlinked`, in neither camp.
    """

    network: Network
    state: str
    camps: tuple[tuple[str, ...], tuple[str, ...]]
    unlinked: tuple[str, ...]
    frustrated: tuple[Link, ...]
    splits: int | None
    groups: int
    provenance: Provenance

    @property
    def status(self) -> Status:
        return status_of(self.network) if self.splits else Status.sampled

    @property
    def method(self) -> str:
        return "a spanning tree" if self.balanced else "scan of all splits" if self.splits else "simulated annealing"

    @property
    def balanced(self) -> bool:
        return not self.frustrated

    @property
    def frustration(self) -> float:
        """The summed size of the frustrated links."""
        return sum(abs(link.weight) for link in self.frustrated)

    @property
    def frustrated_share(self) -> float:
        """Their part of all links' summed size."""
        return self.frustration and self.frustration / float(np.abs(self.network.symmetrised().weights).sum() / 2)

    def __repr__(self) -> str:
        return f"<Camps of {len(self.camps[0])} and {len(self.camps[1])}: {len(self.frustrated)} frustrated links>"

    def summary(self) -> str:
        if self.balanced:
            return "The network is balanced: every friendly link lies within a camp, and every hostile one between two."
        links = int(np.count_nonzero(self.network.symmetrised().weights_int)) // 2
        text = (
            f"The network is not balanced. The best split{' found' * (not self.splits)} frustrates "
            f"{len(self.frustrated):,} of its {counted(links, 'link')}, with "
            f"{share(self.frustrated_share)} of the weight."
        )
        if self.splits and self.splits > 1:
            text += f" It is one of {self.splits:,} that are equally good, so the camps are not clear-cut."
        return text

    def blocks(self, rows: int = ROWS) -> list[Block]:
        sides = zip(("First camp", "Second camp", "Without links"), (*self.camps, self.unlinked), strict=True)
        shown = self.frustrated[:rows]
        columns: list[Column] = [
            ("Agent", "l", [link.first for link in shown]),
            ("Agent", "l", [link.second for link in shown]),
            ("Weight", "r", [number(link.weight) for link in shown]),
            ("Frustrated as", "l", ["friends apart" if link.weight > 0 else "foes together" for link in shown]),
        ]
        basis = f"{self.status.capitalize()}, by {self.method}." + " A better split may exist." * (not self.splits)
        basis += f" {self.groups} groups have no links between them, and each may change sides." * (self.groups > 1)
        basis += " A link's weight is the mean of its two directions." * (not self.network.symmetric)
        return [
            Paragraph(self.summary()),
            Bullets([f"{title}: {listed(names, 100)}" for title, names in sides if names] or ["No agent has a link."]),
            *first_rows(columns, len(self.frustrated), "The frustrated links."),
            Paragraph(basis + " Fields play no part." * bool(self.network.fields_int.any())),
        ]

    def as_record(self) -> dict[str, Any]:
        keys = ("state", "camps", "unlinked", "balanced", "frustration", "splits", "groups")
        links = [link._asdict() for link in self.frustrated]
        return {**{key: getattr(self, key) for key in keys}, "frustrated": links, **standing(self, self.network)}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each agent, with its camp: 1, 2, or 0 for neither."""
        sides = {name: camp for camp, names in enumerate((self.unlinked, *self.camps)) for name in names}
        return data_frame({"agent": name, "camp": sides[name]} for name in self.network.names)


def camps(network: Any, *, samples: int = ANNEALINGS, seed: int = 0) -> Camps:
    """Split the agents in two, so that the least weight lies on friends apart and on foes together.

    Args:
        network: A network, or anything that `load` takes. Fields are ignored.
        samples: Runs of simulated annealing, drawn by `seed`, for each unbalanced group of more than 32 linked agents.

    >>> camps([[0, 1, -1], [1, 0, -1], [-1, -1, 0]]).camps
    (('0', '1'), ('2',))
    """
    network, samples = load_pairwise(network, "Finding camps"), check_count("samples", samples, 10**5)
    mutual = network.symmetrised()
    count, labels = connected_components(mutual.weights_int != 0)
    spins, linked = np.ones(network.size, np.int8), mutual.weights_int.any(axis=1)
    splits, groups = 1, [members for k in range(count) if len(members := np.flatnonzero(labels == k)) > 1]
    for members in groups:
        weights = mutual.weights_int[np.ix_(members, members)]
        part = replace(mutual, stored_weights=weights, fields_int=np.zeros(len(members), np.int64))
        best, equals = _best_split(part, samples, seed)
        spins[members], splits = best * best[0], splits * equals
    names, weights = np.array(network.names, dtype=object), mutual.weights
    strained = np.argwhere(np.triu(weights * np.outer(spins, spins)) < 0)
    frustrated = sorted((Link(names[i], names[j], float(weights[i, j])) for i, j in strained), key=lambda k: -abs(k[2]))
    sides = tuple(names[linked & (spins > 0)]), tuple(names[spins < 0])
    provenance = provenance_of(network) if splits else provenance_of(network, {"samples": samples}, seed=seed)
    found = sides, tuple(names[~linked]), tuple(frustrated), splits or None
    return Camps(network, spell(spins)[0], *found, len(groups), provenance)


def _best_split(group: Network, samples: int, seed: int) -> tuple[np.ndarray, int]:
    """The spins of a connected group, and the number of equally good splits, or 0 if that is unknown."""
    spins = np.ones(group.size, np.int8)
    order, parents = breadth_first_order(group.weights_int != 0, 0)
    for agent in order[1:]:
        spins[agent] = spins[parents[agent]] * np.sign(group.weights_int[agent, parents[agent]])
    if (group.weights_int * np.outer(spins, spins) >= 0).all():
        return spins, 1
    if group.size > MAX_EXACT_AGENTS:
        return _annealed(group, samples, seed), 0

    def scan(span: tuple[int, int]) -> tuple[int, int, int]:
        levels = consecutive_levels(group, span[0], span[1] - span[0])
        return levels[first := levels.argmin()], span[0] + int(first), int(np.count_nonzero(levels == levels[first]))

    found = list(in_parallel(scan, spans(2 ** (group.size - 1), _STATES_AT_ONCE), "Scanning splits"))
    lowest, code, _ = min(found)
    return decode(code, group.size)[0], sum(equals for level, _, equals in found if level == lowest)


def _annealed(group: Network, samples: int, seed: int) -> np.ndarray:
    runs, columns = random_spins(random_stream(seed, 1), samples, group.size), group.weights_int.T.copy()
    typical_field = np.sqrt((columns.astype(float) ** 2).sum() / group.size)
    sharpnesses = np.geomspace(1, 30, _SWEEPS) / typical_field

    def cool(run: int) -> None:
        equilibrate(
            columns, group.fields_int, runs[run : run + 1], sharpnesses, group.size, random_stream(seed, 4, run)
        )

    list(in_parallel(cool, range(samples), "Annealing"))
    relax(group, UpdateRule(), runs, seed)
    return runs[group.levels(runs).argmin()]
