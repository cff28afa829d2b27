"""A game ready for computation. This is all that an analysis sees of its rules and of the kinds of its blocks."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.common.errors import InputError
from mads.compile.binding import Binding, floats, kernel_numbers
from mads.compile.kernels.calling import Kernel, field_of_rows
from mads.compile.kernels.driver import block_table, general_kernel, with_vectors
from mads.compile.native.straight import field_address
from mads.compile.shape import Shape
from mads.models.game.coordinates import Segment
from mads.models.game.game import Floats, Game
from mads.models.game.learners import Learner
from mads.numeric.chart import ABSENT, Chart
from mads.numeric.frame import Frame
from mads.numeric.magnitudes import magnitudes, pilot_orbit
from mads.numeric.variables import Between, Variables, ends_around, with_coordinates, with_units
from mads.rules import language
from mads.rules.calculus import has_kinks
from mads.symbolic.derive.equations import block_sizes

MAX_DENSE_SIZE = 4000
_MAX_UNROLLED_SIZE, _MAX_UNROLLED_ENTRIES = 12, 100  # beyond these, straight-line code saves little
_SAMPLES = 16  # states at which the size of a field is judged


class System(Chart):
    """`field` is du/dt for a flow, and the change of u in one step for a map.

    A state has two forms. Its coordinates u [..., N] are what is computed with. Its flat form `logs` [..., entry] has
    log x for each action and the value of each variable, and means the same in every system of a game.

    game      evaluated, but for the parameters in `free`
    free      a value for each of those. Methods that take `values` [..., parameter] then work at other values of them
    between   the invariant ends between which the variables lie; by default those around their ranges or starts
    measure   whether the variables get units from a pilot orbit. Otherwise each unit is 1
    """

    def __init__(
        self,
        game: Game,
        free: Mapping[sp.Symbol, sp.Expr] | None = None,
        between: Between | None = None,
        *,
        measure: bool = True,
    ) -> None:
        logarithmic = game.by_agent(lambda learner: learner.dynamics.is_logarithmic)
        super().__init__(block_sizes(game), logarithmic, len(game.variables))
        if game.variables:
            between = ends_around(game) if between is None else between
            game = with_coordinates(game, between)
            if measure and any(not (each.is_clock or isinstance(each.coordinate, Segment)) for each in game.variables):
                game = with_units(game, System(game, free, between, measure=False)._magnitudes())
        self._with_vectors: dict[tuple[int, int], Kernel] = {}
        self._general, self._free, self._names = game, free or {}, list(free or ())
        self.game = game.at(free) if free else game
        self.time, self.discrete = game.time, game.discrete

    @cached_property
    def variables(self) -> Variables:
        return Variables(self.game)

    @cached_property
    def in_values(self) -> "System":
        """The same without logarithms for its variables. Their ends are then ordinary states, which a solver needs."""
        if not self.variables.has_ends.any():
            return self
        return System.for_solvers(self._general, self._free)

    @classmethod
    def for_solvers(cls, game: Game, free: Mapping[sp.Symbol, sp.Expr] | None = None) -> "System":
        """A system that is `in_values` from the start."""
        return cls(game, free, ((None, None),) * len(game.variables))

    # States

    def coordinates(self, logs: Floats, values: Floats | None = None) -> Floats:
        """u at flat states [..., entry]. Last rewards are taken to be the present ones."""
        u, actions = np.zeros((*logs.shape[:-1], self.size)), slice(self.game.actions)
        u[..., actions] = np.where(self.plain[self.owner[actions]], -np.exp(logs[..., actions]), -logs[..., actions])
        if self.game.variables:
            u[..., self.variable_entries] = self.variables.coordinates(logs[..., self.variable_entries])
        if self.size > self.actions:
            finite = u.copy()
            finite[..., actions] = np.minimum(u[..., actions], ABSENT)
            u[..., self.actions :] = self.field(finite, values)[..., self.actions :]
        return u

    def log_state(self, u: Floats) -> Floats:
        """The flat states [..., entry] at u."""
        logs = super().log_state(u)
        if self.game.variables:
            logs[..., self.variable_entries] = self.variables.values(u[..., self.variable_entries])
        return logs

    def in_range(self, u: Floats) -> NDArray[np.bool_]:
        """[...]: whether every variable is in its range, but for an integration's error."""
        least, most = self.variables.bounds()
        return np.asarray(((least <= u[..., self.variable_entries]) & (u[..., self.variable_entries] <= most)).all(-1))

    def check_ranges(self, u: Floats) -> None:
        """Raise `OutOfRange` unless all of the states are `in_range`."""
        self.variables.check_ranges(u[..., self.variable_entries])

    @cached_property
    def bounds(self) -> Floats:
        """[2, N]: the least and the most u within the variables' ranges. It has no columns if none can be left."""
        bounds = np.repeat([[-np.inf], [np.inf]], self.size, axis=1)
        bounds[:, self.variable_entries] = self.variables.bounds()
        return bounds if np.isfinite(bounds).any() else np.empty((2, 0))

    def velocity(self, u: Floats, change: Floats) -> Floats:
        """The change of the probabilities and values [..., entry] that goes with a small change of u."""
        velocity, entries = super().velocity(u, change), self.variable_entries
        velocity[..., entries] = self.variables.slopes(u[..., entries]) * change[..., entries]
        return velocity

    def places(self, u: Floats) -> Floats:
        """[..., N]: coordinates in which the largest difference is a distance, whatever the units and ranges are.

        They are log x for an agent in information space, and x for any other. A variable is measured by its own
        magnitude, and by a logarithm beside an invariant end. The clock is always 0.
        """
        places = -self.normalised(u)
        places[..., self.variable_entries] = self.variables.places(u[..., self.variable_entries])
        return places

    def distance(self, first: Floats, second: Floats) -> Floats:
        """[...]: between states u, by their `places`."""
        return np.abs(self.places(first) - self.places(second)).max(axis=-1)

    def depths(self, u: Floats) -> Floats:
        """[..., N]: by how many factors of e each entry has neared its face. It is 0 for an entry that has none."""
        return self.sinking(u, u)

    def sinking(self, u: Floats, change: Floats) -> Floats:
        """[..., N]: the change of the `depths` that goes with a change of u, such as the field."""
        sinking, entries = (
            np.where(self.logarithmic[self.owner], self.behind_leader(u, change), 0),
            self.variable_entries,
        )
        sinking[..., entries] = self.variables.downward(u[..., entries]) * change[..., entries]
        return sinking

    def tangent_frame(self, u: Floats, alive: NDArray[np.bool_] | None = None) -> Frame:
        """For the tangent space at one state, without the clock, and with only the entries that are `alive` [N].

        The leaders at u are the references, and must be alive.
        """
        return self.frame(u).of(self._is_state if alive is None else alive & self._is_state)

    @property
    def directions(self) -> Frame:
        """The `fixed_frame` without the clock. A shift in time is no change of the state, and has no exponent."""
        return self.fixed_frame.of(self._is_state)

    @cached_property
    def mortal(self) -> NDArray[np.bool_]:
        """For each entry, whether it can sink for good."""
        return self.can_die[self.owner]

    def from_unit_cube(self, points: Floats) -> Floats:
        """Flat states for points [..., entry] of the open unit cube. Uniform ones are so on each simplex and range.

        A variable without a range stays at its start.
        """
        logs = self.softmax(-np.log(-np.log(points)))
        logs[..., self.variable_entries] = self.variables.from_unit_cube(points[..., self.variable_entries])
        return logs

    def scattered(self, draws: Floats) -> Floats:
        """Flat states from random numbers [..., entry] of about 1. Each variable has about its usual magnitude."""
        logs = self.softmax(draws)
        logs[..., self.variable_entries] = self.variables.scattered(draws[..., self.variable_entries])
        return logs

    def sampled_states(self, count: int) -> Floats:
        """Always the same interior states, for a look at the size of things: [state, N]."""
        return self.coordinates(self.scattered(np.random.default_rng(0).normal(scale=2, size=(count, self.actions))))

    # The field and its derivatives

    @cached_property
    def binding(self) -> Binding:
        return Binding(kernel_numbers(self._general), self._names)

    @cached_property
    def parameters(self) -> Floats:
        return self.binding.exactly(self._free)

    def parameters_at(self, values: Floats | None) -> Floats:
        return self.parameters if values is None or not self._names else self.binding.parameters(values)

    def parameters_with_slopes(self, values: Floats) -> Floats:
        """What a varied kernel reads: [..., number]."""
        slopes = self.binding.slopes(values).reshape(*values.shape[:-1], -1)
        return np.concatenate([self.binding.parameters(values), slopes], axis=-1)

    @cached_property
    def kernel(self) -> Kernel:
        return general_kernel(self.game, self.parameters)

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self.game)

    @cached_property
    def stepping_kernel(self) -> Kernel:
        """The same field, and quicker for a small game, at the price of a compilation for each shape."""
        if self.size > _MAX_UNROLLED_SIZE or self.game.table_entries > _MAX_UNROLLED_ENTRIES:
            return self.kernel
        return Kernel(field_address(self.shape), self.parameters, self.offsets, block_table(self.game), 0)

    def tangent_kernel(self, vectors: int, varied: bool = False) -> Kernel:
        """For a state followed by tangent vectors and, if `varied`, by one more for each free parameter."""
        extra = len(self._names) if varied else 0
        if (vectors, extra) not in self._with_vectors:
            kernel = self._varied_kernel if extra else self._tangent_kernel
            self._with_vectors[vectors, extra] = with_vectors(kernel, vectors + extra, extra)
        return self._with_vectors[vectors, extra]

    def field(self, u: Floats, values: Floats | None = None) -> Floats:
        return self.run(self.kernel, u, self.parameters_at(values))

    def run(self, kernel: Kernel, states: Floats, parameters: Floats) -> Floats:
        """A kernel's field at each state [..., entry], with one row of parameters for each, or one for all."""
        rows = np.require(states, float, ["C", "W"]).reshape(-1, states.shape[-1])
        if rows.shape[1] % self.size:
            raise ValueError(f"A state has {self.size} entries, not {rows.shape[1]}.")
        fields = np.empty(rows.shape)
        field_of_rows(kernel, rows, np.ascontiguousarray(np.atleast_2d(parameters)), fields)
        return fields.reshape(states.shape)

    def tangents(self, u: Floats, vectors: Floats, values: Floats | None = None) -> Floats:
        """The products of the Jacobian at u [..., N] with `vectors` [vector, N]: [..., vector, N]."""
        states = np.empty((*u.shape[:-1], 1 + len(vectors), self.size))
        states[..., 0, :], states[..., 1:, :] = u, vectors
        fields = self.run(
            self.tangent_kernel(len(vectors)), states.reshape(*u.shape[:-1], -1), self.parameters_at(values)
        )
        return fields.reshape(states.shape)[..., 1:, :]

    def jacobian(self, u: Floats, values: Floats | None = None) -> Floats:
        """[..., N, N]. Within a simplex, only differences of rows, or of columns, have a meaning."""
        if self.size > MAX_DENSE_SIZE:
            raise InputError(
                f"This needs a dense Jacobian, and the model's {self.actions:,} actions exceed the limit of "
                f"{MAX_DENSE_SIZE:,}. `mads simulate` works at this size; for the rest, use fewer agents."
            )
        return self.tangents(u, np.eye(self.size), values).swapaxes(-1, -2)

    def tangent_jacobian(self, u: Floats) -> Floats:
        """The Jacobian at one state on the tangent space, in its `frame`."""
        return self.frame(u).matrix(self.jacobian(u))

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
    def divergence(self) -> float | None:
        """That of a flow, where it is the same everywhere because each agent's drive depends on the others alone."""
        game = self.game
        if self.discrete or game.has_self_play or game.varying_rates:
            return None
        if any(learner.dynamics.fields[0].has(language.x, language.log_x) for learner in set(game.learners)):
            return None
        if any(variable.velocity.has(variable.symbol) for variable in game.variables):
            return None
        return 0.0 - float(self.memory_loss @ (self.sizes - 1))

    # The sizes of the terms

    @cached_property
    def memory_loss(self) -> Floats:
        """For each block, the rate at which its coordinates decay by themselves."""
        return floats(self._by_block(self.game, _loss, sp.S.Zero))

    @cached_property
    def can_die(self) -> NDArray[np.bool_]:
        """For each block, whether its actions can die out for good, or its variable settle on an invariant end."""
        can_die = self.logarithmic & (self.memory_loss <= 0)
        can_die[self.agents : self.agents + len(self.variables)] = self.variables.has_ends
        return can_die

    @cached_property
    def drive(self) -> Floats:
        """For each block, how far apart the rest of its field can be: a bound for tables, and otherwise a sample."""
        game = self.game
        if game.has_formulas or not all(learner.is_boltzmann for learner in set(game.learners)):
            u = self.sampled_states(_SAMPLES)
            with np.errstate(invalid="ignore"):
                sizes = np.abs(self.centred(self.field(u) + self.memory_loss[self.owner] * u))
            return 2 * np.maximum.reduceat(np.nan_to_num(sizes, posinf=0).max(axis=0), self.offsets[:-1])
        spreads: dict[int, float] = {}  # by a table's identity, as many agents may share one
        totals = np.zeros(self.agents)
        for term, first in zip(game.terms, self.binding.firsts[-len(game.terms) - 1 : -1].tolist(), strict=True):
            table = term.table
            if id(table) not in spreads:
                spreads[id(table)] = np.ptp(
                    self.parameters[first : first + table.size].reshape(table.shape), axis=0
                ).max()
            totals[term.agent] += spreads[id(table)]
        return totals * self.gains

    @cached_property
    def gains(self) -> Floats:
        """For each block, the size of a factor that its whole drive has, such as beta."""
        return np.abs(floats(self._by_block(self.game, _gain, sp.S.One)))

    @property
    def block_rates(self) -> Floats:
        """The scale of each block's fastest change."""
        return self.drive + np.abs(self.memory_loss)

    @property
    def rate(self) -> float:
        """The scale of the fastest change, per unit of time."""
        return float(self.block_rates.max()) or 1.0

    def scales(self, values: Floats) -> tuple[Floats, Floats]:
        """`memory_loss`, and roughly `block_rates`, at other values: [..., block]."""
        binding, drives = self._scaling
        rates = np.abs(binding.parameters(values))
        losses, gains = rates[..., : len(drives)], rates[..., len(drives) :]
        return losses, losses + gains * drives

    @cached_property
    def _is_state(self) -> NDArray[np.bool_]:
        is_state = np.ones(self.size, bool)
        is_state[self.variable_entries] = ~self.variables.is_clock
        return is_state

    def _magnitudes(self) -> Floats:
        """Along an orbit from the variables' starts. The agents begin beside uniform play, which may be at rest."""
        variables = self.variables
        logs = self.softmax(np.random.default_rng(0).normal(scale=0.1, size=self.actions))
        logs[self.variable_entries] = variables.typical
        start = self.coordinates(logs)
        start[self.variable_entries] = np.nan_to_num(start[self.variable_entries])
        sizes = variables.sizes(pilot_orbit(self.kernel, start, self.discrete)[:, self.variable_entries])
        widest = np.nan_to_num(np.maximum(np.abs(variables.low), np.abs(variables.high)), posinf=1.0)
        return magnitudes(sizes, widest)

    @cached_property
    def _tangent_kernel(self) -> Kernel:
        return general_kernel(self.game, self.parameters, ())

    @cached_property
    def _varied_kernel(self) -> Kernel:
        return general_kernel(self.game, self.parameters, self.binding.moving)

    @cached_property
    def _scaling(self) -> tuple[Binding, Floats]:
        drives = np.divide(self.drive, self.gains, out=np.ones(len(self.gains)), where=self.drive * self.gains > 0)
        rates = [self._by_block(self._general, _loss, sp.S.Zero), self._by_block(self._general, _gain, sp.S.One)]
        return Binding(rates, self._names), drives

    def _by_block(self, game: Game, of_agent: Callable[[Learner], sp.Expr], of_variable: sp.Expr) -> list[sp.Expr]:
        """Last rewards are replaced whole at each step, so they get 1. A rate that varies is taken at the start."""
        memories = len(self.sizes) - len(game.sizes)
        rates = (
            game.with_rates_at(game.uniform_play).by_agent(of_agent) if game.varying_rates else game.by_agent(of_agent)
        )
        return rates + [of_variable] * len(game.variables) + [sp.S.One] * memories


def _loss(learner: Learner) -> sp.Expr:
    return learner.memory_loss


def _gain(learner: Learner) -> sp.Expr:
    dynamics = learner.dynamics
    return learner.value(dynamics.rest.gain) if dynamics.is_logarithmic and dynamics.rest else sp.S.One
