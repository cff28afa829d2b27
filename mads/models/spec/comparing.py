"""A model's assumptions, and the comparisons in its payoffs."""

from collections.abc import Mapping
from dataclasses import fields

import sympy as sp

from mads.common.errors import InputError, excerpt, suggest
from mads.models.expressions.assumptions import Assumption, contradiction_in, parse_assumptions
from mads.models.expressions.comparisons import Comparison
from mads.models.expressions.parameters import resolve, value_of
from mads.models.expressions.parsing import is_outcome, written
from mads.models.spec.rewriting import rewritten
from mads.models.spec.specification import Specification


def assumptions_of(model: Specification) -> tuple[Assumption, ...]:
    """One comparison each, in the parameters: the definitions are written out."""
    meanings = resolve(model.definitions)
    assumptions = []
    for text in model.assume:
        if not isinstance(text, str):
            raise InputError(f'assume holds {excerpt(text)}. List texts, as assume = ["V, C > 0"].')
        place = f"The assumption '{excerpt(text)}'"
        for stated in parse_assumptions(text):
            assumption = _with_values(stated, meanings, place)
            for name in assumption.names:
                if name in model.moving_symbols or is_outcome(name.name):
                    raise InputError(f"{place}: {name} changes over time. Only parameters can be assumed.")
                if name.name not in model.parameters:
                    raise InputError(
                        f"{place}: unknown name '{name}'. List it in symbols, or define it under [parameters]. "
                        + suggest(name.name, model.parameters)
                    )
            assumptions.append(assumption)
    return tuple(dict.fromkeys(assumptions))


def check_assumptions(model: Specification) -> None:
    """That the values meet them, and that the parameters without values can."""
    stated = assumptions_of(model)
    at_values = tuple(_with_values(each, model.substitutions, f"The assumption {each}") for each in stated)
    broken = [position for position, assumption in enumerate(at_values) if assumption.is_broken][:1]
    if not broken and any(assumption.names for assumption in at_values):
        broken = contradiction_in(at_values)
    if not broken:
        return
    impossible = contradiction_in(stated)
    culprits = [stated[position] for position in impossible or broken]
    subject = f"assumption{'s' if len(culprits) > 1 else ''} {' and '.join(map(str, culprits))}"
    names = dict.fromkeys(name for assumption in culprits for name in assumption.names)
    values = [f"{name} = {written(model.substitutions[name])}" for name in names if model.substitutions[name] != name]
    if impossible or not values:
        raise InputError(f"The {subject} cannot hold for any values. Correct that in assume or --assume.")
    raise InputError(f"With {', '.join(values)}, the {subject} cannot hold. Choose other values, or change assume.")


def _with_values(assumption: Assumption, values: Mapping[sp.Symbol, sp.Expr], place: str) -> Assumption:
    left, right = (value_of(side, values, place) for side in (assumption.left, assumption.right))
    return Assumption(left, assumption.mark, right)


def comparisons_in(model: Specification) -> dict[Comparison, str]:
    """Those that are not yet 1 or 0, each with a place where it stands."""
    in_parameters = [(f"Parameter '{name}'", value) for name, value in model.parameters.items() if value is not None]
    compound = [(place, entry) for place, entry in [*model.entries(), *in_parameters] if entry.args]
    return {found: place for place, entry in compound for found in entry.atoms(Comparison)}


def check_comparisons(model: Specification) -> None:
    """The equations must be continuous in the state, so only counts and parameters can be compared."""
    for comparison, place in comparisons_in(model).items():
        for name in sorted(comparison.free_symbols, key=str):
            is_constant = name.name in model.parameters and name not in model.moving_symbols
            if not (is_constant or name.name.startswith("count[")):
                raise InputError(
                    f"{place}: {written(comparison)} would jump as {name} changes. Only counts and parameters can be "
                    "compared. For a smooth step use tanh, or for a ramp min and max."
                )


def with_comparisons_settled(model: Specification) -> Specification:
    """With the parameters' values inside every comparison. Like a group's size, they shape the equations."""
    settled = {}
    for comparison, place in comparisons_in(model).items():
        value = value_of(comparison, model.substitutions, place)
        for name in sorted(value.free_symbols & model.substitutions.keys(), key=str):
            raise InputError(
                f"{place}: {written(comparison)} jumps as {name} changes, so {name} cannot be left free. Give it a "
                "value with --set, or try several with `mads sweep`."
            )
        if value != comparison:
            settled[comparison] = value
    if not settled:
        return model
    parts = {field.name: getattr(model, field.name) for field in fields(Specification)}
    parts |= rewritten(model, lambda entry: entry.xreplace(settled))
    parts["parameters"] = {
        name: None if value is None else value.xreplace(settled) for name, value in model.parameters.items()
    }
    return Specification(**parts)
