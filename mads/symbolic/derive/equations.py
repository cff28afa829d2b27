"""A game's equations, component by component, from each agent's `Dynamics`.

Vectors are flat. After all the actions comes a block of last rewards for each agent whose rule remembers them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
import sympy as sp

from mads.models.expressions.constants import in_sympy, number, substituted
from mads.models.expressions.parsing import symbol
from mads.models.game.game import Exacts, Game
from mads.models.spec.model import Model
from mads.rules import language
from mads.rules.calculus import Changes, gradient
from mads.rules.components import Components
from mads.rules.dynamics import Dynamics
from mads.rules.language import change_of

Vector = Sequence[Any]
Naming = Callable[[Any], Vector]  # sees the rewards, and may put a name in place of each
# For each word about action i, the one that says the same about the other action, j.
_OTHERS = {language.x: language.other_x, language.reward: language.other_reward}
_OTHERS |= {change_of(word): change_of(other) for word, other in _OTHERS.items()}


@cache
def information(index: int) -> sp.Symbol:
    """The symbol for an entry of u. In information space it is an action's surprise, -log x, less the agent's mean."""
    return sp.Symbol(f"u[{index}]", real=True)


def remembering(game: Game) -> list[int]:
    return [agent for agent, learner in enumerate(game.learners) if learner.dynamics.remembers]


def block_sizes(game: Game) -> list[int]:
    return [*game.sizes, *(game.sizes[agent] for agent in remembering(game))]


def memory_slices(game: Game) -> dict[int, slice]:
    """Where each agent that has them keeps its last rewards."""
    agents = remembering(game)
    firsts = accumulate((game.sizes[agent] for agent in agents), initial=game.size)
    return {agent: slice(first, first + game.sizes[agent]) for agent, first in zip(agents, firsts, strict=False)}


def information_symbols(game: Game) -> list[sp.Symbol]:
    return [information(index) for index in range(sum(block_sizes(game)))]


def agents_of(game: Game, vectors: Mapping[sp.Symbol, Any], **options: Any) -> Iterator[tuple[Dynamics, Components]]:
    """Each agent's dynamics, ready to evaluate. `vectors` has a flat vector or matrix for symbols of the language."""
    memories = memory_slices(game)
    for agent, (learner, size, part) in enumerate(zip(game.learners, game.sizes, game.slices, strict=False)):
        values = {word: vector[part] for word, vector in vectors.items()}
        values |= {other: values[word] for word, other in _OTHERS.items() if word in values}
        for whole, last in ((language.u, language.last_reward), map(change_of, (language.u, language.last_reward))):
            if agent in memories and whole in vectors:
                values[last] = vectors[whole][memories[agent]]
        if learner.dynamics.mutates:
            values[language.mutation] = np.reshape(learner.rates[-size * size :], (size, size))
        yield learner.dynamics, Components(size, values | learner.values, **options)


def components(
    game: Game, form: Callable[[Dynamics], sp.Expr], x: Vector | None = None, named: Naming = list
) -> list[sp.Expr]:
    """A form of the rule for every action: in symbols, or at a state at which the last rewards are the present ones."""
    state = game.state_symbols if x is None else x
    rewards = named(game.rewards(state))
    vectors = {language.x: state, language.reward: rewards, language.log_x: list(map(sp.log, state))}
    vectors |= {language.u: information_symbols(game)} if x is None else {language.last_reward: rewards}
    return [
        entry for dynamics, at in agents_of(game.with_rates_at(state), vectors) for entry in at(form(dynamics)).flat
    ]


def next_memories(game: Game, named: Naming = list) -> list[sp.Expr]:
    rewards = components(game, lambda _: language.Centred(language.reward), named=named) if remembering(game) else []
    return [entry for agent in remembering(game) for entry in rewards[game.slices[agent]]]


def simplex_form(game: Game, named: Naming = list) -> sp.Matrix:
    """dx/dt of a flow, or the next state of a map."""
    return _column(components(game, lambda dynamics: dynamics.simplex, named=named) + next_memories(game, named))


def information_form(game: Game, named: Naming = list) -> sp.Matrix:
    """du/dt of a flow, or the next u of a map, in the state symbols and the information symbols."""
    entries = components(game, lambda dynamics: game.time.right_side(language.u, dynamics.information), named=named)
    return _column(entries + next_memories(game, named))


def motions(model: Model) -> sp.Matrix:
    """dv/dt or the next v, for each variable of a model."""
    sides = map(model.stated.time.right_side, map(symbol, model.variable_names), model.changes)
    return sp.Matrix(len(model.changes), 1, list(sides))


def jacobian(game: Game, form: str, more: sp.Matrix | None = None, variables: Sequence[sp.Symbol] = ()) -> sp.Matrix:
    """The full Jacobian of the flow or the map, of the "simplex" or the "information" form, in the state symbols.

    `more` has the equations of the `variables`, which then come last.
    """
    x, u = game.state_symbols, information_symbols(game)
    entries = (simplex_form if form == "simplex" else information_form)(game).col_join(more or sp.zeros(0, 1))
    if form == "simplex" or not x:
        return slopes_of(entries, [*x, *u[game.size :], *variables])
    return in_information_space(game, slopes_of(entries, [*x, *u, *variables]))


