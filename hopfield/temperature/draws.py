"""Seeded observations of a network at a temperature, such as those of a fit to data."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from hopfield.common.machine import require_memory
from hopfield.common.results import NetworkResult, provenance_of
from hopfield.energy.kinds import energy_of
from hopfield.networks.files import NetworkSource, load_pairwise
from hopfield.networks.generators import random_stream
from hopfield.networks.network import Network
from hopfield.networks.states import decode, spell
from hopfield.temperature import kinetics
from hopfield.temperature.boltzmann import boltzmann
from hopfield.temperature.populations import BATCHES, annealed, settled
from hopfield.updates.glauber import equilibrate, record_run, sharpness_at
from mads.common.arguments import check_count, check_range
from mads.common.errors import ComputationError, InputError
from mads.common.provenance import Provenance
from mads.common.runtime import progress
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd

MOST_SUMMED_AGENTS = 24  # whose probabilities take 130 MB
MOST_AGENTS = 500  # as many as a fit has. Their populations anneal in a minute or so
MOST_OBSERVATIONS = 10**8
_MOST_STEPS = 10**10  # some minutes
_SMALLEST_BATCH = 100  # states, for a population to hold the rarer basins too
_PARTING_SWEEPS = 20  # after which the copies of one state in a population have gone their own ways


@dataclass(frozen=True, eq=False, repr=False)
class Draws(NetworkResult):
    """`spins` is [subject, observation, unit]. Observations lie so many `steps` apart, or are independent if None."""

    network: Network
    spins: np.ndarray = field(repr=False)
    steps: int | None
    method: str
    provenance: Provenance

    status = Status.sampled
    described_in = "hopfield.text.temperature.draws"
    json_keys = ("names", "states")

    @property
    def states(self) -> tuple[tuple[str, ...], ...]:
        """As text, by subject."""
        return tuple(map(spell, self.spins))

    def __repr__(self) -> str:
        return "<Draws: {} x {} observations of {} units>".format(*self.spins.shape)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each observation, as `fit` reads it: its subject, its time, and 1 or 0 for each unit."""
        import pandas as pd

        table = pd.DataFrame((self.spins > 0).astype(np.int8).reshape(-1, self.network.size), columns=self.names)
        subjects, times = np.indices(self.spins.shape[:2]).reshape(2, -1) + 1
        table.insert(0, "time", times, allow_duplicates=True)
        table.insert(0, "subject", subjects, allow_duplicates=True)
        return table


def sample(
    network: NetworkSource,
    observations: int,
    *,
    subjects: int = 1,
    steps: int | None = None,
    temperature: float = 1,
    seed: int = 0,
) -> Draws:
    """Draw states from a network's stationary distribution, independently or as a time series.

    Args:
        network: A network, such as `fit(data).network`, or anything that `load` takes.
        observations: How many for each subject.
        subjects: How many independent series.
        steps: Observations lie so many turns of Glauber's dynamics apart, so that they dwell in basins. By default
            they are independent.
        temperature: That of a fit is 1.
        seed: For all draws.

    >>> sample([[0, 9], [9, 0]], 3, subjects=2).spins.prod(axis=2).tolist()
    [[1, 1, 1], [1, 1, 1]]
    """
    network = load_pairwise(network, "Drawing samples")
    if network.size > MOST_AGENTS:
        raise InputError(
            f"Samples are drawn from up to {MOST_AGENTS} agents, and this network has {network.size:,}. "
            "For its best state, use `hopfield solve`."
        )
    observations = check_count("observations", observations, MOST_OBSERVATIONS)
    subjects = check_count("subjects", subjects, MOST_OBSERVATIONS // observations)
    check_range("The temperature", temperature, 1e-100, 1e100)
    total = subjects * observations
    require_memory(total * (20 * network.size + 50), f"{total:,} observations", "Draw fewer.")
    provenance = provenance_of(
        network,
        {"observations": observations, "subjects": subjects, "steps": steps, "temperature": temperature},
        seed=seed,
    )
    stream = random_stream(seed, 13)
    if steps is None:
        spins, method = _independent(network, temperature, total, stream, seed)
        return Draws(network, spins.reshape(subjects, observations, -1), None, method, provenance)

    steps = check_count("steps between observations", steps, _MOST_STEPS // total)
    spins = np.empty((subjects, observations, network.size), np.int8)
    spins[:, 0], method = _independent(network, temperature, subjects, stream, seed)
    columns, sharpness = network.weights_int.T.copy(), sharpness_at(network, temperature)
    with progress.task("Drawing time series", subjects) as advance:
        for course in spins:
            record_run(columns, network.fields_int, course, sharpness, steps, stream)
            advance(1)
    return Draws(network, spins, steps, f"{method}, then Glauber dynamics", provenance)


def _independent(
    network: Network, temperature: float, count: int, stream: np.random.Generator, seed: int
) -> tuple[np.ndarray, str]:
    """States [draw, unit], and the method's name."""
    if network.symmetric and network.size <= MOST_SUMMED_AGENTS:
        energy = energy_of(network)
        chances = boltzmann(energy, temperature, energy.lowest_level(), halved=False)[1]
    elif network.size <= kinetics.MAX_AGENTS:
        chances = kinetics.kinetics(network, temperature, np.empty(0, np.int64)).distribution
    else:
        return _from_populations(network, temperature, count, stream, seed)
    codes = stream.choice(len(chances), count, p=chances)
    return decode(codes, network.size), "draws from the probabilities of all states"


def _from_populations(
    network: Network, temperature: float, count: int, stream: np.random.Generator, seed: int
) -> tuple[np.ndarray, str]:
    batch = max(-(-count // BATCHES), _SMALLEST_BATCH)
    drawn = (annealed if network.symmetric else settled)(network, temperature, batch, seed)
    if not drawn.converged:
        raise ComputationError(
            f"At temperature {temperature:g} the runs do not reach equilibrium, so their states would misrepresent "
            "the network. Choose a higher temperature, or draw more subjects."
        )
    batches = stream.choice(BATCHES, count, p=softmax(drawn.log_partitions))
    spins = drawn.spins[batches, stream.integers(batch, size=count)]
    columns, sharpness = network.weights_int.T.copy(), np.array([sharpness_at(network, temperature)])
    equilibrate(columns, network.fields_int, spins, sharpness, _PARTING_SWEEPS * network.size, stream)
    return spins, "population annealing" if network.symmetric else "long runs from random starts"
