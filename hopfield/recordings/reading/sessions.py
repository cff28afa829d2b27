"""Read recordings: the sessions of one or more files, arrays or data frames, with their subjects and groups."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hopfield.common.formats import listed
from hopfield.networks.network import checked_names
from hopfield.recordings.reading.activity import as_activity, check_threshold, check_values
from hopfield.recordings.reading.headings import Role
from hopfield.recordings.reading.options import Data, File, Reading
from hopfield.recordings.reading.order import Order, arrange
from hopfield.recordings.reading.roles import Roles, assign_roles, numbers_of
from hopfield.recordings.reading.shapes import is_binary
from hopfield.recordings.reading.side_files import SubjectTable, read_names, read_subject_table
from hopfield.recordings.reading.subjects import group_column, label_sessions, sample_names
from hopfield.recordings.reading.tables import Table, is_path, read_table
from hopfield.recordings.recording import Recording, Session
from mads.common.errors import InputError, excerpt, suggest
from mads.common.tables.cells import is_default, is_number
from mads.common.tables.records import Column

MAX_UNITS = 500


class _Part(NamedTuple):
    """One source. `values` is [observation, unit], and `centred` cuts it where a new threshold begins."""

    values: np.ndarray
    names: list[str]
    order: Order
    centred: list[int]
    sessions: list[Session]
    ordered: bool
    place: str
    notes: list[str]


def read_recording(data: Data, reading: Reading) -> Recording:
    """`data` is a file, an array or a data frame, or a list of such with the same units."""
    check_threshold(reading.threshold)
    if reading.units is not None:
        reading = replace(reading, units=list(map(str, np.ravel(reading.units))))
    sources = _sources(data)
    known = None if reading.groups is None else read_subject_table(reading.groups)
    parts = [_read_part(source, name, reading, known, len(sources) == 1) for name, source in sources.items()]
    names, ordered = list(reading.units or parts[0].names), all(part.ordered for part in parts)
    values = [_in_order(part, names, chosen=reading.units is not None) for part in parts]
    _check_size(sum(map(len, values)), len(names), parts[-1].place, reading.transpose)
    if ordered:
        spins = [
            as_activity(stretch, reading.threshold, part.place)
            for part, observed in zip(parts, values, strict=True)
            for stretch in np.split(observed, part.centred)
        ]
    else:
        spins = [as_activity(np.concatenate(values), reading.threshold, parts[0].place)]
    offsets = np.cumsum([0, *map(len, values)])
    return Recording(
        np.concatenate(spins),
        checked_names(names, len(names)),
        _distinctly_named([session for part in parts for session in part.sessions]),
        follows=np.concatenate([part.order.follows for part in parts]) & ordered,
        rows=np.concatenate([part.order.rows + offset for part, offset in zip(parts, offsets, strict=False)]),
        ordered=ordered,
        title=listed([Path(source).stem for source in sources.values() if is_path(source)], 3),
        settings=_settings(reading),
        notes=_notes(parts),
    )


def is_recording(path: Path) -> bool:
    """Whether a file can only be binary observations: it has too many rows for a matrix or a list of links."""
    if path.suffix.lower() == ".toml":
        return False
    try:
        values = _read_part(path, path.stem, Reading(), None, alone=True).values
    except InputError:
        return False
    return len(values) > max(values.shape[1] + 1, 4) and is_binary(values)


def _sources(data: Any) -> dict[str, Any]:
    """By name. That of a file is its stem, with its folders if it needs them to stand apart."""
    several = isinstance(data, list | tuple) and len(data) and (is_path(data[0]) or getattr(data[0], "ndim", 0) == 2)
    sources = list(data) if several else [data]
    paths = Counter(Path(source).resolve() for source in sources if is_path(source))
    if paths and max(paths.values()) > 1:
        raise InputError(f"{paths.most_common(1)[0][0]} is given twice, and would count twice. Give it once.")
    names = [Path(source).stem if is_path(source) else str(k) for k, source in enumerate(sources, 1)]
    if len(set(names)) < len(names):
        names = [str(source) if is_path(source) else name for name, source in zip(names, sources, strict=True)]
    return dict(zip(names, sources, strict=True))


def _read_part(source: Any, name: str, reading: Reading, known: SubjectTable | None, alone: bool) -> _Part:
    labels = [column for column in (reading.subjects, reading.by) if column]
    units = reading.units if reading.names is None else None
    table = read_table(source, reading.transpose, reading.header, units, labels)
    if reading.subjects is not None and known is None:
        _position(reading.subjects, [column.name for column in table.columns], table.place, "column")
    roles = assign_roles(table, units, reading.subjects, reading.by)
    for unit in units or ():
        _position(unit, [column.name for column in table.columns], table.place, "unit")
    values, names = _values(roles, table, reading)
    subjects = roles.first(Role.subject)
    notes = [*table.notes, *_left_out(roles, table.place, units)]
    ordered = not reading.unordered
    if ordered and subjects and len(np.unique(subjects.cells)) == len(values):
        ordered = False
        notes.append(f"{table.place}: each row has a subject of its own, so the rows are samples in no order.")
    if alone and not ordered and not roles.owners() and (known or group_column(roles, reading.by)):
        # Nothing says that two samples belong together, so each stands for itself.
        numbers = Column("subject", np.arange(1.0, len(values) + 1))
        roles.labels[Role.subject].append(sample_names(roles) or numbers)
    order = arrange(roles, len(values), table.place, ordered)
    path = Path(source) if is_path(source) else None
    sessions, order_with_groups = label_sessions(roles, order, name, path, table.place, reading, known)
    centred = (np.flatnonzero(np.diff(order.sessions)) + 1).tolist()
    return _Part(
        values[order.rows], names, order_with_groups, centred, sessions, ordered, table.place, notes + order.notes
    )


def _values(roles: Roles, table: Table, reading: Reading) -> tuple[np.ndarray, list[str]]:
    """The units' values [row, unit] and their names."""
    if not roles.units:
        raise InputError(f"{table.place} has no column of activity. Name the units with --units.")
    columns = []
    for column in roles.units:
        numbers = numbers_of(column) if column.is_text else column.cells
        if numbers is None:
            row = next(
                k for k, cell in enumerate(column.cells.tolist()) if numbers_of(Column("", np.array([cell]))) is None
            )
            raise InputError(
                f"{table.place}: observation {row + 1} of unit {column.name} is {excerpt(column.cells[row])!r}. Give a "
                "number, or leave that observation out."
            )
        columns.append(numbers)
    values = np.column_stack(columns)
    names = [column.name for column in roles.units]
    if reading.names is not None:
        names = _renamed(names, table, reading.names)
    kept = [k for k, name in enumerate(names) if reading.units is None or name in reading.units]
    check_values(values[:, kept], [names[k] for k in kept], table.place, reading.threshold)
    return values, names


