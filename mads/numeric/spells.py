"""Compiled code runs in short spells, so that Ctrl-C and progress work."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from mads.common.errors import ComputationError
from mads.models.game import Floats
from mads.numeric.system import System

# Moves the rows of (states, clocks, numbers) for a short while. One row of the model's numbers can serve all. A row of
# clocks is (time, end, pace), where the pace is DOP853's next step, or the factor by which `Taylor` stretches time.
Spell: TypeAlias = Callable[[Floats, Floats, Floats], None]
_WORK_PER_SPELL = 4_000_000  # table entries visited; about a tenth of a second


def steps_per_spell(system: System) -> int:
    return 1 + _WORK_PER_SPELL // (len(system.reals) + 10 * system.game.size)


def check_progress(time: float, reached: float, state: Floats) -> None:
    """A spell that began at `time` has broken down if it reports NaN, or leaves a state that is not finite."""
    if not (reached >= time and np.isfinite(state).all()):
        raise ComputationError(
            f"The orbit breaks down after t = {time:g}: its rewards are not finite, or change too fast for double "
            "precision. Check the reward formulas, or stop earlier."
        )
