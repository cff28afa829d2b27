"""Tell the units from the columns that label the observations. A column that could be either is refused."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from hopfield.recordings.reading import shapes
from hopfield.recordings.reading.headings import Role, heading_of
from hopfield.recordings.reading.shapes import Kind
from hopfield.recordings.reading.tables import Table
from mads.common.errors import InputError, excerpt
from mads.common.tables.cells import is_number, node_name, respell
from mads.common.tables.records import Column

_SAY_WHICH = (
    "List the units with --units. If it labels the observations, you may also name it subject, session, time or group."
)
_SHORTEST_SESSION = 8  # observations on average, for a column that never changes within one to be no accident


@dataclass
class Roles:
    """The `units`, and the other columns by their role."""

    units: list[Column] = field(default_factory=list)
    labels: dict[Role, list[Column]] = field(default_factory=lambda: {role: [] for role in Role})

    def first(self, role: Role) -> Column | None:
        return next(iter(self.labels[role]), None)

    def owners(self) -> list[Column]:
        """The columns that together say which session an observation belongs to."""
        return [*self.labels[Role.subject][:1], *self.labels[Role.session]]


def assign_roles(table: Table, units: Collection[str] | None, subjects: str | None, by: str | None) -> Roles:
    """The user may have named the `units`, the column of the `subjects`, and the one to group them `by`."""
    roles = Roles()
    plain = [column for column in table.columns if not column.is_text and heading_of(column.name) is None]
    kinds = Counter(shapes.kind_of(column.cells[np.isfinite(column.cells)]) for column in plain)
    usual = kinds.most_common(1)[0][0] if kinds else None
    for column in table.columns:
        if column.name == subjects:
            roles.labels[Role.subject].insert(0, column)
        elif column.name == by:
            roles.labels[Role.attribute].append(column)
        elif units is not None and column.name in units:
            roles.units.append(column)
        else:
            role = _named_role(column, usual, table.place, excluded=units is not None)
            (roles.units if role is None else roles.labels[role]).append(column)
    _demote_counters(roles)
    if units is None:
        _sort_out_unnamed(roles, table.place)
    return roles


def labels_of(column: Column) -> np.ndarray:
    """Its cells as text, with 7 for 7.0."""
    if column.is_text:
        return column.cells
    distinct, places = np.unique(column.cells, return_inverse=True)
    return np.array([node_name(value) for value in distinct.tolist()])[places]


def numbers_of(column: Column) -> np.ndarray | None:
    """Its cells as floats, if all of them are finite numbers."""
    values = column.cells
    if column.is_text:
        distinct, places = np.unique(column.cells, return_inverse=True)
        if not all(is_number(cell) and "/" not in cell for cell in distinct.tolist()):
            return None
        values = np.array([float(respell(cell)) for cell in distinct.tolist()])[places]
    return values if np.isfinite(values).all() else None


def joint_codes(columns: Sequence[Column], rows: int) -> np.ndarray:
    """For each row, the number of its combination of labels, in the order in which those first appear."""
    codes = np.zeros(rows, np.int64)
    for column in columns:
        distinct, places = np.unique(column.cells, return_inverse=True)
        _, firsts, codes = np.unique(codes * len(distinct) + places, return_index=True, return_inverse=True)
        codes = firsts.argsort().argsort()[codes]
    return codes


def _named_role(column: Column, usual: Kind | None, place: str, excluded: bool) -> Role | None:
    """None for a unit. `usual` is the kind of values that the units hold. A column that is `excluded` is none."""
    heading, values = heading_of(column.name), numbers_of(column)
    if heading is None:
        if excluded:
            return Role.attribute
        return _role_of_words(column, place) if column.is_text else None
    if heading.sure or values is None:
        return heading.role
    is_label = _holds_labels(values, heading.role, usual)
    if is_label:
        return heading.role
    if excluded:
        return Role.attribute
    if is_label is None:
        raise InputError(f"{place}: the column {column.name!r} could be a unit or a label. {_SAY_WHICH}")
    return None


def _holds_labels(values: np.ndarray, role: Role, usual: Kind | None) -> bool | None:
    """For a column whose name may be a unit's too. None if its values do not tell either."""
    kind, steps = shapes.kind_of(values), np.diff(values)
    if role is Role.time:
        if kind is Kind.binary:
            return False
        moves = steps[steps != 0]
        ticks = shapes.mostly_counts(values) or (len(moves) > 1 and (moves > 0).all())
        return ticks or (kind is Kind.whole and usual not in (Kind.whole, None))
    if kind is not usual and usual is not None:
        return kind is not Kind.fractional or shapes.changes(values) < len(values) / 4
    if kind is Kind.fractional:
        return False
    return True if shapes.comes_in_blocks(values) else None


