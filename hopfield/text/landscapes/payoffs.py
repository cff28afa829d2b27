"""One state's payoffs in words."""

import numpy as np

from hopfield.common.formats import Column, capitalised, first_rows, number, sentences
from hopfield.common.results import caveat, is_game
from hopfield.energy.yardsticks import yardstick
from hopfield.landscapes.payoffs import Game
from hopfield.networks.states import as_spins
from mads.common.documents.document import Block, Paragraph


def blocks(game: Game) -> list[Block]:
    network = game.network
    columns: list[Column] = [("Agent", "l", network.names), ("Plays", "l", list(game.state))]
    if is_game(network):
        columns.append(("Utility", "r", list(map(number, game.utilities))))
        columns.append(("Gain from switching", "r", list(map(number, game.gains))))
    else:
        name, measure, _ = yardstick(network.truth)
        neighbours = as_spins(game.state, network.size) * (1 - 2 * np.eye(network.size, dtype=np.int8))
        columns.append((f"{capitalised(name)} after a flip", "r", list(map(number, measure(neighbours)))))
    return [Paragraph(summary(game)), *first_rows(columns, network.size, "")]


def summary(game: Game) -> str:
    network = game.network
    if is_game(network):
        worth = f"Total utility is {number(game.utility)}."
        verdict = f"This is {'a' if game.nash else 'not a'} Nash equilibrium."
    else:
        name, measure, _ = yardstick(network.truth)
        worth = f"The {name} is {number(float(measure(as_spins(game.state, network.size))))}."
        verdict = f"{'No' if game.nash else 'A'} single flip improves it."
    return sentences(worth, verdict, caveat(network.truth))
