"""Barriers in words."""

from hopfield.common.formats import ROWS, Column, capitalised, first_rows, number, sentences, state_cell
from hopfield.common.results import is_fitted
from hopfield.landscapes.barriers import Barriers
from hopfield.text.landscapes.columns import about_network
from mads.common.documents.document import Block, Paragraph
from mads.common.wording import counted


def blocks(result: Barriers) -> list[Block]:
    basis = sentences(f"{result.status.capitalize()}.", about_network(result.network))
    return [Paragraph(summary(result)), *table(result), *_path_table(result), Paragraph(basis)]


def summary(result: Barriers) -> str:
    opening = f"The network has {counted(len(result.minima), 'minimum', 'minima')}."
    origin, destination = result.ends
    if origin == destination:
        return opening
    rise, flips = _height(result, result.barrier(origin, destination)), counted(len(result.lowest_path) - 1, "flip")
    return f"{opening} From no. {origin} to no. {destination}, the energy must rise by {rise}, on a path of {flips}."


def table(result: Barriers, rows: int = ROWS) -> list[Block]:
    shown = result.minima[:rows]
    # Each minimum but the deepest joins a deeper one in just one merge.
    exits = sorted(result.merges, key=lambda merge: merge.shallow)[: rows - 1]
    columns: list[Column] = [
        ("No.", "r", [str(minimum.number) for minimum in shown]),
        ("Minimum", "l", [state_cell(minimum.state) for minimum in shown]),
        *_objectives(result, [minimum.state for minimum in shown]),
        ("Energy", "r", [_height(result, minimum.energy) for minimum in shown]),
        ("Joins", "r", ["", *(str(merge.deep + 1) for merge in exits)]),
        ("Saddle state", "l", ["", *(state_cell(merge.state) for merge in exits)]),
        ("Saddle", "r", ["", *(_height(result, merge.saddle) for merge in exits)]),
        ("Barrier", "r", ["", *(_height(result, merge.barrier) for merge in exits)]),
    ]
    return first_rows(columns, len(result.minima), "The lowest barrier from each minimum to one listed above it.")


def _path_table(result: Barriers) -> list[Block]:
    steps = result.lowest_path
    if len(steps) == 1:
        return []
    columns: list[Column] = [
        ("Flip", "l", [step.flipped or "" for step in steps]),
        ("State", "l", [state_cell(step.state) for step in steps]),
        *_objectives(result, [step.state for step in steps]),
        ("Energy", "r", [_height(result, step.energy) for step in steps]),
    ]
    return first_rows(columns, len(steps), "A lowest path from no. {} to no. {}.".format(*result.ends))


def _height(result: Barriers, energy: float | None) -> str:
    """No data fix more than three decimals of a fit."""
    return f"{energy:z.3f}" if is_fitted(result.network) else number(energy)


def _objectives(result: Barriers, states: list[str]) -> list[Column]:
    problem = result.network.truth.problem
    if problem is None:
        return []
    return [(capitalised(problem.quantity), "r", [number(result.network.objective(state)) for state in states])]
