"""The derived equations as a Python module that needs numpy alone."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import sympy as sp

from mads.compile.program import Program
from mads.compile.source.code import CodePrinter
from mads.models.expressions.parameters import resolve
from mads.models.expressions.parsing import evaluate, symbol
from mads.models.spec.model import Model
from mads.symbolic.derivation import derive
from mads.symbolic.derive import equations

_FLOW = """Integrate in information space, which stays on the simplex:

    from scipy.integrate import solve_ivp
    orbit = solve_ivp(information_form, (0, 100), to_information(x0), rtol=1e-10, atol=1e-10)
    x = to_state(orbit.y[:, -1])
"""
_MAP = "Each form gives the next state: u = information_form(0, u).\n"
_MODULE = '''"""Learning dynamics derived by mads-hopfield. Vectors are flat, in the order of LABELS.

Under a rule that remembers the last rewards, those follow, and last come the VARIABLES. The information form holds in
the interior.

{usage}"""

import math

import numpy as np

TITLE = {title!r}
LABELS = {labels!r}
AGENTS = {slices!r}
VARIABLES = {variables!r}
PARAMETERS = {parameters!r}


def to_information(x):
    return np.concatenate([*(np.log(x[agent]).mean() - np.log(x[agent]) for agent in AGENTS), x[len(LABELS) :]])


def to_state(u):
    weights = [np.exp(np.min(u[agent]) - np.asarray(u[agent])) for agent in AGENTS]
    return np.concatenate([*(each / each.sum() for each in weights), u[len(LABELS) :]])
'''


def python_text(model: Model) -> str:
    """Users' names appear only as string literals."""
    derive(model).check_expandable()
    constants = {name: value for name, value in model.parameters.items() if symbol(name) not in model.moving_symbols}
    defined = resolve(
        {name: value if value is not None and value.free_symbols else None for name, value in constants.items()}
    )
    game = replace(model.stated.mapped(lambda entry: evaluate(entry, defined)), constants=defined).regularised()
    variables, more = list(map(symbol, model.variable_names)), equations.motions(model).xreplace(defined)
    free = {name: value for name, value in model.parameters.items() if value is None or not value.free_symbols}
    lookups = {name: f"p[{name.name!r}]" for name in defined}
    lookups |= {variable: f"v[{number}]" for number, variable in enumerate(variables)}
    program = Program()
    rewards = cache(program.add_shared)

    def named(entries: Sequence[sp.Expr]) -> list[sp.Expr]:
        return rewards(tuple(entries))

    simplex = equations.simplex_form(game, named).col_join(more)
    information = equations.information_form(game, named).col_join(more)
    inputs = [*game.state_symbols, *equations.information_symbols(game), *variables]
    jacobian = equations.in_information_space(game, sp.Matrix(program.add_jacobian(list(information), inputs)))

    def function(name: str, argument: str, entries: sp.Matrix, shape: str = "") -> str:
        needed = program.needed(entries)
        steps = {step: f"s{number}" for number, step in enumerate(step for step in program.steps if step in needed)}
        code = CodePrinter(lookups | steps).doprint
        lines = "".join(f"        {code(entry)},\n" for entry in entries)
        state = ""
        if argument == "u":
            state = "    x = to_state(u)\n"
        elif equations.remembering(game):
            state = "    u = x\n"
        if variables:
            state += f"    v = {argument}[-{len(variables)} :]\n"
        state += "".join(f"    {steps[step]} = {code(program.steps[step])}\n" for step in steps)
        return f"\n\ndef {name}(t, {argument}, p=PARAMETERS):\n{state}    return np.array([\n{lines}    ]){shape}\n"

    head = _MODULE.format(
        usage=_MAP if game.discrete else _FLOW,
        title=model.title,
        labels=list(model.labels[: game.size]),
        variables=list(model.variable_names),
        slices=list(game.slices),
        parameters={name: None if value is None else float(value) for name, value in free.items()},
    )
    return (
        head
        + function("simplex_form", "x", simplex)
        + function("information_form", "u", information)
        + function("information_jacobian", "u", jacobian, ".reshape(len(u), len(u))")
    )
