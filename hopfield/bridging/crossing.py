"""Smooth fixed points beside discrete attractors, as beta/alpha grows, before and after learning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.bridging.branches import MARGINAL, calm_ratio
from hopfield.bridging.sides import Side, counterparts, survey
from hopfield.common.formats import ROWS, Column, first_rows, number, share, states_cell, yes_no
from hopfield.common.results import data_frame, provenance_of, standing
from hopfield.comparison.scores import FEWEST_TO_CORRELATE, rank_correlation
from hopfield.landscapes.basins import landscape
from hopfield.learning.habituation import learn
from hopfield.networks.files import load_pairwise
from hopfield.networks.network import Network
from mads.common.arguments import check_count, check_range
from mads.common.documents.document import Block, Bullets, Math, Table, Text
from mads.common.errors import InputError
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

MAX_AGENTS, MAX_STRICT, MAX_RATIOS = 24, 2000, 100
TIME_LIMIT = 3.0
_MOST_DEFAULT_RATIOS = 8


@dataclass(frozen=True, eq=False, repr=False)
class Bridge(Result):
    before: Side
    after: Side
    provenance: Provenance
    status = Status.numerical
    method = "continuation from each strict minimum"

    @property
    def sides(self) -> dict[str, Side]:
        return {"before": self.before, "after": self.after}

    @cached_property
    def numbers(self) -> dict[frozenset[str], int]:
        """By its states, each attractor's number. Those that learning created count on from those before it."""
        every = (frozenset(a.states) for side in self.sides.values() for a in side.landscape.attractors)
        return {states: number for number, states in enumerate(dict.fromkeys(every), start=1)}

    def __repr__(self) -> str:
        return f"<Bridge of {self.before.landscape.network!r}>"

    def findings(self) -> list[str]:
        sentences = [self._uniform_play(), *(_onsets(side, when) for when, side in self.sides.items())]
        return [sentence for sentence in (*sentences, _order(self.before), self._proof()) if sentence]

    def _uniform_play(self) -> str:
        if self.before.landscape.network.fields_int.any():
            return "With external fields, uniform play is not a fixed point for any L = beta/alpha above 0."
        before, after = (
            f"loses stability at L = {side.threshold:.4g}" if side.threshold else "stays stable for every L"
            for side in self.sides.values()
        )
        return f"Let L = beta/alpha grow. Before learning, uniform play {before}; after learning it {after}."

    def _proof(self) -> str:
        proofs = [search.found.complete for side in self.sides.values() for search in side.searches]
        opening = "The discrete attractors are exact, and the branches are numerical."
        if all(proofs):
            return f"{opening} Every search for smooth fixed points is proved complete."
        proved = f"{sum(proofs) or 'None'} of the {len(proofs)} searches for smooth fixed points"
        return f"{opening} {proved} {'are' if sum(proofs) > 1 else 'is'} proved complete, so some may be missing."

    def searches_table(self, when: str) -> Table:
        side = self.sides[when]
        rows = [
            [
                f"{search.ratio:g}",
                *(f"{count:,}" for count in (len(search.means), search.stable.sum())),
                f"{search.tally()['strict']:,} of {len(side.counterparts):,}",
                f"{search.tally()['tied']:,}",
                yes_no(search.found.complete),
            ]
            for search in side.searches
        ]
        header: list[Text] = [
            Math("L"),
            "Fixed points",
            "Stable",
            "For strict attractors",
            "Beside tied ones",
            "Complete",
        ]
        caption = f"Smooth fixed points {when} learning. Where a search is not complete, there may be more."
        return Table(header, rows, caption, "rrrrrl")

    def attractors_table(self, when: str, rows: int = ROWS) -> list[Block]:
        side = self.sides[when]
        shown = side.counterparts[:rows]
        columns: list[Column] = [
            ("No.", "r", [str(self.numbers[frozenset(attractor.states)]) for attractor, _ in shown]),
            ("State", "l", [states_cell(attractor.spins) for attractor, _ in shown]),
            ("Energy", "r", [number(attractor.energy) for attractor, _ in shown]),
            ("Basin", "r", [share(attractor.basin) for attractor, _ in shown]),
            (["Stable from ", Math("L")], "r", [f"{branch.onset:.3g}" for _, branch in shown]),
        ]
        caption = f"The strict attractors {when} learning, with their energies under the weights that agents act on."
        return first_rows(columns, len(side.counterparts), caption)

    def blocks(self) -> list[Block]:
        return [Bullets(self.findings()), *map(self.searches_table, self.sides)]

    def as_record(self) -> dict[str, Any]:
        sides = {when: side.as_record(self.numbers) for when, side in self.sides.items()}
        names = self.before.landscape.network.names
        return {"findings": self.findings(), "names": names, **sides, **standing(self)}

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


