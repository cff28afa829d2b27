"""Games in groups: the expectation of a formula in how many of the others play each action."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import comb, factorial, prod

import sympy as sp

from mads.common.errors import InputError, suggest
from mads.models.expressions.parameters import value_of
from mads.models.expressions.parsing import written

MAX_COMPOSITIONS = 6000


def expectation(formula: sp.Expr, size: sp.Expr, chances: Mapping[str, sp.Expr], place: str) -> sp.Expr:
    """The other size - 1 members are drawn independently. `chances` has each action's probability."""
    if size.free_symbols:
        raise InputError(
            f"{place}: a group's size is a whole number, so {written(size)} cannot be left free. Use --set."
        )
    if not size.is_Integer or size < 1:
        raise InputError(f"{place}: group = {written(size)} is no size. Use a whole number, 1 or more.")
    counted = {name: _action(name, chances, place) for name in formula.free_symbols if is_count(name)}
    actions, others = [action for action in chances if action in counted.values()], int(size) - 1
    shares = [chances[action] for action in actions]
    uncounted = [chance for action, chance in chances.items() if action not in actions]
    if uncounted:
        shares.append(sp.Add(*uncounted))
    if len(shares) == 1 and not counted:
        return formula
    ways = comb(others + len(shares) - 1, others)
    if ways > MAX_COMPOSITIONS:
        raise InputError(
            f"{place}: the group can be made up in {ways:,} ways, and the limit is {MAX_COMPOSITIONS:,}. Use a smaller "
            "group, or count fewer actions."
        )
    terms = []
    for counts in _compositions(others, len(shares)):
        values = {name: sp.Integer(counts[actions.index(action)]) for name, action in counted.items()}
        where = ", ".join(f"{name} = {value}" for name, value in sorted(values.items(), key=str))
        orders = factorial(others) // prod(map(factorial, counts))
        terms.append(sp.Mul(orders, value_of(formula, values, f"{place}, at {where}"), *map(sp.Pow, shares, counts)))
    return sp.Add(*terms)


def is_count(name: sp.Symbol) -> bool:
    return bool(name.name.startswith("count["))


def _action(name: sp.Symbol, actions: Mapping[str, sp.Expr], place: str) -> str:
    label = re.sub(r"^count\[\s*|\s*\]$", "", name.name).strip("'\"")
    if label not in actions:
        raise InputError(f"{place}: in {name}, the agent has no action '{label}'. {suggest(label, actions)}")
    return label


def _compositions(total: int, parts: int) -> Iterator[Sequence[int]]:
    if parts == 1:
        yield (total,)
    for first in range(total + 1) if parts > 1 else ():
        yield from ((first, *rest) for rest in _compositions(total - first, parts - 1))
