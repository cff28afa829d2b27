"""The list of fixed points: how many there are, how stable, and which are Nash equilibria."""

from collections import Counter
from collections.abc import Sequence

from mads.analysis.equilibria.point import FixedPoint, fractions
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.states.by_agent import SHOWN_AGENTS, ByAgent
from mads.common.documents.document import Block, Bullets, Paragraph, Table
from mads.common.status import Hypothesis
from mads.common.wording import counted, listed
from mads.present.text.states import agents_shown, complex_text, point_cells

_SHOWN_POINTS = 300
_SHOWN_CORNERS = 4
# That faces which repel are left out goes without saying. A search whose faces may attract is not complete.
_SCOPES = {
    Hypothesis.ranges: " within the variables' ranges",
    Hypothesis.defined: " where the field has a value or a limit",
}
_ANSWERS = {True: "yes", False: "no", None: "undecided"}
_STABILITIES = {"stable": "stable", "neutral": "neutral", "unstable": "unstable", "undecided": "of undecided stability"}


def summary(found: FixedPoints) -> str:
    points, continua = _points_and_continua(found)
    opening = "The model has" if found.complete else "The search found"
    if not points and not continua:
        return f"{opening} no fixed point."
    if not continua:
        return f"{opening} {_tally(points)}."
    dimensions = [str(dimension) for dimension in sorted({point.dimension for point in continua})]
    sizes = f"{'dimensions' if len(dimensions) > 1 else 'dimension'} {listed(dimensions)}"
    text = f"{opening} {counted(len(continua), 'continuum', 'continua')} of fixed points, of {sizes}"
    if not points:
        return f"{text}."
    corners = {tuple(corner) for point in continua if point.corners is not None for corner in point.corners.flat}
    attached = sum(point.exact_state is not None and tuple(point.exact_state.flat) in corners for point in points)
    text += f", and {_tally(points, 'single point')}."
    if attached == len(points):
        return f"{text} Each single point is a corner of a continuum."
    if attached:
        return f"{text} Of these points, {counted(attached, 'is a corner of a continuum', 'are corners of continua')}."
    return text


def findings(found: FixedPoints) -> list[str]:
    """The summary with a word on whether the list is whole; then, at alpha = 0, the Nash equilibria."""
    if found.complete:
        scope = "".join(_SCOPES.get(hypothesis, "") for hypothesis in found.hypotheses)
        completeness = f"It is proved that none is missing{scope}."
    elif len(found):
        completeness = "Others may exist."
    else:
        completeness = "That does not show that there is none."
    sentences = [f"{summary(found)} {completeness}"]
    if len(found) and all(point.nash is not None for point in found):
        sentences.append(_nash_equilibria(found))
    return sentences


def blocks(found: FixedPoints, most: int | None = _SHOWN_POINTS) -> list[Block]:
    shown = found.fixed_points[:most]
    sentences = findings(found)
    if found.convergence_proof:
        sentences.append(found.convergence_proof.reason)
    parts: list[Block] = [Paragraph(" ".join([*sentences, found.method]))]
    if found.undecided:
        parts.append(Bullets(found.undecided))
    if shown:
        parts.append(_table(found, shown))
    continua = [_continuum(number, point) for number, point in enumerate(shown, 1) if point.dimension]
    if continua:
        parts.append(Paragraph("The table describes one point of each continuum; stability can change along it."))
        parts.append(Bullets(continua))
    return parts


def _table(found: FixedPoints, shown: Sequence[FixedPoint]) -> Table:
    model = found.model
    states = [point_cells(point) for point in shown]
    columns = {"#": [str(number) for number in range(1, len(shown) + 1)]}
    for heading in states[0]:
        columns[heading] = [cells[heading] for cells in states]
    if any(point.strategies for point in shown):
        columns["Strategies"] = [" and ".join(dict.fromkeys(point.strategies.values())) for point in shown]
    if model.states and not model.states.is_memory:
        for state in model.states.names[:SHOWN_AGENTS]:
            columns[f"Time in {state}"] = [f"{point.time_in_states[state]:.1%}" for point in shown]
    columns["Type"] = [point.kind for point in shown]
    leading = f"Leading {model.game.time.value_noun}"
    columns[leading] = [complex_text(point.eigenvalues[0]) if len(point.eigenvalues) else "" for point in shown]
    if any(point.nash is not None for point in shown):
        columns["Nash"] = [_ANSWERS[point.nash] for point in shown]
    if any(point.ess is not None for point in shown):
        columns["ESS"] = [_ANSWERS[point.ess] for point in shown]
    if all(point.status == point.spectrum.status for point in shown):
        columns["Status"] = [point.status for point in shown]
    else:
        columns["Position is"] = [point.status for point in shown]
        columns["Stability is"] = [point.spectrum.status for point in shown]

    omissions = []
    if len(shown) < len(found):
        omissions.append(f"The first {len(shown)} of {len(found):,}; the JSON has all.")
    agents = agents_shown(model, states[0])
    if agents < len(model.agents):
        omissions.append(f"The first {agents} agents; the JSON has all.")
    if any(point.spectrum.omitted for point in shown):
        omissions.append("Only the leading eigenvalues were computed.")
    return Table(list(columns), list(zip(*columns.values(), strict=True)), " ".join(omissions), "r")


