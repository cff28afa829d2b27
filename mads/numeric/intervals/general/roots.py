"""Krawczyk's test, for equations on a tape."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mads.models.game.game import Floats
from mads.numeric.intervals.general.affine import enclose
from mads.numeric.intervals.general.tape import Tape
from mads.numeric.intervals.matrices import EPSILON, Enclosed
from mads.numeric.intervals.rounding import PADDING, TINY

_INFLATIONS = 8
_TIGHTENINGS = 2


class Krawczyk:
    """As many equations as unknowns. They may have kinks, since the slopes of both sides are enclosed."""

    def __init__(self, tape: Tape, unknowns: Sequence[int], equations: Sequence[int]) -> None:
        slopes = [row.get(unknown, tape.zero) for row in tape.slopes(equations, unknowns) for unknown in unknowns]
        self._values, self._slopes = tape.code(unknowns, equations), tape.code(unknowns, [*slopes, *equations])

    def isolate(self, boxes: Floats) -> tuple[NDArray[np.bool_], Floats, Floats]:
        """For each box: whether a region around it has just one solution, that region, and the solution's enclosure."""
        proved, regions, enclosures = np.zeros(len(boxes), dtype=bool), boxes.copy(), boxes.copy()
        for _ in range(_INFLATIONS):
            if not (trying := ~proved & np.isfinite(enclosures).all(axis=(1, 2))).any():
                break
            low, high = np.minimum(boxes, enclosures)[trying, 0], np.maximum(boxes, enclosures)[trying, 1]
            margin = high - low + 64 * EPSILON * np.abs(low) + 1e20 * TINY
            regions[trying] = region = np.stack([low - margin, high + margin], axis=1)
            enclosures[trying] = image = self._step(region)[0]
            proved[trying] = ((region[:, 0] < image[:, 0]) & (image[:, 1] < region[:, 1])).all(axis=1)
        for _ in range(_TIGHTENINGS * bool(proved.any())):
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

    def _step(self, boxes: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """Krawczyk's operator, and whether it contracts.

        Its image holds every solution in the box, and exactly one if it lies strictly inside.
        """
        size, middle = boxes.shape[2], boxes.mean(axis=1)
        radius = np.abs(boxes - middle[:, None]).max(axis=1)[..., None] * PADDING
        with np.errstate(all="ignore"):
            values = Enclosed.between(*enclose(self._values, np.stack([middle, middle], axis=1))[0].swapaxes(0, 1))
            slopes = enclose(self._slopes, boxes)[0][:, :, : size * size].reshape(len(boxes), 2, size, size)
            jacobians = Enclosed.between(slopes[:, 0], slopes[:, 1])
            usable = np.isfinite(np.linalg.slogdet(jacobians.middle)[1])
            inverse = Enclosed.exactly(np.linalg.inv(np.where(usable[:, None, None], jacobians.middle, np.eye(size))))
            defect = Enclosed.exactly(np.eye(size)) - inverse @ jacobians
            spread = defect @ Enclosed(0 * radius, radius)
            image = (Enclosed.exactly(middle[..., None]) - inverse @ values[..., None] + spread)[..., 0]
            reach = (image.radius + EPSILON * np.abs(image.middle)) * PADDING + TINY
            contracts = (spread.radius + TINY < radius).all(axis=(1, 2))
            return np.stack([image.middle - reach, image.middle + reach], axis=1), contracts
