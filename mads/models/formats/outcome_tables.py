"""A table of outcomes in a CSV file or a workbook: in each row every agent's action, and then every agent's payoff."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import NamedTuple

from mads.common.errors import InputError
from mads.common.floats import read_number
from mads.common.tables.cells import is_number, node_name, order_of
from mads.common.tables.sheets import Row, Sheet
from mads.models.builders.outcomes import Outcome, outcome_payoffs
from mads.models.formats import textbook
from mads.models.kinds.parts import Agent, Payoff

# What a heading says beside its agent's name: "payoff of G", "G's action", "u_G".
_FILLER = re.compile(
    r"(?i:(?<![^\W_])(?:payoffs?|rewards?|utility|profits?|actions?|strategy|choice|of|to|for)(?![^\W_]))"
    r"|['’]s\b|^(?:[uU]|pi|π)[_(]"
)


class OutcomeTable(NamedTuple):
    """`names` are the agents in the order of the columns, if the header gives them."""

    names: tuple[str, ...] | None
    outcomes: list[Outcome]
    source: str

    def agents(self) -> list[Agent]:
        """With their actions in the order in which the table first has them."""
        columns = list(zip(*(outcome.actions for outcome in self.outcomes), strict=True))
        names = self.names or ("XYZW" if len(columns) <= 4 else [f"A{k}" for k in range(1, len(columns) + 1)])
        return [Agent(name, list(dict.fromkeys(column))) for name, column in zip(names, columns, strict=False)]

    def payoffs(self, agents: Sequence[Agent]) -> list[Payoff]:
        """The columns are matched with the agents by name."""
        wanted = [agent.name for agent in agents]
        order = order_of(self.names, wanted) if self.names else range(len(self.outcomes[0].actions))
        if order is None:
            raise InputError(
                f"{self.source} has the agents {', '.join(self.names or ())}, but the model has {', '.join(wanted)}. "
                "Use the same names."
            )
        ordered = [
            Outcome([actions[k] for k in order], [payoffs[k] for k in order], place)
            for actions, payoffs, place in self.outcomes
        ]
        return outcome_payoffs(agents, ordered, self.source)


def read_outcomes(sheet: Sheet) -> OutcomeTable | None:
    """The table in a sheet, or None if it is none. The actions, or the payoffs, may share one cell, as (a, b, c)."""
    sheet = textbook.kept_whole(sheet, textbook.BRACKETED)
    rows = [row for row in textbook.without_margin(sheet.rows) if sum(map(bool, row.cells)) > 1]
    if len(rows) < 3:
        return None
    items = {row.line: _items(row) for row in rows}
    width = Counter(len(items[row.line]) for row in reversed(rows)).most_common(1)[0][0]
    count, first = width // 2, next(k for k, row in enumerate(rows) if len(items[row.line]) == width)
    last = next(row for row in reversed(rows) if len(items[row.line]) == width)
    sizes = [len(_items(Row(last.line, (cell,)))) for cell in last.cells]
    if width % 2 or count < 2 or count not in accumulate(sizes):
        return None
    # No heading of a column of actions comes again below it.
    below = {action for row in rows[first + 1 :] for action in enumerate(items[row.line][:count])}
    if below.isdisjoint(enumerate(items[rows[first].line][:count])):
        first += 1
    header, body = rows[first - 1] if first else None, rows[first:]
    profiles = _filled_down([items[row.line][:count] for row in body])
    columns = [set(column) for column in zip(*profiles, strict=False)]
    if not body or max(map(len, columns)) == len(body) or prod(map(len, columns)) > 2 * len(body):
        return None
    may_be_matrix = any(is_number(action) for column in columns for action in column)
    names, order = _agents_in(header, count, sizes[0] > 1, may_be_matrix, sheet.source)
    if order is None and may_be_matrix:
        return None  # only the header could tell this from a matrix
    for row in body:
        if len(items[row.line]) != width or "" in items[row.line][count - 1 :]:
            raise InputError(
                f"{sheet.source}, line {row.line}: an outcome has {count} actions and {count} payoffs, but this row "
                f"has {sum(map(bool, items[row.line]))} entries. Write 0 for a payoff that is zero."
            )
    numeric = [Row(row.line, tuple(filter(is_number, items[row.line][count:]))) for row in body]
    numbers = {
        cell: read_number(spelt)
        for row, spellings in zip(numeric, sheet.numbers(numeric), strict=True)
        for cell, spelt in zip(row.cells, spellings, strict=True)
    }
    outcomes = []
    for row, profile in zip(body, profiles, strict=True):
        payoffs = [items[row.line][count + k] for k in order or range(count)]
        place = f"{sheet.source}, line {row.line}"
        for payoff in payoffs:
            textbook.refuse_missing_value(payoff, place)
        outcomes.append(Outcome(profile, [numbers.get(payoff, payoff) for payoff in payoffs], place))
    return OutcomeTable(names, outcomes, sheet.source)


def _items(row: Row) -> list[str]:
    return [str(item) for cell in row.cells for item in ([cell] if is_number(cell) else textbook.items_in(cell))]


def _filled_down(profiles: list[list[str]]) -> list[list[str]]:
    """An empty cell has the action above it, as where cells were merged."""
    filled: list[list[str]] = []
    for profile in profiles:
        above = filled[-1] if filled else profile
        filled.append([node_name(action) or earlier for action, earlier in zip(profile, above, strict=False)])
    return filled


def _agents_in(
    header: Row | None, count: int, actions_share_a_cell: bool, may_be_matrix: bool, source: str
) -> tuple[tuple[str, ...] | None, list[int] | None]:
    """The agents' names, and each one's column among the payoffs if both halves of the header name them."""
    if header is None:
        return None, None
    headings = [_FILLER.sub("", heading).strip(" _-:()") for heading in _items(header)]
    if len(headings) == count + 1:  # one half shares a cell, whose heading names no agent
        names = headings[1:] if actions_share_a_cell else headings[:-1]
        return (tuple(names) if all(names) and len(set(names)) == count else None), None
    acting, paid = headings[:count], headings[count:]
    if len(headings) != 2 * count or not all(acting) or len(set(acting)) < count:
        return None, None
    order = order_of(paid, acting) or _columns_naming(acting, paid)
    only_count = all(re.sub(r"\D", "", heading) == str(k) or not heading for k, heading in enumerate(paid, 1))
    if order is None and not only_count and not may_be_matrix:
        raise InputError(
            f"{source}, line {header.line}: the payoffs' headings do not say which of the agents {', '.join(acting)} "
            f"gets each. Call them 'payoff {acting[0]}' and so on."
        )
    return tuple(acting), order


def _columns_naming(agents: list[str], headings: list[str]) -> list[int] | None:
    """For each agent the one heading that has its name as a word, or else at its beginning or at its end."""
    for pattern in (r"(?<![^\W_]){}(?![^\W_])", r"^{}", r"{}$"):
        found = [
            [k for k, heading in enumerate(headings) if re.search(pattern.format(re.escape(agent)), heading, re.I)]
            for agent in agents
        ]
        if sorted(found) == [[k] for k in range(len(agents))]:
            return [column for (column,) in found]
    return None
