"""A bound on sympy's effort, which has none of its own."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

Value = TypeVar("Value")
CALLS = 2_000_000  # a second or two


class _Exhausted(BaseException):
    """Not an Exception, since sympy catches those."""


def bounded(work: Callable[..., Value], *arguments: Any, calls: int = CALLS) -> Value | None:
    """`work(*arguments)`, or None if it needs more than this many Python calls.

    Calls are counted instead of seconds so that a slow machine derives what a fast one does. Do not nest.
    """
    left = calls

    def count(frame: Any, event: str, argument: Any) -> None:
        nonlocal left
        left -= 1
        if left < 0:
            raise _Exhausted

    previous = sys.gettrace()
    try:
        sys.settrace(count)
        return work(*arguments)
    except _Exhausted:
        return None
    finally:
        sys.settrace(previous)
