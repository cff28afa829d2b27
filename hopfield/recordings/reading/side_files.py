"""The small tables that come beside recordings: the units' names, and what is known of each subject."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hopfield.networks.labelled import is_frame
from hopfield.recordings.reading.headings import Role, heading_of
from hopfield.recordings.reading.tables import is_path
from mads.common.errors import InputError, excerpt
from mads.common.tables.cells import is_number, node_name
from mads.common.tables.links import keyword
from mads.common.tables.sheets import Sheet, read_sheet, sheet_text, split_sheet

_NAMES_HEADING = re.compile(r"(unit|region|roi|channel|node|gene|species|area)s?(name|label)?s?|(name|label)s?")
_KEY_ROLES = (Role.subject, Role.session, Role.index)


def read_names(source: Any, count: int) -> list[str]:
    """The names of `count` units, from a list or from a file: one in each line, all in one line, or in a table."""
    if not is_path(source):
        return [str(name) for name in source]
    sheet = read_sheet(Path(source))
    rows = [row.cells for row in sheet.rows]
    if len(rows) == 1 and count > 1:
        return list(map(str, rows[0]))
    if len(rows) == count + 1:
        headings = [keyword(cell) for cell in rows[0]]
        places = [k for k, heading in enumerate(headings) if _NAMES_HEADING.fullmatch(heading)]
        places = [k for k in places if all(k < len(row) and not is_number(row[k]) for row in rows)]
        if len(places) == 1 and not (sheet.delimiter == " " and max(map(len, rows)) > len(headings)):
            return [str(row[places[0]]) for row in rows[1:]]
        if len(places) == len(headings) == 1:
            return _whole_lines(source)[1:]
    if len(rows) != count or any(map(_NAMES_HEADING.fullmatch, map(keyword, rows[0][:1]))):
        raise InputError(
            f"{source} has {len(rows):,} lines, but the data have {count:,} units. Give one name in each line, in the "
            "order of the columns, under no header or under one column headed name."
        )
    return _without_numbers(sheet, source)


def _whole_lines(source: Any) -> list[str]:
    lines = (line.strip() for line in sheet_text(Path(source)).splitlines())
    return [line.strip('"') for line in lines if line and not line.startswith("# ")]


def _without_numbers(sheet: Sheet, source: Any) -> list[str]:
    """An atlas lists a number before each name, and perhaps coordinates after it."""
    rows = [row.cells for row in sheet.rows]
    is_numbered = all(len(row) > 1 and is_number(row[0]) for row in rows)
    if sheet.delimiter == " " and not is_numbered:
        return _whole_lines(source)
    words = [[cell for cell in row if not is_number(cell)] or row for row in rows]
    if sheet.delimiter != " " and max(map(len, words)) > 1:
        raise InputError(f"{source} has several columns that could hold the names. Head the right one with: name")
    return [" ".join(row) for row in words]


def label_key(label: str) -> str:
    """One spelling of a label. A spreadsheet makes 7 of 007."""
    label = node_name(label.strip())
    return str(int(label)) if label.isdecimal() and len(label) < 100 else label


class SubjectTable(NamedTuple):
    """What a table says of each subject or file: by its `label_key`, the other cells of its row by their headings."""

    rows: Mapping[str, Mapping[str, str]]
    place: str

    def row_of(self, labels: Sequence[str], path: Path | None) -> tuple[str, Mapping[str, str]]:
        """The key and the row of a session that has these `labels`, or else comes from this file.

        A file such as sub-01/rest.csv or sub-01_run-2.csv belongs to sub-01.
        """
        candidates = list(labels)
        if path:
            beginnings = [path.stem[: mark.start()] for mark in re.finditer("[-_. ]", path.stem)]
            candidates += [str(path), path.name, path.stem, *beginnings[::-1], *path.parent.parts[::-1]]
        for key in map(label_key, candidates):
            if key in self.rows:
                return key, self.rows[key]
        raise InputError(
            f"{self.place} has no row for {excerpt(candidates[0] if candidates else 'the data')!r}. It lists "
            f"{excerpt(', '.join(self.rows))}. Add the row, or spell the subject alike in both."
        )


def read_subject_table(source: Any) -> SubjectTable:
    """From a file, a data frame, or a dictionary from subjects to their groups."""
    if is_frame(source):
        keyed = source if source.index.name is None else source.reset_index()
        return _from_sheet(split_sheet(keyed.to_csv(index=False, sep="\t"), "The table of groups"))
    if hasattr(source, "items"):
        rows = {label_key(str(subject)): {"group": str(group)} for subject, group in source.items()}
        return SubjectTable(rows, "The dictionary of groups")
    if not is_path(source):
        raise InputError(f"The groups are a file, a data frame or a dictionary by subject, not {excerpt(source)}.")
    if not Path(source).suffix:
        raise InputError(f"{source} is no table of subjects. For a column of the data, use --by {source}.")
    return _from_sheet(read_sheet(Path(source)))


def _from_sheet(sheet: Sheet) -> SubjectTable:
    rows = [row for row in sheet.rows if len(row.cells) > 1]
    if not rows:
        raise InputError(f"{sheet.source} lists no subjects. Give a row for each, with the columns subject and group.")
    headings = [heading_of(cell) for cell in rows[0].cells]
    roles = [heading and heading.role for heading in headings]
    # "s1,patient" is a row, though a column might be named patient.
    if roles[0] in _KEY_ROLES or any(heading and heading.sure for heading in headings):
        names, body = list(map(str, rows[0].cells)), [row for row in sheet.rows if row.line > rows[0].line]
    elif all(len(row.cells) == 2 for row in rows):
        names, roles, body = ["subject", "group"], [Role.subject, Role.attribute], list(sheet.rows)
    else:
        raise InputError(f"{sheet.source}, line {rows[0].line}: head the columns, with subject and group among them.")
    files = [k for k, name in enumerate(names) if keyword(name) in ("file", "filename", "path")]
    subjects = [k for k, role in enumerate(roles) if role is Role.subject]
    others = [k for k, role in enumerate(roles) if role in _KEY_ROLES and names[k]]
    key_column = [*files, *subjects, *others, 0][0]
    table: dict[str, dict[str, str]] = {}
    for row in body:
        cells = dict(zip(names, (*map(str, row.cells), *[""] * len(names)), strict=False))
        key = label_key(cells.pop(names[key_column]))
        # A subject may have a row for each session. Only what they agree on is the subject's.
        known = table.setdefault(key, cells)
        table[key] = {name: cell if known.get(name) == cell else "" for name, cell in cells.items()}
    return SubjectTable(table, sheet.source)
