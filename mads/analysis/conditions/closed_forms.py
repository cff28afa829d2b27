"""Stability conditions and thresholds in closed form, at each exact fixed point of a model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import sympy as sp

from mads.analysis.bifurcations.result import NAMES
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.common.errors import InputError, suggest
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.models.expressions.parsing import symbol, written
from mads.models.expressions.printing import latex
from mads.models.kinds.parts import Agent
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.symbolic.derive.conditions import PointConditions, Threshold, conditions_at
from mads.symbolic.latex import typeset

if TYPE_CHECKING:
    import pandas

State: TypeAlias = tuple[sp.Expr, ...]
MAX_DIMENSION = 24
MAX_POINTS = 12
_SEARCH_SECONDS = 5


@dataclass(frozen=True, eq=False)
class StabilityConditions(Result):
    """A sequence with the conditions of each exact fixed point. `omitted` counts the points beyond the limit.

    `numbers` has the row of each state in the table of fixed points, where that was given.
    """

    model: Model
    points: tuple[PointConditions, ...]
    omitted: int
    provenance: Provenance
    numbers: Mapping[State, int] = field(default_factory=dict, repr=False)
    status = Status.exact
    method = "Routh-Hurwitz conditions"
    described_in = "mads.present.text.conditions"

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, position: int) -> PointConditions:
        return self.points[position]

    def latex(self) -> str:
        """An `align*` for each point, with its conditions and then its thresholds."""
        parts = ([*_condition_rows(point), *_threshold_rows(point)] for point in self.points)
        return "\n".join("\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}" for rows in parts if rows)

    def place(self, point: PointConditions) -> str:
        if list(point.state) == self.model.game.uniform_play:
            return "uniform play"
        if point.state in self.numbers:
            return f"fixed point {self.numbers[point.state]}"
        return ", ".join(f"{name} = ({', '.join(x)})" for name, x in self._state(point).items())

    def as_record(self) -> dict[str, Any]:
        points = [{"state": self._state(point), **_point_json(point)} for point in self.points]
        return {**super().as_record(), "latex": self.latex(), "points": points}

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each threshold, with sympy expressions."""
        import pandas

        rows = [(self.place(point), point.parameter, *t) for point in self.points for t in point.thresholds]
        return pandas.DataFrame(rows, columns=["point", "parameter", *Threshold._fields])

    def _state(self, point: PointConditions) -> dict[str, list[str]]:
        parts = zip(self.model.names, self.model.game.slices, strict=True)
        return {name: list(map(str, point.state[part])) for name, part in parts}


def is_unconditional(point: PointConditions) -> bool:
    """Whether no value of the free parameters changes the verdict."""
    return not point.conditions or any(c.expression.is_number for c in point.conditions)


def stability_conditions(
    model: ModelLike,
    *,
    at: Mapping[str, Sequence[Any]] | None = None,
    parameter: str | None = None,
    points: FixedPoints | None = None,
) -> StabilityConditions:
    """Routh-Hurwitz conditions, and thresholds in `parameter`, at uniform play and the other exact fixed points.

    at          {agent: [action]} names one fixed point instead, in numbers or expressions
    parameter   by default the first rate that the conditions hold
    points      the model's fixed points, if they are known already

    >>> import mads
    >>> stability_conditions(mads.load("coordination", actions=3))[0].thresholds[0].expression
    beta/3
    """
    if (model := load(model)).game.dimension > MAX_DIMENSION:
        raise InputError(
            f"The model has dimension {model.game.dimension}, and closed forms are limited to {MAX_DIMENSION}. "
            "Use `mads bifurcations` for numerical thresholds."
        )
    if parameter is not None and parameter not in model.parameters:
        raise InputError(f"The model has no parameter '{parameter}'. {suggest(parameter, model.parameters)}")
    states = [_given_state(model, at)] if at else _exact_states(model, points)
    found = [point for state in states[:MAX_POINTS] if (point := conditions_at(model, state, parameter))]
    if at and not found:
        whatever = f" for every value of {parameter}" if parameter else ""
        raise InputError(f"That state is not a fixed point{whatever}. `mads fixed-points` lists them.")
    omitted = max(0, len(states) - MAX_POINTS)
    return StabilityConditions(model, tuple(found), omitted, model.provenance(), _numbered(points or ()))


def _exact_states(model: Model, points: FixedPoints | None) -> list[State]:
    states = [tuple(model.game.uniform_play)]
    if model.is_numeric and any(learner.memory_loss == 0 for learner in model.evaluated.learners):
        states += _numbered(fixed_points(model, time_limit=_SEARCH_SECONDS) if points is None else points)
    return list(dict.fromkeys(states))


def _numbered(points: Iterable[FixedPoint]) -> dict[State, int]:
    return {
        tuple(map(sp.Rational, point.exact_state.flat)): number
        for number, point in enumerate(points, 1)
        if point.exact_state and not point.dimension
    }


def _given_state(model: Model, at: Mapping[str, Sequence[Any]]) -> tuple[sp.Expr, ...]:
    given = {model.position(name): entries for name, entries in at.items()}
    state: list[sp.Expr] = []
    for position, agent in enumerate(model.agents):
        if position not in given:
            raise InputError(f"The state lacks agent '{agent.name}'. Give every agent's probabilities.")
        entries = Agent(agent.name, agent.actions, start=given[position]).start or ()
        if model.is_numeric:
            model.exact_start(agent, entries)
        if sp.cancel(sum(entries) - 1) != 0:
            raise InputError(f"The probabilities of '{agent.name}' must sum to exactly 1. Use fractions, such as 1/3.")
        state += entries
    return tuple(state)


def _point_json(point: PointConditions) -> dict[str, Any]:
    def formula(expression: sp.Expr | None) -> dict[str, str | None]:
        is_known = expression is not None
        return {
            "expression": written(expression) if is_known else None,
            "latex": latex(expression) if is_known else None,
        }

    conditions = [{**formula(c.expression), "holds": c.holds} for c in point.conditions or ()]
    return {
        "fixed": list(map(str, point.fixed)),
        "positive": list(map(str, point.positive)),
        "conditions": None if point.conditions is None else conditions,
        "parameter": point.parameter,
        "solved": point.solved,
        "thresholds": [
            {"kind": t.kind, "equation": written(t.equation), **formula(t.expression), "value": t.value}
            for t in point.thresholds
        ],
    }


def _condition_rows(point: PointConditions) -> list[str]:
    return [row for c in point.conditions or () for row in typeset.equation("0", c.expression, relation="<")]


def threshold_sides(point: PointConditions, threshold: Threshold) -> tuple[sp.Expr, sp.Expr]:
    if threshold.expression is None:
        return sp.S.Zero, threshold.equation
    return symbol(str(point.parameter)), threshold.expression


def _threshold_rows(point: PointConditions) -> list[str]:
    rows = []
    for threshold in point.thresholds:
        left, right = threshold_sides(point, threshold)
        rows += typeset.equation(latex(left), right)
        rows[-1] += rf" \quad \text{{({NAMES[threshold.kind].removesuffix(' point')})}}"
    return rows
