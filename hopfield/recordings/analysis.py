"""Energy landscape analysis (Ezaki et al. 2017): the minima of a fit, and how the data move among their basins."""

from typing import Any

import numpy as np

from hopfield.landscapes.barriers import Barriers, barriers
from hopfield.landscapes.basins import assemble
from hopfield.landscapes.chains.choice import chain_of
from hopfield.landscapes.listing import numbering_order, over_states
from hopfield.networks.network import Network
from hopfield.networks.states import as_patterns, spell
from hopfield.recordings.bootstrap import bootstrap, suitable_draw, suitable_resamples
from hopfield.recordings.fitting import EXACT_UNITS, fit, probabilities
from hopfield.recordings.movements import count_movements
from hopfield.recordings.reading.options import Data
from hopfield.recordings.recording import Recording
from hopfield.recordings.result import Basin, DataLandscape
from hopfield.updates.rules import UpdateRule
from hopfield.updates.runs import relax
from mads.common.arguments import check_count, check_keywords, check_range
from mads.common.errors import InputError
from mads.common.frozen import read_only
from mads.common.provenance import Provenance
from mads.common.runtime import progress

_STEEPEST = UpdateRule("steepest")


def data_landscape(
    data: Data,
    *,
    merge: float = 0,
    resamples: int | None = None,
    block: int | None = None,
    seed: int = 0,
    **fitting: Any,
) -> DataLandscape:
    """Fit the pairwise model, and find its minima, their basins, and the data's occupancy, dwell times and transitions.

    Args:
        data: As in `fit`.
        merge: A minimum whose barrier is lower than this joins its neighbour.
        resamples: Fits in the bootstrap. By default 200, or fewer beyond 16 units.
        block: Draw blocks of so many observations. By default, ten or more subjects are drawn whole, and otherwise
            blocks three times as long as the units remember.
        seed: For those draws.
        fitting: Other keywords of `fit`.
    """
    check_keywords(fitting, fit)
    check_range("The barrier below which minima merge", merge, 0, 1e100)
    with progress.stage("Fitting the pairwise model"):
        fitted = fit(data, **fitting)
    network, recording = fitted.network, fitted.recording
    resamples = check_count("resamples", suitable_resamples(fitted) if resamples is None else resamples, 10**5, least=0)
    if block is None:
        block = suitable_draw(recording)
    else:
        block = check_count("observations in a block", block, max(fitted.observations // 2, 1))
    if merge and network.size > EXACT_UNITS:
        raise InputError(f"Merging needs the barriers, which stop at {EXACT_UNITS} units here. Leave out --merge.")

    with progress.stage("Finding minima and basins"):
        patterns, places = recording.tally
        ends = patterns.copy()
        relax(network, _STEEPEST, ends, seed)
        tree = barriers(network) if network.size <= EXACT_UNITS else None
        minima = as_patterns([minimum.state for minimum in tree.minima], network.size) if tree else _met(network, ends)
        homes = _homes(tree, minima, merge) if tree else np.arange(len(minima))
        kept, basin_of_minimum = np.unique(homes, return_inverse=True)
        basin_of_end = dict(zip(spell(minima), basin_of_minimum.tolist(), strict=True))
        basins = np.array([basin_of_end[end] for end in spell(ends)])[places]
        table = _described(network, minima, homes) | _time_spent(basins, recording, len(kept))
        if tree:
            table |= {name: np.bincount(basin_of_minimum, shares).tolist() for name, shares in _shares(network).items()}
    resampled = None
    if resamples:
        with progress.stage("Resampling the data"):
            resampled = bootstrap(fitted, minima[kept], basins, resamples, block, seed)
        table["support"], table["support_nearby"] = resampled.support.tolist(), resampled.support_nearby.tolist()
        table["occupancy_interval"] = list(map(tuple, resampled.occupancy_intervals.tolist()))

    listed = tuple(Basin(**dict(zip(table, row, strict=True))) for row in zip(*table.values(), strict=True))
    settings = {**fitted.provenance.parameters, "merge": merge, "resamples": resamples}
    if resamples and block:
        settings["block"] = block
    provenance = Provenance(settings, fitted.provenance.tolerances, seed)
    return DataLandscape(fitted, listed, read_only(basins), tree, resampled, provenance)


def _described(network: Network, minima: np.ndarray, homes: np.ndarray) -> dict[str, Any]:
    """The fields of `Basin` that say which minimum it is, for those that stay."""
    kept, names = np.unique(homes), np.array(network.names)
    merged: dict[int, list[int]] = {home: [] for home in kept.tolist()}
    for position in np.flatnonzero(homes != np.arange(len(homes))).tolist():
        merged[homes[position]].append(position + 1)
    return {
        "number": (kept + 1).tolist(),
        "state": spell(minima[kept]),
        "active": [tuple(names[state > 0].tolist()) for state in minima[kept]],
        "energy": over_states(network.energies, minima[kept]).tolist(),
        "merged": list(map(tuple, merged.values())),
    }


def _time_spent(basins: np.ndarray, recording: Recording, count: int) -> dict[str, Any]:
    """The fields of `Basin` that say how the data dwell in it."""
    pooled = count_movements(basins, recording.follows, np.zeros(len(basins), int), count)
    table = {"occupancy": pooled.occupancy[0].tolist()}
    if recording.ordered:
        table["visits"] = pooled.visits[0].tolist()
        table["dwell_time"] = [None if np.isnan(time) else time for time in pooled.dwell_time[0].tolist()]
    return table


def _met(network: Network, ends: np.ndarray) -> np.ndarray:
    """The distinct minima among the `ends` of the data's descents, in the order of their numbers."""
    minima = np.unique(ends, axis=0)
    return minima[numbering_order(minima, over_states(network.levels, minima))]


def _homes(tree: Barriers, minima: np.ndarray, merge: float) -> np.ndarray:
    """For each minimum, the one that stands for it: of those that stay and lie behind its saddle, the nearest."""
    homes, pools = np.arange(len(minima)), {k: [k] for k in range(len(minima))}
    for deep, shallow, _, barrier, _ in tree.merges:
        joining = pools.pop(shallow)
        if barrier < merge:
            deeper = [k for k in pools[deep] if k < shallow]
            homes[homes == shallow] = min(deeper, key=lambda k: (np.count_nonzero(minima[k] != minima[shallow]), k))
            joining.remove(shallow)
        pools[deep] += joining
    return homes


def _shares(network: Network) -> dict[str, np.ndarray]:
    """By minimum, the shares of all patterns and of the model's probability that steepest descent brings there."""
    chain = chain_of(network, _STEEPEST, halved=False)
    sizes = chain.basins()[0]
    order = assemble(network, _STEEPEST, chain, None, 0.0, basin=sizes.tolist())[1]
    return {"basin": sizes[order], "weight": chain.basins(probabilities(network))[0][order]}
