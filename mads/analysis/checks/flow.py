"""Checks of the equations as a whole: Jacobians, the two forms, conserved quantities and volume."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import sympy as sp
from scipy.integrate import simpson, solve_ivp

from mads.analysis.checks.check import Check, Skipped
from mads.analysis.states.starts import log_start, random_log_states
from mads.models.game.game import Floats, Game
from mads.models.game.learners import Learner
from mads.models.spec.model import Model
from mads.numeric.integrate.orbits import orbit
from mads.numeric.system import System
from mads.symbolic.derivation import Derivation
from mads.symbolic.derive import equations

TIGHT = 1e-13  # the integration tolerance of every measurement
MAX_DENSE_SIZE = 300
_MAX_LAMBDIFIED_SIZE, _MAX_LAMBDIFIED_ENTRIES = 12, 100
_STEP = 1e-6
_LARGEST_VALUE = 12
_MAX_EXPONENT = 300  # of beta R in one step of a map, written in probabilities


def checks(derivation: Derivation, seed: int) -> Iterator[Check | Skipped]:
    model = derivation.model
    system = System(model.evaluated)
    logs = interior_start(model, seed)
    yield from _jacobians(system, logs)
    yield _two_forms(system, logs)
    if not system.discrete:
        yield from _invariants(derivation, logs)
        yield volume(system, logs)
        yield from _role_correlation(model, system, logs)


def interior_start(model: Model, seed: int) -> Floats:
    """The model's start, moved part of the way to a random state: probabilities cannot follow an orbit near a face."""
    random = random_log_states(model, np.random.default_rng(seed + 1), 1)[0]
    return np.logaddexp(log_start(model, seed) + np.log(0.8), random + np.log(0.2))


def _differences(function: Callable[[Floats], Floats], at: Floats, steps: Floats) -> Floats:
    nudges = np.diag(steps)
    return np.array([function(at + nudge) - function(at - nudge) for nudge in nudges]).T / (2 * steps)


def _is_small(game: Game) -> bool:
    """A Markov game's values, written out, are too long even for two states."""
    return game.size <= _MAX_LAMBDIFIED_SIZE and game.table_entries <= _MAX_LAMBDIFIED_ENTRIES and not game.chain


def _lambdified(game: Game, derive: Callable[[Game], sp.Matrix]) -> Callable[[Floats], Floats]:
    # A payoff common to all of an agent's actions cancels, but in floats it would take digits with it.
    ignores = game.by_agent(lambda learner: learner.dynamics.ignores_common_reward)
    terms = tuple(replace(term, table=term.table - term.table[0] * int(ignores[term.agent])) for term in game.terms)
    entries, state = (
        derive(replace(game, terms=terms)),
        game.state_symbols + equations.information_symbols(game)[game.size :],
    )
    function = sp.lambdify(
        [state], list(entries), [{"Heaviside": np.heaviside}, "numpy"], dummify=True, docstring_limit=0
    )
    return lambda x: (
        np.array(function(x), dtype=float).reshape(entries.shape).squeeze(axis=1 if entries.cols == 1 else ())
    )


def _simplex_form(system: System) -> Callable[[Floats], Floats]:
    """dx/dt or the next x, with any last rewards, from the rule as it is stated and not from its information form."""
    game = system.game
    if _is_small(game):
        return _lambdified(game, equations.simplex_form)
    stated = {learner: replace(learner.dynamics, in_probabilities=True) for learner in set(game.learners)}
    plain = System(replace(game, learners=tuple(game.by_agent(lambda own: Learner(stated[own], own.rates)))))
    signs = np.where(plain.plain[plain.owner], -1, 1)
    return lambda x: signs * plain.field(signs * x) + x * game.discrete


def _in_probabilities(system: System, logs: Floats) -> Floats:
    return np.append(np.exp(logs), system.coordinates(logs)[len(logs) :])


def _suits_probabilities(system: System, logs: Floats) -> bool:
    """A variable without a range is the logarithm of a ratio of two entries, which a large value drives apart."""
    return bool((logs[..., system.unbounded[system.owner[: system.actions]]] > -_LARGEST_VALUE).all())


def _jacobians(system: System, logs: Floats) -> Iterator[Check | Skipped]:
    name, game = "Jacobian in log-probabilities" if system.logarithmic[0] else "Jacobian as it is computed", system.game
    if game.size > MAX_DENSE_SIZE:
        yield Skipped(name, f"The model has more than {MAX_DENSE_SIZE} actions.")
        return
    method = (
        "The largest difference between the derived Jacobian and central differences, relative to the fastest rate."
    )
    measured = _differences(system.field, u := system.coordinates(logs), np.full(system.size, _STEP))
    yield Check(name, 0, np.abs(system.jacobian(u) - measured).max() / system.rate, 1e-7, method)
    if _is_small(game) and game.dimension and not game.discrete and _suits_probabilities(system, logs):
        x = np.exp(logs)
        derived = _lambdified(game, lambda shifted: equations.jacobian(shifted, "simplex"))(x)
        form = _simplex_form(system)
        fine, coarse = (_differences(form, x, step * np.sqrt(x)) for step in (1e-5, 2e-5))
        measured = (4 * fine - coarse) / 3  # Richardson's step, for formulas that bend sharply
        yield Check("Jacobian in probabilities", 0, np.abs(derived - measured).max() / system.rate, 1e-6, method)


