"""The interval search of one face for any rule and any rewards, and Newton's method for whatever that leaves open."""

from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np
import sympy as sp
from flint import fmpq

from mads.analysis.equilibria.findings import Findings
from mads.analysis.equilibria.numerical import multistart
from mads.analysis.equilibria.point import FixedPoint
from mads.models.expressions.constants import sign
from mads.models.game.game import Face, Floats
from mads.numeric.intervals.general.rest import RestEquations
from mads.numeric.intervals.general.search import Search
from mads.numeric.intervals.general.units import natural_units
from mads.numeric.intervals.general.walls import Walls, is_on_a_pole
from mads.numeric.intervals.interpreter.assembler import Unsupported
from mads.numeric.intervals.interpreter.loading import load_interpreter
from mads.numeric.intervals.tree_size import TRIAL

MOST_UNDECIDED = 2000  # boxes; a degenerate point leaves fewer, and a continuum any number
STARTS_IN_BOXES = 40
_BESIDE = 1e-8  # relative; a box of this size about a numerical root holds the true one, if that is regular
_SAME_STATE = 1e-6  # relative; a numerical root this near a listed point is that point
_RAREST = 1e-300
_ROUNDS, _ROUNDS_AFTER_GIVING_UP = 2, 4  # what defeats the intervals also hides its points from Newton's method
_MOST_FACTORED = 243  # searches of one face: five variables with two invariant ends each


