"""A numerical search for the fixed points inside one face: Newton's method from many starts at once."""

from collections.abc import Iterator
from itertools import combinations, product
from math import comb, prod
from typing import NamedTuple

import numpy as np

from mads.analysis.fixed.budget import Budget
from mads.models.game import Floats
from mads.numeric.system import System

RESIDUAL = 1e-12  # relative to the size of the field's terms
_ROUNDING = 8 * np.finfo(float).eps
_ITERATIONS = 40
_BATCH_ENTRIES = 250_000  # of all the Jacobians in a batch
_MAX_LISTED_STARTS = 15_000
_MAX_ROUNDS = 12
_QUICK_SIZE = 120  # actions; beyond this a round takes seconds
_SINGULAR = 1e-10
_LEAST_LOG = np.log(1e-9)  # below this, an action of an agent with alpha = 0 is on its way to a smaller face
_MAX_PIECES = 12


class Root(NamedTuple):
    log_state: Floats
    error: Floats  # an estimate for each entry of log_state
    dimension: int = 0


def search(system: System, starts: Floats, budget: Budget, seed: int, everywhere: bool) -> list[Root]:
    """The fixed points found from uniform play and `starts`, within half of the time that is left.

    With `everywhere`, rounds of further starts go on until one adds nothing and, for alpha > 0, the indices sum to 1.
    """
    generator = np.random.default_rng(seed)
    roots: list[Root] = []
    with budget.share(0.5):
        first = system.log_state(-np.vstack([np.zeros(system.game.size), starts]))
        roots = distinct(system, solve(system, first, budget), budget)
        rounds = _MAX_ROUNDS if system.game.size <= _QUICK_SIZE else 1
        for number in range(rounds if everywhere else 0):
            known = len(roots)
            for batch in _round_of_starts(system, generator, number):
                roots = distinct(system, [*roots, *solve(system, batch, budget)], budget)
            if _may_be_singular(system) or (number and len(roots) == known and _indices_agree(system, roots)):
                break
    return roots


def solve(system: System, log_states: Floats, budget: Budget) -> list[Root]:
    """Newton's method from each row. Gives the roots of the rows that converge, with repeats."""
    converged = [log_states[:0]]
    with np.errstate(all="ignore"):
        for _ in range(_ITERATIONS):
            budget.check()
            residual = relative_residual(system, log_states)
            converged.append(log_states[residual <= RESIDUAL])
            if not len(log_states := log_states[residual > RESIDUAL]):
                break
            log_states = _step(system, log_states)
        if not len(found := np.concatenate(converged)):
            return []
        polished = _step(system, found)
        better = relative_residual(system, polished) < relative_residual(system, found)
        found[better] = polished[better]
        errors = error_estimates(system, found)
    forgets = system.alpha[system.owner] > 0
    inside = (forgets | ((found > _LEAST_LOG) & (errors < 1e-2))).all(axis=1)
    return [Root(logs, error) for logs, error in zip(found[inside], errors[inside], strict=True)]


def relative_residual(system: System, log_states: Floats) -> Floats:
    return np.abs(system.centred(system.field(-log_states)) / _term_sizes(system)).max(axis=-1)


def error_estimates(system: System, log_states: Floats) -> Floats:
    """How far each entry may be from the root's, given its residual and rounding."""
    doubt = np.abs(system.centred(system.field(-log_states))) / _term_sizes(system) + _ROUNDING
    matrices = _matrices(system, log_states)
    inverse = (
        np.linalg.pinv(matrices, _SINGULAR) if _may_be_singular(system) else _solved(matrices, np.eye(doubt.shape[-1]))
    )
    x = np.exp(log_states)[..., None, :]
    # A change of u matters only relative to its mean under x.
    inverse = inverse - system.totals(x * inverse.swapaxes(-1, -2)).swapaxes(-1, -2)
    errors = 4 * (np.abs(inverse) @ doubt[..., None])[..., 0] + _ROUNDING * (1 + np.abs(log_states))
    return np.fmin(errors, 0.01 * (1 + np.abs(log_states)))


def distinct(system: System, roots: list[Root], budget: Budget) -> list[Root]:
    """One root for each fixed point, and one for each piece of a continuum."""
    if not roots:
        return []
    logs, errors = (np.array(part) for part in list(zip(*roots, strict=True))[:2])
    kept: list[Root] = []
    pieces: dict[int, list[Root]] = {}
    waiting = np.arange(len(roots))
    while len(waiting):
        budget.check()
        first = waiting[0]
        root = roots[first]._replace(dimension=_dimension(system, logs[first], budget))
        same = (np.abs(logs[waiting] - logs[first]) <= errors[waiting] + errors[first]).all(axis=1)
        if root.dimension:
            between = np.logaddexp(logs[waiting] + np.log(0.4), logs[first] + np.log(0.6))
            same |= relative_residual(system, between) <= 100 * RESIDUAL
        (pieces.setdefault(root.dimension, []) if root.dimension else kept).append(root)
        waiting = waiting[~same]
    # Straight pieces are told apart by the chords between them. A curved one would count once for each start.
    return kept + [root for found in pieces.values() for root in (found if len(found) <= _MAX_PIECES else found[:1])]


