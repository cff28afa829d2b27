"""A report's first sentences: where play ends, in the user's own names."""

from itertools import groupby

import numpy as np

from mads.analysis.attractors.basins.result import Basins
from mads.analysis.states.by_agent import observables
from mads.common.wording import counted, listed
from mads.present.reports.outcomes import Fate, Outcome, fate, is_foregone, is_merely_slow, number_at, outcomes, sample
from mads.present.reports.study import Study, if_possible, watched
from mads.present.text.narration import action_name, agent_name, narrate, percent
from mads.present.text.orbits.basins import starts_held
from mads.present.text.phrases import PHRASES

_LISTED = 5  # outcomes
_SLIGHT = 0.05  # a swing in a probability, or in a variable relative to its size, that is not worth a word
_FEWEST_ROUNDS = 2  # through the actions, before their order counts as a pattern
_MOTIONS = {
    "cycle": "runs round a closed orbit",
    "torus": "oscillates without ever repeating (a torus)",
    "heteroclinic": "lingers ever longer at one state after another (a heteroclinic cycle)",
    "chaotic": "is chaotic",
}


def answer(study: Study) -> list[str]:
    """The first sentence can stand alone. The others give its evidence."""
    ends = outcomes(study)
    if is_foregone(study):
        proved = f"It is proved that every start with all actions in use ends there ({_name(ends[0])})."
        return [_headline(study, ends[0]), proved]
    sampled, shown = if_possible(sample, study), if_possible(fate, study)
    remarks = _swings(study) if shown and shown.kind in _MOTIONS else []
    if not (sampled and sampled.attractors):
        return _from_one_start(study, shown, ends, sampled) + remarks
    remarks += starts_held(study.model)
    if len(sampled.attractors) == 1 and (not sampled.unsettled.count or (len(ends) == 1 and is_merely_slow(sampled))):
        return [_headline(study, ends[0]), _evidence(ends[0], sampled), *_shares(study, ends, 1), *remarks]
    opening = "Where play ends depends on where it starts."
    if len(ends) == 1 and not set(sampled.behaviours) - {"undecided"}:
        opening = "It is undecided whether all starts end alike."
    elif len(ends) > 1 and all(end.kind in _MOTIONS for end in ends):
        opening = "Play does not settle, and how it moves depends on where it starts."
    return [opening, *_shares(study, ends), *_unsettled(sampled), *remarks]


def fate_text(study: Study, shown: Fate) -> str:
    """What the study's orbit does, as a clause."""
    if shown.kind == "fixed point":
        return f"play settles: {narrate(shown.model, shown.log_state.flat)}"
    if shown.kind not in _MOTIONS:
        return _lately(study)
    return f"play {_motion(study, shown.kind, shown.spectrum.period if shown.spectrum else None)}"


def _headline(study: Study, end: Outcome) -> str:
    if end.kind in _MOTIONS:
        return f"Play does not settle: it {_motion(study, end.kind, end.period)}."
    if end.kind == "continuum":
        return "Play settles on a continuum of fixed points, at a place that depends on the start."
    return f"Play settles: {end.words}."


def _evidence(end: Outcome, sampled: Basins) -> str:
    total, slow = sampled.unsettled.total, sampled.unsettled.count
    if slow:
        arrived = f"Of {total:,} random starts, {total - slow:,} are there by t = {sampled.until:g} ({_name(end)})."
        return f"{arrived} The others are still on their way to rest."
    if end.kind == "continuum":
        return f"All {total:,} random starts end on it ({_name(end)}). From one of them, {end.words}."
    if end.kind in _MOTIONS:
        return f"All {total:,} random starts reach attractor {end.number}, and are on it at t = {sampled.until:g}."
    return f"All {total:,} random starts end there ({_name(end)})."


def _shares(study: Study, ends: list[Outcome], first: int = 0) -> list[str]:
    lines: list[str] = []
    for end in ends[first:_LISTED]:
        share = end.share
        if share and share.count:
            starts = "the starts" if lines else f"{share.total:,} random starts"
            lines.append(f"From {percent(share.share)} of {starts}, {_what(study, end)} ({_name(end)}).")
        else:
            lines.append(f"No start reached {_name(end)}, although it is stable. There, {end.words}.")
    others = ends[_LISTED:]
    if others:
        drawn = percent(sum(end.share.share for end in others if end.share))
        lines.append(f"{counted(len(others), 'further attractor draws', 'further attractors draw')} {drawn} in all.")
    return lines


def _unsettled(sampled: Basins) -> list[str]:
    share = percent(sampled.unsettled.share)
    moving = f"From {share} of the starts, play has reached no attractor by t = {sampled.until:g}."
    return [moving + _probed(sampled)] if sampled.unsettled.count else []


