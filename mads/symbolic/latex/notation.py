"""The symbols that stand for a model's agents and actions in mathematics. Users' names appear only if plain ASCII."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Concatenate, ParamSpec

import sympy as sp

from mads.common.documents.document import Block
from mads.models.expressions.positions import probability
from mads.models.expressions.printing import latex
from mads.models.spec.lowering import with_probabilities
from mads.models.spec.model import Model
from mads.symbolic.derive.equations import information, memory_slices
from mads.symbolic.latex.lettering import Lettering

MAX_SPELT_OUT = 4  # agents; more are written in indexed form
_LETTERS = "XYZW"
Arguments = ParamSpec("Arguments")


class Notation:
    def __init__(self, model: Model) -> None:
        self.model, self.game, self.lettering = model, model.stated, Lettering(model)
        states = model.states
        self.is_indexed = len(model.agents) > (MAX_SPELT_OUT if model.payoffs or model.densities else 2)
        if states and len(model.agents) <= 2 * MAX_SPELT_OUT and len(states.players) <= len(_LETTERS):
            letters = _letters_for([player.name for player in states.players])
            self.labels = [f"{letter}_{{{k}}}" for letter in letters for k in range(1, len(states.names) + 1)]
            self.is_indexed = False
        elif self.is_indexed:
            self.labels = [str(number) for number in range(1, len(model.agents) + 1)]
        else:
            self.labels = _letters_for(model.names)
        self._has_letters = set(self.labels) <= set(_LETTERS)
        taken = {*model.parameters, *model.variable_names}
        # For the actions of densities.
        self.action_letters = next((letters for letters in ("abcd", "yzvw") if taken.isdisjoint(letters)), "abcd")

    def latex(self, expression: sp.Expr) -> str:
        """Of an expression in the parameters and variables."""
        return latex(expression, self.lettering.names)

    def vector(self, agent: int) -> str:
        label = self.labels[agent]
        if self.model.agents[agent].domain:
            return f"p^{{{label}}}"
        return rf"\mathbf{{{label.lower()}}}" if self._has_letters else rf"\mathbf{{x}}^{{{label}}}"

    def component(self, agent: int, index: str, accent: str = "") -> str:
        """Such as y_i, or with the accent `\\dot` its rate."""
        label = self.labels[agent]
        if self.model.agents[agent].domain:
            return (f"{accent}{{p}}" if accent else "p") + f"^{{{label}}}({self.action_letter(index)})"
        letter, superscript = (label.lower(), "") if self._has_letters else ("x", f"^{{{label}}}")
        return (f"{accent}{{{letter}}}" if accent else letter) + f"{superscript}_{{{index}}}"

    def action_letter(self, index: str) -> str:
        """The continuous action that takes the place of an index."""
        return dict(zip("iklm", self.action_letters, strict=True)).get(index, index)

    def probabilities_in(self, formula: sp.Expr) -> dict[sp.Symbol, sp.Expr]:
        """Each `Agent[action]` of a formula, in the state symbols."""
        return {name: with_probabilities(self.model, name, "") for name in formula.free_symbols}

    def action_indices(self, agent: int) -> list[str]:
        actions = self.model.agents[agent].actions
        if all(re.fullmatch("[A-Za-z0-9]{1,3}", action) for action in actions):
            return [action if action.isdigit() else rf"\mathrm{{{action}}}" for action in actions]
        return [str(number) for number in range(1, len(actions) + 1)]

    def rate(self, rate: sp.Symbol, agent: int) -> str:
        """The parameter that an agent's rate is, or else a symbol of its own."""
        value = self.model.agents[agent].rate(rate.name)
        return latex(value, self.lettering.names) if value.is_Symbol else f"{latex(rate)}_{{{self.labels[agent]}}}"

    @cached_property
    def entries(self) -> list[tuple[int, str]]:
        """The agent and the action's subscript for each entry of the flat state."""
        return [(agent, index) for agent in range(len(self.labels)) for index in self.action_indices(agent)]

    @cached_property
    def names(self) -> dict[sp.Symbol, str]:
        names = dict(self.lettering.names)
        for flat, (agent, index) in enumerate(self.entries):
            names[probability(flat)] = self.component(agent, index)
            names[information(flat)] = f"u^{{{self.labels[agent]}}}_{{{index}}}"
        for agent, part in memory_slices(self.game).items():
            for flat, index in enumerate(self.action_indices(agent), part.start):
                names[information(flat)] = rf"\bar{{R}}^{{{self.labels[agent]}}}_{{{index}}}"
        return names


def _letters_for(names: Sequence[str]) -> list[str]:
    return list(names if all(re.fullmatch("[A-Z]", name) for name in names) else _LETTERS[: len(names)])


def lettered(
    write: Callable[Concatenate[Notation, Arguments], list[Block]],
) -> Callable[Concatenate[Notation, Arguments], list[Block]]:
    """For a function that prints in a notation: its blocks go through `Lettering.finished`."""

    @wraps(write)
    def finished(notation: Notation, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> list[Block]:
        return notation.lettering.finished(write(notation, *arguments, **keywords))

    return finished
