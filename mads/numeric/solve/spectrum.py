"""Eigenvalues with a verdict on each: it grows, it decays, or linearisation does not decide."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import flint
import numpy as np
from numpy.typing import NDArray

from mads.common.frozen import read_only
from mads.common.runtime.budget import Budget
from mads.common.status import Status
from mads.models.game.game import Exacts, Floats
from mads.rules.time import FLOW, Time

_WEAKEST_ROTATION = 1e-6  # relative; rounding alone splits a double real eigenvalue by 1e-8


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Eigenvalues on the tangent space, or multipliers for a map, from the most unstable down.

    `signs` has 1 for growth, -1 for decay, and 0 on the boundary or, unless the status is exact, too near it to tell.
    A direction in which an agent with alpha > 0 leaves a face grows without bound, and has the value inf.
    Each true value within the face is within `error` of a listed one, where that is known. A large model lists only its
    leading values, and counts the others in `omitted`. On a kink of the rewards, `smooth` is false and the values are
    those of one side.
    """

    values: NDArray[np.complex128]
    signs: NDArray[np.int64]
    status: Status
    time: Time = FLOW
    error: float | None = None
    omitted: int = 0
    smooth: bool = True

    def __post_init__(self) -> None:
        values, signs = np.asarray(self.values, dtype=complex), np.asarray(self.signs, dtype=np.int64)
        order = np.lexsort((-values.imag, -self.time.dominance(values)))
        vars(self).update(values=read_only(values[order]), signs=read_only(signs[order]))

    @property
    def unstable_directions(self) -> int:
        return int((self.signs > 0).sum())

    @property
    def stability(self) -> Literal["stable", "unstable", "neutral"]:
        if self.omitted and not len(self.signs) and self.status == "numerical":
            return "neutral"  # the time ran out before any eigenvalue was known
        return "unstable" if (self.signs > 0).any() else "neutral" if (self.signs == 0).any() else "stable"

    def is_undecided(self, dimension: int = 0) -> bool:
        """Whether "neutral" only means that the method could not tell. A continuum has `dimension` zeros for sure."""
        if self.stability != "neutral" or self.status == "exact":
            return False
        return bool(self.omitted or not self.smooth or (self.signs == 0).sum() > dimension)

    @property
    def verdict(self) -> Literal["stable", "unstable", "neutral", "undecided"]:
        """The `stability` of a single point, as users read it."""
        return "undecided" if self.is_undecided() else self.stability

    @property
    def index(self) -> int | None:
        """The sign of det(-J), where J is the Jacobian of the field; None where that may be zero."""
        if not self.smooth or np.isnan(self.values).any():
            return None
        if self.omitted:
            return 1 if self.stability == "stable" else None
        sizes = np.abs(self.time.eigenvalues(self.values))
        if ((self.signs == 0) & (sizes <= _WEAKEST_ROTATION * sizes.max(initial=1e-300))).any():
            return None
        # Complex pairs leave the parity as it is. The signs count, as a multiplier just above 1 may round to 1.
        return int((-1) ** ((self.signs > 0) & (self.values.real >= 0)).sum())

    def kind(self, dimension: int = 0) -> str:
        """A name for the fixed point, or for the continuum of this dimension through it."""
        grows, decays, level = (int((self.signs == sign).sum()) for sign in (1, -1, 0))
        verdict = "undecided" if self.is_undecided(dimension) else self.stability
        if self.omitted or (np.isnan(self.values).any() and not dimension):
            return f"{verdict} point"
        if not self.smooth and not dimension:
            return f"{verdict} point on a kink"
        if dimension:
            if grows:
                return "saddle continuum" if decays else "repelling continuum"
            return "attracting continuum" if decays and level == dimension else f"{verdict} continuum"
        turning = np.abs(self.values.imag) > _WEAKEST_ROTATION * np.abs(self.values)
        if grows and decays:
            return "degenerate saddle" if level else "saddle-focus" if turning.any() else "saddle"
        if not level:
            return f"{verdict} {'focus' if turning.any() else 'node'}"
        if grows:
            return "degenerate source"
        if not turning[self.signs == 0].all():
            name = "degenerate"
        else:
            name = "centre with stable directions" if decays else "centre"
        return f"{name} (undecided)" if verdict == "undecided" else name

    def within_noise(self, noise: float) -> "Spectrum":
        """Without the verdicts that a change of this size could overturn."""
        is_close = np.abs(self.time.margin(self.values)) <= noise
        return replace(self, signs=self.signs * ~is_close, status=Status.numerical) if is_close.any() else self

    def across_faces(self, rates: Floats, signs: NDArray[np.int64]) -> "Spectrum":
        """With the growth rates of absent actions added."""
        values = self.time.value_of_exponent(rates)
        return replace(self, values=np.append(self.values, values), signs=np.append(self.signs, signs))


