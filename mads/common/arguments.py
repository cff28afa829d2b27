"""Checks of what callers pass. Whatever its type, a wrong argument raises `InputError`."""

import os
from collections.abc import Callable, Collection
from functools import wraps
from inspect import signature
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

from mads.common.errors import InputError, excerpt, suggest

Function = TypeVar("Function", bound=Callable[..., Any])


def check_range(what: str, value: Any, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise InputError(f"{what} must lie between {low:g} and {high:g}, not at {_quoted(value)}.")


def check_count(what: str, value: Any, most: int, least: int = 1) -> int:
    if not (isinstance(value, Real) and least <= float(value) <= most and float(value).is_integer()):
        raise InputError(f"The number of {what} must be a whole number from {least} to {most:,}, not {_quoted(value)}.")
    return int(float(value))


def check_choice(what: str, name: Any, known: Collection[str]) -> None:
    if not (isinstance(name, str) and name in known):
        raise InputError(f"Unknown {what} {_quoted(name)}. {suggest(str(name), known)}")


def check_keywords(keywords: Collection[str], function: Callable[..., Any]) -> None:
    """For keywords that are handed on to another function."""
    for name in keywords:
        check_choice("option", name, list(signature(function).parameters)[1:])


def takes_result(function: Function) -> Function:
    """Checks a function's first argument against its annotation, which is a class of result or a union of them."""
    first = next(iter(signature(function).parameters.values()))

    @wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        given = arguments[0] if arguments else options.get(first.name)
        if not isinstance(given, first.annotation):
            wanted = " or ".join(kind.__name__ for kind in get_args(first.annotation) or [first.annotation])
            raise InputError(f"{function.__name__} takes a result of the class {wanted}, not a {type(given).__name__}.")
        return function(*arguments, **options)

    return cast(Function, checked)


def checked_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{_quoted(path)} is no path. Give the file's name as text.")
    return Path(path)


def _quoted(value: Any) -> str:
    return excerpt(repr(value) if isinstance(value, str) else value)
