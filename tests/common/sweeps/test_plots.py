import numpy as np
import pytest
import xarray as xr

from mads.common.errors import InputError
from mads.common.sweeps.plots import draw


def drawn(values, **axes):
    return draw(xr.DataArray(values, axes, list(axes), "value"), list(axes))


def test_curves_are_sorted_means_over_seeds_with_bands_within_the_data():
    axes = drawn([[1, 1, 0.4], [0.2, np.nan, 0.4]], x=[2.0, 1.0], seed=[0, 1, 2])
    assert axes.lines[0].get_xydata() == pytest.approx(np.array([[1, 0.3], [2, 0.8]]))
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == 1


def test_a_power_law_gets_logarithmic_axes():
    x = np.geomspace(1, 1e4, 5)
    axes = drawn(x**-0.5, x=x)
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert drawn(np.arange(1, 51), x=np.arange(1, 51)).get_xscale() == "linear"


def test_a_heat_map_has_the_first_axis_across_and_white_at_zero():
    x, y = np.arange(7.0), np.arange(9.0)
    axes = drawn(np.subtract.outer(x, y), x=x, y=y)
    mesh = axes.collections[0]
    assert (axes.get_xlabel(), axes.get_xlim(), axes.get_ylim()) == ("x", (-0.5, 6.5), (-0.5, 8.5))
    assert mesh.get_array()[8, 0] == -8
    assert mesh.norm(0) == 0.5


def test_a_heat_map_without_values_is_blank():
    assert drawn(np.full((7, 7), np.nan), x=range(7), y=range(7)).collections[0].get_array().count() == 0


def test_a_regime_has_the_colour_of_its_key():
    axes = drawn(np.array([["torus", ""], ["chaotic", "undecided"]], dtype=object), x=[0, 1], y=[0, 1])
    legend, mesh = axes.get_legend(), axes.collections[0]
    keys = {key.get_facecolor(): text.get_text() for key, text in zip(legend.get_patches(), legend.texts, strict=True)}
    shown = [[keys[tuple(colour)] for colour in row] for row in mesh.to_rgba(mesh.get_array())]
    assert shown == [["torus", "chaotic"], ["no result", "undecided"]]


def test_three_axes_are_refused():
    with pytest.raises(InputError, match="at most two axes"):
        drawn(np.zeros((2, 2, 2)), x=[0, 1], y=[0, 1], z=[0, 1])
