"""What a diagram shows against its parameter: a probability, a moment of a density, or a variable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from mads.analysis.states.by_agent import observables
from mads.common.arguments import check_choice
from mads.common.documents.figures import label
from mads.common.errors import InputError, suggest
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.present.plots.frames import chance


class Height(NamedTuple):
    """One of the model's `observables`."""

    model: Model
    name: str

    def __call__(self, states: Floats) -> Floats:
        """At flat states [..., entry]."""
        return _observed(self.model, states)[self.name]

    def label(self, axes: Axes, states: Sequence[Floats]) -> None:
        """Name the vertical axis, and give it room for these states."""
        model, low, high = self.model, 0.0, 1.0
        if self.name in model.labels:
            axes.set_ylabel(chance(model, *model.game.place_of(model.labels.index(self.name))))
        else:
            axes.set_ylabel(label(self.name))
            if len(values := np.concatenate([[], *(self(own).ravel() for own in states)])):
                low, high = (values.min(), values.max()) if np.ptp(values) > 1e-9 else (values[0] - 1, values[0] + 1)
        axes.set_ylim(low - 0.03 * (high - low), high + 0.03 * (high - low))


def chosen_height(
    model: Model, paths: Sequence[Floats], show: str | None, agent: str | None, action: str | None
) -> Height:
    """Among those that the arguments allow, the one that moves most along some paths of states."""
    names = list(_observed(model, np.ones(model.game.size)))
    if show is not None:
        check_choice("show", show, names)
        return Height(model, show)
    if agent is not None:
        names = _of_agent(model, names, model.names[model.position(agent)])
    travel = dict.fromkeys(names, 0.0)
    for observed in (_observed(model, path) for path in paths):
        travel = {name: own + float(np.abs(np.diff(observed[name])).sum()) for name, own in travel.items()}
    longest = max(travel.values()) or 1
    name = max(names, key=lambda own: round(travel[own] / longest, 1))  # near ties go to the first
    if action is None:
        return Height(model, name)
    owner = next((own for own in model.agents if name in _of_agent(model, names, own.name)), model.agents[0])
    if (name := f"{owner.name}[{action}]") not in names:
        raise InputError(f"'{owner.name}' has no action '{action}'. {suggest(action, owner.actions)}")
    return Height(model, name)


def _of_agent(model: Model, names: list[str], agent: str) -> list[str]:
    return [name for name in names if name.endswith(f"({agent})") if agent in model.densities] or [
        name for name in names if name.startswith(f"{agent}[")
    ]


@np.errstate(divide="ignore")
def _observed(model: Model, states: Floats) -> dict[str, Floats]:
    return observables(model, model.game.from_linear(states))
