"""Variables, time and the states of a Markov game in print."""

import sympy as sp

from mads.common.documents.document import Block, Equations, Math, Paragraph, Text
from mads.models.expressions.parsing import symbol
from mads.models.expressions.printing import latex
from mads.models.spec.lowering import WELFARE, moving_definitions, payoff_symbols
from mads.symbolic.latex import typeset
from mads.symbolic.latex.notation import Notation, lettered

_SHOWN_VARIABLES, _MAX_NODES = 12, 400


@lettered
def variable_blocks(notation: Notation) -> list[Block]:
    """The parameters that move, and each variable's change as it was given."""
    model, rows = notation.model, list[str]()
    for name in moving_definitions(model):
        rows += typeset.equation(notation.latex(name), model.parameters[name.name], notation.lettering.names)
    for variable in model.variables[:_SHOWN_VARIABLES]:
        names, change = dict(notation.names), variable.change
        for payoff, agent in payoff_symbols(change).items():
            position = model.position(agent)
            names[payoff] = rf"({notation.vector(position)} \cdot \mathbf{{R}}^{{{notation.labels[position]}}})"
        if WELFARE not in {*model.parameters, *model.variable_names}:
            is_sum = model.stated.for_welfare is model.stated
            total = r"({\textstyle\sum_s} \mathbf{x}^{s} \cdot \mathbf{R}^{s})"
            names[symbol(WELFARE)] = total if is_sum else r"\mathrm{welfare}"
        rows += _motion(
            notation, notation.latex(symbol(variable.name)), change.xreplace(notation.probabilities_in(change)), names
        )
    opening = "Besides the probabilities, these change over time." if model.agents else "These change over time."
    if len(model.variables) > _SHOWN_VARIABLES:
        opening += f" They are the first {_SHOWN_VARIABLES} variables."
    return [Paragraph(opening), Equations(rows)] if rows else []


@lettered
def variable_tangents(notation: Notation) -> list[Block]:
    model = notation.model
    values = list(map(symbol, model.variable_names))
    moving = [*values, *model.stated.state_symbols]
    names = notation.names
    rows = []
    for value, change in zip(values[:_SHOWN_VARIABLES], model.changes, strict=False):
        if sp.count_ops(change) <= _MAX_NODES:
            slopes = ((sp.factor(change.diff(name)), name) for name in moving if change.has(name))
            terms = (rf"{_bracketed(slope, names)} \, \Delta {names[name]}" for slope, name in slopes)
            rows += _motion(notation, names[value], " + ".join(terms).replace("+ - ", "- ") or "0", names, r"\Delta ")
    rewards = Math(r"\sum_v (\partial \mathbf{R}^{s} / \partial v) \, \Delta v")
    opening: list[Text] = [
        "The variables add ",
        rewards,
        " to the change of the rewards, and their own changes evolve by",
    ]
    return [Paragraph(opening if model.agents else "A small change evolves by"), Equations(rows)] if rows else []


@lettered
def state_blocks(notation: Notation) -> list[Block]:
    """`MarkovChain.rewards`, in words and indices."""
    states = notation.model.states
    if not states:
        return []
    first, *others = dict.fromkeys(states.discounts)
    discount: Text = "each agent's discount" if others else "the discount"
    if not others and str(first) != "discount":
        discount = ["the discount ", Math(notation.latex(first))]
    opening: list[Text] = ["An agent has a strategy for each state ", Math("z"), ". With ", Math(r"\mathbf{r}")]
    opening += [" for the rewards of one round, ", Math("T"), " for the transitions and ", Math("g"), " for ", discount]
    rows = [
        r"R^{z}_{i} &= (1 - g) \, r^{z}_{i} + g \sum_{z'} T(z' \mid z, i) \, V(z')",
        r"V(z) &= \mathbf{x}^{z} \cdot \mathbf{R}^{z}",
    ]
    return [Paragraph([*opening, ", it learns from"]), Equations(rows)]


def _motion(
    notation: Notation, name: str, change: sp.Expr | str, names: dict[sp.Symbol, str], mark: str = ""
) -> list[str]:
    return typeset.equation(notation.game.time.field_latex(name, mark), change, names)


def _bracketed(slope: sp.Expr, names: dict[sp.Symbol, str]) -> str:
    text = {1: "", -1: "- "}.get(slope, latex(slope, names))
    return rf"\left({text}\right)" if slope.is_Add else text
