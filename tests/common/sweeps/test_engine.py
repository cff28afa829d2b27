import os
import signal
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
import xarray as xr

from mads.common.errors import InputError, MemoryShortage
from mads.common.files import outputs, seals
from mads.common.sweeps import engine
from mads.common.sweeps.grid import Grid
from mads.common.sweeps.job import Outcome
from mads.common.sweeps.journal import Journal
from mads.common.sweeps.result import open_sweep
from tests.common.sweeps.toy import begun, has_ended, squares, standard_input, wait_for

KINDS = {"x": float, "n": int, "word": str}


@pytest.mark.parametrize(
    ("name", "given", "values"),
    [
        ("x", "-0.3:0.3:7", (-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3)),
        ("x", "0.001:1:4:log", (0.001, 0.01, 0.1, 1)),
        ("x", "1/4, −2, 1e3", (0.25, -2, 1000)),
        ("x", np.array([0.1, 0.2]), (0.1, 0.2)),
        ("n", "3:5", (3, 4, 5)),
        ("n", "1:4:6:log", (1, 2, 3, 4)),
        ("word", "a,b", ("a", "b")),
    ],
)
def test_axes(name, given, values):
    assert Grid({name: given}, KINDS).axes[name] == values


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({}, "Nothing is varied"),
        ({"words": "a"}, "Did you mean 'word'"),
        ({"x": "0:1"}, "not a range"),
        ({"x": "0:1:1"}, "2 to 1,000,000 values"),
        ({"x": "0:1:5:log"}, "cannot reach 0"),
        ({"x": "1,1.0"}, "each once"),
        ({"x": [float("nan")]}, "not a finite number"),
        ({"x": 0.5}, "sequence"),
        ({"n": "0:1:3"}, "not a whole number"),
        ({"n": "1:2000", "x": "0:1:1000"}, "2,000,000 cells"),
        ({"n": "1:1000000", "x": "0:1:1000000"}, "1,000,000,000,000 cells"),
        ({"n": "1:1000000000000"}, "1,000,000,000,000 cells"),
        ({"n": range(10**30)}, "1 to 1,000,000 values"),
        ({"n": "5:1"}, "lower end first"),
    ],
)
def test_faulty_axes_are_refused(vary, message):
    with pytest.raises(InputError, match=message):
        Grid(vary, KINDS)


def test_results_are_the_same_for_any_number_of_workers(tmp_path):
    alone, together = (engine.run(squares(tmp_path), workers=workers) for workers in (1, 3))
    assert alone["square"].values.tolist() == [n**2 for n in range(20)]
    xr.testing.assert_identical(alone.dataset, together.dataset)
    assert len({process for _, process in begun(tmp_path)}) == 4


def test_a_faulty_cell_gets_a_status_and_only_a_crash_is_tried_again(tmp_path):
    job, output = squares(tmp_path, 7, faulty=True), tmp_path / "out.nc"
    sweep = engine.run(job, output, workers=2)
    assert sweep["status"].values.tolist() == ["done", "invalid", "failed", "failed", "crashed", "done", "done"]
    assert sweep["message"].values[:4].tolist() == ["", "Bad input.", "No convergence.", "KeyError: 'bug'"]
    np.testing.assert_equal(sweep["square"].values, [0, *[np.nan] * 4, 25, 36])
    assert "At n = 1: Bad input." in str(sweep)

    (tmp_path / "go").touch()
    (tmp_path / "begun").unlink()
    assert engine.run(job, output, workers=1)["square"].values[4] == 16
    assert [cell for cell, _ in begun(tmp_path)] == [4]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_sweep_resumes_with_its_own_cells_alone(tmp_path, stop):
    job, output = squares(tmp_path, held=19), tmp_path / "out.nc"
    script = (
        "import signal, sys; from mads.common.sweeps import engine; from tests.common.sweeps.toy import squares; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); "
        "engine.run(squares(sys.argv[1], held=19), sys.argv[2], workers=2)"
    )
    journal, environment = Journal(tmp_path, job.fingerprint()), os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path, output], env=environment) as process:
        try:
            wait_for(lambda: len(list(journal.read())) == 19 and 19 in dict(begun(tmp_path)))
        finally:
            process.send_signal(stop)
    assert not output.exists()
    wait_for(lambda: all(has_ended(worker) for _, worker in begun(tmp_path)))

    (tmp_path / "go").touch()
    assert engine.run(squares(tmp_path, scale=2), tmp_path / "other.nc", workers=1)["square"].values[3] == 18
    (tmp_path / "begun").unlink()
    assert engine.run(job, output, workers=1)["square"].values.tolist() == [n**2 for n in range(20)]
    assert [cell for cell, _ in begun(tmp_path)] == [19]
    assert not list(tmp_path.glob("*.unfinished"))


