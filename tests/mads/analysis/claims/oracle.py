"""Random small models of every kind, and a judge of what `fixed_points` claims about them.

The judge shares no code with the package. Its rules are written out from the literature, and it knows only Newton's
method, finite differences in 120 digits, and a plain integrator.
"""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations, product

import mpmath
import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import root

FUNCTIONS = ("exp", "log", "sqrt", "tanh", "sin")
TYPED = {
    "reversed": "-beta*x*(reward - mean(reward)) + alpha*x*(mean(log(x)) - log(x))",
    "sharpening": "beta*x*(reward - mean(reward)) - alpha*x*(mean(log(x)) - log(x))",
    "relative": "x*(reward/mean(reward) - 1)",
    "overshooting": "x^(1 - 3*alpha)*exp(beta*reward)/sum(x^(1 - 3*alpha)*exp(beta*reward)) - x",
}
KEEPING_FACES = {"replicator", "ewa", "optimistic", *TYPED}
UNDEFINED = (ArithmeticError, ValueError, TypeError)


@dataclass
class Learner:
    name: str
    size: int
    rule: str
    rates: dict
    rewards: list = field(default_factory=list)  # for the judge; the file may say the same in other words


@dataclass
class Sample:
    learners: list
    is_map: bool
    text: str
    variable: tuple | None = None  # the change of v, and its range
    stage: object = None  # turns the rewards of one round into those of a Markov game
    unit: float = 1  # the size of the payoffs


@cache
def compiled(text):
    exact = re.sub(r"(?<![\w\[.])(\d+\.?\d*(?:e-?\d+)?)(?![\]\w.])", r"number('\1')", text)
    return compile(re.sub(r"\[(\d)\]", r"[\1 - 1]", exact).replace("^", "**"), "<formula>", "eval")


def arithmetic(library, number):
    return {name: getattr(library, name) for name in FUNCTIONS} | {"number": number}


FLOATS, DIGITS = arithmetic(math, float), arithmetic(mpmath, mpmath.mpf)


def motion(learner, x, pay, rates, is_map, words):
    """The growth of log x up to a constant, under a rule that keeps its faces, and else the change of x."""
    alpha, beta, rule = rates.get("alpha", 0), rates["beta"], learner.rule
    mean = sum(share * reward for share, reward in zip(x, pay, strict=True))
    pairs = list(zip(x, pay, strict=True))
    if rule == "relative":
        return [words["log"](reward / mean) if is_map else reward / mean for reward in pay]
    if rule in KEEPING_FACES:
        delta, gain = rates.get("delta", 1), -beta if rule == "reversed" else beta
        loss = {"sharpening": -alpha, "overshooting": 3 * alpha}.get(rule, alpha)
        return [gain * (delta + (1 - delta) * p) * r - (loss * words["log"](p) if loss else 0) for p, r in pairs]
    if rule == "logit":
        weights = [words["exp"](beta * (reward - max(pay))) for reward in pay]
        return [weight / sum(weights) - share for weight, share in zip(weights, x, strict=True)]
    if rule == "mutator":
        return [beta * p * (r - mean) + rates["mu"] * (words["number"](1) / len(x) - p) for p, r in pairs]
    if rule == "smith":
        return [beta * sum(q * max(r - s, 0) - p * max(s - r, 0) for q, s in pairs) for p, r in pairs]
    excess = [max(reward - mean, 0) for reward in pay]
    return [beta * (gain - share * sum(excess)) for gain, share in zip(excess, x, strict=True)]


