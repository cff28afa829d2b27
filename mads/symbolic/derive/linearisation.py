"""The linearisation at an exact fixed point: its Jacobian, characteristic polynomial and closed-form eigenvalues."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import sympy as sp
from sympy.polys.matrices import DomainMatrix

from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import sign, substituted
from mads.models.game.game import Face, Game
from mads.models.spec.model import Model
from mads.rules import language
from mads.rules.dynamics import Dynamics
from mads.symbolic.derive import equations
from mads.symbolic.derive.domain import is_defined_at
from mads.symbolic.derive.generality import cases

State: TypeAlias = tuple[sp.Expr, ...]
Values: TypeAlias = Mapping[sp.Symbol, sp.Expr]
EIGENVALUE = sp.Dummy("lambda")
_NOT_FINITE = (sp.nan, sp.zoo, sp.oo, -sp.oo)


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

    state: State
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

    None if it cannot be shown to be one, or if the equations are undefined, or have a kink or no finite limit there.
    """
    if not model.is_plain:
        return None
    return _linearise(model, tuple(model.game.uniform_play if state is None else state))


@lru_cache(maxsize=32)  # the equations, the stability conditions and the checks all ask
def _linearise(model: Model, x: State) -> Linearisation | None:
    if not is_defined_at(model, x):
        return None
    at_state = dict(zip(model.game.state_symbols, x, strict=True))
    if is_on_a_kink(model.game.distinct_rewards, at_state, model.substitutions) or _is_on_a_rules_kink(model, x):
        return None
    for game, fixed in cases(model):
        if bounded(is_fixed_point, game, x):
            jacobian, across = tangent_jacobian(game, x), _across_faces(game, x, model.substitutions)
            if across is None or jacobian.has(*_NOT_FINITE):
                return None
            return from_jacobian(x, fixed, jacobian, across)
    return None


def from_jacobian(
    state: State, fixed: tuple[sp.Symbol, ...], jacobian: sp.Matrix, across_faces: tuple[sp.Expr, ...]
) -> Linearisation:
    """With the factors and the roots of the characteristic polynomial, as far as the effort goes."""
    factors = bounded(_factors, jacobian)
    roots = [found for factor, count in factors or () for found in bounded(_roots, factor, count) or ()]
    return Linearisation(state, fixed, sp.ImmutableMatrix(jacobian), factors, tuple(roots), across_faces)


def is_on_a_kink(formulas: Iterable[sp.Expr], state: Values, values: Values) -> bool:
    """Whether an abs, min or max may change sides at this state, for these values of the parameters."""
    at_values = (sp.S(substituted(formula, values)) for formula in formulas)
    state = {name: substituted(entry, values) for name, entry in state.items()}
    for kink in set().union(*(formula.atoms(sp.Abs, sp.Min, sp.Max) for formula in at_values)):
        if isinstance(kink, sp.Abs):
            ties, allowed = [kink.args[0]], 0
        else:
            ties, allowed = [side - kink for side in kink.args], 1  # one side is always the value itself
        gaps = [sp.S(substituted(tie, state)) for tie in ties]
        if sum(gap.is_number and not sign(gap) for gap in gaps) > allowed:
            return True
    return False


def _is_on_a_rules_kink(model: Model, state: State) -> bool:
    """Those lie where rewards tie with each other or with their mean."""
    if not any(learner.dynamics.has_kinks for learner in model.game.learners):
        return False
    game = model.game.at(model.substitutions)
    state = tuple(substituted(entry, model.substitutions) for entry in state)
    excesses = equations.components(game, lambda _: language.reward - language.mean(language.reward), state)
    kinked = (part for learner, part in zip(game.learners, game.slices, strict=True) if learner.dynamics.has_kinks)
    return any(len({0, *excesses[part]}) <= len(excesses[part]) for part in kinked)


def is_fixed_point(game: Game, state: Sequence[sp.Expr]) -> bool:
    def field(dynamics: Dynamics) -> sp.Expr:
        return dynamics.fields[0].xreplace({language.u: -language.Centred(language.log_x)})

    on_face, x = _on_face(game, state)
    if game.formulas and any(reward.has(*_NOT_FINITE, sp.I) for reward in on_face.stage_rewards(x)):
        return False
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
    face = _face(game, state)
    return game.restrict(face), [state[index] for index in game.indices(face)]


def _across_faces(game: Game, x: Sequence[sp.Expr], values: Values) -> tuple[sp.Expr, ...] | None:
    """None if a reward has no finite limit there. It may then outweigh the memory loss, or push play off the face."""
    face, rates = _face(game, x), []
    drives = equations.components(game.with_limits_on(face), _drive_across_faces, x)
    for learner, part, used in zip(game.learners, game.slices, face, strict=True):
        mean = sp.Add(*(x[part][action] * drives[part][action] for action in used))
        excesses = [drive - mean for action, drive in enumerate(drives[part]) if action not in used]
        if any(excess.has(*_NOT_FINITE) for excess in excesses):
            return None
        # Memory loss drives an agent off its faces faster than any exponential. A typed rule may reverse its sign.
        escape = -sp.oo if sign(sp.S(substituted(learner.memory_loss, values))) == -1 else sp.oo
        rates += [sp.Piecewise((excess, sp.Eq(learner.memory_loss, 0)), (escape, True)) for excess in excesses]
    return tuple(map(game.time.value_of_exponent, rates))


def _drive_across_faces(dynamics: Dynamics) -> sp.Expr:
    return dynamics.drive if dynamics.is_logarithmic else sp.S.Zero


def _factors(jacobian: sp.Matrix) -> tuple[tuple[sp.Expr, int], ...]:
    if not jacobian.rows:
        return ()
    # Without the common part of the diagonal, usually -alpha, the polynomial has far fewer terms.
    shift = _shortest(jacobian.trace() / jacobian.rows)
    shift = shift if len(set(jacobian.diagonal())) == 1 else 0
    # With a symbol in place of each radical, the entries are rational functions, which sympy handles far faster.
    radicands = {power.base for power in jacobian.atoms(sp.Pow) if power.exp.is_Rational and power.exp.q == 2}
    radicals = {sp.Dummy(): sp.sqrt(radicand) for radicand in radicands if radicand.free_symbols}
    matrix = (jacobian - shift * sp.eye(jacobian.rows)).subs({root: name for name, root in radicals.items()})
    shifted = DomainMatrix.from_Matrix(matrix.expand(), field=True)
    polynomial = sum(shifted.domain.to_sympy(c) * EIGENVALUE**k for k, c in enumerate(shifted.charpoly()[::-1]))
    factors = sp.factor_list(sp.numer(sp.together(polynomial)))[1]
    return tuple(
        (_tidy(factor, shift).xreplace(radicals), int(count)) for factor, count in factors if factor.has(EIGENVALUE)
    )


def _tidy(factor: sp.Expr, shift: sp.Expr) -> sp.Expr:
    """A monic polynomial in powers of (lambda - shift), with factored coefficients."""
    coefficients = sp.Poly(factor, EIGENVALUE).all_coeffs()
    return sp.Add(
        *(sp.factor(c / coefficients[0]) * (EIGENVALUE - shift) ** k for k, c in enumerate(coefficients[::-1]))
    )


def _roots(factor: sp.Expr, count: int) -> list[Roots]:
    """Solve a linear or quadratic factor, or a quartic that is even about the mean of its roots."""
    polynomial = sp.Poly(factor, EIGENVALUE)
    degree = polynomial.degree()
    if degree not in (1, 2, 4):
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
