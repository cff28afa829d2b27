from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from mads import InputError
from mads.models.expressions.parsing import exact, symbol, written


@pytest.mark.parametrize(
    ("given_as", "value"),
    [
        (0.1, sp.Rational(1, 10)),
        (np.float32(0.1), sp.Rational(1, 10)),
        (Decimal("1e-900"), sp.Rational(1, 10**900)),
        (Fraction(1, 3), sp.Rational(1, 3)),
        (np.int8(-3), -3),
        ("0.1 + 0.2 - 0.3", 0),
        ("−7/6", sp.Rational(-7, 6)),
        ("2^3^2", 512),
        ("-2^2", -4),
        ("007", 7),
        ("sqrt(8)/max(1, 2)", sp.sqrt(2)),
        (sp.Float(0.25) * sp.Symbol("a"), symbol("a") / 4),
    ],
)
def test_numbers_are_exact(given_as, value):
    assert exact(given_as, "here") == value


@pytest.mark.parametrize("name", ["beta", "gamma", "E", "S", "I", "lambda", "N", "ε_X"])
def test_names_that_sympy_or_python_reserve_are_plain_parameters(name):
    assert exact(f"2*{name}", "here") == 2 * symbol(name)


@pytest.mark.parametrize(
    "entry",
    [
        *("__import__('os').getcwd()", "a.b", "(lambda: 1)()", "[1]", "open('x')", "1 if a else 2", "1 # 2", "a;b"),
        *("", "2 a", "1,5", "1/0", "log(0)", "sqrt(-1)", "9^9^9", "exp(exp(exp(9)))", "1e999", "1e-99999999"),
        *("(" * 500 + "1" + ")" * 500, "-" * 5000 + "1", "1+" * 20_000 + "1"),
        *(float("nan"), float("inf"), True, None, 1j),
    ],
    ids=lambda entry: repr(entry)[:30],
)
def test_anything_else_is_refused_with_its_place(entry):
    with pytest.raises(InputError, match=r"^row 2: "):
        exact(entry, "row 2")


PIECES = [*"0129.+-*/^(),e a[]_#'\\\n", "exp(", "log(", "sqrt(", "max(", "tan(", "pi", "99", "1e99", "é", "²", "\0"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=10))
def test_any_text_gives_a_refusal_or_an_expression_that_reads_back(text):
    try:
        value = exact(text, "cell")
    except InputError as error:
        assert str(error).startswith("cell: ")
    else:
        assert sp.expand(exact(written(value), "cell") - value) == 0


@pytest.mark.parametrize(
    "text", ["exp(1)", "exp(1)*a", "abs(a)", "min(a, 1/3)", "1e-400", "1e-200/3", "1e-200*a", "0.365", "tanh(pi)"]
)
def test_written_expressions_read_back(text):
    assert exact(written(exact(text, "")), "") == exact(text, "")
