"""A limit at a face exists only if every way in agrees."""

import pytest
import sympy as sp
from flint import arb

from mads.models.game.limits import Approach

a, b, c, y, z = sp.symbols("a b c y z", real=True)
SIMPLICES = ((a, b, c), (y, z))


def parsed(text):
    return sp.sympify(text, {name.name: name for name in (a, b, c, y, z)}, rational=True)


def limit(text, point=None):
    """As a and b go to 0."""
    return Approach(SIMPLICES, frozenset({a, b}), point).limit(parsed(text))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("sin(2*a)/a", "2"),
        ("a*log(a) + b*log(b) + c*log(c)", "0"),
        ("a*b/(a + b)", "0"),
        ("a**3/(a**2 + b)", "0"),
        ("a*(2*a**2/(a**2 + b) - 1)", "0"),
        ("a*log(a + b)", "0"),
        ("a*log(a/(a + b))", "0"),
        ("b*a**1.5/(a**1.5 + b**1.5)", "0"),
        ("(1 - exp(-a - b))/(1 - c)", "1"),
        ("y*sin(a + b)/(a + b)", "y"),
        ("(1 - c**3)/(1 - c) + Max(y, 0.5)", "3 + Max(y, 1/2)"),
        ("a*Max(-log(a), 1)", "0"),
        ("a*sin(1/b)", "0"),
        ("exp(-1/a)/a", "0"),
        ("a**a", "1"),
        ("tanh(1/(a + b))", "1"),
        ("1/(a + b) + a/(a + b)", "oo"),
        ("log(a) + log(b)", "-oo"),
        ("2*log(a) - log(a*c)", "-oo"),
        ("z*log(a)", "-oo"),
        ("1/a - log(1/a)", "oo"),
        ("(a + 2*b)/(a + b)**2", "oo"),
    ],
)
def test_limits_on_which_every_way_agrees(formula, expected):
    assert limit(formula) == parsed(expected)


@pytest.mark.parametrize(
    "formula",
    [
        "a/(a + b)",
        "a**2/(a**2 + b)",  # 0 along every ray, and 1 on the edge b = 0
        "a**2*b/(a**4 + b**2)",  # 0 along every ray and edge, and 1/2 on the parabola b = a^2
        "a*log(b)",
        "a**2/b",
        "a/(a + b)**2",
        "a**3/((a - b)**2 + a**4)",
        "exp(-a/(a + b)**2)",
        "tanh(a/(a + b)**2)",
        "Abs(a - b)/(a + b)**2",
        "Min(1, a/b**2)",
        "log(a) - log(b)",
        "a**b",
        "sin(1/a)",
        "(y - 0.5)*log(a)",
    ],
)
def test_no_limit_where_some_way_differs(formula):
    assert limit(formula) is sp.nan


def test_a_limit_in_a_face_may_fail_at_one_of_its_points():
    formula = "(sin(a)/a)*a/(a + (y - 0.5)**2) + a*log(a)/(a + y - 0.5)"
    assert limit(formula, {c: arb(1), y: arb(0.75), z: arb(0.25)}) == 0
    assert limit(formula, {c: arb(1), y: arb(0.5), z: arb(0.5)}) is sp.nan
    assert limit("(y - 0.5)*log(a)", {c: arb(1), y: arb(0.25), z: arb(0.75)}) == sp.oo
