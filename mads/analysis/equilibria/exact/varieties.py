"""The real solutions of polynomial equations inside a product of open simplices, in exact arithmetic.

The solution set is split along the factors of its Gröbner bases until each piece is flat, a set of conjugate points,
or curved. A curved piece is kept only if it is shown to be smooth inside the simplices. The variables are the
probabilities, and every basis holds the equations that they sum to 1.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, pairwise, product
from math import comb, prod
from operator import mul
from typing import Any, NamedTuple

import flint
from flint import arb, fmpq, fmpq_mat, fmpq_poly

from mads.analysis.equilibria.exact import ideals
from mads.analysis.equilibria.exact.ideals import Polynomial, TooHard
from mads.analysis.equilibria.exact.polytopes import Vertex, cut
from mads.common.runtime.budget import Budget

# Where a curved set is cut to find one of its points: fractions with no special relations.
_SLICES = (fmpq(2, 5), fmpq(3, 11), fmpq(5, 7), fmpq(1, 13), fmpq(15, 17))
_MAX_MINORS = 400  # of a Jacobian, each of which is a determinant of polynomials
_MAX_DEPTH = 40  # splittings within one another


class Piece(NamedTuple):
    """A point, a flat set with its `corners`, or a curved one. `point` is one of its states, in rationals or balls."""

    basis: list[Polynomial]
    dimension: int
    point: list[Any]
    corners: Sequence[Sequence[fmpq]] = ()


class Simplices:
    """A product of open simplices of these sizes. `x` has the probabilities as polynomials."""

    def __init__(self, sizes: Sequence[int], budget: Budget) -> None:
        self.budget, self.size = budget, sum(sizes)
        self.ring = ideals.ring(self.size)
        # In reverse, so that the bases eliminate each agent's last probability.
        self.x = self.ring.gens()[::-1]
        self._parts = [range(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        self._totals = [sum(self.x[i] for i in part) for part in self._parts]
        self.sums = [total - 1 for total in self._totals]

    def solve(self, equations: list[Polynomial]) -> list[Piece]:
        """Pieces that hold every solution, and of which none lies in another."""
        kept: list[Piece] = []
        found = self._pieces([*equations, *self.sums], set(), 0)
        for piece in sorted(found, key=lambda piece: -piece.dimension):
            larger = (other for other in kept if other.basis is not piece.basis)
            if not any(not any(ideals.reduced(member, piece.basis) for member in other.basis) for other in larger):
                kept.append(piece)
        return kept

    def _pieces(self, equations: list[Polynomial], seen: set[str], depth: int) -> Iterator[Piece]:
        if depth > _MAX_DEPTH:
            raise TooHard
        if any(map(self._keeps_its_sign, equations)):
            return
        basis = ideals.groebner(equations, self.budget)
        key = str(basis)
        if key in seen:
            return
        seen.add(key)
        if any(map(self._keeps_its_sign, basis)):
            return
        branches = self._factors([*equations, *basis], basis)
        if branches is None and all(member.total_degree() == 1 for member in basis):
            yield from self._flat(basis)
        elif branches is None and ideals.free_variables(basis, self.size):
            yield from self._curved(basis, seen, depth)
        elif branches is None:
            branches, points = self._finite(basis)
            yield from (Piece(basis, 0, point) for point in points)
        for factor in branches or ():
            yield from self._pieces([*basis, factor], seen, depth + 1)

    def _factors(self, members: list[Polynomial], basis: list[Polynomial]) -> list[Polynomial] | None:
        """The factors of a member of the ideal, if each one that can vanish is a new equation."""
        for member in filter(None, members):
            factors = [factor for factor, _ in member.factor()[1] if not self._keeps_its_sign(factor)]
            if all(ideals.reduced(factor, basis) for factor in factors):
                return factors
        return None

    def _keeps_its_sign(self, polynomial: Polynomial) -> bool:
        """True if, made homogeneous in each agent's probabilities, it has coefficients of one sign."""
        self.budget.check()
        for part, total in zip(self._parts, self._totals, strict=True):
            by_degree: dict[int, dict[Any, fmpq]] = {}
            for powers, coefficient in polynomial.terms():
                by_degree.setdefault(sum(powers[-1 - i] for i in part), {})[powers] = coefficient
            if len(by_degree) > 1:
                polynomial = sum(self.ring.from_dict(t) * total ** (max(by_degree) - d) for d, t in by_degree.items())
        return len({coefficient > 0 for coefficient in polynomial.coeffs()}) == 1

    def _flat(self, basis: list[Polynomial]) -> Iterator[Piece]:
        """The polytope that linear equations cut out, if it reaches the interior."""
        vertices = [
            Vertex(tuple(int(i in profile) for i in range(self.size)), sum(1 << i for i in profile))
            for profile in product(*self._parts)
        ]
        for equation in basis:
            self.budget.check()
            constant = equation(*[fmpq(0)] * self.size)
            row = [equation.derivative(self.size - 1 - i)(*[fmpq(0)] * self.size) for i in range(self.size)]
            row = [entry + constant * (i in self._parts[0]) for i, entry in enumerate(row)]
            integers = [int(entry) for entry in fmpq_mat([row]).numer_denom()[0].entries()]
            vertices = cut(vertices, [sum(map(mul, integers, v.vector)) for v in vertices], self.budget)
        corners = [[fmpq(entry, sum(v.vector[i] for i in self._parts[0])) for entry in v.vector] for v in vertices]
        centre = [sum(column) / len(corners) for column in zip(*corners, strict=True)]
        if corners and all(centre):
            yield Piece(basis, self.size - len(basis), centre, corners)

    def _finite(self, basis: list[Polynomial]) -> tuple[list[Polynomial], list[list[arb]]]:
        """Equations that split the finitely many solutions or else, as they are conjugate, those inside.

        By the shape lemma: if a linear form separates the solutions, each coordinate is a polynomial in it.
        """
        monomials = ideals.standard_monomials(basis, self.size)
        count = len(monomials)
        forms = (sum(base**i * x for i, x in enumerate(self.x)) for base in range(2, 12))
        for form in (*self.x, *forms):
            powers = [self.ring.constant(1)]
            for _ in range(count):
                self.budget.check()
                powers.append(ideals.reduced(powers[-1] * form, basis))
            columns = [*powers, *(ideals.reduced(x, basis) for x in self.x)]
            solved = fmpq_mat([[column[monomial] for column in columns] for monomial in monomials]).rref()[0].tolist()
            degree = next((k for k in range(count) if solved[k][k] == 0), count)
            minimal = fmpq_poly([*(-row[degree] for row in solved[:degree]), 1])
            factors = [factor for factor, _ in minimal.factor()[1]]
            if factors[0].degree() < degree:
                return [sum(c * power for c, power in zip(f.coeffs(), powers, strict=False)) for f in factors], []
            if degree == count:
                coordinates = [fmpq_poly([row[count + 1 + i] for row in solved]) for i in range(self.size)]
                return [], self._positive_values(minimal, coordinates)
        raise TooHard

    def _positive_values(self, irreducible: fmpq_poly, coordinates: list[fmpq_poly]) -> list[list[arb]]:
        """A coordinate of lower degree vanishes at a root only if it is zero, so enough precision settles its sign."""
        precision = 128
        while all(coordinates):
            self.budget.check()
            with flint.ctx.workprec(precision):
                roots = [root.real for root, _ in irreducible.complex_roots() if root.imag.is_zero()]
                points = [[flint.arb_poly(entry.coeffs())(root) for entry in coordinates] for root in roots]
            if all(entry.rel_accuracy_bits() > 64 for point in points for entry in point):
                return [point for point in points if all(entry > 0 for entry in point)]
            precision *= 2
        return []

    def _curved(self, basis: list[Polynomial], seen: set[str], depth: int) -> Iterator[Piece]:
        """A set of positive dimension, with one of its points, if the Jacobian criterion shows it to be smooth."""
        for x in self.x:
            inner = ideals.saturated(basis, x, self.budget)
            if inner != basis:
                yield from self._pieces(inner, seen, depth + 1)
                return

        def cut_by(equations: list[Polynomial]) -> Piece | None:
            return next(self._pieces([*basis, *equations], set(), depth + 1), None)

        free = ideals.free_variables(basis, self.size)
        variables = [
            k
            for k in range(self.size)
            if not any(member.monomial(0)[k] and member.total_degree() == 1 for member in basis)
        ]
        gradients = [[member.derivative(k) for k in variables] for member in basis if member.total_degree() > 1]
        rank = len(variables) - len(free)
        # With the same rank everywhere, the set is a manifold, and hides no isolated point or smaller piece.
        if self._minors(gradients, rank + 1, basis):
            raise TooHard
        minors = self._minors(gradients, rank, basis)
        if not minors or cut_by(minors):
            raise TooHard
        gens = self.ring.gens()
        slices = (cut_by([gens[k] - value / len(free) ** n for n, k in enumerate(free)]) for value in _SLICES)
        witness = next(filter(None, slices), None)
        if witness is None:
            # The product of all probabilities is zero on the boundary, so it has a maximum on every piece inside.
            height = ideals.reduced(prod(self.x), [member for member in basis if member.total_degree() == 1])
            critical = self._minors([*gradients, [height.derivative(k) for k in variables]], rank + 1, basis)
            if not critical:
                raise TooHard
            witness = cut_by(critical)
        if witness:
            yield Piece(basis, len(free), witness.point)

    def _minors(self, rows: list[list[Polynomial]], order: int, basis: list[Polynomial]) -> list[Polynomial]:
        """Those that are not zero on the set."""
        if comb(len(rows), order) * comb(len(rows[0]), order) > _MAX_MINORS:
            raise TooHard

        def determinant(chosen: Sequence[list[Polynomial]], columns: tuple[int, ...]) -> Polynomial:
            self.budget.check()
            if not columns:
                return self.ring.constant(1)
            terms = (
                (-1) ** n * chosen[0][k] * determinant(chosen[1:], columns[:n] + columns[n + 1 :])
                for n, k in enumerate(columns)
                if chosen[0][k]
            )
            return ideals.reduced(sum(terms, self.ring.constant(0)), basis)

        pairs = product(combinations(rows, order), combinations(range(len(rows[0])), order))
        return list(filter(None, (determinant(*pair) for pair in pairs)))
