"""The folder for compiled code and whatever else may be forgotten. Any number of processes can share it."""

import atexit
import hashlib
import os
import shutil
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from mads.common.errors import InputError
from mads.common.files.atomic import write_whole

DEFAULT_MEGABYTES = 1000
_RECENT_SECONDS = 600  # what was used since may still be in use
_TEMPORARY = "mads-hopfield-temporary-"
_BLOCK_BYTES = 4096  # what even an empty file is taken to cost


@cache
def cache_folder() -> Path:
    """In $MADS_CACHE_DIR or the user's cache folder; a private temporary one where that cannot be written."""
    # The chosen place may hold the user's own files, which trimming must never see.
    chosen = os.environ.get("MADS_CACHE_DIR")
    folder = (
        Path(chosen).absolute() / "mads-hopfield-cache" if chosen else platformdirs.user_cache_path("mads-hopfield")
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix=_TEMPORARY))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    _trim_if_due(folder)
    return folder


def is_temporary() -> bool:
    return cache_folder().name.startswith(_TEMPORARY)


def write_sealed(path: Path, content: bytes) -> None:
    """Store a cache entry behind its checksum. A full disk costs only the next run's time."""
    with suppress(InputError):
        write_whole(path, hashlib.sha256(content).digest() + content)
    _trim_if_due(cache_folder())


def read_sealed(path: Path) -> bytes | None:
    """A cache entry, or None if it is missing or damaged."""
    mark_used(path)
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    seal, content = stored[:32], stored[32:]
    return content if seal == hashlib.sha256(content).digest() else None


def mark_used(path: Path) -> None:
    """Keep an entry from being trimmed soon. Many file systems do not record reading."""
    with suppress(OSError):
        os.utime(path)


def trim(folder: Path, limit: float) -> None:
    """Delete the least recently used files until `limit` bytes remain, or only files that may be in use."""
    recent, entries = time.time() - _RECENT_SECONDS, []
    for parent, folders, names in os.walk(folder):
        with suppress(OSError):  # here and below, another process may have been quicker
            if not (folders or names) and Path(parent).stat().st_mtime < recent:
                Path(parent).rmdir()
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                status = path.lstat()
                entries.append((status.st_mtime, max(status.st_size, _BLOCK_BYTES), path))
    excess = sum(size for _, size, _ in entries) - limit
    for _, size, path in sorted(entries):
        if excess <= 0:
            break
        with suppress(OSError):
            if path.lstat().st_mtime >= recent:
                continue
            path.unlink()
        excess -= size


def _trim_if_due(folder: Path) -> None:
    megabytes, stamp = os.environ.get("MADS_CACHE_MB") or str(DEFAULT_MEGABYTES), folder / "last-trimmed"
    if not megabytes.isdecimal():
        raise InputError(f"MADS_CACHE_MB is {megabytes!r}. Set it to a whole number of megabytes, such as 500.")
    with suppress(OSError):
        if not stamp.exists() or abs(time.time() - stamp.stat().st_mtime) > _RECENT_SECONDS:
            stamp.touch()
            trim(folder, int(megabytes) * 1e6)
