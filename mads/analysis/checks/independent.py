"""A second way to follow orbits: scipy's DOP853 on the equations as they are printed, within a bound on the work.

It shares neither the kernels, the coordinates nor the integrators with the analyses. Variables are in the user's own
units. A model that is too large to write out keeps its compiled field, and only the integrator is another.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from scipy.integrate import DOP853

from mads.common.runtime.budget import bounded
from mads.models.expressions.parsing import symbol
from mads.models.game.game import Floats, Game
from mads.models.spec.model import Model
from mads.numeric.chart import ABSENT
from mads.numeric.integrate.schedules import stops
from mads.numeric.system import System
from mads.symbolic.derive import equations

_MAX_ACTIONS, _MAX_ENTRIES, _MAX_OPERATIONS = 16, 200, 3000  # of a model that is written out, in about a second
_DERIVING_SECONDS = 3.0
_RAREST = np.finfo(np.longdouble).tiny ** np.longdouble(0.8)  # below this, a probability is known by its logarithm only
_COMMON = -12.0  # as log x. Where all actions are this common, doubles have digits enough, and are far quicker
_GONE = -1e300  # as a logarithm, it marks an absent action
_FLOOR = 1e-20  # of the tolerance: small values keep their relative accuracy down to here
_FUNCTIONS = (sp.exp, sp.log, sp.sin, sp.cos, sp.tan, sp.tanh, sp.Abs, sp.Min, sp.Max)


@dataclass
class Work:
    """What may still be spent, in operations on short arrays. They take about a microsecond each."""

    left: float

    def share(self, fraction: float) -> "Work":
        self.left, taken = self.left * (1 - fraction), self.left * fraction
        return Work(taken)


class Equations(ABC):
    """A model's equations in coordinates y [..., coordinate]. All public methods take and give flat states.

    A state that was not reached, because the work ran out or the equations have no value, is NaN.
    """

    source: str  # for a sentence

    def __init__(self, model: Model) -> None:
        self.model, self.game = model, model.evaluated

    def along(self, logs: Floats, times: Floats, tolerance: float, work: Work) -> Floats:
        """One orbit: [time, entry]."""
        pauses = np.empty(0)
        if self.game.has_clock:  # so as not to step over a pulse
            system = System(self.game, measure=False)
            pauses = stops(system, system.coordinates(logs), float(times[-1]))
        return self._followed(logs[None], np.ones(1), times, tolerance, work, pauses)[:, 0]

    def after(self, logs: Floats, spans: Floats, tolerance: float, work: Work) -> Floats:
        """Many states [state, entry] at once, each after its own span of time."""
        return self._followed(logs, spans, np.ones(1), tolerance, work, np.empty(0))[0]

    @abstractmethod
    def _coordinates(self, logs: Floats) -> tuple[Floats, Floats]:
        """y, and the size of each coordinate that its errors are measured against."""

    @abstractmethod
    def _flat(self, y: Floats, starts: Floats) -> Floats:
        """The flat states of orbits from the flat states `starts`."""

    @abstractmethod
    def _right_side(self, y: Floats, starts: Floats) -> Floats:
        """dy/dt, or the next y."""

    @abstractmethod
    def _cost(self, states: int) -> float: ...

    def _followed(
        self, logs: Floats, spans: Floats, shares: Floats, tolerance: float, work: Work, pauses: Floats
    ) -> Floats:
        """[share, state, entry], at these shares of each state's span."""
        with np.errstate(all="ignore"):
            y, sizes = self._coordinates(logs)
            found = np.full((len(shares), *y.shape), np.nan)
            usable = np.isfinite(self._right_side(y, logs)).all(axis=1)
            if usable.any():
                starts, cost = logs[usable], self._cost(int(usable.sum()))

                def right_side(y: Floats) -> Floats:
                    work.left -= cost
                    return self._right_side(y, starts)

                if self.game.discrete:
                    found[:, usable] = _iterated(right_side, y[usable], np.outer(shares, spans[usable]), work)
                else:
                    accuracy = tolerance, tolerance * sizes[usable].ravel()
                    found[:, usable] = _integrated(right_side, y[usable], spans[usable], shares, pauses, accuracy, work)
            is_reached = np.isfinite(found).all(axis=-1, keepdims=True)
            return np.where(is_reached, self._flat(np.where(is_reached, found, y), logs), np.nan)


