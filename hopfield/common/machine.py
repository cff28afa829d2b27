"""The cores and memory at hand."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import TypeVar

import numba

from mads.common.errors import InputError, MemoryShortage
from mads.common.runtime import progress

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def in_parallel(
    work: Callable[[Item], Outcome], items: Sequence[Item], description: str, stop: Event | None = None
) -> Iterator[Outcome]:
    """`map` on $NUMBA_NUM_THREADS threads, with progress.

    Ctrl-C waits for the items under way. So keep each one short, or have it watch `stop`, which is then set.
    """
    if len(items) == 1:
        yield work(items[0])
        return
    pool = ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS)
    try:
        with progress.task(description, len(items)) as advance:
            for outcome in pool.map(work, items):
                advance(1)
                yield outcome
    finally:
        if stop:
            stop.set()
        pool.shutdown(cancel_futures=True)


def spans(total: int, length: int) -> list[tuple[int, int]]:
    """Cut range(total) into (start, stop) pieces of at most `length`."""
    return [(start, min(start + length, total)) for start in range(0, total, length)]


def memory_budget() -> float:
    """The bytes that one analysis may use: $HOPFIELD_MEMORY_GB, or four fifths of the machine's memory."""
    setting = os.environ.get("HOPFIELD_MEMORY_GB")
    if setting:
        if not setting.replace(".", "", 1).isdecimal():
            raise InputError(f"HOPFIELD_MEMORY_GB is {setting!r}. Set it to a number of gigabytes, such as 16.")
        return float(setting) * 1e9
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else 8 * 10**9
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    if limit.isdecimal():
        installed = min(installed, int(limit))
    return 0.8 * installed


def require_memory(needed: int, job: str, remedy: str) -> None:
    budget = memory_budget()
    if needed > budget:
        shortage = f"{job} would need {in_bytes(needed)} of memory, and {in_bytes(budget)} is at hand."
        raise MemoryShortage(f"{shortage} {remedy}")


def in_bytes(amount: float) -> str:
    for power, unit in enumerate(("MB", "GB", "TB", "PB", "EB"), start=2):
        if amount < 1000 ** (power + 1):
            return f"{amount / 1000**power:.3g} {unit}"
    return f"about 10^{math.floor(math.log10(amount))} bytes"
