"""Agents with continuous actions as a finite game on their grids, and how fine those must be."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Any, TypeVar

import numpy as np
import sympy as sp

from mads.common.errors import InputError
from mads.models.expressions.constants import to_float
from mads.models.expressions.parsing import symbol
from mads.models.game.game import Exacts, Floats
from mads.models.game.learners import Learner
from mads.models.game.terms import Prior, Term
from mads.models.kinds.domains import DEFAULT_NODES, GRIDS, OTHER, OWN, Grid, PayoffFunction, at_nodes
from mads.models.spec.specification import Specification
from mads.rules import language

AnyModel = TypeVar("AnyModel", bound=Specification)
GRID_TOLERANCE = 1e-8  # on the moments, relative to the interval
_ROUNDS, _TRIALS = 3, 7


def grid_terms(model: Specification, learners: Sequence[Learner]) -> Iterator[Term]:
    """The payoff functions at the nodes, and the priors that take each entropy relative to the grid's weights."""
    for payoff in model.payoff_functions:
        own, *others = (model.position(name, payoff.place) for name in (payoff.agent, *payoff.against))
        nodes = tuple(tuple(_grid_of(name, model.grids, payoff).nodes) for name in (payoff.agent, *payoff.against))
        yield from (Term(own, tuple(others), table) for table in _tables(payoff.formula, nodes, payoff.place))
    for name, grid in model.grids.items():
        if (temperature := temperature_of(learners[model.position(name)], name)) != 0 and not grid.is_circle:
            if temperature.xreplace(model.substitutions).has(sp.zoo, sp.nan):
                raise InputError(f"Agent '{name}' has continuous actions and heeds no rewards. Use beta > 0.")
            if learners[model.position(name)].dynamics.remembers and temperature.has(*model.moving_symbols):
                raise InputError(f"Agent '{name}' has continuous actions, so under its rule the rates cannot vary.")
            yield Prior(model.position(name), (), _exact(np.log(grid.weights)) * temperature)


def temperature_of(learner: Learner, name: str) -> sp.Expr:
    """1/L, for a rule whose fixed points are the densities in proportion to exp(L R)."""
    if (rest := learner.rest) is None or rest.reward != language.reward:
        raise InputError(
            f"Agent '{name}' has continuous actions, but its rule has no form for densities. Use a rule that rests at "
            "logit responses, such as replicator, logit or optimistic."
        )
    return rest.loss / rest.gain


