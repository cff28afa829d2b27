"""Read an .xlsx workbook as text, for `mads.common.spreadsheet` to find its table."""

import csv
import io
import warnings
import zipfile
from pathlib import Path

from mads.common.errors import InputError
from mads.common.files import MAX_FILE_BYTES
from mads.common.spreadsheet import is_number


def workbook_text(path: Path) -> str:
    """The only sheet with numbers, as tab-separated text. Formulas give their last computed values."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_FILE_BYTES // 2**20} MB")
            book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
            sheets = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # formatting alone can claim a million rows
                sheets[sheet.title] = list(sheet.values)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(f"Cannot read {path} as a workbook ({error}). Save it again as .xlsx or .csv.") from None
    filled = {title: rows for title, rows in sheets.items() if any(is_number(str(c)) for row in rows for c in row)}
    if len(filled) > 1:
        raise InputError(f"{path} has numbers in the sheets {', '.join(filled)}. Save each in a workbook of its own.")
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(next(iter(filled.values()), []))
    return text.getvalue()
