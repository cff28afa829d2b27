"""Outcomes, in whatever order they arrive, as one labelled dataset."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr

from mads.common.errors import InputError
from mads.common.sweeps.job import Job, Outcome
from mads.common.sweeps.result import FORMAT, FORMAT_VERSION, OWN_NAMES

MAX_VALUES = 200_000_000
Key = tuple[str, str | None]  # a quantity, and one of its labels if it has any


class Collection:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.status, self.message = (np.full(job.grid.size, "", dtype=object) for _ in range(2))
        self._columns: dict[Key, np.ndarray] = {}
        self._first_seen: dict[Key, tuple[int, int]] = {}

    def add(self, outcome: Outcome) -> None:
        self.status[outcome.cell], self.message[outcome.cell] = outcome.status, outcome.message
        for position, (key, value) in enumerate(_entries(outcome)):
            if key not in self._columns:
                self._columns[key] = self._blank(isinstance(value, str))
            self._columns[key][outcome.cell] = np.nan if value is None else value
            self._first_seen[key] = min(self._first_seen.get(key, (outcome.cell, position)), (outcome.cell, position))

    def dataset(self) -> xr.Dataset:
        job, grid = self._job, self._job.grid
        axes = [name.replace("/", "_") for name in grid.axes]  # netCDF reads a slash as a group
        coordinates = {name: np.array(values) for name, values in zip(axes, grid.axes.values(), strict=True)}

        def free(name: str) -> str:
            return f"{name}_" if name in axes else name

        labelled: dict[str, dict[str | None, np.ndarray]] = {}
        for name, label in sorted(self._columns, key=self._first_seen.__getitem__):
            labelled.setdefault(name, {})[label] = self._columns[name, label].reshape(grid.shape)
        variables: dict[str, Any] = {}
        for name, columns in labelled.items():
            if None in columns:
                variables[free(name)] = (axes, columns[None])
            else:
                coordinates[dimension := free(job.dimensions[name])] = np.array(list(columns))
                variables[free(name)] = ([*axes, dimension], np.stack(list(columns.values()), axis=-1))
        for name, column in zip(OWN_NAMES, (self.status, self.message), strict=True):
            variables[name] = (axes, column.reshape(grid.shape))
        attributes = {"format": FORMAT, "format_version": FORMAT_VERSION, "fingerprint": job.fingerprint()}
        attributes |= {"title": job.title, "provenance": json.dumps(job.record()), "source": job.source}
        return xr.Dataset(variables, coordinates, attributes)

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
