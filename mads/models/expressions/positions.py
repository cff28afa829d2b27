"""The symbols for the entries of the flat state."""

from functools import cache, lru_cache
from typing import Any

import sympy as sp


@cache
def probability(index: int) -> sp.Symbol:
    """No parameter can have its name, and what a user types for an agent called x is another symbol."""
    return sp.Symbol(f"x[{index}]", real=True, is_position=True)


@cache
def variable_symbol(number: int) -> sp.Symbol:
    """The value of a variable, by its number among a game's variables."""
    return sp.Symbol(f"v[{number}]", real=True, is_position=True)


@lru_cache(4096)  # sympy builds the table of assumptions anew at each look
def is_position(name: sp.Symbol) -> bool:
    return "is_position" in name.assumptions0


def depends_on_state(entry: Any) -> bool:
    return any(map(is_position, getattr(entry, "free_symbols", ())))
