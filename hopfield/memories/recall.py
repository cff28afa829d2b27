"""The chance of recalling a stored pattern from a noisy cue."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.common.formats import Column, first_rows, share_within
from hopfield.common.machine import require_memory
from hopfield.common.results import caveat, data_frame, provenance_of, standing, status_of
from hopfield.landscapes.chains.choice import chain_of
from hopfield.landscapes.listing import over_states
from hopfield.landscapes.sampling import MAX_SAMPLES
from hopfield.networks.files import load
from hopfield.networks.generators import random_stream
from hopfield.networks.network import Network
from hopfield.networks.states import encode
from hopfield.updates.rules import UpdateRule
from hopfield.updates.runs import relax
from mads.common.arguments import check_count, check_range
from mads.common.documents.document import Block, Paragraph
from mads.common.errors import InputError
from mads.common.estimates import binomial_interval
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

_MOST_LEVELS = 17
_RELIABLE = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Recall(Result):
    """A cue is a stored pattern, drawn uniformly, with exactly `flips` [level] of its agents flipped at random.

    `chances` [level] are those of coming to rest at that pattern. If they are exact, `by_pattern` [pattern, level]
    splits them up, and if sampled they have `intervals` [level, 2]. `stable` [pattern] marks the fixed points.
    A learned network has the recall of its true weights as `before`.
    """

    network: Network
    flips: np.ndarray
    chances: np.ndarray
    by_pattern: np.ndarray | None
    intervals: np.ndarray | None
    stable: np.ndarray
    before: "Recall | None"
    method: str
    provenance: Provenance

    @property
    def noise(self) -> np.ndarray:
        return self.flips / self.network.size

    @property
    def status(self) -> Status:
        return status_of(self.network, Status.exact if self.intervals is None else Status.sampled)

    @property
    def sides(self) -> dict[str, "Recall"]:
        change = "unlearning" if str(self.network.made_by.get("rate")).startswith("-") else "learning"
        return {f"before {change}": self.before, f"after {change}": self} if self.before else {"": self}

    def __repr__(self) -> str:
        return f"<Recall of {counted(len(self.stable), 'pattern')} at {len(self.flips)} levels of noise>"

    def summary(self) -> str:
        sentences = []
        for when, side in self.sides.items():
            reliable = side.flips[np.minimum.accumulate(side.chances) >= _RELIABLE]
            reach = "more than one cue in ten fails even at the least noise"
            if len(reliable):
                reach = f"nine cues in ten succeed with up to {reliable[-1]} of the {self.network.size} agents flipped"
            stable = f"{side.stable.sum():,} of {counted(len(side.stable), 'pattern')}"
            verb = "is a fixed point" if side.stable.sum() == 1 else "are fixed points"
            sentences.append(f"{when.capitalize()}{', ' * bool(when)}{stable} {verb}, and {reach}.")
        return " ".join(sentences)

    def basis(self) -> str:
        how = f"{self.status.capitalize()}, from all cues" if self.intervals is None else "Sampled, with 95% intervals"
        return f"{how}.{caveat(self.network)} {self.network.describe()}."

    def table(self) -> list[Block]:
        columns: list[Column] = [
            ("Agents flipped", "r", list(map(str, self.flips))),
            ("Noise", "r", [f"{noise:.1%}" for noise in self.noise]),
        ]
        for when, side in self.sides.items():
            intervals = [None] * len(side.flips) if side.intervals is None else side.intervals.tolist()
            columns.append(
                (
                    f"Recall {when}".strip(),
                    "r",
                    [share_within(*each, 1) for each in zip(side.chances, intervals, strict=True)],
                )
            )
        allowed = self.provenance.parameters["within"]
        goal = f"with at most {100 * allowed:g}% of the agents wrong" if allowed else "exactly at the cued pattern"
        return first_rows(columns, len(self.flips), f"The chance of coming to rest {goal}.")

    def blocks(self) -> list[Block]:
        return [Paragraph(self.summary()), *self.table(), Paragraph(self.basis())]

    def findings_json(self) -> dict[str, Any]:
        found = {key: getattr(self, key) for key in ("flips", "noise", "chances", "by_pattern", "intervals", "stable")}
        return found | ({"before": self.before.findings_json()} if self.before else {})

    def as_record(self) -> dict[str, Any]:
        return {"exact": self.intervals is None, **self.findings_json(), **standing(self, self.network)}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each level of noise."""
        table = {"flips": self.flips, "noise": self.noise, "chance": self.chances}
        table |= {} if self.intervals is None else dict(zip(("low", "high"), self.intervals.T, strict=True))
        table |= {"chance_before": self.before.chances} if self.before else {}
        return data_frame(dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True))


