"""From a model's names to a game's positions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from math import prod
from typing import Any

import numpy as np
import sympy as sp

from mads.common.errors import InputError, suggest
from mads.models.expressions.exact_tables import MAX_TABLE_ENTRIES
from mads.models.expressions.parameters import value_of
from mads.models.expressions.parsing import PAYOFF_NAME, PROBABILITY_NAME, symbol
from mads.models.expressions.positions import is_position, probability
from mads.models.game.game import Exacts, Game
from mads.models.game.learners import Learner, dynamics_in
from mads.models.game.terms import Echo, EchoFormula, Formula, Future, Prior, PriorFormula, Term
from mads.models.kinds import groups, links
from mads.models.kinds.parts import Payoff, Reward
from mads.models.kinds.tasks import task_formulas
from mads.models.spec.densities import grid_terms
from mads.models.spec.specification import Specification
from mads.rules.time import TIMES

WELFARE = "welfare"
MAX_VARYING_ENTRIES = 50_000  # of tables, which each become a term of a compiled formula


def learners_of(model: Specification) -> tuple[Learner, ...]:
    known: dict[Any, Learner] = {}
    for agent in model.agents:
        key = (agent.rule, agent.rates, agent.mutation)
        if key not in known:
            dynamics = dynamics_in(agent.rule or model.rule, model.time, bool(agent.mutation), f"Agent '{agent.name}'")
            matrix = chain(*agent.mutation) if agent.mutation and dynamics.mutates else ()
            known[key] = Learner(dynamics, (*(agent.rate(rate.name) for rate in dynamics.rates), *matrix))
    return tuple(known[agent.rule, agent.rates, agent.mutation] for agent in model.agents)


def stated_game(model: Specification) -> Game:
    """The agents alone. Variables and time are symbols in it, as parameters are."""
    expanded: dict[Any, Exacts] = {}
    learners, sizes = learners_of(model), tuple(len(agent.actions) for agent in model.agents)
    terms = (*(_term(model, payoff, expanded) for payoff in model.payoffs), *grid_terms(model, learners))
    formulas = reward_formulas(model) + task_formulas(model.agents, model.tasks)
    if model.states:
        futures = ((symbol(f"future {agent} {action}") for action in range(n)) for agent, n in enumerate(sizes))
        formulas += tuple(Future(agent, tuple(symbols)) for agent, symbols in enumerate(futures))
    game = Game(
        sizes,
        learners,
        terms,
        formulas,
        chain=model.states.chain if model.states else None,
        stated_time=TIMES[model.time],
    )
    definitions = moving_definitions(model)
    if definitions:
        game = game.mapped(lambda entry: entry.xreplace(definitions))
        return game.with_formulas(lambda formula: formula.xreplace(definitions))
    return game


def whole_game(model: Specification, stated: Game, changes: Sequence[sp.Expr]) -> Game:
    """With a block for each variable. An entry of a table that depends on the state moves into a formula."""
    blocks = model.variable_blocks
    if not (blocks or model.payoff_functions):
        return stated
    shell = replace(stated, sizes=stated.sizes + (1,) * len(blocks), variables=blocks)
    values = {symbol(name): value for name, value in shell.variable_values.items()}
    by_position = cache(lambda entry: with_probabilities(model, entry, "Payoffs").xreplace(values))
    terms, formulas = _parted(shell, by_position)
    stated = stated.with_formulas(lambda formula: formula.xreplace(values))
    learners = stated.by_agent(lambda learner: learner.mapped(lambda rate: rate.xreplace(values)))
    variables = [
        block if block.is_clock else block.with_change(changes[block.number].xreplace(values)) for block in blocks
    ]
    formulas = [*stated.formulas, *formulas]
    return replace(shell, learners=tuple(learners), terms=terms, formulas=tuple(formulas), variables=tuple(variables))


def moving_definitions(model: Specification) -> dict[sp.Symbol, sp.Expr]:
    """Each parameter that depends on variables or on time, written out until it names no other such parameter."""
    moving = {symbol(name): value for name, value in model.parameters.items() if symbol(name) in model.moving_symbols}
    while any(value is not None and value.has(*moving) for value in moving.values()):
        moving = {name: value.xreplace(moving) for name, value in moving.items()}
    return moving


def payoff_symbols(expression: sp.Expr) -> dict[sp.Symbol, str]:
    """Each `payoff(X)`, with the agent's name."""
    matches = {name: PAYOFF_NAME.fullmatch(name.name) for name in expression.free_symbols}
    return {name: match[1].strip("'\"") for name, match in matches.items() if match}


def with_outcomes(model: Specification, stated: Game, expression: sp.Expr, place: str) -> sp.Expr:
    """With probabilities, payoffs and the welfare in the state symbols. Variables keep their names."""
    asked = payoff_symbols(expression)
    has_welfare = expression.has(symbol(WELFARE)) and WELFARE not in {*model.parameters, *model.variable_names}
    if asked or has_welfare:
        if model.states:
            raise InputError(f"{place}: a model with states has no formula for payoffs. Use probabilities.")
        game = stated.without_priors()
        outcomes = {}
        if asked:
            earned = game.rewards(game.state_symbols) * game.state_symbols
            for name, agent in asked.items():
                outcomes[name] = sp.Add(*earned[game.slices[model.position(agent, place)]])
        if has_welfare:
            outcomes[symbol(WELFARE)] = sp.Add(*game.for_welfare.rewards(game.state_symbols) * game.state_symbols)
        expression = expression.xreplace(outcomes)
    return with_probabilities(model, expression.xreplace(moving_definitions(model)), place)


