"""Estimate basins by running the dynamics from random starts. Every attractor listed is proved to be one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np

from hopfield.common.machine import require_memory
from hopfield.energy.kinds import energy_of
from hopfield.landscapes.attractors import describe_attractors
from hopfield.landscapes.listing import over_states
from hopfield.landscapes.result import Landscape
from hopfield.networks.generators import random_spins, random_stream
from hopfield.networks.network import Network
from hopfield.networks.states import spell
from hopfield.updates.rules import UpdateRule
from hopfield.updates.runs import relax
from hopfield.updates.single_run import may_switch
from mads.common.arguments import check_count
from mads.common.estimates import binomial_interval
from mads.common.runtime import progress

MAX_SAMPLES = 10**7
LARGEST_ATTRACTOR = 2048  # states that one search may visit
# After so many searches have outgrown that, further ones would only cost time. Their runs count as unsettled.
_MOST_FAILED_SEARCHES = 20


def _successors(network: Network, rule: UpdateRule, spins: np.ndarray) -> Iterator[np.ndarray]:
    """Every state that one step of the rule can lead to."""
    restless, margins = rule.restless(network, spins), network.margins(spins)
    agents = np.arange(network.size)
    if rule.update == "sweep":
        yield from _swept(network, rule, spins)
    elif rule.update == "synchronous":
        tossing = (margins == 0) & (rule.ties == "coin")
        sure_signs = np.where(restless, -1, 1)
        options = [(1, -1) if tosses else (sign,) for tosses, sign in zip(tossing, sure_signs, strict=True)]
        yield from (spins * np.array(signs, np.int8) for signs in product(*options))
    else:
        movers = agents[restless]
        if rule.update == "steepest" and len(movers) and (margins.min() < 0 or rule.ties == "plus"):
            movers = movers[[margins[movers].argmin()]]
        yield from (np.where(agents == agent, -spins, spins) for agent in movers)


def _swept(network: Network, rule: UpdateRule, start: np.ndarray) -> Iterator[np.ndarray]:
    """The outcomes of one sweep. Each coin toss leaves its other side in `forks` for later."""
    energy, forks = energy_of(network), [(start.copy(), 0)]
    while forks:
        spins, first = forks.pop()
        for agent in range(first, network.size):
            field = spins[agent] * energy.margin(spins, agent)
            if field == 0 and rule.ties == "coin":
                forks.append((spins.copy(), agent + 1))
            if may_switch(spins[agent], field, rule.codes[1]):
                spins[agent] *= -1
        yield spins


def _attractor_ahead(network: Network, rule: UpdateRule, spins: np.ndarray) -> list[bytes] | None:
    """The one attractor that can be reached from a state, if a short search proves that there is just one."""
    graph, queue = nx.DiGraph(), [spins.tobytes()]
    graph.add_node(queue[0])
    for state in queue:
        for following in map(np.ndarray.tobytes, _successors(network, rule, np.frombuffer(state, np.int8))):
            if following not in graph:
                queue.append(following)
            graph.add_edge(state, following)
            if len(queue) > LARGEST_ATTRACTOR:
                return None
    closed, *others = nx.attracting_components(graph)
    return None if others else [state for state in queue if state in closed]


def _identify(network: Network, rule: UpdateRule, ends: np.ndarray) -> tuple[list[list[bytes]], np.ndarray]:
    """The attractors that the runs ended in, and each run's index among them (one past the last, if unsettled)."""
    resting = over_states(lambda some: ~rule.restless(network, some).any(axis=-1), ends)
    attractors: list[list[bytes]] = []
    index: dict[bytes, int] = {}
    failures = 0
    with progress.task("Identifying attractors", len(ends)) as advance:
        for spins, rests in zip(ends, resting, strict=True):
            state = spins.tobytes()
            if state not in index and (rests or failures < _MOST_FAILED_SEARCHES):
                members = [state] if rests else _attractor_ahead(network, rule, spins)
                if members is None:
                    failures += 1
                    continue
                if members[0] not in index:
                    index |= dict.fromkeys(members, len(attractors))
                    attractors.append(members)
                index[state] = index[members[0]]
            advance(1)
    return attractors, np.array([index.get(spins.tobytes(), len(attractors)) for spins in ends])


def sampled_landscape(
    network: Network, rule: UpdateRule, start: np.ndarray | None, samples: int, seed: int
) -> Landscape:
    """One seed gives the same starts for all networks of a size, so two landscapes can be compared run by run."""
    samples = check_count("samples", samples, MAX_SAMPLES)
    require_memory(samples * (4 * network.size + 1000), f"{samples:,} samples", "Take fewer.")
    if start is None:
        return landscape_of_runs(network, rule, random_spins(random_stream(seed, 1), samples, network.size), seed)
    return replace(landscape_of_runs(network, rule, np.tile(start, (samples, 1)), seed), start=spell(start)[0])


def landscape_of_runs(network: Network, rule: UpdateRule, runs: np.ndarray, seed: int) -> Landscape:
    """Relax the starts [run, agent] in place, and count where they end."""
    samples = len(runs)
    relax(network, rule, runs, seed)
    found, ends = _identify(network, rule, runs)
    *hits, unsettled = np.bincount(ends, minlength=len(found) + 1).tolist()
    spins = np.frombuffer(b"".join(state for members in found for state in members), np.int8).reshape(-1, network.size)
    attractors, order = describe_attractors(
        network,
        rule,
        spins,
        np.cumsum([0, *map(len, found)]),
        basin=[count / samples for count in hits],
        interval=list(map(tuple, binomial_interval(np.array(hits), samples, unsettled).tolist())),
    )
    return Landscape(
        network,
        rule,
        tuple(attractors[k] for k in order),
        "runs of the dynamics",
        samples=samples,
        seed=seed,
        unsettled=unsettled / samples,
        ends=np.append(order.argsort(), len(found))[ends],
    )
