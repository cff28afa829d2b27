"""A model's state as the page knows it: its blocks, the starts of orbits, and what stands on the axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mads.analysis.states.by_agent import variable_values
from mads.analysis.states.starts import log_start
from mads.common.errors import InputError, excerpt, suggest
from mads.models.expressions.constants import to_float
from mads.models.game.game import Floats, Game
from mads.models.spec.model import Model
from mads.symbolic.derive.equations import memory_slices

_MOST_TRIANGLES = 4
_GRAINS = 1000  # a random start is rounded, so that the command that repeats it is short


def layout(model: Model, game: Game) -> dict[str, Any]:
    """The blocks of the coordinates, and their dimension."""
    names: list[dict[str, Any]] = [{"name": agent.name, "actions": agent.actions} for agent in model.agents]
    names += [
        {"name": own.name, "variable": True, "clock": own.is_clock, "range": own.range and [*map(to_float, own.range)]}
        for own in game.variables
    ]
    blocks = [
        own | {"first": first, "size": size, "logarithmic": learner.dynamics.is_logarithmic}
        for own, first, size, learner in zip(names, game.offsets, game.sizes, game.learners, strict=False)
    ]
    memories = [{"first": part.start, "size": part.stop - part.start} for part in memory_slices(game).values()]
    return {
        "blocks": blocks,
        "memories": memories,
        "size": game.size,
        "dimension": game.dimension + sum(own["size"] - 1 for own in memories),
        "shownDimension": game.dimension - game.has_clock,
        "discrete": game.discrete,
        "clock": game.has_clock,
    }


def values_at(model: Model, logs: Floats) -> Floats:
    """What the page draws for log x [..., entry]: probabilities, and each variable in its block's first entry."""
    values = np.exp(logs)
    values[..., model.offsets[-1] :] = 0
    for number, own in enumerate(variable_values(model, logs).values()):
        values[..., model.offsets[-1] + 2 * number] = own
    return values


def start_values(model: Model, seed: int, given: Mapping[str, Any] | None) -> list[float]:
    values = values_at(model, log_start(model, seed, given))
    for agent, part in zip(model.agents, model.game.slices, strict=False):
        if agent.start is None and agent.name not in (given or {}):
            grains = 1 + np.floor(values[part] * (_GRAINS - len(values[part])))
            grains[grains.argmax()] += _GRAINS - grains.sum()
            values[part] = grains / _GRAINS
    return [float(f"{own:.13g}") for own in values]  # without the rounding of logarithms


def default_axes(model: Model) -> list[str]:
    """The whole state if it fits into a square, a triangle or a cube, and otherwise a projection."""
    sizes = [len(agent.actions) for agent in model.agents]
    triangles = [agent.name for agent in model.agents if len(agent.actions) == 3]
    independent = [
        f"{agent.name}[{agent.actions[action]}]"
        for action in range(max(sizes) - 1)
        for agent in model.agents
        if action < len(agent.actions) - 1
    ]
    if triangles and set(sizes) <= {1, 3} and not model.variables:
        return triangles if len(triangles) <= _MOST_TRIANGLES else triangles[:3]
    if len(whole := [*independent, *model.variable_names]) <= 3:
        return whole
    return [independent[0], model.variable_names[0]] if independent and model.variables else whole[:2]


def checked_axes(model: Model, axes: Sequence[str]) -> list[str]:
    axes = [axes] if isinstance(axes, str) else list(axes)
    choosing = [agent for agent in model.agents if len(agent.actions) > 1]
    quantities = [*(f"{own.name}[{action}]" for own in choosing for action in own.actions), *model.variable_names]
    triangles = [agent.name for agent in model.agents if len(agent.actions) == 3]
    for name in axes:
        if name not in (*quantities, *triangles):
            raise InputError(
                f"The axis '{excerpt(name)}' is no probability, variable or agent with three actions. "
                f"{suggest(str(name), [*triangles, *quantities])}"
            )
    dimension = model.game.dimension - model.game.has_clock
    are_triangles = set(axes) <= set(triangles) and len(axes) <= _MOST_TRIANGLES
    are_quantities = set(axes) <= set(quantities) and min(2, dimension) <= len(axes) <= min(3, dimension)
    if len(set(axes)) < len(axes) or not (are_triangles or are_quantities):
        counts = ("one", "two", "two or three")[min(3, dimension) - 1]
        raise InputError(
            f"The axes {excerpt(', '.join(axes))} make no picture. Name {counts} of the probabilities and variables, "
            f"such as {quantities[0]}{', or up to four agents with three actions' * bool(triangles)}, each once."
        )
    return axes or default_axes(model)
