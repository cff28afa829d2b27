"""The chance of recalling a stored pattern from a noisy cue."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import TYPE_CHECKING

import numpy as np

from hopfield.common.machine import require_memory
from hopfield.common.results import NetworkResult, data_frame, provenance_of, status_of
from hopfield.landscapes.chains.choice import Chain, chain_of
from hopfield.landscapes.listing import over_states
from hopfield.landscapes.sampling import MAX_SAMPLES
from hopfield.networks.files import NetworkSource, load
from hopfield.networks.generators import random_stream
from hopfield.networks.network import Network
from hopfield.networks.states import encode
from hopfield.updates.rules import UpdateRule
from hopfield.updates.runs import relax
from mads.common.arguments import check_count, check_range
from mads.common.errors import InputError
from mads.common.estimates import binomial_interval
from mads.common.provenance import Provenance
from mads.common.runtime import progress
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

MOST_EXACT_AGENTS = 20  # up to which reports and cues follow all states unasked, in about a second
_DEFAULT_LEVELS = 17  # of noise, at most
_STATES_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False, repr=False)
class Recall(NetworkResult):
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
    status: Status
    method: str
    provenance: Provenance

    described_in = "hopfield.text.memories.recall"
    json_keys = ("exact", "noise", "*doubts")
    optional_keys = ("before",)

    @property
    def exact(self) -> bool:
        """Whether every cue was accounted for."""
        return self.intervals is None

    @property
    def noise(self) -> np.ndarray:
        return self.flips / self.network.size

    @property
    def sides(self) -> dict[str, "Recall"]:
        change = "unlearning" if str(self.network.made_by.get("rate")).startswith("-") else "learning"
        return {f"before {change}": self.before, f"after {change}": self} if self.before else {"": self}

    def __repr__(self) -> str:
        return f"<Recall of {counted(len(self.stable), 'pattern')} at {len(self.flips)} levels of noise>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each level of noise."""
        table = {"flips": self.flips, "noise": self.noise, "chance": self.chances}
        if self.intervals is not None:
            table["low"], table["high"] = self.intervals.T
        if self.before:
            table["chance_before"] = self.before.chances
        return data_frame(dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True))


def load_memory(source: NetworkSource) -> Network:
    network = load(source)
    if not len(network.patterns):
        raise InputError('This network stores no patterns. Add them to its .toml file, as patterns = ["++--"].')
    return network


def recall(
    network: NetworkSource,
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
        update: Who moves, as in `landscape`.
        ties: What an indifferent agent does, as in `landscape`.
        samples: Estimate from this many cues at each level, instead of from all.
        seed: For those cues.

    >>> from hopfield import store
    >>> recall(store(["++++"])).chances.tolist()
    [1.0, 1.0, 0.5]
    """
    network, rule = load_memory(network), UpdateRule(update, ties)
    size = network.size
    shares = np.linspace(0, size // 2 / size, min(size // 2 + 1, _DEFAULT_LEVELS)) if noise is None else np.ravel(noise)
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
            chain = chain_of(side, rule, halved=False)
            by_pattern = _exactly(chain, network.patterns, flips, allowed)
            # Where runs can loop, the chances come from an iterative solver.
            status = status_of(side, Status.numerical if chain.has_loops else Status.exact)
            chances = by_pattern.mean(axis=0)
            return Recall(side, flips, chances, by_pattern, None, stable, before, status, chain.method, provenance)
        count = check_count("samples", samples, MAX_SAMPLES)
        hits = np.array([_hits(side, network.patterns, rule, level, allowed, count, seed) for level in flips.tolist()])
        intervals, method = binomial_interval(hits, count), "runs from random cues"
        return Recall(side, flips, hits / count, None, intervals, stable, before, Status.sampled, method, provenance)

    return measure(network, measure(network.original, None) if network.original else None)


def _at_rest(network: Network, rule: UpdateRule, spins: np.ndarray) -> np.ndarray:
    return over_states(lambda states: ~rule.restless(network, states).any(axis=-1), spins)


def _exactly(chain: Chain, patterns: np.ndarray, flips: np.ndarray, allowed: int) -> np.ndarray:
    """[pattern, level]. One pass back from each pattern gives every state's chance of reaching it."""
    size = patterns.shape[1]
    fixed, firsts = np.diff(chain.offsets) == 1, chain.members[chain.offsets[:-1]]
    chances, cues = np.zeros((len(patterns), len(flips))), [comb(size, level) for level in flips]
    with progress.task("Recalling patterns", len(patterns)) as advance:
        for row, code in zip(chances, encode(patterns).tolist(), strict=True):
            targets = fixed & (np.bitwise_count(firsts ^ code) <= allowed)
            if targets.any():
                reached = chain.reach(targets)
                # In pieces, as the distances of all states would take more memory than the chain.
                for first in range(0, len(reached), _STATES_AT_ONCE):
                    part = reached[first : first + _STATES_AT_ONCE]
                    distances = np.bitwise_count(np.arange(first, first + len(part)) ^ code)
                    row += np.bincount(distances, part, size + 1)[flips]
            advance(1)
    return (chances / cues).clip(0, 1)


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
