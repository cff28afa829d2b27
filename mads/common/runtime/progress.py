"""Progress of long work. Analyses announce it, and it is shown only where the command line asks for that."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

_FIRST_LINE_SECONDS, _LONGEST_SILENCE = 5, 600
_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Announce a piece of work. Call the yielded function with each further amount done, out of `total`."""
    display = _display.get()
    if display is None:
        yield lambda amount: None
        return
    if not display.console.is_terminal:
        yield _Estimate(display.console, description, total).advance if total else lambda amount: None
        return
    identifier = display.add_task(description, total=total)
    try:
        yield lambda amount: display.advance(identifier, amount)
    finally:
        display.remove_task(identifier)


class _Estimate:
    """Stands in for a bar in a log: a line with the time left, at growing intervals."""

    def __init__(self, console: "Console", description: str, total: float) -> None:
        self._console, self._description, self._total = console, description, total
        self._done, self._began = 0.0, monotonic()
        self._due = self._began + _FIRST_LINE_SECONDS
        self._first: tuple[float, float] | None = None  # the pace counts from here, as compiling comes before

    def advance(self, amount: float) -> None:
        self._done, now = self._done + amount, monotonic()
        then, done_then = self._first = self._first or (now, self._done)
        # Work may finish in bursts, so the pace is watched for as long as the first piece took.
        if now >= max(self._due, 2 * then - self._began) and done_then < self._done < self._total:
            left = (self._total - self._done) * (now - then) / (self._done - done_then)
            line = f"{self._description}: {int(100 * self._done / self._total)}% done, about {_duration(left)} left"
            self._console.print(line, markup=False, highlight=False, soft_wrap=True)
            self._due = now + min(now - self._began, _LONGEST_SILENCE)


def _duration(seconds: float) -> str:
    for unit, length in ("years", 365.25 * 86400), ("days", 86400), ("hours", 3600), ("minutes", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(2, seconds):.0f} seconds"


@contextmanager
def stage(description: str) -> Iterator[None]:
    """A main step of a long command. Unlike a task, it leaves a line where standard error is not a terminal."""
    display = _display.get()
    if display is not None and not display.console.is_terminal:
        display.console.print(f"{description} ...", markup=False, highlight=False)
    with task(description):
        yield


@contextmanager
def shown() -> Iterator[None]:
    """Show the tasks announced inside this block on standard error."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(
        SpinnerColumn(),
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as display:
        console.show_cursor()  # Ctrl-C leaves no time to bring it back
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)
