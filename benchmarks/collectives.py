"""Build rings of three-action agents and run each to t = 100, as a whole process.

    python benchmarks/collectives.py [AGENTS ...]

A small ring compiles the kernels first. Its time and memory are those of starting Python and loading them, and are
taken off before the cost per agent is worked out.
"""

import os
import sys
import time

RUN = "import mads; mads.simulate(mads.load('ring', agents={}), until=100)"
SMALL = 100
TARGETS = {10_000: "20 s, 500 MB"}


def run(agents: int) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the peak of resident megabytes."""
    began = time.perf_counter()
    _, status, usage = os.wait4(
        os.posix_spawn(sys.executable, [sys.executable, "-c", RUN.format(agents)], os.environ), 0
    )
    if status:
        sys.exit(f"The ring of {agents:,} agents failed.")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6


def main() -> None:
    run(SMALL)
    _, base_cpu, base_memory = run(SMALL)
    print("| Work | Measured | Target |\n|---|---|---|")
    print(f"| A ring of {SMALL} agents to t = 100 | {base_cpu:.1f} s of CPU, {base_memory:.0f} MB | |")
    for agents in map(int, sys.argv[1:] or (1_000, 10_000, 100_000)):
        seconds, cpu, memory = run(agents)
        extra = agents - SMALL
        each = f"{1e3 * (cpu - base_cpu) / extra:.2f} ms and {1e3 * (memory - base_memory) / extra:.1f} kB an agent"
        measured = f"{seconds:.1f} s ({cpu:.1f} s of CPU), {memory:.0f} MB: {each}"
        print(f"| A ring of {agents:,} agents | {measured} | {TARGETS.get(agents, 'linear')} |", flush=True)


if __name__ == "__main__":
    main()
