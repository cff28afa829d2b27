"""How long an orbit must be, and roughly what it costs. Work is bounded by these figures, never by the clock."""

from mads.analysis.states.motion import paces
from mads.numeric.integrate.tangents import dense
from mads.numeric.integrate.tangents.orbits import directions
from mads.numeric.integrate.taylor import integrator as taylor
from mads.numeric.system import System

# Seconds for each table entry and unit of time: of one orbit in an ensemble, and of each tangent vector.
_FAST, _GENERAL = (2e-9, 1e-8), (3e-8, 7e-8)
_BY_MATRIX_PRODUCTS = 30  # times as fast
_LONGEST_UNIT = 1e9  # keeps default run lengths within the limit on time
_FEW_VECTORS, _MOST_VECTORS = 4, 12


def time_unit(system: System) -> float:
    """The time in which the state can change much. For a map it is at least one step."""
    return min(_LONGEST_UNIT, 1 / float(system.time.resolved(_rate(system))))


def cost(system: System, vectors: int = 0) -> float:
    """Nominal seconds for following one orbit, with this many tangent vectors, from t to t + 1."""
    game = system.game
    alone, carried = _FAST if system.discrete or taylor.applies(system, vectors) else _GENERAL
    carried /= _BY_MATRIX_PRODUCTS if dense.applies(system, vectors) else 1
    steps = 1.0 if game.discrete else _rate(system)
    return steps * (game.table_entries + 10 * game.size) * (carried * (1 + vectors) if vectors else alone)


def rounded(time: float) -> float:
    """One significant digit, so a whole number from 1 upwards."""
    return float(f"{time:.1g}")


def cheap_vectors(system: System) -> int:
    """All tangent vectors where the fast integrator carries them, else enough to tell the behaviours apart."""
    dimension = directions(system)
    return (
        dimension if dimension <= _MOST_VECTORS and taylor.applies(system, dimension) else min(dimension, _FEW_VECTORS)
    )


def _rate(system: System) -> float:
    return float(paces(system).max()) or 1.0
