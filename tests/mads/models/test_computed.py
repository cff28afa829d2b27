import numpy as np
import pandas as pd
import pytest
import sympy as sp

import mads
from mads.models.formats.file_text import model_text

CYCLE = np.array([[2, 1, 3], [3, 2, 1], [1, 3, 2]])


def from_text(text, folder):
    (folder / "model.toml").write_text(text)
    return mads.load(folder / "model.toml")


def from_table(table, folder):
    return from_text(f"[agents.X]\nactions = 3\n[[payoffs]]\nagent = 'X'\nagainst = ['X']\ntable = {table}", folder)


def test_thirds_are_thirds_in_every_form(tmp_path):
    thirds = CYCLE / 3
    forms = [thirds, thirds.astype("f4"), thirds.tolist(), pd.DataFrame(thirds), sp.Matrix(thirds)]
    for model in [*map(mads.one_population, forms), from_table(thirds.tolist(), tmp_path)]:
        assert (model.payoffs[0].table * 3).tolist() == CYCLE.tolist()
        assert 0 < model.to_json()["tolerances"]["input rounding"] < 1e-7
        assert not model.rounding.uncertainty


@pytest.mark.parametrize("divisor", [3, np.pi])
def test_scaling_payoffs_leaves_a_centre_neutral(divisor):
    points = mads.fixed_points(mads.one_population(CYCLE / divisor)).to_json()["fixed_points"]
    assert [point["stability"] for point in points if point["interior"]] == ["neutral"]


def test_quoted_digits_are_exact_and_stay_so_in_an_export(tmp_path):
    model = from_table([["0.5000000000000001", 1 / 3, 0]] * 3, tmp_path)
    for each in (model, from_text(model_text(model), tmp_path)):
        assert each.payoffs[0].table[0].tolist() == [sp.Rational("0.5000000000000001"), sp.Rational(1, 3), 0]


def test_a_model_knows_that_it_holds_uncertain_digits(tmp_path):
    noisy = np.random.default_rng(0).normal(size=(3, 3))
    game = mads.two_agents(CYCLE, noisy, second_rows="opponent")
    assert game.rounding.uncertainty == from_text(model_text(game), tmp_path).rounding.uncertainty == 1e-12
    model = mads.one_population([["a", 0], [0, "b"]], a=np.pi, b=1)
    assert model.with_parameters(b=2).rounding.uncertainty == 1e-14
    assert not model.with_parameters(a=3).to_json()["tolerances"]


def test_a_tiny_start_is_no_noise():
    assert mads.Agent("X", 2, start=[np.exp(-60), 1.0]).start[0] > 0
