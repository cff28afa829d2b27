"""The regimes over two parameters, with their borders as formulas."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import scipy  # which loads ndimage on first use
import sympy as sp
from numpy.typing import NDArray

from mads.analysis.bifurcations.window import Ranges, checked_span, count_of
from mads.analysis.conditions.borders import border_formulas
from mads.analysis.conditions.closed_forms import TIME_LIMIT, stability_conditions
from mads.analysis.conditions.records import equation_text
from mads.analysis.conditions.result import StabilityConditions
from mads.common.errors import InputError, suggest
from mads.common.frozen import read_only
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.models.expressions.parsing import symbol
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.solve.span import Span
from mads.symbolic.conditions.examples import stable_at
from mads.symbolic.conditions.logic.values import Samples
from mads.symbolic.conditions.regimes import requirements_of
from mads.symbolic.conditions.solution import Solved

PIXELS = 400
NOT_ALLOWED = -1
_COARSE = 12  # pixels along a side, where maps are only compared
_MOST_TRIED = 4  # choices of the other parameters' values
_CHUNK = 20_000  # samples at a time; each part of a formula keeps an array of this length
_SHORTEST_BORDER = 4  # pixels; another curve that crosses a border meets fewer
_OFF_CENTRE = (0.5137, 0.4787)  # within a pixel, so that no centre lies on a border with round coefficients


class Area(NamedTuple):
    """The `share` of a map on which the points with these numbers are the `stable` ones. `regime` is its number."""

    stable: tuple[int, ...]
    regime: int | None
    share: float
    centre: tuple[float, float]


class Border(NamedTuple):
    """It lies where `formula` is 0. `picture` has the formula's values beside it, and NaN elsewhere."""

    formula: sp.Expr
    picture: Floats


@dataclass(frozen=True, eq=False)
class RegimeMap(Result):
    """`labels` is a picture [second parameter, first] of indices into `areas`, with -1 where an assumption fails.

    `held` has the values of the other parameters. The points and the regimes are those of `conditions`.
    """

    model: Model
    conditions: StabilityConditions = field(repr=False)
    vary: tuple[Span, ...]
    held: Mapping[str, float]
    areas: tuple[Area, ...]
    borders: tuple[Border, ...] = field(repr=False)
    labels: NDArray[np.int64] = field(repr=False)
    provenance: Provenance
    status = Status.numerical
    method = "the exact conditions, evaluated at each pixel"
    json_keys = ("*_printed",)
    described_in = "mads.present.text.conditions.regime_map"

    @property
    def axes(self) -> list[Floats]:
        """Each parameter's values at the pixels."""
        return _axes(self.vary, PIXELS)

    @property
    def _printed(self) -> dict[str, Any]:
        points = self.conditions.as_record()["points"]
        return {"borders": [equation_text(border.formula) for border in self.borders], "points": points}


def regime_map(model: ModelLike, vary: Ranges, *, time_limit: float = TIME_LIMIT, seed: int = 0) -> RegimeMap:
    """Which points are stable as two parameters vary, and the formulas of the borders between them.

    model        a model, a built-in name or a file. Other parameters without values take those of a regime's example
    vary         {name: (low, high)} for two parameters
    time_limit   the seconds for deriving the conditions
    seed         of the examples

    >>> import mads
    >>> hawks = mads.one_population([["(V - C)/2", "V"], [0, "V/2"]], assume=["V, C > 0"])
    >>> [border.formula for border in regime_map(hawks, {"V": (0, 4), "C": (0, 3)}).borders]
    [-C + V]
    """
    model = load(model)
    spans = checked_spans(model, vary)
    return map_of(stability_conditions(model, check=False, time_limit=time_limit, seed=seed), spans)


def checked_spans(model: Model, vary: Ranges) -> tuple[Span, ...]:
    """A range may reach past the assumptions, as one from 0 does for a positive parameter."""
    if count_of(vary) != 2:
        raise InputError("A map of regimes varies two parameters, as --vary V=0:4 --vary C=0:4.")
    return tuple(checked_span(replace(model, assume=()), name, ends) for name, ends in vary.items())


