"""Sweeps over the arguments of a function that builds the model."""

import hashlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from mads.common.errors import InputError, excerpt
from mads.common.runtime import progress
from mads.common.sweeps.grid import Grid
from mads.models.formats.file_text import model_text
from mads.models.spec.model import Model

MAX_BUILT = 20_000


@dataclass(frozen=True)
class Built:
    """The models for all values of the function's `arguments`, or why there is none.

    They are built before the sweep starts. So any function will do, even one that cannot be sent to another process,
    and a sweep resumes only if its models are still the same.
    """

    arguments: tuple[str, ...]
    models: Mapping[tuple[Any, ...], Model | str]

    @classmethod
    def by(cls, build: Callable[..., Any], axes: Mapping[str, Sequence[Any]], fixed: Mapping[str, Any]) -> "Built":
        count = prod(map(len, axes.values()))
        if count > MAX_BUILT:
            raise InputError(
                f"The sweep would build {count:,} models, and the limit is {MAX_BUILT:,}. Make some arguments "
                "parameters of the model, which can vary without that limit."
            )
        models: dict[tuple[Any, ...], Model | str] = {}
        with progress.task("Building the models", count) as advanced:
            for values in product(*axes.values()):
                try:
                    models[values] = built(build, {**fixed, **dict(zip(axes, values, strict=True))})
                except InputError as error:
                    models[values] = str(error)
                advanced(1)
        return cls(tuple(axes), models)

    @property
    def first(self) -> Model:
        for model in self.models.values():
            if isinstance(model, Model):
                return model
        raise InputError(str(next(iter(self.models.values()))))

    @property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for model in self.models.values():
            digest.update((model_text(model) if isinstance(model, Model) else model).encode())
        return digest.hexdigest()

    def __call__(self, **values: Any) -> Model:
        model = self.models[tuple(values.pop(name) for name in self.arguments)]
        if isinstance(model, str):
            raise InputError(model)
        return model.with_parameters(**values)


def arguments_of(build: Callable[..., Any]) -> list[str]:
    kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return [name for name, argument in inspect.signature(build).parameters.items() if argument.kind in kinds]


def kind_of(name: str, values: Any) -> type:
    """The narrowest type that holds an axis's values, as the function may count with them."""
    with suppress(InputError):
        numbers = Grid({name: values}, {name: float}).axes[name]
        return int if all(float(number).is_integer() and float(number) >= 0 for number in numbers) else float
    if isinstance(values, str) and ":" in values:  # a range of whole numbers, or a faulty one
        return int if values.count(":") == 1 else float
    return str


def built(build: Callable[..., Any], values: Mapping[str, Any]) -> Model:
    """Values that are no arguments of the function set the model's parameters."""
    arguments = {name: values[name] for name in arguments_of(build) if name in values}
    try:
        inspect.signature(build).bind(**arguments)
    except TypeError as error:
        raise InputError(f"The function that builds the model is {error}. Put it in vary or parameters.") from None
    model = build(**arguments)
    if not isinstance(model, Model):
        raise InputError(f"The function returned {excerpt(repr(model), 60)}. It must return a model.")
    return model.with_parameters(**{name: value for name, value in values.items() if name not in arguments})
