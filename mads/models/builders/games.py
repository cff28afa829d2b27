"""Short ways to build common kinds of model in Python."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, Literal

from mads.common.arguments import check_count
from mads.common.errors import InputError
from mads.models.builders.labelled import Labels, Matrix, as_matrix
from mads.models.expressions.exact_tables import TableLike, exact_table
from mads.models.expressions.parameters import exact_values
from mads.models.expressions.parsing import is_outcome
from mads.models.game.game import Exacts
from mads.models.kinds.parts import Agent, Payoff
from mads.models.spec.model import Model
from mads.models.spec.settings import split_statements

_MAX_SYMBOLIC = 300  # actions
SecondRows = Literal["own", "opponent"]


def two_agents(
    first: TableLike | Matrix,
    second: TableLike | Matrix,
    *,
    second_rows: SecondRows,
    names: Sequence[str] = ("X", "Y"),
    actions: Sequence[int | Sequence[str]] | None = None,
    title: str = "",
    **parameters: object,
) -> Model:
    """A game of two agents from their payoff matrices.

    first         [first agent's action, second agent's action]: lists, an array, a data frame or a sympy matrix
    second        the second agent's payoffs. The labels of data frames name the actions, and are matched
    second_rows   whose actions its rows are: the second agent's "own", as in model files, or its "opponent"'s, as in
                  nashpy and most textbooks. A square game cannot tell
    names         the two agents'
    actions       each agent's, as a count or as names; by default the labels, or else numbers
    title         for reports
    parameters    values, as in `load`, which include `rule`, `time` and `learning`. Other names stay symbols

    >>> two_agents([[4, 0], [3, 2]], [[4, 3], [0, 2]], second_rows="opponent", alpha=0.2).payoffs[1].table.tolist()
    [[4, 0], [3, 2]]
    """
    if second_rows not in ("own", "opponent"):
        raise InputError(f"second_rows is {second_rows!r}. Use own or opponent: whose actions the matrix's rows are.")
    a, b = as_matrix(first, "The first matrix"), as_matrix(second, "The second matrix")
    if actions:
        a = a.aligned(*map(_named, actions))
    b = (b if second_rows == "own" else b.transposed()).aligned(a.columns, a.rows)
    if actions:
        b = b.aligned(*map(_named, actions[::-1]))
    labelled = [a.rows or b.columns or len(a.table), a.columns or b.rows or a.table.shape[1]]
    x, y = names
    return Model(
        [Agent(name, labels) for name, labels in zip(names, actions or labelled, strict=True)],
        [Payoff(x, y, a.table), Payoff(y, x, b.table)],
        with_symbols(parameters, a.table, b.table),
        title,
    )


def one_population(
    table: TableLike | Matrix, *, actions: Sequence[str] | None = None, title: str = "", **parameters: object
) -> Model:
    """One agent, X, that plays itself: the replicator equation of a single population.

    table        [own action, the other's action]: lists, an array, a data frame or a sympy matrix
    actions      their names; by default the data frame's labels, or else numbers
    title        for reports
    parameters   values, as in `load`. Other names stay symbols
    """
    given = as_matrix(table, "The matrix")
    labels = _named(actions) or given.rows or given.columns
    a = given.aligned(labels, labels).table
    return Model([Agent("X", labels or len(a))], [Payoff("X", "X", a)], with_symbols(parameters, a), title)


def symbolic_game(rows: int, columns: int) -> Model:
    """The general game of two agents. Its entries are the symbols a_ij and b_ji, and each agent has its own rates.

    rows      the number of X's actions
    columns   the number of Y's
    """
    rows, columns = (check_count("actions", count, _MAX_SYMBOLIC) for count in (rows, columns))
    separator = "" if max(rows, columns) < 10 else "_"
    a, b = (
        exact_table([[f"{letter}_{i + 1}{separator}{j + 1}" for j in range(m)] for i in range(n)], 2, "symbolic_game")
        for letter, n, m in (("a", rows, columns), ("b", columns, rows))
    )
    agents = [Agent(name, n, alpha=f"alpha_{name}", beta=f"beta_{name}") for name, n in (("X", rows), ("Y", columns))]
    rates = dict.fromkeys(("alpha_X", "alpha_Y", "beta_X", "beta_Y"))
    return Model(
        agents, [Payoff("X", "Y", a), Payoff("Y", "X", b)], with_symbols(rates, a, b), f"A {rows} × {columns} game"
    )


def _named(actions: int | Sequence[str] | None) -> Labels:
    return tuple(map(str, actions)) if isinstance(actions, Iterable) else None


def with_symbols(parameters: Mapping[str, Any], *tables: Exacts) -> dict[str, Any]:
    """The parameters, and without a value each other name in the tables and in the definitions."""
    definitions = exact_values(split_statements(parameters)[0].get("definitions", {}), "Definition")
    entries = chain(filter(None, definitions.values()), *(table.flat for table in tables))
    names = {name.name for entry in entries for name in entry.free_symbols if not is_outcome(name.name)}
    return {**parameters, **dict.fromkeys(sorted(names - parameters.keys() - definitions.keys()))}
