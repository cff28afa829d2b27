"""Parameters and definitions: their names, and their values where one is defined by others."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import sympy as sp

from mads.common.errors import InputError, excerpt
from mads.models.expressions.domain import delicate_parts, keeping_domain, without_domain
from mads.models.expressions.parsing import evaluate, exact, symbol


def exact_values(given: Mapping[str, Any], kind: str = "Parameter") -> dict[str, sp.Expr | None]:
    """Each name checked, and its value made exact. None stays."""
    for name in given:
        if name == "pi":
            raise InputError(f"'pi' is the number 3.14159..., and cannot name a {kind.lower()}. Call it Pi or pi_1.")
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(
                f"'{excerpt(name)}' cannot name a {kind.lower()}. Use letters, digits and _, such as eps_X."
            )
    return {name: None if value is None else exact(value, f"{kind} '{name}'") for name, value in given.items()}


def resolve(
    defined: Mapping[str, sp.Expr | None], kind: str = "Parameter", keeps_domain: bool = False
) -> dict[sp.Symbol, sp.Expr]:
    """The exact value of each name, with the others written out. One without a value stands for itself."""
    pending = {symbol(name): value for name, value in defined.items() if value is not None}
    values = {symbol(name): symbol(name) for name in defined}
    try:
        order = list(TopologicalSorter({name: value.free_symbols for name, value in pending.items()}).static_order())
    except CycleError as error:
        circle = " -> ".join(map(str, error.args[1]))
        raise InputError(f"{kind}s are defined in a circle: {circle}. Give one of them a number.") from None
    for name in order:
        if name in pending:
            find = value_with_domain if keeps_domain else value_of
            values[name] = find(pending[name], values, f"{kind} '{name}'")
    return values


def value_of(expression: sp.Expr, values: Mapping[sp.Symbol, sp.Expr], place: str) -> sp.Expr:
    try:
        return evaluate(expression, values)
    except InputError as error:
        raise InputError(f"{place}: in '{excerpt(expression)}', {error}") from None


def value_with_domain(expression: sp.Expr, values: Mapping[sp.Symbol, sp.Expr], place: str) -> sp.Expr:
    """The same, with a `Defined` term for each delicate part that cancels as the values are put in."""
    parts = [value_of(part, values, place) for part in delicate_parts(expression)]
    meanings = [values[name] for name in expression.free_symbols if name in values]
    return keeping_domain(without_domain(value_of(expression, values, place)), [*parts, *meanings])
