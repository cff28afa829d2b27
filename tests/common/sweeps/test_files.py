import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from mads.common.errors import InputError
from mads.common.provenance import Provenance, version
from mads.common.sweeps import engine
from mads.common.sweeps.grid import Grid
from mads.common.sweeps.job import Job
from mads.common.sweeps.result import open_sweep

STORED = Path(__file__).parents[2] / "stored"
WORDS = ["=1+1", "@SUM(A1)", "-2+3", 'a,"b"\r\nc', "one\r=two", "NA", "α $x^$", "'quoted"]


def awkward(cell):
    if cell["x"] < 0:
        raise InputError(f"{cell['=word']} is refused.")
    entries = {"=X[a b]": cell["x"] / 3, "Y[ü]": -np.inf}
    return {"x": cell["x"] * np.pi, "missing": None, "echo": cell["=word"], "entries": entries}


@pytest.fixture(scope="module")
def sweep():
    vary = {"x": [0.1, -1, 1e-30], "=word": WORDS, "X[a/b]": [2**63 - 1]}
    grid = Grid(vary, {"x": float, "=word": str, "X[a/b]": int})
    made, source = Provenance({"alpha": 0.5}, {"integration": 1e-9}, 7), "long text " * 20_000
    job = Job(awkward, grid, "=cmd|<b>", "test", "exact", made, {"until": 3.0}, source, {"entries": "action"})
    return engine.run(job, workers=1)


@pytest.mark.parametrize("suffix", [".nc", ".csv"])
def test_files_read_back_to_the_last_bit_with_what_made_them(sweep, tmp_path, suffix):
    sweep.save(path := tmp_path / f"out{suffix}")
    opened = open_sweep(path)
    (xr.testing.assert_identical if suffix == ".nc" else xr.testing.assert_equal)(opened.dataset, sweep.dataset)
    assert opened.dataset.attrs["format_version"] == 1
    assert opened.provenance == sweep.provenance
    made = {"version": version(), "parameters": {"alpha": 0.5}, "tolerances": {"integration": 1e-9}, "seed": 7}
    assert opened.provenance.items() >= (made | {"settings": {"until": 3.0}, "status": "exact"}).items()


def test_no_cell_of_a_csv_file_is_a_formula(sweep, tmp_path):
    sweep.save(path := tmp_path / "out.csv")
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert len(rows) == 1 + 3 * len(WORDS)
    assert {cell for row in rows for cell in row if cell.startswith(tuple("=+-@\t\r"))} == {"-1.0", "-inf"}
    assert rows[1][:2] == ["0.1", "'=1+1"]
    assert json.loads(pd.read_csv(path)["provenance"][0])["title"] == "=cmd|<b>"


def test_text_stays_text_in_a_notebook_and_a_figure(sweep, tmp_path):
    assert "<b>" not in sweep._repr_html_()
    sweep.save(tmp_path / "out.svg", "echo")
    assert "$x^$" in (tmp_path / "out.svg").read_text().replace("\\", "")


@pytest.mark.parametrize("suffix", [".nc", ".csv"])
def test_format_1_opens(suffix):
    """These files are never written again: they stand for those that users keep."""
    sweep = open_sweep(STORED / f"sweep-format-1{suffix}")
    assert sweep.axes == ("alpha", "seed")
    assert sweep["status"].values.tolist() == [["invalid"] * 2, ["done"] * 2, ["done"] * 2]
    state = sweep["state"].sel(alpha=1, seed=1)
    assert state["action"].values.tolist() == ["X[1]", "X[2]", "X[3]"]
    assert state.values == pytest.approx([0.3482, 0.0777, 0.5741], abs=5e-5)
    assert sweep.provenance["settings"] == {"until": 100}
    assert "is negative" in str(sweep)
    assert len(sweep.plot().lines) == 3


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    stored = xr.load_dataset(STORED / "sweep-format-1.nc", engine="h5netcdf")
    stored.assign_attrs(format_version=2).to_netcdf(tmp_path / "later.nc", engine="h5netcdf")
    pd.read_csv(STORED / "sweep-format-1.csv").assign(format_version=2).to_csv(tmp_path / "later.csv", index=False)
    for name in ("later.nc", "later.csv"):
        with pytest.raises(InputError, match=r"format 2.*Upgrade"):
            open_sweep(tmp_path / name)


def test_other_files_are_refused(tmp_path):
    xr.Dataset({"a": 1}).to_netcdf(tmp_path / "other.nc", engine="h5netcdf")
    (tmp_path / "cut.nc").write_bytes((STORED / "sweep-format-1.nc").read_bytes()[:3000])
    (tmp_path / "matrix.csv").write_text("0,1\n1,0\n")
    table = pd.read_csv(STORED / "sweep-format-1.csv")
    table.iloc[[0, 2, 1, 3, 4, 5]].to_csv(tmp_path / "sorted.csv", index=False)
    table.iloc[:-1].to_csv(tmp_path / "short.csv", index=False)
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="damaged, or holds no sweep"):
            open_sweep(path)
    with pytest.raises(InputError, match="no such file"):
        open_sweep(tmp_path / "absent.nc")