def map_of(found: StabilityConditions, spans: Sequence[Span]) -> RegimeMap:
    solved = found.solved
    if solved is None:
        raise InputError("The regimes need rational equations, without memory loss. Use `mads bifurcations` for a map.")
    names = [name.name for name in solved.parameters.free]
    for span in spans:
        if span.name not in names:
            raise InputError(f"'{span.name}' is no free symbol of the conditions. {suggest(span.name, names)}")
    held = max(_held_values(solved, [span.name for span in spans]), key=lambda row: _variety(solved, row, spans))
    rows = _grid(solved, held, spans, PIXELS)
    patterns, labels = _labelled(solved, rows)
    if not patterns:
        raise InputError("No values in these ranges meet the assumptions. Choose other ranges, or change assume.")
    labels = labels.reshape(PIXELS, PIXELS)
    numbers = {regime.stable: number for number, regime in enumerate(found.regimes, 1)}
    areas = tuple(
        Area(stable, numbers.get(stable), float((labels == index).mean()), _centre(labels == index, spans))
        for index, stable in enumerate(patterns)
    )
    varied = {span.name for span in spans}
    others = {name: float(value) for name, value in zip(names, held, strict=True) if name not in varied}
    provenance = replace(
        found.provenance, parameters={**found.provenance.parameters, **others, **dict.fromkeys(varied)}
    )
    borders = tuple(_borders(solved, rows, labels, spans))
    return RegimeMap(found.model, found, tuple(spans), others, areas, borders, read_only(labels), provenance)


def telling_spans(solved: Solved) -> tuple[Span, ...]:
    """The two parameters, with ranges, whose map is the most varied. There are none if every map has one regime."""
    best: tuple[Span, ...] = ()
    most = 0.0
    for held in _held_values(solved, [])[: 2 if len(solved.parameters.free) > 12 else None]:
        spans = [_span_around(solved, name, value) for name, value in zip(solved.parameters.free, held, strict=True)]
        pairs = list(combinations(spans, 2))
        if not pairs:
            break
        labels = _labelled(solved, np.vstack([_grid(solved, held, pair, _COARSE) for pair in pairs]))[1]
        for pair, picture in zip(pairs, labels.reshape(len(pairs), -1), strict=True):
            if _entropy(picture) > most:
                best, most = pair, _entropy(picture)
    return best


def _span_around(solved: Solved, name: sp.Symbol, value: float) -> Span:
    """To a few times the value, within the numbers by which the assumptions bound it."""
    low, high = -3 * (abs(value) or 1), 3 * (abs(value) or 1)
    for side in solved.parameters.positive:
        constant, rest = side.as_coeff_Add()
        slope, bounded = rest.as_coeff_Mul()
        if bounded == name:
            end = float(-constant / slope)
            low, high = (max(low, end), high) if slope > 0 else (low, min(high, end))
    is_positive = bool((solved.space.pool(name) > 0).all())
    return Span(name.name, max(low, 0) if is_positive else low, high)


def _held_values(solved: Solved, varied: Sequence[str]) -> list[Floats]:
    """Rows of all the free parameters: the model's own values, and for those that it lacks the examples'."""
    free, given = solved.parameters.free, solved.parameters.values
    examples = [[float(regime.example[name.name]) for name in free] for regime in solved.regimes.found]
    rows = np.array([*examples, *solved.space.pool.rows[:200]]).reshape(-1, len(free))
    for column, name in enumerate(free):
        if name in given and name.name not in varied:
            rows[:, column] = float(given[name])
    allowed = rows[Samples(free, rows).meet(solved.space.assumed)]
    return list((allowed if len(allowed) else rows)[: max(1, min(len(examples), _MOST_TRIED))])


def _axes(spans: Sequence[Span], pixels: int) -> list[Floats]:
    return [span.at((np.arange(pixels) + offset) / pixels) for span, offset in zip(spans, _OFF_CENTRE, strict=True)]


