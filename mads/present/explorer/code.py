"""The page's JavaScript: the model's own, printed from the program that the kernels run, and the fixed scripts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import chain
from pathlib import Path

import sympy as sp

from mads.compile.binding import formula_parameters, kernel_numbers
from mads.compile.program import Program, logarithm_of, slot
from mads.compile.shape import Shape
from mads.compile.source.javascript import JavaScriptPrinter, function_text
from mads.models.expressions.constants import substituted
from mads.models.game.game import Game
from mads.models.game.learners import depends_on_state
from mads.present.explorer.sliders import Limit
from mads.symbolic.derive.equations import information_symbols

_IMPORT = re.compile(r'^import \{[^}]*\} from "[\w./]*/(\w+)\.js";\n', re.MULTILINE)


def model_code(game: Game, parameters: Sequence[sp.Symbol], limits: Sequence[Limit]) -> str:
    """What the scripts import from `model.js`, apart from the data. `parameters` are still symbols in the game."""
    numbers, u, program = list(chain.from_iterable(kernel_numbers(game))), information_symbols(game), Program()
    # A variable comes in as its value, and goes out as its growth. The page puts in the factors of its ends.
    growing = replace(game, variables=tuple(variable._replace(ends=()) for variable in game.variables))
    outputs = Shape.of(growing)._replace(parameters=tuple(formula_parameters(game))).add_field(program, u)
    inputs = {entry: f"u[{index}]" for index, entry in enumerate(u)} | {slot(k): f"p[{k}]" for k in range(len(numbers))}
    for index, probability in enumerate(game.state_symbols[: game.actions]):
        inputs |= {probability: f"x[{index}]", logarithm_of(probability): f"logx[{index}]"}
    # A memory loss that depends on the state is taken to be positive.
    losses = game.by_agent(lambda learner: sp.nan if depends_on_state(learner.memory_loss) else learner.memory_loss)
    printer = JavaScriptPrinter({name: f"parameters[{number}]" for number, name in enumerate(parameters)})
    bound = {"numbers": numbers, "losses": losses, "limited": [limit.value for limit in limits]}
    entries = "".join(f"    {name}: {printer.listed(values)},\n" for name, values in bound.items())
    ends = ([substituted(end, game.constants) for end in variable.ends] for variable in game.variables)
    entries += f"    ends: [{', '.join(map(printer.listed, ends))}],\n"
    field = function_text("printedField(u, x, logx, p, out)", inputs, program.steps, outputs)
    return f"function bind(parameters) {{\n  return {{\n{entries}  }};\n}}\n\n{field}"


def scripts() -> str:
    """The modules as one, each after those that it imports. A page on disk cannot import, so they share one scope."""
    paths = sorted((Path(__file__).parent / "scripts").rglob("*.js"))
    sources = {path.stem: path.read_text("utf-8") for path in paths}
    order = TopologicalSorter({name: _IMPORT.findall(source) for name, source in sources.items()}).static_order()
    whole = "\n".join(_IMPORT.sub("", sources[name]) for name in order if name != "model")
    return re.sub(r"^export ", "", whole, flags=re.MULTILINE)
