"""Gröbner bases over the rationals, in graded reverse lexicographic order, with a bound on the effort."""

import heapq
from collections.abc import Iterable, Sequence
from itertools import combinations
from operator import le, sub
from typing import Any, TypeAlias

from flint import fmpq_mpoly_ctx

from mads.common.runtime.budget import Budget

Polynomial: TypeAlias = Any  # flint's fmpq_mpoly
Monomial: TypeAlias = tuple[int, ...]
# One operation of flint cannot be interrupted. These bounds keep each to a small part of a second.
_MAX_BASIS = 250  # polynomials
_MAX_TERMS = 2000  # of one polynomial
_MAX_BITS = 20_000  # of one coefficient


class TooHard(Exception):
    """The algebra outgrew its bounds, or met a case that it cannot decide."""


def ring(size: int) -> Any:
    return fmpq_mpoly_ctx.get(("x", size), "degrevlex")


def reduced(polynomial: Polynomial, basis: Sequence[Polynomial]) -> Polynomial:
    """The remainder of division by the basis. For a Gröbner basis it is zero just for the members of the ideal."""
    previous = None
    while polynomial and polynomial is not previous:
        previous = polynomial
        for divisor in basis:
            quotient, remainder = divmod(polynomial, divisor)
            if quotient:
                polynomial = remainder
    return polynomial


def groebner(generators: Iterable[Polynomial], budget: Budget) -> list[Polynomial]:
    """The reduced basis, by Buchberger's algorithm with its two criteria."""
    found: list[Polynomial] = []
    leads: list[Monomial] = []
    active: list[int] = []  # those whose leading monomial no later one divides
    pairs: list[tuple[int, Monomial, int, int]] = []
    done: set[tuple[int, int]] = set()

    def include(polynomial: Polynomial) -> None:
        budget.check()
        polynomial = reduced(polynomial, [found[k] for k in active])
        if not polynomial:
            return
        polynomial /= polynomial.leading_coefficient()
        bits = max(coefficient.height_bits() for coefficient in polynomial.coeffs())
        if len(found) >= _MAX_BASIS or len(polynomial) > _MAX_TERMS or bits > _MAX_BITS:
            raise TooHard
        lead = _lead(polynomial)
        for k, other in enumerate(leads):
            common = tuple(map(max, lead, other))
            heapq.heappush(pairs, (sum(common), common, k, len(found)))
        active[:] = [*(k for k in active if not _divides(lead, leads[k])), len(found)]
        found.append(polynomial)
        leads.append(lead)

    for generator in sorted(generators, key=lambda polynomial: polynomial.total_degree()):
        include(generator)
    while pairs and any(leads[-1]):
        degree, common, i, j = heapq.heappop(pairs)
        # The pair reduces to 0 if its leading monomials are coprime, or if a third one links them in a chain.
        is_redundant = degree == sum(leads[i]) + sum(leads[j]) or any(
            (i, k) in done and (j, k) in done and _divides(lead, common) for k, lead in enumerate(leads)
        )
        done |= {(i, j), (j, i)}
        if not is_redundant:
            first, second = (found[k] * found[k].context().term(1, tuple(map(sub, common, leads[k]))) for k in (i, j))
            include(first - second)
    minimal = [found[k] for k in sorted(active, key=leads.__getitem__)]
    return [reduced(member, [other for other in minimal if other is not member]) for member in minimal]


def saturated(basis: list[Polynomial], linear: Polynomial, budget: Budget) -> list[Polynomial]:
    """The ideal without its components on which a linear function is zero.

    In a homogeneous ideal, dividing each member of the basis by its power of the last variable does that (Bayer).
    """
    small = linear.context()
    large = ring(small.nvars() + 2)

    def homogeneous(polynomial: Polynomial) -> Polynomial:
        degree = polynomial.total_degree()
        return large.from_dict({(*powers, degree - sum(powers), 0): c for powers, c in polynomial.terms()})

    last = large.gens()[-1]
    lifted = groebner([*map(homogeneous, basis), homogeneous(linear) - last], budget)
    divided = (member / last ** member.term_content().degrees()[-1] for member in lifted)
    return groebner([member.compose(*small.gens(), small.constant(1), linear, ctx=small) for member in divided], budget)


def free_variables(basis: list[Polynomial], size: int) -> tuple[int, ...]:
    """A largest set of variables that no equation ties together. Their number is the dimension."""
    supports = [{k for k, power in enumerate(_lead(polynomial)) if power} for polynomial in basis]
    candidates = [k for k in range(size) if {k} not in supports]
    subsets = (subset for count in range(len(candidates), -1, -1) for subset in combinations(candidates, count))
    return next(subset for subset in subsets if not any(support <= set(subset) for support in supports))


def standard_monomials(basis: list[Polynomial], size: int) -> list[Monomial]:
    """Those that no division removes. In dimension 0 there is one for each complex solution, with multiplicity."""
    leads, found = list(map(_lead, basis)), [(0,) * size]
    for monomial in found:
        for k in range(size):
            larger = (*monomial[:k], monomial[k] + 1, *monomial[k + 1 :])
            if larger not in found and not any(_divides(lead, larger) for lead in leads):
                found.append(larger)
    return found


def _lead(polynomial: Polynomial) -> Monomial:
    return tuple(map(int, polynomial.monomial(0)))


def _divides(first: Monomial, second: Monomial) -> bool:
    return all(map(le, first, second))
