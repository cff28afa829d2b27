"""Where along a path stability changes, and in what way."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from mads.models.game.game import Floats
from mads.numeric.solve import corners
from mads.numeric.solve.curve import Node
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.paths import Path, between, changes_stability, turns
from mads.numeric.solve.spectrum import Spectrum

Kind: TypeAlias = Literal["fold", "branch", "hopf", "flip", "neimark-sacker"]
_BISECTIONS = 26  # of a step of 1e-4, which leaves 1e-12
_CHORD_STEPS = 6  # an eigenvalue that moves evenly needs two or three
_LONGEST_BLUR = 0.02  # over which a cubic still is the curve
_VAGUE_ERROR = 1e-9  # of a node; beyond it, an eigenvalue without a sign may be an effect of rounding
_VAGUE_VALUE, _VAGUE_STATE = 1e-3, 2e-2  # how far such an echo may lie from its bifurcation, in units of the scale
_WEAKEST_ROTATION = 1e-6  # relative; rounding alone splits a double real eigenvalue by 1e-8
_SAME_VALUE, _SAME_STATE = 1e-7, 2e-4  # at a fold, the state goes as the square root of the value


class Crossing(NamedTuple):
    """A bifurcation in the step that follows node `step`. `eigenvalue` is the critical one, or a map's multiplier."""

    kind: Kind
    curve: Equilibria
    y: Floats
    eigenvalue: complex
    step: int
    fraction: float
    doubt: float  # it ranks the branches that pass through one point by how well they locate it
    is_vague: bool  # whether rounding hides the signs here, so that it may be an echo of a neighbour

    def coincides(self, other: "Crossing") -> bool:
        if self.curve is not other.curve:
            return False
        gaps = np.abs(self.y - other.y) / self.curve.scale(self.y)
        if (self.is_vague or other.is_vague) and gaps[-1] <= _VAGUE_VALUE and gaps.max() <= _VAGUE_STATE:
            return abs(self.eigenvalue - other.eigenvalue) <= _VAGUE_STATE * self.curve.magnitude(self.y)
        kinds = {self.kind, other.kind}
        is_alike = len(kinds) == 1 or kinds == {"fold", "branch"}
        return bool(is_alike and gaps[-1] <= _SAME_VALUE and gaps.max() <= _SAME_STATE)


def distinct(crossings: list[Crossing]) -> list[Crossing]:
    """One for each bifurcation, as seen from the branch that locates it best, in ascending order."""
    kept: list[Crossing] = []
    for crossing in sorted(crossings, key=lambda c: (c.is_vague, c.kind == "fold", c.doubt)):
        if not any(abs(crossing.y[-1] - c.y[-1]) < 1e-3 * (1 + abs(c.y[-1])) and crossing.coincides(c) for c in kept):
            kept.append(crossing)
    return sorted(kept, key=lambda crossing: crossing.y[-1])


def crossings_on(curve: Equilibria, path: Path) -> list[Crossing]:
    found, number = [], 0
    while number + 1 < len(path.nodes):
        length = _blur_length(path.nodes, number)
        first, second = path.nodes[number], path.nodes[number + (length or 1)]
        if changes_stability(first, second) or turns(first, second):
            step, spanned = _Step(curve, first, second, number), path.nodes[number : number + length + 1]
            found += distinct(list(step.blurred_crossings(spanned) if length else step.crossings()))
        number += length or 1
    return [crossing for crossing in found if curve.ending(crossing.y) is None]


def _blur_length(nodes: Sequence[Node], number: int) -> int:
    """How many steps lead to the next node that is as sure of its signs, if several do and stability changes; else 0.

    A repeated eigenvalue with too few eigenvectors is so sensitive that its sign is unknown for several steps.
    """
    first = nodes[number]
    for end in range(number + 1, len(nodes)):
        last = nodes[end]
        if np.abs((last.y - first.y) / first.scale).max() > _LONGEST_BLUR:
            break
        if last.unsure <= first.unsure:
            changes = (first.signs > 0).sum() != (last.signs > 0).sum() and not turns(first, last)
            return end - number if changes and end > number + 1 else 0
    return 0


