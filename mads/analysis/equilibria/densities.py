"""The fixed points of continuous actions: Newton's method from logit responses, on a grid that is refined."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mads.analysis.equilibria.findings import Findings
from mads.analysis.equilibria.numerical.multistart import Root, distinct, solve
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.stability.faces import Faces
from mads.analysis.states.refinement import Discretisation, moment_difference, next_grid, regridded
from mads.analysis.states.starts import random_log_states
from mads.common.errors import InputError
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.models.kinds.domains import GRIDS
from mads.models.spec.densities import temperature_of
from mads.models.spec.model import Model
from mads.numeric.solve.corrector import correct
from mads.numeric.solve.equilibria import MAX_DENSE_SIZE, Equilibria

_STARTS, _ROUNDS = 12, 8
_COMPARED_EIGENVALUES = 3
_HARMONICS = 6  # that tell apart the rings of fixed points on a circle


def on_refined_grid(model: Model, search: Callable[[Model], FixedPoints]) -> FixedPoints:
    """The points of the first grid on which they, and their leading eigenvalues, agree with those of a finer one."""
    for name in model.grids:
        if temperature_of(model.evaluated.learners[model.position(name)], name) == 0:
            raise InputError(
                f"Without memory loss, the density of '{name}' shrinks to points, and no grid holds its fixed points. "
                "Use alpha > 0, or list a few actions."
            )
    room = (MAX_DENSE_SIZE - model.game.size) // len(model.grids) + model.resolution  # for each agent's nodes
    room //= 1 + any(learner.dynamics.remembers for learner in model.evaluated.learners)
    if (model.nodes or GRIDS[0]) > room:
        raise InputError(
            f"The search for fixed densities takes {MAX_DENSE_SIZE} nodes in all. Use fewer agents, or set nodes to "
            f"{max(room, 2)} or less."
        )
    if model.nodes:
        return _compared(search(model))
    grids = [nodes for nodes in GRIDS if model.resolution <= nodes <= room] or [room]
    found = _compared(search(model.on_grid(grids[0])))
    for nodes in grids[1:]:
        if found.discretisation and found.discretisation.is_enough():
            break
        if not (finer := search(model.on_grid(nodes))):  # the time is up
            break
        found = _compared(finer)
    return found


def _compared(found: FixedPoints) -> FixedPoints:
    """With how far its points move on a finer grid."""
    finer = found.model.on_grid(next_grid(found.model.resolution))
    faces = Faces(finer.evaluated, Budget())
    error = max((_moved(point, finer, faces) for point in found), default=0.0)
    return replace(found, discretisation=Discretisation(found.model.resolution, finer.resolution, error))


def search_interior(findings: Findings) -> None:
    """A smooth payoff has few independent responses, so a few starts among them cover what a fine grid can do."""
    model, face = findings.model, _on_interior(findings.describer.faces, findings.model)
    findings.used("Newton's method from many logit responses")
    findings.leave_open("For continuous actions the search is numerical, unless the fixed point is provably unique.")
    generator, roots = np.random.default_rng(findings.seed), list[Root]()
    with findings.budget.share(0.8):
        for number in range(_ROUNDS):
            known, starts = len(roots), _starts(model, face, generator, number)
            roots = _distinct(model, face, [*roots, *solve(face, starts)])
            if number and len(roots) == known and _index_sum(face, roots) in (None, 1):
                break
    findings.add(findings.describer.numerical(model.game.interior, root) for root in roots)


def _on_interior(faces: Faces, model: Model) -> Equilibria:
    face = faces.on(model.game.interior)
    face.may_be_singular |= any(grid.is_circle for grid in model.grids.values())  # a rotation may change nothing
    return face


def _starts(model: Model, face: Equilibria, generator: np.random.Generator, number: int) -> Floats:
    """Responses to densities from flat to sharp. In the first round, all agents' are alike."""
    logs = random_log_states(model, generator, _STARTS)
    sharpness = np.append(0, np.geomspace(0.1, 30, _STARTS - 1))[:, None]
    first = model.game.slices[model.position(next(iter(model.grids)))]
    shapes = {
        name: logs[:, model.game.slices[model.position(name)] if number else first].copy() for name in model.grids
    }
    for name, grid in model.grids.items():
        waves = shapes[name] - np.log((grid if number else next(iter(model.grids.values()))).weights)
        logs[:, model.game.slices[model.position(name)]] = sharpness * waves + np.log(grid.weights)
    system = face.system
    u = system.coordinates(system.softmax(-logs))
    losses = system.memory_loss[system.owner]
    return face.chart.normalised(u + np.divide(system.field(u), losses, out=0 * u, where=losses > 0))


def _distinct(model: Model, face: Equilibria, roots: list[Root]) -> list[Root]:
    """Rotations of one another have the same moduli of their harmonics."""
    kept: list[tuple[Floats, Root]] = []
    for root in roots:
        x, marks = np.exp(face.log_state(root.y)), []
        for name, part in zip(model.names, model.game.slices, strict=False):
            is_circle = name in model.grids and model.grids[name].is_circle
            marks.append(np.abs(np.fft.fft(x[part])[:_HARMONICS]) if is_circle else x[part])
        mark = np.concatenate([*marks, x[model.offsets[-1] :]])
        same = [own for known, own in kept if np.abs(known - mark).max() < 1e-5]
        if not any(own.dimension or np.abs(np.exp(face.log_state(own.y)) - x).max() < 1e-5 for own in same):
            kept += [(mark, own) for own in distinct(face, [root])]
    return [root for _, root in kept]


def _index_sum(face: Equilibria, roots: list[Root]) -> float | None:
    if any(root.dimension for root in roots) or not face.system.memory_loss.all():
        return None
    return float(sum(np.linalg.slogdet(-face.linearise(root.y)[1])[0] for root in roots))


def _moved(point: FixedPoint, finer: Model, faces: Faces) -> float:
    """How far a point's moments and leading eigenvalues move on the finer grid."""
    logs = regridded(point.model, finer, point.log_state.flat)
    face = faces.on(finer.game.face_of(np.isfinite(logs) | faces.system.plain[faces.system.owner[: len(logs)]]))
    face.may_be_singular |= bool(point.dimension)
    if not (roots := correct(face, face.point(logs)[None], far=True)):
        return np.inf
    y = face.chart.normalised(roots[0][0])
    moved = moment_difference((point.model, point.log_state.flat), (finer, face.log_state(y)))
    values = face.eigenvalues(y[None])[0]
    leading = [own for own in point.eigenvalues[:_COMPARED_EIGENVALUES] if np.isfinite(own)]
    return max(moved, *(float(np.abs(values - own).min()) for own in leading))
