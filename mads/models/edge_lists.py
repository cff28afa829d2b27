"""The edges of a network from a CSV file with the columns source, target and, if wanted, weight."""

import csv
import io
import re
from pathlib import Path

from mads.common.errors import InputError
from mads.common.files import read_text
from mads.common.spreadsheet import Row, Sheet

# The header is required, since a first row of names could as well be an edge. It also shows the delimiter.
_HEADER = re.compile(r'^[ ",;\t]*(?:source|from)[ "]*([,;\t ])[ "]*(?:target|to)\b', re.IGNORECASE | re.MULTILINE)


def read_edges(path: Path) -> list[tuple[str, ...]]:
    text = read_text(path)
    if not (header := _HEADER.search(text)):
        raise InputError(f"{path} has no header. Begin it with the line source,target or source,target,weight.")
    reader = csv.reader(io.StringIO(text[header.start() :]), delimiter=header[1], skipinitialspace=True)
    above = text.count("\n", 0, header.start())
    try:
        top, *rows = [
            Row(above + reader.line_num, tuple(map(str.strip, cells))) for cells in reader if any(map(str.strip, cells))
        ]
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV ({error}). Check its quotation marks.") from None
    names = [cell.lower() for cell in top.cells]
    first = next(column for column, name in enumerate(names) if name)
    if unknown := [name for name in names[first + 2 :] if name not in ("", "weight")]:
        raise InputError(f"{path}: the column '{unknown[0]}' is unknown. Keep source, target and weight.")
    columns = [first, first + 1, *([names.index("weight")] if "weight" in names else [])]
    for row in rows:
        # Unnamed columns before the first hold the row numbers that pandas and R write.
        if [column for column, cell in enumerate(row.cells) if cell and column >= first] != columns:
            raise InputError(f"{path}, line {row.line}: an edge needs exactly {', '.join(names[c] for c in columns)}.")
    weights = Sheet(str(path), header[1], ()).numbers(
        [Row(row.line, tuple(row.cells[c] for c in columns[2:])) for row in rows]
    )
    return [row.cells[first : first + 2] + weight for row, weight in zip(rows, weights, strict=True)]
