"""Reward formulas that have a kink at a fixed point, or grow without bound towards a face."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mads.analysis.fixed.stability import Spectrum, numerical_spectrum
from mads.models.game import Floats

if TYPE_CHECKING:
    from mads.numeric.sparse import FaceSystem, Rewards

_ASIDE = 1e-8  # in log x
_JUMP = 1e-3  # in the Jacobian, relative to the size of its terms
_NEAR, _NEARER = 1e-150, 1e-300  # stand-ins for a probability of 0


def spectrum_at_kink(system: "FaceSystem", u: Floats, terms: float) -> Spectrum | None:
    """That of the less stable of two sides, or None if the Jacobian is continuous at u.

    On a line the two sides decide. In more dimensions an orbit can switch between sides, so nothing is decided.
    """
    nudge = _ASIDE * np.random.default_rng(0).normal(size=len(u))
    sides = [np.nan_to_num(system.tangent_jacobian(u + step)) for step in (nudge, -nudge)]
    if np.abs(sides[0] - sides[1]).max(initial=0) <= _JUMP * max(terms, np.abs(sides).max(initial=0)):
        return None
    discrete = system.game.discrete
    spectra = [numerical_spectrum(side, 100 * _ASIDE, terms, discrete) for side in sides]
    worse = max(spectra, key=lambda spectrum: abs(spectrum.values[0]) if discrete else spectrum.values[0].real)
    # A map can jump from side to side, so a side that repels proves nothing there.
    decided = len(worse.values) == 1 and not (discrete and worse.stability == "unstable")
    return replace(worse, signs=worse.signs * decided, smooth=False)


def limiting_rewards(rewards: "Rewards", x: Floats) -> Floats:
    """The rewards as absent actions vanish: ±1e300 where they have no bound."""
    near, nearer = np.nan_to_num(rewards.values(np.maximum(x, [[_NEAR], [_NEARER]])), posinf=1e300, neginf=-1e300)
    return np.where(np.abs(nearer) > 1.001 * np.abs(near) + 1, np.copysign(1e300, nearer), nearer)


def is_pushed_off_face(rewards: "Rewards", x: Floats) -> bool:
    """With a reward such as 1/x, the rate x R of an absent action does not vanish, so the state is not at rest."""
    return bool((np.abs(rewards.values(np.maximum(x, _NEAR)[None])[0][x == 0]) > 1e-9 / _NEAR).any())
