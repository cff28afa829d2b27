"""Energy landscape analysis (Ezaki et al. 2017): the minima of a fit, and how the data move among their basins."""

from typing import Any

import numpy as np

from hopfield.landscapes.barriers import Barriers, barriers
from hopfield.landscapes.basins import assemble
from hopfield.landscapes.chains.choice import chain_of
from hopfield.landscapes.listing import numbering_order, over_states
from hopfield.networks.network import Network
from hopfield.networks.states import as_patterns, spell
from hopfield.recordings.bootstrap import bootstrap, suitable_block, suitable_resamples
from hopfield.recordings.fitting import EXACT_UNITS, fit, probabilities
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
    data: Any,
    *,
    merge: float = 0,
    resamples: int | None = None,
    block: int | None = None,
    seed: int = 0,
    **fitting: Any,
) -> DataLandscape:
    """Fit the pairwise model, and find its minima, their basins, and the data's occupancy, dwell times and transitions.

    Args:
        data: As in `fit`, which also takes the other keywords.
        merge: A minimum whose barrier is lower than this joins its neighbour.
        resamples: Fits in the block bootstrap, which `seed` draws. By default 200, or fewer beyond 16 units.
        block: The length of its blocks. By default, three times as long as the units remember.
    """
    check_keywords(fitting, fit)
    check_range("The barrier below which minima merge", merge, 0, 1e100)
    with progress.stage("Fitting the pairwise model"):
        fitted = fit(data, **fitting)
    network, recording = fitted.network, fitted.recording
    resamples = check_count("resamples", suitable_resamples(fitted) if resamples is None else resamples, 10**5, least=0)
    block = suitable_block(recording.spins) if block is None else block
    block = check_count("observations in a block", block, max(len(recording.spins) // 2, 1))
    if merge and network.size > EXACT_UNITS:
        raise InputError(f"Merging needs the barriers, which stop at {EXACT_UNITS} units here. Leave out --merge.")
    with progress.stage("Finding minima and basins"):
        patterns, places = recording.tally
        relax(network, _STEEPEST, ends := patterns.copy(), seed)
        tree = barriers(network) if network.size <= EXACT_UNITS else None
        minima = as_patterns([minimum.state for minimum in tree.minima], network.size) if tree else _met(network, ends)
        homes = _homes(tree, minima, merge) if tree else np.arange(len(minima))
        kept, groups = np.unique(homes, return_inverse=True)
        group_of = dict(zip(spell(minima), groups.tolist(), strict=True))
        sequence = np.array([group_of[end] for end in spell(ends)])[places]
        columns = _movements(sequence, recording.starts, len(kept))
        if tree:
            columns |= {name: np.bincount(groups, shares) for name, shares in _basins(network).items()}
    doubt = None
    if resamples:
        with progress.stage("Resampling the data"):
            doubt = bootstrap(fitted, minima[kept], sequence, resamples, block, seed)
        columns |= {"support": doubt.support, "support_nearby": doubt.support_nearby}
        columns["occupancy_interval"] = doubt.occupancy_intervals
    table: dict[str, Any] = {
        "number": (kept + 1).tolist(),
        "state": spell(minima[kept]),
        "active": [tuple(name for name, on in zip(network.names, row > 0, strict=True) if on) for row in minima[kept]],
        "energy": over_states(network.energies, minima[kept]).tolist(),
        "merged": [tuple((np.flatnonzero(homes == home)[1:] + 1).tolist()) for home in kept]
        if merge
        else [()] * len(kept),
        **{name: values.tolist() for name, values in columns.items()},
    }
    basins = tuple(Basin(**dict(zip(table, row, strict=True))) for row in zip(*table.values(), strict=True))
    settings = {**fitted.provenance.parameters, "merge": merge, "resamples": resamples, "block": block}
    provenance = Provenance(settings, fitted.provenance.tolerances, seed)
    return DataLandscape(fitted, basins, read_only(kept[sequence] + 1), tree, doubt, provenance)


def _met(network: Network, ends: np.ndarray) -> np.ndarray:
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


def _basins(network: Network) -> dict[str, np.ndarray]:
    """By minimum, the shares of all patterns and of the model's probability that steepest descent brings there."""
    chain = chain_of(network, _STEEPEST, halved=False)
    sizes = chain.basins()[0]
    order = assemble(network, _STEEPEST, chain, None, 0.0, basin=sizes.tolist())[1]
    return {"basin": sizes[order], "weight": chain.basins(probabilities(network))[0][order]}


def _movements(sequence: np.ndarray, starts: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """A visit begins wherever the basin changes, and with each session."""
    begins = np.diff(sequence, prepend=-1) != 0
    begins[starts] = True
    stays, visits = np.bincount(sequence, minlength=count), np.bincount(sequence[begins], minlength=count)
    dwell = np.where(visits > 0, stays / np.maximum(visits, 1), np.array(None))
    return {"occupancy": stays / len(sequence), "visits": visits, "dwell_time": dwell}
