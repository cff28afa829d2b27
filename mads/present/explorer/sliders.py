"""Which parameters get a slider, over which range, and the limits that their values must keep together."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import sympy as sp

from mads.common.documents.document import Text
from mads.compile.binding import Binding, kernel_numbers
from mads.models.expressions.constants import to_float
from mads.models.expressions.parameters import resolve
from mads.models.expressions.parsing import symbol
from mads.models.expressions.printing import as_text
from mads.models.game.game import Game
from mads.models.spec.comparing import comparisons_in
from mads.models.spec.model import Model
from mads.models.spec.rates import limits_of
from mads.rules.rule import known_rates

_POSITIONS = 201  # of a slider, at which the model is tried
_ROUNDING, _LARGEST = 1e-12, sys.float_info.max


class Limit(NamedTuple):
    value: sp.Expr
    low: float
    high: float
    text: str


class Slider(NamedTuple):
    name: str
    value: float
    low: float
    high: float
    meaning: str

    @property
    def symbol(self) -> Text:
        return as_text(symbol(self.name))


def with_free_parameters(model: Model) -> tuple[Game, list[sp.Symbol]]:
    """The game in the parameters that can slide, and those that it depends on.

    A parameter that is defined by others follows them. One that is compared, or sets a size or a range, stays.
    """
    numbers = [name for name, value in model.parameters.items() if not value.free_symbols]
    written_out = resolve({**model.parameters, **dict.fromkeys(numbers)})
    shaping = [reward.group or 0 for reward in model.rewards]
    shaping += [variable.range or () for variable in model.variables]
    shaping += list(comparisons_in(model))
    staying = sp.Tuple(*shaping).xreplace(written_out).free_symbols
    free = [symbol(name) for name in numbers if symbol(name) not in staying]
    game = replace(model, parameters={**model.parameters, **{name.name: None for name in free}}).partly_evaluated
    used = set().union(*(entry.free_symbols for entry in set(chain.from_iterable(kernel_numbers(game)))))
    return game, [name for name in free if name in used]


def limits_in(model: Model, game: Game) -> list[Limit]:
    """Those that depend on the free parameters. A rate that varies is judged at the variables' starts."""
    state = model.evaluated.uniform_play
    limits = chain(_limits(game.with_rates_at(state)), _parts_of_formulas(game))
    return list(dict.fromkeys(limit for limit in limits if limit.value.free_symbols))


def sliders(model: Model, game: Game, parameters: Sequence[sp.Symbol], limits: Sequence[Limit]) -> list[Slider]:
    """Each spans round numbers about its value, as far as the model is sound while the others keep theirs."""
    values = np.array([to_float(model.substitutions[name]) for name in parameters])
    binding = Binding([[limit.value for limit in limits], *kernel_numbers(game)], parameters)
    lows, highs = [limit.low for limit in limits], [limit.high for limit in limits]
    rates = {value: rate.name for learner in game.learners for rate, value in learner.values.items()}
    made = []
    for number, (name, value) in enumerate(zip(parameters, values.tolist(), strict=True)):
        rate = known_rates().get(rates.get(name, ""))
        reach = _round_up((3 if rate else 2) * abs(value)) if value else 1.0
        tried = np.union1d(reach * np.linspace(-1, 1, _POSITIONS).round(2), [value])
        bound = binding.parameters(np.where(np.arange(len(values)) == number, tried[:, None], values))
        limited = bound[:, : len(limits)]
        unsound = tried[~(np.isfinite(bound).all(axis=1) & ((lows <= limited) & (limited <= highs)).all(axis=1))]
        below, above = unsound[unsound < value].max(initial=-math.inf), unsound[unsound > value].min(initial=math.inf)
        low, high = (float(f"{end:.12g}") for end in tried[(below < tried) & (tried < above)][[0, -1]])
        made.append(Slider(name.name, value, low, high, rate.meaning if rate else ""))
    return made


def _limits(game: Game) -> Iterator[Limit]:
    for learner, size in dict.fromkeys(zip(game.learners, game.sizes, strict=False)):
        for name, value, most in limits_of(learner):
            extent = "0 or more" if math.isinf(most) else f"from 0 to {most:g}"
            yield Limit(value, 0, min(most, _LARGEST), f"The {known_rates()[name].meaning} must be {extent}.")
        matrix = learner.rates[len(learner.dynamics.rates) :]
        if matrix:
            yield from _distributions(np.array(matrix), size, "Each row of a mutation matrix")
    if game.chain:
        for discount in game.chain.discounts:
            yield Limit(discount, 0, 1 - _ROUNDING, "A discount must be 0 or more, and below 1.")
        for table in game.chain.tables:
            yield from _distributions(table, game.chain.states, "The chances of the next states")


def _parts_of_formulas(game: Game) -> Iterator[Limit]:
    """The roots, quotients and logarithms of parameters alone."""
    formulas = game.state_expressions
    for part in sorted(sp.Tuple(*formulas).atoms(sp.Pow, sp.log), key=str):
        if part.free_symbols <= game.constants.keys():
            yield Limit(part.xreplace(dict(game.constants)), -_LARGEST, _LARGEST, "A formula has no real value.")


def _distributions(entries: np.ndarray, size: int, subject: str) -> Iterator[Limit]:
    text = f"{subject} must be a distribution."
    for row in entries.reshape(-1, size):
        yield from (Limit(sp.S(entry), -_ROUNDING, 1 + _ROUNDING, text) for entry in row)
        yield Limit(sp.Add(*row), 1 - _ROUNDING, 1 + _ROUNDING, text)


def _round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= value)
