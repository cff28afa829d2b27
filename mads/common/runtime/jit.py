"""numba compilation with a disk cache that cannot go stale, and that survives damage and concurrent processes."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any, TypeVar, overload

import numba
from numba.core import caching, codegen, compiler, serialize

from mads.common.files.cache import cache_folder, read_sealed, write_sealed
from mads.common.provenance import version
from mads.common.runtime.source import source_hash

Function = TypeVar("Function", bound=Callable[..., Any])
_settings_lock = RLock()


class _SealedEntries:
    """Stands in for numba's cache files, which fail on damage, and whose shared index lets processes mix up entries."""

    def __init__(self, folder: Path, filename_base: str, **_numbas_place_and_stamp: object) -> None:
        self._folder, self._function = folder, filename_base

    def save(self, key: object, data: object) -> None:
        write_sealed(self._path(key), serialize.dumps(data))

    def load(self, key: object) -> object:
        content = read_sealed(self._path(key))
        return None if content is None else pickle.loads(content)

    def _path(self, key: object) -> Path:
        digest = hashlib.sha256(repr((numba.__version__, key)).encode()).hexdigest()[:24]
        return self._folder / f"{self._function}.{digest}"


@contextmanager
def caching_in(folder: Path) -> Iterator[None]:
    """Functions decorated inside this block, which one thread at a time enters, cache here. Other code is unaffected.

    Entries never expire, so the name of the folder or of the source file must hold a hash of the source.
    """
    with _settings_lock:
        previous = numba.config.CACHE_DIR, caching.IndexDataCacheFile
        numba.config.CACHE_DIR, caching.IndexDataCacheFile = str(folder), partial(_SealedEntries, folder)
        try:
            yield
        finally:
            numba.config.CACHE_DIR, caching.IndexDataCacheFile = previous


def _folder_for(module_name: str) -> Path:
    # An entry imports its module by name, so a file that has only moved needs new ones.
    origin = f"{version()} {module_name} {source_hash(module_name)}"
    return cache_folder() / "kernels" / hashlib.sha256(origin.encode()).hexdigest()[:16]


def is_cached(module: ModuleType) -> bool:
    """Whether any of its kernels is."""
    return any(path.is_file() for path in _folder_for(module.__name__).glob("*"))


@overload
def compiled(function: Function, /) -> Function: ...
@overload
def compiled(**options: Any) -> Callable[[Function], Function]: ...
def compiled(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit`, cached, without the GIL and with IEEE division. Use it bare or with njit's options."""
    if function is None:
        return partial(compiled, **options)
    defaults = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    with caching_in(_folder_for(function.__module__)):
        return numba.njit(**defaults | options)(function)


class _Unfinished(codegen.JITCodeLibrary):
    """numba optimises a function and makes its machine code, and again in each caller. This skips the first time."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()  # which callers take in
        for local, shared in zip(self._final_module.functions, self._shared_module.functions, strict=True):
            if not local.is_declaration:
                shared.linkage = "linkonce_odr" if local.linkage.name == "external" else local.linkage
                local.linkage = "available_externally"


class _ForCallers(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, _library: Any, *rest: Any) -> None:
        super().__init__(typing, target, _Unfinished(target.codegen(), "inner"), *rest)


def inner(function: Any = None, /, **options: Any) -> Any:
    """`compiled` in a fraction of the time, for a kernel that makes and returns no array, and that only kernels call.

    It has no entry from Python, and is cached as a part of its callers.
    """
    light = {"_nrt": False, "no_cpython_wrapper": True, "cache": False, "pipeline_class": _ForCallers}
    return compiled(function, **light, **options)


def callback(function: Callable[..., Any], signature: Any) -> Any:
    """`numba.cfunc`, cached as `compiled` is. It compiles at once, and its address is valid while the result lives."""
    with caching_in(_folder_for(function.__module__)):
        return numba.cfunc(signature, cache=True, error_model="numpy")(function)
