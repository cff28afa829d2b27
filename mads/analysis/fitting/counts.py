"""Counts of observed actions, from a table or from Python, and their likelihood."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from mads.common.errors import InputError, excerpt, suggest
from mads.common.frozen import read_only
from mads.common.tables import read_sheet
from mads.common.tables.cells import node_name, spelling
from mads.common.tables.sheets import Row
from mads.models.game.game import Floats
from mads.models.spec.model import Model

if TYPE_CHECKING:
    import pandas

# A path, a data frame, {agent: [count]} or {agent: {action: count}}.
CountsLike: TypeAlias = "str | os.PathLike[str] | pandas.DataFrame | Mapping[str, Any]"
Entry: TypeAlias = tuple[str, Any, Any, Any]  # a place, an agent, an action and a count
_COLUMNS = ("agent", "action", "count")
_LARGEST = 10**15
# Columns that tell repetitions of one experiment apart. Any other may name treatments, which one fit must not pool.
_REPETITIONS = re.compile(
    r"(session|subject|participant|player|pair|group|cohort|round|period|trial|block|run|rep|replicate|repetition|"
    r"day|date|row|index|note|comment|"
    r"share|frequency|percent|proportion|total|unnamed:?)?s?[ _.#]*(id|no|nr|number|\d+)?"
)


class Counts(NamedTuple):
    """A row for each action of each agent or role that was observed. `members` [row, action] marks the entries of the
    state that it stands for, and `totals` has the sum of the counts of the row's agent."""

    labels: tuple[tuple[str, str], ...]
    counts: Floats
    totals: Floats
    members: np.ndarray

    def log_chances(self, logs: Floats) -> Floats:
        """[..., row], at log x [..., action]."""
        return np.logaddexp.reduce(np.where(self.members, logs[..., None, :], -np.inf), axis=-1)

    def log_likelihood(self, logs: Floats) -> Floats:
        seen = self.counts > 0
        return self.log_chances(logs)[..., seen] @ self.counts[seen]

    def gradient(self, logs: Floats) -> Floats:
        """Of the log-likelihood, in log x at one state."""
        seen = self.counts > 0
        return self.counts[seen] @ np.exp(
            np.where(self.members[seen], logs - self.log_chances(logs)[seen, None], -np.inf)
        )

    @property
    def saturated(self) -> float:
        """The log-likelihood of a state that has the observed frequencies."""
        seen = self.counts > 0
        return float(self.counts[seen] @ np.log(self.counts[seen] / self.totals[seen]))


def read_counts(model: Model, source: CountsLike) -> Counts:
    """Rows that name the same action add up, and an action without a row has the count 0."""
    names = [*model.names, *(f"{agent.name}.{role}" for agent in model.agents for role, _ in agent.roles)]
    tallies: dict[str, dict[str, int]] = {}
    if isinstance(source, str | os.PathLike):
        subject, entries = str(source), _file_entries(Path(source))
    else:
        subject, entries = "The counts", _python_entries(model, source)
    for place, agent, action, count in entries:
        name = _matched(agent, names, f"{place}: the model has no agent")
        if name in model.densities:
            raise InputError(f"{place}: '{name}' has continuous actions, which have no counts. Model bins as actions.")
        tally = tallies.setdefault(name, dict.fromkeys(model.actions_of(name), 0))
        tally[_matched(action, tally, f"{place}: '{name}' has no action")] += _whole(count, place)
    tallies = {name: tally for name, tally in tallies.items() if any(tally.values())}
    if not tallies:
        raise InputError(f"{subject}: no count is above 0. Give how often each action was played.")
    labels = tuple((name, action) for name in names if name in tallies for action in tallies[name])
    members = np.zeros((len(labels), model.game.size), bool)
    for row, (name, action) in zip(members, labels, strict=True):
        position, role = model.locate(name)
        row[model.game.slices[position]] = np.equal(
            model.agents[position].role_choices(role), list(tallies[name]).index(action)
        )
    counts = np.array([(tallies[name][action], sum(tallies[name].values())) for name, action in labels], float)
    return Counts(labels, read_only(counts[:, 0]), read_only(counts[:, 1]), read_only(members))


