"""Whether a Hopf, flip or Neimark-Sacker point is supercritical, from the cubic coefficient of its normal form.

One projection formula serves all three (Kuznetsov, Elements of Applied Bifurcation Theory, chapters 3 and 5).
"""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import scipy.linalg

from mads.analysis.bifurcations.crossings import Crossing
from mads.models.game.game import Floats

Criticality: TypeAlias = Literal["supercritical", "subcritical", "undecided"]
_DIFFERENCE = 2e-3  # the step of the differences; Richardson's extrapolation leaves an error of its fourth power
_SEPARATE = 1e-5  # relative to the Jacobian


class NormalForm(NamedTuple):
    """`coefficient` is Re c in dz/dt = i omega z + c z |z|^2, or in z' = mu z (1 + c |z|^2) for a map."""

    multiplicity: int
    criticality: Criticality | None = None
    coefficient: float | None = None
    direction: np.ndarray | None = None  # the critical eigenvector in the curve's chart, of length 1; z runs along it


def normal_form(crossing: Crossing) -> NormalForm:
    curve, critical = crossing.curve, crossing.eigenvalue
    jacobian, values = curve.tangent_jacobian(crossing.y), curve.spectrum(crossing.y).values
    near = _SEPARATE * curve.magnitude(crossing.y)
    multiplicity = max(1, int((np.abs(values - critical) <= near).sum()))
    if crossing.kind in ("fold", "branch"):
        return NormalForm(multiplicity)
    rates, left, right = scipy.linalg.eig(jacobian, left=True)
    is_alone = (np.abs(curve.margins(curve.time.values(rates))) <= near / 100).sum() <= (1 if critical.imag == 0 else 2)
    is_resonant = crossing.kind == "neimark-sacker" and min(abs(critical**k - 1) for k in (3, 4)) < 1e-6
    if multiplicity > 1 or not is_alone or is_resonant:
        return NormalForm(multiplicity, "undecided")
    index = np.abs(curve.time.values(rates) - critical).argmin()
    q = right[:, index]
    p = left[:, index].conj() / (left[:, index].conj() @ q)
    fine, coarse = (_cubic_terms(crossing, jacobian, p, q, k * _DIFFERENCE) for k in (1, 2))
    coefficient = float((4 * fine - coarse).sum() / 3)
    doubt = abs((fine - coarse).sum()) + 1e-7 * np.abs(fine).sum() + 1e-4 * near
    if abs(coefficient) <= doubt:
        return NormalForm(1, "undecided", coefficient)
    return NormalForm(1, "supercritical" if coefficient < 0 else "subcritical", coefficient, q)


def _cubic_terms(crossing: Crossing, jacobian: Floats, p: np.ndarray, q: np.ndarray, step: float) -> Floats:
    """The coefficient's three terms. Second and third derivatives are differences of the exact Jacobian."""
    curve, critical = crossing.curve, crossing.eigenvalue
    others = curve.frame(crossing.y).entries

    def moved(direction: Floats) -> Floats:
        u = curve.coordinates(crossing.y)
        u[others] += step * direction
        return curve.tangent_jacobian(crossing.y, u)

    ahead, behind = (np.array([moved(sign * q.real), moved(sign * q.imag)]) for sign in (1, -1))
    along_q = np.tensordot([1, 1j], ahead - behind, 1) / (2 * step)  # B(q, .)
    curvature = (ahead + behind - 2 * jacobian).sum(axis=0) / step**2  # C(q, conj q, .)
    overtone = curve.time.eigenvalues(curve.time.overtone(critical))
    mean_shift = np.linalg.solve(-jacobian, along_q @ q.conj())
    second_harmonic = np.linalg.solve(overtone * np.eye(len(q)) - jacobian, along_q @ q)
    terms = np.array([curvature @ q, 2 * along_q @ mean_shift, along_q.conj() @ second_harmonic]) @ p
    # A flip's mode is real: z^3 has the coefficient 1/3! in Taylor's series, where z^2 conj(z) has 1/2!.
    return (terms / curve.time.outward(critical)).real / (6 if crossing.kind == "flip" else 2)
