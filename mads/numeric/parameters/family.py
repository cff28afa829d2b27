"""A model's equations as functions of some of its parameters, with no symbolic work for each new value."""

from collections.abc import Sequence

import sympy as sp

from mads.common.errors import InputError
from mads.models.expressions.parsing import symbol
from mads.models.expressions.positions import depends_on_state
from mads.models.game.game import Game
from mads.models.game.learners import Learner
from mads.models.spec.model import Model
from mads.numeric.system import System
from mads.rules import language


class Family:
    """`system` is the model at its own values, and takes other `values` of the parameters that are named."""

    def __init__(self, model: Model, names: Sequence[str]) -> None:
        game = model.with_parameters(**dict.fromkeys(names)).partly_evaluated
        refuse_moving_ranges(game)
        self.system = System(game, {symbol(name): model.substitutions[symbol(name)] for name in names})
        varying = self.system.binding.varying
        for name in names:
            if not any(entry.has(symbol(name)) for entry in varying):
                raise InputError(f"No rate or reward depends on '{name}'. Vary another parameter.")
        # Where one of these vanishes, the equations change their form.
        self.rates = list({rate for learner in set(game.learners) for rate in _essential_rates(learner)})
        self.rates = [rate for rate in self.rates if not depends_on_state(rate)]
        self.divisors = {*self.rates, *(sp.denom(sp.together(entry)) for entry in varying)}


def refuse_moving_ranges(game: Game) -> None:
    """A state means the same at every value of the free parameters only if the ranges stay."""
    for variable in game.variables:
        for name in sp.Tuple(*variable.range or ()).free_symbols:
            raise InputError(
                f"The range of '{variable.name}' depends on {name}, which is to vary. Give it a range in numbers that "
                "holds for every value."
            )


def _essential_rates(learner: Learner) -> list[sp.Expr]:
    """Those without which an agent stops forgetting, stops heeding its rewards, or keeps to its faces."""
    dynamics, rates = learner.dynamics, [learner.memory_loss]
    for rate, value in learner.values.items():
        without = dynamics.without(frozenset([rate]))
        if without.is_logarithmic != dynamics.is_logarithmic or not without.fields[0].has(language.reward):
            rates.append(value)
    return rates
