"""A model's equations as functions of some of its parameters, with no symbolic work for each new value."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from mads.common.errors import InputError
from mads.common.jit import compiled
from mads.models.expressions import symbol
from mads.models.game import Floats, Game
from mads.models.model import Model
from mads.models.parameters import value_of
from mads.numeric.generated import formula_parameters
from mads.numeric.kernel import Kernel, call
from mads.numeric.system import System


class Family:
    """`values` are arrays [..., parameter], in the order of `names`. `system` is the model at its own values."""

    def __init__(self, model: Model, names: Sequence[str]) -> None:
        self.model = model
        self.system = System(model.evaluated, "arrays")  # one compilation serves every shape of game
        free = model.with_parameters(**dict.fromkeys(names))
        game = free.game.mapped(lambda entry: value_of(entry, free.substitutions, "Payoffs"))
        game = replace(game, constants=free.substitutions)
        entries = [*game.alpha, *game.beta, *(game.constants[name] for name in formula_parameters(game))]
        entries += [entry for term in game.terms for entry in term.table.flat]
        varying = [entry for entry in dict.fromkeys(entries) if entry.free_symbols]
        for name in names:
            if not any(entry.has(symbol(name)) for entry in varying):
                raise InputError(f"No rate or reward depends on '{name}'. Vary another parameter.")
        # Where one of these vanishes, an agent stops forgetting or adapting, or the model is undefined.
        self.divisors = {*game.alpha, *game.beta, *(sp.denom(sp.together(entry)) for entry in varying)}
        self.explores = np.array([alpha != 0 for alpha in game.alpha])
        # A kernel's numbers are linear in the game's entries.
        self._constant = _reals(game, lambda entry: sp.S.Zero if entry.free_symbols else entry)
        self._shares = np.reshape([_reals(game, _indicator(entry)) for entry in varying], (-1, len(self._constant)))
        self._entries = sp.lambdify(list(map(symbol, names)), [entry.evalf(20) for entry in varying], dummify=True)

    def reals(self, values: Floats) -> Floats:
        """The kernel's numbers, which are NaN where the model is undefined."""
        with np.errstate(all="ignore"):
            return self._constant + np.array(self._entries(*values.T)).T @ self._shares

    def rates(self, reals: Floats) -> tuple[Floats, Floats]:
        """Each agent's alpha, and its beta."""
        agents = len(self.explores)
        return reals[..., :agents], reals[..., agents : 2 * agents]

    def kernel(self, values: Floats) -> Kernel:
        return self.system.kernel._replace(reals=self.reals(values))

    def field(self, u: Floats, reals: Floats) -> Floats:
        """[row, N], where each row has its own state and numbers."""
        return self._call(self.system.kernel.field, u, reals, u.shape[1])

    def jacobian(self, u: Floats, reals: Floats) -> Floats:
        size = u.shape[1]
        return self._call(self.system.kernel.jacobian, u, reals, size * size).reshape(-1, size, size)

    def _call(self, address: int, u: Floats, reals: Floats, width: int) -> Floats:
        out = np.empty((len(u), width))
        _call_rows(address, np.ascontiguousarray(u), np.ascontiguousarray(reals), self.system.kernel.integers, out)
        return out


def _indicator(chosen: sp.Expr) -> Callable[[sp.Expr], sp.Expr]:
    return lambda entry: sp.Integer(int(entry == chosen))


def _reals(game: Game, number: Callable[[sp.Expr], sp.Expr]) -> Floats:
    constants = {name: number(value) for name, value in game.constants.items()}
    return System(replace(game.mapped(number), constants=constants), "arrays").reals


@compiled
def _call_rows(address: int, u: Floats, reals: Floats, integers: np.ndarray, out: Floats) -> None:
    x = np.empty(u.shape[1])
    for row in range(len(u)):
        call(address, u[row], reals[row], integers, x, out[row])
