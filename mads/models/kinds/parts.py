"""The parts of a model as users name them. Each checks what it can on its own."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from math import prod
from typing import Any

import numpy as np
import sympy as sp

from mads.common.errors import InputError, excerpt, suggest
from mads.common.floats import Rounding
from mads.models.expressions.computed import rounding_of
from mads.models.expressions.exact_tables import TableLike, exact_table
from mads.models.expressions.parsing import Value, exact, symbol
from mads.models.game.game import Exacts, Floats
from mads.models.game.learners import as_rule
from mads.models.grids.domains import Domain
from mads.rules.rule import Rule, known_rates

MAX_ACTIONS = 10_000


@dataclass(frozen=True, init=False)
class Agent:
    """A learner.

    name       by which payoffs, formulas and results know it
    actions    a count or a list of names
    roles      replaces `actions` with several such lists. The actions are then all combinations, first role slowest
    interval   (low, high) replaces `actions` with the numbers between. `circle=True` replaces them with angles
    start      [action] probabilities; for continuous actions, a formula in `own` for the density up to a factor
    rule       a learning rule's name, or a formula; by default the model's
    mutation   [parent's action, offspring's action], for a rule with mutation. Each row sums to 1
    rates      such as `alpha` (memory loss) and `beta` (sensitivity); by default the model's parameters of those names
    """

    name: str
    actions: tuple[str, ...]
    rule: Rule | None
    rates: tuple[tuple[str, sp.Expr], ...]
    mutation: tuple[tuple[sp.Expr, ...], ...] | None
    start: tuple[sp.Expr, ...] | None
    roles: tuple[tuple[str, tuple[str, ...]], ...]
    domain: Domain | None
    rounding: Rounding = field(compare=False, repr=False)

    def __init__(
        self,
        name: str,
        actions: int | Sequence[str] | None = None,
        *,
        start: TableLike | Value | None = None,
        roles: Mapping[str, int | Sequence[str]] | None = None,
        rule: str | Rule | None = None,
        mutation: TableLike | None = None,
        interval: Sequence[Value] | None = None,
        circle: bool | None = False,
        **rates: Value | None,
    ) -> None:
        place = f"Agent '{name}'"
        if not isinstance(name, str) or not name.strip():
            raise InputError(f'{place} needs a name in words, such as "X".')
        if [actions is not None, bool(roles), interval is not None, bool(circle)].count(True) != 1:
            raise InputError(
                f'{place} needs either actions or roles, such as actions = 2 or actions = ["H", "T"]; or, for '
                "continuous actions, interval = [0, 1] or circle = true."
            )
        domain = Domain.of(interval, start, place) if interval is not None or circle else None
        if domain:
            actions, start = 1, None  # until the model has chosen the grid
        named_roles = tuple(
            (role, _labels(given, f"{place}, role '{role}'")) for role, given in dict(roles or {}).items()
        )
        labels = _labels(_combinations(named_roles, place) if named_roles else actions, place)
        for rate in rates.keys() - known_rates().keys() if rates else ():
            raise InputError(f"{place}: '{rate}' is no rate of any rule. {suggest(rate, known_rates())}")
        given = {rate: value for rate, value in sorted(rates.items()) if value is not None}
        vars(self).update(
            name=name,
            actions=labels,
            rule=None if rule is None else as_rule(rule, place),
            rates=tuple((rate, exact(value, f"{place}, {rate}")) for rate, value in given.items()),
            mutation=None if mutation is None else _square(mutation, len(labels), f"{place}, mutation"),
            start=None if start is None else _vector(start, len(labels), f"{place}, start"),
            roles=named_roles,
            domain=domain,
            rounding=rounding_of(given.values()),
        )

    @property
    def heading(self) -> str:
        """For a table's column of this agent's probabilities."""
        shown = self.actions if self.domain is None else ("mean", "variance") if self.domain.ends else ("cos", "sin")
        return f"{self.name} ({', '.join(shown)})"

    def rate(self, name: str) -> sp.Expr:
        """The agent's own, or else the parameter of that name."""
        return dict(self.rates).get(name, symbol(name))

    def replace(self, **changes: Any) -> "Agent":
        kept: dict[str, Any] = {"name": self.name, "start": self.start, "rule": self.rule, "mutation": self.mutation}
        if self.domain:
            kept |= {"interval": self.domain.ends, "circle": not self.domain.ends, "start": self.domain.start}
        else:
            kept |= {"roles": dict(self.roles)} if self.roles else {"actions": self.actions}
        changed = Agent(**(kept | dict(self.rates) | changes))
        vars(changed).update(rounding=Rounding.worst((self.rounding, changed.rounding)))
        return changed

    def with_rates(self, rates: Mapping[str, Any]) -> "Agent":
        """With these rates, by name, beside or in place of those that it states."""
        changed = copy(self)
        stated = dict(self.rates) | {
            name: exact(value, f"Agent '{self.name}', {name}") for name, value in rates.items()
        }
        vars(changed).update(rates=tuple(sorted(stated.items())))
        return changed

    def with_nodes(self, nodes: Floats) -> "Agent":
        """An agent with continuous actions, named after the nodes of its grid."""
        changed = copy(self)
        vars(changed).update(actions=tuple(f"{node:.10g}" for node in nodes))
        return changed

    def role_actions(self, role: str | None) -> tuple[str, ...]:
        return self.actions if role is None else dict(self.roles)[role]

    def role_choices(self, role: str | None) -> tuple[int, ...]:
        """For each of the agent's actions, what it plays in a role."""
        if role is None:
            return tuple(range(len(self.actions)))
        position = list(dict(self.roles)).index(role)
        return tuple(choice[position] for choice in product(*(range(len(labels)) for _, labels in self.roles)))


