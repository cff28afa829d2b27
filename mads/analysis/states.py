"""States by agent, as results hold them, and the starts of orbits."""

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import sympy as sp

from mads.common.errors import InputError, excerpt
from mads.common.frozen import read_only
from mads.models.game import Floats
from mads.models.model import Model


class ByAgent(Mapping[str, Any]):
    """A read-only array whose last axis is the flat state, looked up by agent's name. `flat` is the whole."""

    def __init__(self, model: Model, flat: np.ndarray) -> None:
        self._model = model
        self.flat = read_only(flat)

    def __getitem__(self, name: str) -> Any:
        try:
            return self.flat[..., self._model.game.slices[self._model.position(name)]]
        except InputError as error:
            raise KeyError(str(error)) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._model.names)

    def __len__(self) -> int:
        return len(self._model.names)

    def __repr__(self) -> str:
        return repr(dict(self))


def state_columns(model: Model, logs: Floats) -> dict[str, Floats]:
    """The rows of log x as a table's columns: each probability as `X[R]`, and each logarithm as `log X[R]`."""
    labels = model.labels
    return dict(zip([*labels, *(f"log {label}" for label in labels)], [*np.exp(logs).T, *logs.T], strict=True))


def seeded(seed: int) -> np.random.Generator:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed = {excerpt(repr(seed))} is out of range. Use a whole number, 0 or more.")
    return np.random.default_rng(seed)


def logarithm(probability: sp.Expr) -> float:
    """The logarithm of an exact probability, also of one below the range of floats."""
    if probability == 0:
        return -math.inf
    value = float(probability)
    if value > 0.5:
        return math.log1p(float(probability - 1))
    return math.log(value) if value > 1e-300 else float(sp.log(probability.evalf(30)))


def log_start(model: Model, seed: int = 0, given: Mapping[str, Sequence[Any]] | None = None) -> Floats:
    """log x at the start: `given` for the agents it names, else the model's own, else seeded and uniformly random."""
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"start = {excerpt(given)} names no agent. Write it as {{'{model.names[0]}': [...]}}.")
    replaced = {model.position(name): start for name, start in (given or {}).items()}
    logs = random_log_states(model, seeded(seed), 1)[0]
    known: dict[Any, list[float]] = {}
    for position, (agent, part) in enumerate(zip(model.agents, model.game.slices, strict=True)):
        key = position if position in replaced else agent.start
        if key is not None:
            if key not in known:
                start = model.exact_start(agent, replaced.get(position)) or ()
                known[key] = [logarithm(entry / sum(start)) for entry in start]
            logs[part] = known[key]
    return logs


def random_log_states(model: Model, generator: np.random.Generator, count: int) -> Floats:
    """log x of states drawn uniformly from the product of the simplices: [count, N]."""
    weights = generator.exponential(size=(count, model.game.size))
    totals = np.add.reduceat(weights, model.game.offsets[:-1], axis=1)
    return np.log(weights / np.repeat(totals, model.game.sizes, axis=1))


def probability_text(log_probability: float) -> str:
    """Four digits of a probability, however small it is."""
    if log_probability == -math.inf:
        return "0"
    if log_probability > math.log(1e-3):
        return f"{math.exp(log_probability):.4f}"
    exponent, fraction = divmod(log_probability / math.log(10), 1)
    mantissa, _, carry = f"{10**fraction:.1e}".partition("e")
    return f"{mantissa}e{int(exponent) + int(carry)}"


def distribution_text(log_probabilities: Floats) -> str:
    return "(" + ", ".join(map(probability_text, log_probabilities)) + ")"
