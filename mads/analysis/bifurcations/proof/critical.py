"""An interval for the value of a simple fold, Hopf point, flip or Neimark-Sacker point.

Krawczyk's test is applied to the equations of rest together with J v = l v, where l lies on the boundary of stability
and the parameter is an unknown. That system is regular only where a simple eigenvalue crosses, or at a plain fold.
"""

import numpy as np

from mads.analysis.bifurcations.crossings import Crossing
from mads.analysis.bifurcations.proof.stretches import Stretch
from mads.numeric.intervals.general.affine import enclose
from mads.numeric.intervals.general.jacobians import Jacobian
from mads.numeric.intervals.general.roots import Krawczyk

_SAME_POINT = 1e-5


def enclosure(jacobian: Jacobian, crossing: Crossing) -> Stretch | None:
    rest, tape, discrete = jacobian.rest, jacobian.rest.tape, crossing.curve.discrete
    logs = crossing.curve.log_state(crossing.y)
    point = np.concatenate([np.exp(logs[rest.actions]), logs[rest.lifted], crossing.y[-1:]])
    matrix = jacobian.tangent_steps(box := np.array([point, point]))
    entries = enclose(tape.code(rest.inputs, [step for row in matrix for step in row]), box[None])[0][0, 0]
    if not len(matrix) or not np.isfinite(entries).all():
        return None
    rates, vectors = np.linalg.eig(entries.reshape(len(matrix), -1))
    rate, vector = rates[k := np.abs(rates + discrete - crossing.eigenvalue).argmin()], vectors[:, k]
    vector = vector / vector[pinned := np.abs(vector).argmax()]
    guesses = dict(zip(rest.inputs, point.tolist(), strict=True))

    def unknown(guess: float) -> int:
        guesses[step := tape.input()] = guess
        return step

    rotates, equations = crossing.kind in ("hopf", "neimark-sacker"), list(rest.equations)
    real = [tape.one if j == pinned else unknown(own.real) for j, own in enumerate(vector)]
    imaginary = [unknown(own.imag) if rotates and j != pinned else tape.zero for j, own in enumerate(vector)]
    growth = unknown(rate.real) if rotates and discrete else tape.constant(-2.0 if crossing.kind == "flip" else 0.0)
    frequency = unknown(rate.imag) if rotates else tape.zero
    for row, a, b in zip(matrix, real, imaginary, strict=True):
        image = [tape.total(map(tape.multiply, row, own)) for own in (real, imaginary)]
        equations.append(tape.add(tape.subtract(image[0], tape.multiply(growth, a)), tape.multiply(frequency, b)))
        if rotates:
            equations.append(tape.subtract(image[1], tape.add(tape.multiply(growth, b), tape.multiply(frequency, a))))
    if rotates and discrete:
        squares = tape.power(tape.add(tape.one, growth), 2), tape.power(frequency, 2)
        equations.append(tape.subtract(tape.add(*squares), tape.one))

    test = Krawczyk(tape, list(guesses), equations)
    (proved,), _, (found,) = test.isolate(test.centred(np.array([[list(guesses.values())] * 2])))
    is_same = np.allclose(found[:, : len(point)], point, _SAME_POINT, _SAME_POINT)
    if not (proved and is_same) or (rotates and not found[0, -1] > 0):
        return None
    return float(found[0, rest.unknowns]), float(found[1, rest.unknowns])
