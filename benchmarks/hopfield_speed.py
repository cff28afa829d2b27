"""Time the hopfield package against its targets.

    python benchmarks/hopfield_speed.py [CASE ...]

Each case runs in a process of its own, through the public functions, after a small run that loads the kernels.
The `boolforge` case needs that package (pip install boolforge); `basins-30` needs 7 GB.
"""

import importlib.util
import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import hopfield
from hopfield.networks.states import decode, spell


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def basins(
    agents: int, generate: Callable[..., hopfield.Network] = hopfield.random_games, **rule: str
) -> tuple[float, str]:
    hopfield.landscape(generate(12, seed=1), **rule)
    seconds, found = timed(lambda: hopfield.landscape(generate(agents, seed=1), **rule))
    return seconds, f"{len(found.attractors)} attractors; basins sum to 1 {found.basins.sum() - 1:+.0e}"


def asymmetric() -> tuple[float, str]:
    """The slowest of ten networks, since those with one attractor need no solving."""
    hopfield.landscape(hopfield.random_games(10, seed=1, symmetric=False))
    networks = [hopfield.random_games(20, seed=seed, symmetric=False) for seed in range(1, 11)]
    runs = [timed(lambda network=network: hopfield.landscape(network).error) for network in networks]
    return max(seconds for seconds, _ in runs), f"slowest of 10; error at most {max(error for _, error in runs):.0e}"


def minima() -> tuple[float, str]:
    hopfield.minima(hopfield.random_games(12))
    seconds, found = timed(lambda: hopfield.minima(hopfield.random_games(40, seed=1)))
    return seconds, f"{len(found.minima)} minima"


def paper() -> tuple[float, str]:
    hopfield.experiment(agents=10, runs=1)
    seconds, result = timed(lambda: hopfield.experiment(seed=1))
    return seconds, f"percentile {result.percentile.text()}"


def boolforge_basins(network: hopfield.Network) -> tuple[float, dict[str, float]]:
    """Only the two calls that give basins are timed, not the building of truth tables."""
    import boolforge

    size = network.size
    spins = decode(np.arange(2**size), size)[:, ::-1]  # boolforge's first node is the highest bit
    choices = np.where(network.margins(spins) < 0, -spins, spins) > 0
    peer = boolforge.BooleanNetwork(list(choices.T.astype(int)), [list(range(size))] * size)
    seconds, (classes, absorbed) = timed(
        lambda: (peer.get_terminal_sccs_asynchronous_exact(), peer.get_absorption_probabilities_exact())
    )
    return seconds, dict(zip(spell(spins[[c[0] for c in classes]]), absorbed.mean(axis=0, dtype=float), strict=True))


def against_boolforge() -> tuple[float, str]:
    """Five networks. The ratio is that of the summed times, and ours is the median of 21 runs on each."""
    boolforge_basins(hopfield.random_games(8, seed=1))
    ours, theirs, gap = [], [], 0.0
    for network in (hopfield.random_games(16, seed=seed) for seed in range(1, 6)):
        seconds, expected = boolforge_basins(network)
        theirs.append(seconds)
        ours.append(np.median([timed(partial(hopfield.landscape, network))[0] for _ in range(21)]))
        gap = max(gap, *(abs(a.basin - expected[a.states[0]]) for a in hopfield.landscape(network).attractors))
    ratios = np.divide(theirs, ours)
    return float(np.mean(ours)), (
        f"boolforge {np.mean(theirs):.2f} s: {sum(theirs) / sum(ours):.0f} times as fast "
        f"({ratios.min():.0f} to {ratios.max():.0f}); basins agree to {gap:.0e}"
    )


CASES: dict[str, tuple[Callable[[], tuple[float, str]], str]] = {
    "boolforge": (against_boolforge, "500 times"),
    "basins-24": (partial(basins, 24), "2 s"),
    "basins-28": (partial(basins, 28), "30 s, 3 GB"),
    "basins-30": (partial(basins, 30), "180 s, 12 GB"),
    "asymmetric-20": (asymmetric, "5 s"),
    "minima-40": (minima, "40 s"),
    "paper": (paper, "5 s"),
    "gaussian-24": (partial(basins, 24, hopfield.gaussian), ""),
    "sweep-22": (partial(basins, 22, update="sweep"), ""),
    "coin-19": (partial(basins, 19, ties="coin"), ""),
}


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--inside"]:
        seconds, remark = CASES[arguments[1]][0]()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(json.dumps([seconds, peak / 1e9, remark]))
        return
    print(f"{'case':<14}{'seconds':>9}{'peak GB':>9}  {'target':<14}result")
    for name in arguments or CASES:
        if name == "boolforge" and not importlib.util.find_spec("boolforge"):
            print(f"{name:<14}skipped: boolforge is not installed")
            continue
        output = subprocess.run([sys.executable, __file__, "--inside", name], check=True, stdout=subprocess.PIPE).stdout
        seconds, peak, remark = json.loads(output.splitlines()[-1])
        print(f"{name:<14}{seconds:>9.3g}{peak:>9.2f}  {CASES[name][1]:<14}{remark}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
