"""A kernel's own source, run by Python, for a job that is done long before the kernel could be compiled.

Both give the same bits, if the kernel uses no `fastmath`, and of numpy's functions only those named here.
"""

import math
import time
from collections.abc import Callable
from functools import cache, partial
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
from numba.extending import is_jitted

_OF_THE_C_LIBRARY = ("exp", "log", "log1p")  # numba calls these, and numpy may have its own, which round otherwise


class Uncompiled:
    """Called like the `kernel`. It `has_time` until its calls have taken so many `seconds` in all."""

    def __init__(self, kernel: Any, seconds: float) -> None:
        self._kernel, self._seconds = kernel, seconds

    @property
    def has_time(self) -> bool:
        return self._seconds > 0

    def __call__(self, *arguments: Any) -> Any:
        began = time.thread_time()
        with np.errstate(all="ignore"):
            result = _in_python(self._kernel)(*arguments)
        self._seconds -= time.thread_time() - began
        return result


@cache
def _in_python(kernel: Any) -> FunctionType:
    source = kernel.py_func
    names = {name: source.__globals__[name] for name in source.__code__.co_names if name in source.__globals__}
    names |= {name: _in_python(value) for name, value in names.items() if is_jitted(value)}
    names["np"] = SimpleNamespace(
        inf=np.inf,
        bool_=np.bool_,
        uint64=np.uint64,
        isnan=np.isnan,
        **{name: partial(_as_in_c, name) for name in _OF_THE_C_LIBRARY},
    )
    return FunctionType(source.__code__, names)


def _as_in_c(name: str, argument: float) -> np.float64:
    function: Callable[[float], float] = getattr(math, name)
    try:
        return np.float64(function(argument))
    except (OverflowError, ValueError):  # the value is infinite or NaN
        return np.float64(getattr(np, name)(argument))