def _from_one_start(study: Study, shown: Fate | None, ends: list[Outcome], sampled: Basins | None) -> list[str]:
    """Where the sample finds no attractor, or there is no sample."""
    if shown and shown.kind in _MOTIONS and sampled and set(sampled.behaviours) == {shown.kind}:
        tail = ", and each start has its own" if shown.kind in ("cycle", "torus") else ""
        lines = [f"Play does not settle: it {_MOTIONS[shown.kind]}{tail}."]
    else:
        number = (
            number_at(shown.model, shown.log_state.flat, study.points)
            if shown and shown.kind == "fixed point"
            else None
        )
        what = fate_text(study, shown) if shown else _lately(study)
        lines = [f"From the start shown, {what}{f' (fixed point {number})' if number else ''}."]
        ends = [end for end in ends if end.number != number]
    if sampled:
        starts = counted(sampled.unsettled.total, "random start")
        lines.append(f"None of {starts} reaches an attractor by t = {sampled.until:g}.{_probed(sampled)}")
    return lines + [f"From near {_name(end)}, play settles there: {end.words}." for end in ends[:_LISTED]]


def _lately(study: Study) -> str:
    """For an orbit whose end is not known."""
    orbit = study.long_orbit
    if np.ptp(watched(orbit)[-len(orbit.times) // 5 :], axis=0).max() > _SLIGHT:
        return f"play still swings at t = {orbit.times[-1]:g}, and it is undecided where it ends"
    return f"play has all but stopped by t = {orbit.times[-1]:g}, and {narrate(orbit.model, orbit.log_state.flat[-1])}"


def _what(study: Study, end: Outcome) -> str:
    if end.kind == "continuum":
        return f"play settles on a continuum, for instance where {end.words}"
    return f"play {_motion(study, end.kind, end.period)}" if end.kind in _MOTIONS else end.words


def _name(end: Outcome) -> str:
    return f"{end.kind if end.point else 'attractor'} {end.number}"


def _motion(study: Study, kind: str, period: float | None) -> str:
    if kind != "cycle" or period is None:
        return _MOTIONS[kind]
    return PHRASES[study.model.game.time].repetition.format(period=period)


def _probed(sampled: Basins) -> str:
    names = {"fixed point": "at rest", "cycle": "closed", "torus": "on a torus"}
    total = sum(sampled.behaviours.values())
    if not total:
        return ""
    clauses = []
    for kind, count in sampled.behaviours.items():
        subject = "1 is" if count == 1 else "all are" if count == total else f"{count} are"
        clauses.append(f"{subject} {names.get(kind, kind)}")
    return f" Of {counted(total, 'orbit')} followed further, {listed(clauses)}."


def _swings(study: Study) -> list[str]:
    """What moves most on the later half of the orbit, and the order of that agent's favourite actions."""
    orbit = study.long_orbit
    model, half = orbit.model, len(orbit.times) // 2
    late = orbit.log_state.flat[half:]
    series = observables(model, late)
    relative_swings = np.ptp(watched(orbit)[half:], axis=0)
    moving = [name for name, swing in zip(series, relative_swings, strict=True) if swing > _SLIGHT]
    probabilities = [name for name in moving if "[" in name]
    clauses, turns = [], ""
    if probabilities:
        widest = max(probabilities, key=lambda name: np.ptp(series[name]).round(2))
        position, action = model.game.place_of(model.labels.index(widest))
        agent = model.agents[position]
        clauses.append(
            f"the probability that {agent_name(agent.name)} plays {action_name(agent.actions[action])} swings "
            f"between {series[widest].min():.0%} and {series[widest].max():.0%}"
        )
        order = _order(late[:, model.game.slices[position]].argmax(axis=1).tolist())
        if order:
            favourites = [action_name(agent.actions[leader]) for leader in order]
            turns = f" The favourite action is {listed(favourites)} in turn."
    for name in moving:
        if name not in probabilities:
            clauses.append(f"{name} swings between {series[name].min():.3g} and {series[name].max():.3g}")
    if not clauses:
        return []
    return [f"On the orbit shown, {', and '.join(clauses[:2])}.{turns}"]


def _order(leaders: list[int]) -> list[int]:
    """Three or more actions that keep taking the lead in the same order, or else none."""
    leaders = [leader for leader, _ in groupby(leaders)]
    size = len(set(leaders))
    is_regular = size > 2 and len(leaders) > _FEWEST_ROUNDS * size and leaders[size:] == leaders[:-size]
    return leaders[leaders.index(min(leaders)) :][:size] if is_regular else []