class Judge:
    """A state is a list of each agent's probabilities, and then [v] if there is a variable."""

    def __init__(self, sample):
        self.sample, self.learners = sample, sample.learners
        self.keeps = [learner.rule in KEEPING_FACES for learner in self.learners]

    def rewards(self, state, words):
        names = self._names(state, words)
        stage = [[eval(compiled(text), names) for text in learner.rewards] for learner in self.learners]
        return self.sample.stage(state, stage) if self.sample.stage else stage

    def motions(self, state, words):
        names, found = self._names(state, words), []
        for learner, x, pay in zip(self.learners, state, self.rewards(state, words), strict=False):
            rates = {name: eval(compiled(text), names) for name, text in learner.rates.items()}
            found.append(motion(learner, x, pay, rates, self.sample.is_map, words))
        if self.sample.variable:
            found.append([eval(compiled(self.sample.variable[0]), names)])
        return found

    def velocity(self, state, words):
        """The change of every probability, and of the variable."""
        changes = []
        for keeps, x, moved in zip([*self.keeps, False], state, self.motions(state, words), strict=False):
            if keeps and self.sample.is_map:
                weights = [p * words["exp"](g - max(moved)) for p, g in zip(x, moved, strict=True)]
                moved = [weight / sum(weights) - p for weight, p in zip(weights, x, strict=True)]
            elif keeps:
                mean = sum(p * g for p, g in zip(x, moved, strict=True))
                moved = [p * (g - mean) for p, g in zip(x, moved, strict=True)]
            changes += moved
        return changes

    def _names(self, state, words):
        names = {learner.name: x for learner, x in zip(self.learners, state, strict=False)}
        return words | names | ({"v": state[-1][0]} if self.sample.variable else {})

    # The coordinates of a face are log odds against its last action, or plain probabilities.

    def state_at(self, face, y, words, absent):
        state, y = [], list(y)
        for learner, keeps, used in zip(self.learners, self.keeps, face, strict=True):
            free = [y.pop(0) for _ in used[1:]]
            if keeps:
                weights = dict(zip(used, map(words["exp"], [*free, 0]), strict=True))
                weights = [weights.get(action, absent) for action in range(learner.size)]
                state.append([weight / sum(weights) for weight in weights])
            else:
                state.append([*free, 1 - sum(free)])
        return [*state, y] if y else state

    def coordinates(self, face, state, words):
        y = []
        for keeps, used, x in zip(self.keeps, face, state, strict=False):
            y += [words["log"](x[action] / x[used[-1]]) if keeps else x[action] for action in used[:-1]]
        return y + (state[-1] if self.sample.variable else [])

    def residual(self, face, y, words, absent):
        motions, found = self.motions(self.state_at(face, y, words, absent), words), []
        for keeps, used, moved in zip(self.keeps, face, motions, strict=False):
            found += [moved[action] - moved[used[-1]] * keeps for action in used[:-1]]
        return found + (motions[-1] if self.sample.variable else [])

    def jacobian(self, face, y):
        step, absent = mpmath.mpf(10) ** -70, mpmath.mpf(10) ** -400
        here = self.residual(face, y, DIGITS, absent)
        nudged = ([entry + step * (k == column) for k, entry in enumerate(y)] for column in range(len(y)))
        columns = [self.residual(face, point, DIGITS, absent) for point in nudged]
        return [[(column[row] - here[row]) / step for column in columns] for row in range(len(y))]

    def margins(self, face, y):
        """Of the eigenvalues within a face, relative to the largest or to the payoffs; positive for growth."""
        if not y:
            return []
        matrix = mpmath.matrix(self.jacobian(face, y))
        values = [matrix[0, 0]] if len(y) == 1 else mpmath.eig(matrix, right=False)
        size = max(*map(abs, values), 1e-9 * self.sample.unit)
        return [float((abs(1 + value) - 1 if self.sample.is_map else mpmath.re(value)) / size) for value in values]

    def faces(self, with_forgetting):
        choices = []
        for learner, keeps in zip(self.learners, self.keeps, strict=True):
            repels = learner.rates.get("alpha", "0") != "0" and learner.rule != "sharpening"
            counts = range(1, learner.size + 1) if keeps and (with_forgetting or not repels) else [learner.size]
            choices.append([used for count in counts for used in combinations(range(learner.size), count)])
        return product(*choices)

    def regular_roots(self, face, generator, starts):
        """States at which the face's equations have a simple root, polished in many digits."""
        found = []
        for _ in range(starts):
            try:
                y = self.coordinates(face, self.random_state(generator), FLOATS)
                if y:
                    y = root(lambda y: self.residual(face, y.tolist(), FLOATS, 1e-150), y, tol=1e-12).x.tolist()
                if any(np.allclose(y, known, atol=1e-7) for known in found) or max(map(abs, y), default=0) > 25:
                    continue
                found.append(y)
                state = self._polished(face, list(map(mpmath.mpf, y)))
            except UNDEFINED:
                continue
            if state and self._is_allowed(state):
                yield state

    def _polished(self, face, y):
        absent = mpmath.mpf(10) ** -400
        for _ in range(4 if y else 0):
            step = mpmath.lu_solve(self.jacobian(face, y), self.residual(face, y, DIGITS, absent))
            y = [entry - change for entry, change in zip(y, step, strict=True)]
            if mpmath.norm(step) > 1e-6:
                return None
        if y and not (
            mpmath.norm(step) < 1e-40 and min(map(abs, np.linalg.eigvals(self._unit_jacobian(face, y)))) > 1e-9
        ):
            return None
        return self.state_at(face, y, DIGITS, 0)

    def _unit_jacobian(self, face, y):
        matrix = np.array(self.jacobian(face, y), dtype=complex)
        return matrix / np.abs(matrix).max(axis=1, keepdims=True)

    def _is_allowed(self, state):
        if any(mpmath.im(entry) for x in state for entry in x):
            return False
        low, high = self.sample.variable[1] if self.sample.variable else (-1, 1)
        value = state[-1][0] if self.sample.variable else 0
        return min(min(x) for x in state[: len(self.learners)]) > -1e-60 and low - 1e-60 <= value <= high + 1e-60

    def ways_in(self, state, generator, count=8):
        """Interior states very near one on a face: along rays, along curves, and hugging the edges."""
        agents = len(self.learners)
        for way in range(count):
            powers = [1] if way < 2 else [1, 2, 3, 40]
            near = [[p or _small(generator, 30 * generator.choice(powers)) for p in x] for x in state[:agents]]
            yield [*map(_normalised, near), *state[agents:]]

    def random_state(self, generator, number=float, evenness=0.7):
        draws = [generator.dirichlet(np.full(learner.size, evenness)) for learner in self.learners]
        state = [_normalised(list(map(number, draw))) for draw in draws]
        return [*state, [number(generator.uniform(*self.sample.variable[1]))]] if self.sample.variable else state

    def typical_speed(self, generator):
        states = (self.random_state(generator, mpmath.mpf) for _ in range(6))
        return max([speed for state in states for speed in self.speeds(state, generator)[:1]] or [1]) + 1e-40

    def speeds(self, state, generator):
        """On those of several ways in on which the formulas have real values."""
        speeds = []
        for near in self.ways_in(state, generator):
            with suppress(*UNDEFINED):
                changes = self.velocity(near, DIGITS)
                if not any(map(mpmath.im, changes)):
                    speeds.append(max(map(abs, changes)))
        return speeds

    def invasions(self, state, generator):
        """On several ways in, each absent action's growth against the likeliest action."""
        for near in self.ways_in(state, generator, 16):
            for keeps, x, moved in zip(self.keeps, state, self.motions(near, DIGITS), strict=False):
                yield from (moved[i] - moved[x.index(max(x))] for i, share in enumerate(x) if keeps and not share)

    def slowing(self, generator, until):
        """From a random interior start: the largest speed early, and late."""
        face = tuple(tuple(range(learner.size)) for learner in self.learners)
        start = self.random_state(generator, evenness=2)

        def change(_, y):
            return self.residual(face, np.clip(y, -300, 300).tolist(), FLOATS, 0)

        ys = [np.array(self.coordinates(face, start, FLOATS))]
        if self.sample.is_map:
            for _ in range(until):
                ys.append(ys[-1] + change(0, ys[-1]))
        else:
            ys = solve_ivp(change, (0, until), ys[0], "LSODA", np.arange(until), rtol=1e-8, atol=1e-11).y.T
        states = np.array([np.concatenate(self.state_at(face, np.clip(y, -300, 300), FLOATS, 0)) for y in ys])
        speeds = np.abs(np.diff(states, axis=0)).max(axis=1)
        return speeds[: until // 4].max(), speeds[-until // 4 :].max()


def _small(generator, digits):
    return mpmath.mpf(10) ** -int(digits) * generator.uniform(1, 3)


def _normalised(weights):
    return [weight / sum(weights) for weight in weights]


def _state_of(point, sample):
    if point.exact_state is not None:
        entries = [mpmath.mpf(entry.numerator) / entry.denominator for entry in point.exact_state.flat]
    else:
        entries = [mpmath.exp(entry) for entry in point.log_state.flat.tolist()]
        if sample.variable:
            entries[-1] = mpmath.mpf(point.variables["v"])
    state = [_normalised([entries.pop(0) for _ in range(learner.size)]) for learner in sample.learners]
    return [*state, entries] if sample.variable else state


def false_claims(sample, found, with_faces):
    """A sentence for each claim of a list of fixed points that the judge refutes."""
    judge, generator = Judge(sample), np.random.default_rng(0)
    with mpmath.workdps(120):
        for point in found:
            if point.status != "numerical":
                yield from (f"{fault}: {point!r}" for fault in _faults_of(point, judge, generator))
        if found.complete:
            yield from (f"missing: {state}" for state in _missing(found, judge, generator, with_faces))
    if found.convergence_proof:
        early, late = judge.slowing(generator, 600)
        if late > 0.7 * early > 1e-4:
            yield f"an orbit keeps moving: {early:.2g}, then {late:.2g}"
        if found.convergence == "unique" and sum(point.interior for point in found) > 1:
            yield "one attractor beside several points"


def _missing(found, judge, generator, with_faces):
    listed = np.reshape([point.state.flat for point in found], (len(found), found.model.game.size))
    continua = [point.state.flat != 0 for point in found if point.dimension]
    for face in judge.faces(with_faces):
        for state in judge.regular_roots(face, generator, starts=6):
            flat = np.array([float(entry) for x in state for entry in x])
            if (np.abs(listed - flat).max(axis=1) < 1e-8).any() or any(used[flat != 0].all() for used in continua):
                continue
            speeds = judge.speeds(state, generator)
            if speeds and max(speeds) < 1e-25 * judge.typical_speed(generator):
                yield flat


def _faults_of(point, judge, generator):
    state, typical = _state_of(point, judge.sample), judge.typical_speed(generator)
    speeds = judge.speeds(state, generator)
    if not speeds or max(speeds) > 1e-6 * max(typical, point.status != "exact"):
        yield "the field is not 0"
        return
    if point.spectrum.status != "numerical" and point.stability != "undecided":
        seen = _stability(state, judge, generator, typical, slack=1e-12 if point.status == "exact" else 1e-9)
        if seen not in (None, point.stability):
            yield f"not {point.stability}"
    if point.nash is not None:
        regret = max(_regret(state, judge.rewards(near, DIGITS)) for near in judge.ways_in(state, generator))
        if regret > 1e-6 * judge.sample.unit if point.nash else regret < 1e-25 * judge.sample.unit:
            yield f"nash is not {point.nash}"


def _stability(state, judge, generator, typical, slack):
    """None where the judge cannot tell. It leaves out an optimist's memory, and so its eigenvalues within a face."""
    agents = len(judge.learners)
    face = tuple(
        tuple(action for action, share in enumerate(x) if share or not keeps)
        for keeps, x in zip(judge.keeps, state, strict=False)
    )
    nudged = [  # which picks one side of each kink
        [share + _small(generator, 45) if share > 1e-30 or not keeps else share for share in x]
        for keeps, x in zip([*judge.keeps, False], state, strict=False)
    ]
    within = judge.margins(
        face, judge.coordinates(face, [*map(_normalised, nudged[:agents]), *nudged[agents:]], DIGITS)
    )
    if any(learner.rule == "optimistic" for learner in judge.learners):
        within = [0]
    margin = max([*within, *(rate / typical for rate in judge.invasions(state, generator))], default=-1)
    return "unstable" if margin > slack else "stable" if margin < -slack else None


def _regret(state, rewards):
    """The most that any action in use falls short of its agent's best."""
    agents = zip(state, rewards, strict=False)
    return max(max(pay) - reward for x, pay in agents for share, reward in zip(x, pay, strict=True) if share)
