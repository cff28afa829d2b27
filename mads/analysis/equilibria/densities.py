"""The fixed points of continuous actions, by Newton's method from logit responses."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mads.analysis.equilibria.findings import Findings
from mads.analysis.equilibria.numerical.multistart import Root, distinct, solve
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.states.refinement import confirm
from mads.analysis.states.starts import random_log_states
from mads.common.errors import InputError
from mads.common.status import Status
from mads.models.game.game import Floats
from mads.models.spec.densities import temperature_of
from mads.models.spec.model import Model
from mads.numeric.solve.equilibria import MAX_DENSE_SIZE, Equilibria

_STARTS, _ROUNDS = 12, 8
_SHARPEST_START = 30  # times the logarithm of a random density
_SAME = 1e-5  # the largest difference in a probability between two solutions that count as one
_NO_PROOF = "For continuous actions the search is numerical, as a proof would hold for the grid alone."


def confirmed_search(model: Model, search: Callable[[Model], FixedPoints]) -> FixedPoints:
    """What the search finds on a grid that a finer one confirms. None of it counts as proved."""
    for name in model.densities:
        if temperature_of(model.evaluated.learners[model.position(name)], name) == 0:
            raise InputError(
                f"Without memory loss, the density of '{name}' shrinks to points, and no grid holds its fixed points. "
                "Use alpha > 0, or list a few actions."
            )
    room = _room(model)
    if model.resolution > room:
        if model.nodes or room < 16:
            raise InputError(
                f"The search for fixed densities takes {MAX_DENSE_SIZE} nodes in all. Use fewer agents, or set nodes "
                f"to {max(room, 2)} or less."
            )
        model = model.on_grid(room)
    return confirm(model, lambda placed: _as_numerical(search(placed)))


def search_interior(findings: Findings) -> None:
    """A smooth payoff has few independent responses, so a few starts among them cover what a fine grid can do."""
    model = findings.model
    face = findings.describer.faces.on(model.game.interior)
    face.may_be_singular |= any(density.is_circle for density in model.densities.values())  # rotations may rest too
    findings.used("Newton's method from many logit responses")
    generator, roots = np.random.default_rng(findings.seed), list[Root]()
    with findings.budget.share(0.8):
        for number in range(_ROUNDS):
            known = len(roots)
            starts = _starts(model, face, generator, are_alike=number == 0)
            roots = _distinct(model, face, [*roots, *solve(face, starts)])
            if number and len(roots) == known and _index_sum(face, roots) in (None, 1):
                break
    findings.add(findings.describer.numerical(model.game.interior, root) for root in roots)


def _room(model: Model) -> int:
    """How many nodes each density can have, within the size of a dense Jacobian."""
    held = sum(len(model.actions_of(name)) for name in model.densities)
    room = (MAX_DENSE_SIZE - model.game.size + held) // len(model.densities)
    return room // 2 if any(learner.dynamics.remembers for learner in model.evaluated.learners) else room


def _as_numerical(found: FixedPoints) -> FixedPoints:
    points = tuple(
        replace(
            point,
            status=Status.numerical,
            spectrum=replace(point.spectrum, status=Status.numerical, error=None),
            exact_state=None,
            error=None,
        )
        for point in found
    )
    return replace(found, fixed_points=points, complete=False, undecided=(*found.undecided, _NO_PROOF))


def _starts(model: Model, face: Equilibria, generator: np.random.Generator, are_alike: bool) -> Floats:
    """Responses to densities from flat to sharp. Densities that `are_alike` lead to the symmetric points."""
    logs = random_log_states(model, generator, _STARTS)
    sharpness = np.append(0, np.geomspace(0.1, _SHARPEST_START, _STARTS - 1))[:, None]
    numbers = [generator.exponential(size=(_STARTS, each.random_numbers)) for each in model.densities.values()]
    for number, density in enumerate(model.densities.values()):
        shapes = density.from_random_numbers(numbers[0 if are_alike else number], sharpness)
        logs[:, density.part] = shapes - np.logaddexp.reduce(shapes, axis=1, keepdims=True)
    system = face.system
    u = system.coordinates(logs)
    losses = system.memory_loss[system.owner]
    return face.chart.normalised(u + np.divide(system.field(u), losses, out=0 * u, where=losses > 0))


def _distinct(model: Model, face: Equilibria, roots: list[Root]) -> list[Root]:
    """One of each solution, and one of each ring of solutions that are rotations of one another."""
    kept: list[tuple[Floats, Floats, Root]] = []
    for root in roots:
        x = model.game.linear(face.log_state(root.y))
        listed = np.ones(len(x), bool)
        for density in model.densities.values():
            listed[density.part] = False
        shape = np.concatenate([x[listed], *(density.shape(x[density.part]) for density in model.densities.values())])
        is_known = any(
            np.abs(known_shape - shape).max() < _SAME and (known.dimension or np.abs(known_x - x).max() < _SAME)
            for known_shape, known_x, known in kept
        )
        if not is_known:
            kept += [(shape, x, new) for new in distinct(face, [root])]
    return [root for _, _, root in kept]


def _index_sum(face: Equilibria, roots: list[Root]) -> float | None:
    """It is 1 if no point is missing. None where that does not apply."""
    if any(root.dimension for root in roots) or not face.system.memory_loss.all():
        return None
    return float(sum(np.linalg.slogdet(-face.linearise(root.y)[1])[0] for root in roots))
