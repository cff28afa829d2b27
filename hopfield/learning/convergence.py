"""When learning counts as finished."""

import numpy as np

# The share of starts that one outcome must draw.
CONVERGED = 0.9


def mirror_classes(spins: np.ndarray) -> np.ndarray:
    """A number for each of the states [state, agent], from 0 on, which only its copies and mirror images share."""
    relative_to_first = np.packbits(spins != spins[:, :1], axis=1)
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in relative_to_first])


def leading_share(spins: np.ndarray, shares: np.ndarray | None = None) -> float:
    """The share of the commonest of the states [state, agent], together with its mirror image."""
    totals = np.bincount(mirror_classes(spins), shares)
    return float(totals.max() / totals.sum())
