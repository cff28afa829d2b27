"""How large a branch-and-prune search will be, before it is made."""

from collections.abc import Callable

import numpy as np

from mads.models.game.game import Floats

TRIAL = 0.03  # the share of its time after which a search asks whether it can finish
_PATIENCE = 3  # it gives up if it seems to need so many times the whole


def seems_hopeless(boxes: Floats, children: Callable[[Floats], Floats], examined: int, sample: int) -> bool:
    """Knuth's estimate of the tree below the waiting `boxes`, from a random `sample` of each of its levels.

    `children` narrows some boxes and splits what is left of them. So many were `examined` during the trial.
    """
    affordable = _PATIENCE * examined / TRIAL
    generator, weight = np.random.default_rng(0), 1.0
    while len(boxes):
        affordable -= weight * len(boxes)
        if affordable <= 0:
            return True
        weight *= max(1, len(boxes) / sample)
        boxes = children(generator.permutation(boxes)[:sample])
    return False
