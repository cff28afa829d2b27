"""The stability of a fixed point at which the Jacobian jumps, as it does on a kink of abs, min or max."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mads.models.game.game import Floats
from mads.numeric.solve.spectrum import Spectrum, numerical_spectrum
from mads.rules.time import Time

_ASIDE = 1e-8  # the size of the nudge: above the error of a located point, and far below any curvature
_JUMP = 1e-3  # in the Jacobian, relative to the size of its terms


def spectrum_at_kink(beside: Callable[[Floats], Floats], size: int, terms: float, time: Time) -> Spectrum | None:
    """That of the less stable of two sides, or None if the Jacobian is continuous. `beside` gives it after a nudge.

    On a line the two sides decide. In more dimensions an orbit can switch between sides, so nothing is decided.
    """
    nudge = _ASIDE * np.random.default_rng(0).normal(size=size)
    sides = [np.nan_to_num(beside(step)) for step in (nudge, -nudge)]
    if np.abs(sides[0] - sides[1]).max(initial=0) <= _JUMP * max(terms, np.abs(sides).max(initial=0)):
        return None
    spectra = [numerical_spectrum(side, 100 * _ASIDE, terms, time) for side in sides]
    worse = max(spectra, key=lambda spectrum: time.dominance(spectrum.values[0]))
    # A map can jump from side to side, so a side that repels proves nothing there.
    decided = len(worse.values) == 1 and not (time.discrete and worse.stability == "unstable")
    return replace(worse, signs=worse.signs * decided, smooth=False)
