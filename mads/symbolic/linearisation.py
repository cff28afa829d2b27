"""The linearisation at an exact fixed point: its Jacobian, characteristic polynomial and closed-form eigenvalues."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp
from sympy.polys.matrices import DomainMatrix

from mads.models.game import Game
from mads.models.model import Model
from mads.symbolic import dynamics
from mads.symbolic.effort import bounded
from mads.symbolic.generality import cases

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

    None if it cannot be shown to be one, or if the rewards have a kink there.
    """
    x = tuple(model.game.uniform_play if state is None else state)
    if on_a_kink(model, x):
        return None
    for game, fixed in cases(model):
        if bounded(is_fixed_point, game, x):
            jacobian = tangent_jacobian(game, x)
            factors = bounded(_factors, jacobian)
            roots = [found for factor, count in factors or () for found in bounded(_roots, factor, count) or ()]
            return Linearisation(x, fixed, jacobian, factors, tuple(roots), _across_faces(game, x))
    return None


def on_a_kink(model: Model, state: Sequence[sp.Expr]) -> bool:
    """Whether an abs, min or max in the rewards changes sides at this state, for the model's values."""
    at_state = dict(zip(model.game.state_symbols, state, strict=True))
    rewards = {reward for formula in model.game.formulas for reward in formula.rewards}
    for kink in set().union(*(r.xreplace(model.substitutions).atoms(sp.Abs, sp.Min, sp.Max) for r in rewards)):
        sides = [side.xreplace(at_state) for side in kink.args]
        if sides == [0] or (len(sides) > 1 and sides.count(kink.func(*sides)) > 1):
            return True
    return False


def is_fixed_point(game: Game, state: Sequence[sp.Expr]) -> bool:
    on_face, x = _on_face(game, state)
    rates = zip(
        dynamics.exploitation(on_face, x, list(on_face.rewards(x))), dynamics.exploration(on_face, x), strict=True
    )
    return all(sp.cancel(sp.expand_log(exploit + explore, factor=True)) == 0 for exploit, explore in rates)


def tangent_jacobian(game: Game, state: Sequence[sp.Expr]) -> sp.ImmutableMatrix:
    """The information-space Jacobian of the flow or the map, within the state's face, on the tangent space."""
    on_face, x = _on_face(game, state)
    response = dynamics.reward_response(on_face, x, sp.Matrix(on_face.reward_gradient(x)))
    reduced = dynamics.on_tangent_space(on_face, dynamics.information_jacobian(on_face, response))
    if game.discrete:
        reduced += sp.eye(reduced.rows)
    return sp.ImmutableMatrix(bounded(reduced.applyfunc, sp.factor) or reduced)


def _on_face(game: Game, state: Sequence[sp.Expr]) -> tuple[Game, list[sp.Expr]]:
    face = tuple(tuple(i for i, x in enumerate(state[part]) if x != 0) for part in game.slices)
    return game.restrict(face), [x for x in state if x != 0]


def _across_faces(game: Game, x: Sequence[sp.Expr]) -> tuple[sp.Expr, ...]:
    alphas = [alpha for alpha, size in zip(game.alpha, game.sizes, strict=True) for _ in range(size)]
    growth = zip(x, alphas, dynamics.exploitation(game, x, list(game.rewards(x))), strict=True)
    # Exploration drives an agent off its faces faster than any exponential.
    rates = [
        rate if alpha == 0 else sp.Piecewise((rate, sp.Eq(alpha, 0)), (sp.oo, True))
        for own, alpha, rate in growth
        if own == 0
    ]
    return tuple(map(sp.exp, rates)) if game.discrete else tuple(rates)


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
