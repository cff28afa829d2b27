"""Time annealing, learning and loading on large networks, beside their peers.

    python benchmarks/hopfield_large.py [CASE ...]

Each case runs on one thread in a process of its own, through the public functions, and counts CPU time without
compilation. Annealing needs dwave-samplers, from PyPI. The largest cases need 2 GB.
"""

import argparse
import importlib.util
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numba
import numpy as np
from scipy import sparse
from timing import HEADER, best_times, ratio

import hopfield

SEEDS = range(3)  # of the annealers, whose best energies are averaged


def random_graph(stream, agents, degree):
    ends = np.unique(np.sort(stream.integers(agents, size=(agents * degree // 2, 2))), axis=0)
    return ends[ends[:, 0] < ends[:, 1]].T


def lattice(side, dimensions):
    sites = np.arange(side**dimensions).reshape((side,) * dimensions)
    return np.hstack([[sites.ravel(), np.roll(sites, 1, axis).ravel()] for axis in range(dimensions)])


def with_hubs(stream, agents, degree):
    """Chung and Lu's graph, whose degrees follow a power law."""
    chances = np.arange(1, agents + 1) ** -0.7
    ends = np.unique(np.sort(stream.choice(agents, (agents * degree // 2, 2), p=chances / chances.sum())), axis=0)
    return ends[ends[:, 0] < ends[:, 1]].T


def network_on(ends, weights, fields=None):
    size = ends.max() + 1
    links = sparse.csr_array((weights, tuple(ends)), shape=(size, size))
    return hopfield.from_weights(links + links.T, fields)


def problem(name, seed=2027):
    stream = np.random.default_rng(seed)
    match name:
        case "cut":
            ends = random_graph(stream, 800, 48)
            return network_on(ends, -np.ones(ends.shape[1]))
        case "torus":
            return network_on(lattice(60, 2), stream.choice([-1, 1], 7200))
        case "hubs":
            ends = with_hubs(stream, 3000, 8)
            return network_on(ends, stream.choice([-1, 1], ends.shape[1]))
        case "real":
            return network_on(lattice(12, 3), stream.normal(size=3 * 12**3), stream.normal(0, 0.5, 12**3))
        case "scales":
            ends = random_graph(stream, 1500, 6)
            return network_on(ends, stream.normal(size=ends.shape[1]) * 10 ** stream.uniform(0, 3, ends.shape[1]))
        case "dense":
            return hopfield.gaussian(300, seed=seed)
        case "qubo":
            terms = np.triu(stream.integers(-100, 101, (500, 500)) * (stream.random((500, 500)) < 0.1))
            return hopfield.load(terms, "symmetric-qubo")
    raise ValueError(name)


def annealing(name, starts=64, sweeps=1000, seed=2027):
    if not importlib.util.find_spec("dwave"):
        return "not run: dwave-samplers is not installed"
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    network = problem(name, seed)
    upper = sparse.coo_array(np.triu(network.weights))
    model = dimod.BQM.from_numpy_vectors(-network.fields, (upper.row, upper.col, -upper.data), 0, "SPIN")

    def ours(seed):
        return hopfield.solve(network, starts=starts, sweeps=sweeps, seed=seed).best.energy

    def theirs(seed):
        return SimulatedAnnealingSampler().sample(model, num_reads=starts, num_sweeps=sweeps, seed=seed).first.energy

    ours(0)
    (our_time, our_energy), (their_time, their_energy) = (
        np.mean([timed(partial(solver, seed)) for seed in SEEDS], axis=0) for solver in (ours, theirs)
    )
    return (
        f"{our_time:.3g} s, energy {our_energy:.7g}; dwave-samplers {their_time:.3g} s, energy {their_energy:.7g}: "
        f"{ratio(their_time, our_time)}"
    )


def timed(work):
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def peak_memory():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{peak / 1e9:.2f} GB"


def from_a_list(agents):
    hopfield.solve(hopfield.sparse(100, degree=6), sweeps=1)
    stream = np.random.default_rng(1)
    ends = random_graph(stream, agents, 6)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.txt")
        rows = np.vstack([ends + 1, stream.choice([-1, 1], ends.shape[1])]).T
        np.savetxt(path, rows, "%d", header=f"{agents} {len(rows)}", comments="")
        loading, network = timed(partial(hopfield.load, path, "maxcut"))
    solving, _ = timed(partial(hopfield.solve, network))
    return f"{len(rows):,} links: {loading:.2g} s to load and {solving:.2g} s to solve, {peak_memory()}"


@numba.njit(fastmath=True)
def plain_learning(weights, rate, relaxations, turns, stream):
    """`at-end` as one would write it: a symmetric matrix of floats, and local fields that each flip updates."""
    size = len(weights)
    spins, local_fields = np.empty(size), np.empty(size)
    for _ in range(relaxations):
        for i in range(size):
            spins[i] = 1.0 if stream.random() < 0.5 else -1.0
        for i in range(size):
            field = 0.0
            for j in range(size):
                field += weights[i, j] * spins[j]
            local_fields[i] = field
        for _ in range(turns):
            i = int(stream.random() * size)
            if spins[i] * local_fields[i] < 0:
                spins[i] = -spins[i]
                change = 2 * spins[i]
                for j in range(size):
                    local_fields[j] += change * weights[i, j]
        for i in range(size):
            change = rate * spins[i]
            for j in range(size):
                weights[i, j] += change * spins[j]
            weights[i, i] = 0


def learning(make):
    network = make(1000, seed=1)
    ours = partial(hopfield.learn, network, protocol="at-end", relaxations=500)
    rate, weights = float(ours().schedule.rate), network.weights

    def theirs():
        plain_learning(weights.copy(), rate, 500, 10_000, np.random.default_rng(0))

    theirs()
    our_time, their_time = best_times([ours, theirs], seconds=3)
    return f"{our_time:.3g} s; a plain numba loop {their_time:.3g} s: {ratio(their_time, our_time)}"


def continuous(make):
    network = make(1000, seed=1)
    jobs = [partial(hopfield.learn, network, protocol=name, relaxations=500) for name in ("continuous", "at-end")]
    for job in jobs:
        job()
    always, at_end = best_times(jobs, seconds=3)
    return f"{always:.3g} s, which is {always / at_end:.2f} times that of `at-end`"


def large_learning(make):
    hopfield.learn(make(20, seed=1), protocol="at-end", relaxations=1)
    seconds, _ = timed(partial(hopfield.learn, make(10_000, seed=1), protocol="at-end", relaxations=100))
    return f"{seconds:.3g} s, {peak_memory()}"


def loading_learned():
    learned = hopfield.learn(hopfield.gaussian(1000, seed=1), protocol="at-end", relaxations=100).network
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "learned.toml")
        hopfield.save(learned, path)
        seconds, loaded = timed(partial(hopfield.load, path))
        assert loaded == learned
        return f"{seconds:.2g} s, for {path.stat().st_size / 1e6:.1f} MB"


THREEFOLD = "3x, with energies as low"
CASES = {
    "cut": ("Annealing: MaxCut, 800 agents of degree 48", partial(annealing, "cut"), THREEFOLD),
    "torus": ("A ±1 torus of 3,600", partial(annealing, "torus"), THREEFOLD),
    "hubs": ("A ±1 graph of 3,000 with hubs", partial(annealing, "hubs"), THREEFOLD),
    "real": ("A cubic lattice of 1,728, with real weights and fields", partial(annealing, "real"), THREEFOLD),
    "scales": ("A graph of 1,500, with weights over three decades", partial(annealing, "scales"), THREEFOLD),
    "dense": ("A complete Gaussian network of 300", partial(annealing, "dense"), THREEFOLD),
    "qubo": ("A QUBO of 500, a tenth full", partial(annealing, "qubo"), THREEFOLD),
    "sparse": ("MaxCut from a list, 100,000 agents", partial(from_a_list, 100_000), "memory by the links"),
    "sparse-twice": ("The same with 200,000", partial(from_a_list, 200_000), "memory by the links"),
    "learning": (
        "Learning `at-end`: 1,000 agents, ±1, 500 relaxations",
        partial(learning, hopfield.random_games),
        "2x",
    ),
    "learning-modular": ("The same with modular weights", partial(learning, hopfield.modular), "2x"),
    "learning-gaussian": ("The same with Gaussian weights", partial(learning, hopfield.gaussian), "2x"),
    "continuous": ("Learning `continuous`, ±1", partial(continuous, hopfield.random_games), "about 1"),
    "continuous-gaussian": ("The same with Gaussian weights", partial(continuous, hopfield.gaussian), "about 1"),
    "large": ("Learning: 10,000 agents, ±1, 100 relaxations", partial(large_learning, hopfield.random_games), "2 GB"),
    "large-gaussian": ("The same with Gaussian weights", partial(large_learning, hopfield.gaussian), "2 GB"),
    "load": ("Loading a learned Gaussian network of 1,000", loading_learned, "0.5 s"),
}


def measure(name):
    return CASES[name][1]()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    names = parser.parse_args().cases or CASES
    os.environ |= {"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # for the processes below
    print(HEADER)
    for name in names:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            measured = fresh.submit(measure, name).result()
        print(f"| {CASES[name][0]} | {measured} | {CASES[name][2]} |", flush=True)


if __name__ == "__main__":
    main()
