"""The allowed values of the parameters, and what can hold on an open set of them.

That something can hold is shown by a witness, mostly one of a seeded pool. That it cannot is proved by z3,
mostly in a linear relaxation.
"""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import sympy as sp

from mads.common.errors import InputError
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.symbolic.conditions.algebra.ratios import signed_product
from mads.symbolic.conditions.logic.exact import STEPS, ExactProver, is_stated_exactly, size_of
from mads.symbolic.conditions.logic.relaxed import Relaxation
from mads.symbolic.conditions.logic.solver import Answer
from mads.symbolic.conditions.logic.values import Clause, Samples, Witness
from mads.symbolic.conditions.parameters import Parameters

Sign: TypeAlias = Literal["+", "-", "0", "open"]
_POOL = 2000  # samples
_SWEEPS = 8  # over all parameters, in which the pool spreads from one point
_SLICES = 4  # choices of the multipliers, at which the clauses are linear, before nonlinear arithmetic is tried
_SMALL = 150  # nodes of clauses that are worth nonlinear arithmetic, if the aim is only a shorter formula
_WHOLE_BOUNDS = (12, 40)
_WITNESSES = 2  # samples that are tried in ball arithmetic, before z3 is asked


class Context(NamedTuple):
    """What is known at a fixed point: these are `positive`, and its letters solve these `equations`."""

    positive: tuple[sp.Expr, ...] = ()
    equations: tuple[sp.Expr, ...] = ()

    def plus(self, *positive: sp.Expr) -> "Context":
        return self._replace(positive=(*self.positive, *positive))


ANYWHERE = Context()


