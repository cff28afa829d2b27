"""Predictions about noise: how sampling agents fluctuate, and that a growing population approaches its flow."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import sympy as sp
from scipy.integrate import solve_ivp

from mads.analysis.checks.check import Check, Outcome, Skipped
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.orbits.fluctuations import Fluctuations
from mads.analysis.states.by_agent import ByAgent
from mads.common.errors import ComputationError, InputError
from mads.common.runtime.threads import in_threads
from mads.common.wording import listed
from mads.compile.native.switching import count_terms
from mads.models.game.game import Floats
from mads.models.game.learners import Learner
from mads.models.spec.model import Model
from mads.numeric.integrate.orbits import orbit
from mads.numeric.integrate.stochastic import UPDATES, StochasticLearners, Update
from mads.numeric.noise import LinearNoise
from mads.numeric.populations.runs import Simulator, nearest_counts
from mads.numeric.system import System
from mads.rules.dynamics import dynamics_of
from mads.rules.process import DEFAULT, named_process, process_names
from mads.rules.rule import named_rule
from mads.rules.time import FLOW
from mads.symbolic.populations.rewards import Rewards
from mads.symbolic.populations.switching import Switching

MAX_ACTIONS, MAX_ENTRIES = 24, 400  # of all agents together, and of their tables
_SPREAD = 4.5  # standard errors that a measurement may be off

_RELAXATIONS = 1200  # the length of a run of learners
_LOG_VARIANCE = 0.02  # of a ratio of two probabilities, to which the rounds bring the noise down
_ACTION_SAMPLES, _ENTRY_SAMPLES = 20, 1  # of the rarest action, and entry of a table, in a relaxation time
_QUIETER = 6  # times as many rounds, for a second run
_BENDING = 0.1  # the most that the mean field may differ from its linearisation within the noise
_BIAS = 0.1  # allowed for that, and for finite steps
_WORK, _MOST_SAMPLES = 60_000_000, 20_000  # of one run; the work in the units of `StochasticLearners.work`

_SIZES, _RUNS = (10_000, 160_000), 4
_MOST_TERMS = 1000  # of the code for one step


def _is_small(model: Model) -> bool:
    game = model.game
    return model.is_plain and game.dimension > 0 and game.size <= MAX_ACTIONS and game.table_entries <= MAX_ENTRIES


def fluctuation_checks(model: Model, points: FixedPoints | None, seed: int) -> Iterator[Outcome]:
    """Under each update, the variance and the spectrum about the stable point at which they are quickest to measure."""
    if not _is_small(model) or not all(learner.is_boltzmann for learner in set(model.evaluated.learners)):
        return
    stable = [each for each in points or () if each.interior and each.stability == "stable" and each.spectrum.smooth]
    if not stable:
        return
    learners, generator = StochasticLearners(model.evaluated), np.random.default_rng(seed)
    start = -max((point.log_state.flat for point in stable), key=np.min)
    untested = defaultdict(list)  # the updates, by the reason
    for update in UPDATES:
        try:
            yield from _fluctuations(model, learners, update, start, generator)
        except ComputationError as error:
            untested[str(error)].append(update)
    for reason, updates in untested.items():
        yield Skipped(f"Fluctuations under the {listed(updates)} update{'s' if len(updates) > 1 else ''}", reason)


def _fluctuations(
    model: Model, learners: StochasticLearners, update: Update, u: Floats, generator: np.random.Generator
) -> Iterator[Outcome]:
    system = learners.mean_field(update)
    if update == "printed":
        u = _rest_beyond(system, u, LinearNoise(learners, "full", u).decay)
    noise = LinearNoise(learners, update, u)
    if not noise.decay > 0:
        raise ComputationError("The point that its mean field reaches is not linearly stable.")
    if not noise.noise.any():
        return
    rounds = _rounds_for(system, noise, u, generator)
    step, samples = _sampling(noise, rounds)
    if samples > _MOST_SAMPLES or samples * step * rounds * learners.work > _WORK:
        raise ComputationError("A run long and quiet enough to measure them is not quick. `mads learn` makes one.")
    outcomes = list(_measured(model, learners, update, u, noise, rounds, generator))
    # The prediction is a limit, so a gap counts only if it lasts when the noise is smaller.
    if any(isinstance(each, Check) and not each.passed for each in outcomes):
        outcomes = list(_measured(model, learners, update, u, noise, _QUIETER * rounds, generator))
    yield from outcomes


def _sampling(noise: LinearNoise, rounds: float) -> tuple[float, int]:
    """A time between samples that resolves the fastest mode and holds whole rounds, and the number of samples."""
    fastest = float(np.abs(noise.exponents).max())
    step = max(1, int(0.5 / fastest)) if noise.time.discrete else np.ceil(0.5 / fastest * rounds) / rounds
    return step, int(_RELAXATIONS / noise.decay / step)


def _measured(
    model: Model,
    learners: StochasticLearners,
    update: Update,
    u: Floats,
    noise: LinearNoise,
    rounds: float,
    generator: np.random.Generator,
) -> Iterator[Outcome]:
    system, (step, samples) = learners.mean_field(update), _sampling(noise, rounds)
    point = Fluctuations(model, ByAgent(model, system.log_state(u)), rounds, noise)
    entry = int(point.variance.flat.argmax())
    played = learners.play(u, step * np.arange(1.0, samples + 1), rounds, update, generator)
    deviations = np.exp(system.log_state(played)[:, entry]) - point.state.flat[entry]
    run = (
        f"of {model.labels[entry]} about a stable point, by the linear noise approximation, against one run of "
        f"{_RELAXATIONS:,} relaxation times with {rounds:,.0f} rounds to a {system.time.unit}."
    )
    variance, error = point.variance.flat[entry], np.sqrt(2.6 / _RELAXATIONS)
    name, tolerance = f"Variance under the {update} update", (_SPREAD * error + _BIAS) * variance
    yield Check(name, variance, float(np.mean(deviations**2)), tolerance, f"The variance {run}")

    frequencies = 2 * np.pi * np.fft.rfftfreq(samples, step)
    peak = point.frequencies[point.spectrum.flat[:, entry].argmax()]
    band = np.argsort(np.abs(frequencies - peak))[: int(_RELAXATIONS / np.pi)]
    predicted = point.power(frequencies[band])[:, entry]
    measured = step / samples * np.abs(np.fft.rfft(deviations)[band]) ** 2
    tolerance = _SPREAD * np.linalg.norm(predicted) / len(band) + _BIAS * predicted.mean()
    method = f"The mean power, near the top of the spectrum, {run}"
    name = f"Spectrum under the {update} update"
    yield Check(name, float(predicted.mean()), float(measured.mean()), float(tolerance), method).if_telling()


def _rest_beyond(system: System, u: Floats, decay: float) -> Floats:
    """The point at which the printed update's own mean field comes to rest."""
    until = system.time.at_least(min(200 / decay, 1e4 / system.rate))
    end = system.centred(orbit(system, u, np.array([until]), 1e-10)[0])
    if not np.abs(system.centred(system.field(end))).max() < 1e-6 * decay:
        raise ComputationError("Its mean field does not come to rest soon at an interior point.")
    return end


