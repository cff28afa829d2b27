"""Poincare sections."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import sympy as sp

from mads.analysis.attractors.chaos.exponents import default_length
from mads.analysis.orbits.simulation import TOLERANCE, Trajectory, check_time, check_tolerance
from mads.analysis.states.by_agent import ByAgent, observables
from mads.analysis.states.faces import OnFace
from mads.analysis.states.refinement import confirmed
from mads.analysis.states.starts import Start, log_start
from mads.common.errors import InputError, excerpt
from mads.common.frozen import read_only
from mads.common.runtime import progress
from mads.models.expressions.parsing import evaluate, exact, symbol
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.integrate.crossings import crossings
from mads.numeric.integrate.methods import methods_used
from mads.numeric.integrate.orbits import orbit
from mads.numeric.timescale import time_scale, time_scales

MAX_VALUES = 20_000_000
_SAMPLES_PER_TIME_SCALE = 8
_VALUES_AT_ONCE, _FEWEST_SAMPLES = 200_000, 16
_PILOT, _PILOT_SAMPLES = 1000, 1000  # time scales and samples of the orbit from which the default plane is chosen
_NOISE, _NOISE_PROBES = 100, 4  # tolerances; an orbit that rests on the plane crosses it by that error alone
_LOOSEST = 1e-8  # the greatest tolerance that counts as noise


class Plane(NamedTuple):
    """Where `level`, a function of flat states [..., entry], is zero."""

    text: str
    level: Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class PoincareSection(Trajectory):
    """An orbit at the `times` when it rises through the `plane`. `state[name]` is an array [crossing, action]."""

    plane: str
    until: float
    transient: float
    described_in = "mads.present.text.orbits.section"

    def __len__(self) -> int:
        return len(self.times)


@confirmed
def poincare(
    model: ModelLike,
    until: float | None = None,
    transient: float = 0,
    *,
    plane: str | None = None,
    tolerance: float = TOLERANCE,
    start: Start | None = None,
    seed: int = 0,
) -> PoincareSection:
    """Where a flow's orbit crosses a plane, from the time `transient` to `transient + until`.

    model                    a `Model`, or what `load` takes
    until                    by default about 10,000 of the orbit's time scales
    transient                for how long the orbit runs first
    plane                    a linear equation in the probabilities, variables and moments, with any formula in the
                             time t. A crossing counts when its left side overtakes its right. By default the plane
                             holds what varies most in the middle of its range
    tolerance, start, seed   as in `simulate`

    >>> import mads
    >>> section = poincare(mads.load("matching-pennies", alpha=0), until=50, plane="X[H] = 1/2")
    >>> section.state["X"][:, 0].round(9)
    array([0.5, 0.5])
    """
    model = load(model)
    check_tolerance(tolerance)
    if until is not None:
        check_time(model, "until", until)
    check_time(model, "transient", transient)
    if model.game.discrete:
        raise InputError("Sections belong to flows, and this model is a map. `mads simulate` gives its points.")
    return section_from(model, log_start(model, seed, start), until, transient, plane, tolerance, seed)


def section_from(
    model: Model, logs: Floats, until: float | None, transient: float, equation: str | None, tolerance: float, seed: int
) -> PoincareSection:
    """The section of the orbit from log x = `logs`, which may lie on a face."""
    given = None if equation is None else _parse(model, equation)
    face = OnFace(model.evaluated, logs)
    scales = time_scales(face.system, face.u(logs))
    until = default_length(scales) if until is None else until
    times, states, count = [np.empty(0)], [np.empty((0, model.game.size))], 0
    with progress.task("Following the orbit", transient + until) as advanced, methods_used() as used:
        u = orbit(face.system, face.u(logs), np.array([transient]), tolerance, advanced)[0]
        plane = given or _busiest(model, face, u, min(until, _PILOT * scales.fast), tolerance)
        for when, where in _stretches(face, u, plane, until, tolerance, advanced):
            count += len(when)
            if count * model.game.size > MAX_VALUES:
                raise InputError(f"The section has over {MAX_VALUES // model.game.size:,} points. Stop earlier.")
            times.append(transient + when)
            states.append(face.log_state(where))
    found = read_only(np.concatenate(times)), ByAgent(model, np.concatenate(states))
    start, provenance = ByAgent(model, model.game.linear(logs)), model.provenance(seed, integration=tolerance)
    return PoincareSection(model, *found, start, str(used), provenance, plane.text, float(until), float(transient))


def _stretches(
    face: OnFace, u: Floats, plane: Plane, until: float, tolerance: float, advanced: Callable[[float], None]
) -> Iterator[tuple[Floats, Floats]]:
    """The times and states of the crossings, in one stretch of the orbit after another."""
    system = face.system

    def level(states: Floats) -> Floats:
        return plane.level(face.log_state(states))

    def noise_at(state: Floats) -> float:
        """By how much the integration's error can change the level."""
        frame = system.tangent_frame(state)
        directions = np.random.default_rng(0).normal(size=(_NOISE_PROBES, frame.dimension))
        nudged = np.tile(state, (_NOISE_PROBES, 1))
        nudged[:, frame.entries] += _NOISE * min(tolerance, _LOOSEST) * directions
        return float(np.abs(level(nudged) - level(state[None])).max())

    # The orbit may speed up later, so each stretch is sampled by the fastest time scale that has been seen.
    time, scale, at_once = 0.0, np.inf, max(_FEWEST_SAMPLES, _VALUES_AT_ONCE // len(u))
    while time < until:
        scale = min(scale, time_scale(system, u))
        end = min(until, time + at_once * scale / _SAMPLES_PER_TIME_SCALE)
        intervals = max(_FEWEST_SAMPLES, int(np.ceil((end - time) / scale * _SAMPLES_PER_TIME_SCALE)))
        times = np.linspace(time, end, intervals + 1)
        states = orbit(system, u, times - time, tolerance, advanced)
        time, u = end, states[-1]
        yield crossings(system, times, states, level, tolerance, noise_at(u))


def _busiest(model: Model, face: OnFace, u: Floats, span: float, tolerance: float) -> Plane:
    """Through the middle of what varies most in the second half of a span. A variable counts relative to its size."""
    samples = int(np.clip(_VALUES_AT_ONCE // len(u), _FEWEST_SAMPLES, _PILOT_SAMPLES))
    seen = observables(model, face.log_state(orbit(face.system, u, np.linspace(span / 2, span, samples), tolerance)))

    def variation(name: str) -> float:
        size = np.abs(seen[name]).max() if name in model.variable_names else 1.0
        return round(np.ptp(seen[name]) / (size or 1), 9)  # two actions vary alike, and rounding must not choose

    name = max(seen, key=variation)
    low, high = float(seen[name].min()), float(seen[name].max())
    width = max(high - low, 1e-11 * abs(high)) or 1.0
    middle = round((low + high) / 2, int(np.ceil(1 - np.log10(width))))  # to a tenth of the width, or finer
    return Plane(f"{name} = {middle}", lambda logs: observables(model, logs)[name] - middle)


def _parse(model: Model, text: str) -> Plane:
    """Linear in the probabilities, moments and variables. Time may enter by any formula, as in sin(t) = 0."""
    game = model.game
    names = list(observables(model, np.zeros(game.size)))
    place, example = f"The plane '{excerpt(text)}'", f"Write a plane as '{names[0]} = 1/2'."
    # The parser knows no moments, such as mean(X), so each gets a symbol of its own.
    moments, written = {}, text
    for number, name in enumerate(names):
        if name.endswith(")"):
            moments[symbol(f"moment__{number}")] = name
            written = written.replace(name, f"moment__{number}")
    left, equals, right = written.partition("=")
    difference = evaluate(exact(left, place) - (exact(right, place) if equals else 0), model.substitutions)
    stand_ins = {moment: sp.Dummy(real=True) for moment in moments}
    difference = evaluate(model.in_state_symbols(difference.xreplace(stand_ins), place), model.substitutions)
    unknowns = [*game.state_symbols, *stand_ins.values()]
    unknown_names = difference.free_symbols - set(unknowns)
    if unknown_names:
        raise InputError(f"{place} has the unknown name '{min(map(str, unknown_names))}'. {example}")
    clock = game.state_symbols[-1] if game.has_clock else None
    slopes = {unknown: difference.diff(unknown) for unknown in difference.free_symbols - {clock}}
    if not all(slope.is_number and slope.is_real for slope in slopes.values()):
        what = "probabilities and variables" if game.variables or moments else "probabilities"
        raise InputError(f"{place} is not linear in the {what}. {example}")
    weights = np.array([float(slopes.get(unknown, 0)) for unknown in game.state_symbols])
    has_probabilities = any(np.ptp(weights[part]) for part in game.slices[: game.agents])  # each agent's sum to 1
    if not (has_probabilities or difference.has(*unknowns[game.actions :])):
        raise InputError(f"{place} does not depend on the state. {example}")
    used = [index for index, unknown in enumerate(unknowns) if unknown in difference.free_symbols]
    function = sp.lambdify([unknowns[index] for index in used], difference, "numpy", dummify=True, docstring_limit=0)

    def level(logs: Floats) -> Floats:
        seen = observables(model, logs) if moments else {}
        columns = [*np.moveaxis(game.linear(logs), -1, 0), *(seen[name] for name in moments.values())]
        return function(*(columns[index] for index in used))

    return Plane(text.strip() if equals else f"{text.strip()} = 0", level)
