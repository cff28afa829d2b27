"""The regimes: each set of fixed points that are exactly the stable ones on an open set of allowed values.

The pool shows most of them. z3 then gets a flag for each point's stability, and is asked for a set that is not yet
known, until it proves that there is none. It is asked in the linear relaxation, so each answer is confirmed or refuted.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, compress
from typing import NamedTuple, TypeAlias

import numpy as np
import sympy as sp
import z3

from mads.models.game.game import Floats
from mads.symbolic.conditions.examples import Requirements, count_ties, in_round_numbers, shares_in, stable_at
from mads.symbolic.conditions.logic.exact import STEPS, size_of
from mads.symbolic.conditions.logic.space import Space, may_vanish
from mads.symbolic.conditions.logic.values import Clause, Samples, StableRoot, Witness
from mads.symbolic.conditions.point import PointConditions

Pattern: TypeAlias = tuple[bool, ...]  # for each point that can be stable, whether it is
MAX_REGIMES = 1000
_STEPS = 10 * STEPS  # for a pattern that the relaxation allows and no sample has
_MOST_UNDECIDED = 3  # such patterns; the proof is lost with the first, and more are tried only to find regimes
_WALKS = 12
_LARGEST_ROUND = 20


@dataclass(frozen=True)
class Regime:
    """The points with these numbers, counted from 1, are exactly the stable ones where the `conditions` hold.

    A condition holds where at least one of its formulas is positive. The `example` has a value for each parameter.
    """

    stable: tuple[int, ...]
    conditions: tuple[Clause, ...]
    example: Mapping[str, sp.Expr]


class Regimes(NamedTuple):
    """`complete` says that there is no other. The pairs in `exclusions` are proved never to be stable together."""

    found: list[Regime]
    complete: bool
    exclusions: list[tuple[int, int]]


def is_left_out(point: PointConditions) -> bool:
    """Whether it may be stable on conditions that are not known, so that the regimes cannot speak of it."""
    return point.can_be_stable is not False and point.conditions is None


def requirements_of(points: Sequence[PointConditions]) -> Requirements:
    """By number, for the points that may be stable. The roots of one polynomial count as one point."""
    found = {}
    for number, point in enumerate(points, 1):
        if point.can_be_stable is not False and not is_left_out(point):
            found[number] = point.requirements
            if point.criterion is not None:
                found[number] = point.criterion
            elif point.equations:
                found[number] = (StableRoot(sp.Integer(number), *point.unknowns, *point.equations, *found[number]),)
    return found


def regimes(points: Sequence[PointConditions], space: Space, one_is_stable: bool = False) -> Regimes:
    """`one_is_stable` says that the empty regime is known not to occur."""
    requirements = requirements_of(points)
    space.forget_products()
    starts = _sampled(requirements, space)
    complete = _add_the_rest(starts, requirements, space, one_is_stable)
    if starts:  # values beside those of every regime show most of the conditions to be needed
        space.keep(space.near(np.array(list(starts.values()))).rows)
    ordered = sorted(starts, key=lambda pattern: (not any(pattern), sum(pattern), [not flag for flag in pattern]))
    rows = np.array([starts[pattern] for pattern in ordered]).reshape(len(ordered), len(space.pool.names))
    first = Samples(space.pool.names, rows)
    stables = [tuple(compress(requirements, pattern)) for pattern in ordered]
    examples = _examples(first, stables, requirements, ties_of(points), space)
    found = []
    for row, stable in enumerate(stables):
        clauses = _clauses(stable, requirements)
        candidates = (examples.exact(row), first.exact(row))
        example = next((values for values in candidates if Witness(values).meets(clauses + space.assumed)), None)
        if example is None:
            complete = False
            continue
        example |= {name: space.parameters.meanings[name].xreplace(example) for name in space.parameters.tied}
        conditions = clauses if space.budget.is_spent else _shortest(clauses, space)
        found.append(Regime(stable, tuple(conditions), {name.name: sp.S(value) for name, value in example.items()}))
    together = {pair for regime in found for pair in combinations(regime.stable, 2)}
    exclusions = [
        pair
        for pair in combinations(requirements, 2)
        if pair not in together
        and (complete or space.can_hold([(side,) for number in pair for side in requirements[number]]) is False)
    ]
    return Regimes(found, complete, exclusions)


def ties_of(points: Sequence[PointConditions]) -> list[sp.Expr]:
    """What is not 0 at generic values."""
    formulas = [
        formula
        for point in points
        if not point.unknowns
        for formula in (*point.state, *point.requirements, *(value.expression for value in point.eigenvalues))
    ]
    bases = (factor.as_base_exp()[0] for formula in formulas for factor in sp.Mul.make_args(formula))
    return [base for base in dict.fromkeys(bases) if base.free_symbols and not base.has(sp.I)]


def _examples(
    starts: Samples, stables: Sequence[Sequence[int]], requirements: Requirements, ties: Sequence[sp.Expr], space: Space
) -> Samples:
    """Rounding one value at a time gets stuck in a narrow regime. z3 then gives a start in whole numbers."""
    examples, shares = in_round_numbers(starts, requirements, ties, space.parameters), shares_in(space.parameters)
    amounts = examples.rows[:, [name not in shares for name in examples.names]]
    is_poor = ((np.abs(amounts) > _LARGEST_ROUND) | (amounts % 1 != 0)).any(axis=1)
    better = {}
    for row in [] if space.parameters.values else np.flatnonzero(is_poor).tolist():
        clauses, values = _clauses(stables[row], requirements), examples.exact(row)
        held = {*shares, *space.relaxation.multipliers([*clauses, *space.assumed])}
        held &= set(values)
        clauses += [(tie, -tie) for tie in ties if tie.is_Add and _is_linear(tie, held)]
        whole = (
            None if space.budget.is_spent else space.in_whole_numbers(clauses, {name: values[name] for name in held})
        )
        if whole is not None:
            better[row] = whole
    if not better:
        return examples
    rounder = in_round_numbers(
        Samples(examples.names, np.array(list(better.values()))), requirements, ties, space.parameters
    )
    rows, is_generic = examples.rows.copy(), count_ties(rounder, ties) == 0
    rows[list(compress(better, is_generic))] = rounder.rows[is_generic]
    return Samples(examples.names, rows)


def _is_linear(total: sp.Expr, held: Collection[sp.Symbol]) -> bool:
    ones = dict.fromkeys(held, sp.S.One)
    return all(sp.S(term.xreplace(ones)).as_coeff_Mul()[1].is_Atom for term in total.args)


def _shortest(clauses: Sequence[Clause], space: Space) -> list[Clause]:
    kept = space.fewest(clauses)
    certain = [clause[0] for clause in kept if len(clause) == 1]
    if not any(side.is_Mul and not side.has(StableRoot) and size_of(side) > 3 for side in certain):
        return kept
    return [*((side,) for side in space.simplest(certain)), *(clause for clause in kept if len(clause) > 1)]


def _clauses(stable: Sequence[int], requirements: Requirements) -> list[Clause]:
    clauses: list[Clause] = [(side,) for number in stable for side in requirements[number]]
    return clauses + [_failing(sides) for number, sides in requirements.items() if number not in stable]


def _sampled(requirements: Requirements, space: Space) -> dict[Pattern, Floats]:
    """Values for the patterns in the pool, and for those that a walk from the newest patterns meets."""
    starts: dict[Pattern, Floats] = {}
    samples = space.pool
    for _ in range(_WALKS):
        patterns, is_clear = stable_at(samples, requirements)
        seen = {tuple(patterns[row].tolist()): samples.rows[row] for row in np.flatnonzero(is_clear)[::-1]}
        if seen.keys() <= starts.keys() or len(starts) >= MAX_REGIMES:
            break
        starts = seen | starts
        samples = space.near(np.array(list(starts.values())))
    return dict(list(starts.items())[:MAX_REGIMES])


def _add_the_rest(starts: dict[Pattern, Floats], requirements: Requirements, space: Space, one_is_stable: bool) -> bool:
    """Adds values for the patterns that are missing, and says whether it is proved that none is left."""
    statements = space.relaxation
    flags = {number: z3.Bool(f"stable {number}", statements.context) for number in requirements}
    formulas = [
        z3.If(flags[number], statements.all_positive(sides), statements.clause(_failing(sides)))
        for number, sides in requirements.items()
    ]
    literals = [(flag, z3.Not(flag)) for flag in flags.values()]

    def other_than(pattern: Pattern) -> z3.BoolRef:
        return z3.Or(*(pair[is_stable] for pair, is_stable in zip(literals, pattern, strict=True)), statements.context)

    @cache
    def exclude_each_other(pair: tuple[int, int]) -> bool:
        return space.can_hold([(side,) for number in pair for side in requirements[number]]) is False

    formulas += map(other_than, starts)
    if one_is_stable:
        formulas.append(other_than((False,) * len(flags)))
    undecided = 0
    while len(starts) < MAX_REGIMES and undecided < _MOST_UNDECIDED and not space.budget.is_spent:
        answer = space.relaxation.ask([], further=formulas)
        if not answer.can_hold:
            has_flat_piece = any(may_vanish(side) for sides in requirements.values() for side in sides)
            return answer.can_hold is False and not undecided and not has_flat_piece
        pattern = tuple(z3.is_true(answer.model.eval(flag, model_completion=True)) for flag in flags.values())
        stable = list(compress(requirements, pattern))
        rivals = next(filter(exclude_each_other, combinations(stable, 2)), None)
        if rivals:
            formulas.append(z3.Not(z3.And([flags[number] for number in rivals])))
            continue
        can_hold, values = space.find(_clauses(stable, requirements), _STEPS)
        if values is not None:
            starts[pattern] = values
        undecided += can_hold is None
        formulas.append(other_than(pattern))
    return False


def _failing(requirements: Sequence[sp.Expr]) -> Clause:
    return tuple(-side for side in requirements)
