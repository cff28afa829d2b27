"""Krawczyk's test, which proves that a box holds exactly one solution of a program's equations."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.models.game.game import Floats
from mads.numeric.intervals.interpreter.affine import enclose
from mads.numeric.intervals.interpreter.lowering import Lowering
from mads.numeric.intervals.matrices import Enclosed
from mads.numeric.intervals.rounding import EPSILON, PADDING, TINY

_INFLATIONS = 8  # Rump's epsilon-inflation succeeds within a few rounds, or not at all
_TIGHTENINGS = 2  # the operator converges quadratically, so these reach the last digits


class Krawczyk:
    """The first inputs are the unknowns, as many as there are equations. Any others are parameters.

    What is proved holds for each value of those in a box. The equations may have kinks, since the slopes of both sides
    are enclosed. Nothing is proved where they are not defined throughout.
    """

    def __init__(self, lowering: Lowering, equations: Sequence[sp.Expr]) -> None:
        self._size = len(equations)
        jacobian = lowering.program.add_jacobian(equations, lowering.inputs[: self._size])
        self.outputs = [*chain(*jacobian), *equations]  # with the equations, whose domain may be the smaller
        self._values, self._slopes = lowering.code(equations), lowering.code(self.outputs)

    def isolate(self, boxes: Floats) -> tuple[NDArray[np.bool_], Floats, Floats]:
        """For each box: whether a region around it has just one solution, that region, and the solution's enclosure."""
        proved, regions, enclosures = np.zeros(len(boxes), dtype=bool), boxes.copy(), boxes.copy()
        size = self._size
        for _ in range(_INFLATIONS):
            trying = ~proved & np.isfinite(enclosures).all(axis=(1, 2))
            if not trying.any():
                break
            low, high = np.minimum(boxes, enclosures)[trying, 0], np.maximum(boxes, enclosures)[trying, 1]
            margin = high - low + 64 * EPSILON * np.abs(low) + 1e20 * TINY
            margin[:, size:] = 0
            region = np.stack([low - margin, high + margin], axis=1)
            image = self._step(region)[0]
            regions[trying], enclosures[trying] = region, image
            proved[trying] = ((region[:, 0] < image[:, 0]) & (image[:, 1] < region[:, 1]))[:, :size].all(axis=1)
        if proved.any():
            for _ in range(_TIGHTENINGS):
                old, new = enclosures[proved], self._step(enclosures[proved])[0]
                enclosures[proved] = np.stack([np.fmax(old, new)[:, 0], np.fmin(old, new)[:, 1]], axis=1)
        return proved, regions, enclosures

    def centred(self, points: Floats) -> Floats:
        """Boxes without width, moved towards a solution. On them the operator is a step of Newton's method."""
        for _ in range(_TIGHTENINGS + 1):
            points = self._step(points)[0].mean(axis=1, keepdims=True).repeat(2, axis=1)
        return points

    def is_one_to_one(self, box: Floats) -> bool:
        """If so, the box has at most one solution."""
        return bool(self._step(box[None])[1][0])

    @np.errstate(all="ignore")
    def _step(self, boxes: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """Krawczyk's operator, and whether it contracts.

        Its image holds every solution in the box, and exactly one if it lies strictly inside.
        """
        size = self._size
        middle = boxes[:, :, :size].mean(axis=1)
        radius = np.abs(boxes[:, :, :size] - middle[:, None]).max(axis=1)[..., None] * PADDING
        centres, images = boxes.copy(), boxes.copy()
        centres[:, :, :size] = middle[:, None]
        values = Enclosed.between(*enclose(self._values, centres)[0].swapaxes(0, 1))
        slopes = enclose(self._slopes, boxes)[0][:, :, : size * size].reshape(len(boxes), 2, size, size)
        jacobians = Enclosed.between(slopes[:, 0], slopes[:, 1])
        is_regular = np.isfinite(np.linalg.slogdet(jacobians.middle)[1])
        inverse = Enclosed.exactly(np.linalg.inv(np.where(is_regular[:, None, None], jacobians.middle, np.eye(size))))
        defect = Enclosed.exactly(np.eye(size)) - inverse @ jacobians
        spread = defect @ Enclosed(0 * radius, radius)
        image = (Enclosed.exactly(middle[..., None]) - inverse @ values[..., None] + spread)[..., 0]
        reach = (image.radius + EPSILON * np.abs(image.middle)) * PADDING + TINY
        images[:, 0, :size], images[:, 1, :size] = image.middle - reach, image.middle + reach
        return images, (spread.radius + TINY < radius).all(axis=(1, 2))
