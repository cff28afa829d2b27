"""Limits on work hold inside sympy, which never asks for the time."""

import sys

import pytest
import sympy as sp

from mads.common.runtime.budget import Budget, bounded

needs_the_timer = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no interval timer")


def endless_algebra():
    return sp.expand((sum(sp.symbols("a:z")) + 1) ** 6 * (sum(sp.symbols("A:Z")) + 1) ** 6)


def few_calls_on_huge_integers():
    x, y = sp.symbols("x y")
    steep = sp.exp(5 * y) + sp.exp(sp.Rational(3, 5))
    return sp.cancel((sp.exp(sp.Rational(233, 100) * x) + sp.exp(x) / (y + 1)) * steep**9 / (steep**7 + x * y**40))


@needs_the_timer
def test_a_share_ends_inside_sympy():
    results = []
    with Budget(0.05).share(1):
        results.append(endless_algebra())
    assert not results


@pytest.mark.parametrize("work", [endless_algebra, pytest.param(few_calls_on_huge_integers, marks=needs_the_timer)])
def test_bounded_work_gives_none_and_leaves_sympy_whole(work):
    assert bounded(work, seconds=0.03) is None
    assert bounded(sp.factor, sp.Symbol("x") ** 2 - 1) == (sp.Symbol("x") - 1) * (sp.Symbol("x") + 1)


@needs_the_timer
def test_a_time_limit_is_not_taken_for_the_end_of_bounded_work():
    """Its None would be cached, and so outlive the limit."""
    results = []
    with Budget(0.05).share(1):
        results.append(bounded(endless_algebra, seconds=1000))
    assert not results


def test_excused_work_is_neither_ended_nor_charged():
    now = [0.0]
    budget = Budget(1, lambda: now[0])
    with budget.excused(), budget.excused():
        now[0] = 5
        assert not budget.is_spent
    assert not budget.is_spent
    now[0] = 6.5
    assert budget.is_spent


@pytest.mark.parametrize("seconds", [0.0015, 0.0025, 0.0035])  # the limit falls on each of the loop's three calls
def test_a_limit_that_falls_on_a_discarded_generator_still_ends_the_work(seconds):
    def is_even(number):
        return number % 2 == 0

    def work():
        for number in range(10_000):
            next(digit for digit in (1, 2))
            is_even(number)
        return "finished"

    assert bounded(work, seconds=seconds) is None
