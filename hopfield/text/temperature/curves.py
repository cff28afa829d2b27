"""A network over a range of temperatures in words."""

from hopfield.common.formats import Column, capitalised, first_rows, rounded, rounded_within, share_within, steps
from hopfield.temperature.curves import ThermalCurves
from hopfield.temperature.result import Thermal
from hopfield.text.temperature.thermal import TITLES, basis
from mads.common.documents.document import Block, Paragraph


def blocks(curves: ThermalCurves) -> list[Block]:
    tables = [block for when, points in curves.sides.items() for block in _table(points, when)]
    return [Paragraph(summary(curves)), *tables, Paragraph(basis(curves.points[0]))]


def summary(curves: ThermalCurves) -> str:
    sentences = [_course(points, when) for when, points in curves.sides.items()]
    doubtful = [point.temperature for point in (*curves.before, *curves.points) if not point.converged]
    if doubtful:
        sentences.append(f"The runs did not reach equilibrium at every temperature up to {max(doubtful):.3g}.")
    return " ".join(sentences)


def _course(points: tuple[Thermal, ...], when: str) -> str:
    cold, hot, parts = points[0], points[-1], []
    if cold.heat_capacity is not None:
        peak = max(points, key=lambda point: point.heat_capacity or 0)
        where = "peaks near" if peak not in (cold, hot) else "is largest at the end of the range,"
        parts.append(f"the heat capacity {where} temperature {peak.temperature:.3g}")
    if cold.relaxation_time and hot.relaxation_time:
        parts.append(
            f"the relaxation time goes from {steps(hot.relaxation_time)} steps at temperature {hot.temperature:.3g} "
            f"to {steps(cold.relaxation_time)} at {cold.temperature:.3g}"
        )
    text = ", and ".join(parts) or f"the temperature runs from {cold.temperature:.3g} to {hot.temperature:.3g}"
    return capitalised(f"{when}, {text}." if when else f"{text}.")


def _table(points: tuple[Thermal, ...], when: str) -> list[Block]:
    columns: list[Column] = [("Temperature", "r", [rounded(point.temperature) for point in points])]
    energy = "true_energy" if points[0].network.original else "mean_energy"
    for key in energy, "heat_capacity", "relaxation_time":
        cells = [rounded_within(getattr(point, key), point.intervals.get(key)) for point in points]
        columns.append((TITLES[key], "r", cells))
    tops = [max(point.minima, key=lambda minimum: minimum.weight, default=None) for point in points]
    columns.append(("Largest weight", "r", [share_within(top.weight, top.interval) if top else "" for top in tops]))
    return first_rows(columns, len(points), f"{when.capitalize()}." if when else "")