def _grid(solved: Solved, held: Floats, spans: Sequence[Span], pixels: int) -> Floats:
    rows = np.tile(held, (pixels**2, 1))
    for span, values in zip(spans, np.meshgrid(*_axes(spans, pixels)), strict=True):
        rows[:, solved.parameters.free.index(symbol(span.name))] = values.ravel()
    return rows


def _chunks(solved: Solved, rows: Floats) -> Iterator[Samples]:
    return (Samples(solved.parameters.free, rows[first : first + _CHUNK]) for first in range(0, len(rows), _CHUNK))


def _labelled(solved: Solved, rows: Floats) -> tuple[list[tuple[int, ...]], NDArray[np.int64]]:
    """The sets of stable points that occur, in the regimes' order, and for each row an index into them."""
    requirements = requirements_of(solved.search.points)
    parts = [(stable_at(chunk, requirements)[0], chunk.meet(solved.space.assumed)) for chunk in _chunks(solved, rows)]
    flags, is_allowed = (np.concatenate(part) for part in zip(*parts, strict=True))
    keys = np.packbits(np.column_stack([flags, is_allowed]), axis=1)[is_allowed]
    _, firsts, indices = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True)
    seen = [tuple(np.array(list(requirements), dtype=int)[row].tolist()) for row in flags[is_allowed][firsts]]
    patterns = sorted(seen, key=lambda stable: (not stable, len(stable), stable))
    labels = np.full(len(rows), NOT_ALLOWED)
    labels[is_allowed] = np.array(list(map(patterns.index, seen)), dtype=int)[indices]
    return patterns, labels


def _variety(solved: Solved, held: Floats, spans: Sequence[Span]) -> float:
    labels = _labelled(solved, _grid(solved, held, spans, _COARSE))[1]
    return _entropy(labels) if (labels != NOT_ALLOWED).any() else -1


def _entropy(labels: NDArray[np.int64]) -> float:
    """Of the allowed part, times its share."""
    counts = np.bincount(labels[labels != NOT_ALLOWED])
    counts = counts[counts > 0]
    return float(-(counts / len(labels) * np.log(counts / max(1, counts.sum()))).sum())


def _centre(inside: NDArray[np.bool_], spans: Sequence[Span]) -> tuple[float, float]:
    """The point that lies deepest inside."""
    depth = scipy.ndimage.distance_transform_edt(np.pad(inside, 1))[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    across, up = _axes(spans, PIXELS)
    return float(across[column]), float(up[row])


def _borders(solved: Solved, rows: Floats, labels: NDArray[np.int64], spans: Sequence[Span]) -> Iterator[Border]:
    """The shortest formulas that change sign between the pixels of different regimes, until each such step has one."""
    candidates = [point for point in solved.search.points if point.can_be_stable is not False]
    is_allowed = labels != NOT_ALLOWED
    open_steps = _steps(labels, np.not_equal) & _steps(is_allowed, np.logical_and)
    beside = scipy.ndimage.binary_dilation(open_steps.any(axis=0), iterations=3)
    samples = Samples(solved.parameters.free, rows[beside.ravel()])
    for formula in border_formulas(candidates, [span.name for span in spans]):
        picture = np.full(labels.shape, np.nan)
        picture[beside] = samples(formula)
        crossed = open_steps & (_steps(np.sign(picture), np.multiply) < 0)
        if crossed.sum() >= _SHORTEST_BORDER:
            open_steps &= ~crossed
            is_near = scipy.ndimage.binary_dilation(crossed.any(axis=0), np.ones((3, 3), dtype=bool))
            yield Border(formula, read_only(np.where(is_near, picture, np.nan)))


def _steps(picture: Any, operation: Any) -> Any:
    """[direction, row, column]: the operation on each pixel and the next one up, and on it and the next one across."""
    padded = np.pad(picture, ((0, 1), (0, 1)), mode="edge")
    return np.array([operation(picture, padded[1:, :-1]), operation(picture, padded[:-1, 1:])])
