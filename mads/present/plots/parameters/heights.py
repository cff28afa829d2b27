"""What a diagram shows against its parameter: a probability, a moment of a density, or a variable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axis import Axis

from mads.analysis.states.by_agent import observables
from mads.common.arguments import check_choice
from mads.common.documents.figures import label
from mads.common.errors import InputError, suggest
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.present.plots.frames import chance, range_around

_NOISE = 1e-9  # of a value; zooming in on less would show rounding errors


class Height(NamedTuple):
    """One of the model's `observables`."""

    model: Model
    name: str

    def __call__(self, states: Floats) -> Floats:
        """At flat states [..., entry]."""
        return observed(self.model, states)[self.name]

    def label(self, axis: Axis, states: Sequence[Floats]) -> None:
        """Name the axis, and give it room for these states."""
        model = self.model
        if self.name in model.labels and self.name not in model.variable_names:
            axis.set_label_text(chance(model, *model.game.place_of(model.labels.index(self.name))))
            low, high = 0.0, 1.0
        else:
            axis.set_label_text(label(self.name))
            values = np.concatenate([[], *(self(path).ravel() for path in states)])
            moves = len(values) and np.ptp(values) > _NOISE * np.abs(values).max()
            low, high = (values.min(), values.max()) if moves else range_around(values)
        margin = 0.03 * (high - low)
        axis.axes.set(**{f"{axis.axis_name}lim": (low - margin, high + margin)})  # type: ignore[attr-defined]


def chosen_height(
    model: Model, paths: Sequence[Floats], show: str | None, agent: str | None, action: str | None
) -> Height:
    """Among those that the arguments allow, the one that moves most along some paths of states."""
    names = list(observed(model, np.ones(model.game.size)))
    if show is not None:
        check_choice("show", show, names)
        return Height(model, show)
    if agent is not None:
        names = _of_agent(model, names, model.names[model.position(agent)])
    travel = dict.fromkeys(names, 0.0)
    for path in paths:
        for name, values in observed(model, path).items():
            if name in travel:
                size = 1 if "[" in name else np.abs(values).max() or 1  # what has units counts relative to its size
                travel[name] += float(np.abs(np.diff(values)).sum() / size)
    longest = max(travel.values()) or 1
    name = max(names, key=lambda quantity: round(travel[quantity] / longest, 1))  # near ties go to the first
    if action is None:
        return Height(model, name)
    owner = next((player for player in model.agents if name in _of_agent(model, names, player.name)), model.agents[0])
    name = f"{owner.name}[{action}]"
    if name not in names:
        raise InputError(f"'{owner.name}' has no action '{action}'. {suggest(action, owner.actions)}")
    return Height(model, name)


def _of_agent(model: Model, names: list[str], agent: str) -> list[str]:
    return [name for name in names if name.endswith(f"({agent})") if agent in model.densities] or [
        name for name in names if name.startswith(f"{agent}[")
    ]


@np.errstate(divide="ignore")
def observed(model: Model, states: Floats) -> dict[str, Floats]:
    return observables(model, model.game.from_linear(states))
