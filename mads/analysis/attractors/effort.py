"""Roughly what an orbit costs. Work is bounded by these figures and never by the clock, so that results repeat."""

import numpy as np

from mads.models.game.game import Floats
from mads.numeric.integrate.tangents import dense
from mads.numeric.integrate.tangents.orbits import directions
from mads.numeric.integrate.taylor import integrator as taylor
from mads.numeric.system import System
from mads.numeric.timescale import fastest_rates

# Seconds for each table entry and step: of one orbit in an ensemble, and of each tangent vector.
_TAYLOR_OR_MAP, _RUNGE_KUTTA = (2e-9, 1e-8), (3e-8, 7e-8)
_STEPS_PER_TIME_SCALE = 2
_ENTRIES_PER_ACTION = 10  # an action's exponential costs as much as this many entries of a table
_BY_MATRIX_PRODUCTS = 30  # times as fast
_FEW_VECTORS, _MOST_VECTORS = 4, 12
_STEPS_PER_MOVE = 100  # of an implicit method, while a stiff orbit moves by the distance 1
_STATES_LOOKED_AT = 16

SECONDS_FOR_MORE_TIME = 10.0  # the nominal cost up to which a default horizon is extended


def cost(system: System, time_scale: float, vectors: int = 0) -> float:
    """Nominal seconds for following an orbit of this time scale from t to t + 1, with this many tangent vectors."""
    game, step = system.game, system.time.step
    alone, per_vector = _TAYLOR_OR_MAP if step or taylor.applies(system, vectors) else _RUNGE_KUTTA
    if dense.applies(system, vectors):
        per_vector /= _BY_MATRIX_PRODUCTS
    steps = 1 / step if step else _STEPS_PER_TIME_SCALE / time_scale
    entries = game.table_entries + _ENTRIES_PER_ACTION * game.size
    return steps * entries * (per_vector * (1 + vectors) if vectors else alone)


def present_time_scale(system: System, states: Floats) -> float:
    """The time scale that sets the cost of orbits now at these states [state, N].

    Where only a slow mode still moves, the integrator turns implicit, and the fast eigenvalues cost nothing.
    """
    states = states[:: 1 + len(states) // _STATES_LOOKED_AT]
    speeds = np.abs(system.behind_leader(states, system.field(states))).max(axis=1)
    rate = np.minimum(fastest_rates(system, states), _STEPS_PER_MOVE * speeds).max(initial=0)
    return 1 / rate if rate > 0 else np.inf


def cheap_vectors(system: System) -> int:
    """All tangent vectors where the fast integrator carries them, else enough to tell the behaviours apart."""
    dimension = directions(system)
    if dimension <= _MOST_VECTORS and taylor.applies(system, dimension):
        return dimension
    return min(dimension, _FEW_VECTORS)
