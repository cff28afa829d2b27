"""Whether a diagram is complete, and if not, where and why.

Along a stretch in which every fixed point is hyperbolic, and none passes through the end of a variable's range, the
fixed points and their verdicts stay the same in number. So one complete search there, if it agrees with the branches,
shows that they are all that the stretch has.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import combinations, pairwise, product
from math import prod
from typing import NamedTuple

import numpy as np

from mads.analysis.bifurcations.crossings import Crossing
from mads.analysis.bifurcations.proof import critical
from mads.analysis.bifurcations.proof.cover import Cover, Obstacle
from mads.analysis.bifurcations.proof.stretches import Stretch, union, without
from mads.analysis.bifurcations.survey import BranchSurvey
from mads.analysis.equilibria.points import MAX_GENERAL_DIMENSION
from mads.analysis.equilibria.stability.enclosed import MAX_GENERAL_ENTRIES
from mads.common.runtime import progress
from mads.common.runtime.budget import OutOfTime
from mads.common.status import Hypothesis
from mads.common.wording import listed
from mads.models.expressions.constants import sign
from mads.models.expressions.parsing import symbol
from mads.models.game.game import Face, Floats, Game
from mads.numeric.intervals.general.rest import RestEquations, may_stop_forgetting
from mads.numeric.intervals.general.units import natural_units
from mads.numeric.intervals.interpreter.assembler import Unsupported
from mads.numeric.intervals.interpreter.loading import load_interpreter
from mads.numeric.solve.span import Span
from mads.symbolic.derive.domain import Domain

RADII = (1e-4, 1e-5, 1e-6)  # of a neighbourhood, in units of the parameter's scale: the largest, and those tried next
MAX_FACES = 256
_AT_AN_EVENT = 1e-8  # in the same units: how near a gap must come to a bifurcation, to be its neighbourhood
_AT_AN_EXIT = 1e-9  # likewise: exits nearer to each other than this leave no room for a search between them
_SLICES = 16
_BOXES_IN_A_SHELL, _BOXES_AT_A_POLE = 10_000, 2000  # these proofs are optional, and get about a tenth of a second
_ROUNDS = 3  # of looking for the bifurcations that continuation has missed
_SHOWN = 4
_GOLDEN = (5**0.5 - 1) / 2
_OBSTACLES: dict[Obstacle, str] = {
    "unbounded": "Fixed points with very large values of a variable are not ruled out there. Give it a range.",
    "undefined": "A fixed point meets a pole of a formula there, or the edge of its domain.",
    "kink": "A fixed point lies on a kink of abs, min or max there.",
    "edge": "A fixed point touches a face or the end of a range there, without passing through.",
    "degenerate": "A fixed point is degenerate or neutral there, or too nearly so for the precision of floats.",
}


class Completeness(NamedTuple):
    """Outside the `neighbourhoods` of the bifurcations and the `open` stretches, the branches are proved to be all.

    Each open stretch has a sentence in `causes`.
    """

    neighbourhoods: tuple[Stretch, ...]
    open: tuple[Stretch, ...]
    causes: tuple[str, ...]
    hypotheses: tuple[Hypothesis, ...]

    def doubts(self, span: Span) -> list[str]:
        places = defaultdict(list)
        for (low, high), cause in zip(self.open, self.causes, strict=True):
            places[cause].append(f"from {low:.7g} to {high:.7g}")
        for shown in places.values():
            if len(shown) > _SHOWN:
                shown[_SHOWN:] = [f"in {len(shown) - _SHOWN} more stretches"]
        return [f"Something may be missing for {span.name} {listed(shown)}. {cause}" for cause, shown in places.items()]


class Proof:
    """It adds to the survey whatever it finds missing there."""

    def __init__(self, survey: BranchSurvey) -> None:
        self.survey, self.span, self.budget = survey, survey.span, survey.budget
        self._whole = _rounded_outward(self.span.low, self.span.high)
        self._hyperbolic: list[Stretch] = []
        self._holes: list[Stretch] = []
        self._unsupported: str | None = None

    def run(self) -> Completeness:
        try:
            with self.budget.share(0.8):
                self._cover_range()
        except Unsupported as error:
            self._unsupported, self._hyperbolic = str(error), []
        counted = self._counted()
        for _ in range(_ROUNDS):
            holes = [gap for gap in self._unexplained(counted)[0] if _meets(gap, self._holes)]
            if not sum(self.survey.look_closer(*hole) for hole in holes):
                break
            counted = self._counted()
        if counted:
            with self.budget.share(0.5):
                self._tighten()
            counted = self._counted()
        gaps, neighbourhoods = self._unexplained(counted)
        causes = tuple(map(self._cause, gaps))
        return Completeness(tuple(neighbourhoods), tuple(gaps), causes, self.survey.hypotheses)

    def enclosure(self, crossing: Crossing) -> Stretch | None:
        """An interval that is proved to hold the value of a bifurcation."""
        game = self.survey.window.model.game
        with suppress(Unsupported):
            cover = self._covers.get(game.face_of(crossing.curve.present[: game.size]))
            if cover and crossing.kind != "branch" and not self.budget.is_spent:
                return critical.enclosure(cover.jacobian, crossing)
        return None

    @cached_property
    def _covers(self) -> dict[Face, Cover]:
        window = self.survey.window
        game, at_centre = window.general_game, window.model_at(window.centre).evaluated
        self._check_the_model(game, at_centre)
        faces, units, parameter = _faces(game), natural_units(at_centre), symbol(self.span.name)
        load_interpreter(self.budget, narrowing=True)
        domain = Domain(window.model, game)
        return {
            face: Cover(RestEquations(game, face, parameter, domain.parts_on(face), units), self.span)
            for face in faces
            if not domain.excludes(face)
        }

    def _check_the_model(self, game: Game, at_centre: Game) -> None:
        if self.survey.window.model.densities:
            raise Unsupported("The proof needs finitely many actions.")
        if game.dimension > MAX_GENERAL_DIMENSION or game.table_entries > MAX_GENERAL_ENTRIES:
            raise Unsupported(
                f"The proof takes at most {MAX_GENERAL_DIMENSION} dimensions and {MAX_GENERAL_ENTRIES:,} payoffs."
            )
        if any(learner.dynamics.rule.rests_at_nash for learner in game.learners):
            raise Unsupported("The rule has a kink at every fixed point.")
        is_negative = any(sign(learner.memory_loss) == -1 for learner in at_centre.learners)
        if is_negative or any(may_stop_forgetting(game, learner) for learner in game.learners):
            raise Unsupported("The proof needs each memory loss to be always 0, or always positive.")
        if not self.survey.has_proved_verdicts:
            raise Unsupported("At every value that was tried, a fixed point is neutral or the search is not complete.")

    def _cover_range(self) -> None:
        """The slices come in an order that samples the range fairly, so a proof that is too slow shows that early."""
        span = self.span
        first, last = _rounded_outward(span.first, span.last)
        slices = list(pairwise([first, *span.graded(np.arange(1, _SLICES) / _SLICES).tolist(), last]))
        with progress.task("Proving that the diagram is complete", _SLICES) as advanced:
            for done, number in enumerate(np.argsort(np.arange(1, _SLICES + 1) * _GOLDEN % 1)):
                if not self._cover_slice(slices[number], min(1, (1 + done) / (_SLICES - done))):
                    return
                advanced(1)
        for beside_a_pole in without(self._whole, [(first, last)]):
            self._tried(beside_a_pole, _BOXES_AT_A_POLE)

    def _cover_slice(self, whole: Stretch, share: float) -> bool:
        """False if that share of the time is not enough."""
        covers, events = self._covers.values(), self._events()
        with self.budget.share(share):
            for stretch in without(whole, self._around(events, RADII[0])):
                for cover in covers:
                    self._holes = cover.holes(stretch, self._holes, events, lambda _: self.budget.check())
                self._hyperbolic += without(stretch, self._holes)
            return True
        return False

    def _tighten(self) -> None:
        """Smaller neighbourhoods, as long as they come cheaply."""
        for event in self._events():
            for wide, narrow in pairwise(RADII):
                (outer,), inner = self._around(np.array([event]), wide), self._around(self._events(), narrow)
                shells = without(_clipped(outer, self._whole), [*inner, *self._hyperbolic])
                if not all(self._tried(shell, _BOXES_IN_A_SHELL) for shell in shells):
                    break

    def _tried(self, stretch: Stretch, boxes: int) -> bool:
        """Whether all of a stretch is shown to be hyperbolic with this many boxes."""

        def charge(count: int) -> None:
            nonlocal boxes
            boxes -= count
            if boxes < 0 or self.budget.is_spent:
                raise OutOfTime

        with self.budget.share(1):
            if not any(cover.holes(stretch, [], self._events(), charge) for cover in self._covers.values()):
                self._hyperbolic.append(stretch)
                return True
        return False

    def _counted(self) -> list[Stretch]:
        """The hyperbolic stretches in which the branches are shown to have every fixed point."""
        if not self._hyperbolic:
            return []
        passages = union(passage for cover in self._covers.values() for passage in self._passages(cover))
        counted = []
        for whole in union(self._hyperbolic):
            counts = {stretch: self._agreed_count(stretch) for stretch in without(whole, passages)}
            counted += [stretch for stretch, count in counts.items() if count is not None]
            for passage in (_clipped(passage, whole) for passage in passages if _meets(passage, [whole])):
                sides = [
                    count for stretch, count in counts.items() if stretch[1] == passage[0] or stretch[0] == passage[1]
                ]
                if self._is_passed(passage, sides):
                    counted.append(passage)
        return counted

    def _agreed_count(self, stretch: Stretch) -> int | None:
        """The number of fixed points, if a complete search in the stretch has the same verdicts as the branches."""
        low, high = _clipped(stretch, (self.span.first, self.span.last))
        verdicts = self.survey.proved_verdicts(low, high) if low < high else None
        agrees = all(self.survey.verdicts_at(low + share * (high - low)) == verdicts for share in (0.02, 0.5, 0.98))
        return len(verdicts) if agrees and verdicts is not None else None

    def _passages(self, cover: Cover) -> list[Stretch]:
        """The short stretch about each exit of one face."""
        reaches = [_AT_AN_EXIT * float(self._scale(np.array(low))) for low, _ in cover.exits]
        return [(low - reach, high + reach) for (low, high), reach in zip(cover.exits, reaches, strict=True)]

    def _is_passed(self, passage: Stretch, sides: list[int | None]) -> bool:
        """Whether each fixed point in a passage goes on to one of its sides, which have these counts.

        It does unless it both enters and leaves in there. That takes two exits of one face, in opposite directions.
        """
        if not sides or None in sides:
            return False
        exits = [sum(_meets(each, [passage]) for each in self._passages(cover)) for cover in self._covers.values()]
        return max(exits) <= 1 or (len(sides) == 2 and np.ptp(np.array(sides)) == sum(exits))

    def _unexplained(self, counted: list[Stretch]) -> tuple[list[Stretch], list[Stretch]]:
        """What is not counted: the open stretches, and the neighbourhoods."""
        gaps = [_clipped(gap, (self.span.low, self.span.high)) for gap in without(self._whole, counted)]
        events = self._events()
        small = [gap for gap in gaps if self._is_neighbourhood(gap, events)]
        return [gap for gap in gaps if gap not in small], small

    def _is_neighbourhood(self, gap: Stretch, events: Floats) -> bool:
        """Of one value, or of several too close to part. The stretch between any others must have its own proof."""
        reach = _AT_AN_EVENT * self._scale(events)
        inside = events[(events - reach <= gap[1]) & (gap[0] <= events + reach)]
        return len(self._around(inside, 2 * RADII[-1])) == 1 and not without(gap, self._around(inside, 1.01 * RADII[0]))

    def _cause(self, gap: Stretch) -> str:
        """That of the greatest part of an open stretch."""
        if self._unsupported:
            return self._unsupported
        span, near_events = self.span, self._around(self._events(), RADII[0])
        inner = _clipped(gap, (span.first, span.last))
        if without(inner, [*self._hyperbolic, *self._holes, *near_events]):
            return (
                f"The proof cannot finish within the time limit of {self.budget.seconds:g} s. "
                "Raise that with --time-limit, or narrow the range."
            )
        if inner[1] - inner[0] < (gap[1] - gap[0]) / 2:
            return "The equations change their form at that end of the range."
        unproved = sum(high - low for low, high in without(inner, self._hyperbolic))
        if unproved < (inner[1] - inner[0]) / 2:
            if self.survey.is_searched_within(*inner):
                return "The branches lack a fixed point or a verdict that a complete search has there."
            return "No search for all fixed points is complete there; `mads fixed-points` says why."
        failures = (failure for cover in self._covers.values() for failure in cover.failures)
        obstacles = [obstacle for value, obstacle in failures if gap[0] <= value <= gap[1]]
        if obstacles:
            return _OBSTACLES[max(obstacles, key=obstacles.count)]
        return "The bifurcations there are too close together to part. Narrow the range."

    def _events(self) -> Floats:
        return np.array([crossing.y[-1] for crossing in self.survey.crossings()])

    def _around(self, values: Floats, radius: float) -> list[Stretch]:
        reach = radius * self._scale(values)
        return union(zip((values - reach).tolist(), (values + reach).tolist(), strict=True))

    def _scale(self, values: Floats) -> Floats:
        return np.minimum(self.span.scale(values), 100 * self.span.width)


def _faces(game: Game) -> list[Face]:
    """Only an agent without memory loss rests on its faces."""
    can_die = game.by_agent(lambda learner: learner.dynamics.is_logarithmic and learner.memory_loss == 0)
    blocks = list(zip(game.interior, can_die + [False for _ in game.variables], strict=True))
    if prod(2 ** len(actions) - 1 for actions, has_faces in blocks if has_faces) > MAX_FACES:
        raise Unsupported(f"The proof takes at most {MAX_FACES} faces.")
    return list(product(*(_subsets(actions) if has_faces else [actions] for actions, has_faces in blocks)))


def _subsets(actions: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    for count in range(1, len(actions) + 1):
        yield from combinations(actions, count)


def _rounded_outward(low: float, high: float) -> Stretch:
    """The ends of a range were exact numbers."""
    return float(np.nextafter(low, -np.inf)), float(np.nextafter(high, np.inf))


def _clipped(stretch: Stretch, bounds: Stretch) -> Stretch:
    return max(stretch[0], bounds[0]), min(stretch[1], bounds[1])


def _meets(stretch: Stretch, others: list[Stretch]) -> bool:
    return any(low < stretch[1] and stretch[0] < high for low, high in others)
