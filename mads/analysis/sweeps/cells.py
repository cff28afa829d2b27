"""From a cell's values to the model, start and options that they stand for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from mads.analysis.states.by_agent import ByAgent, variable_values
from mads.analysis.states.starts import Start, log_start, random_log_states
from mads.analysis.sweeps.lanes import Lanes
from mads.analysis.sweeps.quantities import ANALYSES
from mads.common.errors import ComputationError, InputError
from mads.common.sweeps.job import Quantities
from mads.models.spec.model import Model


@dataclass(frozen=True)
class Cells:
    """`model` is a function of the `varied` values if more than parameters vary, such as a size.

    `varied` names the axes that are parameters or sizes. These go before any option of the same name.
    """

    model: Model | Callable[..., Model]
    varied: tuple[str, ...]
    analysis: str
    options: Mapping[str, Any]
    start: Start
    seed: int

    def __call__(self, cell: dict[str, Any]) -> Quantities:
        values = {name: cell.pop(name) for name in self.varied}
        model = self.model.with_parameters(**values) if isinstance(self.model, Model) else self.model(**values)
        options = {name: cell.pop(name, value) for name, value in self.options.items()}
        return ANALYSES[self.analysis].record(model, *self._start(model, cell), **options)

    def together(self, cells: Sequence[dict[str, Any]]) -> Sequence[Quantities | None]:
        """As `Job` describes."""
        model, axes = self.model, cells[0].keys()
        if self.analysis != "lyapunov" or not isinstance(model, Model) or model.densities:
            return []
        if not set(self.varied) <= model.parameters.keys() or (axes - set(self.varied)) & self.options.keys():
            return []
        try:
            lanes = Lanes(model, {name: np.array([cell[name] for cell in cells]) for name in self.varied})
            if not lanes.apply:
                return []
            rests = [tuple(item for item in cell.items() if item[0] not in self.varied) for cell in cells]
            starts = {rest: self._start(lanes.first, dict(rest)) for rest in set(rests)}
            logs = {rest: log_start(lanes.first, seed, start) for rest, (start, seed) in starts.items()}
            seeds = [starts[rest][1] for rest in rests]
            return lanes.exponents(np.array([logs[rest] for rest in rests]), seeds, **self.options)
        except (InputError, ComputationError):  # a faulty cell is found by halving, and then says why by itself
            if len(cells) == 1:
                return [None]
            halves = cells[: len(cells) // 2], cells[len(cells) // 2 :]
            return [found for half in halves for found in self.together(half) or [None] * len(half)]

    def _start(self, model: Model, cell: dict[str, Any]) -> tuple[Start, int]:
        """And the seed, from a cell without its parameters and options."""
        seed, start = cell.pop("seed", self.seed), dict(self.start)
        if "start" in cell:
            start = _random_start(model, cell.pop("start")) | start
        start |= {name: cell.pop(name) for name in model.variable_names if name in cell}
        if cell:  # what is left are probabilities
            start |= _with_probabilities(model, model.game.linear(log_start(model, seed, start)), cell)
        return start, seed


def _random_start(model: Model, number: int) -> dict[str, Any]:
    logs = random_log_states(model, np.random.default_rng(number), 1)[0]
    values = {name: float(value) for name, value in variable_values(model, logs).items()}
    return {name: x.tolist() for name, x in ByAgent(model, model.game.linear(logs)).items()} | values


def _with_probabilities(model: Model, x: np.ndarray, chosen: Mapping[str, float]) -> dict[str, list[float]]:
    """The starts of the agents that `chosen` names. Their other actions share the rest in their former proportions."""
    labels, starts = model.labels, {}
    absent = chosen.keys() - labels
    if absent:
        raise InputError(f"At this size the model has no action {min(absent)}.")
    for name, part in zip(model.names, model.game.slices, strict=False):
        given = {action: chosen[label] for action, label in enumerate(labels[part]) if label in chosen}
        if not given:
            continue
        rest = 1 - sum(Fraction(str(value)) for value in given.values())
        if rest < 0:
            raise InputError(f"The starting probabilities of '{name}' exceed 1 in sum.")
        free = np.array([action not in given for action in range(part.stop - part.start)])
        shares = x[part] * free if x[part][free].any() else free.astype(float)
        shares *= float(rest) / (shares.sum() or 1)
        starts[name] = [given.get(action, share) for action, share in enumerate(shares.tolist())]
    return starts