class Space:
    """`letters` are further unknowns, such as the coordinate along a line of fixed points.

    Once the `budget` is spent, whatever needs z3 is undecided.
    """

    def __init__(
        self, parameters: Parameters, letters: Sequence[sp.Symbol] = (), seed: int = 0, budget: Budget | None = None
    ) -> None:
        self.parameters, self.budget = parameters, budget or Budget()
        self.assumed = [(expression,) for expression in parameters.positive]
        self.relaxation, self._exact = Relaxation(parameters.positive, letters), ExactProver(parameters.positive)
        self._letters, self._generator = tuple(letters), np.random.default_rng(seed)
        self._witnesses: dict[int, Witness] = {}
        self._signs: dict[tuple[sp.Expr, Context], Sign | None] = {}

    @cached_property
    def pool(self) -> Samples:
        """Allowed values, from a random walk that changes one parameter at a time."""
        names = self.parameters.free
        start = self._exact.ask([])
        if start.can_hold is False:
            raise InputError(
                "The assumptions leave no open set of values, with every rate positive. State an equation with =, "
                'as in --assume "a = b", and a rate of 0 with --set.'
            )
        first = [start.value(name) if start.can_hold else 1.0 for name in names]
        rows = np.tile(first, (_POOL if names else 1, 1))
        for _ in range(_SWEEPS):
            for column, name in enumerate(names):
                concerned = [clause for clause in self.assumed if name in clause[0].free_symbols]
                proposed = rows.copy()
                proposed[:, column] = self._proposals(rows[:, column])
                is_taken = Samples(names, proposed).meet(concerned) | ~Samples(names, rows).meet(concerned)
                rows[is_taken] = proposed[is_taken]
        return Samples(names, rows[Samples(names, rows).meet(self.assumed)])

    def near(self, rows: Floats) -> Samples:
        """As many allowed values as the pool has, at most. Each is one of these rows, with a few parameters changed."""
        names = self.pool.names
        moved = rows[np.arange(_POOL) % len(rows)]
        is_changed = self._generator.random(moved.shape) < 2 / max(1, len(names))
        moved = np.where(is_changed, self._proposals(moved.ravel()).reshape(moved.shape), moved)
        return Samples(names, moved[Samples(names, moved).meet(self.assumed)])

    def forget_products(self) -> None:
        """Those of earlier questions slow down every later one."""
        self.relaxation = Relaxation(self.parameters.positive, self._letters)

    def keep(self, rows: Floats) -> None:
        """Adds allowed values to those among which witnesses are sought."""
        self._with_letters = self._lettered(np.vstack([self._with_letters.rows[:, : rows.shape[1]], rows]))

    def can_hold(self, clauses: Sequence[Clause], context: Context = ANYWHERE) -> bool | None:
        """Whether all the clauses do, for some allowed values. None is undecided."""
        clauses = [*clauses, *((expression,) for expression in context.positive)]
        if not context.equations and self.has_witness(clauses):
            return True
        if self.budget.is_spent:
            return None
        if context.equations:
            if self.relaxation.ask(clauses, context.equations).can_hold is False:
                return False
            return self._exactly(clauses, context.equations).can_hold
        return self.find(clauses)[0]

    def has_witness(self, clauses: Sequence[Clause]) -> bool:
        """Whether they are proved to hold at one of the samples."""
        rows = np.flatnonzero(self._with_letters.meet(clauses))[:_WITNESSES]
        return any(self._witness(int(row)).meets([*clauses, *self.assumed]) for row in rows)

    def find(self, clauses: Sequence[Clause], steps: int = STEPS) -> tuple[bool | None, Floats | None]:
        """Whether all the clauses can hold, with values of the parameters at which they do. It asks z3."""
        samples = self._with_letters
        if self.relaxation.ask(clauses).can_hold is False:
            return False, None
        multipliers = self.relaxation.multipliers([*clauses, *self.assumed])
        for row in range(min(_SLICES if multipliers else 1, len(samples.rows))):
            values = samples.exact(row)
            answer = self.relaxation.ask(
                clauses, further=self.relaxation.pinned({name: values[name] for name in multipliers})
            )
            if answer.can_hold and self._is_witness(answer, clauses):
                return True, self._row(answer)
        answer = self._exactly(clauses, steps=steps)
        if answer.model is not None and (answer.can_hold or self._is_witness(answer, clauses)):
            return True, self._row(answer)
        return answer.can_hold, None

    def in_whole_numbers(self, clauses: Sequence[Clause], held: Mapping[sp.Symbol, sp.Expr]) -> Floats | None:
        """Values at which the clauses hold: small whole numbers, but for those `held`. None if none are found."""
        others = [name for name in self.pool.names if name not in held]
        self.relaxation.ask(clauses)  # which makes their products known
        pinned = self.relaxation.pinned(held)
        for largest in _WHOLE_BOUNDS:
            answer = self.relaxation.ask(
                clauses, further=[*pinned, *self.relaxation.whole_up_to(largest, others)], steps=STEPS
            )
            if answer.can_hold and self._is_witness(answer, clauses):
                return self._row(answer)
        return None

    def is_excluded(self, clauses: Sequence[Clause], context: Context = ANYWHERE) -> bool:
        """Whether a quick proof shows that they cannot hold together."""
        clauses = [*clauses, *((expression,) for expression in context.positive)]
        if self.budget.is_spent or (not context.equations and self._with_letters.meet(clauses).any()):
            return False
        if self.relaxation.ask(clauses, context.equations).can_hold is False:
            return True
        if sum(map(_size, [*clauses, context.equations])) > _SMALL:
            return False
        return self._exactly(clauses, context.equations, STEPS // 30).can_hold is False

    def sign(self, expression: sp.Expr, context: Context = ANYWHERE) -> Sign | None:
        """It is "open" if both signs occur, and None if that is undecided."""
        if expression.is_Rational or expression in (sp.oo, -sp.oo):
            return "0" if expression == 0 else "+" if expression > 0 else "-"
        if (expression, context) not in self._signs:
            above, below = (self.can_hold([(side,)], context) for side in (expression, -expression))
            found: Sign | None = None
            if above and below:
                found = "open"
            elif (above is False) != (below is False) and not may_vanish(expression):
                found = "+" if below is False else "-"
            self._signs[expression, context] = found
        return self._signs[expression, context]

    def shortened(self, expression: sp.Expr, context: Context = ANYWHERE) -> sp.Expr:
        """With the same sign for generic values, and without the factors whose sign is known."""
        number, kept = sp.S.One, []
        for factor in sp.Mul.make_args(expression):
            base, power = factor.as_base_exp() if factor.is_Pow and factor.exp.is_Integer else (factor, sp.S.One)
            sign = "+" if power.is_even and not may_vanish(base) else self.sign(base, context)
            if sign in ("+", "-", "0"):
                number *= {"+": 1, "-": -1, "0": 0}[sign]
            else:
                kept.append((base, 2 if power.is_even else 1 if power > 0 else -1))
        if all(power < 0 for _, power in kept):
            kept = [(base, 1) for base, _ in kept]
        return signed_product(number, kept)

    def fewest(self, clauses: Sequence[Clause], context: Context = ANYWHERE) -> list[Clause]:
        """The same condition, without the clauses and the alternatives that the others make needless."""
        kept = _without_repeats(clauses)
        for clause in sorted(kept, key=lambda clause: (not _has_root(clause), -len(clause), -_size(clause))):
            if self._follows(clause, kept, context):
                kept.remove(clause)
        count = sum(map(len, kept))
        for position in range(len(kept)):
            for side in sorted(kept[position], key=lambda side: -_size((side,))):
                others = tuple(other for other in kept[position] if other != side)
                alone = [(side,)] if _has_root(others) else [(side,), *((-other,) for other in others)]
                rest = kept[:position] + kept[position + 1 :]
                if others and not any(map(may_vanish, others)) and self.is_excluded(rest + alone, context):
                    kept[position] = others
        if sum(map(len, kept)) < count:
            kept = _without_repeats(kept)
            for clause in list(kept):
                if not _has_root(clause) and self._follows(clause, kept, context):
                    kept.remove(clause)
        return sorted(kept, key=len)

    def simplest(self, positive: Sequence[sp.Expr], context: Context = ANYWHERE) -> list[sp.Expr]:
        """The same condition in few formulas, each without the factors whose sign the others settle."""
        kept = [side for (side,) in self.fewest([(side,) for side in positive], context)]
        before = list(kept)
        for position, side in enumerate(kept):
            if len(_odd_factors(side)[1]) > 1 and not _has_root((side,)):
                others = [other for other in kept if other != side and not _has_root((other,))]
                for known in (*context.positive, *others):
                    side = min(side, _sign_over(side, known), key=size_of)
                kept[position] = self.shortened(side, context.plus(*others))
        kept = [side for side in dict.fromkeys(kept) if side != 1]
        return self.simplest(kept, context) if _size(tuple(kept)) < _size(tuple(before)) else kept

    def _follows(self, clause: Clause, clauses: Sequence[Clause], context: Context) -> bool:
        """A root would imply that its radicand is positive, and that condition has to stay in sight."""
        others = [other for other in clauses if other != clause and (_has_root(clause) or not _has_root(other))]
        if any(map(may_vanish, clause)):
            return False
        return self.is_excluded([*others, *((-side,) for side in clause)], context)

    def _exactly(self, clauses: Sequence[Clause], zeros: Sequence[sp.Expr] = (), steps: int = STEPS) -> Answer:
        """Values that z3 finds count only if it knows every function."""
        answer = self._exact.ask(clauses, zeros, steps)
        sides = [*(side for clause in clauses for side in clause), *zeros, *self.parameters.positive]
        return answer if not answer.can_hold or all(map(is_stated_exactly, sides)) else answer._replace(can_hold=None)

    def _witness(self, row: int) -> Witness:
        if row not in self._witnesses:
            self._witnesses[row] = Witness(self._with_letters.exact(row))
        return self._witnesses[row]

    def _is_witness(self, answer: Answer, clauses: Sequence[Clause]) -> bool:
        names = self._with_letters.names
        row = np.array([[answer.value(name) for name in names]])
        return bool(np.isfinite(row).all()) and Witness(Samples(names, row).exact(0)).meets([*clauses, *self.assumed])

    def _row(self, answer: Answer) -> Floats:
        return np.array([answer.value(name) for name in self.pool.names])

    @cached_property
    def _with_letters(self) -> Samples:
        return self._lettered(self.pool.rows)

    def _lettered(self, rows: Floats) -> Samples:
        shares = np.random.default_rng(0).random((len(rows), len(self._letters))).round(3)
        return Samples((*self.pool.names, *self._letters), np.hstack([rows, shares]))

    def _proposals(self, values: Floats) -> Floats:
        """Fresh values of either sign over a few powers of ten, and steps of all sizes from the present ones."""
        random, count = self._generator, len(values)
        fresh = np.exp(random.normal(0, 1.5, count)) * random.choice([1, -1], count, p=[0.7, 0.3])
        near = values * np.exp(random.normal(0, 1, count) * 10 ** random.uniform(-2, 0.5, count))
        return rounded(np.where(random.random(count) < 0.6, fresh, near), 4)


def rounded(values: Floats, digits: int) -> Floats:
    """To significant digits."""
    sizes = np.floor(np.log10(np.abs(values), out=np.zeros(values.shape), where=values != 0))
    units = 10.0 ** (sizes - digits + 1)
    return np.round(values / units) * units


@cache
def may_vanish(expression: sp.Expr) -> bool:
    """Whether it may be 0 on an open set of values without being written as 0, as min(a, b) - a is."""
    kink = min(expression.atoms(sp.Abs, sp.Min, sp.Max), key=str, default=None)
    if kink is None:
        return False
    sides = (kink.args[0], -kink.args[0]) if isinstance(kink, sp.Abs) else kink.args
    pieces = [expression.xreplace({kink: side}) for side in sides]
    return any(may_vanish(piece) or sp.cancel(piece) == 0 for piece in pieces)


def _odd_factors(product: sp.Expr) -> tuple[int, set[sp.Expr]]:
    """A sign, and factors whose product with it has the same sign as this one, for generic values."""
    number, rest = product.as_coeff_Mul()
    sign, odd = int(sp.sign(number)), set[sp.Expr]()
    for factor in sp.Mul.make_args(rest):
        base, power = factor.as_base_exp() if factor.is_Pow and factor.exp.is_Integer else (factor, sp.S.One)
        if power.is_odd:
            is_turned = base.could_extract_minus_sign()
            sign, odd = -sign if is_turned else sign, odd ^ {-base if is_turned else base}
    return sign, odd


def _sign_over(product: sp.Expr, positive: sp.Expr) -> sp.Expr:
    """With the sign of the product wherever the other is positive: the factors that they share are left out."""
    if _has_root((positive,)) or may_vanish(product):
        return product
    (sign, factors), (other_sign, others) = _odd_factors(product), _odd_factors(positive)
    return signed_product(
        sp.S(sign * other_sign), [(base, 1) for base in sorted(factors ^ others, key=sp.default_sort_key)]
    )


def _without_repeats(clauses: Sequence[Clause]) -> list[Clause]:
    """Nor those that a clause of one side settles as they are written."""
    certain = {clause[0] for clause in clauses if len(clause) == 1}
    needed = (clause for clause in clauses if len(clause) == 1 or certain.isdisjoint(clause))
    return list(dict.fromkeys(tuple(side for side in clause if -side not in certain) or clause for clause in needed))


@cache
def _has_root(clause: Clause) -> bool:
    return any(not power.exp.is_Integer for side in clause for power in side.atoms(sp.Pow))


def _size(clause: Clause) -> int:
    return sum(map(size_of, clause))
