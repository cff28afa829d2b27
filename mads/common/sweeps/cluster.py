"""Workers of a dask.distributed cluster. They need this release of the package, and no shared files."""

import pickle
from collections.abc import Sequence
from concurrent.futures import Future
from functools import lru_cache
from typing import Any

from mads.common.errors import ComputationError, InputError, excerpt
from mads.common.provenance import version
from mads.common.runtime import progress
from mads.common.sweeps.job import Job, Outcome

_CONNECT_SECONDS = 10


class Cluster:
    def __init__(self, job: Job, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise InputError("A scheduler needs dask. Install it with: pip install 'dask[distributed]'") from None
        self.crashes: tuple[type[Exception], ...] = (KilledWorker,)
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No scheduler answers at '{excerpt(address)}': {error}. Give the address that `dask scheduler` prints."
            ) from None
        self._executor = self._client.get_executor(pure=False)
        # The job travels with each batch. Held by one worker, it would draw every batch to that worker.
        self._payload = pickle.dumps(job)
        if not self._client.nthreads():
            with progress.stage("Waiting for a worker to join the scheduler"):
                self._client.wait_for_workers(1)

    @property
    def size(self) -> int:
        """Workers come and go. While there is none, the cells wait."""
        try:
            return max(1, len(self._client.nthreads()))
        except (OSError, RuntimeError):
            raise ComputationError("The scheduler is gone. Start it again, and rerun the sweep to resume.") from None

    def submit(self, cells: Sequence[int]) -> Future[list[Outcome]]:
        return self._executor.submit(_run, self._payload, version(), tuple(cells))

    def close(self) -> None:
        self._client.close()  # which cancels its tasks


def _run(payload: bytes, release: str, cells: Sequence[int]) -> list[Outcome]:
    if release != version():
        raise ComputationError(f"A worker has mads-hopfield {version()}, not {release}. Install one release on all.")
    return _unpacked(payload).run(cells)


@lru_cache(maxsize=4)
def _unpacked(payload: bytes) -> Job:
    return pickle.loads(payload)
