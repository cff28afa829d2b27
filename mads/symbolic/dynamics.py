"""The equations of learning. Both the printed equations and the compiled ones come from these functions.

Vectors are flat, with agent s in `game.slices[s]`.
"""

from collections.abc import Sequence
from functools import cache

import sympy as sp

from mads.models.game import Game

Vector = Sequence[sp.Expr]


@cache
def information(index: int) -> sp.Symbol:
    """The symbol for an entry of u: an action's surprise, -log x, less the mean over the agent's actions."""
    return sp.Symbol(f"u[{index}]", real=True)


def information_symbols(game: Game) -> list[sp.Symbol]:
    return [information(index) for index in range(game.size)]


def dot(first: Vector, second: Vector) -> sp.Expr:
    return sp.Add(*(a * b for a, b in zip(first, second, strict=True)))


def exploitation(game: Game, x: Vector, rewards: Vector) -> list[sp.Expr]:
    """beta (R_i - x.R): the part of the growth rate of x_i that favours better rewards."""
    return [
        beta * (reward - dot(x[part], rewards[part]))
        for beta, part in zip(game.beta, game.slices, strict=True)
        for reward in rewards[part]
    ]


def exploration(game: Game, x: Vector) -> list[sp.Expr]:
    """alpha (H_i - H): the part of the growth rate of x_i that favours rare actions."""
    surprise = [-sp.log(entry) for entry in x]
    return [
        alpha * (own - dot(x[part], surprise[part])) if alpha != 0 else sp.S.Zero
        for alpha, part in zip(game.alpha, game.slices, strict=True)
        for own in surprise[part]
    ]


def simplex_field(game: Game) -> sp.Matrix:
    """dx/dt in the state symbols."""
    x = game.state_symbols
    rates = zip(x, exploitation(game, x, list(game.rewards(x))), exploration(game, x), strict=True)
    return sp.Matrix([own * (exploit + explore) for own, exploit, explore in rates])


def simplex_map(game: Game) -> sp.Matrix:
    """The next state of the discrete-time map, in the state symbols."""
    x = game.state_symbols
    rewards = game.rewards(x)
    following = []
    for alpha, beta, part in zip(game.alpha, game.beta, game.slices, strict=True):
        weights = [
            own ** (1 - alpha) * sp.exp(beta * reward) for own, reward in zip(x[part], rewards[part], strict=True)
        ]
        following += [weight / sp.Add(*weights) for weight in weights]
    return sp.Matrix(following)


def information_field(game: Game, u: Vector, rewards: Vector) -> list[sp.Expr]:
    """du/dt = -beta C R - alpha u, where C subtracts the mean. One step of the map adds this same vector to u."""
    return [
        -beta * (reward - sp.Add(*rewards[part]) / size) - alpha * own
        for alpha, beta, size, part in zip(game.alpha, game.beta, game.sizes, game.slices, strict=True)
        for own, reward in zip(u[part], rewards[part], strict=True)
    ]


def reward_response(game: Game, x: Vector, gradient: sp.Matrix) -> sp.Matrix:
    """dR_i/du_j, by the chain rule through x = softmax(-u), for which dx_k/du_j = x_j (x_k - delta_kj)."""
    response = sp.zeros(game.size)
    for row in range(game.size):
        for part in game.slices:
            slopes = list(gradient[row, part])
            mean = dot(slopes, x[part])
            response[row, part] = [[own * (mean - slope) for own, slope in zip(x[part], slopes, strict=True)]]
    return response


def information_jacobian(game: Game, response: sp.Matrix) -> sp.Matrix:
    """The field is linear in u and R, so each column of its Jacobian is the field of their changes."""
    identity = sp.eye(game.size)
    columns = [information_field(game, list(identity[:, j]), list(response[:, j])) for j in range(game.size)]
    return sp.Matrix(columns).T


def on_tangent_space(game: Game, jacobian: sp.Matrix) -> sp.Matrix:
    """Eliminate each agent's last coordinate, which is fixed by the others in both forms: sum x = 1 and sum u = 0."""
    kept = [(index, part.stop - 1) for part in game.slices for index in range(part.start, part.stop - 1)]
    return sp.Matrix(len(kept), len(kept), [jacobian[i, j] - jacobian[i, last] for i, _ in kept for j, last in kept])


def simplex_form(game: Game) -> sp.Matrix:
    """dx/dt of a flow, or the next x of a map."""
    return simplex_map(game) if game.discrete else simplex_field(game)


def information_form(game: Game) -> sp.Matrix:
    """du/dt of a flow, or the next u of a map, in the state symbols and the information symbols."""
    u = information_symbols(game)
    change = sp.Matrix(information_field(game, u, list(game.rewards(game.state_symbols))))
    return sp.Matrix(u) + change if game.discrete else change


def jacobian(game: Game, form: str) -> sp.Matrix:
    """The full Jacobian of the flow or the map, of the "simplex" or the "information" form, in the state symbols."""
    x = game.state_symbols
    if form == "simplex":
        return simplex_form(game).jacobian(x)
    of_field = information_jacobian(game, reward_response(game, x, sp.Matrix(game.reward_gradient(x))))
    return of_field + sp.eye(game.size) if game.discrete else of_field
