"""Reading files with clear errors."""

import tomllib
import unicodedata
from decimal import Decimal
from pathlib import Path
from typing import Any

from mads.common.errors import InputError

MAX_FILE_BYTES = 64 * 2**20
REPORT_SUFFIXES, FIGURE_SUFFIXES = (".html", ".md", ".tex"), (".pdf", ".svg", ".png")


def read_text(path: Path, most_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path} is larger than the limit of {most_bytes // 2**20} MB.")
        # Names must compare equal however their accents are stored.
        return unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (see byte {error.start}). Save it as UTF-8.") from None


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Parse TOML. Decimals stay exact, so 0.1 is one tenth."""
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError) as error:
        raise InputError(
            f"{source} is not valid TOML: {error}. Put names, fractions and expressions in straight quotes, "
            'as "1/3", and write decimals with a point and a leading digit, as 0.5.'
        ) from None
    except RecursionError:
        raise InputError(f"{source} nests its brackets too deeply. Check that they are closed.") from None


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), str(path))


def csv_text(text: str) -> str:
    """A user's text as a CSV cell that a spreadsheet will not run as a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
