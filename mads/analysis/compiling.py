"""On first use, a second process compiles the integrators into the cache while the first compiles the field.

Nothing waits for it, and nothing depends on it: whatever is not in the cache when it is needed is compiled then.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numba
import numpy as np

from mads.common.files.cache import is_temporary
from mads.common.runtime.jit import is_cached
from mads.compile.kernels import driver
from mads.models.spec.model import Model

_TOLERANCE = 1e-6
_PAUSE = 0.05  # seconds between two looks into the cache
_LONGEST_WAIT = 20  # seconds; the first process may have been killed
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
    """Those that a report needs, for no time to speak of.

    The Taylor steppers do not call the field of tables. The others do, and so wait until the first process has it.
    """
    from mads.analysis.attractors.effort import cheap_vectors
    from mads.analysis.checks.noise import growth_checks
    from mads.analysis.orbits.learners import learn
    from mads.numeric.integrate.batches import end_states
    from mads.numeric.integrate.orbits import orbit
    from mads.numeric.integrate.tangents.orbits import stretching
    from mads.numeric.system import System

    system = System(model.evaluated)
    starts, until = system.sampled_states(1), system.time.one_step(1 / system.rate)
    end_states(system, starts, until, _TOLERANCE, threads=1)
    stretching(system, starts[0], cheap_vectors(system), np.array([until]), _TOLERANCE, seed=0)
    orbit(system, starts[0], np.array([until]), _TOLERANCE)
    deadline = time.monotonic() + _LONGEST_WAIT
    while not is_cached(driver) and time.monotonic() < deadline:
        time.sleep(_PAUSE)
    list(growth_checks(model, 0))
    learn(model, until, rounds=10 / until)


if __name__ == "__main__":
    _use_the_kernels(pickle.load(sys.stdin.buffer))