class _Written(NamedTuple):
    function: Callable[..., Sequence[Any]]  # of the values, and the logarithms of the probabilities
    operations: int
    keeps_sign: list[bool]  # for each variable of a flow, whether its change vanishes at 0


class _Printed(Equations):
    """The coordinates are the printed ones. Only what can never reach 0 is replaced by its logarithm."""

    source = "the printed equations"

    def __init__(self, model: Model, written: _Written) -> None:
        super().__init__(model)
        game, self._written = self.game, written
        self._keeps_faces = game.by_action(lambda learner: learner.keeps_faces)[: game.actions].astype(bool)
        self._owner = np.repeat(np.arange(game.agents), game.sizes[: game.agents])
        self._same_agent = (self._owner[:, None] == self._owner).astype(float)
        self._is_all_logarithms = self._keeps_faces.all() and not game.variables and not equations.remembering(game)
        self._variables = slice(game.actions, game.size)

    def _signs(self, starts: Floats) -> Floats:
        """That of each variable that is held by its logarithm, and 0 for the others."""
        return np.sign(starts[:, self._variables]) * self._written.keeps_sign

    def _coordinates(self, logs: Floats) -> tuple[Floats, Floats]:
        game, signs, values = self.game, self._signs(logs), logs[:, self._variables]
        strategies = np.where(self._keeps_faces, logs[:, : game.actions].clip(_GONE), np.exp(logs[:, : game.actions]))
        y = np.hstack([strategies, np.where(signs, np.log(np.abs(values)), values)])
        if equations.remembering(game):
            y = np.hstack([y, System(game, measure=False).coordinates(logs)[:, game.size :]])
        sizes = np.ones(y.shape)
        sizes[:, : game.actions] = np.where(self._keeps_faces, 1, _FLOOR)
        magnitudes = np.abs(values).max(axis=0, initial=0)
        # Among many states, some may rest at 0, where only rounding is left of a change.
        floor = _FLOOR if len(logs) == 1 else 1e-3
        sizes[:, self._variables] = np.where(signs, 1, floor * np.where(magnitudes > 0, magnitudes, 1))
        return y, sizes

    def _flat(self, y: Floats, starts: Floats) -> Floats:
        signs, values = self._signs(starts), y[..., self._variables]
        logs = np.where(y[..., : self.game.actions] <= _GONE, -np.inf, self._strategies(y)[1]).astype(float)
        return np.concatenate([logs, np.where(signs, signs * np.exp(values), values)], axis=-1)

    def _strategies(self, y: Floats) -> tuple[Floats, Floats]:
        """x and log x. They are normalised, which keeps rounding from growing off the simplex."""
        y = y[..., : self.game.actions].astype(np.longdouble)
        if not self.game.agents:
            return y, y
        x = np.maximum(np.where(self._keeps_faces, np.exp(y), y), _RAREST)
        totals = np.add.reduceat(x, self.game.offsets[: self.game.agents], axis=-1)[..., self._owner]
        return x / totals, np.where(self._keeps_faces & (y > _GONE), y, np.log(x)) - np.log(totals)

    def _right_side(self, y: Floats, starts: Floats) -> Floats:
        if not (self._is_all_logarithms and y.min() > _COMMON):
            return self._in_long_doubles(y, starts)
        log_x = y - np.log(np.exp(y) @ self._same_agent)
        x = np.exp(log_x)
        return np.log(self._sides(x, log_x)) if self.game.discrete else self._sides(x, log_x) / x

    def _in_long_doubles(self, y: Floats, starts: Floats) -> Floats:
        game, (x, log_x) = self.game, self._strategies(y)
        state = y.astype(np.longdouble)
        state[:, : game.actions] = x
        is_logarithm = np.zeros(y.shape, bool)
        is_logarithm[:, : game.actions] = self._keeps_faces
        if game.variables:
            signs, values = self._signs(starts), state[:, self._variables]
            state[:, self._variables] = np.where(signs, signs * np.maximum(np.exp(values), _RAREST), values)
            is_logarithm[:, self._variables] = signs != 0
        sides, is_absent = self._sides(state, log_x), y <= _GONE
        if not game.discrete:
            return np.where(is_absent, 0, np.where(is_logarithm, sides / state, sides)).astype(float)
        following = np.where(state < 2 * _RAREST, np.nan, np.log(sides))  # a step from there needs x itself
        return np.where(is_absent, _GONE, np.where(is_logarithm, following, sides)).astype(float)

    def _sides(self, state: NDArray[Any], log_x: NDArray[Any]) -> NDArray[Any]:
        """The printed right sides. numpy's scalars are far quicker than its arrays of one entry."""
        arguments = (state[0], log_x[0]) if len(state) == 1 else (state.T.copy(), log_x.T.copy())
        sides = np.empty(state.shape, state.dtype)
        for column, side in enumerate(self._written.function(*arguments)):
            sides[:, column] = side
        return sides

    def _cost(self, states: int) -> float:
        return (80 + self._written.operations) * (1 + states / 100)


