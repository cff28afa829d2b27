"""The two camps of a signed network: the split that frustrates the least weight."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hopfield.common.results import NetworkResult, data_frame, provenance_of, status_of
from hopfield.networks.files import NetworkSource, load_pairwise
from hopfield.networks.matrices import Matrix, as_sparse
from hopfield.networks.network import Network
from hopfield.networks.numbers import in_units
from hopfield.networks.states import spell
from hopfield.solving.ground_states import SWEEPS, Effort, GroundState, ground_state
from mads.common.provenance import Provenance
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd

_MOST_SPLITS = 10**100  # that are counted


class FrustratedLink(NamedTuple):
    """In a directed network, this is the weight that `first` puts on `second`."""

    first: str
    second: str
    weight: float


@dataclass(frozen=True, eq=False, repr=False)
class Camps(NetworkResult):
    """`frustrated` holds the friendly links between the camps and the hostile ones within them, heaviest first.

    `frustration` is their share of the summed size of all `links`. Where weights are asymmetric, each arc is a link by
    itself, so two arcs of opposite sign never cancel. Agents with no link are `unlinked`, in neither camp.

    If the split is `proved` to be the best, `splits` counts the equally good ones, up to 10^100. Each of the `groups`
    without links between them could also change sides as a whole.
    """

    network: Network
    state: str
    camps: tuple[tuple[str, ...], tuple[str, ...]]
    unlinked: tuple[str, ...]
    frustrated: tuple[FrustratedLink, ...]
    frustration: float
    links: int
    proved: bool
    splits: int | None
    groups: int
    method: str
    provenance: Provenance

    described_in = "hopfield.text.camps"
    json_keys = ("balanced", "frustrated_weight", "*doubts")

    @property
    def status(self) -> Status:
        if not self.proved:
            return Status.sampled
        # Rounding noise can decide between two splits, even where it decides no agent's choice.
        return Status.numerical if self.frustrated and self.network.rounding.uncertainty else status_of(self.network)

    @property
    def balanced(self) -> bool:
        return not self.frustrated

    @property
    def frustrated_weight(self) -> float:
        """The summed size of the frustrated links."""
        return math.fsum(abs(link.weight) for link in self.frustrated)

    def __repr__(self) -> str:
        return f"<Camps of {len(self.camps[0])} and {len(self.camps[1])}: {len(self.frustrated)} frustrated links>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each agent, with its camp: 1, 2, or 0 for neither."""
        sides = {name: camp for camp, names in enumerate((self.unlinked, *self.camps)) for name in names}
        return data_frame({"agent": name, "camp": sides[name]} for name in self.network.names)


def camps(network: NetworkSource, *, samples: int = 100, sweeps: int = SWEEPS, seed: int = 0) -> Camps:
    """Split the agents in two, so that the least weight lies on friends apart and on foes together.

    Args:
        network: A network, or anything that `load` takes. Fields are ignored.
        samples: Runs of simulated annealing for each unbalanced group of more than 32 linked agents.
        sweeps: The length of a run. A sweep gives each agent one turn.
        seed: Draws the runs.

    >>> camps([[0, 1, -1], [1, 0, -1], [-1, -1, 0]]).camps
    (('0', '1'), ('2',))
    """
    network, effort = load_pairwise(network, "Finding camps"), Effort(samples, sweeps, seed).checked()
    # Every split frustrates one of two opposite arcs. So the best split is that of their sums, though its cost is not.
    mutual = replace(network.symmetrised(), fields_int=np.zeros(network.size, np.int64))
    found = ground_state(mutual, effort)

    arcs = as_sparse(network.stored_weights).tocoo()
    listed = arcs.row < arcs.col if network.symmetric else np.ones(arcs.nnz, bool)
    firsts, seconds, weights = arcs.row[listed], arcs.col[listed], arcs.data[listed]
    strained = np.flatnonzero(weights * found.spins[firsts] * found.spins[seconds] < 0)
    strained = strained[np.argsort(-np.abs(weights[strained]), kind="stable")]
    names = np.array(network.names, dtype=object)
    sizes = in_units(weights[strained], network.unit).tolist()
    linked = np.bincount(np.append(firsts, seconds), minlength=network.size) > 0
    components = _count_components(arcs)
    settings = {"samples": effort.starts, "sweeps": effort.sweeps}
    return Camps(
        network=network,
        state=spell(found.spins)[0],
        camps=(tuple(names[linked & (found.spins > 0)]), tuple(names[found.spins < 0])),
        unlinked=tuple(names[~linked]),
        frustrated=tuple(map(FrustratedLink, names[firsts[strained]], names[seconds[strained]], sizes)),
        frustration=int(np.abs(weights[strained]).sum()) / max(int(np.abs(weights).sum()), 1),
        links=len(weights),
        proved=found.proved,
        splits=_count_splits(found, _count_components(as_sparse(mutual.stored_weights)) - components),
        groups=components - int(np.count_nonzero(~linked)),
        method=found.method,
        provenance=provenance_of(network) if found.proved else provenance_of(network, settings, seed=seed),
    )


def _count_components(links: Matrix) -> int:
    from scipy.sparse.csgraph import connected_components  # slow to load

    return int(connected_components(links, directed=False, return_labels=False))


def _count_splits(found: GroundState, loose_parts: int) -> int | None:
    """A part that hangs on its group only by pairs of arcs that cancel may take either side."""
    if not found.proved:
        return None
    count = 2**loose_parts * math.prod(found.multiplicities)
    return count if count <= _MOST_SPLITS else None
