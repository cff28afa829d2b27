"""Checks of the equations as a whole: Jacobians, the two forms, conserved quantities and volume."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import sympy as sp
from scipy.integrate import simpson

from mads.analysis.checks import independent, orbits
from mads.analysis.checks.check import MAX_SIZE, TIGHT, Check, Outcome, Skipped
from mads.analysis.states.starts import log_start, random_log_states
from mads.common.errors import ComputationError
from mads.common.runtime.budget import bounded
from mads.models.game.game import Floats
from mads.models.game.learners import Learner
from mads.models.spec.model import Model
from mads.numeric.integrate.orbits import orbit
from mads.numeric.system import System
from mads.numeric.timescale import fastest_rates, time_scale
from mads.symbolic.derivation import Derivation
from mads.symbolic.derive import equations

_STEP = 1e-6  # of central differences in u, whose error is then about 1e-10 of the terms
_BOX = 1e-4  # the side of the box of starts whose volume is followed
_RANDOM_SHARE = 0.2  # of the start of a measurement
_SHORT, _LONG = 5, 100  # time scales for which orbits are compared, and conserved quantities followed
_MOST_INVARIANTS = 4


def checks(derivation: Derivation, seed: int) -> Iterator[Outcome]:
    model = derivation.model
    system, logs = System(model.evaluated).in_values, interior_start(model, seed)
    if not np.isfinite(system.field(system.coordinates(logs))).all():
        yield Skipped("The equations as a whole", "They have no finite value at the state that was drawn for the test.")
        return
    yield _computed_jacobian(system, logs)
    yield _two_forms(model, system, logs)
    if not system.discrete:
        yield from _printed_jacobian(model, system, logs)
        yield from _invariants(derivation, logs)
        yield volume(system, logs)
        yield from _role_correlation(model, system, logs)


def interior_start(model: Model, seed: int) -> Floats:
    """The model's start, with the strategies moved part of the way to random ones, and so off any face or symmetry."""
    logs, actions = log_start(model, seed), slice(model.game.actions)
    random = random_log_states(model, np.random.default_rng(seed + 1), 1)[0]
    logs[actions] = np.logaddexp(logs[actions] + np.log1p(-_RANDOM_SHARE), random[actions] + np.log(_RANDOM_SHARE))
    return logs


def _differences(function: Callable[[Floats], Floats], at: Floats, steps: Floats) -> Floats:
    return np.array([function(at + nudge) - function(at - nudge) for nudge in np.diag(steps)]).T / (2 * steps)


def _against_differences(
    name: str, derived: Floats, differences: Callable[[float], Floats], size: float, tolerance: float
) -> Outcome:
    """`differences` takes a factor for its steps. Those of two factors agree unless a kink or a pole is near."""
    fine, coarse = differences(1), differences(2)
    size = max(size, float(np.abs(fine).max(initial=0)))
    extrapolated = (4 * fine - coarse) / 3  # Richardson's step, for formulas that bend sharply
    method = "The largest gap between the derived Jacobian and central differences, relative to the fastest rate."
    check = Check(name, 0, float(np.abs(derived - extrapolated).max(initial=0) / size), tolerance, method)
    if check.passed or np.abs(fine - coarse).max(initial=0) < check.measured * size / 10:
        return check
    return Skipped(name, "The equations are not smooth enough for differences at the state that was drawn.")


def _computed_jacobian(system: System, logs: Floats) -> Outcome:
    name = "Jacobian in log-probabilities" if system.logarithmic[0] else "Jacobian as it is computed"
    if system.game.size > MAX_SIZE:
        return Skipped(name, f"The model has more than {MAX_SIZE} actions.")
    u = system.coordinates(logs)

    def differences(factor: float) -> Floats:
        return _differences(system.field, u, np.full(system.size, factor * _STEP))

    return _against_differences(name, system.jacobian(u), differences, system.rate, 1e-7)


