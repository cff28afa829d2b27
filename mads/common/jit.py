"""numba compilation with a disk cache that cannot go stale."""

import atexit
import hashlib
import inspect
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def cache_folder() -> Path:
    """$MADS_CACHE_DIR or the user's cache folder; a private temporary one where that cannot be written."""
    folder = Path(os.environ.get("MADS_CACHE_DIR") or platformdirs.user_cache_path("mads-hopfield"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="mads-hopfield-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@contextmanager
def caching_in(folder: Path) -> Iterator[None]:
    """Functions decorated inside this block cache here. The user's own numba code is not affected."""
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = previous


@cache
def _fingerprint(module_name: str) -> str:
    """A hash of a module and of every module that it takes kernels from: numba watches the first alone."""
    module = sys.modules[module_name]
    sources = {value.__module__ for value in vars(module).values() if numba.extending.is_jitted(value)}
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes())
    for source in sorted(sources - {module_name}):
        digest.update(_fingerprint(source).encode())
    return digest.hexdigest()[:16]


def _folder_for(function: Callable[..., Any]) -> Path:
    return cache_folder() / "kernels" / _fingerprint(function.__module__)


@overload
def compiled(function: Function, /) -> Function: ...
@overload
def compiled(**options: Any) -> Callable[[Function], Function]: ...
def compiled(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit`, cached, without the GIL and with IEEE division. Use it bare or with njit's options.

    Import the kernels that a kernel calls by name (`from module import kernel`), so that the cache sees them change.
    """
    if function is None:
        return partial(compiled, **options)
    with caching_in(_folder_for(function)):
        return numba.njit(**{"cache": True, "nogil": True, "error_model": "numpy", **options})(function)


def callback(function: Callable[..., Any], signature: Any) -> Any:
    """`numba.cfunc`, cached as `compiled` is. It compiles at once, and its address is valid while the result lives."""
    with caching_in(_folder_for(function)):
        return numba.cfunc(signature, cache=True, error_model="numpy")(function)
