"""A learning rule as it is stated, and the rules that have names."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from math import inf
from types import ModuleType
from typing import Any, NamedTuple

import sympy as sp

from mads.rules import named, processes
from mads.rules.language import x
from mads.rules.time import FLOW, MAP, Time

DEFAULT = "replicator"


class Rate(NamedTuple):
    """A number in a rule that each agent may have for itself. It lies between 0 and `most`."""

    meaning: str
    default: int
    most: float = inf
    most_in_a_map: float = inf

    def most_in(self, time: Time) -> float:
        return min(self.most, self.most_in_a_map) if time is MAP else self.most


COMMON_RATES = {"alpha": Rate("memory loss", 0, most_in_a_map=1), "beta": Rate("sensitivity", 1)}


@dataclass(frozen=True, eq=False)
class Rule:
    """Give either `change` or `growth`, in the words of `language`.

    change   dx/dt, or in a map the change of x in one step
    growth   the terms of (dx/dt)/x by their meanings. A map multiplies x by the exponential of their sum, and rescales
    times    the kinds of time for which the rule is defined
    rates    those beside alpha and beta
    domain   parts of a typed formula that must be defined, though they have cancelled
    rests_at_nash   a known theorem, which no derivation finds: the fixed points are exactly the Nash equilibria
    """

    name: str
    change: sp.Expr | None = None
    growth: Mapping[str, sp.Expr] = field(default_factory=dict)
    times: tuple[Time, ...] = (FLOW,)
    rates: Mapping[str, Rate] = field(default_factory=dict)
    domain: tuple[sp.Expr, ...] = ()
    rests_at_nash: bool = False

    @cached_property
    def statement(self) -> sp.Expr:
        return x * sp.Add(*self.growth.values()) if self.change is None else self.change

    @cached_property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """Its rates and, in a typed rule, any other parameters of the model."""
        symbols = sp.Tuple(self.statement, *self.domain).free_symbols
        return tuple(sorted((symbol for symbol in symbols if "[" not in symbol.name), key=str))


@cache
def rule_names() -> tuple[str, ...]:
    return tuple(sorted((module.name for module in pkgutil.iter_modules(named.__path__)), key=DEFAULT.__ne__))


def named_rule(name: str) -> Rule:
    rule: Rule = _module(name).RULE
    return rule


@cache
def known_rates() -> dict[str, Rate]:
    # The mean field of a process declares no rate, and takes time to derive.
    mean_fields = {module.name for module in pkgutil.iter_modules(processes.__path__)}
    rules = (named_rule(name) for name in rule_names() if name not in mean_fields)
    return COMMON_RATES | {name: rate for rule in rules for name, rate in rule.rates.items()}


def describe_rules() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "description": _module(name).__doc__,
            "times": [time.name for time in named_rule(name).times],
            "rates": {rate.name: known_rates()[rate.name].default for rate in named_rule(name).parameters},
        }
        for name in rule_names()
    ]


def _module(name: str) -> ModuleType:
    return import_module(f"{named.__name__}.{name}")
