"""Analyses of networks over a grid. The engine is `mads.common.sweeps`."""

from collections.abc import Mapping
from typing import Any

from hopfield.landscapes.chains.absorption import TOLERANCE
from hopfield.networks.files import load
from hopfield.networks.formats.documents import as_text
from hopfield.networks.generators import KINDS
from hopfield.networks.network import Network
from hopfield.studies.cells import ANALYSES, Cells
from mads.common.arguments import check_choice
from mads.common.errors import InputError
from mads.common.provenance import Provenance
from mads.common.sweeps import engine
from mads.common.sweeps.grid import Grid
from mads.common.sweeps.job import Job, checked_options
from mads.common.sweeps.result import Sweep
from mads.common.sweeps.result import open_sweep as open_sweep

_TYPES: dict[str, type] = {
    **dict.fromkeys(
        ("agents", "modules", "memories", "samples", "relaxations", "steps", "increments", "order", "seed"), int
    ),
    **dict.fromkeys(("degree", "coupling", "rate", "probability", "temperature", "noise", "within"), float),
    **dict.fromkeys(("update", "ties", "protocol", "reading", "storage"), str),
}


def sweep(
    network: Any,
    analysis: str,
    vary: Mapping[str, Any],
    *,
    seed: int = 0,
    output: engine.Outputs = (),
    plot: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    **options: Any,
) -> Sweep:
    """Run "landscape", "minima", "learn", "thermal" or "recall" in every cell of a grid.

    `network` is a network, anything that `load` takes, or a kind of random network: "games", "asymmetric", "gaussian",
    "sparse", "modular" or "hebbian". A kind needs `agents`, and each seed draws another network of it. `vary` maps
    "seed", or options of the analysis or the kind, to sequences or to text such as "0:49". `output` names files to
    write. The work goes to `workers` processes, by default one a core, or to the dask.distributed cluster at
    `scheduler`. An interrupted sweep resumes when repeated. `force` replaces an output that holds other work.

    >>> sweep("games", "minima", {"seed": "0:2"}, agents=2, workers=1)["minima"].values
    array([2., 2., 2.])
    """
    check_choice("analysis", analysis, ANALYSES)
    is_kind = isinstance(network, str) and network in KINDS
    subject = network if is_kind or isinstance(network, Network) else load(network)
    shape = dict.fromkeys(("agents", *KINDS[network][1]) if is_kind else ())
    chosen = checked_options(analysis, {**shape, **ANALYSES[analysis][1]}, options)
    grid = Grid(vary, {name: _TYPES[name] for name in (*chosen, "seed") if name in _TYPES})
    grid.refuse_fixed([*options, *["seed"] * (seed != 0)])
    if is_kind and chosen["agents"] is None and "agents" not in grid.axes:
        raise InputError("The size of the networks is missing. Give it, as in --agents 16, or vary it.")
    sampled = analysis == "learn" or chosen.get("samples") is not None or "samples" in grid.axes
    fixed = {name: value for name, value in chosen.items() if value is not None and name not in grid.axes}
    tolerances = {} if analysis == "minima" else {"unplaced probability": TOLERANCE}
    tolerances |= {} if is_kind else subject.rounding.tolerances()
    job = Job(
        compute=Cells(subject, analysis, {**chosen, "seed": seed}),
        grid=grid,
        title=f"Random networks ({network})" if is_kind else subject.title or "Network",
        analysis=analysis,
        nature="sampled" if sampled else "numerical" if analysis == "thermal" else "exact",
        provenance=Provenance(fixed, tolerances, None if "seed" in grid.axes else seed),
        settings=fixed,
        source=network if is_kind else as_text(subject),
    )
    return engine.run(job, output, plot, workers, scheduler, force)
