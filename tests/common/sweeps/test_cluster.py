"""A real scheduler and two workers, each a process on the loopback interface."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import xarray as xr

import mads
from mads.common.errors import ComputationError, InputError
from mads.common.sweeps import cluster, engine
from tests.common.sweeps.toy import begun, squares, wait_for

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# The `dask` command, less its habit of finding the machine's address by the route to a public host.
DASK = "import distributed.utils as u, dask.__main__ as d; u._get_ip = lambda *_, **__: '127.0.0.1'; d.main()"


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    monkeypatch.setattr(distributed.utils, "_get_ip", lambda *_, **__: "127.0.0.1")


@pytest.fixture
def dask(tmp_path):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
    environment["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"
    with ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen([sys.executable, "-c", DASK, *arguments, *LOOPBACK], env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(dask, tmp_path):
    contact = tmp_path / "scheduler.json"
    scheduler = dask("scheduler", "--port", "0", "--scheduler-file", contact)
    wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    workers = {own.pid: own for own in (dask("worker", address, "--no-nanny", "--nthreads", "2") for _ in range(2))}
    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=300)

    job = squares(tmp_path, 40, held=25)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(engine.run, job, scheduler=address)
        try:
            victim = wait_for(lambda: len(set(dict(begun(tmp_path)).values())) == 2 and dict(begun(tmp_path)).get(25))
            workers.pop(victim).kill()
            wait_for(lambda: dict(begun(tmp_path))[25] in workers)
        finally:
            (tmp_path / "go").touch()
        xr.testing.assert_identical(running.result().dataset, engine.run(job, workers=1).dataset)

    chaos = ("rock-scissors-paper", "lyapunov", {"eps_X": "0.4:0.6:3", "start": "0:1"})
    here = mads.sweep(*chaos, until=500, workers=1)
    xr.testing.assert_identical(mads.sweep(*chaos, until=500, scheduler=address).dataset, here.dataset)

    for name in ("go", "begun"):
        (tmp_path / name).unlink()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(engine.run, job, tmp_path / "out.nc", scheduler=address)
        wait_for(lambda: 25 in dict(begun(tmp_path)))
        scheduler.kill()
        with pytest.raises(ComputationError, match="rerun the sweep to resume"):
            running.result()
    assert list(tmp_path.glob("*.unfinished"))


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No scheduler answers at '{address}'"):
            engine.run(squares(tmp_path), scheduler=address)


def test_a_worker_of_another_release_is_refused():
    with pytest.raises(ComputationError, match="Install one release"):
        cluster._run(b"", "0.0.0", [0])
