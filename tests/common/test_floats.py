from fractions import Fraction

import numpy as np
import pytest

import mads
from mads.common.floats import Rounding, read_number, restore, restore_one


def exact(numbers, dtype=float):
    found = restore(np.array(numbers, dtype))
    return [found.exact(number) for number in found.floats.flat], found.rounding


@pytest.mark.parametrize(
    ("numbers", "meant"),
    [
        ([1 / 3, 2 / 3, 1], "1/3 2/3 1"),
        ([0.333333333333333, -0.666666666666667], "1/3 -2/3"),  # as R and spreadsheets write them
        ([0.1 + 0.2, 0.123456789], "0.3 0.123456789"),
        ([1.00000000000003, 1, -2], "1 1 -2"),
        ([np.cos(np.pi / 2), 1], "0 1"),
        ([1e-30 / 3, 2e-30 / 3], f"1/{3 * 10**30} 2/{3 * 10**30}"),
        ([-1e15, 1 / 7], "-1e15 1/7"),
        ([123456789 / 999983, 987654321 / 999983], "123456789/999983 987654321/999983"),
    ],
)
def test_computed_floats_are_the_fractions_that_were_meant(numbers, meant):
    values, rounding = exact(numbers)
    assert values == list(map(Fraction, meant.split()))
    assert max(abs(Fraction(x) - value) for x, value in zip(numbers, values, strict=True) if x != 0.123456789) <= (
        rounding.change
    )
    assert list(rounding.tolerances()) == ["input rounding"]


@pytest.mark.parametrize("text", ["0.1 0.30000000000001", "1 1e-20", "1e9 1e-6", "9007199254740991 3e30", "1e-300 1"])
def test_typed_decimals_never_move(text):
    assert exact(list(map(float, text.split()))) == (list(map(Fraction, text.split())), Rounding())


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_scaled_whole_numbers_keep_their_ratios(dtype):
    values, rounding = exact(np.array([1, 2, -3, 7]) / np.pi, dtype)
    assert [value / values[0] for value in values] == [1, 2, -3, 7]
    assert rounding.uncertainty


def test_other_floats_keep_their_digits_and_are_uncertain():
    stream = np.random.default_rng(0)
    for numbers in [*stream.normal(size=(200, 4)), [-1e15, np.pi, np.e], [1e15 / 3, np.pi, np.e]]:
        assert exact(numbers) == ([Fraction(str(number)) for number in numbers], Rounding(0, 1e-12))


def test_sizes_that_differ_by_noise_become_one():
    values, rounding = exact([np.pi, -np.pi - 3e-14, np.e, 1e-17 / 3])
    assert (values[0] + values[1], values[3]) == (0, 0)
    assert rounding.change == pytest.approx(3e-14, rel=0.05, abs=0)


def test_a_float_on_its_own_never_vanishes():
    assert restore_one(0.1 * 3)[0] == Fraction(3, 10)
    assert restore_one(np.float32(0.1)) == (Fraction(1, 10), Rounding())
    for number in (np.pi * 1e-40, np.exp(-300), np.e * 1e50):
        assert restore_one(number) == (Fraction(str(number)), Rounding(0, 1e-14))


@pytest.mark.parametrize("text", ["0.1", "1.000000000000000056e-01", "0.33333333333333331", "-2"])
def test_the_print_of_a_float_is_that_float(text):
    assert (type(read_number(text)), read_number(text)) == (float, float(text))


@pytest.mark.parametrize("text", ["1/3", "9007199254740993", "18014398509481984", "0.50000000000000001", "1e-400"])
def test_what_no_float_prints_is_exact(text):
    assert (type(read_number(text)), read_number(text)) == (Fraction, Fraction(text))


def test_no_exact_verdict_rests_on_the_last_digits():
    cyclic = np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]])
    # A constant in each column changes no orbit, so both have a centre, but only the first can be known to.
    thirds, noisy = (
        mads.fixed_points(mads.one_population(A))
        for A in ((cyclic + 2) / 3, cyclic + np.sqrt([2, 3, 5]) + 3e-15 * np.eye(3))
    )
    verdicts = [point.stability for found in (thirds, noisy) for point in found if point.interior]
    assert verdicts == ["neutral", "undecided"]
    assert (thirds.status, noisy.status) == ("exact", "numerical")
    assert noisy.to_json()["tolerances"]["input uncertainty"] == 1e-12
