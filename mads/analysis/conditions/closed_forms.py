"""Stability conditions and thresholds in closed form, at each exact fixed point of a model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import sympy as sp

from mads.analysis.bifurcations.result import NAMES
from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.equilibria.search import fixed_points
from mads.common.errors import InputError, suggest
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.models.expressions.parsing import exact, symbol, written
from mads.models.expressions.printing import latex
from mads.models.kinds.parts import Agent
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.symbolic.derive.conditions import PointConditions, Threshold, conditions_at
from mads.symbolic.derive.linearisation import State
from mads.symbolic.derive.variables import has_closed_forms, solved_states
from mads.symbolic.latex import typeset
from mads.symbolic.latex.lettering import spellings

if TYPE_CHECKING:
    import pandas

Entry: TypeAlias = int | float | str | Fraction | sp.Expr
MAX_DIMENSION = 24
MAX_POINTS = 12
_SEARCH_SECONDS = 5  # the exact points are found first, and no others are needed
_LONGEST_PLACE = 80  # characters of a heading


@dataclass(frozen=True, eq=False)
class StabilityConditions(Result):
    """A sequence with the conditions of each exact fixed point. `omitted` counts the points beyond the limit.

    `numbers` has the row of each state in the table of fixed points, where that was given.
    """

    model: Model
    points: tuple[PointConditions, ...] = field(repr=False)
    omitted: int
    provenance: Provenance
    numbers: Mapping[State, int] = field(default_factory=dict, repr=False)
    status = Status.exact
    method = "Routh-Hurwitz conditions"
    json_keys = ("*_printed",)
    described_in = "mads.present.text.conditions"

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, position: int) -> PointConditions:
        return self.points[position]

    def latex(self) -> str:
        """An `align*` for each point, with its conditions and then its thresholds."""
        names = spellings(self.model)
        parts = ([*_condition_rows(point, names), *_threshold_rows(point, names)] for point in self.points)
        return "\n".join("\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}" for rows in parts if rows)

    def place(self, point: PointConditions) -> str:
        """A short name for one of the points."""
        if self.model.is_plain and list(point.state) == self.model.game.uniform_play:
            return "uniform play"
        if point.state in self.numbers:
            return f"fixed point {self.numbers[point.state]}"
        probabilities, variables = self._texts(point)
        entries = [f"{name} = ({', '.join(texts)})" for name, texts in probabilities.items()]
        place = ", ".join([*entries, *(f"{name} = {text}" for name, text in variables.items())])
        return place if len(place) <= _LONGEST_PLACE else f"point {self.points.index(point) + 1}"

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each threshold, with sympy expressions."""
        import pandas

        rows = [(self.place(point), point.parameter, *row) for point in self.points for row in point.thresholds]
        return pandas.DataFrame(rows, columns=["point", "parameter", *Threshold._fields])

    @property
    def _printed(self) -> dict[str, Any]:
        """The part of the JSON in which formulas are text."""
        points = []
        for point in self.points:
            probabilities, variables = self._texts(point)
            points.append({"state": probabilities, "variables": variables, **_point_json(point, spellings(self.model))})
        return {"latex": self.latex(), "points": points}

    def _texts(self, point: PointConditions) -> tuple[dict[str, list[str]], dict[str, str]]:
        """The probabilities by agent, and the variables' values."""
        model, texts = self.model, list(map(written, point.state))
        probabilities = {name: texts[part] for name, part in zip(model.names, model.stated.slices, strict=True)}
        return probabilities, dict(zip(model.variable_names, texts[model.stated.size :], strict=True))


def is_unconditional(point: PointConditions) -> bool:
    """Whether no value of the free parameters changes the verdict."""
    return not point.conditions or any(condition.expression.is_number for condition in point.conditions)