def _printed_jacobian(model: Model, system: System, logs: Floats) -> Iterator[Outcome]:
    name, game = "Jacobian in probabilities", system.game
    if not (independent.is_small(game) and game.dimension):
        return
    functions = bounded(_printed_functions, model, seconds=2)
    if functions is None:
        yield Skipped(name, "It takes too long to write out.")
        return
    field, jacobian = functions
    state: np.ndarray = game.linear(logs).astype(np.longdouble)
    units = np.append(np.ones(game.actions), system.variables.units)
    in_units: np.ndarray = units / units[:, None]
    steps: np.ndarray = 1e-6 * np.append(np.sqrt(state[: game.actions]), units[game.actions :])
    steps[: game.actions] = np.minimum(steps[: game.actions], state[: game.actions] / 1000)

    def differences(factor: float) -> Floats:
        return in_units * _differences(lambda at: np.array(field(at), np.longdouble), state, factor * steps)

    with np.errstate(all="ignore"):
        derived: np.ndarray = np.array(jacobian(state), np.longdouble).reshape(game.size, -1) * in_units
        yield _against_differences(name, derived, differences, system.rate, 1e-6)


def _printed_functions(model: Model) -> tuple[Callable[..., Floats], Callable[..., Floats]]:
    state, sides = independent.printed_sides(model)
    # A parameter may be defined by a variable, and then has a slope.
    moving = {name: value for name, value in model.substitutions.items() if name in model.moving_symbols}
    game = independent.stated_game(model)
    motions = sp.Matrix(len(state) - game.size, 1, sides[game.size :])
    if moving:
        jacobian = equations.slopes_of(sp.Matrix(sides).xreplace(moving), state)
    else:
        jacobian = equations.jacobian(game, "simplex", motions, state[game.size :])
    return independent.numpy_function([state], sides, model), independent.numpy_function([state], list(jacobian), model)


def _two_forms(model: Model, system: System, logs: Floats) -> Outcome:
    """From a state off every face, so that each term of the equations takes part."""
    name, u = "Orbit as printed and as computed", system.coordinates(logs)
    times = system.time.distinct(np.linspace(0, _SHORT * time_scale(system, u), 11))
    try:
        computed = system.log_state(orbit(system, u, times, TIGHT))
        if independent.is_small(system.game):
            return orbits.from_the_start(name, independent.equations_of(model), times, computed)[0]
        times = np.array([system.time.one_step(1 / system.rate)])  # too short for chaos to part them
        computed, plain = system.log_state(orbit(system, u, times, TIGHT)), _in_probabilities(system)
        direct = plain.log_state(orbit(plain, plain.coordinates(logs), times, TIGHT))
    except ComputationError as error:
        return Skipped(name, str(error))
    method = "The largest difference in a probability, between the rule as it is stated and the form that is computed."
    gaps = np.abs(system.game.linear(direct) - system.game.linear(computed))[:, : system.game.actions]
    return Check(name, 0, float(gaps.max(initial=0)), 1e-7, method)


def _in_probabilities(system: System) -> System:
    def stated(learner: Learner) -> Learner:
        return Learner(replace(learner.dynamics, in_probabilities=True), learner.rates)

    return System.for_solvers(replace(system.game, learners=tuple(system.game.by_agent(stated))))