class _Step:
    """A step so short that its cubic is the curve. So no equations are solved here, where they may be singular."""

    def __init__(self, curve: Equilibria, first: Node, second: Node, number: int) -> None:
        self.curve, self.first, self.second, self.number = curve, first, second, number
        self.turns, self._error = turns(first, second), max(first.error, second.error)
        self._flipped = (first.signs > 0) != (second.signs > 0)

    def crossings(self) -> Iterator[Crossing]:
        before, after = (int((node.signs > 0).sum()) for node in (self.first, self.second))
        for fraction, value in (*self._net_changes(0, before, 1, after, _BISECTIONS), *self._opposite_changes()):
            kind = self._kind(fraction, value)
            if kind:
                yield self._crossing(kind, fraction, value, self._error)
        if self.turns:
            direction = np.sign(self.first.tangent[-1])
            fraction = minimize_scalar(lambda at: -direction * (self._at(at)[-1] - self.first.y[-1]), bounds=(0, 1)).x
            kind = "branch" if self._loses_rank(fraction) else "fold"
            yield self._crossing(kind, fraction, float(self.curve.time.neutral), np.inf)

    def blurred_crossings(self, nodes: Sequence[Node]) -> Iterator[Crossing]:
        """For a step that spans all these nodes. As it does not turn, a real eigenvalue is no fold."""
        distances = np.linalg.norm([(node.y - self.first.y) / self.first.scale for node in nodes], axis=1)
        for index in np.flatnonzero(self._flipped).tolist():
            nearest = np.abs(self.first.values - self.first.values[index]).argsort()
            unsure = np.isin(range(len(nearest)), nearest[: max(node.unsure for node in nodes)])
            zero = self._zero_of_cluster(index, unsure) or self._zero_of_cluster(index, self._flipped)
            if zero:
                misfit = float(np.abs(self.curve.linearise(self._at(zero[0]))[0]).max())
                crossing = self._crossing(self._oscillation(*zero) or "branch", *zero, misfit)
                steps, part = divmod(np.interp(zero[0] * distances[-1], distances, range(len(nodes))), 1)
                yield crossing._replace(step=self.number + int(steps), fraction=float(part), is_vague=True)

    def _at(self, fraction: float) -> Floats:
        return between(self.first, self.second, fraction)

    def _spectrum(self, fraction: float) -> Spectrum:
        return self.curve.spectrum(self._at(fraction), error=min(self.first.error, self.second.error))

    def _crossing(self, kind: Kind, fraction: float, value: complex, doubt: float) -> Crossing:
        upper = complex(value.real, abs(value.imag) if kind in ("hopf", "neimark-sacker") else 0)
        is_vague = self._error > _VAGUE_ERROR and bool(self.first.unsure or self.second.unsure)
        return Crossing(kind, self.curve, self._at(fraction), upper, self.number, fraction, doubt, is_vague)

    def _net_changes(self, low: float, below: int, high: float, above: int, depth: int) -> list[tuple[float, complex]]:
        """Bisection on the number of unstable directions, which is indifferent to repeated eigenvalues."""
        if below == above:
            return []
        middle = (low + high) / 2
        if depth == 0:
            values = self._spectrum(low if below > above else high).values
            return [self._polished(middle, value) for value in values[min(below, above) : max(below, above)]]
        count = self._spectrum(middle).unstable_directions
        halves = (low, below, middle, count), (middle, count, high, above)
        return [change for half in halves for change in self._net_changes(*half, depth - 1)]

    def _opposite_changes(self) -> Iterator[tuple[float, complex]]:
        """Eigenvalues that cross in opposite directions at once leave that number as it was."""
        flipped = np.flatnonzero(self.first.signs * self.second.signs < 0)
        if len(set(self.first.signs[flipped])) == 2:
            yield from filter(None, map(self._zero_of, flipped.tolist()))

    def _polished(self, fraction: float, value: complex) -> tuple[float, complex]:
        """A count changes only once an eigenvalue has cleared its rounding error, which a slow one does late."""
        index = int(np.abs(self._expected(fraction) - value).argmin())
        return self._zero_of(index, fraction) or self._zero_of_cluster(index, self._flipped) or (fraction, value)

    def _zero_of(self, index: int, fraction: float | None = None) -> tuple[float, complex] | None:
        """Where one eigenvalue lies on the boundary, by the chord method, if it moves evenly enough for that."""
        start, end = (float(self.curve.margins(node.values[index])) for node in (self.first, self.second))
        if self.first.signs[index] * self.second.signs[index] >= 0 or start * end >= 0:
            return None
        fraction = start / (start - end) if fraction is None else fraction
        for _ in range(_CHORD_STEPS):
            values = self.curve.eigenvalues(self._at(fraction)[None])[0]
            value = values[np.abs(values - self._expected(fraction)[index]).argmin()]
            remainder = float(self.curve.margins(value)) / (start - end)
            fraction += remainder
            if not 0 <= fraction <= 1:
                return None
            if abs(remainder) <= 1e-6:
                return fraction, value
        return None

    def _zero_of_cluster(self, index: int, among: np.ndarray) -> tuple[float, complex] | None:
        """The same for the mean of those near it, which is well conditioned even where they are not."""
        before, after = self.first.values, self.second.values
        cluster = among & (np.abs(before - before[index]) <= 4 * abs(after[index] - before[index]))

        def mean(fraction: float) -> complex:
            values = self.curve.eigenvalues(self._at(fraction)[None])[0]
            return values[np.abs(values - self._expected(fraction)[cluster].mean()).argsort()[: cluster.sum()]].mean()

        def margin(fraction: float) -> float:
            return float(self.curve.margins(np.asarray(mean(fraction))))

        if not cluster.any() or margin(0) * margin(1) >= 0:
            return None
        fraction = brentq(margin, 0, 1, xtol=1e-9)
        return fraction, mean(fraction)

    def _expected(self, fraction: float) -> np.ndarray:
        return self.first.values + fraction * (self.second.values - self.first.values)

    def _oscillation(self, fraction: float, value: complex) -> Kind | None:
        if abs(value.imag) > _WEAKEST_ROTATION * self.curve.magnitude(self._at(fraction)):
            return self.curve.time.rotation
        return self.curve.time.real_crossing(value.real)

    def _kind(self, fraction: float, value: complex) -> Kind | None:
        oscillation = self._oscillation(fraction, value)
        if oscillation:
            return oscillation
        if self._loses_rank(fraction) or self._admits_an_action():
            return "branch"
        return "fold" if self.turns else None

    def _loses_rank(self, fraction: float) -> bool:
        """Where branches meet the Jacobian loses rank even with the parameter's column, which at a fold it keeps."""
        if np.linalg.norm((self.second.y - self.first.y) / self.first.scale) < 2 * corners.WIDTH:
            return False  # at a corner the singular values jump
        y = self._at(fraction)
        here = np.linalg.svd(self.curve.linearise(y)[1] * self.curve.scale(y), compute_uv=False)
        return bool((here < 0.2 * np.maximum(self.first.singular_values, self.second.singular_values)).any())

    def _admits_an_action(self) -> bool:
        before, after = self.curve.invasion_rates(np.array([self.first.y, self.second.y]))
        return bool(((before * after <= 0) & (before != after)).any())