def _may_be_singular(system: System) -> bool:
    return bool(((system.alpha == 0) & (system.sizes > 1)).any())


def _term_sizes(system: System) -> Floats:
    sizes = system.own_rates
    return np.where(sizes > 0, sizes, 1.0)[system.owner]


def _matrices(system: System, log_states: Floats) -> Floats:
    """Jacobians with rows scaled alike, and regular along the constant that each agent's u is free to shift by."""
    jacobians = np.nan_to_num(system.jacobian(-log_states)) / _term_sizes(system)[:, None]
    return jacobians - (system.owner[:, None] == system.owner) * np.exp(log_states)[..., None, :]


def _solved(matrices: Floats, right: Floats) -> np.ndarray:
    try:
        return np.linalg.solve(matrices, right)
    except np.linalg.LinAlgError:  # one start sits exactly on a bifurcation
        return np.linalg.pinv(matrices) @ right


def _step(system: System, log_states: Floats) -> Floats:
    from scipy.special import wrightomega  # slow to load, and most searches never come here

    matrices = _matrices(system, log_states)
    residuals = (system.centred(system.field(-log_states)) / _term_sizes(system))[..., None]
    singular = _may_be_singular(system)
    change = (np.linalg.pinv(matrices, _SINGULAR) @ residuals if singular else _solved(matrices, residuals))[..., 0]
    x = np.exp(log_states)
    change -= system.totals(x * change)
    moved = log_states + np.log1p(np.maximum(change, -0.9))
    if (forgets := system.alpha > 0).any():
        # The equations are linear in x where an action is common, and in log x where it is rare. A step in
        # log x + gain x follows both, and is undone by Wright's omega function.
        gain = max(1.0, (system.beta * system.reward_scale)[forgets].max() / system.alpha[forgets].min())
        target = log_states + gain * x + (1 + gain * x) * change
        scaled = wrightomega(target + np.log(gain))
        moved = np.where(forgets[system.owner], np.where(scaled > 1, np.log(scaled / gain), target - scaled), moved)
    return system.log_state(-np.nan_to_num(moved, posinf=0, neginf=0))


def _dimension(system: System, log_state: Floats, budget: Budget) -> int:
    """The number of directions in which the root can move and stay a root."""
    if not _may_be_singular(system):
        return 0
    _, values, directions = np.linalg.svd(_matrices(system, log_state))
    flat = directions[values < 1e-5]
    if not len(flat):
        return 0
    nudge = 1e-2
    nudges = np.random.default_rng(0).normal(size=(4 * len(flat), len(flat))) @ flat
    nudges *= nudge / np.linalg.norm(nudges, axis=1, keepdims=True)
    moves = [root.log_state - log_state for root in solve(system, system.log_state(nudges - log_state), budget)]
    return int(np.linalg.matrix_rank(system.centred(np.array(moves)), nudge / 5)) if moves else 0


def _indices_agree(system: System, roots: list[Root]) -> bool:
    return sum(np.linalg.slogdet(-_matrices(system, root.log_state))[0] for root in roots) == 1


def _round_of_starts(system: System, generator: np.random.Generator, number: int) -> Iterator[Floats]:
    """Batches of starts. At low alpha each fixed point is near a Nash equilibrium, so starts lie near faces."""
    size, batch = system.game.size, max(1, _BATCH_ENTRIES // system.game.size**2)
    count = min(2 * batch, 60 if _may_be_singular(system) else 10 * size * (number + 1))
    supports = _random_supports(system, generator, count)
    weights = generator.exponential(size=supports.shape)
    if number == 0:
        listed = _equal_supports(system)
        supports, weights = np.vstack([listed, supports]), np.vstack([np.ones(listed.shape), weights])
    gains = np.divide(
        system.beta * system.reward_scale, system.alpha, out=np.zeros(len(system.sizes)), where=system.alpha > 0
    )
    starts = system.log_state(np.where(supports, 0, 2 + 0.2 * gains[system.owner]) - np.log(weights))
    yield from np.array_split(starts, range(batch, len(starts), batch))


def _equal_supports(system: System) -> np.ndarray:
    """Uniform play and, if they are few enough, all faces where the agents use equally many actions."""
    counts = range(1, 0 if _may_be_singular(system) else int(system.sizes.min()) + 1)
    faces = [system.game.interior]
    for count in counts:
        if len(faces) + prod(comb(size, count) for size in system.game.sizes) <= _MAX_LISTED_STARTS:
            faces += product(*(combinations(range(size), count) for size in system.game.sizes))
    supports = np.zeros((len(faces), system.game.size), dtype=bool)
    for support, face in zip(supports, faces, strict=True):
        support[system.game.indices(face)] = True
    return supports


def _random_supports(system: System, generator: np.random.Generator, count: int) -> np.ndarray:
    draws = generator.random((count, system.game.size))
    supports = draws < 1.3 * generator.random((count, 1))
    np.put_along_axis(supports, system.leaders(draws), True, axis=1)
    return supports
