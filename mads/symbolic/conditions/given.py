"""The conditions at a state that is given, for equations that are not solved: with memory loss they hold logarithms."""

from collections.abc import Iterator
from functools import lru_cache

import sympy as sp

from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import substituted
from mads.models.expressions.parsing import symbol
from mads.models.spec.model import Model
from mads.rules import language
from mads.rules.time import FLOW, Time
from mads.symbolic.conditions.logic.space import Space
from mads.symbolic.conditions.parameters import parameters_of
from mads.symbolic.conditions.point import PointConditions, judged
from mads.symbolic.conditions.spectrum import Factor
from mads.symbolic.derive import equations
from mads.symbolic.derive.domain import is_defined_at
from mads.symbolic.derive.generality import cases
from mads.symbolic.derive.hurwitz import Inequality, stability_inequalities
from mads.symbolic.derive.linearisation import (
    EIGENVALUE,
    Linearisation,
    State,
    Values,
    from_jacobian,
    is_on_a_kink,
    linearise,
)


@lru_cache(maxsize=32)  # a report prints the conditions, and then checks them
def conditions_at(model: Model, state: State, parameter: str | None = None) -> PointConditions | None:
    """None unless the flat state is a fixed point with a linearisation, whatever `parameter` is.

    Thresholds are in `parameter`, by default the first of the rates and the others that the conditions hold. They are
    mostly ratios of rates, so a rate that is not stated stays a symbol, unless it is 0.
    """
    general = model.with_parameters(**{parameter: None}) if parameter else model
    linear = _linearise_with_variables(general, state) if model.variables else linearise(general, state)
    if linear is None:
        return None
    kept = [name for name in model.default_rates if model.values[name] != 0]
    space = Space(parameters_of(model, [*kept, *filter(None, [parameter])]))
    # A face can attract only at alpha = 0, so the conditions there are for the model's own alpha.
    rates = {name for rate in linear.across_faces for case in rate.atoms(sp.Eq) for name in case.free_symbols}
    values = {name: model.substitutions[name] for name in rates if model.substitutions[name].is_number}
    fixed = tuple(sorted({*linear.fixed, *values, *space.parameters.fixed}, key=str))
    point = PointConditions(linear.state, fixed=fixed, parameter=parameter)
    factors = list(_factors(linear, {**space.parameters.meanings, **values}, model.stated.time))
    if linear.factors is None or None in factors:
        return point
    found = judged(point, list(filter(None, factors)), model, space, parameter)
    names = sorted(name.name for name in sp.Tuple(*found.requirements).free_symbols)
    return found if found.parameter or not names else judged(point, list(filter(None, factors)), model, space, names[0])


def _factors(linear: Linearisation, values: Values, time: Time) -> Iterator[Factor | None]:
    """None stands for one whose test is too long."""
    for polynomial, count in linear.factors or ():
        factor = bounded(_factor, polynomial.xreplace(values), time)
        yield factor and factor._replace(multiplicity=count)
    for eigenvalue in linear.across_faces:
        growth = time.exponent_of_value(eigenvalue.xreplace(values))
        if growth.has(sp.Piecewise):  # the memory loss has no value, and so is positive
            growth = time.exponent_of_value(eigenvalue.args[-1].expr)
        # A multiplier of 0 has the logarithm zoo.
        if growth.has(sp.oo, -sp.oo, sp.zoo):
            is_attracting = growth.has(-sp.oo, sp.zoo)
            test = Inequality(sp.S(1 if is_attracting else -1), None)
            yield Factor((sp.S.One, test.expression * sp.oo), (test,), is_exponent=time.discrete)
        else:
            yield _factor(EIGENVALUE - growth, FLOW)._replace(is_exponent=time.discrete)


def _factor(polynomial: sp.Expr, time: Time) -> Factor:
    terms = sp.Poly(polynomial, EIGENVALUE).all_coeffs()
    tests = tuple(Inequality(sp.factor(test), kind) for test, kind in stability_inequalities(terms, time))
    discriminant = sp.factor(terms[1] ** 2 / 4 - terms[2]) if len(terms) == 3 else None
    return Factor(tuple(map(sp.factor, terms)), tests, discriminant=discriminant)


def _linearise_with_variables(model: Model, state: State) -> Linearisation | None:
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
    slopes = equations.slopes_of(field, _unknowns(model)).applyfunc(lambda slope: substituted(slope, point))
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


def _vanishes(rate: sp.Expr) -> bool:
    return not rate.has(sp.nan, sp.zoo) and sp.expand(sp.numer(sp.together(rate))) == 0