def recall(
    network: Any,
    *,
    noise: float | Sequence[float] | None = None,
    within: float = 0,
    update: str = "random",
    ties: str = "stay",
    samples: int | None = None,
    seed: int = 0,
) -> Recall:
    """The chance of recalling a stored pattern, against the noise in the cue.

    Args:
        network: A network with stored patterns, or anything that `load` takes.
        noise: The shares [level] of agents to flip, each rounded to whole agents. By default, from none to half.
        within: The share of agents that may still be wrong at rest.
        update, ties: As in `landscape`.
        samples: Estimate from this many cues at each level, which `seed` draws, instead of from all.

    >>> from hopfield import store
    >>> recall(store(["++++"])).chances.tolist()
    [1.0, 1.0, 0.5]
    """
    network, rule = load(network), UpdateRule(update, ties)
    if not len(network.patterns):
        raise InputError('This network stores no patterns. Add them to its .toml file, as patterns = ["++--"].')
    size = network.size
    shares = np.linspace(0, size // 2 / size, min(size // 2 + 1, _MOST_LEVELS)) if noise is None else np.ravel(noise)
    check_count("levels of noise", len(shares), 10**4)
    for value in shares.tolist():
        check_range("The noise, a share of the agents,", value, 0, 1)
    check_range("The share of agents that may be wrong", within, 0, 1)
    flips, allowed = np.unique(np.floor(shares * size + 0.5).astype(int)), int(within * size + 1e-9)
    settings = {"update": update, "ties": ties, "within": within, "samples": samples}
    settings["noise"] = None if noise is None else shares.tolist()
    provenance = provenance_of(network, settings, seed=None if samples is None else seed)

    def measure(side: Network, before: Recall | None) -> Recall:
        stable = _at_rest(side, rule, network.patterns)
        if samples is None:
            each, method = _exactly(side, network.patterns, rule, flips, allowed)
            return Recall(side, flips, each.mean(axis=0), each, None, stable, before, method, provenance)
        count = check_count("samples", samples, MAX_SAMPLES)
        hits = np.array([_hits(side, network.patterns, rule, level, allowed, count, seed) for level in flips.tolist()])
        intervals = binomial_interval(hits, count)
        return Recall(side, flips, hits / count, None, intervals, stable, before, "runs from random cues", provenance)

    return measure(network, measure(network.original, None) if network.original else None)


def _at_rest(network: Network, rule: UpdateRule, spins: np.ndarray) -> np.ndarray:
    return over_states(lambda some: ~rule.restless(network, some).any(axis=-1), spins)


def _exactly(
    network: Network, patterns: np.ndarray, rule: UpdateRule, flips: np.ndarray, allowed: int
) -> tuple[np.ndarray, str]:
    """One pass back from each pattern gives every state's chance of reaching it."""
    size, chain = network.size, chain_of(network, rule, halved=False)
    fixed, firsts = np.diff(chain.offsets) == 1, chain.members[chain.offsets[:-1]]
    chances, cues = np.zeros((len(patterns), len(flips))), [comb(size, level) for level in flips]
    with progress.task("Recalling patterns", len(patterns)) as advance:
        for row, code in zip(chances, encode(patterns).tolist(), strict=True):
            if (targets := fixed & (np.bitwise_count(firsts ^ code) <= allowed)).any():
                reached = chain.reach(targets)
                # In pieces, as the distances of all states would take more memory than the chain.
                for first in range(0, len(reached), 2**20):
                    part = reached[first : first + 2**20]
                    distances = np.bitwise_count(np.arange(first, first + len(part)) ^ code)
                    row += np.bincount(distances, part, size + 1)[flips]
            advance(1)
    return (chances / cues).clip(0, 1), chain.method


def _hits(
    network: Network, patterns: np.ndarray, rule: UpdateRule, flips: int, allowed: int, count: int, seed: int
) -> int:
    require_memory(5 * count * network.size, f"{count:,} samples", "Take fewer.")
    stream = random_stream(seed, 10, flips)
    cued = patterns[stream.integers(len(patterns), size=count)]
    signs = np.where(np.arange(network.size) < flips, -1, 1).astype(np.int8)
    runs = cued * stream.permuted(np.tile(signs, (count, 1)), axis=1)
    relax(network, rule, runs, seed)
    return int((_at_rest(network, rule, runs) & ((runs != cued).sum(axis=1) <= allowed)).sum())
