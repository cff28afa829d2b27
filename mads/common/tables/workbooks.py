"""Read an .xlsx workbook as text, which is then read like any other table."""

import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from mads.common.errors import InputError
from mads.common.files.reading import MAX_FILE_BYTES
from mads.common.tables.cells import is_number

Cells = list[tuple[Any, ...]]


def workbook_text(path: Path) -> str:
    """The only sheet with numbers, or else with text, as tab-separated text. Formulas give their stored values."""
    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_FILE_BYTES // 2**20} MB")
            values, formulas = _sheets(path, data_only=True), _sheets(path, data_only=False)
            stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(f"Cannot read {path} as a workbook ({error}). Save it again as .xlsx or .csv.") from None
    for title in values:
        _check_formulas(values[title], formulas[title], stale, f"{path}, sheet {title}")
    sheets = {title: [[cell.value for cell in row] for row in rows] for title, rows in values.items()}
    filled = {title: rows for title, rows in sheets.items() if any(is_number(str(c)) for row in rows for c in row)}
    if len(filled) > 1:
        raise InputError(f"{path} has numbers in the sheets {', '.join(filled)}. Save each in a workbook of its own.")
    chosen = filled or {title: rows for title, rows in sheets.items() if any(map(any, rows))}
    if len(chosen) > 1:
        raise InputError(f"{path} has text in the sheets {', '.join(chosen)}. Save the table in a workbook of its own.")
    return "".join("\t".join(map(_as_field, row)) + "\n" for row in next(iter(chosen.values()), []))


def _as_field(value: Any) -> str:
    """In quotes if it holds what could part cells, so that it stays whole. A line break in it becomes a space."""
    text = "" if value is None else " ".join(str(value).split())
    return '"' + text.replace('"', '""') + '"' if re.search(r'[ ,;"]', text) else text


def _sheets(path: Path, data_only: bool) -> dict[str, Cells]:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=data_only)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # formatting alone can claim a million rows
    return {sheet.title: list(sheet.rows) for sheet in book.worksheets}


def _check_formulas(values: Cells, formulas: Cells, stale: bool, place: str) -> None:
    """Programs that write workbooks compute nothing. They store no value, or 0 and a request to compute on opening."""
    for stored_row, written_row in zip(values, formulas, strict=True):
        for stored, written in zip(stored_row, written_row, strict=True):
            missing = stored.data_type == "n" and (stored.value is None or (stale and stored.value == 0))
            if written.data_type == "f" and missing:
                raise InputError(
                    f"{place}: the formula in {written.coordinate} has never been computed. "
                    "Open the workbook in a spreadsheet program, recalculate it and save it."
                )
