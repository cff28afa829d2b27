"""The one way to write a user's file. It replaces only what can be made again at little cost.

That is an empty file, or an output of ours that nobody has edited and that holds no other long computation.
"""

import os
import stat
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import product
from pathlib import Path
from typing import NamedTuple

from mads.common.errors import InputError, excerpt
from mads.common.files import seals
from mads.common.files.atomic import unwritable, write_whole

LONG_SECONDS = 300


class _Command(NamedTuple):
    line: str = ""
    force: bool = False
    began: float = float("inf")


_command: ContextVar[_Command] = ContextVar("command", default=_Command())  # noqa: B039 (a tuple cannot change)


@contextmanager
def written_by(command_line: str, force: bool) -> Iterator[None]:
    """Outputs inside this block belong to a command. If it runs for long, only the same command replaces them."""
    token = _command.set(_Command(f"`{command_line}`", force, time.monotonic()))
    try:
        yield
    finally:
        _command.reset(token)


def restart_clock() -> None:
    """The command's work so far is stored, so its further outputs do not hold it."""
    command = _command.get()
    if command.line:
        _command.set(command._replace(began=time.monotonic()))


def is_forced() -> bool:
    """Whether the running command has --force."""
    return _command.get().force


def check_output(path: Path, suffixes: tuple[str, ...], *, force: bool = False, work: str | None = None) -> None:
    """Refuse a path that `write_output` would refuse, before any time is spent on its content."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell the format of {path}. End the name in {' or '.join(suffixes)}.")
    try:
        target = Path(os.path.realpath(path))
        if os.path.lexists(target):
            if not stat.S_ISREG(target.stat().st_mode):
                raise InputError(f"{path} is a {'folder' if target.is_dir() else 'device'}. Give the name of a file.")
            loss = None if force or is_forced() else _loss(path, work)
            if loss:
                overrule = "add --force" if _command.get().line else "pass force=True"
                raise InputError(f"{path} {loss}. Choose another name, or {overrule} to replace it.")
        elif not target.exists():  # which also raises if the name is too long
            target = next(folder for folder in target.parents if folder.exists()) / target.name
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise unwritable(path, error) from None


def keep_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Not even --force lets a command write over what it reads."""
    for output, source in product(outputs, inputs):
        with suppress(OSError):  # one of them is not there
            if output.samefile(source):
                raise InputError(f"{output} is an input, and writing to it would lose it. Choose another name.")


def write_output(path: Path, content: str | bytes, *, force: bool = False, work: str | None = None) -> None:
    """Write a file whole, unless that would lose something and `force` is false.

    `work` names, in a few plain words, a long computation that only the same one may replace. It is "" for a file that
    is always cheap to make again. By default, the running command's duration decides.
    """
    check_output(path, (path.suffix.lower(),), force=force, work=work)
    content = seals.sealed(content.encode() if isinstance(content, str) else content, path.suffix, work or "")
    if work is None:
        command = _command.get()
        work = command.line if time.monotonic() - command.began > LONG_SECONDS else ""
    seals.keep_receipt(content, work)
    write_whole(path, content)


def _loss(path: Path, work: str | None) -> str | None:
    """Why an existing file must stay, if it must."""
    status = path.stat()
    if not status.st_mode & stat.S_IWUSR:
        return "is read-only"
    held = seals.work_in(path) if status.st_size else ""
    if held is None:
        return "would be lost: it was edited, or is not known as an output of mads-hopfield"
    if held not in ("", work, _command.get().line):
        return f"would be lost: it holds another long computation ({excerpt(held, 200)})"
    return None
