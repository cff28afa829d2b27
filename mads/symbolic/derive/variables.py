"""Fixed points and their linearisations in closed form, for a model with variables.

A state here has the agents' probabilities, and then the variables' values. The coordinates are those of the simplices,
in which a face's directions are part of the one Jacobian.
"""

from contextlib import suppress
from itertools import combinations, product
from math import prod

import sympy as sp

from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import ball, sign, substituted
from mads.models.expressions.parsing import symbol
from mads.models.game.game import Face
from mads.models.spec.model import Model
from mads.rules import language
from mads.symbolic.derive import equations
from mads.symbolic.derive.domain import is_defined_at
from mads.symbolic.derive.generality import cases, with_values
from mads.symbolic.derive.linearisation import Linearisation, State, Values, from_jacobian, is_on_a_kink

_MAX_FACES = 64  # each is a system for sympy to solve
_SOLVING_SECONDS = 1  # for one face


def has_closed_forms(model: Model) -> bool:
    """Whether its state is just probabilities of listed actions, and variables."""
    return not (model.states or model.densities or model.depends_on_time or equations.remembering(model.stated))


def solved_states(model: Model) -> list[State]:
    """The isolated fixed points that sympy finds as formulas, among those that exist at the model's values.

    Each face is solved alone, from the vertices inward. With memory loss the equations are transcendental, and none is.
    """
    game = model.stated
    if any(substituted(learner.memory_loss, model.substitutions) != 0 for learner in game.learners):
        return []
    supports = [
        [face for count in range(1, size + 1) for face in combinations(range(size), count)]
        if learner.dynamics.is_logarithmic
        else [tuple(range(size))]
        for learner, size in zip(game.learners, game.sizes, strict=True)
    ]
    if prod(map(len, supports)) > _MAX_FACES:
        return []
    losses = set().union(*(learner.memory_loss.free_symbols for learner in game.learners))
    in_symbols = _field(model, with_values(model, losses).game.constants)
    at_values = _field(model, model.substitutions)
    found: list[State] = []
    for face in sorted(product(*supports), key=lambda face: sum(map(len, face))):
        states = bounded(_solutions, model, in_symbols, face, seconds=_SOLVING_SECONDS)
        if states is None:  # the formulas are too long, but the point may still be exact at the model's values
            states = bounded(_solutions, model, at_values, face, seconds=_SOLVING_SECONDS)
        found += (state for state in states or () if exists(model, state, model.substitutions))
    return list(dict.fromkeys(found))


def linearise_with_variables(model: Model, state: State) -> Linearisation | None:
    """With as many parameters free as leave it a fixed point. None if it is none, or has no linearisation."""
    if not is_defined_at(model, state):
        return None
    at_state = dict(zip(_unknowns(model), state, strict=True))
    if is_on_a_kink(_field(model, model.substitutions), at_state, model.substitutions):
        return None
    found = None
    for game, fixed in cases(model):
        jacobian = bounded(_jacobian_at_rest, model, at_state, game.constants)
        if jacobian is not None:
            found = from_jacobian(state, fixed, jacobian, ())
            if found.factors is not None:  # or else more parameters take their values
                break
    return found


def _jacobian_at_rest(model: Model, state: Values, values: Values) -> sp.Matrix | None:
    """Of the flow or the map, on the tangent space. None unless the state rests, and the slopes there are finite."""
    field, point = _field(model, values), {name: sp.S(substituted(entry, values)) for name, entry in state.items()}
    if not all(_vanishes(sp.S(substituted(rate, point))) for rate in field):
        return None
    slopes = sp.Matrix(field).jacobian(_unknowns(model)).applyfunc(lambda slope: substituted(slope, point))
    if slopes.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        return None
    reduced = equations.on_tangent_space(model.stated, slopes)
    return model.stated.time.right_side(sp.eye(reduced.rows), reduced)


def _unknowns(model: Model) -> list[sp.Symbol]:
    return [*model.stated.state_symbols, *map(symbol, model.variable_names)]


def _field(model: Model, values: Values) -> list[sp.Expr]:
    game = model.stated
    rates = equations.components(game, lambda dynamics: dynamics.time.field(language.x, dynamics.simplex))
    return [sp.S(substituted(rate, values)) for rate in (*rates, *model.changes)]


def _solutions(model: Model, field: list[sp.Expr], face: Face) -> list[State]:
    game = model.stated
    chart: dict[sp.Symbol, sp.Expr] = dict.fromkeys(game.state_symbols, sp.S.Zero)
    unknowns, conditions = [], []
    for simplex, part, actions in zip(game.simplices, game.slices, face, strict=True):
        *free, last = (simplex[action] for action in actions)
        chart |= {name: name for name in free} | {last: 1 - sp.Add(*free)}
        unknowns += free
        conditions += [field[part][action] for action in actions[:-1]]
    conditions += field[game.size :]
    unknowns += map(symbol, model.variable_names)
    factored = [sp.factor(sp.numer(sp.together(substituted(rate, chart)))) for rate in conditions]
    if not all(rate.is_polynomial(*unknowns) for rate in factored):
        return []
    # Each choice of one factor from every equation is a small system, whose solutions have short formulas.
    choices = [
        [factor.as_base_exp()[0] for factor in sp.Mul.make_args(rate) if factor.has(*unknowns)] for rate in factored
    ]
    states = []
    for system in product(*choices):
        with suppress(NotImplementedError):  # Cardano's formula would tell nobody anything
            for solution in sp.solve(system, unknowns, dict=True, simplify=False, cubics=False, quartics=False):
                if len(solution) == len(unknowns):
                    entries = (chart.get(name, name).xreplace(solution) for name in _unknowns(model))
                    states.append(tuple(map(sp.factor, entries)))
    return states


def exists(model: Model, state: State, values: Values) -> bool:
    """Whether it is real, and within the simplices and the ranges. While a value is missing, it may be."""
    entries = [sp.S(substituted(entry, values)) for entry in state]
    if any(entry.free_symbols for entry in entries):
        return True
    size = model.stated.size
    margins = entries[:size]
    for variable, value in zip(model.variables, entries[size:], strict=True):
        if variable.range:
            low, high = (substituted(end, values) for end in variable.range)
            margins += [value - low, high - value]
    return all(ball(entry).is_finite() for entry in entries) and -1 not in map(sign, margins)


def _vanishes(rate: sp.Expr) -> bool:
    return not rate.has(sp.nan, sp.zoo) and sp.expand(sp.numer(sp.together(rate))) == 0
