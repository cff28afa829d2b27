"""The linearisation at an exact fixed point: its Jacobian, characteristic polynomial and closed-form eigenvalues."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from sympy.polys.matrices import DomainMatrix

from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import substituted
from mads.models.game.game import Face, Game
from mads.models.spec.model import Model
from mads.rules import language
from mads.rules.dynamics import Dynamics
from mads.symbolic.derive import equations
from mads.symbolic.derive.generality import cases

EIGENVALUE = sp.Dummy("lambda")


class Roots(NamedTuple):
    """centre ± offset, or the centre alone if the offset is zero."""

    centre: sp.Expr
    offset: sp.Expr
    multiplicity: int

    @property
    def values(self) -> list[sp.Expr]:
        once = [self.centre + self.offset, self.centre - self.offset] if self.offset != 0 else [self.centre]
        return once * self.multiplicity


@dataclass(frozen=True)
class Linearisation:
    """The linearisation on the tangent space of a fixed point's face. For a map, eigenvalues are multipliers.

    `fixed` lists the parameters that had to take their values for the state to be a fixed point. `factors` of the
    characteristic polynomial in `EIGENVALUE` come with their multiplicities, and are None if the effort ran out.
    `roots` covers the factors that square roots solve. `across_faces` has an eigenvalue for each absent action.
    """

    state: tuple[sp.Expr, ...]
    fixed: tuple[sp.Symbol, ...]
    jacobian: sp.ImmutableMatrix
    factors: tuple[tuple[sp.Expr, int], ...] | None
    roots: tuple[Roots, ...]
    across_faces: tuple[sp.Expr, ...]

    @property
    def polynomial(self) -> sp.Expr | None:
        return None if self.factors is None else sp.Mul(*(factor**count for factor, count in self.factors))

    @property
    def eigenvalues(self) -> list[sp.Expr] | None:
        """All of them, with repeats, or None if some have no closed form."""
        within = [value for roots in self.roots for value in roots.values]
        return [*within, *self.across_faces] if len(within) == self.jacobian.rows else None


def linearise(model: Model, state: Sequence[sp.Expr] | None = None) -> Linearisation | None:
    """At a flat exact state, by default uniform play, with as many parameters free as leave it a fixed point.

    None if it cannot be shown to be one, or if the equations have a kink there.
    """
    if not model.is_plain:
        return None
    return _linearise(model, tuple(model.game.uniform_play if state is None else state))


@lru_cache(maxsize=32)  # the equations, the stability conditions and the checks all ask
def _linearise(model: Model, x: tuple[sp.Expr, ...]) -> Linearisation | None:
    if on_a_kink(model, x):
        return None
    for game, fixed in cases(model):
        if bounded(is_fixed_point, game, x):
            jacobian, across = tangent_jacobian(game, x), _across_faces(game, x)
            if jacobian.has(sp.nan, sp.zoo, sp.oo) or any(rate.has(sp.nan, sp.zoo) for rate in across):
                return None
            factors = bounded(_factors, jacobian)
            roots = [found for factor, count in factors or () for found in bounded(_roots, factor, count) or ()]
            return Linearisation(x, fixed, jacobian, factors, tuple(roots), across)
    return None


def on_a_kink(model: Model, state: Sequence[sp.Expr]) -> bool:
    """Whether an abs, min or max may change sides at this state, for the model's values."""
    at_state = dict(zip(model.game.state_symbols, state, strict=True))
    rewards = model.game.distinct_rewards
    for kink in set().union(*(substituted(r, model.substitutions).atoms(sp.Abs, sp.Min, sp.Max) for r in rewards)):
        sides = [substituted(side, at_state) for side in kink.args]
        if sides == [0] or (len(sides) > 1 and sides.count(substituted(kink, at_state)) > 1):
            return True
    if not any(learner.dynamics.has_kinks for learner in model.game.learners):
        return False
    # A rule's kinks lie where rewards tie with each other or with their mean.
    game = model.game.at(model.substitutions)
    ties = equations.components(game, lambda own: language.reward - language.mean(language.reward), state)
    kinked = [
        ties[part] for learner, part in zip(game.learners, game.slices, strict=True) if learner.dynamics.has_kinks
    ]
    return any(len({0, *own}) <= len(own) for own in kinked)


def is_fixed_point(game: Game, state: Sequence[sp.Expr]) -> bool:
    def field(dynamics: Dynamics) -> sp.Expr:
        return dynamics.fields[0].xreplace({language.u: -language.Centred(language.log_x)})

    on_face, x = _on_face(game, state)
    values = {**game.constants, **dict(zip(on_face.state_symbols, x, strict=True))}
    changes = [substituted(variable.change, values) for variable in on_face.variables]
    rates = [*changes, *equations.components(on_face, field, x)]
    return all(sp.cancel(sp.expand_log(rate, factor=True)) == 0 for rate in rates)


