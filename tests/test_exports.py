"""What users import: every result type is exported, and every argument is typed and described."""

import dataclasses
import importlib
import inspect
import pkgutil
import re
import typing

import pytest

import hopfield
import mads
from mads.common.results import Record, Result

PACKAGES = [mads, hopfield]


def descendants(kind):
    for child in kind.__subclasses__():
        yield child
        yield from descendants(child)


def records_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Record):
        yield annotation
    for part in typing.get_args(annotation):
        yield from records_in(part)


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_every_result_type_is_exported(package):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    results = {kind for kind in descendants(Result) if dataclasses.is_dataclass(kind) and "described_in" in dir(kind)}
    shown = (field for kind in results for field in dataclasses.fields(kind) if field.repr)
    kinds = results | {kind for field in shown for kind in records_in(field.type)}
    ours = {kind for kind in kinds if kind.__module__.partition(".")[0] == package.__name__}
    exported = [getattr(package, name) for name in package.__all__]
    assert len(ours) > 10
    assert sorted(f"{kind.__module__}.{kind.__name__}" for kind in ours if kind not in exported) == []


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_every_argument_is_typed_and_described(package):
    faults = []
    for name in package.__all__:
        function = getattr(package, name)
        if inspect.isclass(function) or not callable(function):
            continue
        prose = function.__doc__.partition(">>>")[0]
        for argument in inspect.signature(function).parameters.values():
            if argument.annotation in (typing.Any, "Any", argument.empty) and argument.kind != argument.VAR_KEYWORD:
                faults.append(f"{name}({argument.name}) has no type")
            if not re.search(rf"\b{argument.name}\b", prose):
                faults.append(f"{name}({argument.name}) is not described")
    assert faults == []
