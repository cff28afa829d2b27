"""Parameters: their names, and their values where one is defined by others."""

from collections.abc import Iterable, Mapping, Set
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from typing import Any

import sympy as sp

from mads.common.errors import InputError, excerpt, suggest
from mads.models.expressions.parsing import evaluate, exact, symbol
from mads.rules.rule import COMMON_RATES, known_rates


def definitions(
    given: Mapping[str, Any], used: Mapping[str, str], rates: Set[str], moving: Set[str]
) -> dict[str, sp.Expr | None]:
    """Check parameters against the names that a model uses (each with a place of use).

    The `rates` of its rules get their defaults. The names in `moving`, those of variables and time, need no value.
    """
    defaults = {
        name: sp.Integer(rate.default) for name, rate in known_rates().items() if name in {*rates, *COMMON_RATES}
    }
    defined = {name: None if value is None else exact(value, f"Parameter '{name}'") for name, value in given.items()}
    used = dict(used)
    for name, value in defined.items():
        if not (isinstance(name, str) and name.isidentifier()) or name == "pi":
            raise InputError(f"'{excerpt(name)}' cannot name a parameter. Use letters, digits and _, such as eps_X.")
        for other in () if value is None else value.free_symbols:
            used.setdefault(other.name, f"Parameter '{name}'")
    used = {name: place for name, place in used.items() if name in defined or name not in moving}
    defined |= {name: value for name, value in defaults.items() if name in used and name not in defined}
    for name, place in used.items():
        if name not in defined:
            hint = "Only a variable's change can use it." if name.startswith("payoff(") else suggest(name, defined)
            raise InputError(f"{place}: unknown name '{name}'. Define it under [parameters]. {hint}")
    _refuse_misspelt_rates((name for name in defined if name not in used and name not in known_rates()), defaults)
    return defined


def _refuse_misspelt_rates(unused: Iterable[str], rates: Iterable[str]) -> None:
    # `aplha = 0.1` would silently leave alpha at its default.
    for name in unused:
        stem = {"α": "alpha", "β": "beta", "δ": "delta", "μ": "mu"}.get(name[0], name.lower().split("_")[0])
        for rate in get_close_matches(stem, [rate for rate in rates if rate[0] == stem[:1]], cutoff=0.65):
            raise InputError(
                f"Parameter '{name}' is used nowhere. Did you mean '{rate}'? "
                f'Rename it, or give an agent {rate} = "{name}".'
            )


def resolve(defined: Mapping[str, sp.Expr | None]) -> dict[sp.Symbol, sp.Expr]:
    """The exact value of each parameter. One without a value stands for itself."""
    pending = {symbol(name): value for name, value in defined.items() if value is not None}
    values = {symbol(name): symbol(name) for name in defined}
    try:
        order = list(TopologicalSorter({name: value.free_symbols for name, value in pending.items()}).static_order())
    except CycleError as error:
        circle = " -> ".join(map(str, error.args[1]))
        raise InputError(f"Parameters are defined in a circle: {circle}. Give one of them a number.") from None
    for name in order:
        if name in pending:
            values[name] = value_of(pending[name], values, f"Parameter '{name}'")
    return values


def value_of(expression: sp.Expr, values: Mapping[sp.Symbol, sp.Expr], place: str) -> sp.Expr:
    try:
        return evaluate(expression, values)
    except InputError as error:
        raise InputError(f"{place}: in '{excerpt(expression)}', {error}") from None
