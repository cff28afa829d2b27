import numpy as np
import pytest

import mads
from mads.common.document import figures_in
from mads.plots.basins import plot_basins
from mads.reporting.basins import basins_chapter
from mads.reporting.long_run import long_run_chapter


def figure_names(chapter):
    return [figure.name for figure in figures_in([chapter.section]) if figure.draw().axes]


def test_chaos_is_reported_with_its_exponent_and_a_section():
    chapter = long_run_chapter(mads.simulate(mads.load("rock-scissors-paper"), 500), None, 0)
    assert chapter.findings[0].startswith("The orbit is chaotic: its largest Lyapunov exponent is 0.04")
    assert figure_names(chapter) == ["exponents", "section"]


@pytest.mark.parametrize("until", [5, 150])
def test_an_orbit_that_comes_to_rest_names_its_fixed_point(until):
    model = mads.load("stag-hunt")
    points, orbit = mads.fixed_points(model), mads.simulate(model, until, start={"X": [0.1, 0.9], "Y": [0.1, 0.9]})
    [number] = [number for number, point in enumerate(points, 1) if point.state["X"][0] < 0.01]
    assert f"fixed point {number} (stable node)" in long_run_chapter(orbit, points, 0).findings[0]


def test_one_global_attractor_needs_no_chapter():
    assert basins_chapter(mads.load("prisoners-dilemma"), None, 0) is None


def test_the_report_says_when_starts_reach_no_fixed_point():
    assert "none reaches a fixed point" in basins_chapter(mads.load("congestion-map"), None, 0).findings[0]


def test_two_basins_get_a_picture():
    assert figure_names(basins_chapter(mads.load("stag-hunt"), None, 0)) == ["basins"]


def test_a_large_model_gets_no_chapter():
    assert basins_chapter(mads.load("ring", agents=300), None, 0) is None


def test_the_picture_has_the_basins_where_they_are():
    # X plays its first action if Y does so with probability 1/4, and Y if X does with 3/4.
    model = mads.two_agents([[3, 0], [0, 1]], [[1, 0], [0, 3]], second_rows="own")
    pixels = np.asarray(plot_basins(mads.basins(model, 50), resolution=20).images[0].get_array())
    is_upper = (pixels == pixels[-1, -1]).all(axis=-1)
    assert is_upper[5:, 15:].all() and not is_upper[:5, :15].any()