class _Compiled(Equations):
    source = "the compiled equations"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._system = System(self.game).in_values
        self._keeps_faces = np.zeros(self._system.size, bool)
        self._keeps_faces[: self.game.size] = self.game.by_action(lambda learner: learner.keeps_faces)

    def _coordinates(self, logs: Floats) -> tuple[Floats, Floats]:
        u = self._system.coordinates(logs)
        u[np.isposinf(u)] = ABSENT
        return u, np.ones(u.shape)

    def _flat(self, y: Floats, starts: Floats) -> Floats:
        return np.where(self._absent(starts)[:, : self.game.size], -np.inf, self._system.log_state(y))

    def _right_side(self, y: Floats, starts: Floats) -> Floats:
        return self.game.time.right_side(y, np.where(self._absent(starts), 0, self._system.field(y)))

    def _absent(self, starts: Floats) -> NDArray[np.bool_]:
        absent = np.zeros((len(starts), self._system.size), bool)
        absent[:, : self.game.size] = np.isneginf(starts)
        return absent & self._keeps_faces

    def _cost(self, states: int) -> float:
        return 50 + states * (self.game.table_entries + 40 * self.game.size) / 500


@lru_cache(4)
def equations_of(model: Model) -> Equations:
    written = bounded(_written, model, seconds=_DERIVING_SECONDS) if is_small(model.game) else None
    return _Printed(model, written) if written else _Compiled(model)


def is_small(game: Game) -> bool:
    """Whether its equations can be written out. A Markov game's values are too long even for two states."""
    return game.size <= _MAX_ACTIONS and game.table_entries <= _MAX_ENTRIES and not game.chain


def stated_game(model: Model) -> Game:
    """Without the payoffs that all of an agent's actions share. They cancel, but in floats they take digits along."""
    game = model.stated
    ignores = game.by_agent(lambda learner: learner.dynamics.ignores_common_reward)
    terms = (replace(term, table=term.table - term.table[0]) if ignores[term.agent] else term for term in game.terms)
    return replace(game, terms=tuple(terms))


def printed_sides(model: Model) -> tuple[list[sp.Symbol], list[sp.Expr]]:
    """The probabilities, variables and last rewards, and the right side of the printed equation of each."""
    game = stated_game(model)
    sides = list(equations.simplex_form(game))
    variables = [symbol(block.name) for block in model.variable_blocks]
    motions = list(equations.motions(model))
    if model.depends_on_time:
        motions.append(model.game.time.right_side(variables[-1], sp.S.One))
    state = [*game.state_symbols, *variables, *equations.information_symbols(game)[game.size :]]
    return state, [*sides[: game.size], *motions, *sides[game.size :]]