def _onsets(side: Side, when: str) -> str:
    strict, total = len(side.counterparts), len(side.landscape.attractors)
    opening = f"{when.capitalize()} learning, the network has {counted(total, 'attractor')}"
    if not strict:
        return f"{opening} and no strict one, so no stable smooth fixed point is assured."
    first, last = (f"{onset:.3g}" for onset in (side.onsets.min(), side.onsets.max()))
    opening += f", {'all' if strict == total else f'{strict:,}'} strict" if total > 1 else ", which is strict"
    spread = f"from L = {last} on" if first == last else f"the first from L = {first} on, and all from L = {last} on"
    return f"{opening}. Each strict attractor has a stable smooth fixed point, {spread}."


def _order(side: Side) -> str:
    basins = np.array([attractor.basin for attractor, _ in side.counterparts])
    onsets = np.array([float(f"{onset:.4g}") for onset in side.onsets])
    correlation = rank_correlation(basins.round(13), -onsets)
    if correlation is None or len(basins) < FEWEST_TO_CORRELATE:
        return ""
    return f"Before learning, a large basin and an early stable point have a rank correlation of {correlation:.2f}."


def _default_ratios(lowest: float, highest: float) -> list[float]:
    """Doublings of 3 x 10^k. The factor 3 avoids 1/eigenvalue, where a whole-numbered matrix would bifurcate."""
    first = 3 * 10.0 ** math.floor(math.log10(lowest / 3))
    first *= 2 ** math.floor(math.log2(lowest / first))
    count = min(max(math.ceil(math.log2(max(highest, first) / first)) + 1, 5), _MOST_DEFAULT_RATIOS)
    return [float(f"{first * 2**k:.12g}") for k in range(count)]


def bridge(
    network: Any,
    *,
    ratios: Sequence[float] | None = None,
    time_limit: float = TIME_LIMIT,
    seed: int = 0,
    **learning: Any,
) -> Bridge:
    """Set the fixed points of `as_model(network)` beside the network's attractors, before and after learning.

    `mads.fixed_points` searches at each of the `ratios` beta/alpha for up to `time_limit` seconds. Other keywords go
    to `learn`. A network that has learned already, and is given none, is set beside the one that it learned from.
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
    if (strict := max(sum(a.strict for a in each.attractors) for each in landscapes)) > MAX_STRICT:
        raise InputError(
            f"The bridge follows up to {MAX_STRICT:,} strict attractors, not {strict:,}. Use fewer agents."
        )
    calm = 0.9 * min(map(calm_ratio, networks))
    with progress.stage("Following each strict attractor's stable point"):
        followed = [counterparts(each, min([calm, *(ratios or ())]) / 2) for each in landscapes]
    latest = max([4 * max(map(calm_ratio, networks)), *(branch.onset for each in followed for _, branch in each)])
    chosen = ratios or _default_ratios(calm, latest)
    with progress.stage("Searching for all smooth fixed points"):
        before, after = (survey(*side, chosen, time_limit, seed) for side in zip(landscapes, followed, strict=True))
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
