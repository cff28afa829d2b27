"""The interval search of one face for any rule and any rewards, and Newton's method for whatever that leaves open."""

import numpy as np
from flint import fmpq

from mads.analysis.equilibria.findings import Findings
from mads.analysis.equilibria.numerical import multistart
from mads.analysis.equilibria.point import FixedPoint
from mads.models.game.game import Face, Floats
from mads.numeric.intervals.general.rest import RestEquations
from mads.numeric.intervals.general.search import Search
from mads.numeric.intervals.interpreter.assembler import Unsupported
from mads.numeric.intervals.interpreter.loading import load_interpreter

MOST_UNDECIDED = 2000  # boxes; a degenerate point leaves fewer, and a continuum any number
STARTS_IN_BOXES = 40
_BESIDE, _SAME_STATE = 1e-8, 1e-6
_RAREST = 1e-300
_ROUNDS_AFTER_GIVING_UP = 4  # what defeats the intervals also hides its points from Newton's method
_TRIAL, _PATIENCE = 0.03, 3  # after this share of the time, a search ends if it seems to need so many times the whole


def search_face(findings: Findings, face: Face) -> None:
    """Add the face's fixed points, and say what is left open."""
    first, starts, rest, is_finished = len(findings.points), np.empty((0, sum(map(len, face)))), None, False
    try:
        rest = _equations(findings, face)
        search = Search(rest)
        findings.used("interval arithmetic on the derived equations")
        in_time = _run(findings, search, _TRIAL) or (
            not search.seems_to_need(_PATIENCE * (1 + search.advances) / _TRIAL) and _run(findings, search, 0.8)
        )
        if (is_finished := in_time and search.is_finished) and not search.undecided:
            return
        if not in_time:
            findings.leave_unfinished()
        if search.undecided:
            middles = [box[:, : len(rest.actions)].mean(axis=0).clip(_RAREST, 1) for box in search.undecided]
            logs = np.zeros((len(middles), rest.game.size))
            logs[:, rest.actions] = np.log(middles)
            findings.leave_undecided(face, centres := logs[:, rest.game.indices(face)])
            starts = centres[:: len(centres) // STARTS_IN_BOXES + 1]
    except Unsupported as error:
        findings.leave_open(str(error))
        rest = None
    findings.used("Newton's method" + " from many starts" * (not is_finished))
    known = findings.points[first:]
    rounds = _ROUNDS_AFTER_GIVING_UP if rest and not len(starts) else 2
    for root in multistart.search(findings.describer.faces.on(face), starts, findings.seed, not is_finished, rounds):
        findings.budget.check()
        if (point := findings.describer.numerical(face, root)) and not any(_is_near(point, own) for own in known):
            findings.add([(rest and _certified(findings, rest, point)) or point])


def _run(findings: Findings, search: Search, share: float) -> bool:
    """False if that share of the time is not enough."""
    with findings.budget.share(share):
        while search.solved or not (search.is_finished or len(search.undecided) > MOST_UNDECIDED):
            findings.budget.check()
            if search.solved:  # a solution stays there until it is listed, as the time may run out in between
                findings.add([_described(findings, search, search.solved[-1])])
                search.solved.pop()
            else:
                search.advance()
        return True
    return False


def _equations(findings: Findings, face: Face) -> RestEquations:
    if obstacle := findings.describer.obstacle:
        raise Unsupported(obstacle)
    load_interpreter(findings.budget, narrowing=True)
    rest = RestEquations(findings.describer.game, face)
    if rest.is_underdetermined:
        raise Unsupported("Two actions are alike everywhere on a face, so any fixed points there form a continuum.")
    return rest


def _described(findings: Findings, search: Search, leaf: Floats) -> FixedPoint | None:
    """The equations also have solutions beyond the face, and on its edge. Those count only in the plain chart."""
    rest, describer, game, (region, enclosure) = search.rest, findings.describer, search.rest.game, leaf
    if (enclosure[1, : len(rest.actions)] < 0).any():
        return None
    if values := rest.exact_solution(region, enclosure.mean(axis=0)):
        state = np.array([fmpq((exact := values.get(own, own)).p, exact.q) for own in rest.state], dtype=object)
        is_inside = np.repeat(game.by_agent(lambda own: own.dynamics.is_logarithmic), game.sizes) & (rest.state != 0)
        return describer.exact(state) if (state >= 0).all() and (state[is_inside] > 0).all() else None
    logs = rest.logs_of(enclosure)
    present = np.isfinite(logs[0])
    absent = set(np.flatnonzero(~present & (rest.state != 0)).tolist())
    if not absent or search.lies_on_boundary(leaf, absent):
        return next(describer.proved(game.face_of(present), logs[None, :, present]))
    search.undecided.append(enclosure)
    return None


def _certified(findings: Findings, rest: RestEquations, point: FixedPoint) -> FixedPoint | None:
    """The one solution beside a numerical point, if that can be shown."""
    logs = point.log_state.flat
    if point.dimension or point.status == "exact" or np.isinf(logs[rest.actions]).any():
        return None
    search = Search(rest, rest.box_of(logs + _BESIDE * (1 + np.abs(logs.clip(-1e300))) * [[-1], [1]]))
    search.advance()
    is_alone = search.is_finished and not search.undecided and len(search.solved) == 1
    return _described(findings, search, search.solved[0]) if is_alone else None


def _is_near(first: FixedPoint, second: FixedPoint) -> bool:
    ours, theirs = (point.log_state.flat for point in (first, second))
    game = first.model.evaluated
    plain = np.repeat(game.by_agent(lambda learner: not learner.dynamics.is_logarithmic), game.sizes)
    in_logarithms = np.isclose(ours, theirs, _SAME_STATE, _SAME_STATE)
    return bool((in_logarithms | (plain & np.isclose(np.exp(ours), np.exp(theirs), 0, _SAME_STATE))).all())
