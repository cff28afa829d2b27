"""The largest exponent of cells that differ only in their parameters and starts, side by side in SIMD lanes.

A cell that needs more care, such as one on a face or a stiff one, gets None and is then computed alone. That depends on
the cell only, and so do its numbers.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from mads.analysis.attractors.behaviour.history import History
from mads.analysis.attractors.chaos.extinction import depths_of_dying_variables
from mads.analysis.orbits.simulation import check_time, check_tolerance
from mads.analysis.states.faces import OnFace
from mads.common.sweeps.job import Quantities
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.integrate.batches import leading_growth
from mads.numeric.integrate.tangents.orbits import directions, random_vectors
from mads.numeric.integrate.taylor import integrator as taylor
from mads.numeric.parameters.variants import Variants
from mads.numeric.system import System

_BLOCKS = 32  # of the measurement, for its standard error
_AT_REST = 1e-12  # of the field elsewhere


class Lanes:
    """`values` has an array [cell] for each parameter that varies. `first` is the model of the first cell."""

    def __init__(self, model: Model, values: Mapping[str, Floats]) -> None:
        self._variants = variants = Variants(model, values) if values else None
        self.first = variants.at(0) if variants else model
        self.system = variants.system(model.game.interior) if variants else System(model.evaluated)

    @property
    def apply(self) -> bool:
        moves_start = self._variants is not None and self._variants.moves_start
        return not moves_start and taylor.applies(self.system, 1) and directions(self.system) > 0

    def exponents(
        self, logs: Floats, seeds: Sequence[int], *, until: float, transient: float, tolerance: float
    ) -> list[Quantities | None]:
        """From the starts log x [cell, entry]."""
        check_tolerance(tolerance)
        check_time(self.first, "until", until)
        check_time(self.first, "transient", transient)
        times, system = np.linspace(transient, transient + until, _BLOCKS + 1), self.system
        found: list[Quantities | None] = [None] * len(logs)
        inside = np.flatnonzero(np.isfinite(logs).all(axis=1))
        if not (len(inside) and (np.diff(times) > 0).all()):
            return found
        face = OnFace(self.first.game, logs[inside[0]], system_on=lambda *_: system)
        vectors = {seed: random_vectors(system, 1, seed)[0] for seed in set(seeds)}
        parts = (
            self._variants.parameters(system, inside) if self._variants else [(inside, None, system.parameters[None])]
        )
        for cells, values, parameters in parts:
            u = face.u(logs[cells], values)
            tangents = np.array([vectors[seeds[cell]] for cell in cells])
            states, growth = leading_growth(system, u, tangents, times, tolerance, parameters)
            usable = np.isfinite(growth).all(axis=1) & ~self._is_at_rest(u, parameters)
            face.log_state(states[usable, -1])  # refuses what a single orbit's end would
            for row in np.flatnonzero(usable):
                history = History(system, times, states[row], growth[row, :, None], 0, tolerance)
                if not depths_of_dying_variables(history).size:  # else the exponent is that of a logarithm
                    found[cells[row]] = {"exponent": history.exponents.item(), "error": history.errors.item()}
        return found

    def _is_at_rest(self, u: Floats, parameters: Floats) -> np.ndarray:
        """Rounding would carry an orbit off a fixed point."""
        system = self.system
        there, elsewhere = (
            np.abs(system.centred(system.run(system.stepping_kernel, states, parameters))).max(axis=1)
            for states in (u, np.tile(system.sampled_states(1), (len(u), 1)))
        )
        return ~(there > _AT_REST * elsewhere)