def tangent_jacobian(game: Game, state: Sequence[sp.Expr]) -> sp.ImmutableMatrix:
    """That of the flow or the map in each agent's chart, within the state's face, on the tangent space."""
    on_face, x = _on_face(game, state)
    reduced = equations.on_tangent_space(on_face, sp.Matrix(equations.jacobian_at(on_face, x)))
    reduced = game.time.right_side(sp.eye(reduced.rows), reduced)
    return sp.ImmutableMatrix(bounded(reduced.applyfunc, sp.factor) or reduced)


def _face(game: Game, state: Sequence[sp.Expr]) -> Face:
    """An agent who does not keep to its faces has all its actions."""
    free = game.by_action(lambda learner: not learner.dynamics.is_logarithmic, True)
    return game.face_of(free | [x != 0 for x in state])


def _on_face(game: Game, state: Sequence[sp.Expr]) -> tuple[Game, list[sp.Expr]]:
    return game.restrict(face := _face(game, state)), [state[index] for index in game.indices(face)]


def _across_faces(game: Game, x: Sequence[sp.Expr]) -> tuple[sp.Expr, ...]:
    face, rates = _face(game, x), []
    drives = equations.components(game.with_limits_on(face), lambda own: own.drive * int(own.is_logarithmic), x)
    for learner, part, used in zip(game.learners, game.slices, face, strict=True):
        mean = sp.Add(*(x[part][action] * drives[part][action] for action in used))
        # Memory loss drives an agent off its faces faster than any exponential.
        excesses = (drive - mean for action, drive in enumerate(drives[part]) if action not in used)
        rates += [sp.Piecewise((excess, sp.Eq(learner.memory_loss, 0)), (sp.oo, True)) for excess in excesses]
    return tuple(map(game.time.value_of_exponent, rates))


def _factors(jacobian: sp.Matrix) -> tuple[tuple[sp.Expr, int], ...]:
    if not jacobian.rows:
        return ()
    # Without the common part of the diagonal, usually -alpha, the polynomial has far fewer terms.
    shift = _shortest(jacobian.trace() / jacobian.rows)
    shift = shift if len(set(jacobian.diagonal())) == 1 else 0
    shifted = DomainMatrix.from_Matrix((jacobian - shift * sp.eye(jacobian.rows)).expand(), field=True)
    polynomial = sum(shifted.domain.to_sympy(c) * EIGENVALUE**k for k, c in enumerate(shifted.charpoly()[::-1]))
    factors = sp.factor_list(sp.numer(sp.together(polynomial)))[1]
    return tuple((_tidy(factor, shift), int(count)) for factor, count in factors if factor.has(EIGENVALUE))


def _tidy(factor: sp.Expr, shift: sp.Expr) -> sp.Expr:
    """A monic polynomial in powers of (lambda - shift), with factored coefficients."""
    coefficients = sp.Poly(factor, EIGENVALUE).all_coeffs()
    return sp.Add(
        *(sp.factor(c / coefficients[0]) * (EIGENVALUE - shift) ** k for k, c in enumerate(coefficients[::-1]))
    )


def _roots(factor: sp.Expr, count: int) -> list[Roots]:
    """Solve a linear or quadratic factor, or a quartic that is even about the mean of its roots."""
    polynomial = sp.Poly(factor, EIGENVALUE)
    if (degree := polynomial.degree()) not in (1, 2, 4):
        return []
    centre = _shortest(-polynomial.all_coeffs()[1] / degree)
    centred = [sp.factor(c) for c in sp.Poly(factor.subs(EIGENVALUE, EIGENVALUE + centre), EIGENVALUE).all_coeffs()]
    if degree < 4:
        return [Roots(centre, _either_root(-centred[2]) if degree == 2 else sp.S.Zero, count)]
    if centred[3] != 0:
        return []
    middle, spread = -centred[2] / 2, _either_root(centred[2] ** 2 / 4 - centred[4])
    return [
        Roots(centre, _either_root(sp.factor_terms(middle + sign * spread), factored=True), count) for sign in (1, -1)
    ]


def _shortest(expression: sp.Expr) -> sp.Expr:
    return min(sp.expand(expression), sp.factor(expression), key=sp.count_ops)


def _either_root(square: sp.Expr, factored: bool = False) -> sp.Expr:
    """Either square root will do, so squares leave the radical without an absolute value."""
    number, rest = (square if factored else sp.factor(square)).as_coeff_Mul()
    outside = inside = sp.S.One
    for base, power in rest.as_powers_dict().items():
        pairs = power // 2 if power.is_Integer else 0
        outside, inside = outside * base**pairs, inside * base ** (power - 2 * pairs)
    if number < 0 and inside.free_symbols:
        number, inside = -number, -inside
    return sp.sqrt(number) * outside * sp.sqrt(inside)
