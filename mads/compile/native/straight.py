"""Programs as straight-line machine code: the reward formulas of any game, and the whole field of a small one."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise

import sympy as sp

from mads.compile.kernels.calling import CHANGE, LOG, U, X
from mads.compile.native.machine import function_address
from mads.compile.native.values import Memory, Value, doubles, softmax
from mads.compile.program import Program, logarithm_of, slot, slot_index
from mads.compile.shape import Motion, Shape, add_variables, fingerprint, motions_key
from mads.models.expressions.positions import probability
from mads.rules.language import change_of
from mads.symbolic.derive.equations import information


@lru_cache(1024)
def formulas_address(
    formulas: tuple[sp.Expr, ...],
    slots: tuple[tuple[sp.Symbol, int], ...],
    motions: tuple[Motion, ...],
    actions: int,
    size: int,
    moving: frozenset[int] | None,
) -> int:
    """A function (parameters, their changes, unused, work, out) that reads the rows of the driver's work space.

    It gives the formulas' values or, with `moving`, their changes when the state and these parameters change. The rows
    have `size` entries, and those of the variables follow the first `actions`.
    """

    def record(parameters: Memory, changes: Memory, _: Memory, work: Memory, out: Memory) -> None:
        program, coordinates = Program(), [information(actions + number) for number in range(len(motions))]
        named = add_variables(program, motions, coordinates, {name: slot(index) for name, index in slots})
        outputs = program.add_formulas(formulas, named)
        in_work = {symbol: U * size + entry for entry, symbol in enumerate(coordinates, actions)}
        for entry in range(actions):
            in_work |= {probability(entry): X * size + entry, logarithm_of(probability(entry)): LOG * size + entry}
        places = {slot(index): (parameters, index) for _, index in slots} | {
            name: (work, at) for name, at in in_work.items()
        }
        if moving is not None:
            changed = {name: (work, CHANGE * size + at) for name, at in in_work.items()}
            changed |= {slot(index): (changes, index) for index in moving}
            outputs = program.add_tangents(outputs, {name: change_of(name) for name in changed})
            places |= {change_of(name): place for name, place in changed.items()}

        def read(symbol: sp.Symbol) -> Value:
            memory, at = places[symbol]
            return memory[at]

        _store(out, program.run(outputs, read, doubles(out.builder)))

    key = fingerprint(sp.Tuple(*formulas)), slots, motions_key(motions), actions, size, moving and sorted(moving)
    return function_address(repr(key), record)


@cache
def field_address(shape: Shape) -> int:
    """A kernel's field, without a loop."""

    def record(state: Memory, parameters: Memory, _integers: Memory, _work: Memory, out: Memory) -> None:
        of_agents = (size * len(dynamics.fields) for size, dynamics in zip(shape.sizes, shape.dynamics, strict=True))
        inputs = {information(entry): state[entry] for entry in range(sum(of_agents) + len(shape.motions))}
        program = Program()
        outputs = shape.add_field(program, list(inputs))
        for first, end in pairwise(accumulate(shape.sizes, initial=0)):
            levels = [-inputs[information(entry)] for entry in range(first, end)]
            x, logs, _ = softmax(levels, lambda level: level.library("exp"))
            for entry, chance, log in zip(range(first, end), x, logs, strict=True):
                inputs |= {probability(entry): chance, logarithm_of(probability(entry)): log}

        def read(symbol: sp.Symbol) -> Value:
            return inputs[symbol] if symbol in inputs else parameters[slot_index(symbol)]

        _store(out, program.run(outputs, read, doubles(out.builder)))

    return function_address(shape.key, record)


def _store(out: Memory, values: Sequence[Value]) -> None:
    for index, value in enumerate(values):
        out[index] = value
