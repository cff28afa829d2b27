"""Games from other libraries, which are known by their objects and never imported."""

from typing import Any

import numpy as np

from mads.common.errors import InputError
from mads.models.formats.nfg import parse_nfg
from mads.models.formats.normal_form import from_normal_form
from mads.models.spec.model import Model


def from_game(game: object, **parameters: object) -> Model:
    """A model from a game of nashpy, pygambit, QuantEcon or OpenSpiel.

    game         in normal form. Each library's layout of payoffs is known, so nothing needs transposing
    parameters   values, as in `load`
    """
    library = type(game).__module__.partition(".")[0]
    if library == "nashpy" and hasattr(game, "payoff_matrices"):
        model = from_normal_form(game.payoff_matrices)
    elif library == "quantecon" and hasattr(game, "payoff_profile_array"):
        model = from_normal_form(list(np.moveaxis(game.payoff_profile_array, -1, 0)))
    elif library == "pygambit" and hasattr(game, "to_nfg"):
        model = parse_nfg(game.to_nfg())
    elif library == "pyspiel" and hasattr(game, "player_utilities"):
        model = _from_open_spiel(game)
    else:
        raise InputError(
            f"A {type(game).__name__} is no normal-form game of nashpy, pygambit, QuantEcon or OpenSpiel. "
            "For matrices, use two_agents."
        )
    return model.with_parameters(**parameters)


def _from_open_spiel(game: Any) -> Model:
    players, state = range(game.num_players()), game.new_initial_state()
    actions = [[state.action_to_string(player, action) for action in state.legal_actions(player)] for player in players]
    arrays = [np.reshape(game.player_utilities(player), list(map(len, actions))) for player in players]
    return from_normal_form(arrays, actions=actions, title=game.get_type().long_name)
