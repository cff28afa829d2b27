"""A numerical search for the fixed points inside one face: Newton's method from many starts at once."""

from collections.abc import Iterator
from itertools import combinations, product
from math import comb, prod
from typing import NamedTuple

import numpy as np

from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.numeric.chart import Chart
from mads.numeric.solve.corrector import RESIDUAL, correct
from mads.numeric.solve.curve import SINGULAR
from mads.numeric.solve.equilibria import Equilibria

_ROUNDING = 8 * np.finfo(float).eps  # of a residual, whose terms are scaled to 1
_BATCH_ENTRIES = 250_000  # of all the Jacobians in a batch
_MAX_LISTED_STARTS = 15_000  # one for each choice of equally large supports
_MAX_ROUNDS = 12  # of random starts, each larger than the last
# With plenty of roots the rounds may find more for hours, so they then end after this share of the time limit.
_PLENTY, _PATIENCE = 50, 0.02
_RELAXED_STARTS, _RELAXATIONS = 24, 400  # states that first move along the field, and their steps
_QUICK_SIZE = 120  # actions; beyond this a round takes seconds
_RAREST = -np.log(1e-9)  # beyond this, an action that can die is on its way to a smaller face
_SLIGHT = 1e-3  # a move, relative to the state. At a root of multiplicity 3 Newton stops a tenth of this away
_CONVERGED = 1e-9  # a Newton step, relative to the state, that leaves no doubt of a root
_FAR_OUT = 8.0  # in units of a variable's magnitude
_MAX_PIECES = 12  # of a continuum; more are taken for points of one curved set
_FLAT = 1e-5  # a singular value of the scaled Jacobian, below which a root may move along its vector
_BLUR = 1e-4  # within which rounding hides where a degenerate root is


class Root(NamedTuple):
    y: Floats  # a point of the face's `Equilibria`: in information space, -log x
    error: Floats  # an estimate for each entry
    dimension: int = 0


def search(face: Equilibria, starts: Floats, seed: int, everywhere: bool, least_rounds: int = 2) -> list[Root]:
    """The fixed points found from uniform play and `starts` (log x on the face), within half of the time that is left.

    With `everywhere`, rounds of further starts go on until one adds nothing and, where they must, the indices sum to 1.
    """
    generator = np.random.default_rng(seed)
    roots: list[Root] = []
    with face.budget.share(0.5):
        roots = distinct(face, solve(face, np.vstack([_centre(face), _points(face, starts)])))
        if everywhere and not _has_dying_actions(face):
            roots = distinct(face, [*roots, *solve(face, _relaxed(face, np.random.default_rng(seed)))])
        rounds = _MAX_ROUNDS if face.chart.size <= _QUICK_SIZE else 1
        patience = Budget(_PATIENCE * face.budget.seconds)
        for number in range(rounds if everywhere else 0):
            known = len(roots)
            for batch in _round_of_starts(face, generator, number):
                if len(roots) > _PLENTY and patience.is_spent:
                    return roots
                roots = distinct(face, [*roots, *solve(face, _points(face, batch))])
            if _has_dying_actions(face) or (
                number + 1 >= least_rounds and len(roots) == known and _indices_agree(face, roots)
            ):
                break
    return roots


def solve(face: Equilibria, ys: Floats) -> list[Root]:
    """The roots of the rows that converge, with repeats."""
    found = correct(face, ys, far=True, budget=face.budget) if len(ys) else []
    if not found:
        return []
    chart, ys = face.chart, face.chart.normalised(np.array([y for y, _ in found]))
    errors = _error_estimates(face, ys)
    is_dying = face.system.can_die[chart.owner] & ((ys > _RAREST) | (errors > 1e-2))
    is_negative = chart.plain[chart.owner] & (ys > errors)
    inside = ~(is_dying | is_negative).any(axis=1) & ~_is_flat(face, ys)
    return list(map(Root, ys[inside], errors[inside]))