def _two_forms(system: System, logs: Floats) -> Check | Skipped:
    name, form = "Orbit as printed and as computed", _simplex_form(system)
    if system.discrete and system.rate > _MAX_EXPONENT:
        return Skipped(name, "One step overflows when it is written in probabilities.")
    times = np.ones(1) if system.discrete else np.linspace(0, 10 / system.rate, 11)
    compiled = system.log_state(orbit(system, system.coordinates(logs), times, TIGHT))
    if not _suits_probabilities(system, np.vstack([logs, compiled])):
        return Skipped(name, f"It is measured only while variables without a range stay below {_LARGEST_VALUE}.")
    if system.discrete:
        direct = form(_in_probabilities(system, logs))[None, : len(logs)]
        method = "The largest difference in a probability after one step of each form."
    else:
        with np.errstate(invalid="ignore", divide="ignore"):
            # Normalising keeps rounding from growing off the simplex.
            solution = solve_ivp(
                lambda _, x: form(x / system.totals(x)),
                times[[0, -1]],
                np.exp(logs),
                "DOP853",
                times,
                rtol=1e-12,
                atol=1e-15,
            )
        if not solution.success:
            return Skipped(name, "scipy could not follow the orbit in probabilities.")
        direct = solution.y.T
        method = (
            f"The largest difference in a probability up to t = {times[-1]:.3g}, "
            "between the printed equations, integrated by scipy, and the orbit that every analysis uses."
        )
    return Check(name, 0, np.abs(direct - np.exp(compiled)).max(), 1e-7, method)


def _invariants(derivation: Derivation, logs: Floats) -> Iterator[Check]:
    model, found = derivation.model, derivation.invariants.weights
    if not found:
        return
    game = model.evaluated
    learners = game.by_agent(
        lambda own: Learner(own.dynamics.without(frozenset(own.dynamics.memory_loss.free_symbols)), own.rates)
    )
    if (system := System(replace(game, learners=tuple(learners)))).memory_loss.any():
        return
    times = np.linspace(0, 200 / system.rate, 101)
    path = system.log_state(orbit(system, -logs, times, TIGHT))
    for number, exact in enumerate(found[:4], 1):
        weights = np.array([float(weight.xreplace(model.substitutions)) for weight in exact])
        values = path @ weights
        method = f"Its value at the start, against its furthest value up to t = {times[-1]:.3g}, with alpha = 0."
        name = f"K{number if len(found) > 1 else ''}, conserved without memory loss"
        yield Check(name, values[0], values[np.abs(values - values[0]).argmax()], 1e-8 * np.abs(weights).sum(), method)


def volume(system: System, logs: Floats) -> Check | Skipped:
    name, game = "Divergence of the flow", system.game
    if game.size > MAX_DENSE_SIZE or not game.dimension:
        return Skipped(name, f"It is measured for 1 to {MAX_DENSE_SIZE} dimensions.")
    times = np.linspace(0, 1 / system.rate, 2001 if game.formulas or system.has_kinks else 41)
    kept = np.delete(np.arange(game.size), system.offsets[1:] - 1)
    last = system.offsets[1:][system.owner[kept]] - 1

    def flow(ratios: Floats) -> Floats:
        u = np.zeros(game.size)
        u[kept] = ratios
        end = orbit(system, u, times[-1:], TIGHT)[0]
        return end[kept] - end[last]

    stretch = _differences(flow, (start := system.coordinates(logs))[kept] - start[last], np.full(len(kept), 1e-4))
    measured = np.linalg.slogdet(stretch)[1] / times[-1]
    if system.divergence is None:
        traces = [system.tangent_jacobian(u).trace() for u in orbit(system, start, times, TIGHT)]
        predicted, source = simpson(traces, x=times) / times[-1], "the mean trace of the derived Jacobian"
    else:
        predicted, source = system.divergence, "minus the sum of alpha (n - 1)"
    # The trace of a formula with a kink jumps, which limits the quadrature.
    tolerance = (1e-3 if game.formulas or system.has_kinks else 1e-7) * system.rate * game.dimension
    if system.divergence is not None and tolerance > abs(predicted) / 10 > 0:
        return Skipped(name, "Memory loss is too slow beside the payoffs for its effect to be measured.")
    return Check(
        name,
        predicted,
        measured,
        tolerance,
        f"The divergence, {source}, against the shrinking of a small box of starts.",
    )


def _role_correlation(model: Model, system: System, logs: Floats) -> Iterator[Check]:
    """Rewards that add up over roles leave the interaction between the roles to memory loss alone."""
    addressed = {payoff.agent for payoff in model.payoffs} | {reward.agent for reward in model.rewards}
    for position, agent in enumerate(model.agents):
        if not agent.roles or not model.is_plain or not system.game.learners[position].is_boltzmann:
            continue
        shape = [len(actions) for _, actions in agent.roles]
        if len(shape) > 1 and min(shape[0], max(shape[1:])) > 1 and agent.name not in addressed and not model.tasks:
            until = 10 / system.rate
            tables = orbit(system, system.coordinates(logs), np.array([0, until]), TIGHT)[
                :, system.game.slices[position]
            ].reshape(2, shape[0], -1)
            before, after = (np.linalg.norm(np.diff(np.diff(table, axis=0), axis=1)) for table in tables)
            method = f"The decay rate of the log odds ratio between the roles of {agent.name}, which is alpha."
            yield Check(
                "Correlation between roles",
                system.memory_loss[position],
                np.log(before / after) / until,
                1e-8 * system.rate,
                method,
            )
            return
