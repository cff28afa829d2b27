"""How well agents serve their tasks: measured for any model, and in closed form for interchangeable agents."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import wrightomega

from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.analysis.orbits.simulation import simulate
from mads.analysis.states.starts import log_start
from mads.common.errors import InputError
from mads.common.frozen import read_only
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.models.expressions.parameters import value_of
from mads.models.game.game import Floats
from mads.models.kinds.tasks import servers
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.system import System
from mads.numeric.timescale import round_time, time_scale
from mads.rules.rule import DEFAULT

if TYPE_CHECKING:
    import pandas

_SETTLING = 10_000  # in units of the orbit's time scale
_MAX_STEPS = 20_000


@dataclass(frozen=True, eq=False)
class Service(Result):
    """Desired and achieved service by task. `method` says which state was measured."""

    model: Model
    desired: Floats
    achieved: Floats
    method: str
    status = Status.numerical
    json_keys = ("tasks", "error", "wasted", "unmet")
    described_in = "mads.present.text.studies.service"

    @property
    def provenance(self) -> Provenance:
        return self.model.provenance()

    @property
    def tasks(self) -> list[str]:
        return [task.name for task in self.model.tasks]

    @property
    def error(self) -> float:
        """The Euclidean length of the deficits."""
        return float(np.linalg.norm(self.desired - self.achieved))

    @property
    def wasted(self) -> float:
        """Service beyond what tasks need."""
        return float(np.maximum(self.achieved - self.desired, 0).sum())

    @property
    def unmet(self) -> float:
        return float(np.maximum(self.desired - self.achieved, 0).sum())

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        tasks = pandas.Index(self.tasks, name="task")
        return pandas.DataFrame({"desired": self.desired, "achieved": self.achieved}, index=tasks)


def service(model: ModelLike, *, points: FixedPoints | None = None, seed: int = 0) -> Service:
    """The service that a model's tasks get: at its only fixed point if that is stable, else late on its orbit.

    model    a model with tasks, a built-in name or a path
    points   the model's fixed points, if they are known already
    seed     of a random start
    """
    model = load(model)
    if not model.tasks:
        raise InputError("The model has no tasks. Add [[tasks]] sections, or try the built-in task-servicing.")
    system = System(model.evaluated)
    if points is None and not system.can_die.any():
        points = fixed_points(model, seed=seed)
    if points and len(points) == 1 and points[0].stability == "stable":
        state, method = points[0].state.flat, "At the fixed point"
    else:
        scale = time_scale(system, system.coordinates(log_start(model, seed)))
        until = system.time.at_most(round_time(_SETTLING * scale), _MAX_STEPS)
        state = simulate(model, until, seed=seed).state.flat[500:].mean(axis=0)
        method = f"On average from t = {until / 2:.3g} to {until:.3g}"
    achieved = [
        sum(_value(model, amount) * state[i] for i, amount in servers(model.agents, task).items())
        for task in model.tasks
    ]
    desired = [_value(model, task.rate) for task in model.tasks]
    return Service(model, read_only(np.array(desired)), read_only(np.array(achieved)), method)


def with_structure(model: Model, gain: float, kappa: float) -> Model:
    """The flow with beta/alpha = `gain` for every agent, and this charge for every task left waiting."""
    agents = [agent.replace(alpha=1 / gain, beta=1, rule=DEFAULT) for agent in model.agents]
    # As a parameter, the charge changes without new code. Its name must be none of the user's.
    charge = "charge" + "_" * max(map(len, [*model.parameters, *model.variable_names, *model.definitions]), default=0)
    tasks = [task.with_kappa(charge) for task in model.tasks]
    return replace(model, agents=agents, tasks=tasks, parameters={**model.parameters, charge: kappa}, time="continuous")


@dataclass(frozen=True, eq=False)
class Theory:
    """Interchangeable agents, each of whose actions serves one task or is idle. `gain` is beta/alpha.

    At rest each plays x_i = exp(gain R_i)/Z. With the slope k_i of gain R_i in the deficit, that is solved by
    N x_i = W(k_i N exp(k_i sigma_i)/Z)/k_i, and Z is the one number for which the x_i sum to 1.
    """

    agents: int
    rates: Floats
    kappa: float
    idle: bool

    def service(self, gain: float) -> Floats:
        def served(level: float) -> Floats:
            """`level` is log(N/Z): the log service of a task whose reward is zero."""
            slopes = gain * np.where(level < np.log(self.rates), 1 + self.kappa, 1)
            return np.asarray(wrightomega(np.log(slopes) + level + slopes * self.rates) / slopes)

        def excess(level: float) -> float:
            return float(served(level).sum() + (np.exp(level) if self.idle else 0) - self.agents)

        highest = np.log(self.agents) + 1 + (0 if self.idle else gain * self.agents)
        lowest = -np.log(len(self.rates) + 1) - 1 - gain * (1 + self.kappa) * self.rates.max()
        return served(brentq(excess, lowest, highest, xtol=1e-14))

    def error(self, gain: float) -> float:
        return float(np.linalg.norm(self.rates - self.service(gain)))

    def deficit_coefficients(self) -> Floats | None:
        """The limit of gain times each deficit, or None if the agents cannot meet the rates exactly."""
        spare, logs = self.agents - self.rates.sum(), np.log(self.rates)

        def scaled(level: float) -> Floats:
            return np.where(logs > level, (logs - level) / (1 + self.kappa), logs - level)

        if self.idle:
            return scaled(np.log(spare)) if spare > 1e-9 else None
        if abs(spare) > 1e-12 * self.agents:
            return None
        return scaled(brentq(lambda level: scaled(level).sum(), logs.min() - 1, logs.max() + 1, xtol=1e-14))

    def approach_rates(self, alpha: float, beta: float) -> Floats:
        """The rates at which service settles, slowest first: alpha + beta N nu, for the eigenvalues nu of D K."""
        served = self.service(beta / alpha)
        x, roots = served / self.agents, np.sqrt(np.where(served < self.rates, 1 + self.kappa, 1))
        if self.idle:
            x, roots = np.append(x, 1 - x.sum()), np.append(roots, 0)
        stiffness = roots[:, None] * (np.diag(x) - np.outer(x, x)) * roots
        return alpha + beta * self.agents * np.linalg.eigvalsh(stiffness)[1:]


def theory_of(model: Model) -> Theory | None:
    """The closed-form theory, if the model is of its kind."""
    names, game = tuple(task.name for task in model.tasks), model.evaluated
    if not names:
        return None
    actions = model.agents[0].actions
    if (
        model.payoffs
        or model.rewards
        or actions[: len(names)] != names
        or len(actions) > len(names) + 1
        or len({agent.actions for agent in model.agents}) > 1
        or len(set(game.learners)) > 1
        or not game.learners[0].is_boltzmann
        or any(task.supply != ((task.name, 1),) or task.agents is not None for task in model.tasks)
    ):
        return None
    rates, kappas = (np.array([_value(model, getattr(task, key)) for task in model.tasks]) for key in ("rate", "kappa"))
    if rates.min() <= 0 or kappas.min() < 0 or np.ptp(kappas):
        return None
    return Theory(len(model.agents), rates, kappas[0], len(actions) > len(names))


def _value(model: Model, expression: Any) -> float:
    return float(value_of(expression, model.substitutions, "Tasks"))
