"""A list of minima in words."""

from hopfield.common.formats import ROWS, Column, first_rows, sentences, state_cell, yes_no
from hopfield.common.results import is_game
from hopfield.landscapes.listing import in_words
from hopfield.landscapes.minima import Minima
from hopfield.networks.regulatory.network import RegulatoryNetwork
from hopfield.text.landscapes.columns import about_network, units_cell, value_columns, value_of
from mads.common.documents.document import Block, Paragraph
from mads.common.wording import counted


def blocks(result: Minima) -> list[Block]:
    network, shown = result.network, result.minima[:ROWS]
    columns: list[Column] = [
        ("No.", "r", [str(minimum.number or "") for minimum in shown]),
        ("State", "l", [state_cell(minimum.state) for minimum in shown]),
        ("Active units", "l", [units_cell(minimum.active) for minimum in shown]),
        *value_columns(network, shown),
        ("Strict", "l", [yes_no(minimum.strict) for minimum in shown]),
        ("Recalls", "l", [minimum.recall or "" for minimum in shown]),
    ]
    caption = "Minima, deepest first." if network.symmetric or result.sizes else "Fixed points."
    basis = sentences(f"{result.status.capitalize()}.", about_network(network))
    return [Paragraph(summary(result)), *first_rows(columns, len(result.minima), caption), Paragraph(basis)]


def summary(result: Minima) -> str:
    network, strict = result.network, sum(minimum.strict for minimum in result.minima)
    if isinstance(network, RegulatoryNetwork):
        return f"The network has {counted(len(result.minima), 'fixed point')}, if a unit whose input is 0 stays."
    states = counted(len(result.minima), "state")
    if is_game(network):
        states += " (pure Nash equilibria of these weights)"
    opening = f"No single flip improves {states}, {strict:,} of them strict."
    value = value_of(network, result.minima[0]) if result.minima else ""
    if not value:
        return opening
    words = in_words(network, result.minima[0].state)
    return f"{opening} The best has {value}: {words}." if words else f"{opening} The best has {value}."
