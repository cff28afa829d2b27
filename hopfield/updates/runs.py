"""Many runs of the dynamics at zero temperature, in networks of any size."""

import numpy as np

from hopfield.common.machine import in_parallel, spans
from hopfield.networks.dense import DenseMemory
from hopfield.networks.generators import random_stream
from hopfield.networks.network import Network
from hopfield.updates.rules import COIN, RANDOM, STEEPEST, SWEEP, UpdateRule
from hopfield.updates.single_run import at_rest, flip, may_switch, set_local_fields, switches, update_at_random
from mads.common.runtime.jit import compiled

STEPS = 1000  # of as many turns as there are agents, after which a run is given up
# Steps that are all flips. A dense memory has an energy, so a run this long is on a plateau or a cycle.
_DENSE_STEPS = 30


@compiled
def _step(
    columns: np.ndarray, spins: np.ndarray, local_fields: np.ndarray, rule: tuple, stream: np.random.Generator
) -> None:
    """As many turns as there are agents."""
    (update, ties), size = rule, len(spins)
    if update == RANDOM:
        update_at_random(columns, spins, local_fields, ties, size, stream)
    elif update == STEEPEST:
        for _ in range(size):
            best, best_margin = -1, 1
            for agent in range(size):
                margin = spins[agent] * local_fields[agent]
                if may_switch(spins[agent], local_fields[agent], ties) and margin < best_margin:
                    best, best_margin = agent, margin
            if best < 0:
                return
            if best_margin == 0 and ties == COIN:
                best = np.flatnonzero(local_fields == 0)[int(stream.random() * (local_fields == 0).sum())]
            flip(columns, spins, local_fields, best)
    else:
        seen = local_fields if update == SWEEP else local_fields.copy()
        for agent in range(size):
            if switches(spins[agent], seen[agent], ties, stream):
                flip(columns, spins, local_fields, agent)


@compiled
def _run(
    columns: np.ndarray,
    fields_int: np.ndarray,
    runs: np.ndarray,
    rule: tuple,
    cycles: bool,
    stream: np.random.Generator,
) -> None:
    """Move each row of `runs` to rest, onto a cycle (Brent's test, where `cycles` can be trusted), or for STEPS."""
    local_fields = np.empty(len(fields_int), np.int64)
    for spins in runs:
        set_local_fields(columns, fields_int, spins, local_fields)
        landmark = spins.copy()
        for step in range(1, STEPS + 1):
            _step(columns, spins, local_fields, rule, stream)
            if at_rest(spins, local_fields, rule[1]) or (cycles and (spins == landmark).all()):
                break
            if step & (step - 1) == 0:  # a power of two
                landmark = spins.copy()


def relax(network: Network, rule: UpdateRule, runs: np.ndarray, seed: int) -> None:
    """Move the states [run, agent] in place until they rest, or for long enough to lie on an attractor."""
    dense = isinstance(network, DenseMemory)
    columns = network.weights_int.T.copy()

    def run(span: tuple[int, int]) -> None:
        stream, some = random_stream(seed, 2, span[0]), runs[slice(*span)]
        if dense:
            _run_by_margins(network, rule, some, stream)
        else:
            _run(columns, network.fields_int, some, rule.codes, rule.deterministic, stream)

    # Each piece has a random stream of its own, and is short enough for Ctrl-C.
    runs_at_once = min(256, 1 + 10**6 // network.size**2)
    list(in_parallel(run, spans(len(runs), runs_at_once), "Sampling"))


def _run_by_margins(network: Network, rule: UpdateRule, runs: np.ndarray, stream: np.random.Generator) -> None:
    """The slower way, for any energy: all runs take a turn together, and their margins are computed afresh."""
    moving, agents = np.arange(len(runs)), np.arange(network.size)
    for turn in range(_DENSE_STEPS * network.size):
        spins = runs[moving]
        margins = network.margins(spins)
        restless = rule.may_switch(spins, margins)
        odds = restless * np.where((margins == 0) & (rule.ties == "coin"), 0.5, 1)
        if rule.update in ("sweep", "synchronous"):
            flips = (stream.random(odds.shape) < odds) & ((rule.update != "sweep") | (agents == turn % network.size))
        else:
            # The first of several exponential clocks to ring is drawn in proportion to its odds.
            chosen = (odds / stream.standard_exponential(odds.shape)).argmax(axis=1)
            if rule.update == "steepest":
                first_best = np.where(restless, margins, 1).argmin(axis=1)
                chosen = np.where((margins.min(axis=1) < 0) | (rule.ties == "plus"), first_best, chosen)
            flips = restless & (agents == chosen[:, None])
        runs[moving] = np.where(flips, -spins, spins)
        moving = moving[restless.any(axis=1)]
        if not len(moving):
            break
