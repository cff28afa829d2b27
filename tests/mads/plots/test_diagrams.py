import numpy as np
import pytest

from mads import InputError, bifurcations, load
from mads.present.plots.parameters.diagrams import plot_bifurcations


@pytest.fixture(scope="module")
def pitchfork():
    return bifurcations(load("coordination"), {"alpha": (0.1, 1)}, searches=3)


def test_stable_branches_are_solid_and_unstable_ones_dashed(pitchfork):
    axes = plot_bifurcations(pitchfork)
    (dashed,) = (line for line in axes.lines if line.get_linestyle() == "--")
    assert (np.nanmin(dashed.get_xdata()), np.nanmax(dashed.get_xdata())) == pytest.approx((0.1, 0.5))
    assert dashed.get_ydata() == pytest.approx(0.5)
    alpha, x = np.vstack([line.get_xydata() for line in axes.lines if line.get_linestyle() == "-"]).T
    assert 2 * x - 1 == pytest.approx(np.tanh((x - 0.5) / alpha), abs=2e-3)
    assert [text.get_text() for text in axes.texts] == ["B1"]


def test_any_probability_can_be_shown(pitchfork):
    assert plot_bifurcations(pitchfork, agent="Y", action="2").get_ylabel() == "P(Y plays 2)"
    with pytest.raises(InputError, match="no action"):
        plot_bifurcations(pitchfork, action="3")
