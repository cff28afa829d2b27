"""A network at one temperature in words."""

from hopfield.common.formats import (
    ROWS,
    Column,
    first_rows,
    number,
    rounded_within,
    sentences,
    share,
    share_within,
    state_cell,
    steps,
)
from hopfield.common.results import caveat
from hopfield.temperature.result import Passage, Thermal, Weight
from hopfield.text.landscapes.columns import value_columns
from mads.common.documents.document import Block, Paragraph, Table

TITLES = {
    "log_partition": "Log of the partition function",
    "mean_energy": "Mean energy",
    "true_energy": "Mean energy under the true weights",
    "heat_capacity": "Heat capacity",
    "relaxation_time": "Relaxation time (steps)",
}
_SHOWN_PASSAGE_MINIMA = 6  # columns that fit across a terminal
_SHOWN_STATES = 10


def blocks(thermal: Thermal) -> list[Block]:
    return [
        Paragraph(summary(thermal)),
        *_quantities_table(thermal),
        *_weights_table(thermal),
        *_passages_table(thermal),
        *_states_table(thermal),
        *_means_table(thermal),
        Paragraph(basis(thermal)),
    ]


def _heaviest_first(thermal: Thermal) -> list[Weight]:
    """Rounded, so that mirror images stay in the order of their numbers."""
    return sorted(thermal.minima, key=lambda minimum: -round(minimum.weight, 12))


def summary(thermal: Thermal) -> str:
    text = f"At temperature {thermal.temperature:g}, "
    if thermal.minima:
        top = _heaviest_first(thermal)[0]
        most = "has the most weight" if thermal.exact else "drew the most samples"
        text += f"minimum no. {top.number} {most}, {share_within(top.weight, top.interval)}."
    else:
        text += "play does not cool into a fixed point."
    if thermal.relaxation_time:
        text += f" The network forgets its start in about {steps(thermal.relaxation_time)} steps."
    if not thermal.converged:
        text += " The runs have not reached equilibrium, so trust no interval."
    return text


def basis(thermal: Thermal) -> str:
    network = thermal.network
    how = f"From all {2**network.size:,} states." if thermal.exact else "Sampled, with 95% intervals."
    return sentences(*thermal.remarks, how, caveat(network), f"{network.describe()}. A step gives one agent a turn.")


def _quantities_table(thermal: Thermal) -> list[Block]:
    rows = []
    for key, title in TITLES.items():
        value = getattr(thermal, key)
        if value is not None:
            rows.append([title, number(value) if thermal.exact else rounded_within(value, thermal.intervals[key])])
    return [Table(["Quantity", "Value"], rows, align="lr")] if rows else []


def _weights_table(thermal: Thermal) -> list[Block]:
    shown = sorted(_heaviest_first(thermal)[:ROWS], key=lambda minimum: minimum.number)
    columns: list[Column] = [
        ("No.", "r", [str(minimum.number) for minimum in shown]),
        ("Minimum", "l", [state_cell(minimum.state) for minimum in shown]),
        *value_columns(thermal.network, [minimum.attractor for minimum in shown]),
        ("Weight", "r", [share_within(minimum.weight, minimum.interval, 1) for minimum in shown]),
    ]
    caption = "A weight is the chance that a state drawn at this temperature ends there when cooled at once."
    return first_rows(columns, len(thermal.minima), caption)


def _passages_table(thermal: Thermal) -> list[Block]:
    passages = {(passage.origin, passage.destination): passage for passage in thermal.passage_times or ()}
    origins = {origin for origin, _ in passages}
    shown = [minimum for minimum in thermal.minima if minimum.state in origins][:_SHOWN_PASSAGE_MINIMA]
    columns: list[Column] = [("From", "l", [f"no. {origin.number}" for origin in shown])]
    for end in shown:
        cells = [_passage_cell(passages.get((origin.state, end.state))) for origin in shown]
        columns.append((f"To no. {end.number}", "r", cells))
    return first_rows(columns, len(origins), "The mean number of steps to the first visit.")


def _passage_cell(passage: Passage | None) -> str:
    if passage is None:
        return ""
    if passage.time is None:
        return "too long"
    if passage.interval:
        return f"{passage.time:.3g} ± {passage.interval[1] - passage.time:.2g}"
    return f"{passage.time:.6g}"


def _states_table(thermal: Thermal) -> list[Block]:
    if thermal.network.symmetric:
        return []
    shown = thermal.stationary[:_SHOWN_STATES]
    columns: list[Column] = [
        ("State", "l", [state_cell(state) for state, _ in shown]),
        ("Probability", "r", [share(probability) for _, probability in shown]),
    ]
    return first_rows(columns, len(thermal.stationary), "The stationary distribution.")


def _means_table(thermal: Thermal) -> list[Block]:
    if not thermal.means.any():
        return []
    intervals = thermal.intervals.get("means", [None] * ROWS)
    means = [rounded_within(mean, ends) for mean, ends in zip(thermal.means[:ROWS], intervals, strict=False)]
    columns: list[Column] = [("Agent", "l", thermal.names[:ROWS]), ("Mean", "r", means)]
    return first_rows(columns, thermal.network.size, "Each agent's probability of + less that of -.")
