"""Loading the interpreter, which no time limit pays for."""

from functools import cache

import numpy as np

from mads.common.runtime import progress
from mads.common.runtime.budget import Budget
from mads.numeric.intervals.general.affine import enclose
from mads.numeric.intervals.general.narrowing import narrow
from mads.numeric.intervals.general.tape import Tape


def load_interpreter(budget: Budget, narrowing: bool = False) -> None:
    with budget.excused():
        _load(narrowing)


@cache
def _load(narrowing: bool) -> None:
    with progress.task("Loading the interval interpreter, which compiles on first use"):
        tape, box = Tape(), np.array([[[0.0], [1.0]]])
        code = tape.code([unknown := tape.input()], [unknown])
        enclose(code, box)
        if narrowing:
            narrow(code, 1, box)