def _invariants(derivation: Derivation, logs: Floats) -> Iterator[Outcome]:
    model, found = derivation.model, derivation.invariants.weights
    if not found:
        return

    def without_memory_loss(learner: Learner) -> Learner:
        return Learner(learner.dynamics.without(frozenset(learner.dynamics.memory_loss.free_symbols)), learner.rates)

    system = System(replace(model.evaluated, learners=tuple(model.evaluated.by_agent(without_memory_loss))))
    if system.memory_loss.any():
        return
    u = system.coordinates(logs)
    times = np.linspace(0, _LONG * time_scale(system, u), 101)
    path = system.log_state(orbit(system, u, times, TIGHT))
    for number, exact in enumerate(found[:_MOST_INVARIANTS], 1):
        weights = np.array([float(weight.xreplace(model.substitutions)) for weight in exact])
        values, terms = path @ weights, float((np.abs(path) @ np.abs(weights)).max())
        if not terms:  # its weights vanish at these parameters
            continue
        method = f"Its value at the start, against its furthest value up to t = {times[-1]:.3g}, with alpha = 0."
        name = f"K{number if len(found) > 1 else ''}, conserved without memory loss"
        yield Check(name, values[0], values[np.abs(values - values[0]).argmax()], 1e-8 * terms, method)


def volume(system: System, logs: Floats) -> Outcome:
    """Liouville's formula: a box of starts grows at the rate of the divergence."""
    name, game, frame = "Divergence of the flow", system.game, system.directions
    if game.size > MAX_SIZE or not frame.dimension:
        return Skipped(name, f"It is measured for 1 to {MAX_SIZE} dimensions.")
    start = system.coordinates(logs)
    rate = max(system.rate, float(fastest_rates(system, start)))
    is_rough = game.has_formulas or system.has_kinks
    times = np.linspace(0, 1 / rate, 2001 if is_rough else 41)

    def growth(side: float) -> float:
        def moved(offset: Floats) -> Floats:
            return frame(orbit(system, start + offset @ frame.basis, times[-1:], TIGHT)[0])

        stretch = _differences(moved, np.zeros(frame.dimension), np.full(frame.dimension, side))
        return float(np.linalg.slogdet(stretch)[1] / times[-1])

    try:
        if system.divergence is None:
            traces = [frame.matrix(system.jacobian(u)).trace() for u in orbit(system, start, times, TIGHT)]
            predicted, source = float(simpson(traces, x=times)) / times[-1], "the mean trace of the derived Jacobian"
        else:
            predicted, source = system.divergence, "minus the sum of alpha (n - 1)"
        # The trace of a formula with a kink jumps, which limits the quadrature.
        tolerance = (1e-3 if is_rough else 1e-7) * rate * frame.dimension
        method = f"The divergence, {source}, against the shrinking of a small box of starts."
        check = Check(name, predicted, growth(_BOX), tolerance, method)
        if not check.passed and abs(growth(_BOX / 2) - check.measured) > abs(check.measured - predicted) / 10:
            return Skipped(name, "The equations are not smooth enough for a box of starts to measure it.")
    except ComputationError as error:
        return Skipped(name, str(error))
    return check.if_telling(rate if abs(predicted) <= 1e-14 * rate and not system.memory_loss.any() else None)


def _role_correlation(model: Model, system: System, logs: Floats) -> Iterator[Outcome]:
    """Rewards that add up over roles leave the interaction between the roles to memory loss alone."""
    paid_as_a_whole = {payoff.agent for payoff in model.payoffs} | {reward.agent for reward in model.rewards}
    if not model.is_plain or model.tasks:
        return
    for position, agent in enumerate(model.agents):
        shape = [len(actions) for _, actions in agent.roles]
        has_a_pair = len(shape) > 1 and min(shape[0], max(shape[1:])) > 1
        if has_a_pair and agent.name not in paid_as_a_whole and system.game.learners[position].is_boltzmann:
            until, loss = 10 / system.rate, system.memory_loss[position]
            ends = orbit(system, system.coordinates(logs), np.array([0, until]), TIGHT)
            tables = ends[:, system.game.slices[position]].reshape(2, shape[0], -1)
            before, after = (np.linalg.norm(np.diff(np.diff(table, axis=0), axis=1)) for table in tables)
            method = f"The decay rate of the log odds ratio between the roles of {agent.name}, which is alpha."
            check = Check("Correlation between roles", loss, np.log(before / after) / until, 1e-8 * system.rate, method)
            yield check.if_telling(loss or system.rate)
            return
