"""A network at a temperature, from all of its states."""

from itertools import permutations

import numpy as np

from hopfield.common.machine import require_memory
from hopfield.common.results import provenance_of
from hopfield.energy.kinds import energy_of
from hopfield.landscapes.basins import assemble
from hopfield.landscapes.chains import descent
from hopfield.landscapes.chains.choice import chain_of, is_halved
from hopfield.networks.network import Network
from hopfield.networks.states import decode, encode
from hopfield.temperature import boltzmann
from hopfield.temperature.boltzmann import Averages
from hopfield.temperature.kinetics import LONGEST_TIME, MAX_AGENTS, kinetics
from hopfield.temperature.result import Passage, Thermal, Weight
from hopfield.updates.moves import SAMPLE_INSTEAD
from hopfield.updates.rules import UpdateRule
from mads.common.errors import InputError
from mads.common.frozen import read_only

MOST_PASSAGE_MINIMA = 256  # which make 65,280 pairs
_NEGLIGIBLE_WEIGHT = 1e-7  # above the error that the solver of the basins may leave


class AllStates:
    """The work that all temperatures share. Call it with one of them."""

    def __init__(self, network: Network, times: bool) -> None:
        size, rule = network.size, UpdateRule()
        if not network.symmetric and size > MAX_AGENTS:
            raise InputError(
                f"The stationary distribution of asymmetric weights stops at {MAX_AGENTS} agents, and this network "
                f"has {size}. {SAMPLE_INSTEAD}"
            )
        self._network, self._times, self._energy = network, times, energy_of(network)
        self._halved = is_halved(network, rule)
        needed = (boltzmann.BYTES_PER_STATE + descent.BYTES_PER_STATE) * 2 ** (size - 1 if self._halved else size)
        require_memory(needed, f"Weighing all 2^{size} states of {size} agents", SAMPLE_INSTEAD)
        self._chain = chain_of(network, rule, self._halved)
        # Without an energy, attractors are numbered by their basins.
        basins = np.zeros(len(self._chain.members)) if network.symmetric else self._chain.basins()[0]
        found, order = assemble(network, rule, self._chain, None, 0.0, basin=basins.tolist())
        fixed = [k for k, attractor in enumerate(found.attractors) if len(attractor.spins) == 1]
        self._minima, self._places = [found.attractors[k] for k in fixed], order[fixed]

    def __call__(self, temperature: float) -> Thermal:
        network, ends, remarks = self._network, self._minima[:MOST_PASSAGE_MINIMA], []
        timed = self._times and network.size <= MAX_AGENTS
        motion = None
        if timed or not network.symmetric:
            motion = kinetics(network, temperature, np.array([encode(end.spins[0]) for end in ends], dtype=np.int64))
        if motion and not network.symmetric:
            averages, start = _stationary_averages(network, motion.distribution), motion.distribution
        else:
            lowest = int(network.levels(self._minima[0].spins)[0])
            averages, start = boltzmann.boltzmann(self._energy, temperature, lowest, self._halved)
        weights = self._chain.basins(start)[0][self._places].clip(0, 1)
        elsewhere = 1 - weights.sum()
        if elsewhere > _NEGLIGIBLE_WEIGHT:
            remarks.append(f"With probability {elsewhere:.4g}, cooling ends in an attractor that is no fixed point.")
        relaxation = passages = None
        if motion and timed:
            relaxation = _known(motion.relaxation_time)
            passages = tuple(
                Passage(ends[i].states[0], ends[j].states[0], _known(motion.passage_times[i, j]))
                for i, j in permutations(range(len(ends)), 2)
            )
            if relaxation is None or any(passage.time is None for passage in passages):
                remarks.append(f"Some times are left out, as the slowest escapes take over {LONGEST_TIME:g} steps.")
            if len(ends) < len(self._minima):
                remarks.append(f"Passage times are those among the first {len(ends)} minima.")
        elif self._times:
            remarks.append(f"Exact times stop at {MAX_AGENTS} agents; --starts estimates passage times.")
        return Thermal(
            network,
            temperature,
            tuple(map(Weight, self._minima, weights.tolist())),
            "sums over all states, and elimination without subtraction" if motion else "sums over all states",
            provenance_of(network, {"temperature": temperature}),
            *averages,
            relaxation_time=relaxation,
            passage_times=passages,
            distribution=read_only(motion.distribution) if motion else None,
            remarks=tuple(remarks),
        )


def _stationary_averages(network: Network, distribution: np.ndarray) -> Averages:
    spins, truth = decode(np.arange(len(distribution)), network.size), network.truth
    true_energy = float(distribution @ truth.energies(spins)) if truth.symmetric else None
    # Without fields, mirror symmetry makes every mean exactly zero.
    means = distribution @ spins if network.fields_int.any() else np.zeros(network.size)
    return Averages(means, true_energy=true_energy)


def _known(time: float) -> float | None:
    return float(time) if np.isfinite(time) else None
