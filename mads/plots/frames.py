"""The pictures in which states are drawn: a square, a triangle and a cube, all on plain two-dimensional axes."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes

from mads.common.figures import FAINT, INK, label
from mads.models.game import Floats
from mads.models.model import Model

_TRIANGLE = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, np.sqrt(3) / 2]])
_CUBE = np.array([[0.92, -0.16], [0.45, 0.33], [0.0, 0.95]])  # where the three unit vectors land


class Frame(Protocol):
    def project(self, states: Floats) -> Floats:
        """Flat states [..., N] as points [..., 2]."""

    def draw(self, axes: Axes) -> None:
        """The outline and its labels."""


class Square:
    """Two agents with two actions each: the probabilities of their first actions."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def project(self, states: Floats) -> Floats:
        return states[..., [0, 2]]

    def states(self, points: Floats) -> Floats:
        x, y = points[..., 0], points[..., 1]
        return np.stack([x, 1 - x, y, 1 - y], axis=-1)

    def draw(self, axes: Axes) -> None:
        axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", xlabel=chance(self.model, 0), ylabel=chance(self.model, 1))
        axes.spines[:].set_visible(True)
        axes.tick_params(pad=5)


class Triangle:
    """One agent with three actions. Each corner is the pure action written beside it."""

    def __init__(self, model: Model, agent: int = 0) -> None:
        self.agent, self.part = model.agents[agent], model.game.slices[agent]

    def project(self, states: Floats) -> Floats:
        return states[..., self.part] @ _TRIANGLE

    def states(self, points: Floats) -> Floats:
        """The agent's own probabilities. Outside the triangle one of them is negative."""
        others = points @ np.linalg.inv(_TRIANGLE[1:])
        return np.concatenate([1 - others.sum(axis=-1, keepdims=True), others], axis=-1)

    def draw(self, axes: Axes) -> None:
        axes.fill(*_TRIANGLE.T, facecolor="none", edgecolor=INK, linewidth=0.7, zorder=3)
        for corner, action, rise in zip(_TRIANGLE, self.agent.actions, (-7, -7, 7), strict=True):
            side = "bottom" if rise > 0 else "top"
            axes.annotate(label(action), tuple(corner), (0, rise), textcoords="offset points", ha="center", va=side)
        axes.text(0.5, -0.11, label(self.agent.name), ha="center", va="top", fontstyle="italic")
        axes.set(xlim=(-0.07, 1.07), ylim=(-0.16, 0.96), aspect="equal")
        axes.set_axis_off()


class Cube:
    """Three agents with two actions each: the probabilities of their first actions, in parallel projection."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def project(self, states: Floats) -> Floats:
        return states[..., [0, 2, 4]] @ _CUBE

    def draw(self, axes: Axes) -> None:
        for ends in combinations(product((0, 1), repeat=3), 2):
            if np.abs(np.subtract(*ends)).sum() == 1:
                hidden = (0, 1, 0) in ends
                axes.plot(
                    *(np.array(ends) @ _CUBE).T,
                    color=FAINT if hidden else INK,
                    linewidth=0.7,
                    zorder=1 + 2 * (not hidden),
                )
        # Each axis is labelled along an edge of the outline.
        for agent, (origin, outward) in enumerate((((0, 0, 0), -1), ((1, 0, 0), -1), ((0, 0, 0), 1))):
            start, along = np.array(origin) @ _CUBE, _CUBE[agent]
            normal = outward * np.array([-along[1], along[0]]) / np.hypot(*along)
            angle = float(np.degrees(np.arctan2(along[1], along[0])))
            for fraction, text, gap in ((0.04, "0", 0.06), (0.96, "1", 0.06), (0.5, chance(self.model, agent), 0.13)):
                x, y = start + fraction * along + gap * normal
                axes.text(x, y, text, ha="center", va="center", rotation=angle * (fraction == 0.5))
        axes.set(xlim=(-0.22, 1.52), ylim=(-0.33, 1.33), aspect="equal")
        axes.set_axis_off()


def frames(model: Model) -> Sequence[Frame]:
    """One frame for the whole state if there is one, else a triangle for each of a few agents with three actions."""
    sizes = model.game.sizes
    if sizes in ((2, 2), (2, 2, 2)):
        return [Square(model) if len(sizes) == 2 else Cube(model)]
    return [Triangle(model, agent) for agent, size in enumerate(sizes) if size == 3] if len(sizes) <= 4 else []


def chance(model: Model, agent: int, action: int = 0) -> str:
    return label(f"P({model.agents[agent].name} plays {model.agents[agent].actions[action]})")


def widest_pair(states: Floats, digits: int) -> tuple[int, int]:
    """The probability that varies most, and the one that adds most to it. Ties to `digits` go to the first."""
    if len(states) < 2:
        return 0, states.shape[1] - 1
    centred = states - states.mean(axis=0)
    first = int(np.argmax(centred.std(axis=0).round(digits)))
    along = centred[:, first] / (np.linalg.norm(centred[:, first]) or 1)
    spreads = (centred - np.outer(along, along @ centred)).std(axis=0).round(digits)
    spreads[first] = -1
    return first, int(np.argmax(spreads))
