"""A game ready for computation. This is all that an analysis sees of its rules."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.common.errors import ComputationError, InputError
from mads.compile.binding import Binding, floats, kernel_numbers
from mads.compile.kernels.calling import Kernel, field_of_rows
from mads.compile.kernels.driver import general_kernel, with_vectors
from mads.compile.native.straight import field_address
from mads.compile.shape import Shape
from mads.models.game.game import Floats, Game
from mads.models.game.learners import Learner
from mads.numeric.chart import ABSENT, Chart
from mads.numeric.frame import Frame
from mads.rules import language
from mads.rules.calculus import has_kinks
from mads.symbolic.derive.equations import block_sizes

MAX_DENSE_SIZE = 4000
_MAX_UNROLLED_SIZE, _MAX_UNROLLED_ENTRIES = 12, 100  # beyond these, straight-line code saves little
_SAMPLES = 16
_OUT_OF_RANGE = 1e-6  # of a variable's range; beyond the error of an integration


class OutOfRange(ComputationError):
    """A variable has left its range."""


class System(Chart):
    """`field` is du/dt for a flow, and the change of u in one step for a map.

    The game must be evaluated, but for the parameters in `free`, which has a value for each. Methods that take `values`
    [..., parameter] then work at other values of those.
    """

    def __init__(self, game: Game, free: Mapping[sp.Symbol, sp.Expr] | None = None) -> None:
        super().__init__(block_sizes(game), game.by_agent(lambda learner: learner.dynamics.is_logarithmic))
        self.unbounded = np.zeros(len(self.sizes), bool)  # the blocks of the clock, and of variables without a range
        self.unbounded[game.agents : len(game.sizes)] = [own.range is None for own in game.variables]
        self._with_vectors: dict[tuple[int, int], Kernel] = {}
        self._general, self._free, self._names = game, free or {}, list(free or ())
        self.game = game.at(free) if free else game
        self.time, self.discrete = game.time, game.discrete

    @cached_property
    def binding(self) -> Binding:
        return Binding(kernel_numbers(self._general), self._names)

    @cached_property
    def reals(self) -> Floats:
        return self.binding.exactly(self._free)

    @cached_property
    def kernel(self) -> Kernel:
        return general_kernel(self.game, self.reals)

    @cached_property
    def stepping_kernel(self) -> Kernel:
        """The same field, and quicker for a small game, at the price of a compilation for each shape."""
        if self.size > _MAX_UNROLLED_SIZE or self.game.table_entries > _MAX_UNROLLED_ENTRIES:
            return self.kernel
        return Kernel(field_address(Shape.of(self.game)), self.reals, self.offsets, self.offsets, 0)

    def tangent_kernel(self, vectors: int, varied: bool = False) -> Kernel:
        """For a state followed by tangent vectors and, if `varied`, by one more for each free parameter."""
        if (key := (vectors, extra := len(self._names) * varied)) not in self._with_vectors:
            kernel = self._varied_kernel if extra else self._tangent_kernel
            self._with_vectors[key] = with_vectors(kernel, vectors + extra, extra)
        return self._with_vectors[key]

    def reals_with_slopes(self, values: Floats) -> Floats:
        """What a varied kernel reads: [..., number]."""
        slopes = self.binding.slopes(values).reshape(*values.shape[:-1], -1)
        return np.concatenate([self.binding.reals(values), slopes], axis=-1)

    def coordinates(self, logs: Floats, values: Floats | None = None) -> Floats:
        """u at log x [..., action]. Last rewards are taken to be the present ones."""
        u = np.zeros((*logs.shape[:-1], self.size))
        u[..., : self.actions] = np.where(self.plain[self.owner[: self.actions]], -np.exp(logs), -logs)
        if self.size > self.actions:
            u[..., self.actions :] = self.field(np.minimum(u, ABSENT), values)[..., self.actions :]
        return u

    def sampled_states(self, count: int) -> Floats:
        """Always the same interior states, for a look at the size of things: [state, N]."""
        drawn = np.random.default_rng(0).normal(scale=2, size=(count, self.actions))
        return self.coordinates(self.softmax(drawn))

    def log_state(self, u: Floats) -> Floats:
        for block, variable in enumerate(self.game.variables, self.game.agents):
            if self.plain[block] and variable.range:
                share = 0.5 + (u[..., self.offsets[block] + 1] - u[..., self.offsets[block]]) / 2
                if (np.abs(share - 0.5) > 0.5 + _OUT_OF_RANGE).any():
                    low, high = floats(variable.range)
                    raise OutOfRange(
                        f"The variable '{variable.name}' leaves its range, {low:g} to {high:g}. Widen the range, or "
                        "let its change vanish or point inward at the ends."
                    )
        return super().log_state(u)

    def places(self, u: Floats) -> Floats:
        """[..., N]: coordinates in which the largest difference is a distance, whatever the units and ranges are.

        They are log x for an agent in information space, and x for any other. A variable is measured by its own
        magnitude, and by a logarithm beside an invariant end. The clock is always 0.
        """
        places = -self.normalised(u)
        places = np.where(self.unbounded[self.owner], np.arcsinh(places), places)
        return np.where(self._is_clock, 0, places)

    def distance(self, first: Floats, second: Floats) -> Floats:
        """[...]: between states u, by their `places`."""
        return np.abs(self.places(first) - self.places(second)).max(axis=-1)

    def depths(self, u: Floats) -> Floats:
        """[..., N]: by how many factors of e each entry has neared its face. It is 0 for an entry that has none."""
        return self.sinking(u, u)

    def sinking(self, u: Floats, change: Floats) -> Floats:
        """[..., N]: the change of the `depths` that goes with a change of u, such as the field."""
        return np.where((self.logarithmic & ~self.unbounded)[self.owner], self.behind_leader(u, change), 0)

    def tangent_frame(self, u: Floats, alive: NDArray[np.bool_] | None = None) -> Frame:
        """For the tangent space at one state, without the clock, and with only the entries that are `alive` [N].

        The leaders at u are the references, and must be alive.
        """
        entries, references = self.frame(u)
        kept = ~self._is_clock[entries] if alive is None else (alive & ~self._is_clock)[entries]
        return Frame(entries[kept], references[kept], self.size)

    @cached_property
    def mortal(self) -> NDArray[np.bool_]:
        """For each entry, whether it can sink for good."""
        return self.can_die[self.owner]

    @cached_property
    def _is_clock(self) -> NDArray[np.bool_]:
        return self.game.has_clock & (self.owner == self.agents - 1)

    def from_unit_cube(self, points: Floats) -> Floats:
        """log x for points [..., game.size] of the unit cube. Uniform ones are uniform on each simplex and range.

        A variable without a range stays at its start.
        """
        logs = self.softmax(-np.log(-np.log(points)))
        for variable, part in zip(self.game.variables, self.game.slices[self.game.agents :], strict=True):
            if variable.range is None:
                start = floats([variable.start])[0]
                logs[..., part] = -np.logaddexp(0, [-start, start])
        return logs

    def field(self, u: Floats, values: Floats | None = None) -> Floats:
        return self.run(self.kernel, u, self._reals_at(values))

    def run(self, kernel: Kernel, states: Floats, reals: Floats) -> Floats:
        """A kernel's field at each state [..., entry], with one row of reals for each, or one for all."""
        rows = np.require(states, float, ["C", "W"]).reshape(-1, states.shape[-1])
        if rows.shape[1] % self.size:
            raise ValueError(f"A state has {self.size} entries, not {rows.shape[1]}.")
        field_of_rows(kernel, rows, np.ascontiguousarray(np.atleast_2d(reals)), out := np.empty(rows.shape))
        return out.reshape(states.shape)

    def tangents(self, u: Floats, vectors: Floats, values: Floats | None = None) -> Floats:
        """The products of the Jacobian at u [..., N] with `vectors` [vector, N]: [..., vector, N]."""
        states = np.empty((*u.shape[:-1], 1 + len(vectors), self.size))
        states[..., 0, :], states[..., 1:, :] = u, vectors
        flat = states.reshape(*u.shape[:-1], -1)
        return self.run(self.tangent_kernel(len(vectors)), flat, self._reals_at(values)).reshape(states.shape)[
            ..., 1:, :
        ]

    def jacobian(self, u: Floats, values: Floats | None = None) -> Floats:
        """[..., N, N]. Only differences within a block of rows, or of columns, have a meaning."""
        if self.size > MAX_DENSE_SIZE:
            raise InputError(
                f"This needs a dense Jacobian, and the model's {self.actions:,} actions exceed the limit of "
                f"{MAX_DENSE_SIZE:,}. `mads simulate` works at this size; for the rest, use fewer agents."
            )
        return self.tangents(u, np.eye(self.size), values).swapaxes(-1, -2)

    def tangent_jacobian(self, u: Floats) -> Floats:
        """The Jacobian at one state on the tangent space, in its `frame`."""
        others, leaders = self.frame(u)
        jacobian = self.jacobian(u)[:, others]
        return jacobian[others] - jacobian[leaders]

    def growth(self, eigenvalues: np.ndarray) -> Floats:
        """How fast a mode grows, per unit of time or per step, from an eigenvalue of the field's Jacobian."""
        return self.time.growth(eigenvalues)

    @cached_property
    def has_kinks(self) -> bool:
        return self.rule_has_kinks or any(map(has_kinks, self.game.state_expressions))

    @cached_property
    def rule_has_kinks(self) -> bool:
        return any(learner.dynamics.has_kinks for learner in set(self.game.learners))

    @cached_property
    def memory_loss(self) -> Floats:
        """For each block, the rate at which its coordinates decay by themselves."""
        return floats(self._by_block(self.game, _loss))

    @cached_property
    def can_die(self) -> NDArray[np.bool_]:
        """For each block, whether its actions can die out for good."""
        return self.logarithmic & (self.memory_loss <= 0) & ~self.unbounded

    @cached_property
    def drive(self) -> Floats:
        """For each block, how far apart the rest of its field can be: a bound for tables, and otherwise a sample."""
        game = self.game
        if game.formulas or not all(learner.is_boltzmann for learner in set(game.learners)):
            u = self.sampled_states(_SAMPLES)
            with np.errstate(invalid="ignore"):
                sizes = np.abs(self.centred(self.field(u) + self.memory_loss[self.owner] * u))
            return 2 * np.maximum.reduceat(np.nan_to_num(sizes, posinf=0).max(axis=0), self.offsets[:-1])
        spreads, totals = {}, np.zeros(self.agents)
        for term, first in zip(game.terms, self.binding.firsts[-len(game.terms) - 1 : -1].tolist(), strict=True):
            if (key := id(table := term.table)) not in spreads:
                spreads[key] = np.ptp(self.reals[first : first + table.size].reshape(table.shape), axis=0).max()
            totals[term.agent] += spreads[key]
        return totals * self.gains

    @cached_property
    def gains(self) -> Floats:
        """For each block, the size of a factor that its whole drive has, such as beta."""
        return np.abs(floats(self._by_block(self.game, _gain)))

    @property
    def own_rates(self) -> Floats:
        """The scale of each block's fastest change."""
        return self.drive + np.abs(self.memory_loss)

    @property
    def rate(self) -> float:
        """The scale of the fastest change, per unit of time."""
        return float(self.own_rates.max()) or 1.0

    def scales(self, values: Floats) -> tuple[Floats, Floats]:
        """`memory_loss`, and roughly `own_rates`, at other values: [..., block]."""
        binding, drives = self._scaling
        both = np.abs(binding.reals(values))
        return (losses := both[..., : len(drives)]), losses + both[..., len(drives) :] * drives

    @cached_property
    def divergence(self) -> float | None:
        """That of a flow, where it is the same everywhere because each agent's drive depends on the others alone."""
        own = (language.x, language.log_x)
        if (
            self.discrete
            or self.game.has_self_play
            or self.game.varying_rates
            or any(each.dynamics.fields[0].has(*own) for each in set(self.game.learners))
        ):
            return None
        return 0.0 - float(self.memory_loss @ (self.sizes - 1))

    def _reals_at(self, values: Floats | None) -> Floats:
        return self.reals if values is None or not self._names else self.binding.reals(values)

    @cached_property
    def _tangent_kernel(self) -> Kernel:
        return general_kernel(self.game, self.reals, ())

    @cached_property
    def _varied_kernel(self) -> Kernel:
        return general_kernel(self.game, self.reals, self.binding.moving)

    @cached_property
    def _scaling(self) -> tuple[Binding, Floats]:
        drives = np.divide(self.drive, self.gains, out=np.ones(len(self.gains)), where=self.drive * self.gains > 0)
        return Binding([self._by_block(self._general, each) for each in (_loss, _gain)], self._names), drives

    def _by_block(self, game: Game, function: Callable[[Learner], sp.Expr]) -> list[sp.Expr]:
        """Last rewards are replaced whole at each step. A rate that varies is taken at a typical state."""
        if game.varying_rates:
            weights = [sp.exp(own.start or 0) if own.range is None else sp.S.One for own in game.variables]
            typical = [share for own in weights for share in (own / (1 + own), 1 / (1 + own))]
            game = game.with_rates_at(game.uniform_play[: game.offsets[game.agents]] + typical)
        return game.by_agent(function) + [sp.S.One] * (len(self.sizes) - self.agents)


def _loss(learner: Learner) -> sp.Expr:
    return learner.memory_loss


def _gain(learner: Learner) -> sp.Expr:
    dynamics = learner.dynamics
    return learner.value(dynamics.rest.gain) if dynamics.is_logarithmic and dynamics.rest else sp.S.One
