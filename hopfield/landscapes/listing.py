"""The one order in which states are numbered, and what a state means in words."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hopfield.common.formats import listed
from hopfield.common.machine import spans
from hopfield.common.results import is_fitted
from hopfield.energy.sizes import size_weighting
from hopfield.landscapes.patterns import nearest_pattern
from hopfield.networks.field_agent import has_field_agent
from hopfield.networks.network import Network
from hopfield.networks.regulatory.network import RegulatoryNetwork
from hopfield.networks.states import as_spins

STATES_AT_ONCE = 2**14
_MOST_NAMES = 24  # in a sentence


def over_states(measure: Callable[[np.ndarray], Any], spins: np.ndarray) -> np.ndarray:
    """Apply a network's measure to many states, a few at a time: it widens each spin to 64 bits."""
    return np.concatenate([measure(spins[slice(*span)]) for span in spans(len(spins), STATES_AT_ONCE) or [(0, 0)]])


def numbering_order(spins: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """States [state, agent] by rising rank, which is their level if they have one. Mirror images of one rank adjoin.

    Nothing else enters, so a minimum has the same number whichever analysis lists it.
    """
    relative = np.packbits(spins != spins[:, -1:], axis=1, bitorder="little")
    return np.lexsort((spins[:, -1], *relative.T, ranks))


def sizes_of(network: Network) -> tuple[float, ...] | None:
    """Those of a size-weighted network, and None for any other."""
    weighting = None if network.symmetric else size_weighting(network)
    return weighting.sizes if weighting else None


def in_words(network: Network, state: str) -> str:
    """Such as "Ann and Cy play + and the others -". Empty where words would say no more than the state itself."""
    spins, names, problem = as_spins(state, network.size), network.names, network.truth.problem
    if len(network.patterns):
        return _as_memory(nearest_pattern(network.patterns, spins))
    if has_field_agent(network):
        spins, names = spins[:-1] * spins[-1], names[:-1]
    plus = [name for name, spin in zip(names, spins, strict=True) if spin > 0]
    if len(plus) > _MOST_NAMES or not (problem or network.named):
        return ""
    unanimous = len(plus) in (0, len(names))
    if problem and problem.kind == "maxcut":
        return "" if unanimous else f"one side of the cut is {listed(plus, _MOST_NAMES)}"
    words = _vocabulary(network)
    if unanimous:
        return f"every {words.noun} {words.verb} {words.plus if plus else words.minus}"
    noun, verb = (f"{words.noun}s", words.plural_verb) if len(plus) > 1 else (words.noun, words.verb)
    who = listed(plus, _MOST_NAMES)
    if plus[0].isdecimal():
        who = f"{noun} {who}"
    return f"{who} {verb} {words.plus} and the others {words.minus}"


class _Vocabulary(NamedTuple):
    noun: str
    verb: str
    plural_verb: str
    plus: str
    minus: str


def _vocabulary(network: Network) -> _Vocabulary:
    problem = network.truth.problem
    if problem:
        plus, minus = ("+1", "-1") if problem.kind == "ising" else ("1", "0")
        return _Vocabulary("variable", "is", "are", plus, minus)
    if is_fitted(network) or isinstance(network, RegulatoryNetwork):
        return _Vocabulary("unit", "is", "are", "active", "inactive")
    return _Vocabulary("agent", "plays", "play", "+", "-")


def _as_memory(name: str) -> str:
    kind, _, number = name.partition(" ")
    if kind == "pattern":
        return f"pattern {number} is recalled"
    return f"the reverse of pattern {number} is recalled" if kind == "reversed" else ""
