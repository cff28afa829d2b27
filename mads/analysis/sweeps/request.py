"""`mads.sweep`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from mads.analysis.states.starts import log_start
from mads.analysis.sweeps.builders import Built, arguments_of, kind_of
from mads.analysis.sweeps.cells import Cells
from mads.analysis.sweeps.quantities import ANALYSES, DIMENSIONS, Start
from mads.common.errors import InputError, suggest
from mads.common.provenance import Provenance
from mads.common.sweeps import engine
from mads.common.sweeps.grid import Grid
from mads.common.sweeps.job import Job, checked_options
from mads.common.sweeps.result import Sweep
from mads.models.builders.catalogue import BUILT_IN
from mads.models.expressions.parameters import resolve
from mads.models.expressions.parsing import exact, written
from mads.models.formats.file_text import model_text
from mads.models.loading import ModelLike, load, sizes_of
from mads.models.spec.model import Model
from mads.models.spec.settings import may_be_setting


def sweep(
    model: ModelLike | Callable[..., Model],
    analysis: str,
    vary: Mapping[str, Any],
    *,
    parameters: Mapping[str, Any] | None = None,
    start: Start | None = None,
    seed: int = 0,
    output: engine.Outputs = (),
    plot: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    **options: Any,
) -> Sweep:
    """Run "simulate", "lyapunov", "behaviour", "fixed-points", "learn" or "measures" in every cell of a grid.

    `vary` maps names to values, given as sequences or as text such as "0:1:11". A name is a parameter, "rule", an
    option of the analysis, "seed", "start" (the number of a random start), a variable's start, or a starting
    probability such as "X[R]". If `model` is a built-in's name, its sizes can vary too. It may also be a function that
    builds the model, whose arguments then come from `vary` and `parameters`.
    `output` names files to write. The work goes to `workers` processes, by
    default one a core, or to the dask.distributed cluster at `scheduler`. An interrupted sweep resumes when repeated.
    Only with `force` is a file replaced that holds edits, other content or another sweep.

    >>> sweep("single-agent", "lyapunov", {"alpha": [0.1, 0.3]}, until=50, workers=1)["exponent"].values.round(6)
    array([-0.1, -0.3])
    """
    if analysis not in ANALYSES:
        raise InputError(f"There is no analysis '{analysis}'. {suggest(str(analysis), ANALYSES)}")
    parameters, start, (record, nature) = dict(parameters or {}), dict(start or {}), ANALYSES[analysis]
    if analysis != "learn" and "rule" in options:
        parameters["rule"] = options.pop("rule")
    if not isinstance(vary, Mapping):
        raise InputError('vary maps names to values. Write it as {"alpha": [0.1, 0.2]}.')
    shapes: Built | None = None
    if callable(model):
        sizes = {name: kind_of(name, vary[name]) for name in arguments_of(model) if name in vary}
        axes = Grid({name: vary[name] for name in sizes}, sizes).axes if sizes else {}
        base = (shapes := Built.by(model, axes, parameters)).first
    else:
        base, defaults = (
            load(model, **parameters),
            sizes_of(model) if isinstance(model, str) and model in BUILT_IN else {},
        )
        sizes = {name: float if isinstance(default, float) else int for name, default in defaults.items()}
    own: dict[str, type] = dict.fromkeys(base.parameters, float) | sizes
    settings = [
        name for name in vary if may_be_setting(name) and name not in own and (name, analysis) != ("rule", "learn")
    ]
    words = {name for name in settings if name.partition("_")[0] in ("rule", "time")}
    own |= {name: str if name in words else float for name in settings}
    chosen = checked_options(analysis, record.__kwdefaults__ or {}, options)
    kinds = {name: type(default) for name, default in (record.__kwdefaults__ or {}).items()} | {"seed": int}
    if analysis != "fixed-points":
        kinds |= {"start": int} | dict.fromkeys((*base.labels[: base.offsets[-1]], *base.variable_names), float)
    elif start:
        raise InputError("Fixed points do not depend on a start. Leave it out.")
    grid = Grid(vary, own | kinds | own)
    grid.refuse_fixed([*parameters, *(options.keys() - own), *["seed"] * (seed != 0 and "seed" not in own)])
    if base.is_numeric:
        log_start(base, seed, start)  # a faulty start is refused here, and not in every cell
    varied = tuple(name for name in grid.axes if name in own)
    fixed = {name: value for name, value in chosen.items() if name not in grid.axes or name in own}
    tolerances = {"integration": fixed.pop("tolerance")} if "tolerance" in fixed else {}
    tolerances |= base.rounding.tolerances()
    base.with_parameters(**dict.fromkeys(set(settings) - words))  # refuses a rate of an agent that does not exist
    values = _fixed_values(base, set(varied) - sizes.keys() - words)
    cells: Model | Callable[..., Model] = shapes or base
    if resized := not sizes.keys().isdisjoint(varied):  # the defaults, and the title, then change with the size
        values = {}
    if shapes:
        source = shapes.digest
    elif resized:
        # A formula's value may change with the size too, so the record holds the formula.
        given = {
            name: base.parameters[name] if name not in sizes else exact(parameters[name], name)
            for name in parameters
            if name in {*base.parameters, *sizes}
        }
        values = {name: None if value.free_symbols else float(value) for name, value in given.items()}
        source = "\n".join([str(model), *(f"{name} = {written(given[name])}" for name in sorted(given))])
        source += "".join(f"\n{name} = {parameters[name]}" for name in sorted(parameters.keys() - given.keys()))
        cells = partial(load, str(model), **parameters)
    else:
        source = model_text(base)
    job = Job(
        compute=Cells(cells, varied, analysis, chosen, start, seed),
        grid=grid,
        title=getattr(model, "__name__", str(model)) if resized else base.title or "Model",
        analysis=analysis,
        nature=nature,
        provenance=Provenance(values, tolerances, None if "seed" in grid.axes and "seed" not in own else seed),
        settings=fixed
        | {f"start of {name}": ", ".join(map(str, np.atleast_1d(entries))) for name, entries in start.items()},
        source=source,
        dimensions=DIMENSIONS,
    )
    return engine.run(job, output, plot, workers, scheduler, force)


def _fixed_values(model: Model, varied: set[str]) -> dict[str, float | None]:
    """None for a parameter that varies, or is defined by one that does."""
    values = resolve({**model.parameters, **dict.fromkeys(varied)})
    return {name.name: None if value.free_symbols else float(value) for name, value in values.items()}