def _renamed(old: list[str], table: Table, source: File | Sequence[str]) -> list[str]:
    names = read_names(source, len(old))
    if len(names) != len(old):
        raise InputError(
            f"{table.place} has {len(old):,} units, but there are {len(names):,} names. Give one for each."
        )
    if table.named and names != old and not (is_default(old) or all(map(is_number, old))):
        raise InputError(f"{table.place} names its units already ({excerpt(', '.join(old), 40)}). Leave out --names.")
    return names


def _left_out(roles: Roles, place: str, units: Sequence[str] | None) -> list[str]:
    meanings = {
        Role.subject: "the subject",
        Role.session: "the session",
        Role.time: "the time",
        Role.attribute: "a label",
    }
    if units is not None:
        del meanings[Role.attribute]
    taken = [f"{column.name!r} as {meaning}" for role, meaning in meanings.items() for column in roles.labels[role]]
    return [f"{place}: read {listed(taken)}."] if taken else []


def _position(name: str, names: Sequence[str], place: str, what: str) -> int:
    if name not in names:
        raise InputError(f"{place} has no {what} {excerpt(name)!r}. {suggest(name, names)}")
    if names.count(name) > 1:
        raise InputError(f"{place} has {names.count(name)} columns named {name!r}. Give each a name of its own.")
    return names.index(name)


def _in_order(part: _Part, names: list[str], chosen: bool) -> np.ndarray:
    """Sessions are matched by the names of their units."""
    if not chosen and sorted(part.names) != sorted(names):
        odd = excerpt(", ".join(sorted(set(part.names) ^ set(names))))
        raise InputError(f"{part.place} and the first session differ in the units {odd}. Choose some with --units.")
    return part.values[:, [_position(name, part.names, part.place, "unit") for name in names]]


def _check_size(observations: int, units: int, place: str, transpose: bool) -> None:
    if observations <= units:
        remedy = (
            "If a column is a unit, leave out --transpose." if transpose else "If a row is a unit, add --transpose."
        )
        raise InputError(f"{place} has {observations:,} observations of {units:,} units, too few to fit. {remedy}")
    if not 1 <= units <= MAX_UNITS:
        raise InputError(f"A fit takes 1 to {MAX_UNITS} units, and {place} has {units:,}. Choose with --units.")


def _distinctly_named(sessions: list[Session]) -> tuple[Session, ...]:
    """Sessions that share their labels are numbered."""
    totals, seen, named = Counter(session.name for session in sessions), Counter[str](), []
    for session in sessions:
        seen[session.name] += 1
        shared = totals[session.name] > 1
        named.append(replace(session, name=f"{session.name}/{seen[session.name]}") if shared else session)
    return tuple(named)


def _settings(reading: Reading) -> dict[str, Any]:
    """Those that were given, as a file of results can hold them."""
    settings = {name: str(value) if is_path(value) else value for name, value in vars(reading).items()}
    if not is_path(reading.groups):
        settings["groups"] = None
    if reading.names is not None and not is_path(reading.names):
        settings["names"] = list(map(str, reading.names))  # type: ignore[arg-type]
    return settings | {"transpose": reading.transpose or None, "unordered": reading.unordered or None}


def _notes(parts: list[_Part]) -> tuple[str, ...]:
    """A note that many files share is given for the first."""
    firsts: dict[str, str] = {}
    for part in parts:
        for note in part.notes:
            firsts.setdefault(note.removeprefix(part.place), note)
    return tuple(firsts.values())
