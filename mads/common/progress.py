"""Progress of long work. Analyses announce it, and it is shown only where the command line asks for that."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Announce a piece of work. Call the yielded function with each further amount done, out of `total`."""
    display = _display.get()
    if display is None:
        yield lambda amount: None
        return
    identifier = display.add_task(description, total=total)
    try:
        yield lambda amount: display.advance(identifier, amount)
    finally:
        display.remove_task(identifier)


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
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)
