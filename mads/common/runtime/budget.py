"""The one way to limit work. A search is charged by the clock, and sympy by its calls."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import numpy as np

from mads.common.errors import InputError

Value = TypeVar("Value")
_CALLS_PER_SECOND = 1_000_000


class OutOfTime(BaseException):
    """Ends the innermost `Budget.share`. It is no Exception, since sympy catches those."""


class Budget:
    """Long work calls `check` every few milliseconds, and keeps what it has found somewhere that outlives the call."""

    def __init__(self, seconds: float = math.inf, clock: Callable[[], float] = time.monotonic) -> None:
        if not (isinstance(seconds, int | float | np.number) and seconds > 0):
            raise InputError(f"time_limit = {seconds} leaves no time. Give a positive number of seconds.")
        self.seconds, self._clock = float(seconds), clock
        self._excused = 0.0
        self._deadline = self._now() + self.seconds

    @property
    def is_spent(self) -> bool:
        return self._now() > self._deadline

    def check(self) -> None:
        if self.is_spent:
            raise OutOfTime

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """A block that may use this part of the remaining time, and is left when that is spent."""
        outer, now = self._deadline, self._now()
        self._deadline = min(outer, now + fraction * (outer - now))
        try:
            with suppress(OutOfTime):
                yield
        finally:
            self._deadline = outer

    @contextmanager
    def excused(self) -> Iterator[None]:
        """Stops the clock, so that compiling a kernel on first use does not change the result."""
        started = self._clock()
        yield
        self._excused += self._clock() - started

    def _now(self) -> float:
        return self._clock() - self._excused


def bounded(work: Callable[..., Value], *arguments: Any, seconds: float = 2) -> Value | None:
    """`work(*arguments)`, or None if it takes too long. Do not nest.

    The clock counts Python calls, so that a slow machine derives what a fast one does.
    """
    calls = 0
    budget = Budget(seconds, lambda: calls / _CALLS_PER_SECOND)

    def count(frame: Any, event: str, argument: Any) -> None:
        nonlocal calls
        if not (calls := calls + 1) % 1000:
            budget.check()

    previous = sys.gettrace()
    with budget.share(1):
        try:
            sys.settrace(count)
            return work(*arguments)
        finally:
            sys.settrace(previous)
    return None