def _nash_equilibria(found: FixedPoints) -> str:
    points, continua = _points_and_continua(found)
    count = sum(bool(point.nash) for point in points)
    if not continua:
        if len(points) == 1:
            return f"The fixed point is {'a' if count else 'not a'} Nash equilibrium."
        if count == len(points):
            return "Every one of the fixed points is a Nash equilibrium."
        if not count:
            return f"Of the {len(points):,} fixed points, none is a Nash equilibrium."
        return f"Of the {len(points):,} fixed points, {counted(count, 'is a Nash equilibrium', 'are Nash equilibria')}."
    holding = sum(map(_holds_an_equilibrium, continua))
    places = []
    if count:
        places.append(f"at {_some(count, len(points), 'single point', 'single points')}")
    if holding:
        places.append(f"on {_some(holding, len(continua), 'continuum', 'continua')}")
    text = f"Nash equilibria lie {listed(places)}." if places else "No listed point is a Nash equilibrium."
    unknown = sum(not point.nash and point.nash_corners is None for point in continua)
    if unknown:
        text += f" On {_some(unknown, len(continua), 'continuum', 'continua')}, only one point was tested."
    return text


def _holds_an_equilibrium(continuum: FixedPoint) -> bool:
    return bool(continuum.nash or (continuum.nash_corners is not None and len(continuum.nash_corners.flat)))


def _continuum(number: int, point: FixedPoint) -> str:
    text = f"Number {number} is a continuum of dimension {point.dimension}"
    if point.equations:
        text += f": the states of its face at which {listed([f'{side} = 0' for side in point.equations])}."
    else:
        text += "." if point.corners is None else f": {_hull(point.corners)}."
    if point.corners is None or point.nash_corners is None:
        return text
    nash = {tuple(corner) for corner in point.nash_corners.flat}
    if nash == {tuple(corner) for corner in point.corners.flat}:
        return f"{text} All its points are Nash equilibria."
    if nash:
        return f"{text} Its Nash equilibria are {_hull(point.nash_corners)}."
    return f"{text} It has no Nash equilibrium."


def _points_and_continua(found: FixedPoints) -> tuple[list[FixedPoint], list[FixedPoint]]:
    return [point for point in found if not point.dimension], [point for point in found if point.dimension]


def _some(count: int, total: int, noun: str, plural: str) -> str:
    if count < total:
        return f"{count:,} of the {plural}"
    return f"the {noun}" if total == 1 else f"every {noun}"


def _tally(points: Sequence[FixedPoint], noun: str = "fixed point") -> str:
    if len(points) == 1:
        return f"1 {noun}, {_character(points[0])}"
    counts = Counter[str](point.stability for point in points)
    if len(counts) == 1:
        (stability,) = counts
        return f"{counted(len(points), noun)}, {'both' if len(points) == 2 else 'all'} {_STABILITIES[stability]}"
    groups = [f"{counts[stability]:,} {words}" for stability, words in _STABILITIES.items() if counts[stability]]
    return f"{counted(len(points), noun)}: {listed(groups)}"


def _character(point: FixedPoint) -> str:
    if point.stability == "undecided":
        return _STABILITIES["undecided"]
    kind = point.kind.removesuffix(" point")
    if kind in ("stable", "unstable", "degenerate"):
        return f"which is {kind}"
    text = f"an {kind}" if kind.startswith("u") else f"a {kind}"
    if point.stability == "unstable" and "unstable" not in kind:
        text += ", which is unstable"
    return text


def _hull(corners: ByAgent) -> str:
    count = len(corners.flat)
    texts = []
    for corner in range(min(count, _SHOWN_CORNERS)):
        parts = [f"{name} = {fractions(corners[name][corner])}" for name in corners]
        parts += [f"{name} = {values[corner]}" for name, values in corners.variables.items()]
        texts.append(f"[{', '.join(parts)}]")
    if count == 1:
        return f"the point {texts[0]}"
    if count == 2:
        return f"the segment from {texts[0]} to {texts[1]}"
    more = f" and {count - len(texts)} more corners" if count > len(texts) else ""
    return f"the convex hull of {', '.join(texts)}{more}"