def _rounds_for(system: System, noise: LinearNoise, u: Floats, generator: np.random.Generator) -> float:
    """Enough for the noise to be Gaussian and to stay where the mean field is linear, and for a round to be short."""
    rarest = np.minimum.reduceat(np.exp(system.log_state(u)), system.offsets[:-1])
    rarest_entry = min((rarest[[term.agent, *term.against]].prod() for term in system.game.terms), default=1.0)
    frequency = min(rarest.min() / _ACTION_SAMPLES, rarest_entry / _ENTRY_SAMPLES)
    rounds = max(noise.log_variance / _LOG_VARIANCE, noise.decay / max(frequency, 1e-30))
    if system.discrete:
        rounds = float(np.ceil(rounds))
    else:
        rounds = max(rounds, 25 * float((np.abs(noise.exponents) ** 2 / -noise.exponents.real).max()))
    sizes, axes = np.linalg.eigh(noise.covariance)
    draws = generator.normal(size=(32, len(sizes))) * np.sqrt(np.abs(sizes)) @ axes.T
    for _ in range(20):
        nudges = draws / np.sqrt(rounds)
        bend = system.field(u + nudges @ noise.out_of.T) @ noise.into.T - nudges @ noise.jacobian.T
        if np.linalg.norm(bend) <= _BENDING * noise.decay * np.linalg.norm(nudges):
            break
        rounds *= 2
    return rounds


