"""An orbit that is shown, against the independent integration.

It is followed from its start for as long as that decides it. The rest is checked piece by piece, each piece from the
shown state, as chaos allows no more. A difference counts only where the independent result is itself firm: where it
stays the same from slightly other starts, and at a looser tolerance.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mads.analysis.checks.check import Check, Outcome, Skipped
from mads.analysis.checks.independent import Equations, Work, equations_of
from mads.analysis.orbits.simulation import Trajectory
from mads.models.expressions.constants import substituted, to_float
from mads.models.game.game import Floats, Game
from mads.symbolic.derive.equations import remembering

AGREEMENT = 1e-5  # far above the error of either integration, and far below what a figure or a table shows
TOLERANCE = 1e-10
_NUDGE = 1e-9  # ten times the error that an orbit makes in a step
_ROUGH = 1e-8  # the tolerance for all pieces at once; one that then differs is followed again
_BESIDE_AN_END = 1e-7  # relative; a variable that is nearer to an invariant end has lost its digits in the user's units
_LEAST_MOTION = 1e-2  # a variable is taken to move by at least this share of its size
_MOST_PIECES, _MOST_EXAMINED = 500, 8
_FROM_THE_START, _IN_PIECES = 5e5, 1.5e6  # work


class Ruler:
    """Measures differences between flat states, in no unit.

    A probability is compared by its logarithm if the rule keeps faces, and a variable in shares of how far it moves.
    """

    def __init__(self, game: Game, states: Floats) -> None:
        self._game = game
        self._keeps_faces = game.by_action(lambda learner: learner.keeps_faces).astype(bool)
        values = np.nan_to_num(states.reshape(-1, game.size)[:, game.actions :])
        sizes = np.ptp(values, axis=0) + _LEAST_MOTION * np.abs(values).max(axis=0)
        self._sizes = np.append(np.ones(game.actions), np.where(sizes > 0, sizes, np.finfo(float).tiny))
        if game.has_clock:
            self._sizes[-1] = np.inf

    def places(self, logs: Floats) -> Floats:
        """Probabilities, and variables in shares of their motion: what a reader sees."""
        return self._game.linear(logs) / self._sizes

    def gaps(self, shown: Floats, found: Floats) -> Floats:
        """[...]: the largest over the entries. It is NaN for a state that was not reached."""
        with np.errstate(invalid="ignore", over="ignore"):
            in_logarithms = np.abs(shown - found) / np.maximum(1, np.minimum(np.abs(shown), np.abs(found)))
            in_logarithms = np.where(shown == found, 0, np.minimum(in_logarithms, 1))
            return np.where(self._keeps_faces, in_logarithms, np.abs(self.places(shown) - self.places(found))).max(-1)


def checks(orbit: Trajectory, name: str = "Orbit") -> Iterator[Outcome]:
    equations, times = equations_of(orbit.model), orbit.times - orbit.times[0]
    shown, game = orbit.log_state.flat, orbit.model.evaluated
    check, reached = from_the_start(f"{name}, from its start", equations, times, shown)
    yield check
    if reached == len(times) - 1 or (isinstance(check, Check) and not check.passed):
        return
    if remembering(game):
        yield Skipped(f"{name}, after t = {times[reached]:.3g}", "Its samples do not hold the last rewards.")
    else:
        yield from _in_pieces(f"{name}, piece by piece", equations, times[reached:], shown[reached:], shown)


def from_the_start(name: str, equations: Equations, times: Floats, shown: Floats) -> tuple[Outcome, int]:
    """The check, and the number of the last sample that it covers."""
    found = equations.along(shown[0], times, TOLERANCE, Work(_FROM_THE_START))
    ruler = Ruler(equations.game, np.vstack([shown, found]))
    gaps = ruler.gaps(shown, found)
    counts = gaps <= AGREEMENT
    if (gaps > AGREEMENT).any():
        counts |= is_firm(equations, ruler, times, found, Work(2 * _FROM_THE_START))
    reached = len(times) - 1 if counts.all() else max(0, int(counts.argmin()) - 1)
    if not reached:
        return Skipped(name, "The independent integration does not get as far as the first sample."), 0
    method = (
        f"The largest difference up to t = {times[reached]:.3g}, between the orbit and {equations.source} followed by "
        "scipy."
    )
    return Check(name, 0, float(gaps[: reached + 1].max()), AGREEMENT, method), reached


def is_firm(equations: Equations, ruler: Ruler, times: Floats, found: Floats, work: Work) -> NDArray[np.bool_]:
    """For each time, whether two twins of the independent orbit have stayed with it so far."""
    generator, is_together = np.random.default_rng(0), ~_is_beside_an_end(equations, found)
    for share in (0.5, 1.0):
        start = nudged(equations.game, found[0], _NUDGE, generator)
        is_together &= ruler.gaps(found, equations.along(start, times, _NUDGE, work.share(share))) <= AGREEMENT / 3
    return np.logical_and.accumulate(is_together)


def nudged(game: Game, logs: Floats, size: float, generator: np.random.Generator) -> Floats:
    """With each probability and each variable changed by about this share of itself."""
    changes = size * generator.normal(size=logs.shape)
    moved = logs + changes
    moved[..., game.actions :] = logs[..., game.actions :] * (1 + changes[..., game.actions :])
    if game.has_clock:
        moved[..., -1] = logs[..., -1]
    return moved


def _is_beside_an_end(equations: Equations, states: Floats) -> NDArray[np.bool_]:
    game, is_beside = equations.game, np.zeros(len(states), bool)
    for entry, variable in enumerate(game.variables, game.actions):
        for end in (to_float(substituted(end, game.constants)) for end in variable.ends):
            is_beside |= np.abs(states[:, entry] - end) < _BESIDE_AN_END * abs(end)
    return is_beside


def _in_pieces(name: str, equations: Equations, times: Floats, shown: Floats, whole: Floats) -> Iterator[Outcome]:
    marks = np.unique(np.linspace(0, len(times) - 1, _MOST_PIECES + 1).round().astype(int))
    starts, ends, spans = shown[marks[:-1]], shown[marks[1:]], np.diff(times[marks])
    ruler, work = Ruler(equations.game, whole), Work(_IN_PIECES)
    gaps = ruler.gaps(ends, equations.after(starts, spans, _ROUGH, work.share(0.6)))
    counts = gaps <= AGREEMENT
    # Those that differ are followed alone, the worst first. If none was reached, some from all over the orbit are.
    doubtful = np.random.default_rng(0).permutation(np.flatnonzero(~counts))
    doubtful = doubtful[np.argsort(-np.nan_to_num(gaps[doubtful]), kind="stable")]
    twins = 0
    for piece in doubtful:
        if work.left <= 0:
            break
        span = np.array([0, spans[piece]])
        found = equations.along(starts[piece], span, TOLERANCE, work)
        gaps[piece] = ruler.gaps(ends[piece], found[-1])
        counts[piece] = gaps[piece] <= AGREEMENT
        if gaps[piece] > AGREEMENT and twins < _MOST_EXAMINED:
            twins += 1
            counts[piece] = is_firm(equations, ruler, span, found, Work(_IN_PIECES / _MOST_EXAMINED))[-1]
            if counts[piece]:
                break
    if counts.any():
        method = (
            f"The largest difference at the ends of {counts.sum()} pieces up to t = {times[-1]:.3g}, between the orbit "
            f"and {equations.source} followed by scipy from each piece's start."
        )
        yield Check(name, 0, float(gaps[counts].max()), AGREEMENT, method)
    if not counts.all() and not (gaps[counts] > AGREEMENT).any():
        reason = "They are too long or too sensitive for a quick independent integration."
        yield Skipped(f"{name}, {(~counts).sum()} of {len(counts)} pieces", reason)
