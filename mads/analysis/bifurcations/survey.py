"""Finding every branch of fixed points over the range of one parameter.

Complete searches at many values seed the branches. More searches on both sides of each branch point find all that
leaves it, whatever the symmetry. Isolas too small to meet a search are caught with the parameter as an unknown.
"""

from collections import deque

import numpy as np

from mads.analysis.bifurcations.branches import branch_of
from mads.analysis.bifurcations.crossings import Crossing, crossings_on, distinct
from mads.analysis.bifurcations.refinement import refined
from mads.analysis.bifurcations.result import Branch
from mads.analysis.bifurcations.window import Window
from mads.analysis.equilibria.search import fixed_points
from mads.common.errors import InputError
from mads.common.runtime import progress
from mads.common.runtime.budget import Budget
from mads.common.status import Hypothesis
from mads.models.game.game import Floats
from mads.numeric.solve.corrector import correct, corrected_node
from mads.numeric.solve.equilibria import Equilibria
from mads.numeric.solve.paths import Path, trace
from mads.numeric.solve.span import Span

SEARCHES = 17
MAX_SEARCHES = 10_000
TIME_LIMIT = 120.0
_BESIDE = 1e-3  # the distance of a search from a branch point, in units of the parameter's scale
_IRREGULAR = 1e-8  # a seed more singular than this lies on a branch point or a continuum
SEARCH_SHARE = 1 / 20  # of the time limit, for any one search
_ROUNDING = 1e-14  # a residual that leaves no doubt about a bifurcation
_SHORT = 0.1  # of the range; a longer open stretch has another cause than a missed bifurcation
_STARTS, _WORK = 1000, 2e6  # the work is the starts times the cube of the size
_GOLDEN = (5**0.5 - 1) / 2


