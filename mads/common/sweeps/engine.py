"""Run a job from start, or from where it stopped, to its files."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeAlias

import numpy as np

from mads.common.errors import ComputationError, InputError
from mads.common.files import seals
from mads.common.files.cache import cache_folder
from mads.common.files.outputs import check_output, restart_clock
from mads.common.files.reading import FIGURE_SUFFIXES
from mads.common.runtime import progress
from mads.common.sweeps import dispatch, storage
from mads.common.sweeps.collection import Collection
from mads.common.sweeps.job import RETRIED, Job, work_named
from mads.common.sweeps.journal import Journal
from mads.common.sweeps.result import DATA_SUFFIXES, Sweep, open_sweep
from mads.common.wording import counted

Outputs: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def run(
    job: Job,
    output: Outputs = (),
    plot: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> Sweep:
    """Compute each cell that no earlier run of the same job has, and write the files, with `plot` in the figures.

    Progress is kept beside the first file, or in the cache folder if there is none, until all are written.
    """
    paths = [Path(output)] if isinstance(output, str | os.PathLike) else list(map(Path, output))
    dispatch.check_workers(workers, scheduler)
    work = work_named(job.fingerprint())
    for path in paths:
        check_output(path, DATA_SUFFIXES + FIGURE_SUFFIXES, force=force, work=work)
    _check(job, paths, plot)
    journal = Journal(paths[0].parent if paths else cache_folder() / "sweeps", job.fingerprint())
    sweep = _finished_before(work, paths) or _compute(job, journal, workers, scheduler)
    for path in sorted(paths, key=_is_figure):  # the data first, in case a figure cannot be drawn
        if _is_figure(path) and not all(map(_is_figure, paths)):
            restart_clock()  # the work is saved, so this figure is cheap to draw again
        sweep.save(path, plot, force=force)
    if _is_final(sweep):
        journal.discard()
    return sweep


def _is_figure(path: Path) -> bool:
    return path.suffix.lower() in FIGURE_SUFFIXES


def _is_final(sweep: Sweep) -> bool:
    return not np.isin(sweep["status"], RETRIED).any()


def _check(job: Job, paths: Sequence[Path], plot: str | None) -> None:
    for name in (*storage.OUTCOME, *storage.CSV_RECORD):
        if name in job.grid.axes:
            raise InputError(f"A sweep's results use the name '{name}' themselves. Rename the parameter.")
    if any(map(_is_figure, paths)):
        from mads.common.sweeps.plots import drawn_axes

        drawn_axes(dict(zip(job.grid.axes, job.grid.shape, strict=True)))
    elif plot is not None:
        raise InputError(f"There is no figure in which to plot '{plot}'. Name one, as in -o map.png.")


def _finished_before(work: str, paths: Sequence[Path]) -> Sweep | None:
    """Only an untouched file is trusted to hold the job's numbers."""
    for path in paths:
        holds_job = path.suffix.lower() == ".nc" and path.exists() and seals.work_in(path) == work
        sweep = open_sweep(path) if holds_job else None
        if sweep is not None and _is_final(sweep):
            with progress.stage(f"Using the finished sweep in {path}"):
                return sweep
    return None


def _compute(job: Job, journal: Journal, workers: int | None, scheduler: str | None) -> Sweep:
    collection = Collection(job)
    for outcome in journal.read():
        collection.add(outcome)
    cells = np.flatnonzero(np.isin(collection.status, ("", *RETRIED))).tolist()
    if cells:
        kept = f", beside {job.grid.size - len(cells):,} from an earlier run" if len(cells) < job.grid.size else ""
        with (
            closing(dispatch.open_pool(job, len(cells), workers, scheduler)) as pool,
            progress.stage(f"Sweeping {counted(len(cells), 'cell')}{kept}"),
        ):
            _collect(pool, cells, journal, collection)
    if "done" not in collection.status:
        journal.discard()
        fault = InputError if np.isin(collection.status, ("invalid", "refused")).all() else ComputationError
        raise fault(f"No cell could be computed. The first says: {collection.message[0]}")
    return Sweep(collection.dataset())


def _collect(pool: dispatch.Pool, cells: Sequence[int], journal: Journal, collection: Collection) -> None:
    with progress.task("Cells", len(cells)) as advanced:
        for batch in dispatch.outcomes(pool, cells):
            journal.append(batch)
            for outcome in batch:
                collection.add(outcome)
            advanced(len(batch))
