"""Fixed points as implicit functions of the parameters."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from mads.analysis.bifurcations.window import Ranges, Window, checked_span
from mads.analysis.states.motion import finite, limit_of
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.solve.corrector import converged
from mads.numeric.solve.curve import Curve
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.span import Span
from mads.numeric.system import System

_DIFFERENCE = 1e-6
_DEEPEST_MARGIN = -1e3  # an optimiser needs a finite number


class Faces:
    """The equations of each face of a system with a free parameter for each span, set up once."""

    def __init__(self, system: System, spans: Sequence[Span]) -> None:
        self.system, self.spans, self._known = system, spans, dict[bytes, Equilibria]()
        self.ends = np.array([(span.first, span.last) for span in spans]).reshape(-1, 2).T  # [end, parameter]

    def on(self, present: NDArray[np.bool_]) -> Equilibria:
        key = present.tobytes()
        if key not in self._known:
            self._known[key] = Equilibria(self.system, present, self.spans)
        return self._known[key]

    def beside(self, logs: Floats, values: Floats) -> tuple[Equilibria, Floats]:
        """The face of one state log x, and y there, with the rarest actions as rare as the `values` make them."""
        face = self.on(face_of(self.system, logs))
        u = finite(face.system.coordinates(logs, values))
        limit = finite(limit_of(face.system, u[None], values[None])[0])
        return face, np.append(face.chart.normalised(limit[face.used]), values)


def window_over(model: Model, ranges: Ranges, wanted: str) -> Window:
    """Its model has one grid for continuous actions over all the ranges. `wanted` is what time would rule out."""
    model.refuse_time(wanted)
    spans = [checked_span(model, name, ends) for name, ends in ranges.items()] if model.densities else []
    return Window(model.for_ranges({span.name: (span.low, span.high) for span in spans}), ranges)


def face_of(system: System, logs: Floats) -> NDArray[np.bool_]:
    """The actions of the face on which the fixed points beside log x [..., action] lie."""
    return np.isfinite(logs) | ~system.can_die[system.owner[: system.actions]]


def solve_rows(face: Equilibria, ys: Floats, far: bool = False) -> tuple[NDArray[np.intp], Floats]:
    """Newton's method with each row's parameters held: the rows that converge, and their solutions."""
    count = len(face.used)
    solutions, is_solved = ys.copy(), np.zeros(len(ys), bool)
    for batch in converged(_Held(face, face.values(ys)), ys[:, :count], far=far):
        solutions[batch.rows, :count], is_solved[batch.rows] = batch.ys, True
    return np.flatnonzero(is_solved), solutions[is_solved]


def differenced(function: Callable[[Floats], Floats], y: Floats) -> tuple[Floats, Floats]:
    """A function of rows of points, and its derivatives [..., entry] at one, by central differences."""
    steps = _DIFFERENCE * np.diag(1 + np.abs(y))
    here, *moved = np.split(function(np.vstack([y, y + steps, y - steps])), [1, 1 + len(y)])
    return here[0], np.subtract(*moved).T / (2 * steps.diagonal())


def leading_margin(face: Equilibria, y: Floats) -> float:
    """How far the leading eigenvalue lies on the unstable side, in units of the system's rate."""
    rate = face.time.size_of_values(face.system.rate)
    return float(face.margins(face.eigenvalues(y[None])).max(initial=_DEEPEST_MARGIN * rate) / rate)


def margin_gradient(face: Equilibria, y: Floats) -> Floats:
    """That of `leading_margin`."""
    if not face.system.dimension:
        return np.zeros(len(y))
    leading, rate = face.leading_value_near(y), face.time.size_of_values(face.system.rate)
    return differenced(lambda ys: np.maximum(face.margins(leading(ys)) / rate, _DEEPEST_MARGIN), y)[1]


def log_slopes(face: Equilibria, y: Floats) -> Floats:
    """The derivative of the flat state at a solution: [entry, entry of y]. It is 0 for an action that is absent."""
    count, slopes = face.chart.actions, np.zeros((face.system.actions, len(y)))
    u, plain = y[:count], face.chart.plain[face.chart.owner[:count]]
    diagonal = np.divide(1, u, out=plain - 1.0, where=plain & (u < -1e-14))
    diagonal[face.variables] = face.system.variables.slopes(u[face.variables])
    slopes[face.used[:count], range(count)] = diagonal
    return slopes


def sensitivity(face: Equilibria, y: Floats) -> Floats:
    """dy/dp at a regular solution, by the implicit function theorem: [entry of y, parameter]."""
    jacobian, count = face.linearise(y)[1], len(face.used)
    return np.vstack([-np.linalg.solve(jacobian[:, :count], jacobian[:, count:]), np.eye(face.varied)])


class _Held(Curve):
    """A face's equations in the state alone. Each row of points has its own row of `values`."""

    tolerance, may_be_singular = 1e-9, False

    def __init__(self, face: Equilibria, values: Floats) -> None:
        super().__init__(())
        self._face, self._values = face, values

    def for_rows(self, kept: NDArray[np.bool_]) -> "_Held":
        return _Held(self._face, self._values[kept])

    def linearise_rows(self, ys: Floats) -> tuple[Floats, Floats]:
        return self._face.linearise_rows(np.hstack([ys, self._values]), held=True)

    def approach(self, ys: Floats, changes: Floats) -> Floats:
        held = np.hstack([changes, np.zeros_like(self._values)])
        return self._face.approach(np.hstack([ys, self._values]), held)[:, : ys.shape[1]]
