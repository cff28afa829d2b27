"""How fast play gets to where it ends."""

from typing import NamedTuple

import numpy as np

from mads.analysis.attractors.finder.averages import TOLERANCE
from mads.analysis.attractors.finder.sameness import appearances, distances
from mads.analysis.attractors.finder.screening import Outcomes
from mads.analysis.attractors.finder.starts import even_states
from mads.analysis.design.scoring import Scorer
from mads.common.frozen import read_only
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.integrate.batches import sampled_states
from mads.numeric.system import System
from mads.numeric.timescale import typical_time_scales

_ORBITS, _SAMPLES = 16, 400
_SHORTEST, _WHILE_MOVING, _LONGEST = 6.25, 200, 6400  # time scales
_WAY_LEFT = 0.01  # of the way, when play counts as settled


class Approach(NamedTuple):
    """A goal's `watched` formula along orbits from uniform starts: `series` is [orbit, time]."""

    times: Floats
    series: Floats
    settling_time: float | None


def approach(model: Model, scorer: Scorer, values: Floats, found: Outcomes) -> Approach:
    """Orbits run until they have settled for as long again. There is no settling time where play keeps moving."""
    system, goal = scorer.faces.system, scorer.goal
    logs = even_states(model, _ORBITS, scorer.seed)
    scale = typical_time_scales(System(model.evaluated), logs).fast
    starts, parameters = system.coordinates(logs, values), system.binding.parameters(values[None])
    ends = appearances(system, system.coordinates(found.centre, values))
    comes_to_rest = bool(found.is_still.all())
    length = _SHORTEST if comes_to_rest else _WHILE_MOVING
    while True:
        times = np.unique(system.time.at_least(np.linspace(0, length * scale, _SAMPLES + 1)))
        states = sampled_states(system, starts, times, TOLERANCE, scorer.threads, parameters=parameters)
        series = goal.formulas(system.log_state(states), values)[..., goal.watched]
        nearest = distances(appearances(system, states[:, -1:]), ends).argmin(axis=1)
        with np.errstate(invalid="ignore"):
            gaps = np.abs(series - found.means[nearest, goal.watched, None]).mean(axis=0)
        last_away = np.flatnonzero(~(gaps < _WAY_LEFT * gaps[0]))[-1]
        if comes_to_rest and last_away < len(times) / 2:
            return Approach(read_only(times), read_only(series), float(times[last_away + 1]))
        if not comes_to_rest or not gaps[0] > 0 or length >= _LONGEST:
            return Approach(read_only(times), read_only(series), None)
        length *= 2
