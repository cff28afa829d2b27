"""When all roots of a polynomial with symbolic coefficients lie in the left half-plane, or in the unit circle."""

from typing import NamedTuple

import sympy as sp
from sympy.polys.matrices import DomainMatrix

from mads.rules.time import Time


class Inequality(NamedTuple):
    """`expression` > 0. `kind` names the bifurcation that its vanishing can mark, if any."""

    expression: sp.Expr
    kind: str | None


def stability_inequalities(coefficients: list[sp.Expr], time: Time) -> list[Inequality]:
    """Necessary and sufficient for a monic polynomial, given from its highest power down.

    This is the Routh-Hurwitz criterion in the form of Lienard and Chipart, which needs only every other determinant.

    >>> from mads.rules.time import FLOW
    >>> stability_inequalities([1, *sp.symbols("a b")], FLOW)
    [Inequality(expression=b, kind='branch'), Inequality(expression=a, kind='hopf')]
    """
    a = _circle_to_half_plane(coefficients) if time.discrete else coefficients
    degree = len(a) - 1
    found = [Inequality(a[k], "branch" if k == degree else None) for k in range(degree, 0, -2)]
    if time.discrete:
        found.append(Inequality(a[0], "flip"))
    return found + [
        Inequality(_minor(a, k), time.rotation if k == degree - 1 else None) for k in range(degree - 1, 0, -2)
    ]


def closed_roots(polynomial: sp.Poly) -> list[sp.Expr] | None:
    """The roots that the variable's assumptions allow, if it is linear or quadratic in the variable or its square."""
    variable, coefficients = polynomial.gen, polynomial.monic().all_coeffs()
    if len(coefficients) in (3, 5) and not any(coefficients[1::2]):
        squares = _low_degree_roots(coefficients[::2], positive=True)
        signs = (1,) if variable.is_positive else (1, -1)
        return [sign * _square_root(square) for square in squares for sign in signs]
    return _low_degree_roots(coefficients, bool(variable.is_positive)) if len(coefficients) <= 3 else None


def is_always_positive(expression: sp.Expr) -> bool:
    """By its form, or as a quadratic in one of its symbols that has no real root."""
    if expression.is_positive:
        return True
    polynomials = (expression.as_poly(name) for name in sorted(expression.free_symbols, key=str))
    quadratics = (polynomial for polynomial in polynomials if polynomial is not None and polynomial.degree() == 2)
    return any(
        quadratic.LC().is_positive and sp.factor(quadratic.discriminant()).is_negative for quadratic in quadratics
    )


def is_never_positive(product: sp.Expr) -> bool:
    """Wherever it is defined. Squares and positive factors do not count, in a denominator either."""
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(product))
    telling = [base**exponent for base, exponent in powers if not (exponent.is_even or is_always_positive(base))]
    return bool(sp.Mul(*telling).is_nonpositive)


def _low_degree_roots(monic: list[sp.Expr], positive: bool) -> list[sp.Expr]:
    if len(monic) == 2:
        roots = [sp.factor(-monic[1])]
    else:
        middle, product = sp.factor(-monic[1] / 2), sp.factor(monic[2])
        discriminant = sp.factor(middle**2 - product)
        if is_never_positive(discriminant):
            return []
        if positive and is_never_positive(middle) and is_never_positive(-product):
            return []
        signs = (1,) if positive and (is_never_positive(product) or is_never_positive(middle)) else (1, -1)
        roots = [sp.factor_terms(middle + sign * sp.sqrt(discriminant)) for sign in signs]
    return [root for root in roots if not (positive and is_never_positive(root))]


def _square_root(square: sp.Expr) -> sp.Expr:
    """With squares taken out of the radical, and the other factors kept together under it."""
    number, rest = square.as_coeff_Mul()
    outside = sp.Mul(*(factor for factor in sp.Mul.make_args(rest) if factor.is_Pow and factor.exp.is_even))
    whole = sp.sqrt(abs(number)).as_coeff_Mul()[0]
    return whole * sp.sqrt(outside) * sp.sqrt(sp.expand(square / outside / whole**2, deep=False))


def _circle_to_half_plane(coefficients: list[sp.Expr]) -> list[sp.Expr]:
    """The polynomial in w, where the multiplier is (1 + w)/(1 - w)."""
    w, degree = sp.Dummy("w"), len(coefficients) - 1
    terms = [sp.Poly((1 + w) ** (degree - k) * (1 - w) ** k, w).all_coeffs() for k in range(degree + 1)]
    return list(sp.Matrix([coefficients]) * sp.Matrix(terms))


def _minor(a: list[sp.Expr], order: int) -> sp.Expr:
    """A leading principal minor of the Hurwitz matrix."""
    coefficients = dict(enumerate(a))
    hurwitz = sp.Matrix(order, order, lambda i, j: coefficients.get(2 * j - i + 1, 0))
    matrix = DomainMatrix.from_Matrix(hurwitz.expand())
    return matrix.domain.to_sympy(matrix.det())
