"""Outcomes, in whatever order they arrive, as one labelled dataset."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr

from mads.common.errors import InputError
from mads.common.sweeps.job import Job, Outcome
from mads.common.sweeps.storage import Key, labelled

MAX_VALUES = 200_000_000


class Collection:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.status, self.message = (np.full(job.grid.size, "", dtype=object) for _ in range(2))
        self._columns: dict[Key, np.ndarray] = {}
        self._first_seen: dict[Key, tuple[int, int]] = {}  # orders the columns, whichever cell finishes first

    def add(self, outcome: Outcome) -> None:
        self.status[outcome.cell], self.message[outcome.cell] = outcome.status, outcome.message
        for position, (key, value) in enumerate(_entries(outcome)):
            if key not in self._columns:
                self._columns[key] = self._blank(isinstance(value, str))
            self._columns[key][outcome.cell] = np.nan if value is None else value
            self._first_seen[key] = min(self._first_seen.get(key, (outcome.cell, position)), (outcome.cell, position))

    def dataset(self) -> xr.Dataset:
        job = self._job
        columns = {key: self._columns[key] for key in sorted(self._columns, key=self._first_seen.__getitem__)}
        columns |= {("status", None): self.status, ("message", None): self.message}
        record = {"provenance": json.dumps(job.record()), "source": job.source, "fingerprint": job.fingerprint()}
        return labelled(job.grid.axes, columns, job.dimensions, **record)

    def _blank(self, of_words: bool) -> np.ndarray:
        size = self._job.grid.size
        if size * (len(self._columns) + 1) > MAX_VALUES:
            raise InputError(f"The results would hold over {MAX_VALUES:,} values. Use fewer cells or a smaller model.")
        return np.full(size, "", dtype=object) if of_words else np.full(size, np.nan)


def _entries(outcome: Outcome) -> Iterator[tuple[Key, Any]]:
    for name, value in outcome.quantities.items():
        if isinstance(value, Mapping):
            yield from (((name, label), entry) for label, entry in value.items())
        else:
            yield (name, None), value
