"""Programs as straight-line machine code: the reward formulas of any game, and the whole field of a small one."""

from collections.abc import Sequence
from functools import cache, lru_cache

import sympy as sp

from mads.compile.kernels.calling import CHANGE, LOG, X
from mads.compile.native.machine import function_address
from mads.compile.native.values import Memory, Value, doubles, softmax
from mads.compile.program import Program, logarithm_of, slot, slot_index
from mads.compile.shape import Shape, fingerprint
from mads.models.expressions.positions import probability
from mads.rules.language import change_of
from mads.symbolic.derive.equations import information


@lru_cache(1024)
def formulas_address(
    formulas: tuple[sp.Expr, ...], slots: tuple[tuple[sp.Symbol, int], ...], size: int, moving: frozenset[int] | None
) -> int:
    """A function (reals, their changes, unused, work, out) that reads the rows of the driver's work space.

    It gives the formulas' values or, with `moving`, their changes when the state and these reals change.
    """

    def record(reals: Memory, changes: Memory, _: Memory, work: Memory, out: Memory) -> None:
        program = Program()
        outputs = program.add_formulas(formulas, {name: slot(index) for name, index in slots})
        places = {slot(index): (reals, index) for _, index in slots}
        for index in range(size):
            own = probability(index)
            places |= {own: (work, X * size + index), logarithm_of(own): (work, LOG * size + index)}
        if moving is not None:
            changed = {own: (work, CHANGE * size + at) for own, (memory, at) in places.items() if memory is work}
            changed |= {slot(index): (changes, index) for index in moving}
            outputs = program.add_tangents(outputs, {own: change_of(own) for own in changed})
            places |= {change_of(own): place for own, place in changed.items()}
        _store(out, program.run(outputs, lambda own: places[own][0][places[own][1]], doubles(out.builder)))

    return function_address(repr((fingerprint(sp.Tuple(*formulas)), slots, size, moving and sorted(moving))), record)


@cache
def field_address(shape: Shape) -> int:
    """A kernel's field, without a loop."""

    def record(state: Memory, reals: Memory, _integers: Memory, _work: Memory, out: Memory) -> None:
        size = sum(size * len(own.fields) for size, own in zip(shape.sizes, shape.dynamics, strict=True))
        inputs, program, first = {information(index): state[index] for index in range(size)}, Program(), 0
        outputs = shape.add_field(program, list(inputs))
        for count in shape.sizes:
            levels = [-inputs[information(index)] for index in range(first, first + count)]
            x, logs, _ = softmax(levels, lambda level: level.library("exp"))
            for index, own, log in zip(range(first, first := first + count), x, logs, strict=True):
                inputs |= {probability(index): own, logarithm_of(probability(index)): log}

        def read(symbol: sp.Symbol) -> Value:
            return inputs[symbol] if symbol in inputs else reals[slot_index(symbol)]

        _store(out, program.run(outputs, read, doubles(out.builder)))

    return function_address(shape.key, record)


def _store(out: Memory, values: Sequence[Value]) -> None:
    for index, value in enumerate(values):
        out[index] = value
