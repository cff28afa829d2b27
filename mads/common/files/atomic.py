"""Writing a file whole or not at all."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from mads.common import interrupts
from mads.common.errors import InputError


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file, making its folder. Readers see the old content or the new, never a part.

    A symbolic link stays one, and an existing file keeps its permissions. Whatever the file held is lost, so users'
    files go through `outputs.write_output`.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with interrupts.deferred():
            try:
                with draft.open("xb") as file:
                    _inherit_access(target, draft)  # first, so that a private file is never readable
                    file.write(content.encode() if isinstance(content, str) else content)
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from None


def unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror}. Choose another place.")


def _inherit_access(old: Path, new: Path) -> None:
    """As far as the user's rights and the file system allow."""
    if old.exists():
        for owner in ({"group": old.stat().st_gid}, {"user": old.stat().st_uid}) if os.name == "posix" else ():
            with suppress(OSError):
                shutil.chown(new, **owner)
        with suppress(OSError):
            shutil.copymode(old, new)
