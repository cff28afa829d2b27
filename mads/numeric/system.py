"""A game ready for computation, in information space.

The coordinates are u = -log x, up to a constant for each agent that neither the probabilities nor the differences of
the field notice. Every method takes one flat vector or a stack of them.
"""

from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mads.common.errors import InputError
from mads.models.game import Floats, Game
from mads.numeric import arrays, generated
from mads.numeric.kernel import Kernel, call_on_rows

# Beyond these sizes, generated code takes longer to compile than it saves.
MAX_GENERATED_ENTRIES = 100
MAX_GENERATED_SIZE = 12
MAX_DENSE_SIZE = 4000


class System:
    """`game` must be evaluated. `field` is du/dt for a flow, and the change of u in one step for a map."""

    def __init__(self, game: Game, code: Literal["generated", "arrays"] | None = None) -> None:
        self.game = game
        small = game.table_entries <= MAX_GENERATED_ENTRIES and game.size <= MAX_GENERATED_SIZE
        self.code = code or ("generated" if small else "arrays")
        self.offsets = np.array(game.offsets, dtype=np.int64)
        self.sizes = np.diff(self.offsets)
        self.owner = np.repeat(np.arange(len(game.sizes)), self.sizes)  # the agent of each entry
        floats = {rate: float(rate) for rate in {*game.alpha, *game.beta}}
        self.alpha, self.beta = (np.array([floats[rate] for rate in rates]) for rates in (game.alpha, game.beta))

    @cached_property
    def tables(self) -> list[Floats]:
        """Each term's table in floats, less the mean over the agent's own actions, which the dynamics ignores.

        The mean goes in exact arithmetic, so that a large common payoff costs no digits.
        """
        distinct = {id(term.table): term.table for term in self.game.terms}
        shifted = {key: (table - table[0]).astype(float) for key, table in distinct.items()}
        centred = {key: table - table.mean(axis=0) for key, table in shifted.items()}
        return [centred[id(term.table)] for term in self.game.terms]

    @cached_property
    def reals(self) -> Floats:
        constants = [float(self.game.constants[name]) for name in generated.formula_parameters(self.game)]
        return np.concatenate([self.alpha, self.beta, constants, *(table.ravel() for table in self.tables)])

    @cached_property
    def layout(self) -> NDArray[np.int64]:
        return arrays.layout(self.game)

    @cached_property
    def kernel(self) -> Kernel:
        if self.code == "arrays":
            (field, jacobian), integers = arrays.callbacks(), self.layout
        else:
            module = generated.equations_module(self.game)
            field, jacobian, integers = module.field, module.jacobian, self.offsets
        return Kernel(field.address, jacobian.address, self.reals, integers, self.offsets)

    @cached_property
    def reward_scale(self) -> Floats:
        """For each agent, how far apart its rewards can be: a bound for tables, a sample for formulas."""
        scale = np.zeros(len(self.sizes))
        if self.game.formulas:
            samples = self.centred(np.random.default_rng(0).normal(scale=2, size=(16, self.game.size)))
            drive = self.centred(self.field(samples) + self.alpha[self.owner] * samples)
            largest = np.maximum.reduceat(np.abs(np.nan_to_num(drive)).max(axis=0), self.offsets[:-1])
            return 2 * np.divide(largest, self.beta, out=scale, where=self.beta > 0)
        spreads = {id(table): np.ptp(table, axis=0).max() for table in {id(t): t for t in self.tables}.values()}
        np.add.at(scale, [term.agent for term in self.game.terms], [spreads[id(table)] for table in self.tables])
        return scale

    @property
    def own_rates(self) -> Floats:
        """The scale of each agent's fastest change."""
        return self.beta * self.reward_scale + self.alpha

    @property
    def rate(self) -> float:
        """The scale of the fastest change, per unit of time."""
        return float(self.own_rates.max()) or 1.0

    def field(self, u: Floats) -> Floats:
        return self._call(self.kernel.field, u, u.shape)

    def jacobian(self, u: Floats) -> Floats:
        """[..., N, N]. Beside the tangent space's eigenvalues, it has -alpha once for each agent."""
        if self.game.size > MAX_DENSE_SIZE:
            raise InputError(
                f"This needs a dense Jacobian, and the model's {self.game.size:,} actions exceed the limit of "
                f"{MAX_DENSE_SIZE:,}. `mads simulate` works at this size; for the rest, use fewer agents."
            )
        return self._call(self.kernel.jacobian, u, (*u.shape, u.shape[-1]))

    def tangent_jacobian(self, u: Floats) -> Floats:
        """The Jacobian at one state on the tangent space, in log-ratios to each agent's most likely action.

        In these coordinates a nearly extinct action has a nearly diagonal column, which keeps eigenvalues accurate.
        """
        leaders = self.leaders(u)[self.owner]
        rest = np.flatnonzero(leaders != np.arange(len(u)))
        jacobian = self.jacobian(u)
        return jacobian[np.ix_(rest, rest)] - jacobian[np.ix_(leaders[rest], rest)]

    def leaders(self, u: Floats) -> NDArray[np.intp]:
        """The index of each agent's most likely action: [..., agent]."""
        least = np.minimum.reduceat(u, self.offsets[:-1], axis=-1)[..., self.owner]
        size = u.shape[-1]
        return np.minimum.reduceat(np.where(u > least, size, np.arange(size)), self.offsets[:-1], axis=-1)

    def totals(self, values: Floats) -> Floats:
        """Each entry replaced by the sum over its agent."""
        return np.add.reduceat(values, self.offsets[:-1], axis=-1)[..., self.owner]

    def centred(self, values: Floats) -> Floats:
        return values - self.totals(values) / self.sizes[self.owner]

    def log_state(self, u: Floats) -> Floats:
        """log x, to full relative accuracy even where x is next to 1. An absent action has u = inf."""
        leaders = self.leaders(u)
        gaps = np.take_along_axis(u, leaders, axis=-1)[..., self.owner] - u
        others = np.exp(gaps)
        np.put_along_axis(others, leaders, 0.0, axis=-1)
        return gaps - np.log1p(self.totals(others))

    def _call(self, address: int, u: Floats, shape: tuple[int, ...]) -> Floats:
        if u.shape[-1] != self.game.size:
            raise ValueError(f"A state has {self.game.size} entries, not {u.shape[-1]}.")
        states = np.require(u, float, ["C", "W"]).reshape(-1, self.game.size)
        out = np.empty(shape)
        if len(states):
            call_on_rows(address, self.kernel, states, out.reshape(len(states), -1))
        return out
