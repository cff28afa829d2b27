"""Thermodynamics and passage times."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from hopfield.common.results import provenance_of
from hopfield.landscapes.sampling import MAX_SAMPLES
from hopfield.networks.files import NetworkSource, load, load_pairwise
from hopfield.networks.generators import random_spins, random_stream
from hopfield.networks.network import Network
from hopfield.networks.regulatory.network import refuse_regulatory
from hopfield.temperature.curves import ThermalCurves
from hopfield.temperature.exact import AllStates
from hopfield.temperature.result import Thermal
from hopfield.temperature.sampled import sampled_thermal
from mads.common.arguments import check_count, check_range
from mads.common.runtime import progress

MOST_TEMPERATURES = 1000
_FEWEST_SAMPLES = 200  # ten in each batch


def thermal(
    network: NetworkSource, temperature: float, *, times: bool = True, samples: int | None = None, seed: int = 0
) -> Thermal:
    """Thermodynamics, each minimum's weight, the relaxation time and passage times, at one temperature.

    Args:
        network: A network, or anything that `load` takes.
        temperature: T, in the units of the weights. An agent plays + with probability 1/(1 + exp(-2 f/T)).
        times: Whether to find the times too. They are exact up to 14 agents.
        samples: Estimate from this many states, instead of from all.
        seed: For those samples.

    >>> round(thermal([[0, 1], [1, 0]], 1).mean_energy, 6)  # -tanh(1)
    -0.761594
    """
    _check_temperature(temperature)
    network = load(network)
    refuse_regulatory(network, "A temperature")
    return _solver(network, times, samples, seed)(float(temperature))


def thermal_curves(
    network: NetworkSource,
    temperatures: Sequence[float] | np.ndarray | None = None,
    *,
    times: bool = True,
    samples: int | None = None,
    seed: int = 0,
) -> ThermalCurves:
    """`thermal` over a range of temperatures. A learned network is set beside the one that it learned from.

    Args:
        network: A network, or anything that `load` takes.
        temperatures: [temperature]. By default, from a sixth of a typical local field to three times that field.
        times: Whether to find the times too. Sampled curves leave them out.
        samples: Estimate from this many states at each temperature, instead of from all.
        seed: For those samples.
    """
    network = load(network)
    refuse_regulatory(network, "A temperature")
    listed = _suitable_temperatures(network) if temperatures is None else np.ravel(temperatures).tolist()
    check_count("temperatures", len(listed), MOST_TEMPERATURES)
    for temperature in listed:
        _check_temperature(temperature)
    listed, sides = sorted(set(map(float, listed))), []
    for side in filter(None, (network, network.original)):
        solver, points = _solver(side, times and samples is None, samples, seed), []
        with progress.task("Temperatures", len(listed)) as advance:
            for temperature in listed:
                points.append(solver(temperature))
                advance(1)
        sides.append(tuple(points))
    settings = {"temperatures": ", ".join(f"{temperature:.6g}" for temperature in listed), "samples": samples}
    provenance = provenance_of(network, settings, seed=None if samples is None else seed)
    return ThermalCurves(network, sides[0], sides[1] if network.original else (), provenance)


def _solver(network: Network, times: bool, samples: int | None, seed: int) -> Callable[[float], Thermal]:
    if samples is None:
        return AllStates(network, times)
    samples = check_count("samples", samples, MAX_SAMPLES, least=_FEWEST_SAMPLES)
    network = load_pairwise(network, "Sampling at a temperature")
    return partial(sampled_thermal, network, samples=samples, seed=seed, times=times)


def _check_temperature(temperature: Any) -> None:
    check_range("The temperature", temperature, 1e-100, 1e100)


def _suitable_temperatures(network: Network) -> list[float]:
    """From where nearly every agent follows its local field to where it hardly matters. Large networks get fewer."""
    states = random_spins(random_stream(0), 200, network.size)
    fields = [
        np.sqrt(np.mean((side.margins(states) * float(side.unit)) ** 2)) or 1 for side in (network.truth, network)
    ]
    count = 24 if network.size <= 12 else 12
    return [float(f"{value:.3g}") for value in np.geomspace(min(fields) / 6, 3 * max(fields), count)]