def distinct(face: Equilibria, roots: list[Root]) -> list[Root]:
    """One root for each fixed point, and one for each piece of a continuum."""
    if not roots:
        return []
    ys, errors = (np.array(part) for part in list(zip(*roots, strict=True))[:2])
    kept: list[Root] = []
    pieces: dict[int, list[Root]] = {}
    waiting = np.arange(len(roots))
    while len(waiting):
        face.budget.check()
        first = waiting[0]
        _, values, directions = np.linalg.svd(np.nan_to_num(face.linearise(ys[first])[1]))
        flat = directions[values < _FLAT]
        root = roots[first]._replace(dimension=_dimension(face, ys[first], flat) if face.may_be_singular else 0)
        reach = errors[first] + _BLUR * (values[-1] < 100 * SINGULAR)
        same = (np.abs(ys[waiting] - ys[first]) <= errors[waiting] + reach).all(axis=1)
        if root.dimension:
            between = _mixed(face, ys[waiting], ys[first])
            same |= np.abs(face.residuals(face.point(between))).max(axis=1) <= 100 * RESIDUAL
        (pieces.setdefault(root.dimension, []) if root.dimension else kept).append(root)
        waiting = waiting[~same]
    # Straight pieces are told apart by the chords between them. A curved one would count once for each start.
    return kept + [root for found in pieces.values() for root in (found if len(found) <= _MAX_PIECES else found[:1])]


def _relaxed(face: Equilibria, generator: np.random.Generator) -> Floats:
    """Random states, moved along the field for a while. Among many saddles, Newton seldom meets an attractor."""
    count = _RELAXED_STARTS if face.chart.size <= _QUICK_SIZE else 2
    draws = generator.normal(size=(count, face.chart.actions)) * np.geomspace(0.3, 5, count)[:, None]
    if face.system.game.variables:
        draws[:, face.variables] = _random_values(face, generator, count)
    ys = _points(face, draws)
    with face.budget.share(0.3), np.errstate(all="ignore"):
        for _ in range(_RELAXATIONS):
            face.budget.check()
            ys = ys + face.residuals(ys)
    return face.chart.normalised(ys[np.isfinite(ys).all(axis=1)])


def _centre(face: Equilibria) -> Floats:
    """Uniform play, with the variables at their starts."""
    centre = np.zeros((1, face.chart.actions))
    centre[:, face.variables] = face.system.variables.typical
    return _points(face, centre)


def _mixed(face: Equilibria, ys: Floats, other: Floats) -> Floats:
    """Flat states on the chords from rows of points to another."""
    first, second, game = face.log_state(ys), face.log_state(other), face.system.game
    mixed = np.logaddexp(first + np.log(0.4), second + np.log(0.6))
    mixed[:, game.actions :] = 0.4 * first[:, game.actions :] + 0.6 * second[game.actions :]
    return mixed


def _random_values(face: Equilibria, generator: np.random.Generator, count: int) -> Floats:
    """[count, variable]. Some are uniform in the range, and the others of either sign and any likely magnitude."""
    variables = face.system.variables
    shape = count, len(variables)
    spread = generator.choice([1.0, 5.0], (count, 1))
    signs = np.where(variables.low >= 0, 1, np.where(variables.high <= 0, -1, generator.choice([-1, 1], shape)))
    scaled = signs * variables.units * np.exp(spread * generator.normal(size=shape))
    is_kept = (variables.low < scaled) & (scaled < variables.high)
    is_kept &= np.isinf(variables.low) | (generator.random((count, 1)) < 0.7)
    return np.where(is_kept, scaled, variables.from_unit_cube(generator.random(shape)))


@np.errstate(over="ignore")
def _is_flat(face: Equilibria, ys: Floats) -> np.ndarray:
    """Which rows are no roots, but lie where a variable's change has only become small, as 1/v does far out.

    At a root, even a multiple one, a slight move would undo what is left of the change.
    """
    if not face.system.game.variables:
        return np.zeros(len(ys), bool)
    residuals, jacobians = map(np.nan_to_num, face.linearise_rows(ys))
    changes, gradients, scales = residuals[:, face.variables], jacobians[:, face.variables], face.scale(ys)
    slopes = (np.abs(gradients) * scales[:, None]).sum(axis=2)
    has_underflowed = (slopes < np.finfo(float).tiny) & (np.abs(ys[:, face.variables]) > _FAR_OUT)
    is_flat = (has_underflowed | (np.abs(changes) > _SLIGHT * slopes)).any(axis=1)
    # A steep tail, such as that of exp(-v^2), has the slope of a root. But past it the change only fades further.
    rows, variables = np.nonzero((np.abs(changes) > _CONVERGED * slopes) & ~is_flat[:, None])
    if len(rows):
        before = changes[rows, variables]
        moves = -_SLIGHT * scales[rows] * np.sign(gradients[rows, variables]) * np.sign(before)[:, None]
        after = face.residuals(ys[rows] + moves)[:, face.variables][np.arange(len(rows)), variables]
        is_flat[rows[(after / before >= 0) & (after / before < 1)]] = True
    return np.asarray(is_flat)