def search_face(findings: Findings, face: Face) -> None:
    """Add the face's fixed points, and say what is left open."""
    if findings.describer.domain.excludes(face):
        return
    first, starts, is_finished = len(findings.points), np.empty((0, sum(map(len, face)))), False
    try:
        rest = _equations(findings, face)
        listing = _Listing(findings, rest)
        findings.used("interval arithmetic on the derived equations")
        in_time = listing.run(TRIAL) or (not listing.search.seems_hopeless() and listing.run(0.8))
        is_finished = in_time and listing.search.is_finished
        if (is_finished and not listing.search.undecided) or (in_time and _by_factors(findings, rest, first)):
            return
        if not in_time:
            findings.leave_unfinished()
        if listing.search.undecided:
            centres = _centres(rest, np.array(listing.search.undecided))
            findings.leave_undecided(face, centres)
            starts = centres[:: len(centres) // STARTS_IN_BOXES + 1]
    except Unsupported as error:
        findings.leave_open(str(error))
        rest = None
    findings.used("Newton's method" if is_finished else "Newton's method from many starts")
    known, units = findings.points[first:], natural_units(findings.describer.game)
    rounds = _ROUNDS_AFTER_GIVING_UP if rest and not len(starts) else _ROUNDS
    for root in multistart.search(findings.describer.faces.on(face), starts, findings.seed, not is_finished, rounds):
        findings.budget.check()
        point = findings.describer.numerical(face, root)
        if point and not any(_is_near(point, other, units) for other in known):
            findings.add([(rest and _certified(findings, rest, point)) or point])


class _Listing:
    """A search whose solutions are described and listed as they come. Those that zero any of `left_out` are not."""

    def __init__(
        self, findings: Findings, rest: RestEquations, box: Floats | None = None, left_out: Sequence[sp.Expr] = ()
    ) -> None:
        self.findings, self.rest, self.search, self.walls = findings, rest, Search(rest, box), Walls(rest)
        self._left_out = [number for number, margin in enumerate(self.walls.margins) if {margin, -margin} & {*left_out}]

    def run(self, share: float, most_undecided: int = MOST_UNDECIDED) -> bool:
        """False if that share of the time is not enough."""
        search = self.search
        with self.findings.budget.share(share):
            while search.solved or not (search.is_finished or len(search.undecided) > most_undecided):
                self.findings.budget.check()
                if search.solved:  # a solution stays there until it is listed, as the time may run out in between
                    self.findings.add([self.described(search.solved[-1])])
                    search.solved.pop()
                else:
                    search.advance()
            return True
        return False

    def described(self, leaf: Floats) -> FixedPoint | None:
        """None for a solution beyond the face or a range. One that cannot be placed is added to the undecided."""
        rest, walls, (region, enclosure) = self.rest, self.walls, leaf
        low, high = walls.ranges(enclosure[None])[0]
        if (walls.are_solid & (high < 0)).any():
            return None
        values = rest.exact_solution(region, enclosure.mean(axis=0))
        if values:
            return self._exact(values, enclosure)
        if is_on_a_pole(rest, leaf):
            return None
        reached = ~((low > 0) | (high < 0))
        matters = walls.are_solid | np.isin(range(len(reached)), self._left_out)
        for chosen in (reached, reached & matters):
            numbers = tuple(np.flatnonzero(chosen).tolist())
            box = self._on_walls(numbers, leaf) if numbers else enclosure
            if box is not None:
                return None if set(numbers) & set(self._left_out) else self._proved(box)
        self.search.undecided.append(enclosure)
        return None

    def _on_walls(self, numbers: tuple[int, ...], leaf: Floats) -> Floats | None:
        """An enclosure of the leaf's solution, if that is shown to lie on these walls."""
        region, enclosure = leaf
        (proved,), _, (box,) = self.walls.enclosures_on(numbers, enclosure[None])
        return box if proved and (region[0] <= box[0]).all() and (box[1] <= region[1]).all() else None

    def _proved(self, box: Floats) -> FixedPoint | None:
        logs = self.rest.logs_of(box)
        present = np.isfinite(logs[0])
        return next(self.findings.describer.proved(self.rest.game.face_of(present), logs[None, :, present]), None)

    def _exact(self, values: dict[sp.Expr, sp.Expr], enclosure: Floats) -> FixedPoint | None:
        """An action that is absent counts only in the plain chart. In any other, the point is a smaller face's."""
        rest, walls = self.rest, self.walls
        signs = [sign(margin) for margin in rest.program.exactly(walls.margins, values)]
        if None in signs:
            self.search.undecided.append(enclosure)
            return None
        state = np.array([values.get(entry, entry) for entry in rest.state], dtype=object)
        needed = rest.game.by_action(lambda learner: learner.dynamics.is_logarithmic) & (rest.state != 0)
        is_beyond = any(wall.side and side == -1 for wall, side in zip(walls.all, signs, strict=True))
        if is_beyond or (state[needed] == 0).any() or any(signs[number] == 0 for number in self._left_out):
            return None
        return self.findings.describer.exact(np.array([fmpq(entry.p, entry.q) for entry in state], dtype=object))


def _equations(findings: Findings, face: Face) -> RestEquations:
    describer = findings.describer
    if describer.obstacle:
        raise Unsupported(describer.obstacle)
    load_interpreter(findings.budget, narrowing=True)
    needs_nash = describer.judge.game.by_agent(lambda learner: learner.rests_only_at_nash)
    domain = describer.domain.parts_on(face)
    rest = RestEquations(describer.game, face, domain=domain, unbeaten=np.flatnonzero(needs_nash).tolist())
    if rest.is_underdetermined:
        raise Unsupported(
            "Two actions are alike everywhere on a face, or a variable never moves there, so any fixed points there "
            "form a continuum."
        )
    return rest


def _by_factors(findings: Findings, rest: RestEquations, first: int) -> bool:
    """Search again, each factor of the variables' changes by itself, which separates a multiple root at an end.

    If that decides all, its points replace those from the `first` on.
    """
    factors = rest.factors()
    if not 1 < prod(map(len, factors)) <= _MOST_FACTORED:
        return False
    earlier, is_complete = findings.points[first:], False
    del findings.points[first:]
    try:
        for changes in product(*(dict.fromkeys(each) for each in factors)):
            # A point at an end belongs to that end's own search.
            ends = [
                end
                for change, each in zip(changes, factors, strict=True)
                if change not in each[:-1]
                for end in each[:-1]
            ]
            listing = _Listing(findings, rest.with_changes(changes), left_out=ends)
            if not listing.run(0.5, most_undecided=0) or listing.search.undecided:
                return False
        is_complete = True
        return True
    finally:
        if not is_complete:
            findings.points[first:] = earlier


def _centres(rest: RestEquations, boxes: Floats) -> Floats:
    """[box, entry of the face], in log x and the variables. A variable without a bound stands at its other end."""
    low, high = boxes[:, :, : len(rest.entries)].swapaxes(0, 1)
    middles = np.where(np.isinf(low), high, low) / 2 + np.where(np.isinf(high), low, high) / 2
    logs = np.zeros((len(boxes), rest.game.size))
    logs[:, rest.entries] = middles
    logs[:, rest.actions] = np.log(logs[:, rest.actions].clip(_RAREST, 1))
    return logs[:, rest.game.indices(rest.face)]


def _certified(findings: Findings, rest: RestEquations, point: FixedPoint) -> FixedPoint | None:
    """The one solution beside a numerical point, if that can be shown."""
    logs = point.log_state.flat
    if point.dimension or point.status == "exact" or np.isinf(logs[rest.actions]).any():
        return None
    scales = np.append(np.ones(rest.game.actions), rest.units) + np.abs(logs.clip(-1e300))
    listing = _Listing(findings, rest, rest.box_of(logs + _BESIDE * scales * [[-1], [1]]))
    search = listing.search
    search.advance()
    is_alone = search.is_finished and not search.undecided and len(search.solved) == 1
    return listing.described(search.solved[0]) if is_alone else None


def _is_near(first: FixedPoint, second: FixedPoint, units: Floats) -> bool:
    game, ours, theirs = first.model.evaluated, first.log_state.flat, second.log_state.flat
    is_plain = game.by_action(lambda learner: not learner.dynamics.is_logarithmic)
    in_logarithms = np.isclose(ours, theirs, _SAME_STATE, _SAME_STATE * np.append(np.ones(game.actions), units))
    return bool((in_logarithms | (is_plain & np.isclose(game.linear(ours), game.linear(theirs), 0, _SAME_STATE))).all())
