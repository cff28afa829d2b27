"""Objectives and requirements: from a user's text to functions of log x and the varied parameters."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from mads.analysis.states.payoffs import earnings
from mads.common.errors import InputError, excerpt, suggest
from mads.models.expressions.parsing import parse, symbol
from mads.models.game.game import Floats
from mads.models.kinds.tasks import task_deficits
from mads.models.spec.lowering import WELFARE, payoff_symbols
from mads.models.spec.model import Model

_ABSENT = -1e300  # as log x, it makes x and x log x zero
_HUGE = 1e200  # a value beyond this comes from that stand-in, and is infinite
_MOST_DERIVED = 500  # entries of tables, up to which gradients are derived
_DIFFERENCE = 1e-6  # the relative step for the others
_SERVICE: dict[str, Callable[[list[sp.Expr]], sp.Expr]] = {
    "service_error": lambda deficits: sp.sqrt(sum(deficit**2 for deficit in deficits)),
    "unmet": lambda deficits: sum(sp.Max(deficit, 0, evaluate=False) for deficit in deficits),
    "wasted": lambda deficits: sum(sp.Max(-deficit, 0, evaluate=False) for deficit in deficits),
}


class Comparison(NamedTuple):
    """It holds where `greater` exceeds `lesser` or, unless it is `strict`, equals it."""

    text: str
    greater: str
    lesser: str
    strict: bool


def comparisons(requirement: Any) -> list[Comparison]:
    """One for "a > b", and two for "a < b < c"."""
    text = str(requirement).replace("≥", ">=").replace("≤", "<=")
    parts = [part.strip() for part in re.split(r"([<>]=?)(?![^\[]*\])", text)]
    if len(parts) < 3 or not all(parts):
        raise InputError(
            f"The requirement '{excerpt(requirement)}' is no inequality. Write it with > or <, as "
            '"X[Stag] > 0.9", and give an equality as a band, as "0.49 < X[Stag] < 0.51".'
        )
    return [
        Comparison(f"{left} {sign} {right}", *((left, right) if ">" in sign else (right, left)), "=" not in sign)
        for (left, right), sign in zip(pairwise(parts[::2]), parts[1::2], strict=True)
    ]


class Vocabulary:
    """Reads text as an expression in the state's symbols and in those parameters that the model leaves free.

    A Markov game's earnings come from linear solves. They stay the symbols `solved`, in the order of `Earnings`.
    """

    def __init__(self, model: Model) -> None:
        self.model, self.game = model, model.partly_evaluated
        self.solved = [sp.Dummy(real=True) for _ in range(2 * len(model.agents) + 1 if model.states else 0)]

    def read(self, text: Any, place: str) -> sp.Expr:
        if not isinstance(text, str):
            raise InputError(f'{place} is {excerpt(repr(text))}. Give it as text, such as "welfare".')
        model, moments = self.model, {name: partial(self._moment, name) for name in ("mean", "variance")}
        try:
            expression = parse(text, {"regret": self._regret, **moments}).xreplace(self._waves())
            words = {name: self._payoff(agent) for name, agent in payoff_symbols(expression).items()}
            names = expression.free_symbols - {*words, *self.solved, *self.game.state_symbols}
            words |= {name: self._word(name) for name in names if "[" not in name.name}
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        return model.in_state_symbols(expression.xreplace(words), place).xreplace(model.substitutions)

    def _word(self, name: sp.Symbol) -> sp.Expr:
        """The model itself knows parameters, variables, definitions and, without states, the welfare."""
        model = self.model
        if name.name in (*model.parameters, *model.variable_names, *model.definitions):
            return name
        if name.name == WELFARE:
            return self.solved[-1] if self.solved else name
        if name.name in _SERVICE and model.tasks:
            return _SERVICE[name.name](task_deficits(model.agents, model.tasks))
        if name.name in _SERVICE:
            raise InputError(f"'{name}' needs a model with tasks. Add [[tasks]] sections, or use another measure.")
        words = [*model.parameters, *model.variable_names, *model.definitions, WELFARE]
        words += _SERVICE if model.tasks else ()
        raise InputError(f"unknown name '{name}'. {suggest(name.name, [*words, *model.labels[:4]])}")

    def _payoff(self, agent: str) -> sp.Expr:
        position = self.model.position(agent)
        return self.solved[position] if self.solved else symbol(f"payoff({agent})")

    def _regret(self, agent: sp.Expr) -> sp.Expr:
        position = self.model.position(str(agent))
        if self.solved:
            return self.solved[len(self.model.agents) + position]
        rewards = self.game.without_priors().rewards(self.game.state_symbols)[self.game.slices[position]]
        return sp.Max(*rewards, evaluate=False) - rewards @ self._strategy(str(agent))

    def _moment(self, kind: str, agent: sp.Expr) -> sp.Expr:
        name = str(agent)
        density = self.model.densities.get(name)
        if density is None or density.is_circle:
            raise InputError(f"{kind}({name}) needs an agent who acts on an interval. On a circle, use cos and sin.")
        x = self._strategy(name)
        mean = density.expectation(lambda action: action, x)
        return mean if kind == "mean" else density.expectation(np.square, x) - mean**2

    def _waves(self) -> dict[sp.Expr, sp.Expr]:
        return {
            wave(symbol(name)): density.expectation(in_numbers, self._strategy(name))
            for name, density in self.model.densities.items()
            if density.is_circle
            for wave, in_numbers in ((sp.cos, np.cos), (sp.sin, np.sin))
        }

    def _strategy(self, agent: str) -> Any:
        return np.array(self.game.state_symbols[self.game.slices[self.model.position(agent)]])


class Formulas:
    """Expressions as one function. `logs` is [..., entry] and `values` is [..., parameter]."""

    def __init__(self, expressions: Sequence[sp.Expr], words: Vocabulary, names: Sequence[str]) -> None:
        self._game, self._names, state = words.game, list(map(symbol, names)), words.game.state_symbols
        self.of_play = [not formula.free_symbols.isdisjoint([*state, *words.solved]) for formula in expressions]
        probabilities, variables = state[: words.game.actions], state[words.game.actions :]
        logs = [sp.Dummy(real=True) for _ in probabilities]
        # In logarithms, an entropy stays right where a probability underflows.
        in_logs = dict(zip(probabilities, map(sp.exp, logs), strict=True))
        self._expressions = [formula.xreplace(in_logs) for formula in expressions]
        self._solved = words.solved if any(formula.has(*words.solved) for formula in expressions) else []
        self._symbols = [*logs, *variables, *self._names]

    def __call__(self, logs: Floats, values: Floats) -> Floats:
        """[..., formula]"""
        return _evaluated(self._values, logs, values, *([self._earnings(logs, values)] if self._solved else []))

    def gradients(self, logs: Floats, values: Floats) -> Floats:
        """At one point: [formula, entry and then parameter]. Linear solves and large tables go by differences."""
        if not self._solved and self._game.table_entries <= _MOST_DERIVED:
            return _evaluated(self._gradients, logs, values).reshape(len(self._expressions), -1)
        here = np.append(logs, values)
        steps = np.diag(_DIFFERENCE * (1 + np.nan_to_num(np.abs(here), posinf=0)))
        above, below = (self(*np.split(here + way * steps, [len(logs)], axis=1)) for way in (1, -1))
        return (above - below).T / (2 * steps.diagonal())

    @cached_property
    def _values(self) -> Any:
        return self._compiled(self._expressions)

    @cached_property
    def _gradients(self) -> Any:
        return self._compiled([formula.diff(name) for formula in self._expressions for name in self._symbols])

    def _compiled(self, expressions: list[sp.Expr]) -> Any:
        modules = [{"Heaviside": np.heaviside}, "numpy"]
        return sp.lambdify([*self._symbols, *self._solved], expressions, modules, cse=True, docstring_limit=0)

    def _earnings(self, logs: Floats, values: Floats) -> Floats:
        rows = np.broadcast_to(values, (*logs.shape[:-1], len(self._names))).reshape(-1, len(self._names))
        found, states = np.empty((len(rows), len(self._solved))), logs.reshape(-1, logs.shape[-1])
        distinct, which = np.unique(rows, axis=0, return_inverse=True)
        for number, row in enumerate(distinct):
            game = self._game.at(dict(zip(self._names, map(sp.Rational, row), strict=True)))
            found[which.ravel() == number] = np.column_stack(earnings(game, states[which.ravel() == number]))
        return found.reshape(*logs.shape[:-1], len(self._solved))


def _evaluated(function: Any, logs: Floats, *others: Floats) -> Floats:
    with np.errstate(all="ignore"):
        columns = function(*chain(*(np.moveaxis(array, -1, 0) for array in (np.maximum(logs, _ABSENT), *others))))
    found = np.stack([np.broadcast_to(np.asarray(column, float), logs.shape[:-1]) for column in columns], axis=-1)
    return np.where(np.abs(found) > _HUGE, np.copysign(np.inf, found), found)
