"""The sentences that describe fixed points."""

from collections import Counter
from collections.abc import Sequence

from mads.analysis.equilibria.point import FixedPoint, fractions
from mads.analysis.states.by_agent import ByAgent
from mads.common.wording import counted, listed

_SHOWN_CORNERS = 4


def summary(found: Sequence[FixedPoint], complete: bool) -> str:
    points, sets = _points_and_continua(found)
    opening = "The model has" if complete else "The search found"
    if not points and not sets:
        return f"{opening} no fixed point."
    if not sets:
        return f"{opening} {_tally(points)}."
    dimensions = sorted({point.dimension for point in sets})
    sizes = f"dimension{'s' * (len(dimensions) > 1)} {listed(list(map(str, dimensions)))}"
    text = f"{opening} {counted(len(sets), 'continuum', 'continua')} of fixed points, of {sizes}"
    if not points:
        return f"{text}."
    corners = {tuple(corner) for point in sets if point.corners is not None for corner in point.corners.flat}
    attached = sum(point.exact_state is not None and tuple(point.exact_state.flat) in corners for point in points)
    text += f", and {_tally(points, 'single point')}."
    if attached == len(points):
        return f"{text} Each single point is a corner of a continuum."
    if attached:
        return f"{text} Of these points, {counted(attached, 'is a corner of a continuum', 'are corners of continua')}."
    return text


def equilibria(found: Sequence[FixedPoint]) -> list[str]:
    """A sentence on the Nash equilibria, where the model has that notion."""
    if not len(found) or any(point.nash is None for point in found):
        return []
    points, sets = _points_and_continua(found)
    count = sum(bool(point.nash) for point in points)
    if not sets:
        if len(points) == 1:
            return [f"The fixed point is {'a' if count else 'not a'} Nash equilibrium."]
        if count == len(points):
            return ["Every one of the fixed points is a Nash equilibrium."]
        verdict = (
            counted(count, "is a Nash equilibrium", "are Nash equilibria") if count else "none is a Nash equilibrium"
        )
        return [f"Of the {len(points):,} fixed points, {verdict}."]
    holding = sum(
        bool(point.nash or (point.nash_corners is not None and len(point.nash_corners.flat))) for point in sets
    )
    unknown = sum(not point.nash and point.nash_corners is None for point in sets)
    places = [f"at {_some(count, len(points), 'single point', 'single points')}"] * bool(count)
    places += [f"on {_some(holding, len(sets), 'continuum', 'continua')}"] * bool(holding)
    text = f"Nash equilibria lie {listed(places)}." if places else "No listed point is a Nash equilibrium."
    return [
        text + f" On {_some(unknown, len(sets), 'continuum', 'continua')}, only one point was tested." * bool(unknown)
    ]


def continuum(number: int, point: FixedPoint) -> str:
    text = f"Number {number} is a continuum of dimension {point.dimension}"
    if point.equations:
        text += f": the states of its face at which {listed([f'{side} = 0' for side in point.equations])}."
    else:
        text += "." if point.corners is None else f": {_hull(point.corners)}."
    if point.corners is not None and point.nash_corners is not None:
        nash = {tuple(corner) for corner in point.nash_corners.flat}
        if nash == {tuple(corner) for corner in point.corners.flat}:
            text += " All its points are Nash equilibria."
        else:
            text += f" Its Nash equilibria are {_hull(point.nash_corners)}." if nash else " It has no Nash equilibrium."
    return text


def _points_and_continua(found: Sequence[FixedPoint]) -> tuple[list[FixedPoint], list[FixedPoint]]:
    return [point for point in found if not point.dimension], [point for point in found if point.dimension]


def _some(count: int, total: int, noun: str, plural: str) -> str:
    if count < total:
        return f"{count:,} of the {plural}"
    return f"the {noun}" if total == 1 else f"every {noun}"


def _tally(points: Sequence[FixedPoint], noun: str = "fixed point") -> str:
    if len(points) == 1:
        kind = points[0].kind.removesuffix(" point")
        if points[0].stability == "neutral" and points[0].spectrum.status != "exact":
            return f"1 {noun}, of undecided stability"
        if kind in ("stable", "unstable", "degenerate"):
            return f"1 {noun}, which is {kind}"
        unstable = ", which is unstable" * (points[0].stability == "unstable" and "unstable" not in kind)
        return f"1 {noun}, {'an' if kind[0] == 'u' else 'a'} {kind}{unstable}"
    verdicts = Counter(
        "undecided" if point.stability == "neutral" and point.spectrum.status != "exact" else point.stability
        for point in points
    )
    names = {"stable": "stable", "neutral": "neutral", "unstable": "unstable", "undecided": "of undecided stability"}
    if len(verdicts) == 1:
        return f"{counted(len(points), noun)}, {'both' if len(points) == 2 else 'all'} {names[next(iter(verdicts))]}"
    return f"{counted(len(points), noun)}: {listed([f'{verdicts[v]:,} {names[v]}' for v in names if verdicts[v]])}"


def _hull(corners: ByAgent) -> str:
    shown = range(min(len(corners.flat), _SHOWN_CORNERS))
    texts = ["[" + ", ".join(f"{name} = {fractions(corners[name][i])}" for name in corners) + "]" for i in shown]
    if len(corners.flat) <= 2:
        return f"the point {texts[0]}" if len(texts) == 1 else f"the segment from {texts[0]} to {texts[1]}"
    more = f" and {len(corners.flat) - len(texts)} more corners" if len(corners.flat) > len(texts) else ""
    return f"the convex hull of {', '.join(texts)}{more}"