@dataclass(frozen=True, init=False, eq=False)
class Payoff:
    """Rewards to `agent`. The table's first axis is that agent's own action, and the others follow `against`.

    No opponent makes a constant reward vector, the agent itself makes self-play, and several make a tensor. A name
    may be a role, as "X.coin". `table` is nested lists, a numpy array or a sympy matrix. To share one table among many
    payoffs, pass the first payoff's `table` to the others.
    """

    agent: str
    against: tuple[str, ...]
    table: Exacts

    def __init__(self, agent: str, against: str | Sequence[str], table: TableLike) -> None:
        vars(self).update(agent=agent, against=(against,) if isinstance(against, str) else tuple(against))
        vars(self).update(table=exact_table(table, len(self.against) + 1, self.place))

    @property
    def place(self) -> str:
        opponents = " and ".join(f"'{name}'" for name in self.against)
        return f"Payoffs of '{self.agent}'" + (f" against {opponents}" if opponents else "")

    def check_shape(self, sizes: Sequence[int]) -> None:
        """`sizes` are the numbers of actions of the agent and of those it plays against."""
        if self.table.shape == tuple(sizes):
            return
        names = (self.agent, *self.against)
        counts = " and ".join(f"'{name}' has {size} actions" for name, size in zip(names, sizes, strict=True))
        swapped = " It looks transposed." if self.table.shape == tuple(reversed(sizes)) else ""
        raise InputError(
            f"{self.place}: the table is {' x '.join(map(str, self.table.shape))}, but {counts}, so it must be "
            f"{' x '.join(map(str, sizes))}.{swapped} Its rows are always the receiving agent's own actions."
        )


@dataclass(frozen=True, init=False)
class Reward:
    """A formula for each action of `agent`, in parameters and probabilities: `Y[H]` is the chance that Y plays H.

    `formulas` are in the order of the actions. In a `group` of that size the agent meets others from its own
    population, of whom `count[H]` play H. The reward is then the formula's expectation.
    """

    agent: str
    formulas: tuple[sp.Expr, ...]
    group: sp.Expr | None

    def __init__(self, agent: str, formulas: Sequence[Value], group: Value | None = None) -> None:
        vars(self).update(agent=agent)
        vars(self).update(formulas=_vector(formulas, None, self.place))
        vars(self).update(group=None if group is None else exact(group, f"{self.place}, group"))

    @property
    def place(self) -> str:
        return f"Rewards of '{self.agent}'"

    def mapped(self, function: Callable[[sp.Expr], sp.Expr]) -> "Reward":
        group = None if self.group is None else function(self.group)
        return Reward(self.agent, list(map(function, self.formulas)), group)


