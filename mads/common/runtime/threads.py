"""Kernels that release the GIL, side by side."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextvars import copy_context
from functools import lru_cache
from typing import TypeVar

import numba

Part = TypeVar("Part")
Value = TypeVar("Value")


def default_threads() -> int:
    """All cores, or $NUMBA_NUM_THREADS."""
    return int(numba.config.NUMBA_NUM_THREADS)


def in_threads(
    work: Callable[[Part], Value],
    parts: Sequence[Part],
    threads: int | None = None,
    stop: Callable[[], None] = lambda: None,
) -> list[Value]:
    """The result for each part. The `work` must not call this function with several threads itself.

    After a fault or Ctrl-C, the parts that wait are dropped, and `stop` asks those that run to end.
    """
    threads = threads or default_threads()
    if threads == 1 or len(parts) == 1:
        return [work(part) for part in parts]
    pool = _pool(threads, os.getpid())
    jobs = [pool.submit(copy_context().run, work, part) for part in parts]
    try:
        for job in as_completed(jobs):
            job.result()
    except BaseException:
        stop()
        wait([job for job in jobs if not job.cancel()])
        raise
    return [job.result() for job in jobs]


@lru_cache(maxsize=1)
def _pool(threads: int, _process: int) -> ThreadPoolExecutor:
    """A search runs thousands of short batches, and new threads for each would cost as much. A fork needs its own."""
    return ThreadPoolExecutor(threads)
