"""How fast play gets to where it ends."""

from typing import NamedTuple

import numpy as np

from mads.analysis.attractors.finder.screening import TOLERANCE, Outcomes, positions, time_units
from mads.analysis.attractors.finder.starts import even_states
from mads.analysis.design.judge import Judge
from mads.common.frozen import read_only
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.integrate.batches import sampled_states

_ORBITS, _SAMPLES = 16, 400
_SHORTEST, _WHILE_MOVING, _LONGEST = 12.5, 400, 12_800  # units of time
_LEFT = 0.01  # of the way


class Approach(NamedTuple):
    """A goal's `watched` formula along orbits from uniform starts: `series` is [orbit, time]."""

    times: Floats
    series: Floats
    settling_time: float | None


def approach(model: Model, judge: Judge, values: Floats, found: Outcomes) -> Approach:
    """Orbits run until they have settled for as long again. There is no settling time where play keeps moving."""
    system, goal, rests = judge.faces.system, judge.goal, found.is_still.all()
    rows, unit = np.tile(values, (_ORBITS, 1)), time_units(system, values[None])[0]
    starts, reals = system.coordinates(even_states(model, _ORBITS, judge.seed), rows), system.binding.reals(rows)
    length = _SHORTEST if rests else _WHILE_MOVING
    while True:
        times = np.linspace(0, length * unit, _SAMPLES + 1)
        times = np.unique(system.time.at_least(times))
        later = sampled_states(system, starts, np.tile(times[1:], (_ORBITS, 1)), TOLERANCE, judge.threads, reals=reals)
        logs = system.log_state(np.concatenate([starts[:, None], later], axis=1))
        series = goal.formulas(logs, values)[..., goal.watched]
        nearest = np.abs(positions(system, logs[:, -1:]) - positions(system, found.centre)).max(axis=2).argmin(axis=1)
        with np.errstate(invalid="ignore"):
            gaps = np.abs(series - found.means[nearest, goal.watched, None]).mean(axis=0)
        last = np.flatnonzero(~(gaps < _LEFT * gaps[0]))[-1]
        if (has_settled := rests and last < len(times) / 2) or not rests or not gaps[0] > 0 or length >= _LONGEST:
            return Approach(read_only(times), read_only(series), float(times[last + 1]) if has_settled else None)
        length *= 2