def numerical_spectrum(
    jacobian: Floats, error: float, terms: float, time: Time, budget: Budget | None = None
) -> Spectrum:
    """The spectrum of a field's Jacobian that is known to `error` times its norm, or times the size of its `terms`.

    The terms matter at a degenerate point, where they may cancel altogether.
    An eigenvalue gets a sign only if no matrix that near has it on the boundary.
    """
    import scipy.linalg  # slow to load, and not needed where every verdict is proved

    size = len(jacobian)
    if not size:
        return Spectrum(np.empty(0, complex), np.empty(0, int), Status.numerical, time)
    rates, left, right = scipy.linalg.eig(jacobian, left=True)
    nearness = (error + 32 * size * np.finfo(float).eps) * max(float(np.linalg.norm(jacobian, np.inf)), terms)
    margins = time.margin_of_eigenvalues(rates)
    signs = np.where(np.abs(margins) > nearness, np.sign(margins), 0).astype(int)
    # First-order sensitivity clears most. It is too gloomy for repeated eigenvalues, so those get the direct test.
    doubtful = np.abs(margins) * np.abs((left.conj() * right).sum(axis=0)) <= 4 * nearness
    reaches_boundary: dict[complex, bool] = {}
    for i in np.flatnonzero(doubtful & (signs != 0)):
        grid = 2.0 ** np.round(np.log2(abs(margins[i])) - 6)  # eigenvalues this close share one test
        rate = rates[i]
        key = complex(np.round(rate / grid) * grid)
        if key not in reaches_boundary:
            if budget:
                budget.check()
            inward = margins[i] * time.outward(time.values(rate))
            distances = (
                scipy.linalg.svdvals(jacobian - (rate - part * inward) * np.eye(size))[-1] for part in (1, 0.6)
            )
            reaches_boundary[key] = all(distance <= nearness for distance in distances)
        signs[i] *= not reaches_boundary[key]
    return Spectrum(time.values(rates), signs, Status.numerical, time)


def exact_spectrum(jacobian: Exacts, time: Time) -> Spectrum:
    """The spectrum of a field's Jacobian of flint rationals. The signs are exact, and so is a zero real part."""
    polynomial = flint.fmpq_mat(jacobian.tolist()).charpoly() if len(jacobian) else flint.fmpq_poly([1])
    roots = [root for factor, count in polynomial.factor()[1] for root in _signed_roots(factor, time) * count]
    return Spectrum(np.array([value for value, _ in roots]), np.array([sign for _, sign in roots]), Status.exact, time)


def _signed_roots(irreducible: flint.fmpq_poly, time: Time) -> list[tuple[complex, int]]:
    """Eigenvalues, or multipliers, with the signs of their growth.

    The precision rises until no more of them may lie on the boundary than are known to.
    """
    boundary = _on_circle(irreducible) if time.discrete else _on_axis(irreducible)
    shifted = irreducible(time.eigenvalues(flint.fmpq_poly([0, 1])))
    precision = 64
    while True:
        with flint.ctx.workprec(precision):
            balls = [ball for ball, _ in shifted.complex_roots()]
            signs = [(margin > 0) - (margin < 0) for margin in map(time.margin, balls)]
        if signs.count(0) == boundary:
            values = (
                complex(z) if sign or time.discrete else complex(0, z.imag)
                for z, sign in zip(balls, signs, strict=True)
            )
            return list(zip(values, signs, strict=True))
        precision *= 2


def _on_axis(irreducible: flint.fmpq_poly) -> int:
    """How many roots are imaginary. Such a root is one of f(-x) too, so an irreducible f is x, or is even."""
    coefficients = irreducible.coeffs()
    if coefficients[0] == 0 or any(coefficients[1::2]):
        return int(coefficients[0] == 0)
    squares = flint.fmpq_poly(coefficients[::2]).complex_roots()  # real roots are certified as real
    return 2 * sum(square.imag.is_zero() and square.real < 0 for square, _ in squares)


def _on_circle(irreducible: flint.fmpq_poly) -> int:
    """How many roots have |1 + l| = 1. w = l/(2 + l) takes that circle to the imaginary axis, and -2 to infinity."""
    above, below, degree = flint.fmpq_poly([0, 2]), flint.fmpq_poly([1, -1]), irreducible.degree()
    image: Any = sum(c * above**k * below ** (degree - k) for k, c in enumerate(irreducible.coeffs()))
    return _on_axis(image) if image.degree() else 1