def nodes_needed(model: Specification, learners: Sequence[Learner]) -> int:
    """The coarsest grid that resolves the logit responses which a few rounds of play lead to, from sharp starts."""
    given = model.substitutions
    values = {name: model.substitutions.get(name, sp.S.One) for name in model.moving_symbols} | _starts(model)
    temperatures = {
        agent.name: temperature_of(learner, agent.name).xreplace(given).xreplace(values).xreplace(values)
        for agent, learner in zip(model.agents, learners, strict=True)
        if agent.domain
    }
    formulas = [payoff.formula.xreplace(given).xreplace(values) for payoff in model.payoff_functions]
    if not all(own.is_positive and own.is_number for own in temperatures.values()):
        return DEFAULT_NODES
    formulas = [own.xreplace(dict.fromkeys(own.free_symbols - {OWN, OTHER}, sp.S.Half)) for own in formulas]
    # Against the finest, as two coarse grids may both miss a narrow peak.
    finest = _trial_moments(model, GRIDS[-1] * 3 // 2, formulas, temperatures)
    errors = (np.abs(_trial_moments(model, nodes, formulas, temperatures) - finest).max() for nodes in GRIDS)
    return next((nodes for nodes, error in zip(GRIDS, errors, strict=True) if error < GRID_TOLERANCE), GRIDS[-1])


def with_grid_for(model: AnyModel, ranges: Mapping[str, Sequence[float]]) -> AnyModel:
    """With one grid for all values of some parameters, given by name as (low, high). Other models stay as they are."""
    if not model.grids or model.nodes:
        return model
    needed = [model.resolution]
    for corner in product(*({low, high, (low + high) / 2} for low, high in ranges.values())):
        values = dict(zip(ranges, map(float, corner), strict=True))
        try:
            needed.append(replace(model, parameters={**model.parameters, **values}).resolution)
        except InputError:  # the analysis has its own word on the ends of its ranges
            continue
    return replace(model, nodes=max(needed))


def _starts(model: Specification) -> dict[sp.Symbol, sp.Expr]:
    blocks = (own.mapped(lambda entry: entry.xreplace(model.substitutions)) for own in model.variable_blocks)
    return {symbol(own.name): sum(own.range) / 2 if own.range else own.start for own in blocks}


def _trial_moments(
    model: Specification, nodes: int, formulas: Sequence[sp.Expr], temperatures: Mapping[str, Any]
) -> Floats:
    grids = model.grids_with(nodes)
    tables = [
        at_nodes(formula, own.place, *(_grid_of(name, grids, own).nodes for name in (own.agent, *own.against)))
        for own, formula in zip(model.payoff_functions, formulas, strict=True)
    ]
    scaled = {name: (grid.nodes - grid.nodes.mean()) / grid.weights.sum() for name, grid in grids.items()}
    centres = np.linspace(-0.45, 0.45, _TRIALS)[:, None]
    bumps = {
        n: 2 * np.cos(2 * np.pi * (s - centres)) if grids[n].is_circle else -30 * (s - centres) ** 2
        for n, s in scaled.items()
    }
    x = {name: _normalised(bumps[name], grid) for name, grid in grids.items()}
    for _ in range(_ROUNDS):
        rewards = {name: np.zeros((_TRIALS, nodes)) for name in grids}
        for own, table in zip(model.payoff_functions, tables, strict=True):
            rewards[own.agent] += x[own.against[0]] @ table.T if own.against else table
        x = {name: _normalised(rewards[name] / to_float(temperatures[name]), grid) for name, grid in grids.items()}
    return np.array([x[name] @ wave(2 * np.pi * scaled[name]) for name in grids for wave in (np.cos, np.sin)])


def _normalised(log_densities: Floats, grid: Grid) -> Floats:
    weights = np.exp(log_densities - log_densities.max(axis=-1, keepdims=True)) * grid.weights
    return weights / weights.sum(axis=-1, keepdims=True)


def _grid_of(name: str, grids: Mapping[str, Grid], payoff: PayoffFunction) -> Grid:
    if name not in grids:
        raise InputError(
            f"{payoff.place}: a formula needs agents with an interval or a circle, and '{name}' is none. Use a table; "
            f"a formula may also hold a probability, such as {name}[1]."
        )
    return grids[name]


@lru_cache(32)
def _tables(formula: sp.Expr, nodes: tuple[tuple[float, ...], ...], place: str) -> list[Exacts]:
    """A table for each factor in the parameters. Where those do not part from the actions, each entry is a formula."""
    parts, tangled = defaultdict[sp.Expr, sp.Expr](lambda: sp.S.Zero), sp.S.Zero
    for term in sp.Add.make_args(formula):
        is_parted = term.as_independent(OWN, OTHER, as_Add=False)[1].free_symbols <= {OWN, OTHER}
        for piece in [term] if is_parted else sp.Add.make_args(sp.expand(term, power_exp=False, log=False)):
            factor, shape = piece.as_independent(OWN, OTHER, as_Add=False)
            number, factor = (
                factor.as_independent(*factor.free_symbols, as_Add=False) if factor.free_symbols else (factor, 1)
            )
            if shape.free_symbols <= {OWN, OTHER}:
                parts[factor] += number * shape
            else:
                tangled += piece
    axes = list(map(np.array, nodes))
    tables = [_exact(at_nodes(shape, place, *axes)) * factor for factor, shape in parts.items()]
    if tangled != 0:
        at = np.frompyfunc(lambda *point: tangled.xreplace(dict(zip((OWN, OTHER), point, strict=False))), len(axes), 1)
        tables.append(at(*np.ix_(*map(_exact, axes))))
    return tables


def _exact(numbers: Floats) -> Exacts:
    return np.frompyfunc(lambda number: sp.Rational(*number.as_integer_ratio()), 1, 1)(numbers)