def _points(face: Equilibria, log_weights: Floats) -> Floats:
    logs = np.full((len(log_weights), face.system.actions), -np.inf)
    logs[:, face.used[: face.chart.actions]] = face.chart.softmax(-log_weights)
    return face.point(logs)


def _has_dying_actions(face: Equilibria) -> bool:
    return bool((face.system.can_die & (face.chart.sizes > 1)).any())


def _error_estimates(face: Equilibria, ys: Floats) -> Floats:
    """How far each entry may be from the root's, given its residual and rounding."""
    residuals, jacobians = map(np.nan_to_num, face.linearise_rows(ys))
    inverse = np.linalg.pinv(jacobians, 10 * SINGULAR if face.may_be_singular else 1e-15)
    errors = 4 * (np.abs(inverse) @ (np.abs(residuals) + _ROUNDING)[..., None])[..., 0] + _ROUNDING * (1 + np.abs(ys))
    return np.fmin(errors, 0.01 * (1 + np.abs(ys)))


def _dimension(face: Equilibria, y: Floats, flat: Floats) -> int:
    """The number of directions, among those that are `flat`, in which the root can move and stay a root."""
    if not len(flat):
        return 0
    nudge = 1e-2
    nudges = np.random.default_rng(0).normal(size=(4 * len(flat), len(flat))) @ flat
    nudges *= nudge / np.linalg.norm(nudges, axis=1, keepdims=True)
    moves = [root.y - y for root in solve(face, face.chart.normalised(y + nudges))]
    return int(np.linalg.matrix_rank(face.chart.centred(np.array(moves)), nudge / 5)) if moves else 0


def _indices_agree(face: Equilibria, roots: list[Root]) -> bool:
    """Whether the Poincare-Hopf theorem gives no sign of a missing root."""
    signs = (np.linalg.slogdet(-np.nan_to_num(face.linearise(root.y)[1]))[0] for root in roots)
    if face.system.game.variables:  # their changes need not point inward, so the indices may have any sum
        return True
    return face.system.has_kinks or any(root.dimension for root in roots) or sum(signs) == 1


def _round_of_starts(face: Equilibria, generator: np.random.Generator, number: int) -> Iterator[Floats]:
    """Batches of log x. With little memory loss a fixed point is near a Nash equilibrium, and so near a face."""
    blocks, system = face.chart.agents + len(face.system.variables), face.system
    actions = Chart(face.chart.sizes[:blocks], [True] * blocks)
    batch = max(1, _BATCH_ENTRIES // (face.chart.size * system.size))
    count = min(2 * batch, 60 if _has_dying_actions(face) else 10 * actions.size * (number + 1))
    draws = generator.random((count, actions.size))
    supports = draws < 1.3 * generator.random((count, 1))
    np.put_along_axis(supports, actions.leaders(draws), True, axis=1)
    weights = generator.exponential(size=supports.shape)
    if number == 0:
        listed = _equal_supports(actions, 0 if _has_dying_actions(face) else int(actions.sizes.min()))
        supports, weights = np.vstack([listed, supports]), np.vstack([np.ones(listed.shape), weights])
    gains = np.divide(system.drive, system.memory_loss, out=20.0 * system.plain, where=system.memory_loss > 0)
    starts = np.log(weights) - np.where(supports, 0, 2 + 0.2 * gains[actions.owner])
    if system.game.variables:
        starts[:, face.variables] = _random_values(face, generator, len(starts))
    yield from np.array_split(starts, range(batch, len(starts), batch))


def _equal_supports(actions: Chart, most: int) -> np.ndarray:
    """Uniform play and, if they are few enough, all faces where the agents use equally many actions, up to `most`."""
    blocks = np.split(np.arange(actions.size), actions.offsets[1:-1])
    faces: list = [blocks]
    for count in range(1, most + 1):
        if len(faces) + prod(comb(len(block), count) for block in blocks) <= _MAX_LISTED_STARTS:
            faces += product(*(combinations(block, count) for block in blocks))
    supports = np.zeros((len(faces), actions.size), dtype=bool)
    for support, face in zip(supports, faces, strict=True):
        support[np.concatenate(face)] = True
    return supports
