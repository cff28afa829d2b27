"""The one way from exact expressions to the floats that kernels read, at any values of the parameters left free."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import sympy as sp

from mads.models.expressions.constants import substituted, symbols_in, to_float
from mads.models.expressions.positions import depends_on_state
from mads.models.game.game import Exacts, Floats, Game


class Binding:
    """The entries of some arrays, one after the other. `values` are [..., parameter], in the order of `names`."""

    def __init__(self, arrays: Sequence[Any], names: Sequence[sp.Symbol] = ()) -> None:
        self.names, self.firsts = names, np.cumsum([0, *map(len, arrays)])
        numbers: dict[sp.Expr, int] = {}
        distinct = {id(array): array for array in arrays}
        places = {key: [numbers.setdefault(entry, len(numbers)) for entry in array] for key, array in distinct.items()}
        listed = {key: np.array(indices, dtype=np.intp) for key, indices in places.items()}
        self.entries = list(numbers)
        self.places = np.concatenate([np.empty(0, np.intp), *(listed[id(array)] for array in arrays)])
        self._last: tuple[bytes | None, Floats] = None, np.empty(0)
        self._varying = [number for number, entry in enumerate(self.entries) if names and entry.free_symbols]
        self._fixed = np.array(
            [0 if names and entry.free_symbols else to_float(entry) for entry in self.entries], float
        )

    @property
    def varying(self) -> list[sp.Expr]:
        return [self.entries[number] for number in self._varying]

    @cached_property
    def moving(self) -> list[int]:
        """The places whose entries vary."""
        return np.flatnonzero(np.isin(self.places, self._varying)).tolist()

    def parameters(self, values: Floats) -> Floats:
        """[..., place]. They are NaN where an entry is undefined."""
        if values.size != len(self.names):
            return self._filled(self._fixed, None, values)
        # One step of a path follower asks many times at the same values.
        last, key = self._last, values.tobytes()
        if last[0] != key:
            last = self._last = key, self._filled(self._fixed, None, values.reshape(-1))
        return last[1].reshape(*values.shape[:-1], -1).copy()

    def exactly(self, values: Mapping[sp.Symbol, sp.Expr]) -> Floats:
        """The parameters at exact values, each rounded once."""
        entries = self._fixed.copy()
        entries[self._varying] = [to_float(substituted(entry, values)) for entry in self.varying]
        return entries[self.places]

    def slopes(self, values: Floats) -> Floats:
        """[..., parameter, place]: the derivatives of the parameters."""
        slopes = np.empty((*values.shape, len(self.places)))
        for number, name in enumerate(self.names):
            slopes[..., number, :] = self._filled(0 * self._fixed, name, values)
        return slopes

    @cached_property
    def _functions(self) -> Callable[[sp.Symbol | None], Callable[..., list[Any]]]:
        def function(name: sp.Symbol | None) -> Any:
            entries = [(entry if name is None else entry.diff(name)).evalf(20) for entry in self.varying]
            return sp.lambdify(
                self.names, entries, [{"Heaviside": np.heaviside}, "numpy"], dummify=True, docstring_limit=0
            )

        return cache(function)

    def _filled(self, fixed: Floats, name: sp.Symbol | None, values: Floats) -> Floats:
        """The entries, or their derivatives in `name`."""
        entries = np.empty((*values.shape[:-1], len(fixed)))
        entries[...] = fixed
        if self._varying:
            with np.errstate(all="ignore"):
                for number, value in zip(self._varying, self._functions(name)(*values.T), strict=True):
                    entries[..., number] = value
        return entries.take(self.places, axis=-1)


def floats(entries: Sequence[sp.Expr]) -> Floats:
    return np.array(list(map(cache(to_float), entries)), dtype=float)


def formula_parameters(game: Game) -> list[sp.Symbol]:
    """The constants of all formulas, with the variables' ends and units, in the order in which kernels read them."""
    formulas = [*game.state_expressions]
    formulas += [sp.Tuple(variable.velocity, *variable.coordinate) for variable in game.variables]
    return sorted({name for formula in formulas for name in symbols_in(formula) if name in game.constants}, key=str)


def kernel_numbers(game: Game) -> list[Sequence[sp.Expr] | Exacts]:
    """What a kernel reads: each agent's rates, the formulas' parameters, each table row by row, and a Markov game's
    discounts and transitions. A rate that varies has a place too, which the kernel fills.

    Where a common reward changes nothing, a table is taken less its last row. That is done in exact arithmetic, so a
    large common payoff costs no digits.
    """
    ignores = game.by_agent(lambda learner: learner.dynamics.ignores_common_reward and not game.chain)
    keys = [(id(term.table), ignores[term.agent]) for term in game.terms]
    distinct = dict(zip(keys, (term.table for term in game.terms), strict=True))
    tables = {key: (table - table[-1] if key[1] else table).ravel() for key, table in distinct.items()}
    constants = [[game.constants[name]] for name in formula_parameters(game)]
    rates = game.by_agent(
        lambda learner: tuple(sp.S.Zero if depends_on_state(rate) else rate for rate in learner.rates)
    )
    chain: list[Any] = [game.chain.discounts, *map(np.ravel, game.chain.tables)] if game.chain else []
    return [*rates, *constants, *map(tables.__getitem__, keys), *chain]
