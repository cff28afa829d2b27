"""The path of fixed points that leaves uniform play as all rewards grow from nothing, followed round its folds.

For alpha > 0 the path is bounded and cannot return to its start, so it reaches the full rewards. A point y of it is
w = -log x, and then the share of the rewards. Lengths are measured in units of `_scale`.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse.linalg import LinearOperator, lgmres

from mads.analysis.fixed.budget import Budget
from mads.models.game import Floats
from mads.numeric.sparse import FaceSystem

_MAX_STEPS = 50_000
_DENSE = 600  # actions
_CORRECTIONS = 16
_TOLERANCE = 1e-7
_LONGEST_STEP = 0.3  # in any one coordinate
_SHARPEST_TURN = 0.9  # a cosine
_SHORTEST_STEP = 1e-7


class LogitPath:
    def __init__(self, system: FaceSystem, budget: Budget) -> None:
        self.system, self.budget = system, budget
        self.alpha = system.alpha[system.owner]
        self.gain = float((system.beta * system.reward_scale / system.alpha).max()) + 1

    def end(self) -> Floats | None:
        """w beside the fixed point of the true game; None if the path is lost."""
        y = np.append(np.log(self.system.sizes[self.system.owner]), 0)
        onward = np.eye(1, len(y), len(y) - 1)[0]
        tangent, step = _unit(self._solver(y, onward)(onward)), 0.1
        for _ in range(_MAX_STEPS):
            step = min(step, _LONGEST_STEP / np.abs(tangent).max())
            guess = y + step * tangent * self._scale(y)
            if guess[-1] >= 1:
                guess = y + (guess - y) * (1 - y[-1]) / (guess[-1] - y[-1])
                if (there := self._corrected(guess, onward, step)) is not None:
                    return there[:-1]
            elif (there := self._corrected(guess, tangent, step)) is not None and 0 < there[-1] < 1:
                turned = _unit(self._solver(there, tangent)(onward))
                if turned @ tangent >= _SHARPEST_TURN:
                    y, tangent, step = there, turned, 1.4 * step
                    continue
            if (step := step / 2) < _SHORTEST_STEP:
                break
        return None

    def _scale(self, y: Floats) -> Floats:
        return np.append(1 + np.abs(y[:-1]), y[-1] + 1 / self.gain)

    def _corrected(self, guess: Floats, normal: Floats, step: float) -> Floats | None:
        """The chord method. None unless it converges quickly and nearby, so that it stays on this path."""
        y, scale, longest = guess, self._scale(guess), 0.3 * step + _TOLERANCE
        solve = self._solver(guess, normal)
        for _ in range(_CORRECTIONS):
            self.budget.check()
            change = solve(np.append(self._residual(y), 0))
            if not (length := np.linalg.norm(change)) <= longest:
                break
            y, longest = y - change * scale, 0.5 * length
            if length <= _TOLERANCE:
                return y
        return None

    def _drive(self, w: Floats) -> Floats:
        """-L R, less its mean."""
        return self.system.centred(self.system.field(w) / self.alpha + w)

    def _residual(self, y: Floats) -> Floats:
        w = y[:-1]
        return y[-1] * self._drive(w) - self.system.centred(w) + np.log(self.system.totals(np.exp(-w)))

    def _solver(self, y: Floats, normal: Floats) -> Callable[[Floats], Floats]:
        """Solves the linearised equations at y, and a last one that sets the change along `normal`."""
        system, w, scale = self.system, y[:-1], self._scale(y)
        x, drive = np.exp(system.log_state(w)), self._drive(w)

        def bordered(respond: Callable[[Floats], Floats], changes: Floats) -> Floats:
            self.budget.check()
            moved, share = np.split(changes * scale, [-1], axis=-1)
            rows = system.centred(y[-1] * respond(moved) - moved) - system.totals(x * moved) + share * drive
            return np.concatenate([rows / scale[:-1], (changes @ normal)[..., None]], axis=-1)

        solve: Callable[[Floats], Floats]
        if len(w) <= _DENSE:
            response = system.jacobian(w).T / self.alpha + np.eye(len(w))
            matrix = bordered(lambda moved: moved @ response, np.eye(len(y))).T
            solve = partial(lu_solve, lu_factor(matrix, check_finite=False), check_finite=False)
        else:
            operator = LinearOperator((len(y),) * 2, partial(bordered, self._response(w)), dtype=float)
            solve = lambda right: lgmres(operator, right, rtol=1e-6, maxiter=30)[0]  # noqa: E731
        return lambda right: solve(right / np.append(scale[:-1], 1))

    def _response(self, w: Floats) -> Callable[[Floats], Floats]:
        """The derivative of `_drive`, up to a constant for each agent, as a product with a vector."""
        rest, product = self.system.tangent_product(w)
        leaders = self.system.leaders(w)[self.system.owner[rest]]

        def respond(moved: Floats) -> Floats:
            ratios, response = moved[rest] - moved[leaders], np.zeros(len(w))
            response[rest] = product(ratios) / self.alpha[rest] + ratios
            return response

        return respond


def _unit(vector: Floats) -> Floats:
    return vector / np.linalg.norm(vector)
