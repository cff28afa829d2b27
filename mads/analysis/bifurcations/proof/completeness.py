"""Whether a diagram is complete, and if not, where.

Along a stretch in which every fixed point is hyperbolic, the fixed points and their verdicts stay the same in number.
So one complete search there, if it agrees with the branches, shows that they are all that the stretch has.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import combinations, pairwise, product
from math import prod
from typing import NamedTuple

import numpy as np

from mads.analysis.bifurcations.crossings import Crossing
from mads.analysis.bifurcations.proof import critical
from mads.analysis.bifurcations.proof.cover import Cover
from mads.analysis.bifurcations.proof.stretches import Stretch, union, without
from mads.analysis.bifurcations.survey import Survey
from mads.analysis.equilibria.points import MAX_GENERAL_DIMENSION
from mads.analysis.equilibria.stability.enclosed import MAX_GENERAL_ENTRIES
from mads.common.runtime import progress
from mads.common.runtime.budget import OutOfTime
from mads.common.wording import listed
from mads.models.expressions.constants import sign
from mads.models.expressions.parsing import symbol
from mads.models.game.game import Face
from mads.numeric.intervals.general.rest import may_stop_forgetting
from mads.numeric.intervals.interpreter.assembler import Unsupported
from mads.numeric.intervals.interpreter.loading import load_interpreter
from mads.numeric.solve.span import Span

RADII = (1e-4, 1e-5, 1e-6)  # of a neighbourhood, in units of the parameter's scale: the largest, and those tried next
MAX_FACES = 256
_SLICES = 16
_BOXES_IN_A_SHELL, _BOXES_AT_A_POLE = 10_000, 2000
_ROUNDS = 3
_SHOWN = 4
_GOLDEN = (5**0.5 - 1) / 2


class Completeness(NamedTuple):
    """Outside the `neighbourhoods` of the bifurcations and the `open` stretches, the branches are proved to be all."""

    neighbourhoods: tuple[Stretch, ...]
    open: tuple[Stretch, ...]
    cause: str

    def doubts(self, span: Span) -> list[str]:
        if not self.open:
            return []
        shown = [f"from {low:.7g} to {high:.7g}" for low, high in self.open[:_SHOWN]]
        shown += [f"in {len(self.open) - _SHOWN} more stretches"] * (len(self.open) > _SHOWN)
        return [f"Something may be missing for {span.name} {listed(shown)}. {self.cause}"]


class Proof:
    """It adds to the survey whatever it finds missing there."""

    def __init__(self, survey: Survey) -> None:
        self.survey, self.span, self.budget = survey, survey.span, survey.budget
        self._whole = float(np.nextafter(self.span.low, -np.inf)), float(np.nextafter(self.span.high, np.inf))
        self._hyperbolic: list[Stretch] = []
        self._holes: list[Stretch] = []
        self._cause = "A fixed point is degenerate or neutral there, or too nearly so for the precision of floats."

    def run(self) -> Completeness:
        try:
            with self.budget.share(0.8):
                self._cover_range()
        except Unsupported as error:
            self._cause = str(error)
        counted = self._counted()
        for _ in range(_ROUNDS):
            if not sum(self.survey.look_closer(*gap) for gap in self._unexplained(counted)[0] if self._is_hole(gap)):
                break
            counted = self._counted()
        if counted:
            with self.budget.share(0.5):
                self._tighten()
            counted = self._counted()
        gaps, neighbourhoods = self._unexplained(counted)
        return Completeness(tuple(neighbourhoods), tuple(gaps), self._cause)

    def enclosure(self, crossing: Crossing) -> Stretch | None:
        game = self.survey.window.model.game
        with suppress(Unsupported):
            cover = self._covers.get(game.face_of(crossing.curve.present[: game.size]))
            if cover and crossing.kind != "branch" and not self.budget.is_spent:
                return critical.enclosure(cover.jacobian, crossing)
        return None

    @cached_property
    def _covers(self) -> dict[Face, Cover]:
        game = self.survey.window.general_game
        if self.survey.window.model.grids:
            raise Unsupported("The proof needs finitely many actions.")
        if game.dimension > MAX_GENERAL_DIMENSION or game.table_entries > MAX_GENERAL_ENTRIES:
            raise Unsupported(
                f"The proof takes at most {MAX_GENERAL_DIMENSION} dimensions and {MAX_GENERAL_ENTRIES:,} payoffs."
            )
        if any(learner.dynamics.rule.rests_at_nash for learner in game.learners):
            raise Unsupported("The rule has a kink at every fixed point.")
        at_centre = self.survey.window.family.system.game.learners
        if any(sign(own.memory_loss) == -1 for own in at_centre) or any(
            may_stop_forgetting(game, own) for own in game.learners
        ):
            raise Unsupported("The proof needs each memory loss to be always 0, or always positive.")
        if not self.survey.has_proved_verdicts:
            raise Unsupported("At every value that was tried, a fixed point is neutral or the search is not complete.")
        can_die = game.by_agent(lambda learner: learner.dynamics.is_logarithmic and learner.memory_loss == 0)
        if prod(2**size - 1 for size, own in zip(game.sizes, can_die, strict=False) if own) > MAX_FACES:
            raise Unsupported(f"The proof takes at most {MAX_FACES} faces.")
        load_interpreter(self.budget, narrowing=True)
        choices = (_subsets(actions) if own else [actions] for actions, own in zip(game.interior, can_die, strict=True))
        return {face: Cover(game, face, symbol(self.span.name), self.span) for face in product(*choices)}

    def _cover_range(self) -> None:
        """The slices come in an order that samples the range fairly, so a proof that is too slow shows that early."""
        span = self.span
        first, last = (
            end if end not in span.poles else inner for end, inner in ((span.low, span.first), (span.high, span.last))
        )
        first, last = float(np.nextafter(first, -np.inf)), float(np.nextafter(last, np.inf))
        slices = list(pairwise([first, *span.graded(np.arange(1, _SLICES) / _SLICES).tolist(), last]))
        with progress.task("Proving that the diagram is complete", _SLICES) as advanced:
            for done, number in enumerate(np.argsort(np.arange(1, _SLICES + 1) * _GOLDEN % 1)):
                if not self._cover_slice(slices[number], min(1, (1 + done) / (_SLICES - done))):
                    self._cause = (
                        f"The proof cannot finish within the time limit of {self.budget.seconds:g} s. "
                        "Raise that with --time-limit, or narrow the range."
                    )
                    return
                advanced(1)
        for end in without(self._whole, [(first, last)]):
            if not self._tried(end, _BOXES_AT_A_POLE) and not self._holes:
                self._cause = "The equations change their form at that end of the range."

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
            for radii in pairwise(RADII):
                (outer,), inner = self._around(np.array([event]), radii[0]), self._around(self._events(), radii[1])
                shells = without(_clipped(outer, self._whole), [*inner, *self._hyperbolic])
                if not all(self._tried(shell, _BOXES_IN_A_SHELL) for shell in shells):
                    break

    def _tried(self, stretch: Stretch, boxes: int) -> bool:
        """Whether all of a stretch is shown to be hyperbolic with this many boxes."""

        def charge(count: int) -> None:
            nonlocal boxes
            if (boxes := boxes - count) < 0 or self.budget.is_spent:
                raise OutOfTime

        with self.budget.share(1):
            if not any(cover.holes(stretch, [], self._events(), charge) for cover in self._covers.values()):
                self._hyperbolic.append(stretch)
                return True
        return False

    def _counted(self) -> list[Stretch]:
        """The hyperbolic stretches in which a complete search agrees with the branches."""
        stretches = [_clipped(own, (self.span.first, self.span.last)) for own in union(self._hyperbolic)]
        counts = [self.survey.proved_verdicts(*own) if own[0] < own[1] else None for own in stretches]
        return [
            whole
            for whole, (low, high), count in zip(union(self._hyperbolic), stretches, counts, strict=True)
            if all(self.survey.verdicts_at(low + share * (high - low)) == count for share in (0.02, 0.5, 0.98))
        ]

    def _unexplained(self, counted: list[Stretch]) -> tuple[list[Stretch], list[Stretch]]:
        """What is not counted: the open stretches, and the neighbourhoods."""
        gaps = [_clipped(gap, (self.span.low, self.span.high)) for gap in without(self._whole, counted)]
        events = self._events()
        small = [gap for gap in gaps if self._is_neighbourhood(gap, events)]
        return [gap for gap in gaps if gap not in small], small

    def _is_neighbourhood(self, gap: Stretch, events: np.ndarray) -> bool:
        """Of one value, or of several too close to part. The stretch between any others must have its own proof."""
        inside = np.array(
            [own for own in events if any(a <= gap[1] and gap[0] <= b for a, b in self._around(np.array([own]), 1e-8))]
        )
        return len(self._around(inside, 2 * RADII[-1])) == 1 and not without(gap, self._around(inside, 1.01 * RADII[0]))

    def _is_hole(self, gap: Stretch) -> bool:
        return any(low < gap[1] and gap[0] < high for low, high in self._holes)

    def _events(self) -> np.ndarray:
        return np.array([crossing.y[-1] for crossing in self.survey.crossings()])

    def _around(self, values: np.ndarray, radius: float) -> list[Stretch]:
        reach = radius * np.minimum(self.span.scale(values), 100 * self.span.width)
        return union(zip((values - reach).tolist(), (values + reach).tolist(), strict=True))


def _clipped(stretch: Stretch, bounds: Stretch) -> Stretch:
    return max(stretch[0], bounds[0]), min(stretch[1], bounds[1])


def _subsets(actions: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    for count in range(1, len(actions) + 1):
        yield from combinations(actions, count)
