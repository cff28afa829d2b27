"""Find the maximum of a likelihood, or name the units on whose account it has none."""

from collections.abc import Sequence

import numpy as np

from hopfield.common.formats import listed
from hopfield.recordings.likelihoods import Likelihood, PseudoLikelihood, packed, unpacked
from mads.common.errors import ComputationError, InputError
from mads.common.runtime import progress

TOLERANCE = 1e-8
# Newton's method converges quadratically, so a step this short leaves an error below the tolerance.
_LAST_STEP = 3e-6
# A step in some parameter of over _LONG_STEP that gains less than _NO_GAIN in log likelihood is on its way to infinity.
_NO_GAIN, _LONG_STEP = 1e-12, 0.02
_MOST_STEPS = 200
_MOST_FAULTS = 6  # in one message


class NoFit(InputError):
    """The likelihood keeps rising as some weights or fields grow without bound."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"These data have no fit, as it would need infinite weights or fields: {cause}. Add --ridge 1 "
            "(in Python, ridge=1) to keep them finite, or choose other units with --units."
        )


def maximise(
    kind: type[Likelihood | PseudoLikelihood],
    patterns: np.ndarray,
    counts: np.ndarray,
    names: Sequence[str],
    ridge: float,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """The best parameters for `counts` [pattern] of `patterns` [pattern, unit], by Newton's method."""
    patterns, counts, size = patterns[counts > 0], counts[counts > 0], len(names)
    if not ridge:
        _check_pairs(patterns, names)
    likelihood = kind(patterns, counts / counts.sum(), ridge / counts.sum())
    if start is None:
        start = packed(np.arctanh(counts @ patterns / (counts.sum() + 1)), np.zeros((size, size)))
    parameters, (value, newton) = start, likelihood.at(start)
    with progress.task("Fitting"):
        for _ in range(_MOST_STEPS):
            gradient, step = newton()
            gain, longest = gradient @ step, np.abs(step).max()
            if longest < _LAST_STEP:
                return parameters + step
            if gain < _NO_GAIN and longest > _LONG_STEP:
                fields, weights = unpacked(np.abs(step) > longest / 20, size)
                units = [name for name, field, row in zip(names, fields, weights, strict=True) if field or row.any()]
                raise NoFit(f"some patterns of the units {listed(units, 12)} never occur")
            # Far from the maximum a whole step overshoots. So damp it, and then backtrack by Armijo's rule.
            length = 1 if gain < 0.25 else 1 / (1 + np.sqrt(gain))
            least = value - 1e-13 * (1 + abs(value))  # less what rounding can take
            while True:
                value, newton = likelihood.at(parameters + length * step)
                if value >= least + length * gain / 100 or length < 1e-9:
                    break
                length /= 3
            parameters = parameters + length * step
    raise ComputationError("The fit did not converge. Add --ridge 1, or a larger ridge.")


def _check_pairs(patterns: np.ndarray, names: Sequence[str]) -> None:
    """The commonest causes, which can be told in words."""
    active, inactive = (patterns > 0).astype(np.float32), (patterns < 0).astype(np.float32)
    faults = [f"{names[k]} is never active" for k in np.flatnonzero(~active.any(axis=0)).tolist()]
    faults += [f"{names[k]} is always active" for k in np.flatnonzero(~inactive.any(axis=0)).tolist()]
    if not faults:
        others = ~np.eye(len(names), dtype=bool)
        for missing, sentence in (
            (np.triu(active.T @ active == 0), "{} and {} are never active together"),
            (np.triu(inactive.T @ inactive == 0), "{} and {} are never inactive together"),
            (active.T @ inactive == 0, "{} is never active without {}"),
        ):
            faults += [sentence.format(names[i], names[j]) for i, j in np.argwhere(missing & others)]
    if len(faults) > _MOST_FAULTS:
        faults[_MOST_FAULTS:] = [f"and {len(faults) - _MOST_FAULTS:,} more such faults"]
    if faults:
        raise NoFit("; ".join(faults))
