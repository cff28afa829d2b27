"""Loading the interpreter, which no time limit pays for."""

from functools import cache

import numpy as np

from mads.common.runtime import progress
from mads.common.runtime.budget import Budget
from mads.numeric.intervals.interpreter.affine import enclose
from mads.numeric.intervals.interpreter.assembler import Assembler
from mads.numeric.intervals.interpreter.narrowing import narrow


def load_interpreter(budget: Budget, narrowing: bool = False) -> None:
    with budget.excused():
        _load(narrowing)


@cache
def _load(narrowing: bool) -> None:
    with progress.task("Loading the interval interpreter, which compiles on first use"):
        assembler = Assembler()
        unknown = assembler.input()
        code, box = assembler.code([unknown], [unknown]), np.array([[[0.0], [1.0]]])
        enclose(code, box)
        if narrowing:
            narrow(code, 1, box)
