"""Reward formulas that are polynomials, rewritten as payoff tables, to which the exact and interval methods apply."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from math import prod
from typing import Any

import numpy as np
import sympy as sp

from mads.models.expressions.constants import substituted
from mads.models.game.faces import regularised
from mads.models.game.game import AnyGame, Exacts, Game
from mads.models.game.terms import Term
from mads.rules.calculus import is_rational

# A monomial of degree d makes a table with d + 1 axes, so these keep the tables quick to build and to search.
_MAX_SIZE = 60  # actions
_MAX_DEGREE = 6
_MAX_ENTRIES = 20_000


def tabulated(game: AnyGame) -> AnyGame:
    """The same game without formulas, or the game itself if it is large or its formulas are no polynomials."""
    if not game.formulas or game.size > _MAX_SIZE or game.chain or game.variables:
        return game
    symbols = game.state_symbols
    places = [(agent, action) for agent, size in enumerate(game.sizes) for action in range(size)]
    evaluated = cache(lambda reward: regularised(substituted(reward, game.constants), game.simplices))
    expanded = cache(lambda reward: _monomials(reward, symbols))
    entries: defaultdict[tuple[int, ...], list[tuple[tuple[int, ...], sp.Expr]]] = defaultdict(list)
    for formula in game.formulas:
        for action, reward in enumerate(map(evaluated, formula.rewards)):
            degree = _degree(reward)
            if degree > _MAX_DEGREE or len(reward.free_symbols) ** degree > _MAX_ENTRIES:
                return game
            for powers, coefficient in expanded(reward):
                # A monomial is one entry of a table that has an axis for each factor.
                factors = [places[index] for index, power in enumerate(powers) for _ in range(power)]
                agents, actions = zip((formula.agent, action), *factors, strict=True)
                entries[agents].append((actions, coefficient))
    if sum(prod(game.sizes[agent] for agent in agents) for agents in entries) > _MAX_ENTRIES:
        return game
    terms = (Term(agents[0], agents[1:], _table(game, agents, listed)) for agents, listed in entries.items())
    return replace(game, terms=(*game.terms, *terms), formulas=())


def _monomials(polynomial: sp.Expr, symbols: Sequence[sp.Symbol]) -> list[tuple[tuple[int, ...], sp.Expr]]:
    """The powers of the symbols in each, and its coefficient."""
    if not (is_rational(polynomial) and polynomial.free_symbols <= set(symbols)):
        return list(sp.Poly(polynomial, *symbols, domain=sp.EX).terms())
    in_ring = _ring(tuple(symbols)).from_expr(polynomial)  # which multiplies out many times faster
    return [(powers, sp.QQ.to_sympy(coefficient)) for powers, coefficient in in_ring.terms()]


@cache
def _ring(symbols: tuple[sp.Symbol, ...]) -> Any:
    return sp.ring(symbols, sp.QQ)[0]


def _degree(expression: sp.Expr) -> float:
    """A bound on the degree; infinite for what is no polynomial."""
    if not expression.free_symbols or expression.is_Symbol:
        return int(expression.is_Symbol)
    if expression.is_Add or expression.is_Mul:
        return (max if expression.is_Add else sum)(map(_degree, expression.args))
    if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
        return _degree(expression.base) * int(expression.exp)
    return np.inf


def _table(game: Game, agents: tuple[int, ...], entries: list[tuple[tuple[int, ...], sp.Expr]]) -> Exacts:
    table = np.full([game.sizes[agent] for agent in agents], sp.S.Zero, dtype=object)
    for actions, coefficient in entries:
        table[actions] += coefficient
    return table
