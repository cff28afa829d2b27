"""Hand cells to workers until each has an outcome."""

import os
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Protocol

from mads.common.errors import ComputationError, InputError
from mads.common.sweeps.cluster import Cluster
from mads.common.sweeps.job import Job, Outcome
from mads.common.sweeps.local import InProcess, Processes

MAX_WORKERS = 1024
_LARGEST_BATCH = 1024
_CRASHED = "The process died each time that it ran this cell, perhaps for lack of memory."


class Pool(Protocol):
    crashes: tuple[type[Exception], ...]  # what a future raises when its process died

    @property
    def size(self) -> int: ...
    def submit(self, cells: Sequence[int]) -> Future[list[Outcome]]: ...
    def close(self) -> None: ...


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise InputError("A scheduler brings its own workers. Give either workers or a scheduler.")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers = {workers} is out of range. Use 1 to {MAX_WORKERS}.")


def open_pool(job: Job, cells: int, workers: int | None, scheduler: str | None) -> Pool:
    if scheduler is not None:
        return Cluster(job, scheduler)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Even one cell gets a process of its own: it may be the one that crashed last time.
    return InProcess(job) if workers == 1 else Processes(job, min(workers or cores, cells))


def outcomes(pool: Pool, cells: Sequence[int]) -> Iterator[list[Outcome]]:
    """Batches of outcomes as they arrive. The cells of a batch whose process died are tried again, one at a time."""
    waiting, suspects, deaths = deque(cells), deque[int](), Counter[int]()
    running: dict[Future[list[Outcome]], list[int]] = {}
    while waiting or suspects or running:
        size = pool.size
        while len(running) < size and (waiting or suspects):
            share = min(_LARGEST_BATCH, -(-len(waiting) // (2 * size)))
            batch = [suspects.popleft()] if suspects else [waiting.popleft() for _ in range(share)]
            running[pool.submit(batch)] = batch
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            batch = running.pop(future)
            done = _result(pool, future)
            if done is not None:
                waiting.extendleft(reversed(batch[len(done) :]))
                yield done
                continue
            deaths.update(batch if len(batch) == 1 else ())
            if deaths[batch[0]] < 2:
                suspects.extend(batch)
            else:
                yield [Outcome(batch[0], "crashed", _CRASHED, {})]


def _result(pool: Pool, future: Future[list[Outcome]]) -> list[Outcome] | None:
    """None if the process died."""
    try:
        return future.result()
    except pool.crashes:
        return None
    except ComputationError:
        raise
    except Exception as error:  # a cell's own errors are in its outcome, so this one is the cluster's
        raise ComputationError(
            f"The workers cannot go on ({type(error).__name__}: {error}). Check that the scheduler runs and that each "
            "worker has mads-hopfield. Then rerun the sweep to resume."
        ) from None