def stability_conditions(
    model: ModelLike,
    *,
    at: Mapping[str, Sequence[Entry] | Entry] | None = None,
    parameter: str | None = None,
    points: FixedPoints | None = None,
) -> StabilityConditions:
    """Routh-Hurwitz conditions, and thresholds in `parameter`, at uniform play and the other exact fixed points.

    model       a model, a built-in name or a file
    at          {agent: [action], variable: value} names one fixed point instead, in numbers or expressions
    parameter   by default the first rate that the conditions hold
    points      the model's fixed points, if they are known already

    >>> import mads
    >>> stability_conditions(mads.load("coordination", actions=3))[0].thresholds[0].expression
    beta/3
    """
    model = load(model)
    if model.game.dimension > MAX_DIMENSION:
        raise InputError(
            f"The model has dimension {model.game.dimension}, and closed forms are limited to {MAX_DIMENSION}. "
            "Use `mads bifurcations` for numerical thresholds."
        )
    if parameter is not None and parameter not in model.parameters:
        raise InputError(f"The model has no parameter '{parameter}'. {suggest(parameter, model.parameters)}")
    if at and not can_be_linearised(model):
        raise InputError(
            "Closed forms take no model with states, continuous actions or time. "
            "Use `mads bifurcations` for numerical thresholds."
        )
    states = [_given_state(model, at)] if at else _exact_states(model, points)
    found = list(filter(None, (conditions_at(model, state, parameter) for state in states[:MAX_POINTS])))
    if at and not found:
        whatever = f" for every value of {parameter}" if parameter else ""
        raise InputError(
            f"That state is not a fixed point{whatever}, or the equations have a kink, no value or no limit there. "
            "`mads fixed-points` lists the fixed points with their stability."
        )
    omitted = max(0, len(states) - MAX_POINTS)
    return StabilityConditions(model, tuple(found), omitted, model.provenance(), _numbered(points or ()))


def can_be_linearised(model: Model) -> bool:
    """Whether closed forms apply at all, so that naming a point can help."""
    return model.is_plain or has_closed_forms(model)


def _exact_states(model: Model, points: FixedPoints | None) -> list[State]:
    if not model.is_plain:
        return solved_states(model) if has_closed_forms(model) else []
    states = [tuple(model.game.uniform_play)]
    if model.is_numeric and any(learner.memory_loss == 0 for learner in model.evaluated.learners):
        states += _numbered(fixed_points(model, time_limit=_SEARCH_SECONDS) if points is None else points)
    return list(dict.fromkeys(states))


def _numbered(points: Iterable[FixedPoint]) -> dict[State, int]:
    return {
        tuple(map(sp.Rational, point.exact_state.flat)): number
        for number, point in enumerate(points, 1)
        if point.exact_state is not None and not point.dimension
    }


def _given_state(model: Model, at: Mapping[str, Any]) -> State:
    given = {model.position(name): entries for name, entries in at.items() if name not in model.variable_names}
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
    for name in model.variable_names:
        values = np.ravel(np.array(at.get(name, []), dtype=object))
        if len(values) != 1:
            raise InputError(f"The state needs one value for the variable '{name}', such as {name}=1/2.")
        state.append(exact(values[0], f"The value of '{name}'"))
    return tuple(state)


def _point_json(point: PointConditions, names: Mapping[sp.Symbol, str]) -> dict[str, Any]:
    def formula(expression: sp.Expr | None) -> dict[str, str | None]:
        is_known = expression is not None
        return {
            "expression": written(expression) if is_known else None,
            "latex": latex(expression, names) if is_known else None,
        }

    conditions = [{**formula(expression), "holds": holds} for expression, holds in point.conditions or ()]
    return {
        "fixed": list(map(str, point.fixed)),
        "positive": list(map(str, point.positive)),
        "conditions": None if point.conditions is None else conditions,
        "parameter": point.parameter,
        "solved": point.solved,
        "thresholds": [
            {"kind": kind, "equation": written(equation), **formula(expression), "value": value}
            for kind, equation, expression, value in point.thresholds
        ],
    }


def _condition_rows(point: PointConditions, names: Mapping[sp.Symbol, str]) -> list[str]:
    return [row for side, _ in point.conditions or () for row in typeset.equation("0", side, names, relation="<")]


def threshold_sides(point: PointConditions, threshold: Threshold) -> tuple[sp.Expr, sp.Expr]:
    if threshold.expression is None:
        return sp.S.Zero, threshold.equation
    return symbol(str(point.parameter)), threshold.expression


def _threshold_rows(point: PointConditions, names: Mapping[sp.Symbol, str]) -> list[str]:
    rows = []
    for threshold in point.thresholds:
        left, right = threshold_sides(point, threshold)
        rows += typeset.equation(latex(left, names), right, names)
        rows[-1] += rf" \quad \text{{({NAMES[threshold.kind].removesuffix(' point')})}}"
    return rows
