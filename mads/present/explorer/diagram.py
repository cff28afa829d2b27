"""A bifurcation diagram as the page draws it: pieces of curves, each with one verdict."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from scipy.interpolate import PchipInterpolator

from mads.analysis.bifurcations.cycles.branches import CycleBranch
from mads.analysis.bifurcations.result import NAMES, BifurcationDiagram, stretches
from mads.models.game.game import Floats

_SPACING = 0.025  # between the points of a curve, as a share of the picture
_LEAST_SIZE = 1e-300  # of a quantity that stays 0


def diagram_data(diagram: BifurcationDiagram) -> dict[str, Any]:
    model, width = diagram.model, diagram.span.width
    branches = [(b.values, model.game.linear(b.log_state.flat), b.stretch_stability) for b in diagram.branches]
    cycles = [line for branch in diagram.cycles for line in _cycle_lines(diagram, branch)]
    return {
        "low": diagram.span.low,
        "high": diagram.span.high,
        "branches": [piece for line in branches for piece in _pieces(*line, width)],
        "cycles": [piece for line in cycles for piece in _pieces(*line, width) if piece["stability"] != "undecided"],
        "bifurcations": [
            {"name": NAMES[point.kind], "value": point.value, "state": _short(model.game.linear(point.log_state.flat))}
            for point in diagram.bifurcations
        ],
    }


def _cycle_lines(diagram: BifurcationDiagram, branch: CycleBranch) -> Iterator[tuple[Floats, Floats, list[str]]]:
    """Each point of a map's cycles, or each quantity's extremes along a flow's."""
    orbits = np.stack([diagram.model.game.linear(cycle.log_state.flat[:-1]) for cycle in branch.cycles], axis=1)
    lines = diagram.model.game.time.outline(orbits)
    births = np.tile(lines[:, 0].reshape(2, -1, lines.shape[-1]).mean(axis=0), (2, 1))  # lines leave in pairs
    verdicts = stretches([cycle.stability for cycle in (branch.cycles[0], *branch.cycles)])
    # All the unstable orbits of a cascade would hide the stable ones.
    verdicts = [verdict if verdict == "stable" or len(lines) == 2 else "undecided" for verdict in verdicts]
    for birth, line in zip(births, lines, strict=True):
        yield np.append(branch.origin, branch.values), np.vstack([birth, line]), verdicts


def _pieces(values: Floats, states: Floats, verdicts: Sequence[str], width: float) -> Iterator[dict[str, Any]]:
    first = 0
    for verdict, run in groupby(verdicts):
        last = first + len(list(run))
        points = _evened(np.column_stack([values, states])[first : last + 1], width)
        yield {"stability": verdict, "values": _short(points[:, 0], 9), "states": list(map(_short, points[:, 1:]))}
        first = last


def _evened(points: Floats, width: float) -> Floats:
    """Even points along a curve through the given ones that overshoots none of them."""
    scales = np.append(width, np.maximum(np.abs(points[:, 1:]).max(axis=0), _LEAST_SIZE))
    steps = np.abs(np.diff(points / scales, axis=0)).max(axis=1)
    lengths, kept = np.unique(np.cumsum([0, *steps]), return_index=True)
    if len(kept) < 2:
        return points
    return PchipInterpolator(lengths, points[kept])(np.linspace(0, lengths[-1], 8 + int(lengths[-1] / _SPACING)))


def _short(numbers: Floats, digits: int = 4) -> list[float]:
    return [float(f"{number:.{digits}g}") for number in numbers]
