"""What both commands do alike."""

import json
import os
import signal
import subprocess
import sys
import tracemalloc
from fractions import Fraction
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import typer

from mads.common import strict_json
from mads.common.runtime import progress
from mads.common.strict_json import json_pieces, strict

WITHOUT_OUTPUT = {"games", "rules", "init"}


def start(*arguments, environment=(), **streams):
    """A fresh Python that heeds Ctrl-C, even if the tests run in the background."""
    return subprocess.Popen(
        [sys.executable, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUNBUFFERED": "", **dict(environment)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stderr=subprocess.PIPE,
        text=True,
        **streams,
    )


@pytest.mark.parametrize("program", ["mads", "hopfield"])
def test_every_command_has_an_output_and_force(program):
    commands = typer.main.get_command(import_module(f"{program}.cli").app).commands
    options = {name: {word for own in command.params for word in own.opts} for name, command in commands.items()}
    assert [name for name in options.keys() - WITHOUT_OUTPUT if not {"-o", "--force"} <= options[name]] == []


@pytest.mark.parametrize(
    "line",
    [
        "mads equations stag-hunt -o paper.tex",
        "mads show stag-hunt -o notes.md",
        "mads simulate stag-hunt --until 1 -o payoffs.csv",
        "mads fixed-points prisoners-dilemma -o drawing.png",
        "mads sweep stag-hunt --analysis simulate --vary alpha=1,2 --until 1 --workers 1 -o climate.nc",
        "hopfield census --agents 3 -o index.html",
    ],
)
def test_a_users_file_needs_force_and_a_rerun_does_not(command, line):
    (path := Path(line.split()[-1])).write_text("my own work")
    refused = command(*line.split())
    assert (refused.status, refused.out, path.read_text()) == (2, "", "my own work")
    assert "add --force" in refused.err
    assert command(*line.split(), "--force").status == 0
    assert b"--force" not in path.read_bytes()
    assert command(*line.split()).status == 0


def test_init_replaces_a_file_only_by_force(command):
    assert command("mads", "export", "stag-hunt", "-o", "game.toml").status == 0
    assert command("mads", "init").status == 2
    assert command("mads", "init", "--force").status == 0
    assert Path("game.toml").read_text().startswith("# A model")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("line", ["mads --version", "hopfield --help", "mads games", "mads games --json"])
def test_a_full_disk_under_standard_output_is_an_error(line):
    with Path("/dev/full").open("w") as full, start("-m", *line.split(), stdout=full) as process:
        said = process.stderr.read()
    assert said == "Error: Cannot write to standard output: No space left on device. Send it elsewhere.\n"
    assert process.returncode == 1


def test_a_closed_pipe_ends_the_command_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    with start("-m", "mads", "games", "--json", stdout=writing) as process:
        os.close(writing)
        assert (process.stderr.read(), process.wait()) == ("", 1)


def test_ctrl_c_while_compiling_ends_the_command_without_a_word(tmp_path):
    line, cold = "-m mads learn matching-pennies --until 1e4 -o run.csv", {"MADS_CACHE_DIR": str(tmp_path / "cache")}
    with start(*line.split(), environment=cold, cwd=tmp_path) as process:
        assert process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == -signal.SIGINT
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]


def test_ctrl_c_lets_a_file_be_finished(tmp_path):
    script = (
        "import pathlib, signal; from mads.common import interrupts; from mads.common.files import atomic; "
        "interrupts.end_at_once(); "
        "atomic._inherit_access = lambda *_: signal.raise_signal(signal.SIGINT); "
        "atomic.write_whole(pathlib.Path('out'), 'whole')"
    )
    with start("-c", script, cwd=tmp_path) as process:
        assert (process.stderr.read(), process.wait()) == ("", -signal.SIGINT)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "whole")]


def test_a_log_gets_estimates_that_leave_out_the_time_to_compile(capsys, monkeypatch):
    clock = [0]
    monkeypatch.setattr(progress, "monotonic", lambda: clock[0])
    with progress.shown():
        with progress.task("Quick", 4) as advance:
            for clock[0] in range(4):
                advance(1)
        with progress.task("Slow", 1000) as advance:
            for clock[0] in range(100, 1100):
                advance(1)
    assert capsys.readouterr().err.splitlines() == [
        "Slow: 9% done, about 15 minutes left",
        "Slow: 29% done, about 12 minutes left",
        "Slow: 68% done, about 5 minutes left",
    ]


@pytest.mark.parametrize("at_once", [1, 2, 5, 100])
def test_streamed_json_is_the_whole_document(at_once, monkeypatch):
    monkeypatch.setattr(strict_json, "_NUMBERS_AT_ONCE", at_once)
    document = {
        "table": np.array([[0.1, np.nan, 2], [-np.inf, 4, 5], [6, 7, 8]]),
        "empty": [np.zeros((0, 3)), np.zeros((2, 0)), {}, ()],
        "others": (np.array([1j]), np.array([Fraction(1, 2)]), np.array(['é"']), np.array(True), np.int8(3), range(2)),
        7: None,
    }
    assert "".join(json_pieces(document)) == json.dumps(strict(document), allow_nan=False)
    assert strict(document)["table"][:2] == [[0.1, None, 2], [None, 4, 5]]


def test_streaming_json_takes_less_memory_than_the_numbers(monkeypatch):
    monkeypatch.setattr(strict_json, "_NUMBERS_AT_ONCE", 256)
    orbit = np.random.default_rng(0).random((20_000, 3))
    tracemalloc.start()
    length = sum(map(len, json_pieces({"state": {"X": orbit}})))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < orbit.nbytes / 4 < length
