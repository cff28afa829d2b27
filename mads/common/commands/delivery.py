"""Handing a finished result to the user. An output that fails takes neither the result nor another output with it."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from mads.common.commands.cli import note
from mads.common.errors import ComputationError, InputError
from mads.common.runtime import progress


def hand_over(outputs: Iterable[Path], write: Callable[[Path], object], print_result: Callable[[], object]) -> None:
    """Write each output and print the result. Only then is a failure raised."""
    failures: list[Exception] = []
    for output in outputs:
        try:
            with progress.shown():
                write(output)
        except InputError as error:
            failures.append(InputError(f"{error}{_written_elsewhere(output, write)}"))
        except (ComputationError, MemoryError) as error:
            failures.append(ComputationError(f"Cannot make {output}: {str(error) or 'out of memory.'}"))
        else:
            note(f"Wrote {output}")
    print_result()
    if failures:
        raise type(failures[0])("\n".join(map(str, failures)))


def _written_elsewhere(output: Path, write: Callable[[Path], object]) -> str:
    """A disk can fill, and a file can appear, while a long computation runs."""
    try:
        spare = Path(tempfile.mkdtemp(prefix="mads-hopfield-")) / output.name
    except OSError:
        return ""
    try:
        with progress.shown():
            write(spare)
    except InputError:
        return ""
    return f" It is saved as {spare} instead."
