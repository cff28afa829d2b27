"""What sympy derives, typeset: the expanded equations, linearisations and conserved quantities."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import sympy as sp

from mads.common.documents.document import Block, Code, Equations, Math, Paragraph, Text
from mads.common.runtime.budget import bounded
from mads.models.expressions.parsing import symbol, written
from mads.models.expressions.positions import probability
from mads.models.expressions.printing import as_text, latex
from mads.models.game.game import Game
from mads.rules.dynamics import Dynamics
from mads.symbolic.derive import equations
from mads.symbolic.derive.invariants import Invariants, Weights
from mads.symbolic.derive.linearisation import EIGENVALUE, Linearisation, Roots
from mads.symbolic.latex import typeset
from mads.symbolic.latex.notation import Notation, lettered

_MAX_JACOBIAN_SIZE = 10  # actions in all; beyond it the entries fill pages
_MAX_MATRIX_ROWS, _MAX_FORM_ROWS, _MAX_ROOTS = 12, 4, 8  # longer closed forms are summarised
_SHOWN_INVARIANTS = 6


@lettered
def expanded_blocks(notation: Notation) -> list[Block]:
    game, names = notation.game, notation.names
    u = equations.information_symbols(game)
    simplex, information = [], []
    changes = equations.information_form(game)
    for flat, ((agent, index), right) in enumerate(zip(notation.entries, _simplex_sides(game, names), strict=True)):
        label, change = notation.labels[agent], _collected(changes[flat], game.learners[agent].rates)
        left = notation.component(agent, index) + "'" if game.discrete else notation.component(agent, index, r"\dot")
        simplex += typeset.equation(left, right, names)
        left = names[u[flat]].replace("u", "{u'}", 1) if game.discrete else rf"\dot{{u}}^{{{label}}}_{{{index}}}"
        information += typeset.equation(left, change, names)
    memories = zip(u[game.size :], changes[game.size :], strict=True)
    simplex += [
        row for last, following in memories for row in typeset.equation(f"{{{names[last]}}}'", following, names)
    ]
    memory: Text = [", with the last rewards ", Math(r"\bar{R}")] if len(u) > game.size else ""
    blocks: list[Block] = [
        Paragraph(["On the simplices", memory, ":"]),
        Equations(simplex),
        Paragraph("In information space:"),
        Equations(information),
    ]
    if not 0 < game.dimension < game.size <= _MAX_JACOBIAN_SIZE:
        return blocks
    more, variables = equations.motions(notation.model), list(map(symbol, notation.model.variable_names))
    for form, name in (("simplex", "x"), ("information", "u")):
        reduced = equations.on_tangent_space(game, equations.jacobian(game, form, more, variables))
        if form == "information":
            reduced = bounded(reduced.applyfunc, lambda entry: sp.factor_terms(sp.expand(entry))) or reduced
        rows = typeset.matrix(rf"\tilde{{J}}_{{{name}}}", reduced, names)
        blocks += [Paragraph(f"The Jacobian of the {form} form on the tangent space:"), Equations(rows)]
    return blocks


def _simplex_sides(game: Game, names: dict[sp.Symbol, str]) -> list[sp.Expr | str]:
    """With the terms of the growth rate kept apart, where the rule names them."""
    sides = list(equations.simplex_form(game)[: game.size])
    for dynamics in {
        learner.dynamics for learner in game.learners if not game.discrete and learner.dynamics.rule.growth
    }:
        terms = [
            equations.components(game, partial(_if_under, dynamics, term)) for term in dynamics.rule.growth.values()
        ]
        for learner, part in zip(game.learners, game.slices, strict=True):
            for flat in range(part.start, part.stop) if learner.dynamics is dynamics else ():
                total = " + ".join(latex(term[flat], names) for term in terms).replace("+ - ", "- ")
                sides[flat] = rf"{names[probability(flat)]} \left[{total}\right]"
    return sides


def _if_under(chosen: Dynamics, term: sp.Expr, dynamics: Dynamics) -> sp.Expr:
    return term if dynamics is chosen else sp.S.Zero


def _collected(change: sp.Expr, rates: Sequence[sp.Expr]) -> sp.Expr:
    symbols = sorted(sp.Tuple(*rates).free_symbols, key=str, reverse=True)
    return bounded(lambda: sp.collect(sp.expand_mul(change), symbols)) or change


def at_values(notation: Notation, fixed: Sequence[sp.Symbol]) -> Text:
    """Such as " at alpha = 0", or nothing for a result that holds for all values."""
    return _at_values(notation, fixed, notation.lettering.spellings)


def _at_values(notation: Notation, fixed: Sequence[sp.Symbol], names: Mapping[sp.Symbol, str]) -> Text:
    values = notation.model.substitutions
    parts = [
        [", " if k else " at ", as_text(name, names), " = ", as_text(values[name], names)]
        for k, name in enumerate(fixed)
    ]
    return parts if len(parts) <= 6 else " at the parameters' values"


def coordinates_text(game: Game) -> str:
    """The coordinates of a Jacobian at a fixed point, which are each agent's own."""
    if game.variables:
        names = ", ".join(variable.name for variable in game.variables)
        return f", in each agent's probabilities but the last, and then in {names}" if game.agents else f", in {names}"
    kinds = {learner.dynamics.is_logarithmic for learner in game.learners}
    if len(kinds) > 1:
        return ", in information space for agents who keep to their faces and in probabilities for the others"
    return ", in information space" if kinds.pop() else ", in probabilities"


