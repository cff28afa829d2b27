"""A finished sweep."""

import json
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from mads.common.arguments import checked_path
from mads.common.documents.document import Block, Bullets, Paragraph, Table
from mads.common.errors import InputError, suggest
from mads.common.files.outputs import check_output, write_output
from mads.common.files.reading import FIGURE_SUFFIXES
from mads.common.results import Result
from mads.common.status import Status
from mads.common.sweeps import storage
from mads.common.sweeps.job import fingerprint, work_named
from mads.common.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DATA_SUFFIXES = (".nc", ".csv")
_MOST_ROWS, _MOST_COLUMNS, _MOST_WORDS = 30, 8, 6


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    """`dataset` has a dimension for each axis and a variable for each quantity, and for `status` and `message`.

    A cell that is not "done" holds NaN or an empty word.
    """

    dataset: xr.Dataset

    def __post_init__(self) -> None:
        for variable in self.dataset.data_vars.values():
            variable.values.flags.writeable = False

    def __repr__(self) -> str:
        return f"<Sweep of {self.provenance['analysis']} over {dict(self.dataset['status'].sizes)}>"

    def __getitem__(self, name: str) -> xr.DataArray:
        """A quantity, or one entry of it, as "state X[R]"."""
        known = {str(key): variable for key, variable in self.dataset.data_vars.items()}
        if name not in known:
            known |= self.columns()
        if name not in known:
            raise InputError(f"The sweep has no quantity '{name}'. {suggest(name, known)}")
        return known[name]

    @property
    def status(self) -> Status:
        return Status(self.provenance["status"])

    @property
    def method(self) -> str:
        return f"{self.provenance['analysis']} in each cell"

    @property
    def axes(self) -> tuple[str, ...]:
        return tuple(map(str, self.dataset["status"].dims))

    @property
    def provenance(self) -> dict[str, Any]:
        return json.loads(self.dataset.attrs["provenance"])

    def select(self, /, **values: Any) -> "Sweep":
        """The slice at the given value of some axes."""
        for name, value in values.items():
            if name not in self.axes:
                raise InputError(f"The sweep has no axis '{name}'. {suggest(name, self.axes)}")
            known = self.dataset[name].values.tolist()
            if value not in known:
                raise InputError(f"{name} = {value} is not on the grid. {suggest(str(value), map(str, known))}")
        part = self.dataset.sel({name: [value] for name, value in values.items()})
        return Sweep(part.assign_attrs(fingerprint=""))  # a slice must not pass for the whole

    def columns(self) -> dict[str, xr.DataArray]:
        """Every quantity with one value a cell. Those with more are taken apart."""
        columns = {}
        for name, variable in self.dataset.data_vars.items():
            if variable.ndim == len(self.axes):
                columns[str(name)] = variable
            else:
                labels = variable[variable.dims[-1]].values
                columns |= {
                    f"{name} {label}": variable[..., k].reset_coords(drop=True) for k, label in enumerate(labels)
                }
        return columns

    def to_pandas(self) -> pd.DataFrame:
        """A row for each cell, and a column for each axis and quantity."""
        places = np.meshgrid(*(self.dataset[name].values for name in self.axes), indexing="ij")
        columns = dict(zip(self.axes, places, strict=True)) | {name: c.values for name, c in self.columns().items()}
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()})

    def plot(self, quantity: str | None = None, axes: "Axes | None" = None) -> "Axes":
        """Curves, a heat map or a regime map of one quantity, by default the first."""
        from mads.common.sweeps.plots import draw

        name = quantity or str(next(iter(self.dataset.data_vars)))
        return draw(self[name].rename(name), self.axes, axes)

    def save(self, path: str | os.PathLike[str], quantity: str | None = None, *, force: bool = False) -> None:
        """Write the results as .nc or .csv, or draw one quantity as .pdf, .svg or .png.

        Only with `force` does this replace a file that holds edits, other content or another sweep.
        """
        path = Path(path)
        check_output(path, DATA_SUFFIXES + FIGURE_SUFFIXES, force=force, work=self._work)
        data, suffix = self.dataset, path.suffix.lower()
        if suffix in DATA_SUFFIXES:
            content = storage.as_netcdf(data) if suffix == ".nc" else storage.as_csv(data, self.to_pandas())
            write_output(path, content, force=force, work=self._work)
        else:
            from mads.common.documents.figures import image

            def figure() -> Any:
                return self.plot(quantity).figure

            write_output(path, image(figure, suffix[1:]), force=force)

    @property
    def _work(self) -> str:
        """A slice, and a sweep read from CSV, carry no fingerprint."""
        axes = {name: self.dataset[name].values.tolist() for name in self.axes}
        return work_named(self.dataset.attrs.get("fingerprint") or fingerprint(self.provenance, axes))

    def as_record(self) -> dict[str, Any]:
        return {
            **self.provenance,
            "method": self.method,
            "format_version": storage.FORMAT_VERSION,
            "axes": {name: self.dataset[name].values for name in self.axes},
            "labels": {name: labels.values for name, labels in self.dataset.coords.items() if name not in self.axes},
            "values": {name: variable.values for name, variable in self.dataset.data_vars.items()},
        }

    def blocks(self) -> list[Block]:
        table, made = self.to_pandas(), self.provenance
        settings = "".join(f", {name} = {_text(value)}" for name, value in made["settings"].items())
        opening = (
            f"{made['title']}: {made['analysis']} over {' × '.join(self.axes)}{settings}. "
            f"{counted(len(table), 'cell')}: {_tally(table['status'])}. The values are {made['status']}."
        )
        quantities = [name for name in table.columns[len(self.axes) :] if name not in storage.OUTCOME]
        if len(table) <= _MOST_ROWS:
            header = [*self.axes, *quantities[:_MOST_COLUMNS], "status"]
            rows = [list(map(_text, row)) for row in table[header].itertuples(index=False)]
            shown, left = Table(header, rows, align="r" * len(header)), len(quantities) - _MOST_COLUMNS
        else:
            rows = [[name, _extent(table[name])] for name in quantities[:_MOST_ROWS]]
            shown, left = Table(["Quantity", "Values"], rows), len(quantities) - _MOST_ROWS
        blocks: list[Block] = [Paragraph(opening), shown]
        if left > 0:
            blocks.append(Paragraph(f"A saved file, or the JSON, holds {counted(left, 'more column')}."))
        faults = table[table["status"] != "done"].drop_duplicates("message")
        if len(faults):
            places = (", ".join(f"{name} = {_text(row[name])}" for name in self.axes) for _, row in faults.iterrows())
            blocks.append(Bullets([f"At {at}: {why}" for at, why in zip(places, faults["message"][:3], strict=False)]))
        return blocks


def open_sweep(path: str | os.PathLike[str]) -> Sweep:
    """Read the .nc or .csv file at `path`, which a sweep of this or any earlier release wrote."""
    return Sweep(storage.read(checked_path(path)))


def _text(value: Any) -> str:
    return ("" if np.isnan(value) else f"{value:.6g}") if isinstance(value, float) else str(value)


def _tally(words: pd.Series) -> str:
    counts = Counter(filter(None, words))
    named = [f"{word} ({count:,})" for word, count in counts.most_common(_MOST_WORDS)]
    if len(counts) > _MOST_WORDS:
        named.append("...")
    return "; ".join(named)


def _extent(column: pd.Series) -> str:
    if not pd.api.types.is_numeric_dtype(column):
        return _tally(column)
    known = column.dropna()
    if not len(known):
        return "none"
    return f"{known.min():.6g} to {known.max():.6g}, median {known.quantile(interpolation='lower'):.6g}"
