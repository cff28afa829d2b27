"""An interval for the value of a simple fold, Hopf point, flip or Neimark-Sacker point.

Krawczyk's test is applied to the equations of rest together with J v = l v, where l lies on the boundary of stability
and the parameter is an unknown. That system is regular only where a simple eigenvalue crosses, or at a plain fold.
"""

import numpy as np
import sympy as sp

from mads.analysis.bifurcations.crossings import Crossing
from mads.analysis.bifurcations.proof.stretches import Stretch
from mads.numeric.intervals.general.jacobians import Jacobian
from mads.numeric.intervals.interpreter.krawczyk import Krawczyk
from mads.numeric.intervals.interpreter.lowering import Lowering

_SAME_POINT = 1e-5  # relative; the proved bifurcation must be this near the one that continuation found


def enclosure(jacobian: Jacobian, crossing: Crossing) -> Stretch | None:
    rest, time = jacobian.rest, jacobian.rest.game.time
    logs = crossing.curve.log_state(crossing.y)
    point = np.append(rest.box_of(np.array([logs, logs])).mean(axis=0), crossing.y[-1])
    box = np.array([point, point])
    matrix = jacobian.tangent_matrix(box)
    entries = rest.lowering.ranges(matrix.flat, box[None])[0, 0]
    if not len(matrix) or not np.isfinite(entries).all():
        return None
    rates, vectors = np.linalg.eig(entries.reshape(matrix.shape))
    critical = np.abs(time.values(rates) - crossing.eigenvalue).argmin()
    rate, vector = rates[critical], vectors[:, critical]
    pinned = np.abs(vector).argmax()
    guesses = dict(zip(rest.inputs, point.tolist(), strict=True))

    def unknown(guess: float) -> sp.Symbol:
        symbol = sp.Symbol(f"unknown[{len(guesses)}]", real=True)
        guesses[symbol] = guess
        return symbol

    rotates = crossing.kind == time.rotation
    on_circle = rotates and time.discrete
    real, imaginary = np.full((2, len(vector)), sp.S.Zero, dtype=object)
    for index, entry in enumerate(vector / vector[pinned]):
        real[index] = sp.S.One if index == pinned else unknown(entry.real)
        if rotates and index != pinned:
            imaginary[index] = unknown(entry.imag)
    growth = unknown(rate.real) if on_circle else sp.Integer(-2 if crossing.kind == "flip" else 0)
    frequency = unknown(rate.imag) if rotates else sp.S.Zero
    matrix = np.frompyfunc(rest.program.name, 1, 1)(matrix)
    equations = [*rest.equations, *(matrix @ real - real * growth + imaginary * frequency)]
    if rotates:
        equations += list(matrix @ imaginary - imaginary * growth - real * frequency)
    if on_circle:
        equations.append((1 + growth) ** 2 + frequency**2 - 1)

    test = Krawczyk(Lowering(rest.program, list(guesses)), equations)
    guess = list(guesses.values())
    (proved,), _, (found,) = test.isolate(test.centred(np.array([[guess, guess]])))
    is_same = np.allclose(found[:, : len(point)], point, _SAME_POINT, _SAME_POINT)
    if not (proved and is_same) or (rotates and not found[0, -1] > 0):
        return None
    return float(found[0, rest.unknowns]), float(found[1, rest.unknowns])
