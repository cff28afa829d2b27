"""Where orbits start, as flat states: log x for each action, and the value of each variable."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import sympy as sp

from mads.common.errors import InputError, excerpt, suggest
from mads.models.expressions.constants import to_float
from mads.models.expressions.parameters import value_of
from mads.models.expressions.parsing import exact
from mads.models.expressions.payoff_functions import OWN
from mads.models.game.game import Floats
from mads.models.game.variables import VariableBlock
from mads.models.spec.checks import check_in_range
from mads.models.spec.model import Model

# By name: an agent's probabilities, a density's formula, or a variable's value. Any number may be a formula's text.
Start: TypeAlias = Mapping[str, Any]


def seeded(seed: int) -> np.random.Generator:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed = {excerpt(repr(seed))} is out of range. Use a whole number, 0 or more.")
    return np.random.default_rng(seed)


def has_random_starts(model: Model) -> bool:
    """Whether random starts differ at all. A variable without a range always begins at its start."""
    return any(len(agent.actions) > 1 for agent in model.agents) or any(variable.range for variable in model.variables)


def logarithm(probability: sp.Expr) -> float:
    """The logarithm of an exact probability, also of one below the range of floats."""
    if probability == 0:
        return -math.inf
    value = float(probability)
    if value > 0.5:
        return math.log1p(float(probability - 1))
    return math.log(value) if value > 1e-300 else float(sp.log(probability.evalf(30)))


def log_start(model: Model, seed: int = 0, given: Start | None = None) -> Floats:
    """log x at the start: `given` for the agents and variables it names, else the model's, else at random."""
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"start = {excerpt(given)} names no agent. Write it as {{'X': [0.5, 0.5]}}.")
    given, game = given or {}, model.game
    for name in given.keys() - {*model.names, *model.variable_names}:
        names = [*model.names, *model.variable_names]
        kinds = "agent or variable" if model.variables else "agent"
        raise InputError(f"The model has no {kinds} '{name}'. {suggest(str(name), names)}")
    logs, known, generator = np.full(game.size, np.nan), dict[Any, Any](), seeded(seed)
    for agent, part in zip(model.agents, game.slices, strict=False):
        if agent.domain:
            density = given.get(agent.name, agent.domain.start)
            if density is not None:
                logs[part] = _density(model, agent.name, density)
        elif agent.name in given or agent.start is not None:
            key = agent.name if agent.name in given else agent.start  # many agents may share one start
            if key not in known:
                start = model.exact_start(agent, given.get(agent.name)) or ()
                total = sum(start)
                known[key] = [logarithm(entry / total) for entry in start]
            logs[part] = known[key]
    for block, part in zip(model.variable_blocks, game.slices[game.agents :], strict=True):
        start = given.get(block.name, block.start)
        if start is not None:
            logs[part] = _variable(model, block, start)
    is_open = np.isnan(logs)
    if is_open.any():
        logs[is_open] = random_log_states(model, generator, 1)[0, is_open]
    return logs


def random_log_states(model: Model, generator: np.random.Generator, count: int) -> Floats:
    """log x of random states [count, N]: uniform on each simplex and in each variable's range.

    Densities are smooth, and the same however they are held. A variable without a range stays at its start.
    """
    game = model.game
    sizes = [
        model.densities[name].random_numbers if name in model.densities else size
        for name, size in zip(model.names, game.sizes, strict=False)
    ]
    weights = generator.exponential(size=(count, sum(sizes)))
    shares = iter(generator.random((len(game.variables), count)))
    if model.densities:
        blocks = np.split(weights, np.cumsum(sizes)[:-1], axis=1)
        for name, density in model.densities.items():
            blocks[model.position(name)] = np.exp(density.from_random_numbers(blocks[model.position(name)]))
        weights = np.hstack(blocks)
    logs = np.empty((count, game.size))
    if game.agents:
        totals = np.add.reduceat(weights, game.offsets[: game.agents], axis=1)
        logs[:, : game.actions] = np.log(weights / np.repeat(totals, game.sizes[: game.agents], axis=1))
    for block, part in zip(model.variable_blocks, game.slices[game.agents :], strict=True):
        if block.range is None:
            logs[:, part] = _variable(model, block, block.start)
        else:
            low, high = (_variable(model, block, end) for end in block.range)
            logs[:, part] = low + (high - low) * next(shares)[:, None]
    return logs


def _variable(model: Model, block: VariableBlock, start: Any) -> float:
    place = f"Variable '{block.name}', start"
    start = exact(start[0] if isinstance(start, list | tuple) and len(start) == 1 else start, place)
    block = block._replace(start=start).mapped(lambda entry: value_of(entry, model.substitutions, place))
    assert block.start is not None
    for name in sp.Tuple(block.start, *block.range or ()).free_symbols:
        raise InputError(f"{place}: '{name}' has no value. Use numbers, or parameters that have values.")
    check_in_range(block)
    return to_float(block.start)


def _density(model: Model, name: str, given: Any) -> Floats:
    density, place = model.densities[name], f"Agent '{name}', start"
    if isinstance(given, list | tuple | np.ndarray) and len(given) == len(model.actions_of(name)):  # a row of a state
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log([to_float(exact(entry, place)) for entry in given])
    else:
        is_split = isinstance(given, list | tuple) and all(isinstance(part, str) for part in given)  # at its commas
        formula = value_of(exact(",".join(given) if is_split else given, place), model.substitutions, place)
        for unknown in formula.free_symbols - {OWN}:
            raise InputError(f"{place}: '{unknown}' has no value. Give a formula in own, such as \"exp(-own^2)\".")
        logs = density.from_formula(formula)
    if not np.isfinite(logs.max()):
        raise InputError(f"{place}: a density is finite, never negative, and not 0 everywhere. Change the formula.")
    return logs - np.logaddexp.reduce(logs)