def growth_checks(model: Model, seed: int) -> Iterator[Outcome]:
    """At two sizes, the gap of finite populations from their mean field, as a share of its motion."""
    if not _is_small(model) or model.game.discrete:
        return
    process = model.rule.name if model.rule.name in process_names() else DEFAULT
    name = f"A growing population follows the rule {process}"
    try:
        yield from _growth(model, process, name, np.random.default_rng(seed))
    except (InputError, ComputationError) as error:
        yield Skipped(name, str(error))


def _growth(model: Model, process: str, name: str, generator: np.random.Generator) -> Iterator[Outcome]:
    game = model.evaluated
    dynamics = dynamics_of(named_rule(process), FLOW, False, frozenset())

    def flow(selection: sp.Expr) -> System:
        return System(replace(game, learners=(Learner(dynamics, (selection,)),) * game.agents))

    # The selection makes the gaps in reward count, whatever their units are. The start is one that moves.
    replicator = Learner(dynamics_of(named_rule("replicator"), FLOW, False, frozenset()), (sp.S.Zero, sp.S.One))
    plain = System(replace(game, learners=(replicator,) * game.agents))
    starts = generator.uniform(-1, 1, (8, game.size))
    with np.errstate(invalid="ignore"):
        gaps = np.nan_to_num(plain.centred(plain.field(starts)), posinf=0, neginf=0)
    if not gaps.any():
        return
    selection = sp.Integer(2) ** int(-np.ceil(np.log2(np.abs(gaps).max())))
    system, shares = flow(selection), np.exp(plain.log_state(starts[np.abs(gaps).sum(axis=1).argmax()]))

    def ending(x: Floats) -> Floats:
        solved = solve_ivp(lambda _, u: system.field(u), (0, 1), -np.log(x), rtol=1e-7, atol=1e-9)
        if not (solved.success and np.isfinite(solved.y).all()):
            raise ComputationError("The reward formulas are not finite along the flow from a random start.")
        return np.exp(system.log_state(solved.y[:, -1]))

    end = ending(shares)
    nudged = np.exp(system.log_state(-np.log(shares) + 0.01 * generator.normal(size=(4, game.size))))
    stretch = max(1.0, *(_rms(ending(each) - end) / _rms(each - shares) for each in nudged))
    motion = _rms(end - shares)
    for size in _SIZES:
        # Switches to and from an action have a rate of about x (1 - x), and under Moran's process twice that.
        allowed = _SPREAD * stretch * np.sqrt(np.mean(shares * (1 - shares)) / size)
        if allowed > motion / 2:
            if size == _SIZES[-1]:
                yield Skipped(name, f"Even among {size:,} individuals, chance would hide how little the flow moves.")
            continue
        switching = Switching(Rewards(model, size), named_process(process), selection, sp.S.Zero)
        if count_terms(switching) > _MOST_TERMS:
            raise ComputationError("Its groups are too large for a quick check.")
        simulator, counts = Simulator(switching), nearest_counts(shares, game.slices, size)
        runs = in_threads(partial(simulator.run, counts, np.ones(1), 0), generator.spawn(_RUNS))
        ends = np.vstack([run.shares for run in runs])
        method = (
            f"{_RUNS} runs of the {process.capitalize()} process for one unit of time, at the selection "
            f"{float(selection):.3g}. Their root-mean-square gap from the flow, as a share of its motion, must stay "
            "within a bound on the noise, which falls as the square root of the size."
        )
        yield Check(f"{name} (size {size:,})", 0.0, _rms(ends - end) / motion, allowed / motion, method)


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