class BranchSurvey:
    """The branches that are known so far, and the searches that have seeded them."""

    def __init__(self, window: Window, budget: Budget, seed: int) -> None:
        self.window, self.span, self.budget, self.seed = window, window.spans[0], budget, seed
        self.branches: list[tuple[Equilibria, Path, list[Crossing]]] = []
        self.searches: dict[float, bool] = {}  # whether each is proved complete
        self._verdicts: dict[float, list[int]] = {}  # where they are all proved: each point's unstable directions
        self._drawn: dict[Path, Branch] = {}
        self._faces: dict[bytes, Equilibria] = {}
        self.hypotheses: tuple[Hypothesis, ...] = ()  # those of any search
        self._continua = 0
        self._cut_short = False

    def run(self, searches: int) -> "BranchSurvey":
        if not 3 <= searches <= MAX_SEARCHES:
            raise InputError(f"searches = {searches} is out of range. Use 3 to {MAX_SEARCHES:,}.")
        waiting = deque(_search_values(self.span, searches))
        with progress.task("Following branches", len(waiting)) as advanced:
            with self.budget.excused():  # the first search compiles the code
                self._search(waiting.popleft())
            # Random starts land anywhere on a continuum, and perfect memory makes those common.
            if not self.window.family.system.can_die.all() and not self._continua and not self._is_late():
                self._multistart()
            while waiting and not self._is_late():
                self._search(waiting.popleft())
                advanced(1)
                self._search_beside_branch_points()
        return self

    def crossings(self) -> list[Crossing]:
        return distinct(
            [
                crossing
                for curve, _, crossings in self.branches
                for crossing in crossings
                if not curve.is_outside(crossing.y)
            ]
        )

    @property
    def has_proved_verdicts(self) -> bool:
        return bool(self._verdicts)

    def drawn(self) -> list[Branch]:
        for curve, path, crossings in self.branches:
            if path not in self._drawn:
                self._drawn[path] = branch_of(self.window.model, curve, path, crossings)
        return [self._drawn[path] for _, path, _ in self.branches]

    def verdicts_at(self, value: float) -> list[int]:
        """The unstable directions of each point that the branches have at a value, in ascending order."""
        return sorted(
            int(branch.unstable_directions[step + (branch.kinds[step] is not None)])
            for branch in self.drawn()
            for step in np.flatnonzero(np.diff(branch.values > value))
        )

    def proved_verdicts(self, low: float, high: float) -> list[int] | None:
        """The same from a complete search somewhere inside a stretch. A new search seeds branches like any other."""
        for value in (None, low + _GOLDEN * (high - low), low + (1 - _GOLDEN) * (high - low)):
            if value is not None and value not in self.searches and not self.budget.is_spent:
                self._search(value)
            if self.is_searched_within(low, high):
                return next(verdicts for at, verdicts in self._verdicts.items() if low < at < high)
        return None

    def is_searched_within(self, low: float, high: float) -> bool:
        """Whether a search between two values is complete, and has proved all its verdicts."""
        return any(low < value < high for value in self._verdicts)

    def look_closer(self, low: float, high: float) -> bool:
        """Seek what the branches lack in a short stretch. True if a bifurcation turns up."""
        low, high, known = max(low, self.span.first), min(high, self.span.last), len(self.crossings())
        if not 0 < high - low < _SHORT * self.span.width or self.budget.is_spent:
            return False
        for number, (curve, path, crossings) in enumerate(self.branches):
            finer = refined(curve, path, low, high)
            more = crossings_on(curve, finer)
            if len(more) > len(crossings):
                self.branches[number] = curve, finer, more
        middle = (low + high) / 2
        if middle not in self.searches:
            self._search(middle)
        return len(self.crossings()) > known

    def undecided(self) -> list[str]:
        notes = []
        if self._cut_short or any("time" in path.endings for _, path, _ in self.branches):
            notes.append(
                f"The time limit of {self.budget.seconds:g} s was reached, so branches may be missing. "
                "Raise it with --time-limit, or narrow the range."
            )
        if self._continua > len(self.searches) / 2:
            notes.append("The model has continua of fixed points. They are not followed; see `mads fixed-points`.")
        vague = [crossing.y[-1] for crossing in self.crossings() if crossing.is_vague and crossing.doubt > _ROUNDING]
        if vague:
            notes.append(f"Rounding leaves the kind and the last digits in doubt at {self.span.listed(vague)}.")
        lost = self._loose_ends()
        if lost:
            notes.append(f"Continuation stopped early at {self.span.listed(lost)}.")
        return notes

    def _is_late(self) -> bool:
        self._cut_short = self.budget.is_spent
        return self._cut_short

    def _face(self, present: np.ndarray) -> Equilibria:
        key = present.tobytes()
        if key not in self._faces:
            self._faces[key] = self.window.face(present)
        return self._faces[key]

    def _search(self, value: float) -> None:
        model, system = self.window.model_at([value]), self.window.family.system
        found = fixed_points(model, time_limit=SEARCH_SHARE * self.budget.seconds, seed=self.seed)
        self.searches[value] = found.complete
        self.hypotheses = tuple(kind for kind in Hypothesis if kind in (*self.hypotheses, *found.hypotheses))
        spectra = [point.spectrum for point in found]
        if found.complete and all(spectrum.status != "numerical" and spectrum.signs.all() for spectrum in spectra):
            self._verdicts[value] = sorted(point.unstable_directions for point in found)
        self._continua += any(point.dimension for point in found)
        for point in found:
            if not point.dimension:
                logs = point.log_state.flat
                face = self._face(np.isfinite(logs) | system.plain[system.owner[: len(logs)]])
                self._grow(face, np.append(face.point(logs, np.array([value])), value))

    def _multistart(self) -> None:
        """With the parameter free, Newton's method goes to the nearest branch.

        An isola then draws starts from a region that stays large however small the isola is.
        """
        interior = self._face(np.ones(self.window.model.game.size, bool))
        starts = _random_starts(interior, np.random.default_rng(self.seed))
        ys, sifted = np.reshape([y for y, _ in correct(interior, starts, far=True)], (-1, starts.shape[1])), 0
        while len(ys):
            self._grow(interior, ys[0])
            ys = ys[1:]
            for curve, path, _ in self.branches[sifted:]:
                ys = ys[~path.skirts(ys)] if curve is interior else ys
            sifted = len(self.branches)

    def _grow(self, curve: Equilibria, y: Floats) -> None:
        """Follow the branch through a solution, unless it is known."""
        known = [path for face, path, _ in self.branches if face is curve]
        if self._is_late() or curve.ending(y) or any(path.holds(y) for path in known):
            return
        start = corrected_node(curve, y)
        if start is None or min(start.regularity, abs(start.tangent[-1])) < _IRREGULAR:
            return
        if not any(path.holds(start.y) for path in known):
            path = trace(curve, start if start.tangent[-1] > 0 else start.reversed(), self.budget)
            self.branches.append((curve, path, crossings_on(curve, path)))

    def _search_beside_branch_points(self) -> None:
        for value in iter(self._beside_a_branch_point, None):
            if self._is_late():
                return
            self._search(value)

    def _beside_a_branch_point(self) -> float | None:
        """A value that is yet to be searched, nearer to a branch point than any other branch point is."""
        values = np.unique([c.y[-1] for _, _, crossings in self.branches for c in crossings if c.kind == "branch"])
        searched = np.array(list(self.searches))
        for value in values:
            scale = self.span.scale(value)
            for side in (-1, 1):
                gaps, done = side * (values - value), side * (searched - value)
                reach = min(_BESIDE * scale, gaps[gaps > 1e-6 * scale].min(initial=np.inf) / 2)
                is_done = ((done > 1e-7 * scale) & (done <= 1.5 * reach)).any()
                if not is_done and self.span.first <= value + side * reach <= self.span.last:
                    return float(value + side * reach)
        return None

    def _loose_ends(self) -> list[float]:
        """Where a path gave up, other than at a branch point."""
        meetings = [crossing for crossing in self.crossings() if crossing.kind == "branch"]
        return [
            node.y[-1]
            for curve, path, _ in self.branches
            for node, ending in zip((path.nodes[0], path.nodes[-1]), path.endings, strict=True)
            if ending in ("stalled", "steps")
            and not any(c.curve is curve and np.abs((c.y - node.y) / node.scale).max() < 0.02 for c in meetings)
        ]


def _search_values(span: Span, count: int) -> list[float]:
    """Both ends, and values spread both evenly and by scale. Any first few of them span the range."""
    fractions = (np.arange(1, count - 1) * _GOLDEN % 1).astype(float)
    inner = np.where(np.arange(len(fractions)) % 2, span.graded(fractions), span.at(fractions)).tolist()
    return [*inner[:1], span.first, span.last, *inner[1:]]


def _random_starts(interior: Equilibria, generator: np.random.Generator) -> Floats:
    span, count = interior.spans[0], int(np.clip(_WORK / len(interior.used) ** 3, 20, _STARTS))
    fractions = generator.random(count)
    values = np.where(np.arange(count) % 2, span.graded(fractions), span.at(fractions))
    u = generator.normal(size=(count, interior.chart.actions)) * np.exp(generator.uniform(-0.5, 2.5, (count, 1)))
    return np.column_stack([interior.point(interior.system.scattered(u)), values])
