"""Whose each session is, and which group it belongs to."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hopfield.common.formats import listed
from hopfield.recordings.reading.headings import Role, heading_of
from hopfield.recordings.reading.options import Reading
from hopfield.recordings.reading.order import Order
from hopfield.recordings.reading.roles import Roles, labels_of, numbers_of
from hopfield.recordings.reading.side_files import SubjectTable, label_key
from hopfield.recordings.recording import Session
from mads.common.errors import InputError, suggest
from mads.common.tables.records import MISSING, Column


def sample_names(roles: Roles) -> Column | None:
    """A column that gives each row a name of its own. Text comes before a program's numbering."""
    columns = [column for role in (Role.index, Role.time, Role.attribute) for column in roles.labels[role]]
    unique = [column for column in columns if len(np.unique(column.cells)) == len(column.cells)]
    return max(unique, key=lambda column: numbers_of(column) is None, default=None)


def group_column(roles: Roles, by: str | None) -> Column | None:
    columns = {column.name: column for column in roles.labels[Role.attribute]}
    chosen = _group_heading(list(columns), by)
    return None if chosen is None else columns[chosen]


def _group_heading(headings: Sequence[str], by: str | None) -> str | None:
    if by is not None:
        return by if by in headings else None
    return next((heading for heading in headings if heading.lower() in ("group", "groups")), None)


def label_sessions(
    roles: Roles, order: Order, name: str, path: Path | None, place: str, reading: Reading, known: SubjectTable | None
) -> tuple[list[Session], Order]:
    """Name each session, its subject and its group. `name` is the source's, and `known` a second table.

    Where the group changes within a session, as a task's conditions do, each stretch is one of its own.
    """
    group = None if known and _is_listed(known, reading.by) else group_column(roles, reading.by)
    begins = np.diff(order.sessions, prepend=-1) != 0
    if group is not None:
        cells = group.cells[order.rows]
        begins |= np.append(False, cells[1:] != cells[:-1])
    starts = np.flatnonzero(begins)
    stops = np.append(starts[1:], len(begins))
    owners = [_owner_labels(column, order.rows[starts], place) for column in roles.owners()]
    constants = {
        column.name: _where_constant(labels_of(column)[order.rows], starts) for column in roles.labels[Role.attribute]
    }
    has_subjects, sessions = roles.first(Role.subject) is not None, []
    for k, count in enumerate((stops - starts).tolist()):
        labels = [cells[k] for cells in owners]
        subject = label_key(labels[0]) if has_subjects else name
        found = {heading: cells[k] for heading, cells in constants.items()}
        attributes = {heading: cell for heading, cell in found.items() if cell is not None}
        if known:
            key, row = known.row_of(labels[:1], None if has_subjects else path or Path(name))
            subject = subject if has_subjects else _subject_in(row, reading.subjects) or key
            attributes |= row
        title = "/".join(labels if has_subjects else [name, *labels])
        sessions.append(
            Session(title, subject, _group_of(attributes, subject, reading.by, known, place), count, attributes)
        )
    return sessions, order._replace(follows=order.follows & ~begins)


def _owner_labels(column: Column, rows: np.ndarray, place: str) -> list[str]:
    labels = labels_of(column)[rows].tolist()
    for row, label in zip(rows, labels, strict=True):
        if label.lower() in MISSING:
            raise InputError(f"{place}: observation {row + 1} has no {column.name!r}. Fill that column in every row.")
    return labels


def _where_constant(cells: np.ndarray, starts: np.ndarray) -> list[str | None]:
    """For each session its one label, or None if it has several."""
    changed = np.append(False, cells[1:] != cells[:-1])
    changed[starts] = False
    varies = np.logical_or.reduceat(changed, starts)
    return [None if several else label for label, several in zip(cells[starts].tolist(), varies, strict=True)]


def _subject_in(row: Mapping[str, str], subjects: str | None) -> str | None:
    """A table of files or sessions may say whose they are."""
    for heading, cell in row.items():
        meaning = heading_of(heading)
        if heading == subjects or (subjects is None and meaning and meaning.role is Role.subject and meaning.sure):
            return label_key(cell)
    return None


def _is_listed(known: SubjectTable, by: str | None) -> bool:
    return by is None or any(by in row for row in known.rows.values())


def _group_of(
    attributes: Mapping[str, str], subject: str, by: str | None, known: SubjectTable | None, place: str
) -> str | None:
    """That in the column `by`, or in the one named group, or in the only one that a table of groups adds."""
    heading = _group_heading(list(attributes), by)
    if heading is None and by is not None:
        raise InputError(f"{known.place if known else place} has no column {by!r}. {suggest(by, attributes)}")
    if heading is None and known:
        added = [name for name in next(iter(known.rows.values())) if not _subject_in({name: "1"}, None)]
        if len(added) != 1:
            raise InputError(f"{known.place} has no column named group. Choose one of {listed(added)} with --by.")
        heading = added[0]
    if heading is None:
        return None
    if attributes[heading].lower() in MISSING - {"none", "-"}:
        raise InputError(
            f"{known.place if known else place}: the subject {subject} has no one {heading!r}. Give it one."
        )
    return attributes[heading]
