"""The time that a search may take."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mads.common.errors import InputError


class OutOfTime(Exception):
    """Ends the innermost `Budget.share`."""


class Budget:
    """Long work calls `check` every few milliseconds, and keeps what it has found somewhere that outlives the call."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._excused = 0.0
        self._deadline = self._now() + seconds

    def check(self) -> None:
        if self._now() > self._deadline:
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
        started = time.monotonic()
        yield
        self._excused += time.monotonic() - started

    def _now(self) -> float:
        return time.monotonic() - self._excused


def check_time_limit(seconds: float) -> None:
    if not seconds > 0:
        raise InputError(f"time_limit = {seconds:g} leaves no time. Give a positive number of seconds.")
