import pytest

import mads
from mads.present.reports.chapters import welfare
from mads.present.reports.study import Study


def test_each_equilibrium_of_a_stag_hunt_falls_short_of_two_stags(hunt):
    found = mads.welfare_loss(hunt.model, starts=1)
    earned = [2 * (4 * x**2 + 3 * x * (1 - x) + 2 * (1 - x) ** 2) for x in (hunt.rest(0.9, 1), hunt.rest(0, 0.1))]
    assert (found.welfare, found.is_global, found.state["X"].tolist()) == (8, True, [1, 0])
    assert sorted(own.loss for own in found.attractors) == pytest.approx([8 - own for own in earned])


def test_one_population_does_best_by_mixing(toll):
    found = mads.welfare_loss(toll.with_parameters(alpha=0, toll=0.1), starts=5)
    assert (found.state["X"][0], found.welfare) == pytest.approx((0.45, 0.45**2 - 1), abs=1e-5)
    assert found.attractors[0].loss == pytest.approx(0.45**2) and not found.is_global


def test_the_chapter_speaks_only_of_a_loss():
    assert "it is 2.039" in welfare.write(Study(mads.load("prisoners-dilemma"))).findings[0]
    assert welfare.write(Study(mads.load("prisoners-dilemma", alpha=0, T=2, S=2))) is None
