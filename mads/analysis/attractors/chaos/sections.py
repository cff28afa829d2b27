"""Poincare sections."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from mads.analysis.orbits.simulation import TOLERANCE, Trajectory, check_time, check_tolerance
from mads.analysis.states.by_agent import ByAgent, observables
from mads.analysis.states.faces import OnFace
from mads.analysis.states.starts import log_start
from mads.common.errors import InputError, excerpt
from mads.common.frozen import read_only
from mads.common.runtime import progress
from mads.models.expressions.parsing import evaluate, exact, symbol
from mads.models.game.game import Floats
from mads.models.kinds.variables import CLOCK
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.integrate.crossings import crossings
from mads.numeric.integrate.methods import methods_used
from mads.numeric.integrate.orbits import orbit

MAX_VALUES = 20_000_000
_INTERVAL = 0.25  # between samples, in units of the fastest time scale
_VALUES_AT_ONCE = 200_000
_PILOT = 2000  # units of the fastest time scale
_NOISE = 100  # tolerances; an orbit that rests on the plane crosses it by rounding alone


class Plane(NamedTuple):
    """Where `level`, a function of log x [..., entry], is zero. `scale` is the size of its slopes."""

    text: str
    level: Callable[[Floats], Floats]
    scale: float


@dataclass(frozen=True, eq=False)
class PoincareSection(Trajectory):
    """An orbit at the `times` when it rises through the `plane`. `state[name]` is an array [crossing, action]."""

    plane: str
    until: float
    transient: float
    described_in = "mads.present.text.orbits.section"

    def __len__(self) -> int:
        return len(self.times)


def poincare(
    model: ModelLike,
    until: float = 10_000,
    transient: float = 0,
    *,
    plane: str | None = None,
    tolerance: float = TOLERANCE,
    start: Mapping[str, Sequence[Any]] | None = None,
    seed: int = 0,
) -> PoincareSection:
    """Where a flow's orbit crosses a plane, from the time `transient` to `transient + until`.

    `plane` is a linear equation in the probabilities, variables and moments, with any formula in the time t. A crossing
    counts when its left side overtakes its right. By default it holds what varies most in the middle of its range.

    >>> import mads
    >>> section = poincare(mads.load("matching-pennies", alpha=0), until=50, plane="X[H] = 1/2")
    >>> section.state["X"][:, 0].round(9)
    array([0.5, 0.5])
    """
    model = load(model)
    check_tolerance(tolerance)
    check_time(model, "until", until)
    check_time(model, "transient", transient)
    if model.game.discrete:
        raise InputError("Sections belong to flows, and this model is a map. `mads simulate` gives its points.")
    return section_from(model, log_start(model, seed, start), until, transient, plane, tolerance, seed)


def section_from(
    model: Model, logs: Floats, until: float, transient: float, equation: str | None, tolerance: float, seed: int
) -> PoincareSection:
    """The section of the orbit from log x = `logs`, which may lie on a face."""
    given = None if equation is None else _parse(model, equation)
    face = OnFace(model.evaluated, logs)
    times, states = [np.empty(0)], [np.empty((0, model.game.size))]
    with progress.task("Following the orbit", transient + until) as advanced, methods_used() as used:
        u = orbit(face.system, face.u(logs), np.array([transient]), tolerance, advanced)[0]
        plane, count = given or _busiest(model, face, u, until, tolerance), 0
        for when, where in _stretches(face, u, plane, until, tolerance, advanced):
            if (count := count + len(when)) * model.game.size > MAX_VALUES:
                raise InputError(f"The section has over {MAX_VALUES // model.game.size:,} points. Stop earlier.")
            times.append(transient + when)
            states.append(face.log_state(where))
    found = read_only(np.concatenate(times)), ByAgent(model, np.concatenate(states))
    origin, provenance = ByAgent(model, np.exp(logs)), model.provenance(seed, integration=tolerance)
    return PoincareSection(model, *found, origin, str(used), provenance, plane.text, float(until), float(transient))


def _stretches(
    face: OnFace, u: Floats, plane: Plane, until: float, tolerance: float, advanced: Callable[[float], None]
) -> Iterator[tuple[Floats, Floats]]:
    """The times and states of the crossings, in one stretch of the orbit after another."""
    system = face.system

    def level(states: Floats) -> Floats:
        return plane.level(face.log_state(states))

    intervals, at_once = int(np.ceil(until * system.rate / _INTERVAL)), max(16, _VALUES_AT_ONCE // len(u))
    noise = _NOISE * min(tolerance, 1e-8) * plane.scale
    for first in range(0, intervals, at_once):
        last = min(first + at_once, intervals)
        times = np.linspace(until * first / intervals, until * last / intervals, last - first + 1)
        states = orbit(system, u, times - times[0], tolerance, advanced)
        yield crossings(system, times, states, level, tolerance, noise)
        u = states[-1]


def _busiest(model: Model, face: OnFace, u: Floats, until: float, tolerance: float) -> Plane:
    span = min(until, _PILOT / face.system.rate)
    times = np.linspace(span / 2, span, int(np.clip(_VALUES_AT_ONCE // len(u), 16, 1000)))
    seen = observables(model, face.log_state(orbit(face.system, u, times, tolerance)))
    name = max(seen, key=lambda own: np.ptp(seen[own]).round(9))
    low, high = seen[name].min(), seen[name].max()
    digits = int(np.clip(1 - np.log10(high - low + 1e-300), 2, 12))
    middle = round(float(low + high) / 2, digits)
    return Plane(f"{name} = {middle}", lambda logs: observables(model, logs)[name] - middle, 1.0)


def _parse(model: Model, text: str) -> Plane:
    """Linear in the probabilities, moments and variables. Time may enter by any formula, as in sin(t) = 0."""
    names = list(observables(model, np.log(np.array(model.game.uniform_play, dtype=float))))
    place, example = f"The plane '{excerpt(text)}'", f"Write a plane as '{names[0]} = 1/2'."
    moments = {name: symbol(f"moment__{number}") for number, name in enumerate(names) if name.endswith(")")}
    left, equals, right = reduce(lambda own, name: own.replace(name, moments[name].name), moments, text).partition("=")
    difference = evaluate(exact(left, place) - (exact(right, place) if equals else 0), model.substitutions)
    own = {symbol(name): name for name in model.variable_names} | {value: name for name, value in moments.items()}
    own |= {symbol(CLOCK): CLOCK} if model.depends_on_time else {}
    stand_ins = {name: sp.Dummy(real=True) for name in own}
    difference = evaluate(model.in_state_symbols(difference.xreplace(stand_ins), place), model.substitutions)
    sources = {stand_ins[name]: own[name] for name in own}
    positions = {entry: position for position, entry in enumerate(model.game.state_symbols)}
    if unknown := difference.free_symbols - positions.keys() - sources.keys():
        raise InputError(f"{place} has the unknown name '{min(map(str, unknown))}'. {example}")
    entries = sorted(difference.free_symbols, key=str)
    is_time = [model.depends_on_time and sources.get(entry) == CLOCK for entry in entries]
    slopes = {entry: difference.diff(entry) for entry, timed in zip(entries, is_time, strict=True) if not timed}
    if not all(slope.is_number and slope.is_real for slope in slopes.values()):
        raise InputError(f"{place} is not linear in the probabilities{' and variables' * bool(own)}. {example}")
    weights = np.array([float(slopes.get(entry, 0)) for entry in positions])
    if not (sources.keys() & entries or any(np.ptp(weights[part]) for part in model.game.slices)):
        raise InputError(f"{place} does not depend on the state. {example}")
    function = sp.lambdify(entries, difference, "numpy", dummify=True, docstring_limit=0)

    def level(logs: Floats) -> Floats:
        x, seen = np.exp(logs), observables(model, logs) if own else {}
        seen |= {CLOCK: logs[..., -2] - logs[..., -1]} if model.depends_on_time else {}
        return function(*(seen[sources[entry]] if entry in sources else x[..., positions[entry]] for entry in entries))

    return Plane(text.strip() + " = 0" * (not equals), level, max(map(abs, map(float, slopes.values())), default=1))