def test_damaged_progress_costs_only_its_own_cells(tmp_path):
    journal = Journal(tmp_path, "job")
    for cell in range(3):
        journal.append([Outcome(cell, "done", "", {"value": 100 + cell})])
    journal.path.write_bytes(journal.path.read_bytes().replace(b": 100", b": 900")[:-4])
    journal.append([Outcome(3, "done", "", {"value": -np.inf})])
    assert [(own.cell, own.quantities["value"]) for own in journal.read()] == [(1, 101), (3, -np.inf)]


def test_a_mistyped_figure_costs_no_work(tmp_path):
    job, figure = squares(tmp_path), tmp_path / "out.png"
    with pytest.raises(InputError, match="Did you mean 'square'"):
        engine.run(job, figure, plot="sqare", workers=1)
    engine.run(job, figure, plot="square", workers=1)
    assert figure.read_bytes().startswith(b"\x89PNG")
    assert len(begun(tmp_path)) == 20


def test_a_finished_file_is_used_but_a_slice_of_it_is_not(tmp_path):
    job, output = squares(tmp_path), tmp_path / "out.nc"
    engine.run(job, output, workers=1)
    engine.run(job, [tmp_path / "out.csv", output], workers=1).select(n=3).save(output, force=True)
    assert len(begun(tmp_path)) == 20
    assert engine.run(job, output, workers=1, force=True)["square"].size == 20


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"output": "out.txt"}, "End the name in"),
        ({"output": "mine.csv"}, "would be lost"),
        ({"output": "mine.csv/out.nc"}, "Cannot write"),
        ({"plot": "square"}, "no figure"),
        ({"workers": 0}, "out of range"),
        ({"workers": 2, "scheduler": ""}, "either workers or a scheduler"),
    ],
)
def test_a_faulty_request_is_refused_before_any_work(tmp_path, monkeypatch, asked, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("0,1\n1,0\n")
    with pytest.raises(InputError, match=message):
        engine.run(squares(tmp_path), **asked)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.csv"]


def test_cells_that_lacked_memory_are_tried_again(tmp_path):
    job, output = squares(tmp_path, 4), tmp_path / "out.nc"

    def cramped(cell):
        if cell["n"] > 1:
            raise MemoryShortage("Too large.")
        return job.compute(cell)

    first = engine.run(replace(job, compute=cramped), output, workers=1)
    assert first["status"].values.tolist() == ["done", "done", "refused", "refused"]
    assert engine.run(job, output, workers=1)["square"].values.tolist() == [0, 1, 4, 9]
    assert [cell for cell, _ in begun(tmp_path)] == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["out.nc", "out.csv"])
def test_a_finished_sweep_gives_way_only_to_itself(tmp_path, name):
    job, output = squares(tmp_path, 3), tmp_path / name
    whole = engine.run(job, output, workers=1)
    for replacing in (
        lambda: engine.run(squares(tmp_path, 3, scale=2), output, workers=1),
        lambda: engine.run(squares(tmp_path, 4), output, workers=1),
        lambda: whole.select(n=1).save(output),
        lambda: outputs.write_output(output, "a quick table"),
    ):
        with pytest.raises(InputError, match="another long computation"):
            replacing()
    assert len(begun(tmp_path)) == 3
    open_sweep(output).save(output)
    assert engine.run(job, output, workers=1)["square"].values.tolist() == [0, 1, 4]


def test_edited_numbers_are_neither_lost_nor_trusted(tmp_path):
    job, output = squares(tmp_path, 3), tmp_path / "out.nc"
    engine.run(job, output, workers=1)
    with h5py.File(output, "r+") as file:
        file["square"][2] = -1
    with pytest.raises(InputError, match="edited"):
        engine.run(job, output, workers=1)
    assert open_sweep(output)["square"].values[2] == -1
    assert engine.run(job, output, workers=1, force=True)["square"].values[2] == 4


def test_a_figure_holds_a_long_sweep_only_if_no_other_file_does(tmp_path, monkeypatch):
    job, clock = squares(tmp_path, 2), [0]

    def slow(cell):
        clock[0] += 3600
        return job.compute(cell)

    monkeypatch.setattr(outputs, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(seals, "cache_folder", lambda: tmp_path)
    with outputs.written_by("with data", force=False):
        engine.run(replace(job, compute=slow), [tmp_path / "a.png", tmp_path / "a.nc"], workers=1)
    outputs.check_output(tmp_path / "a.png", (".png",))
    with outputs.written_by("alone", force=False):
        engine.run(replace(job, compute=slow), tmp_path / "a.png", workers=1)
    with pytest.raises(InputError, match="`alone`"):
        outputs.check_output(tmp_path / "a.png", (".png",))


def test_a_workers_standard_input_is_not_its_pipe(tmp_path):
    job = replace(squares(tmp_path, 1), compute=standard_input)
    assert engine.run(job, workers=2)["is null"].values.tolist() == [1]