def _role_of_words(column: Column, place: str) -> Role:
    cells = column.cells.tolist()
    if len(set(cells)) == 1:
        return Role.attribute
    if len(set(cells)) == len(cells) and not any(is_number(cell.split(" ")[0].rstrip("%")) for cell in cells):
        return Role.index
    example = next((cell for cell in cells if not is_number(cell)), cells[0])
    raise InputError(
        f"{place}: the column {column.name!r} holds text, such as {excerpt(example)!r}, so it is no unit. {_SAY_WHICH}"
    )


def _demote_counters(roles: Roles) -> None:
    """A trial that has one observation is a step in time. An ID that has many is a subject."""
    for column in [column for column in roles.labels[Role.index] if column.name.lower() == "id"]:
        if len(np.unique(column.cells)) <= len(column.cells) / 2:
            _move(roles, column, Role.index, Role.subject)
    for column in list(roles.labels[Role.session]):
        values = numbers_of(column)
        is_counter = shapes.changes(column.cells) > 0.8 * len(column.cells) and not roles.first(Role.time)
        if is_counter and values is not None and _labels_single_rows(roles, column):
            _move(roles, column, Role.session, Role.time)
        elif len(np.unique(column.cells)) == len(column.cells):
            _move(roles, column, Role.session, Role.index)


def _labels_single_rows(roles: Roles, column: Column) -> bool:
    """Whether no two rows of one session share a label in this column, or it is the last of all to tell them apart."""
    rows = len(column.cells)
    return joint_codes(roles.owners(), rows).max() + 1 > rows / 2 or len(np.unique(column.cells)) > np.sqrt(rows)


def _move(roles: Roles, column: Column, origin: Role, destination: Role) -> None:
    roles.labels[origin] = [other for other in roles.labels[origin] if other is not column]
    roles.labels[destination].append(column)


def _sort_out_unnamed(roles: Roles, place: str) -> None:
    """Among columns with no telling name, find the clocks and the covariates, and refuse what looks like a label."""
    if len(roles.units) < 2 or not all(np.isfinite(column.cells).all() for column in roles.units):
        return
    rows = len(roles.units[0].cells)
    sessions = joint_codes(roles.owners(), rows)
    order = np.argsort(sessions, kind="stable")
    within = np.diff(sessions[order]) == 0
    has_long_sessions = 1 < sessions.max() + 1 <= rows / _SHORTEST_SESSION
    units = []
    for column in roles.units:
        steps = np.diff(column.cells[order])[within] if sessions.any() else np.diff(column.cells)
        if shapes.only_rises(steps):
            roles.labels[Role.time].append(column)
        elif has_long_sessions and not steps.any() and np.ptp(column.cells):
            roles.labels[Role.attribute].append(column)
        else:
            units.append(column)
    roles.units = units
    varying = [column for column in units if np.ptp(column.cells)]
    kinds = [shapes.kind_of(column.cells) for column in varying]
    usual_changes = np.median([shapes.changes(column.cells) for column in varying]) if varying else 0
    for column, kind in zip(varying, kinds, strict=True):
        oddity = _oddity(column.cells, kind, kinds, usual_changes)
        if oddity:
            raise InputError(f"{place}: the column {column.name!r} may be no unit, as it {oddity}. {_SAY_WHICH}")


def _oddity(values: np.ndarray, kind: Kind, kinds: list[Kind], usual_changes: float) -> str | None:
    """What sets a column apart from the activity in the others."""
    if kind is not Kind.binary and shapes.mostly_counts(values):
        return "counts in steps"
    if shapes.comes_in_blocks(values) and usual_changes >= 10 * shapes.changes(values):
        return "keeps each value for one long stretch"
    if len(values) < 2 * shapes.EVEN_RISE:
        return None
    if kind is not Kind.fractional and kinds.count(Kind.fractional) >= len(kinds) / 2:
        return "holds whole numbers among fractions"
    # Counts of events are 0 at times.
    if kind is Kind.whole and values.min() > 0 and kinds.count(Kind.binary) >= len(kinds) / 2:
        return "holds numbers above 1 among binary ones"
    return None
