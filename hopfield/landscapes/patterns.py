"""Tell stored patterns from their mixtures and from other spurious states."""

from functools import cache
from itertools import product

import numpy as np

_CANDIDATES = 8  # patterns that a mixture may draw on; their signed choices number 3^8
_NEAR_OVERLAP = 0.8  # at which nine agents in ten agree


@cache
def _odd_blends(count: int) -> np.ndarray:
    """Coefficients of -1, 0 and 1 that mix 3, 5 or 7 of `count` patterns, the simplest first."""
    blends = [blend for blend in product((0, 1, -1), repeat=count) if np.count_nonzero(blend) in (3, 5, 7)]
    return np.array(sorted(blends, key=np.count_nonzero), dtype=float).reshape(-1, count)


def nearest_pattern(patterns: np.ndarray, spins: np.ndarray) -> str:
    """Name one state: "pattern 2", "reversed 2", "mixture +1 -2 +4", "near 2", "near reversed 2" or "spurious".

    A mixture is the majority vote of an odd number of signed patterns, sought among the eight that overlap the
    state most. Near means that at least nine agents in ten agree. Patterns count from 1.
    """
    overlaps = patterns.astype(np.int64) @ spins
    ranked = np.lexsort((-overlaps, -np.abs(overlaps)))
    best = ranked[0]
    if abs(overlaps[best]) == len(spins):
        return f"{'pattern' if overlaps[best] > 0 else 'reversed'} {best + 1}"
    candidates = np.sort(ranked[:_CANDIDATES])
    blends = _odd_blends(len(candidates))
    fitting = blends[(blends @ (patterns[candidates] * spins) > 0).all(axis=1)]
    if len(fitting):
        terms = [f"{sign * (k + 1):+.0f}" for k, sign in zip(candidates, fitting[0], strict=True) if sign]
        return f"mixture {' '.join(terms)}"
    if abs(overlaps[best]) >= _NEAR_OVERLAP * len(spins):
        return f"near {best + 1}" if overlaps[best] > 0 else f"near reversed {best + 1}"
    return "spurious"


def is_stored(name: str | None) -> bool:
    """Whether `nearest_pattern` named a stored pattern or its reverse."""
    return (name or "").startswith(("pattern", "reversed"))
