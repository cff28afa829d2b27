import numpy as np
import pytest

import mads
from mads import load, stability_map


def counts(found):
    assert found.undecided == ()
    return sorted((region.fixed_points, region.stable) for region in found.regions)


def test_hopf_curve_is_the_closed_form():
    found = stability_map(load("rock-scissors-paper"), {"eps_Y": (0, 1), "alpha": (0.05, 0.3)})
    (curve,) = found.curves
    tie, alpha = curve.values.T
    assert curve.kind == "hopf"
    assert alpha == pytest.approx(np.sqrt((np.sqrt(3.25 * (tie**2 + 3)) + 0.5 * tie - 3) / 2) / 3, abs=1e-6)
    assert counts(found) == [(1, 0), (1, 1)]


def test_fold_curve_passes_through_its_cusp():
    table = [["1 + e", 0], [0, "1 - e"]]
    model = mads.two_agents(table, table, second_rows="own", e=0, alpha=1)
    found = stability_map(model, {"e": (-0.5, 0.5), "alpha": (0.25, 0.6)})
    frame = found.to_pandas()
    spin = np.sqrt(np.maximum(1 - 2 * frame.alpha, 0))
    assert set(zip(frame.curve, frame.kind, strict=True)) == {(0, "fold")}
    assert frame.e.abs().tolist() == pytest.approx((spin - 2 * frame.alpha * np.arctanh(spin)).tolist(), abs=1e-5)
    assert frame.alpha.max() == pytest.approx(0.5, abs=1e-3)
    assert counts(found) == [(1, 1), (3, 2)]


def test_invasions_cut_the_plane_into_the_four_dilemmas():
    found = stability_map(load("prisoners-dilemma", alpha=0), {"T": (2, 4), "S": (0, 2)})
    assert counts(found) == [(4, 1), (4, 1), (5, 2), (5, 2)]
    assert [region.share for region in found.regions] == pytest.approx([0.25] * 4, abs=0.01)
