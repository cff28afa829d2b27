"""A model: agents, their rewards and the values of the parameters."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp

from mads.common.errors import InputError, suggest
from mads.common.floats import Rounding
from mads.common.frozen import FrozenMapping
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.models.expressions.assumptions import Assumption
from mads.models.expressions.computed import rounding_of
from mads.models.expressions.domain import delicate_parts, without_domain
from mads.models.expressions.exact_tables import table_rounding
from mads.models.expressions.parameters import exact_values, resolve, value_of, value_with_domain
from mads.models.expressions.parsing import exact, symbol
from mads.models.game.game import Game
from mads.models.game.learners import Learner, as_rule
from mads.models.grids.placement import Placement
from mads.models.spec import checks, comparing, densities, lowering, rewriting, settings, usage
from mads.models.spec.description import as_frame, as_json
from mads.models.spec.letters import checked_letters
from mads.models.spec.specification import Specification
from mads.rules.rule import known_rates

if TYPE_CHECKING:
    import pandas

_PARTS = ("agents", "payoffs", "rewards", "tasks", "variables", "payoff_functions")


@dataclass(frozen=True, eq=False, repr=False)
class Model(Specification, Result):
    """Agents who learn from payoff tables, reward formulas and tasks, whose rewards add up.

    agents             who learns, and from which actions
    payoffs            tables of rewards
    parameters         symbols in derivations, and these values in computations. None leaves one without a value
    title              for reports
    time               "continuous" for a flow, or "discrete" for a map
    rewards, tasks     rewards as formulas, and for serving tasks
    rule               a learning rule's name or a formula, for the agents that have none of their own
    variables          numbers with equations of their own
    payoff_functions   the rewards of agents with continuous actions
    nodes              the number of points in those agents' grids; by default as many as the parameters need
    states             those of `markov_game` and `repeated_game`
    learning           rates by name, as {"alpha": 0}, for the agents that do not state them. They are no parameters
    definitions        names for expressions, which are written out wherever they stand
    assume             what holds for the parameters, as ["V, C > 0", "0 < alpha < 1"]
    letters            by agent, the letter of its first action's probability in printed formulas, as {"Firm": "q"}
    domain             formulas that must be defined at a fixed point. It gains what cancels, as in "sqrt(v)^2"

    >>> from mads import Agent, Payoff
    >>> model = Model([Agent("X", 2)], [Payoff("X", [], ["r", 0])], {"r": 0.1, "alpha": 1})
    >>> model.with_parameters(r="1/3").values["r"]
    1/3
    """

    # For each parameter that was given as a computed float: its exact value, and how it came to that.
    _from_floats: Mapping[str, tuple[sp.Expr, Rounding]] = field(default_factory=dict, kw_only=True)
    # The rates that the model does not state, and that are among its parameters only by their defaults.
    default_rates: frozenset[str] = field(default=frozenset(), kw_only=True)
    status = Status.exact
    method = "as given"
    described_in = "mads.present.text.model"

    def __post_init__(self) -> None:
        self._set(**{part: tuple(getattr(self, part)) for part in _PARTS}, rule=as_rule(self.rule, "The model"))
        self._take_settings()
        checks.check_agents(self)
        self._make_parameters_exact()
        self._set(domain=tuple(exact(part, "The domain") for part in self.domain))
        self._write_out_definitions()
        self._set(**rewriting.with_domain_apart(self))
        self._set(**rewriting.without_probabilities_in_tables(self))
        self._give_agents_their_rates()
        defaults = usage.checked_defaults(self)
        stated_by_default = self.default_rates.intersection(self.parameters).union(defaults)
        self._set(parameters=FrozenMapping({**self.parameters, **defaults}), default_rates=stated_by_default)
        self._set(letters=FrozenMapping(checked_letters(self)))
        checks.check_variables(self)
        comparing.check_comparisons(self)
        comparing.check_assumptions(self)
        densities.check_payoff_functions(self)
        if any(agent.domain for agent in self.agents):
            self._choose_grids()
        else:
            self._set(placement=None)
        checks.check_values(self)
        checks.check_learners(self, self.stated, lambda: self.evaluated)
        if not self.is_plain:
            self.game  # noqa: B018  (it refuses what cannot be lowered)

    def __repr__(self) -> str:
        return f"<Model {self.title!r}: {len(self.agents)} agents, dimension {self.game.dimension}>"

    @cached_property
    def changes(self) -> tuple[sp.Expr, ...]:
        """Those of the variables, in the state symbols and the variables' names."""
        return tuple(
            lowering.with_outcomes(self, self.stated, variable.change, variable.place) for variable in self.variables
        )

    @cached_property
    def assumptions(self) -> tuple[Assumption, ...]:
        """Those of `assume`, one comparison each."""
        return comparing.assumptions_of(self)

    @property
    def is_in_symbols(self) -> bool:
        """Whether it is stated as an applied paper states one: with symbols, assumptions or letters."""
        return bool(not self.is_numeric or self.assume or self.letters)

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
        return lowering.whole_game(self, self.stated, self.changes)

    @cached_property
    def evaluated(self) -> Game:
        """The model by position, with exact numbers."""
        checks.check_no_value_is_missing(self)
        return self.partly_evaluated

    @cached_property
    def partly_evaluated(self) -> Game:
        """The same, in which parameters without values are symbols."""
        settled = comparing.with_comparisons_settled(self)
        game = self.game if settled is self else _lowered(settled)
        game = game.mapped(lambda entry: entry if entry.is_Rational else value_of(entry, self.substitutions, "Payoffs"))
        learners = tuple(game.by_agent(Learner.simplified))
        constants = {name: value for name, value in self.substitutions.items() if name not in self.moving_symbols}
        return replace(game, learners=learners, constants=constants).regularised()

    def with_parameters(self, /, **values: Any) -> "Model":
        """A copy with other values. Parameters that are defined by these follow them. See `load` for the keywords."""
        if not values:
            return self
        statements, values = settings.split_statements(values)
        changes = settings.split_settings(self.agents, values, self.parameters)
        values = changes.pop("parameters")
        parameters, learning = dict(self.parameters), dict(self.learning)
        new_rates = settings.exact_learning(statements.get("learning", {}))
        if new_rates:
            changes["agents"] = [agent.with_rates(new_rates) for agent in changes["agents"]]
            learning |= new_rates
            parameters = self._parameters_beside(new_rates)
        # A rate of [learning] whose name is free becomes a parameter once it is set or varied.
        for rate in (learning.keys() & values.keys()) - {*parameters, *self.variable_names, *self.definitions}:
            changes["agents"] = [
                agent.with_rates({rate: rate}) if agent.rate(rate) == learning[rate] else agent
                for agent in changes["agents"]
            ]
            learning[rate] = symbol(rate)
        agents_rates = settings.names_of_agents_rates(values.keys() - parameters.keys())
        changes["agents"] = settings.with_rates_named(changes["agents"], agents_rates)
        self._check_settable(values, Specification(changes["agents"], rule=changes.get("rule", self.rule)))
        definitions = {**self.definitions}
        for name, value in statements.get("definitions", {}).items():
            if name not in parameters or parameters.pop(name) is not None:
                raise InputError(
                    f"Definition '{name}': a model that is built can define only its symbols without values."
                )
            definitions[name] = value
        return replace(
            self,
            **changes,
            parameters=parameters | values,
            learning=learning,
            definitions=definitions,
            assume=(*self.assume, *statements.get("assume", ())),
            letters={**self.letters, **statements.get("letters", {})},
            default_rates=self.default_rates.difference(values),
        )

    def on_grid(self, nodes: int) -> "Model":
        """With this many nodes for continuous actions, whatever the parameters become."""
        return replace(self, nodes=nodes)

    def placed(self, placement: Placement) -> "Model":
        """With these grids, whatever the parameters become."""
        held = replace(placement, is_held=True)
        if held.grids != dict(self.grids):
            return replace(self, placement=held)
        same = copy(self)  # which keeps the lowered game
        same._set(placement=held)
        return same

    def for_ranges(self, ranges: Mapping[str, Sequence[float]]) -> "Model":
        """A model whose state means the same for all values of some parameters, given by name as (low, high)."""
        if not (self.placement and ranges):
            return self
        return self.placed(densities.placement_over(self, self.stated.learners, ranges))

    def refuse_time(self, wanted: str) -> None:
        if self.depends_on_time:
            raise InputError(
                f"The model depends on the time t, so it has no {wanted}. `mads simulate` and `mads lyapunov` follow "
                "its orbits. To stop the clock, add a parameter named t."
            )

    @cached_property
    def delicate_parts(self) -> set[sp.Expr]:
        """The quotients, roots and logarithms of the state as they were typed, some of which the `game` has lost."""
        parts = delicate_parts(*self.domain)
        if self.variables:
            typed, pending = set(), {entry for _, entry in self.entries()}
            while pending:  # through the parameters that the entries name, and those that these name
                typed |= delicate_parts(*pending)
                names = {name.name for entry in pending for name in entry.free_symbols & self.moving_symbols}
                pending = {self.parameters[name] for name in names if name in self.parameters}
            parts |= {part for part in typed if not part.free_symbols.isdisjoint(self.moving_symbols)}
        return {part for part in parts if rewriting.is_of_the_state(self, part)}

    def in_state_symbols(self, expression: sp.Expr, place: str) -> sp.Expr:
        """With `probability` symbols for each `Agent[action]`, variable, `payoff(Agent)` and the `welfare`."""
        values = {symbol(name): value for name, value in self.game.variable_values.items()}
        expression = value_of(expression, resolve(self.definitions), place) if self.definitions else expression
        expression = without_domain(expression)
        return lowering.with_outcomes(self, self.stated, expression, place).xreplace(values)

    def provenance(self, seed: int | None = None, **tolerances: float) -> Provenance:
        values = {name: None if value.free_symbols else float(value) for name, value in self.values.items()}
        return Provenance(values, tolerances | self.rounding.tolerances(), seed)

    def as_record(self) -> dict[str, Any]:
        return {**self.provenance().as_record(), "status": self.status, "method": self.method, **as_json(self)}

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each entry of each payoff table. `against` and `their_actions` are tuples, in the same order."""
        return as_frame(self)

    def _set(self, **fields: Any) -> None:
        """While the model is being built. After that it is frozen."""
        vars(self).update(fields)

    def _take_settings(self) -> None:
        """The builders pass on all their keywords as parameters, `rule` and `learning` among them."""
        statements, parameters = settings.split_statements(self.parameters)
        assume = [self.assume] if isinstance(self.assume, str) else self.assume
        self._set(
            parameters=parameters,
            learning=settings.exact_learning(self.learning) | settings.exact_learning(statements.get("learning", {})),
            definitions={**self.definitions, **statements.get("definitions", {})},
            assume=(*assume, *statements.get("assume", ())),
            letters={**self.letters, **statements.get("letters", {})},
        )
        if any(settings.is_setting(name, value, parameters, self.agents) for name, value in parameters.items()):
            self._set(**settings.split_settings(self.agents, parameters, usage.names_in_use(self)))

    def _make_parameters_exact(self) -> None:
        parameters = exact_values(self.parameters)
        from_floats = {name: made for name, made in self._from_floats.items() if made[0] == parameters.get(name)}
        for name, value in self.parameters.items():
            rounding = rounding_of([value])
            if any(rounding):
                from_floats[name] = parameters[name], rounding
        self._set(parameters=parameters, _from_floats=from_floats)

    def _write_out_definitions(self) -> None:
        self._set(definitions=FrozenMapping(exact_values(self.definitions, "Definition")))
        if not self.definitions:
            return
        checks.check_definitions(self)
        meanings = resolve(self.definitions, "Definition", keeps_domain=True)

        def written_out(entry: sp.Expr) -> sp.Expr:
            if entry.free_symbols.isdisjoint(meanings):
                return entry
            return value_with_domain(entry, meanings, "With the definitions")

        parameters = {name: None if value is None else written_out(value) for name, value in self.parameters.items()}
        self._set(**rewriting.rewritten(self, written_out), parameters=parameters)

    def _give_agents_their_rates(self) -> None:
        """A parameter such as alpha_X, unless the game uses it, comes before `learning`."""
        agents = self.agents
        agents_rates = settings.names_of_agents_rates(self.parameters)
        if agents_rates:
            agents = settings.with_rates_named(agents, agents_rates - self._names_taken())
        if self.learning:
            agents = tuple(agent.with_rates({**self.learning, **dict(agent.rates)}) for agent in agents)
        self._set(agents=agents, learning=FrozenMapping(self.learning))

    def _names_taken(self) -> set[str]:
        return {*usage.names_in_use(self), *usage.names_in_the_game(self)}

    def _parameters_beside(self, rates: Mapping[str, sp.Expr]) -> dict[str, Any]:
        """Without those that served only as these rates."""
        values = [*rates.values(), *filter(None, self.parameters.values()), *self.definitions.values()]
        needed = {*usage.names_in_the_game(self), *(name.name for value in values for name in value.free_symbols)}
        return {name: value for name, value in self.parameters.items() if name not in rates or name in needed}

    def _check_settable(self, values: Mapping[str, Any], learners: Specification) -> None:
        """Refuse a name whose value would change nothing. `learners` has the agents and the rule after the change."""
        rates = usage.rates_of(learners)
        kinds = {(agent.rule, agent.rates): agent for agent in learners.agents}.values()
        in_rates = {name.name for agent in kinds for rate in rates for name in agent.rate(rate).free_symbols}
        for name in values:
            if name in self.variable_names:
                raise InputError(f"'{name}' is a variable, and no parameter. Set its start, as --start {name}=0.5.")
            if name in self.definitions:
                raise InputError(f"'{name}' is a definition, and no parameter. Set the parameters that it is made of.")
            if name in in_rates:
                continue
            if name in rates and name not in self.parameters:
                raise InputError(f"Setting {name} would change nothing, as every agent has its own. Change theirs.")
            stem = name.partition("_")[0]
            if stem in known_rates() and stem not in rates and not self._has_other_use(name):
                raise InputError(f"Setting {name} would change nothing, as the model's rule has no such rate.")
            if name not in self.parameters:
                raise InputError(f"The model has no parameter '{name}'. {suggest(name, self.parameters)}")

    def _has_other_use(self, name: str) -> bool:
        in_parameters = any(value.has(symbol(name)) for value in filter(None, self.parameters.values()))
        return in_parameters or name in usage.names_in_the_game(self)

    def _choose_grids(self) -> None:
        if self.nodes is not None:
            self._set(nodes=checks.checked_nodes(self.nodes))
        self._set(placement=densities.placement_of(self, lowering.learners_of(self)))
        agents = (agent.with_nodes(self.grids[agent.name].nodes) if agent.domain else agent for agent in self.agents)
        self._set(agents=tuple(agents))


def _lowered(model: Specification) -> Game:
    stated = lowering.stated_game(model)
    changes = [lowering.with_outcomes(model, stated, variable.change, variable.place) for variable in model.variables]
    return lowering.whole_game(model, stated, changes)
