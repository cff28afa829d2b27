"""The field's Jacobian on a face, and the growth of absent actions, as further steps on the tape of its equations."""

from functools import cached_property

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.models.expressions.positions import probability
from mads.models.game.game import Floats
from mads.numeric.intervals.general.affine import ROUNDING, Code, enclose
from mads.numeric.intervals.general.rest import RestEquations, rest_field
from mads.numeric.intervals.general.tape import Slopes
from mads.numeric.intervals.rounding import PADDING


class Jacobian:
    """`steps` is [row, column], for each probability of a mixing agent and then each last reward. It holds at rest.

    One entry of each block is its leader, which is no coordinate. A block in the plain chart has its probabilities for
    coordinates, so its leader's column is subtracted from the others. In any other block, its leader's row is.
    """

    def __init__(self, rest: RestEquations) -> None:
        self.rest, tape, lower = rest, rest.tape, rest.lower
        dynamics = [rest.game.learners[agent].dynamics for agent in rest.mixing]
        fields, memory_fields, memories, memory_sizes = [], [], list[int](), []
        for agent, own in zip(rest.mixing, dynamics, strict=True):
            actions, last = rest.blocks[agent], None
            if own.remembers:
                last = [sp.Dummy(real=True) for _ in actions]
                lower.steps |= {name: tape.copy(lower(rest.rewards[i])) for name, i in zip(last, actions, strict=True)}
                memory_fields += self._rows(agent, own.fields[1], last)
                memories += map(lower, last)
                memory_sizes.append(len(actions))
            fields += self._rows(agent, own.fields[0] * (1 if own.is_logarithmic else -1), last)
        rows = [
            [step for agent in rest.mixing for step in self._in_chart(agent, row)]
            + [row.get(memory, tape.zero) for memory in memories]
            for row in tape.slopes(fields + memory_fields, rest.inputs[: rest.unknowns] + memories)
        ]
        self.fields, self.steps = fields, np.array(rows, dtype=int).reshape(len(rows), len(rows))
        self._sizes = [len(rest.blocks[agent]) for agent in rest.mixing] + memory_sizes
        is_plain = [not own.is_logarithmic for own in dynamics] + [False] * len(memory_sizes)
        self._plain = np.repeat(np.array(is_plain, dtype=bool), self._sizes)

    def forms(self, boxes: Floats, inputs: Floats) -> Floats:
        """On the tangent space, [box, row, column, :], from those of the inputs. The likeliest actions lead.

        The side of each kink gets a symbol of its own, as it is the same in all the terms that have it.
        """
        of_sides, of_entries = self._codes
        sides = enclose(of_sides, boxes, inputs)[0]
        count, symbols = sides.shape[2], inputs.shape[2] - 1
        own = np.dstack(
            [sides.mean(axis=1), np.ptp(sides, axis=1)[..., None] * np.eye(count, symbols + count, symbols - 1) / 2]
        )
        inputs = np.hstack([np.insert(inputs, [symbols] * count, 0, axis=2), own])
        forms = enclose(of_entries, np.dstack([boxes, sides]), inputs)[1]
        forms[np.isnan(sides).any(axis=(1, 2))] = np.nan
        return self._on_tangent_space(forms, boxes)

    @cached_property
    def _codes(self) -> tuple[Code, Code]:
        """The fields follow the entries, so that the code is undefined wherever they are."""
        tape, inputs = self.rest.tape, self.rest.inputs
        sides = tape.sides(outputs := [*self.steps.flat, *self.fields])
        return tape.code(inputs, sides), tape.code(inputs + sides, outputs)

    def _on_tangent_space(self, forms: Floats, boxes: Floats) -> Floats:
        size = len(self.steps)
        padded = np.zeros((len(forms), size + 1, size + 1, forms.shape[2]))
        padded[:, :size, :size] = forms[:, : size * size].reshape(padded[:, :size, :size].shape)
        others, rows, columns = self._frames(boxes)
        box, row, column = np.arange(len(forms))[:, None, None], others[:, :, None], others[:, None, :]
        reduced = _difference(padded[box, row, column], padded[box, rows[:, :, None], column])
        if not self._plain.any():
            return reduced
        last = columns[:, None, :]
        return _difference(reduced, _difference(padded[box, row, last], padded[box, rows[:, :, None], last]))

    def tangent_steps(self, box: Floats) -> list[list[int]]:
        """The same matrix for one box, as steps."""
        tape, (others, rows, columns) = self.rest.tape, (own[0].tolist() for own in self._frames(box[None]))
        steps = np.pad(self.steps, (0, 1), constant_values=tape.zero).tolist()
        lines = [list(map(tape.subtract, steps[i], steps[k])) for i, k in zip(others, rows, strict=True)]
        return [[tape.subtract(line[j], line[k]) for j, k in zip(others, columns, strict=True)] for line in lines]

    def _frames(self, boxes: Floats) -> tuple[NDArray[np.intp], ...]:
        """[box, coordinate]: its entry, and the row and the column to subtract. One past the end stands for none."""
        size, count = len(self.steps), len(self.rest.actions)
        weights, leaders = np.zeros((len(boxes), size)), np.empty((len(boxes), size), dtype=np.intp)
        weights[:, :count] = boxes[:, :, :count].sum(axis=1)
        for first, length in zip(np.cumsum([0, *self._sizes]), self._sizes, strict=False):
            leaders[:, first : first + length] = first + weights[:, first : first + length].argmax(axis=1)[:, None]
        others = np.nonzero(leaders != np.arange(size))[1].reshape(len(boxes), size - len(self._sizes))
        leaders, plain = np.take_along_axis(leaders, others, axis=1), self._plain[others]
        return others, np.where(plain, size, leaders), np.where(plain, leaders, size)

    def _rows(self, agent: int, field: sp.Expr, last_rewards: list[sp.Dummy] | None) -> list[int]:
        rest, actions = self.rest, self.rest.blocks[agent]
        terms = list(rest.parts(agent, field, actions, last_rewards))
        rows = (sp.Add(*(factor * rest.lower.name(own[k]) for factor, own in terms)) for k in range(len(actions)))
        return list(map(rest.lower, rows))

    def _in_chart(self, agent: int, slopes: Slopes) -> list[int]:
        """From slopes in x and in log x. For u = -log x, dx_k/du_j = x_j (x_k - delta_kj)."""
        tape, lower = self.rest.tape, self.rest.lower
        symbols = list(map(probability, self.rest.blocks[agent]))
        x = list(map(lower, symbols))
        in_x = [slopes.get(own, tape.zero) for own in x]
        in_log = [slopes.get(lower.logarithms.get(own, tape.zero), tape.zero) for own in symbols]
        if not self.rest.game.learners[agent].dynamics.is_logarithmic:
            return list(map(tape.add, in_x, map(tape.divide, in_log, x)))
        mean = tape.total([*map(tape.multiply, in_x, x), *in_log])
        return [
            tape.subtract(tape.multiply(own, tape.subtract(mean, a)), b)
            for own, a, b in zip(x, in_x, in_log, strict=True)
        ]


def invasions(rest: RestEquations) -> dict[int, int]:
    """The step of the growth rate of log x, for each absent action of an agent without memory loss."""
    found = {}
    for agent, (learner, part) in enumerate(zip(rest.game.learners, rest.game.slices, strict=True)):
        present = rest.blocks[agent]
        for index in sorted(set(range(part.start, part.stop)) - set(present)) if learner.memory_loss == 0 else ():
            terms = list(rest.parts(agent, rest_field(learner.dynamics), [index, *present]))
            found[index] = rest.lower(rest.difference(terms, 1, 0))
    return found


def advantages(rest: RestEquations) -> list[int]:
    """The step of R_i - x.R for every action."""
    means = [sp.Add(*(rest.state[own] * rest.rewards[own])) for own in rest.blocks]
    owners = np.repeat(range(len(means)), rest.game.sizes)
    return [rest.lower(reward - means[owner]) for reward, owner in zip(rest.rewards, owners, strict=True)]


@np.errstate(invalid="ignore")
def _difference(first: Floats, second: Floats) -> Floats:
    forms = first - second
    forms[..., -1] = (first[..., -1] + second[..., -1] + ROUNDING * np.abs(forms[..., :-1]).sum(axis=-1)) * PADDING
    return forms