def slopes_of(entries: Iterable[sp.Expr], symbols: Sequence[sp.Symbol]) -> sp.Matrix:
    """sympy's `Matrix.jacobian`, in a fraction of its time: each sum and product is visited once for all symbols."""
    known: dict[sp.Expr, Changes] = {}

    def take_from_sympy(part: sp.Expr) -> None:
        if part.is_Add or part.is_Mul:
            for inner in part.args:
                take_from_sympy(inner)
        elif part not in known:
            known[part] = {name: part.diff(name) for name in part.free_symbols.intersection(symbols)}

    rows = []
    for entry in entries:
        take_from_sympy(entry)
        rows.append([gradient(entry, known).get(name, sp.S.Zero) for name in symbols])
    return sp.Matrix(len(rows), len(symbols), [slope for row in rows for slope in row])


def in_information_space(game: Game, slopes: sp.Matrix) -> sp.Matrix:
    """Total derivatives in u and any variables, from the partial ones in x, in u and in those variables."""
    x = np.array(game.state_symbols)
    if not len(x):
        return slopes
    in_x = _through_charts(game, np.array(slopes[:, : len(x)], dtype=object), x, [True] * len(game.sizes))
    direct = slopes[:, len(x) :]
    return direct + sp.Matrix(in_x).row_join(sp.zeros(slopes.rows, direct.cols - in_x.shape[1]))


def jacobian_at(game: Game, state: Vector, **options: Any) -> Exacts:
    """That of the field that runs, in each agent's own chart, at a fixed point of sympy or other exact numbers."""
    if game.varying_rates:
        raise ValueError("The tangents of the rules take their rates as constant.")
    x = np.array(state, dtype=object)
    charts = [learner.dynamics.is_logarithmic for learner in game.learners]
    identity = np.eye(sum(block_sizes(game)), dtype=int).astype(object)
    changes = cache(lambda: _through_charts(game, identity[: game.size, : game.size], x, charts))
    makers: dict[sp.Symbol, Callable[[], Any]] = {
        language.x: lambda: x,
        language.reward: lambda: game.rewards(state),
        language.last_reward: lambda: game.rewards(state),
        language.log_x: lambda: list(map(sp.log, x)),
        change_of(language.x): changes,
        change_of(language.log_x): lambda: changes() / x[:, None],
        change_of(language.reward): lambda: _through_charts(game, game.reward_gradient(state), x, charts),
    }
    used = set().union(*(_symbols_of(dynamics) for dynamics in {learner.dynamics for learner in game.learners}))
    vectors = {word: make() for word, make in makers.items() if word in used or _OTHERS.get(word) in used}
    agents = agents_of(game, vectors | {change_of(language.u): identity}, **options)
    of_actions, of_memories = [], []
    for dynamics, at in agents:
        blocks = (at(tangent) for tangent in dynamics.tangents())
        first, *memory = (np.broadcast_to(block, (len(block), len(identity))) for block in blocks)
        of_actions.append(first)
        of_memories += memory
    return np.vstack(of_actions + of_memories)


def plain_jacobian(game: Game, state: Vector) -> sp.Matrix:
    """That of the field on the tangent space, in probabilities and variables. No agent may remember rewards."""
    symbols = game.state_symbols
    field = components(game, lambda dynamics: game.time.field(language.x, dynamics.simplex))
    slopes = slopes_of([*field, *(variable.change for variable in game.variables)], symbols)
    values = {**game.constants, **dict(zip(symbols, state, strict=True))}
    return on_tangent_space(game, slopes.applyfunc(lambda slope: substituted(slope, values)))


def rational_jacobian(game: Game, state: Exacts) -> Exacts | None:
    """That of the field on the tangent space, at a fixed point with variables, if it is in flint rationals."""
    if remembering(game):
        return None
    reduced = plain_jacobian(game, list(map(in_sympy, state)))
    if not all(entry.is_Rational for entry in reduced):
        return None
    return np.frompyfunc(number, 1, 1)(np.array(reduced, dtype=object))


def on_tangent_space(game: Game, jacobian: sp.Matrix) -> sp.Matrix:
    """Eliminate each block's last coordinate, which is fixed by the others in both forms: sum x = 1 and sum u = 0."""
    sizes = block_sizes(game)
    kept = [
        (i, end - 1) for size, end in zip(sizes, accumulate(sizes), strict=True) for i in range(end - size, end - 1)
    ]
    kept += [(entry, -1) for entry in (*range(game.actions, game.size), *range(sum(sizes), jacobian.rows))]
    padded = jacobian.row_join(sp.zeros(jacobian.rows, 1))
    return sp.Matrix(len(kept), len(kept), [padded[i, j] - padded[i, last] for i, _ in kept for j, last in kept])


def _column(entries: Sequence[sp.Expr]) -> sp.Matrix:
    """It has one column even if it has no row, as in a model without agents."""
    return sp.Matrix(len(entries), 1, entries)


@cache
def _symbols_of(dynamics: Dynamics) -> set[sp.Symbol]:
    return set().union(*(tangent.free_symbols for tangent in dynamics.tangents()))


def _through_charts(game: Game, slopes: Exacts, x: Exacts, logarithmic: Sequence[bool]) -> Exacts:
    """Derivatives [row, action] in x as derivatives in u. For softmax, dx_k/du_j = x_j (x_k - delta_kj)."""
    columns = []
    for part, size, is_softmax in zip(game.slices, game.sizes, logarithmic, strict=True):
        weights = x[part] if is_softmax else np.full(size, x[part].sum() / size)
        deviations = (slopes[:, part] @ weights)[:, None] - slopes[:, part]
        columns.append(deviations * weights if is_softmax else deviations)
    return np.hstack([*columns, np.zeros((len(slopes), sum(block_sizes(game)) - game.size), dtype=int)])
