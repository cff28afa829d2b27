"""Time bifurcation diagrams, stability maps and the census, with default settings and warm code.

python benchmarks/bifurcations.py
"""

import resource
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import mads

GAMES = 10


def timed(work: Callable[[], Any]) -> tuple[float, float]:
    """Seconds on the clock and on the processor."""
    start = time.perf_counter(), time.process_time()
    result = work()
    if "time limit" in str(getattr(result, "undecided", "")):
        raise SystemExit("A run reached its time limit, so its time means nothing.")
    return time.perf_counter() - start[0], time.process_time() - start[1]


def diagram(model: mads.Model, **vary: tuple[float, float]) -> Callable[[], Any]:
    return partial(mads.bifurcations if len(vary) == 1 else mads.stability_map, model, vary)


def random_game(seed: int) -> mads.Model:
    return mads.two_agents(*np.random.default_rng(seed).normal(size=(2, 3, 3)).round(3), second_rows="own", alpha=1)


def main() -> None:
    cyclic, coordination = mads.load("rock-scissors-paper"), mads.load("coordination", actions=3)
    diagram(cyclic, alpha=(0.02, 0.03))()
    cases = {
        "Diagram, 3 x 3 coordination, alpha 0 to 1": ([diagram(coordination, alpha=(0, 1))], "10 s"),
        "Diagram with cycles, rock-scissors-paper, alpha 0.005 to 0.1": ([diagram(cyclic, alpha=(0.005, 0.1))], "10 s"),
        f"Diagram, slowest of {GAMES} random 3 x 3 games, beta/alpha 0.1 to 50": (
            [diagram(random_game(seed), beta=(0.1, 50)) for seed in range(GAMES)],
            "10 s",
        ),
        "Diagram, congestion map to period 16": ([diagram(mads.load("congestion-map"), beta=(2, 16))], ""),
        "Stability map, rock-scissors-paper": ([diagram(cyclic, eps_Y=(-1, 1), alpha=(0, 0.25))], ""),
        "Census of 144 games": ([mads.ordinal_census], ""),
    }
    print("| Work | Measured | Target |\n|---|---|---|")
    for name, (runs, target) in cases.items():
        seconds, busy = max(map(timed, runs))
        print(f"| {name} | {seconds:.1f} s ({busy:.1f} s CPU) | {target} |", flush=True)
    print(
        f"| Peak memory over all of these | {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB | 1 GB |"
    )


if __name__ == "__main__":
    main()
