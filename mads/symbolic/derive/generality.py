"""A result that holds for all values of the parameters is best. These games are tried in turn until one has it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from mads.models.expressions.parameters import resolve
from mads.models.expressions.parsing import evaluate, symbol
from mads.models.game.game import Game
from mads.models.spec.model import Model


class Case(NamedTuple):
    game: Game
    fixed: tuple[sp.Symbol, ...]  # the parameters that had to take their values


def with_values(model: Model, fixed: Iterable[sp.Symbol]) -> Case:
    """The game with these parameters at their values. Parameters that are defined by others are written out."""
    values = {name: model.substitutions[name] for name in fixed if not model.substitutions[name].free_symbols}
    definitions = {
        name: values.get(symbol(name), value if value is not None and value.free_symbols else None)
        for name, value in model.parameters.items()
    }
    known = resolve(definitions)
    game = replace(model.game.mapped(lambda entry: evaluate(entry, known)), constants=known).regularised()
    return Case(game, tuple(sorted(values, key=str)))


def cases(model: Model) -> Iterator[Case]:
    """From the most general down: all parameters free, then memory loss fixed, the payoffs fixed, both, and all."""
    everything = set(model.substitutions)
    learners = set(model.game.learners)
    alphas = set().union(*(learner.memory_loss.free_symbols for learner in learners))
    betas = set().union(*(rate.free_symbols for learner in learners for rate in learner.values.values())) - alphas
    seen = set()
    for fixed in (set(), alphas, everything - alphas - betas, everything - betas, everything):
        case = with_values(model, fixed)
        if case.fixed not in seen:
            seen.add(case.fixed)
            yield case
