"""The field's Jacobian on a face, and the growth of absent actions, as further steps of the program for rest."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from mads.compile.program import logarithm_of
from mads.models.expressions.positions import probability
from mads.models.game.game import Floats
from mads.numeric.intervals.general.rest import RestEquations, rest_field
from mads.numeric.intervals.interpreter.affine import ROUNDING, Code, enclose
from mads.numeric.intervals.interpreter.lowering import Lowering
from mads.numeric.intervals.rounding import PADDING


class Jacobian:
    """`entries` is [row, column], for each probability of a mixing agent, each variable and each last reward, at rest.

    One entry of each block is its leader, which is no coordinate. A block in the plain chart has its probabilities for
    coordinates, so its leader's column is subtracted from the others. In any other block, its leader's row is.
    A variable is a coordinate by itself.
    """

    def __init__(self, rest: RestEquations) -> None:
        self.rest = rest
        fields: list[sp.Expr] = []
        memory_fields: list[sp.Expr] = []
        memories: list[sp.Symbol] = []
        self._blocks: list[slice] = []  # those that have a leader
        self._plain = np.zeros(len(rest.entries), dtype=bool)
        for agent in rest.mixing:
            dynamics, actions = rest.game.learners[agent].dynamics, rest.blocks[agent]
            last_rewards = None
            if dynamics.remembers:  # at rest they equal the rewards, but they move by themselves
                last_rewards = [sp.Dummy(real=True) for _ in actions]
                rest.program.steps |= zip(last_rewards, rest.rewards[actions], strict=True)
                memory_fields += self._rows(agent, dynamics.fields[1], last_rewards)
                first = len(rest.entries) + len(memories)
                self._blocks.append(slice(first, first + len(actions)))
                memories += last_rewards
            field = dynamics.fields[0] if dynamics.is_logarithmic else -dynamics.fields[0]  # there u is -x
            self._blocks.append(slice(len(fields), len(fields) + len(actions)))
            self._plain[self._blocks[-1]] = not dynamics.is_logarithmic
            fields += self._rows(agent, field, last_rewards)
        fields += rest.equations[rest.variables]
        symbols, rows = rest.inputs[: rest.unknowns] + memories, []
        for row in rest.program.add_jacobian(fields + memory_fields, symbols):
            slopes = dict(zip(symbols, row, strict=True))
            rows.append([slope for agent in rest.mixing for slope in self._in_chart(agent, slopes)])
            rows[-1] += row[rest.variables] + row[rest.unknowns :]
        self.entries = np.array(rows, dtype=object).reshape(len(rows), len(rows))
        self.outputs = [*self.entries.flat, *fields]  # so that the code is undefined wherever the fields are
        self._plain = np.pad(self._plain, (0, len(memories)))
        units = np.ones(len(rows))
        units[rest.variables] = rest.units
        self._balancing = units / units[:, None]  # a similarity, after which the entries no longer depend on units

    def forms(self, boxes: Floats, inputs: Floats, sides: Mapping[sp.Expr, int] | None = None) -> Floats:
        """On the tangent space, [box, row, column, :], from the affine forms of the inputs. The likeliest actions lead.

        The jump at each kink gets a symbol of its own, as it is the same in all the terms that have it. With `sides`,
        it is the Jacobian of that smooth piece.
        """
        of_jumps, of_entries = self._lowered(self.rest.lowering.on_piece(sides)) if sides else self._codes
        jumps = enclose(of_jumps, boxes, inputs)[0]
        count, symbols = jumps.shape[2], inputs.shape[2] - 1
        coefficients = np.ptp(jumps, axis=1)[..., None] * np.eye(count, symbols + count, symbols - 1) / 2
        jump_forms = np.dstack([jumps.mean(axis=1), coefficients])
        inputs = np.hstack([np.insert(inputs, [symbols] * count, 0, axis=2), jump_forms])
        return self._on_tangent_space(enclose(of_entries, np.dstack([boxes, jumps]), inputs)[1], boxes)

    def tangent_matrix(self, box: Floats) -> NDArray[np.object_]:
        """A similar matrix for one box, as expressions of the program."""
        others, rows, columns = (indices[0] for indices in self._frames(box[None]))
        padded = np.pad(self.entries, (0, 1), constant_values=sp.S.Zero)
        lines = padded[others] - padded[rows]
        return lines[:, others] - lines[:, columns]

    @cached_property
    def _codes(self) -> tuple[Code, Code]:
        return self._lowered(self.rest.lowering)

    def _lowered(self, lowering: Lowering) -> tuple[Code, Code]:
        jumps = lowering.jumps(self.outputs)
        return lowering.code(jumps), lowering.code(self.outputs, also_given=jumps)

    def _on_tangent_space(self, forms: Floats, boxes: Floats) -> Floats:
        size = len(self.entries)
        padded = np.zeros((len(forms), size + 1, size + 1, forms.shape[2]))
        padded[:, :size, :size] = forms[:, : size * size].reshape(padded[:, :size, :size].shape)
        padded[:, :size, :size] *= self._balancing[..., None]
        others, rows, columns = self._frames(boxes)
        box, row, column = np.arange(len(forms))[:, None, None], others[:, :, None], others[:, None, :]
        reduced = _difference(padded[box, row, column], padded[box, rows[:, :, None], column])
        if not self._plain.any():
            return reduced
        last = columns[:, None, :]
        return _difference(reduced, _difference(padded[box, row, last], padded[box, rows[:, :, None], last]))

    def _frames(self, boxes: Floats) -> tuple[NDArray[np.intp], ...]:
        """[box, coordinate]: its entry, and the row and the column to subtract. One past the end stands for none."""
        size, count = len(self.entries), len(self.rest.actions)
        weights, leaders = np.zeros((len(boxes), size)), np.full((len(boxes), size), size)
        weights[:, :count] = boxes[:, :, :count].sum(axis=1)
        for block in self._blocks:
            leaders[:, block] = block.start + weights[:, block].argmax(axis=1)[:, None]
        others = np.nonzero(leaders != np.arange(size))[1].reshape(len(boxes), size - len(self._blocks))
        leaders, plain = np.take_along_axis(leaders, others, axis=1), self._plain[others]
        return others, np.where(plain, size, leaders), np.where(plain, leaders, size)

    def _rows(self, agent: int, field: sp.Expr, last_rewards: list[sp.Dummy] | None) -> list[sp.Expr]:
        actions, name = self.rest.blocks[agent], self.rest.program.name
        terms = list(self.rest.parts(agent, field, actions, last_rewards))
        return [sp.Add(*(factor * name(values[k]) for factor, values in terms)) for k in range(len(actions))]

    def _in_chart(self, agent: int, slopes: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
        """From slopes in x and in log x. For u = -log x, dx_k/du_j = x_j (x_k - delta_kj)."""
        name = self.rest.program.name
        x = list(map(probability, self.rest.blocks[agent]))
        in_x = [name(slopes[symbol]) for symbol in x]
        in_log = [name(slopes.get(logarithm_of(symbol), sp.S.Zero)) for symbol in x]
        if not self.rest.game.learners[agent].dynamics.is_logarithmic:
            return [a + b / symbol if b else a for symbol, a, b in zip(x, in_x, in_log, strict=True)]
        mean = name(sp.Add(*map(sp.Mul, in_x, x), *in_log))
        return [_less(symbol * name(_less(mean, a)), b) for symbol, a, b in zip(x, in_x, in_log, strict=True)]


def _less(first: sp.Expr, second: sp.Expr) -> sp.Expr:
    """Many slopes are 0, and sympy takes as long to subtract those as any other."""
    return first - second if second else first


def invasions(rest: RestEquations) -> dict[int, sp.Expr]:
    """The growth rate of log x, for each absent action of an agent without memory loss."""
    rates = {}
    for agent, (learner, part) in enumerate(zip(rest.game.learners, rest.game.slices, strict=False)):
        if learner.memory_loss != 0:
            continue
        present = rest.blocks[agent]
        for index in sorted(set(range(part.start, part.stop)) - set(present)):
            terms = list(rest.parts(agent, rest_field(learner.dynamics), [index, *present]))
            rates[index] = rest.difference(terms, 1, 0)
    return rates


def advantages(rest: RestEquations) -> list[sp.Expr]:
    """R_i - x.R for every action, and 0 for each variable."""
    means = [sp.Add(*(rest.state[block] * rest.rewards[block])) for block in rest.blocks]
    gains = [
        reward - mean for mean, part in zip(means, rest.game.slices, strict=False) for reward in rest.rewards[part]
    ]
    return gains + [sp.S.Zero for _ in rest.game.variables]


@np.errstate(invalid="ignore")
def _difference(first: Floats, second: Floats) -> Floats:
    """Of two arrays of affine forms."""
    forms = first - second
    forms[..., -1] = (first[..., -1] + second[..., -1] + ROUNDING * np.abs(forms[..., :-1]).sum(axis=-1)) * PADDING
    return forms
