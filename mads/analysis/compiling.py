"""On first use, a second process compiles the integrators into the cache while the first compiles the proofs.

Nothing waits for it, and nothing depends on it: whatever is not in the cache when it is needed is compiled then.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import numba

from mads.common.files.cache import is_temporary
from mads.common.runtime.jit import is_cached
from mads.compile.kernels import driver
from mads.models.spec.model import Model

_LARGEST = 200  # actions; to build a larger model a second time would cost more than it saves


@contextmanager
def compiling_ahead(model: Model) -> Iterator[None]:
    is_first_use = model.is_numeric and not is_cached(driver) and not is_temporary()
    if not is_first_use or numba.config.NUMBA_NUM_THREADS < 2 or model.game.size > _LARGEST:
        yield
        return
    with tempfile.TemporaryFile() as given:
        pickle.dump(model, given)
        given.seek(0)
        helper = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=given,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
    with helper:
        try:
            yield
        finally:
            helper.kill()


def _use_the_kernels(model: Model) -> None:
    """In the order in which a report needs them, for no time to speak of."""
    from mads.analysis.attractors.chaos.exponents import lyapunov
    from mads.analysis.attractors.effort import cheap_vectors
    from mads.analysis.orbits.ensembles import ensemble
    from mads.analysis.orbits.learners import learn
    from mads.analysis.orbits.simulation import simulate
    from mads.numeric.system import System
    from mads.numeric.timescale import time_scale

    system = System(model.evaluated)
    until = system.time.one_step(time_scale(system, system.sampled_states(1)))
    ensemble(model, 2, until, threads=1)
    lyapunov(model, until, count=cheap_vectors(system))
    simulate(model, until)
    learn(model, until, rounds=10 / until)


if __name__ == "__main__":
    _use_the_kernels(pickle.load(sys.stdin.buffer))
