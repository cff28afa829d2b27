"""A result's table as CSV."""

from typing import TYPE_CHECKING, Any

from mads.common.files.reading import csv_text

if TYPE_CHECKING:
    import pandas as pd


def as_csv(table: "pd.DataFrame") -> str:
    """No cell runs as a formula, and a list in a cell is joined by spaces."""
    table = table.copy()
    for place, kind in enumerate(table.dtypes):
        if kind.kind not in "biufc":
            table.isetitem(place, table.iloc[:, place].map(_cell))
    return table.rename(columns=csv_text).to_csv(index=False, lineterminator="\n")


def _cell(value: Any) -> Any:
    value = " ".join(map(str, value)) if isinstance(value, tuple | list) else value
    return csv_text(value) if isinstance(value, str) else value