def numpy_function(
    arguments: Sequence[Sequence[sp.Symbol]], expressions: Sequence[sp.Expr], model: Model
) -> Callable[..., Any]:
    """At the model's parameters. It broadcasts, and keeps the precision of its arguments."""

    def pairwise(name: str) -> Callable[..., sp.Expr]:  # sympy compares the arguments of Min and Max at each change
        return lambda *parts: reduce(sp.Function(name), parts)

    def prepared(expression: sp.Expr) -> sp.Expr:
        return expression.replace(sp.Max, pairwise("maximum")).replace(sp.Min, pairwise("minimum"))

    # lambdify would give the arguments safe names too, but with a pass over all expressions for each.
    safe = {name: sp.Symbol(f"argument_{k}", real=True) for k, name in enumerate(chain(*arguments))}
    values = safe | {name: prepared(value).xreplace(safe) for name, value in model.substitutions.items()}
    exact = [prepared(sp.sympify(expression)).xreplace(values) for expression in expressions]
    fractions = {number for side in exact for number in side.atoms(sp.Rational) if not abs(number.p) < 2**53 > number.q}
    rounded = [side.xreplace({number: sp.Float(number, 20) for number in fractions}) for side in exact]
    names = [[safe[name] for name in group] for group in arguments]
    functions = {"Heaviside": np.heaviside, "maximum": np.maximum, "minimum": np.minimum}
    return sp.lambdify(names, rounded, [functions, "numpy"], cse=True, docstring_limit=0)


def _written(model: Model) -> _Written | None:
    state, sides = printed_sides(model)
    operations = sum(1 for side in sides for part in sp.preorder_traversal(side) if part.args)
    is_known = all(isinstance(call, _FUNCTIONS) for side in sides for call in side.atoms(sp.Function))
    if operations > 10 * _MAX_OPERATIONS or not is_known:
        return None
    game = model.game
    logarithms = {sp.log(x): sp.Dummy() for x in state[: game.actions]}
    function = numpy_function([state, list(logarithms.values())], [side.xreplace(logarithms) for side in sides], model)
    variables = zip(state[game.actions : game.size], sides[game.actions :], strict=False)
    keeps_sign = [
        not game.discrete and side.xreplace(model.substitutions).xreplace({value: sp.S.Zero}) == 0
        for value, side in variables
    ]
    distinct = len({part for side in sides for part in sp.preorder_traversal(side) if part.args})
    return _Written(function, 2 * distinct, keeps_sign) if distinct <= _MAX_OPERATIONS else None


def _iterated(following: Callable[[Floats], Floats], y: Floats, steps: Floats, work: Work) -> Floats:
    """y [state, coordinate] after `steps` [record, state], which ascend."""
    found, done = np.full((len(steps), *y.shape), np.nan), 0
    for count in np.unique(steps):
        while done < count and work.left > 0:
            y, done = following(y), done + 1
        if done < count:
            break
        records, states = np.nonzero(steps == count)
        found[records, states] = y[states]
    return found


def _integrated(
    field: Callable[[Floats], Floats],
    y: Floats,
    spans: Floats,
    shares: Floats,
    pauses: Floats,
    accuracy: tuple[float, Floats],
    work: Work,
) -> Floats:
    """All states as one system, in which each state's time runs at the pace of its span."""
    found = np.full((len(shares), *y.shape), np.nan)
    filled = int(np.searchsorted(shares, 0, "right"))
    found[:filled] = y

    def stacked(_: float, flat: Floats) -> Floats:
        return (field(flat.reshape(y.shape)) * spans[:, None]).ravel()

    now, flat = 0.0, y.ravel()
    for end in np.union1d(pauses, shares[-1:]):
        solver = DOP853(stacked, now, flat, end, rtol=accuracy[0], atol=accuracy[1])
        while solver.status == "running" and work.left > 0:
            solver.step()
            reached = int(np.searchsorted(shares, solver.t, "right"))
            if reached > filled:
                found[filled:reached] = solver.dense_output()(shares[filled:reached]).T.reshape(-1, *y.shape)
                filled = reached
        if solver.status != "finished":
            break
        now, flat = end, solver.y
    return found
