"""A model: agents, their rewards and the values of the parameters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import sympy as sp

from mads.common.documents.document import Block
from mads.common.errors import InputError, suggest
from mads.common.floats import Rounding
from mads.common.frozen import FrozenMapping
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.models.expressions import parameters as parameter_rules
from mads.models.expressions.computed import rounding_of
from mads.models.expressions.constants import sign
from mads.models.expressions.exact_tables import table_rounding
from mads.models.expressions.parsing import exact, symbol
from mads.models.game.game import Game
from mads.models.game.learners import Learner, as_rule
from mads.models.game.terms import VariableBlock
from mads.models.kinds import densities
from mads.models.kinds.domains import DEFAULT_NODES, Grid, PayoffFunction
from mads.models.kinds.states import States
from mads.models.kinds.variables import CLOCK, Variable
from mads.models.spec import checks, lowering
from mads.models.spec.parts import Agent, Payoff, Reward, Task
from mads.models.spec.settings import may_be_setting, split_settings
from mads.models.spec.usage import names_in_use, pays_by
from mads.rules.rule import DEFAULT, Rule, known_rates

if TYPE_CHECKING:
    import pandas

MAX_AGENTS = 1_000_000
_PARTS = ("agents", "payoffs", "rewards", "tasks", "variables", "payoff_functions")
START_TOLERANCE = 1e-9  # on the sum of a start; room for floats such as 1/3


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """Agents who learn from payoff tables, reward formulas and tasks, whose rewards add up.

    A parameter is a symbol in derivations and takes its value in computations. The value None leaves it a symbol.
    `rule` is a learning rule's name or a formula, for the agents that have none of their own. `variables` have
    equations of their own. `payoff_functions` pay the agents with continuous actions, whose grids have `nodes` points
    if that is given, and otherwise as many as the parameters need.
    `states` come from `markov_game` and `repeated_game`.

    >>> model = Model([Agent("X", 2)], [Payoff("X", [], ["r", 0])], {"r": 0.1, "alpha": 1})
    >>> model.with_parameters(r="1/3").values["r"]
    1/3
    """

    agents: Sequence[Agent]
    payoffs: Sequence[Payoff] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    title: str = ""
    time: Literal["continuous", "discrete"] = "continuous"
    rewards: Sequence[Reward] = ()
    tasks: Sequence[Task] = ()
    rule: Any = DEFAULT
    variables: Sequence[Variable] = ()
    payoff_functions: Sequence[PayoffFunction] = ()
    nodes: int | None = None
    states: States | None = None
    resolution: int = field(default=DEFAULT_NODES, kw_only=True)  # the number of nodes in use
    # For each parameter that was given as a computed float: its exact value, and how it came to that.
    _from_floats: Mapping[str, tuple[sp.Expr, Rounding]] = field(default_factory=dict, kw_only=True)
    status = Status.exact
    method = "as given"

    def __post_init__(self) -> None:
        vars(self).update({part: tuple(getattr(self, part)) for part in _PARTS})
        vars(self).update(rule=as_rule(self.rule, "The model"))
        if any(map(may_be_setting, self.parameters)):
            vars(self).update(split_settings(self.agents, self.parameters, names_in_use(self)))
        if self.time not in ("continuous", "discrete"):
            raise InputError(f'time = "{self.time}" is unknown. Use "continuous" or "discrete".')
        if not 1 <= len(self.agents) <= MAX_AGENTS:
            raise InputError(f"The model has {len(self.agents)} agents. Give it 1 to {MAX_AGENTS:,}, as [agents.X].")
        if len(self._positions) < len(self.agents):
            raise InputError(f"Two agents are named '{Counter(self.names).most_common(1)[0][0]}'. Rename one.")
        rates, moving = _rates_of(self.agents, self.rule), {*self.variable_names, CLOCK}
        defined = parameter_rules.definitions(self.parameters, names_in_use(self), rates, moving)
        from_floats = {name: made for name, made in self._from_floats.items() if made[0] == defined.get(name)}
        for name, value in self.parameters.items():
            if any(rounding := rounding_of([value])):
                from_floats[name] = defined[name], rounding
        vars(self).update(parameters=FrozenMapping(defined), _from_floats=from_floats)
        checks.check_variables(self)
        if any(agent.domain for agent in self.agents):
            self._choose_grids()
        checks.check_values(self)

    def __repr__(self) -> str:
        return f"<Model {self.title!r}: {len(self.agents)} agents, dimension {self.game.dimension}>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(agent.name for agent in self.agents)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The name of each entry of the flat state, such as `X[R]`. A variable's two are `n[high]` and `n[low]`."""
        own = (f"{agent.name}[{action}]" for agent in self.agents for action in agent.actions)
        return (*own, *(f"{block.name}[{end}]" for block in self.variable_blocks for end in ("high", "low")))

    @cached_property
    def offsets(self) -> list[int]:
        """Where each agent's actions start in the flat state, and where the last one's end."""
        return np.cumsum([0, *(len(agent.actions) for agent in self.agents)]).tolist()

    @cached_property
    def variable_names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def depends_on_time(self) -> bool:
        if CLOCK in self.parameters or CLOCK in self.variable_names:
            return False
        return CLOCK in names_in_use(self) or any(
            own.has(symbol(CLOCK)) for own in filter(None, self.parameters.values())
        )

    @cached_property
    def variable_blocks(self) -> tuple[VariableBlock, ...]:
        clock = [VariableBlock(CLOCK, sp.S.Zero, is_clock=True)] * self.depends_on_time
        return (*(variable.block for variable in self.variables), *clock)

    @cached_property
    def moving_symbols(self) -> frozenset[sp.Symbol]:
        """The variables, the time, and the parameters that depend on those."""
        own = frozenset(symbol(block.name) for block in self.variable_blocks)
        return own.union(name for name, value in self.substitutions.items() if not own.isdisjoint(value.free_symbols))

    @cached_property
    def changes(self) -> tuple[sp.Expr, ...]:
        """Those of the variables, in the state symbols and the variables' names."""
        return tuple(lowering.with_outcomes(self, variable.change, variable.place) for variable in self.variables)

    @cached_property
    def grids(self) -> Mapping[str, Grid]:
        """For each agent with continuous actions, the nodes that are its actions, and their weights."""
        return FrozenMapping(densities.grids_of(self, self.resolution))

    @property
    def is_plain(self) -> bool:
        """Whether the state is nothing but one strategy for each agent, over listed actions."""
        return not (self.variable_blocks or self.states or self.grids)

    @cached_property
    def substitutions(self) -> Mapping[sp.Symbol, sp.Expr]:
        return FrozenMapping(parameter_rules.resolve(self.parameters))

    @property
    def values(self) -> dict[str, sp.Expr]:
        """The exact value of each parameter, by name."""
        return {name.name: value for name, value in self.substitutions.items()}

    @property
    def is_numeric(self) -> bool:
        return all(value is not None for value in self.parameters.values())

    @cached_property
    def rounding(self) -> Rounding:
        """What became of computed floats. A verdict that `rounding.uncertainty` could overturn is not exact."""
        in_parts = [agent.rounding for agent in self.agents] + [task.rounding for task in self.tasks]
        in_tables = [table_rounding(payoff.table) for payoff in self.payoffs]
        return Rounding.worst({*in_parts, *in_tables, *(rounding for _, rounding in self._from_floats.values())})

    @cached_property
    def stated(self) -> Game:
        """The agents by position. Parameters, variables and time are symbols."""
        return lowering.stated_game(self)

    @cached_property
    def game(self) -> Game:
        """The whole model by position, with its parameters as symbols."""
        return lowering.whole_game(self)

    @cached_property
    def evaluated(self) -> Game:
        """The model by position, with exact numbers."""
        if missing := [name for name, value in self.parameters.items() if value is None]:
            raise InputError(
                f"A computation needs values for {', '.join(missing[:8])}. Call with_parameters({missing[0]}=...)."
            )
        return self.partly_evaluated

    @cached_property
    def partly_evaluated(self) -> Game:
        """The same, in which parameters without values are symbols."""
        game = self.game.mapped(lambda entry: parameter_rules.value_of(entry, self.substitutions, "Payoffs"))
        learners = tuple(game.by_agent(Learner.simplified))
        constants = {name: value for name, value in self.substitutions.items() if name not in self.moving_symbols}
        return replace(game, learners=learners, constants=constants).regularised()

    def with_parameters(self, /, **values: Any) -> "Model":
        """A copy with other values. Parameters that are defined by these follow them. See `load` for the keywords."""
        if not values:
            return self
        changes = split_settings(self.agents, values, self.parameters)
        agents, rule = changes["agents"], changes.get("rule", self.rule)
        rates = _rates_of(agents, rule)
        kinds = {(agent.rule or rule, agent.rates): agent for agent in agents}.values()
        in_rates = {own.name for agent in kinds for rate in rates for own in agent.rate(rate).free_symbols}
        for name in changes["parameters"].keys() - in_rates.difference(self.variable_names):
            if name in self.variable_names:
                raise InputError(f"'{name}' is a variable, and no parameter. Set its start, as --start {name}=0.5.")
            if name in rates and name not in self.parameters:
                raise InputError(f"Setting {name} would change nothing, as every agent has its own. Change theirs.")
            if (stem := name.partition("_")[0]) in known_rates() and stem not in rates and not pays_by(self, name):
                raise InputError(f"Setting {name} would change nothing, as the model's rule has no such rate.")
            if name not in self.parameters:
                raise InputError(f"The model has no parameter '{name}'. {suggest(name, self.parameters)}")
        changes["parameters"] = {**self.parameters, **changes["parameters"]}
        return replace(self, **changes)

    def on_grid(self, nodes: int) -> "Model":
        """With this many nodes for continuous actions, whatever the parameters become."""
        return replace(self, nodes=nodes)

    def refuse_time(self, wanted: str) -> None:
        if self.depends_on_time:
            raise InputError(
                f"The model depends on the time t, so it has no {wanted}. `mads simulate` and `mads lyapunov` follow "
                "its orbits. To stop the clock, add a parameter named t."
            )

    def position(self, name: str, place: str = "") -> int:
        """Where an agent stands in `agents`."""
        if name not in self._positions:
            subject = f"{place}: there is" if place else "The model has"
            raise InputError(f"{subject} no agent '{name}'. {suggest(str(name), self.names)}")
        return self._positions[name]

    def locate(self, name: str, place: str = "") -> tuple[int, str | None]:
        """The position of an agent, and the role if the name is one such as "X.coin"."""
        if name in self._positions:
            return self._positions[name], None
        owner, _, role = str(name).rpartition(".")
        if owner in self._positions and role in dict(self.agents[self._positions[owner]].roles):
            return self._positions[owner], role
        known = [*self.names, *(f"{agent.name}.{role}" for agent in self.agents for role, _ in agent.roles)]
        raise InputError(f"{place}: there is no agent or role '{name}'. {suggest(str(name), known)}")

    def actions_of(self, name: str, place: str = "") -> tuple[str, ...]:
        """The actions of an agent or a role."""
        position, role = self.locate(name, place)
        return self.agents[position].role_actions(role)

    def in_state_symbols(self, expression: sp.Expr, place: str) -> sp.Expr:
        """With `probability` symbols for each `Agent[action]`, variable, `payoff(Agent)` and the `welfare`."""
        values = {symbol(name): value for name, value in self.game.variable_values.items()}
        return lowering.with_outcomes(self, expression, place).xreplace(values)

    def exact_start(self, agent: Agent, given: Sequence[Any] | None = None) -> tuple[sp.Expr, ...] | None:
        """An agent's start, or the one given in its place, as checked exact numbers."""
        place = f"Agent '{agent.name}', start"
        entries = agent.start if given is None else Agent(agent.name, agent.actions, start=given).start
        if entries is None:
            return None
        start = tuple(parameter_rules.value_of(exact(entry, place), self.substitutions, place) for entry in entries)
        if unknown := sorted(name.name for entry in start for name in entry.free_symbols):
            raise InputError(f"{place}: '{unknown[0]}' has no value. Use numbers, or parameters that have values.")
        if -1 in map(sign, start):
            raise InputError(f"{place} has the negative entry {float(min(start)):g}. Give probabilities.")
        if abs((total := float(sum(start))) - 1) > START_TOLERANCE:
            raise InputError(f'{place} sums to {total:.12g}, not to 1. Rescale it; fractions such as "1/3" are exact.')
        return start

    def provenance(self, seed: int | None = None, **tolerances: float) -> Provenance:
        values = {name: None if value.free_symbols else float(value) for name, value in self.values.items()}
        return Provenance(values, tolerances | self.rounding.tolerances(), seed)

    def as_record(self) -> dict[str, Any]:
        from mads.models.spec.description import as_json

        return {**self.provenance().as_record(), "status": self.status, "method": self.method, **as_json(self)}

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each entry of each payoff table. `against` and `their_actions` are tuples, in the same order."""
        from mads.models.spec.description import as_frame

        return as_frame(self)

    def blocks(self) -> list[Block]:
        from mads.models.spec.description import describe

        return describe(self)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def _choose_grids(self) -> None:
        if self.nodes is not None:
            vars(self).update(dict.fromkeys(("nodes", "resolution"), checks.checked_nodes(self.nodes)))
        elif self.is_numeric:
            vars(self).update(resolution=densities.nodes_needed(self, lowering.learners_of(self)))
        agents = (agent.with_nodes(self.grids[agent.name].nodes) if agent.domain else agent for agent in self.agents)
        vars(self).update(agents=tuple(agents))


def _rates_of(agents: Sequence[Agent], rule: Rule) -> set[str]:
    return {rate.name for each in {agent.rule or rule for agent in agents} for rate in each.parameters}