def _file_entries(path: Path) -> Iterator[Entry]:
    sheet = read_sheet(path)
    headings = [[spelling(cell).removesuffix("s") for cell in row.cells] for row in sheet.rows]
    first = next((number for number, words in enumerate(headings) if set(_COLUMNS) <= set(words)), None)
    if first is None or any(headings[first].count(name) > 1 for name in _COLUMNS):
        raise InputError(
            f"{path} needs one column each headed agent, action and count. Put the line agent,action,count above "
            "rows such as X,Stag,12."
        )
    columns = [headings[first].index(name) for name in _COLUMNS]
    below = zip(sheet.rows[first + 1 :], headings[first + 1 :], strict=True)
    rows = [row for row, words in below if words != headings[first]]  # files that were joined repeat the header
    for row in rows:
        for name, column in zip(_COLUMNS, columns, strict=True):
            if not "".join(row.cells[column : column + 1]):
                raise InputError(f"{path}, line {row.line}: the {name} is missing. Fill it in, or delete the line.")
        if len(row.cells) > len(headings[first]):
            raise InputError(
                f"{path}, line {row.line} has more cells than the header. Write counts without thousands separators."
            )
    header = sheet.rows[first].cells
    others = {
        heading: ["".join(row.cells[at : at + 1]) for row in rows]
        for at, heading in enumerate(header)
        if at not in columns
    }
    _refuse_treatments(
        str(path), [(spelling(row.cells[columns[0]]), spelling(row.cells[columns[1]])) for row in rows], others
    )
    numbers = sheet.numbers([Row(row.line, (row.cells[columns[2]],)) for row in rows])
    for row, (number,) in zip(rows, numbers, strict=True):
        if len(number.partition(".")[2]) == 3 and not number.startswith("0"):  # 12.000 is twelve thousand to many
            raise InputError(
                f"{path}, line {row.line}: the count {number} could be read in two ways. Use digits alone."
            )
        yield f"{path}, line {row.line}", row.cells[columns[0]], row.cells[columns[1]], number


def _python_entries(model: Model, source: Any) -> Iterator[Entry]:
    if hasattr(source, "columns") and set(_COLUMNS) <= set(source.columns):
        others = {str(name): list(map(str, source[name])) for name in source.columns if name not in _COLUMNS}
        _refuse_treatments("The counts", list(zip(source["agent"], source["action"], strict=True)), others)
        rows = source[list(_COLUMNS)].itertuples()
        yield from ((f"The counts, row {row.Index}", row.agent, row.action, row[3]) for row in rows)
        return
    if not isinstance(source, Mapping):
        raise InputError(
            f"counts = {excerpt(repr(source))} is not understood. Give a file or a data frame with the columns agent, "
            "action and count, or counts by agent, as {'X': [12, 30]}."
        )
    for agent, given in source.items():
        place = f"The counts of '{agent}'"
        actions = model.actions_of(node_name(agent), place)
        if not hasattr(given, "items") and np.shape(given) != (len(actions),):
            raise InputError(f"{place} are {excerpt(given)}. Give {len(actions)}, one for each action.")
        for action, count in given.items() if hasattr(given, "items") else zip(actions, given, strict=True):
            yield place, agent, action, count


def _refuse_treatments(place: str, choices: Sequence[tuple[Any, Any]], others: Mapping[str, Sequence[str]]) -> None:
    """`choices` has each row's agent and action, and `others` the cells of each further column by its heading."""
    for heading, cells in others.items():
        if _REPETITIONS.fullmatch(heading.strip().casefold()):
            continue
        labels: dict[tuple[Any, Any], str] = {}
        for choice, cell in zip(choices, cells, strict=True):
            other = labels.setdefault(choice, cell)
            if other != cell:
                raise InputError(
                    f"{place}: the column '{excerpt(heading)}' parts the counts of one action, into "
                    f"'{excerpt(other)}' and '{excerpt(cell)}'. If these are treatments, fit the rows of each by "
                    "themselves. If they repeat one experiment and may be added up, head the column 'session'."
                )


def _matched(given: Any, known: Iterable[str], fault: str) -> str:
    """The name that is meant, also where a spreadsheet has changed its case or made 2.0 of 2."""
    for key in (str, spelling):
        found = [name for name in known if key(name) == key(str(given))]
        if len(found) == 1:
            return found[0]
    raise InputError(f"{fault} '{excerpt(given)}'. {suggest(str(given), known)}")


def _whole(count: Any, place: str) -> int:
    try:
        number = Fraction(str(count))
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{place}: the count '{excerpt(count)}' is not a number. Give a whole number.") from None
    if number < 0:
        raise InputError(f"{place}: the count {excerpt(count)} is negative. Give how often the action was played.")
    if number.denominator > 1 or number > _LARGEST:
        raise InputError(
            f"{place}: the count {excerpt(count)} is not a whole number up to 1e15. Give how often the action was "
            "played, not its frequency: the intervals depend on the sample's size."
        )
    return int(number)
