"""When learning counts as finished."""

import numpy as np

# The share of starts that one outcome must draw.
CONVERGED = 0.9


def leading_share(spins: np.ndarray, shares: np.ndarray | None = None) -> float:
    """The share of the commonest of the states [state, agent], together with its mirror image."""
    relative_to_first = np.packbits(spins != spins[:, :1], axis=1)  # the same for a state and its mirror image
    numbers: dict[bytes, int] = {}
    pairs = [numbers.setdefault(row.tobytes(), len(numbers)) for row in relative_to_first]
    totals = np.bincount(pairs, shares)
    return float(totals.max() / totals.sum())