def with_probabilities(model: Specification, expression: sp.Expr, place: str) -> sp.Expr:
    """With each `Agent[action]` replaced by its `probability` symbol."""
    replacements = {}
    for name in expression.free_symbols:
        match = PROBABILITY_NAME.fullmatch(name.name)
        if match and not is_position(name):
            chances, label = _chances(model, match[1], place), match[2].strip("'\"")
            if label not in chances:
                raise InputError(f"{place}: '{match[1]}' has no action '{label}'. {suggest(label, chances)}")
            replacements[name] = chances[label]
    return expression.xreplace(replacements)


def reward_formulas(model: Specification) -> tuple[Formula, ...]:
    """The `rewards` by position."""
    places = {formula: reward.place for reward in model.rewards for formula in reward.formulas}
    by_position = cache(lambda formula: with_probabilities(model, formula, places[formula]))
    formulas = []
    for reward in model.rewards:
        position, role = model.locate(reward.agent, reward.place)
        count = len(model.actions_of(reward.agent))
        if len(reward.formulas) != count:
            raise InputError(f"{reward.place}: {len(reward.formulas)} formulas for {count} actions. Give one each.")
        rewards = list(map(by_position, reward.formulas)) if reward.group is None else _in_groups(model, reward)
        choices = model.agents[position].role_choices(role)
        formulas.append(Formula(position, tuple(rewards[choice] for choice in choices)))
    return tuple(formulas)


def _in_groups(model: Specification, reward: Reward) -> list[sp.Expr]:
    size, chances = value_of(reward.group, model.substitutions, reward.place), _chances(model, reward.agent, "")
    expected = (groups.expectation(formula, size, chances, reward.place) for formula in reward.formulas)
    return [with_probabilities(model, formula, reward.place) for formula in expected]


def _chances(model: Specification, name: str, place: str) -> dict[str, sp.Expr]:
    """The probability of each action of an agent or a role."""
    if name == "count" and name not in model.names:
        raise InputError(f"{place}: count[...] needs the size of the group. Add it to the section, as group = 5.")
    position, role = model.locate(name, place)
    if model.agents[position].domain:
        raise InputError(f"{place}: '{name}' has continuous actions, so a single one has no probability.")
    actions = model.actions_of(name)
    terms: dict[str, list[sp.Expr]] = {action: [] for action in actions}
    for index, choice in enumerate(model.agents[position].role_choices(role), model.offsets[position]):
        terms[actions[choice]].append(probability(index))
    return {action: sp.Add(*chances) for action, chances in terms.items()}


def _term(model: Specification, payoff: Payoff, expanded: dict[Any, Exacts]) -> Term:
    names = (payoff.agent, *payoff.against)
    axes = [model.locate(name, payoff.place) for name in names]
    for name in filter(model.densities.__contains__, names):
        raise InputError(f"{payoff.place}: '{name}' has continuous actions, so a table does not fit. Give a formula.")
    payoff.check_shape([len(model.agents[position].role_actions(role)) for position, role in axes])
    choices = tuple(model.agents[p].role_choices(r) for p, r in axes) if any(role for _, role in axes) else ()
    key = (id(payoff.table), choices)
    if key not in expanded:
        if prod(map(len, choices)) > MAX_TABLE_ENTRIES:
            raise InputError(f"{payoff.place}: the roles make over {MAX_TABLE_ENTRIES:,} entries. Use fewer roles.")
        expanded[key] = np.asarray(payoff.table[np.ix_(*choices)])
    kind = Echo if links.is_echo(payoff) else Term
    return kind(axes[0][0], tuple(position for position, _ in axes[1:]), expanded[key])


def _parted(game: Game, by_position: Callable[[sp.Expr], sp.Expr]) -> tuple[tuple[Term, ...], list[Formula]]:
    """The tables without their entries that depend on the state, and the formulas that hold those."""
    parts: dict[int, tuple[Exacts, dict[Any, sp.Expr]]] = {}
    for table in {id(term.table): term.table for term in game.terms}.values():
        placed = {index: by_position(entry) for index, entry in np.ndenumerate(table) if not entry.is_Rational}
        moving = {index: entry for index, entry in placed.items() if entry != table[index]}
        still = np.array(table, dtype=object) if moving else table
        for index in moving:
            still[index] = sp.S.Zero
        parts[id(table)] = still, moving
    count = sum(len(parts[id(term.table)][1]) for term in game.terms)
    if count > MAX_VARYING_ENTRIES:
        raise InputError(
            f"{count:,} payoffs depend on variables or time, and the limit is {MAX_VARYING_ENTRIES:,}. Use fewer "
            "agents or actions, or let a rate vary instead."
        )
    terms, formulas = [], []
    for term in game.terms:
        still, moving = parts[id(term.table)]
        if not moving or any(still.flat):
            terms.append(type(term)(term.agent, term.against, still))
        if moving:
            kind = {Prior: PriorFormula, Echo: EchoFormula}.get(type(term), Formula)
            formulas.append(kind(term.agent, _contracted(game, term, moving)))
    return tuple(terms), formulas


def _contracted(game: Game, term: Term, entries: Mapping[Any, sp.Expr]) -> tuple[sp.Expr, ...]:
    sums: list[list[sp.Expr]] = [[] for _ in term.table]
    for (row, *theirs), entry in entries.items():
        chances = (
            probability(game.offsets[other] + action) for other, action in zip(term.against, theirs, strict=True)
        )
        sums[row].append(sp.Mul(entry, *chances))
    return tuple(sp.Add(*terms) for terms in sums)
