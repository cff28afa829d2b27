"""Smooth fixed points beside discrete attractors, as beta/alpha grows, before and after learning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.bridging.branches import MARGINAL, calm_ratio
from hopfield.bridging.sides import Side, counterparts, survey
from hopfield.common.results import Findings, data_frame, provenance_of
from hopfield.landscapes.basins import landscape
from hopfield.learning.habituation import learn
from hopfield.networks.files import NetworkSource, load_pairwise
from hopfield.networks.network import Network
from mads.common.arguments import check_count, check_range
from mads.common.errors import InputError
from mads.common.provenance import Provenance
from mads.common.runtime import progress
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd

MAX_AGENTS, MAX_STRICT, MAX_RATIOS = 24, 2000, 100
TIME_LIMIT = 3.0
_MOST_DEFAULT_RATIOS = 8


@dataclass(frozen=True, eq=False, repr=False)
class Bridge(Findings):
    """A network's smooth fixed points and attractors, `before` and `after` learning."""

    before: Side
    after: Side
    provenance: Provenance
    status = Status.numerical
    method = "continuation from each strict minimum"

    described_in = "hopfield.text.bridge"
    json_keys = ("names",)

    @property
    def names(self) -> tuple[str, ...]:
        return self.before.landscape.network.names

    @property
    def sides(self) -> dict[str, Side]:
        return {"before": self.before, "after": self.after}

    def __repr__(self) -> str:
        return f"<Bridge of {self.before.landscape.network!r}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each search."""
        return data_frame(
            {
                "when": when,
                "ratio": search.ratio,
                "fixed_points": len(search.means),
                "stable": int(search.stable.sum()),
                **{kind: search.tally()[kind] for kind in ("strict", "tied")},
                "complete": search.found.complete,
            }
            for when, side in self.sides.items()
            for search in side.searches
        )


def _default_ratios(lowest: float, highest: float) -> list[float]:
    """Doublings of 3 x 10^k. The factor 3 avoids 1/eigenvalue, where a whole-numbered matrix would bifurcate."""
    first = 3 * 10.0 ** math.floor(math.log10(lowest / 3))
    first *= 2 ** math.floor(math.log2(lowest / first))
    count = min(max(math.ceil(math.log2(max(highest, first) / first)) + 1, 5), _MOST_DEFAULT_RATIOS)
    return [float(f"{first * 2**k:.12g}") for k in range(count)]


def bridge(
    network: NetworkSource,
    *,
    ratios: Sequence[float] | None = None,
    time_limit: float = TIME_LIMIT,
    seed: int = 0,
    **learning: Any,
) -> Bridge:
    """Set the fixed points of `as_model(network)` beside the network's attractors, before and after learning.

    Args:
        network: A network, or anything that `load` takes.
        ratios: The values of beta/alpha at which `mads.fixed_points` searches. By default, 5 to 8 doublings.
        time_limit: The seconds that each search may take.
        seed: For learning and for the searches.
        learning: Keywords of `learn`. Without any, a network that has learned is set beside its true weights.
    """
    network = load_pairwise(network, "The bridge")
    ratios = None if ratios is None else np.ravel(ratios).tolist()
    _check(network, ratios, time_limit)
    ratios = ratios and sorted(set(map(float, ratios)))
    settings: dict[str, Any] = {}
    if network.original and not learning:
        networks = network.original, network
    else:
        run = learn(network, seed=seed, **learning)
        networks, settings = (network, run.network), dict(run.provenance.parameters)
    landscapes = [landscape(each) for each in networks]
    strict = max(sum(attractor.strict for attractor in each.attractors) for each in landscapes)
    if strict > MAX_STRICT:
        raise InputError(
            f"The bridge follows up to {MAX_STRICT:,} strict attractors, not {strict:,}. Use fewer agents."
        )
    calm = 0.9 * min(map(calm_ratio, networks))
    with progress.stage("Following each strict attractor's stable point"):
        followed = [counterparts(each, min([calm, *(ratios or ())]) / 2) for each in landscapes]
    latest = max([4 * max(map(calm_ratio, networks)), *(branch.onset for each in followed for _, branch in each)])
    chosen = ratios or _default_ratios(calm, latest)
    distinct = dict.fromkeys(frozenset(attractor.states) for each in landscapes for attractor in each.attractors)
    numbers = {states: number for number, states in enumerate(distinct, start=1)}
    with progress.stage("Searching for all smooth fixed points"):
        before, after = (
            Side(found, branches, survey(found.network, branches, chosen, time_limit, seed), numbers)
            for found, branches in zip(landscapes, followed, strict=True)
        )
    settings |= {"ratios": chosen, "time limit": time_limit}
    return Bridge(before, after, provenance_of(network, settings, {"decay rate at an onset": MARGINAL}, seed))


def _check(network: Network, ratios: Sequence[float] | None, time_limit: float) -> None:
    if network.size > MAX_AGENTS:
        raise InputError(
            f"The bridge stops at {MAX_AGENTS} agents, and this network has {network.size}. "
            "Save it with `hopfield model`, and follow orbits with `mads simulate`."
        )
    check_range("The time limit in seconds", time_limit, 1e-3, 1e9)
    if ratios is not None:
        check_count("ratios", len(ratios), MAX_RATIOS)
        for ratio in ratios:
            check_range("A ratio beta/alpha", ratio, 1e-100, 1e100)
