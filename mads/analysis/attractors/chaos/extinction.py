"""The exponents of an orbit on which variables die out, in the variables' own values.

A variable beside an invariant end is followed by its logarithm. There a displacement keeps its size, so its exponent is
0, while the displacement of the value shrinks with the value. The Jacobian is block triangular at such an end, so this
changes one exponent for each dying variable, and no other.
"""

from dataclasses import replace

import numpy as np

from mads.analysis.attractors.behaviour.boundary import Dives
from mads.analysis.attractors.behaviour.history import History, fastest_first
from mads.models.game.game import Floats

_CLEARLY_POSITIVE = 20.0  # e-folds over the measurement


def depths_of_dying_variables(history: History) -> Floats:
    """[time, dying variable], in e-folds."""
    dives, entries = Dives(history), history.system.variable_entries
    return dives.depths[:, entries][:, dives.dying[entries]]


def in_values(history: History) -> History:
    """With the decay of each dying variable in place of an exponent 0."""
    depths = depths_of_dying_variables(history)
    # Of the leading exponents alone, none may be 0. Then all are positive, and no decay is among them.
    idle = np.argsort(np.abs(history.exponents))[: depths.shape[1]]
    if not history.is_full:
        idle = idle[history.exponents[idle] < _CLEARLY_POSITIVE / history.duration]
    growth = history.growth.copy()
    growth[:, idle] -= (depths - depths[0])[:, : len(idle)]
    return fastest_first(replace(history, growth=growth))