@dataclass(frozen=True, init=False)
class Task:
    """Work, with a `name`, that agents are rewarded for keeping at a desired `rate`.

    Its deficit d is the rate less the service given, and one unit of service earns d + kappa max(d, 0). `supply` says
    how much service each action gives; by default the action with the task's name gives one unit. `agents` are those
    who serve it, by default all.
    """

    name: str
    rate: sp.Expr
    kappa: sp.Expr
    supply: tuple[tuple[str, sp.Expr], ...]
    agents: tuple[str, ...] | None
    rounding: Rounding = field(compare=False, repr=False)

    def __init__(
        self,
        name: str,
        rate: Value,
        kappa: Value = 0,
        supply: Mapping[str, Value] | None = None,
        agents: Sequence[str] | None = None,
    ) -> None:
        vars(self).update(name=name, agents=None if agents is None else tuple(agents))
        amounts = {name: 1} if supply is None else dict(supply)
        vars(self).update(
            rate=exact(rate, f"{self.place}, rate"),
            kappa=exact(kappa, f"{self.place}, kappa"),
            supply=tuple((action, exact(amount, f"{self.place}, supply")) for action, amount in amounts.items()),
            rounding=rounding_of((rate, kappa, *amounts.values())),
        )

    def with_kappa(self, kappa: Any) -> "Task":
        return Task(self.name, self.rate, kappa, dict(self.supply), self.agents)

    @property
    def place(self) -> str:
        return f"Task '{self.name}'"


def _vector(values: Any, length: int | None, place: str) -> tuple[sp.Expr, ...]:
    vector = tuple(exact_table(values, 1, place, one_scale=False))
    if length not in (None, len(vector)):
        raise InputError(f"{place} has {len(vector)} entries, but there are {length} actions. Give one for each.")
    return vector


def _square(rows: Any, size: int, place: str) -> tuple[tuple[sp.Expr, ...], ...]:
    table = exact_table(rows, 2, place, one_scale=False)
    if table.shape != (size, size):
        raise InputError(f"{place} is {len(table)} x {table.shape[1]}, but there are {size} actions. Make it square.")
    return tuple(map(tuple, table))


@cache
def _numbered(count: int) -> tuple[str, ...]:
    return tuple(str(number) for number in range(1, count + 1))


def _labels(actions: Any, place: str) -> tuple[str, ...]:
    is_count = isinstance(actions, int | np.integer) and not isinstance(actions, bool)
    is_list = isinstance(actions, list | tuple | np.ndarray) and all(isinstance(a, str | int) for a in actions)
    if not is_count and not is_list:
        raise InputError(f'{place}: actions = {excerpt(actions)} is neither a count nor a list such as ["H", "T"].')
    count = int(actions) if is_count else len(actions)
    if not 1 <= count <= MAX_ACTIONS:
        raise InputError(f"{place} has {count} actions. Give it 1 to {MAX_ACTIONS:,}.")
    labels = _numbered(count) if is_count else tuple(map(str, actions))
    if len(set(labels)) < count:
        raise InputError(f"{place} has the action '{Counter(labels).most_common(1)[0][0]}' twice. Rename one.")
    return labels


def _combinations(roles: tuple[tuple[str, tuple[str, ...]], ...], place: str) -> list[str]:
    lists = [labels for _, labels in roles]
    if prod(map(len, lists)) > MAX_ACTIONS:
        raise InputError(f"{place}: its roles make more than {MAX_ACTIONS:,} actions. Use fewer roles.")
    separator = "" if all(len(label) == 1 for labels in lists for label in labels) else "+"
    return [separator.join(choice) for choice in product(*lists)]