@lettered
def linearisation_blocks(notation: Notation, found: Linearisation, place: str) -> list[Block]:
    game = notation.model.game
    noun = game.time.value_noun
    names = notation.lettering.names
    letter = r"\ell" if r"\lambda" in notation.lettering.spellings.values() else r"\lambda"
    condition = _at_values(notation, found.fixed, names) or " for all values of the parameters"
    opening = [f"{place} is a fixed point", condition]
    jacobian = typeset.matrix(r"\tilde{J}", found.jacobian, names) if found.jacobian.rows else []
    blocks: list[Block] = [Paragraph([*opening, "."])]
    if 0 < len(jacobian) <= _MAX_MATRIX_ROWS:
        blocks = [Paragraph([*opening, f". Its Jacobian is{coordinates_text(game)},"]), Equations(jacobian)]
    if found.factors is None:
        blocks.append(Paragraph("Its characteristic polynomial is too long to derive."))
    elif found.factors:
        blocks += _polynomial_blocks(found, letter, noun, names)
    if found.across_faces:
        rates = Counter(map(_without_exploration, found.across_faces))
        rows = [row for rate, count in rates.items() for row in _root_rows(letter, latex(rate, names), count)]
        if len(rows) <= _MAX_ROOTS:
            blocks += [Paragraph(f"Each absent action adds one {noun}:"), Equations(rows)]
    return blocks


def _polynomial_blocks(found: Linearisation, letter: str, noun: str, names: Mapping[sp.Symbol, str]) -> list[Block]:
    polynomial = typeset.equation(f"p({letter})", found.polynomial, {**names, EIGENVALUE: letter})
    blocks: list[Block] = [Paragraph("The characteristic polynomial is"), Equations(polynomial)]
    if len(polynomial) > _MAX_FORM_ROWS:
        size = f"has the degree {found.jacobian.rows}, and would fill {len(polynomial)} lines"
        blocks = [Paragraph([f"The characteristic polynomial {size}. ", Code("mads.derive"), " gives it whole."])]
    forms = [_root_rows(letter, roots_math(roots, names).latex, roots.multiplicity) for roots in found.roots]
    short = [rows for rows in forms if len(rows) <= _MAX_FORM_ROWS][:_MAX_ROOTS]
    if not short:
        return [*blocks, Paragraph(f"The {noun}s have no short closed form.")]
    are_all = found.eigenvalues is not None and short == forms
    opening = f"The {noun}s are" if are_all else f"These {noun}s have a short closed form:"
    return [*blocks, Paragraph(opening), Equations([row for rows in short for row in rows])]


def _root_rows(letter: str, form: str, multiplicity: int) -> list[str]:
    return typeset.equation(letter, rf"{form} \qquad (\times {multiplicity})" if multiplicity > 1 else form)


def roots_math(roots: Roots, names: Mapping[sp.Symbol, str] | None = None) -> Math:
    centre, offset, _ = roots
    if offset == 0:
        return Math(latex(centre, names), written(centre))
    typeset_centre, plain_centre = (latex(centre, names), written(centre)) if centre != 0 else ("", "")
    return Math(rf"{typeset_centre} \pm {_operand(offset, names)}", f"{plain_centre} ± {written(offset)}".lstrip())


def _without_exploration(rate: sp.Expr) -> sp.Expr:
    return rate.replace(sp.Piecewise, lambda *pieces: pieces[0][0])


def _operand(offset: sp.Expr, names: Mapping[sp.Symbol, str] | None) -> str:
    positive = -offset if offset.could_extract_minus_sign() else offset
    return rf"\left({latex(positive, names)}\right)" if positive.is_Add else latex(positive, names)


@lettered
def invariant_blocks(notation: Notation, found: Invariants) -> list[Block]:
    form = Math(r"\sum_i c_i \log x_i")
    if not found.weights:
        return [Paragraph(["No quantity of the form ", form, " is conserved, even without memory loss (exact)."])]
    rows = []
    for number, weights in enumerate(found.weights[:_SHOWN_INVARIANTS], 1):
        rows += typeset.equation(f"K_{{{number}}}" if len(found.weights) > 1 else "K", _log_sum(notation, weights))
    more = f" ({len(found.weights)} in all)" if len(found.weights) > _SHOWN_INVARIANTS else ""
    fixed = [
        name for name in found.fixed if all(name != learner.memory_loss for learner in notation.model.game.learners)
    ]
    condition = [",", _at_values(notation, fixed, notation.names), ","] if fixed else ""
    return [Paragraph(["Without memory loss", condition, f" every orbit conserves exactly{more}"]), Equations(rows)]


def _log_sum(notation: Notation, weights: Weights) -> str:
    """With the logarithms that share a weight joined into one."""
    groups = defaultdict(list)
    for weight, chance, (agent, _) in zip(weights, notation.model.game.state_symbols, notation.entries, strict=True):
        if weight != 0:
            groups[agent, weight].append(notation.names[chance])
    terms = []
    for (_, weight), factors in groups.items():
        sign = "-" if weight.could_extract_minus_sign() else "+"
        logarithm = rf"\log {factors[0]}" if len(factors) == 1 else rf"\log({' '.join(factors)})"
        terms.append(
            f"{sign} {_operand(weight, notation.names) if abs(weight) != 1 else ''} {logarithm}".replace("  ", " ")
        )
    return " ".join(terms).removeprefix("+ ")
