"""Choose how to hold the dynamics of all 2^N states, and refuse what will not fit."""

from collections.abc import Sequence

from hopfield.common.machine import require_memory
from hopfield.energy.flips import MAX_EXACT_AGENTS
from hopfield.energy.kinds import energy_of
from hopfield.landscapes.chains import descent
from hopfield.landscapes.chains.absorption import Absorption
from hopfield.landscapes.chains.descent import Descent
from hopfield.networks.network import Network
from hopfield.updates import moves
from hopfield.updates.rules import UpdateRule
from mads.common.errors import InputError

Chain = Descent | Absorption


def _simplest(network: Network, rule: UpdateRule) -> UpdateRule:
    """The tie rule does not matter where no tie can occur."""
    matters = rule.ties != "stay" and (network.size > MAX_EXACT_AGENTS or energy_of(network).can_tie())
    return rule if matters else UpdateRule(rule.update)


def descends(network: Network, rule: UpdateRule) -> bool:
    """Whether the fast, acyclic method applies."""
    return network.symmetric and rule.update == "random" and _simplest(network, rule).ties != "coin"


def is_halved(network: Network, rule: UpdateRule) -> bool:
    """Whether a chain for starts with mirror symmetry holds just one state of each mirror pair."""
    return descends(network, rule) and _simplest(network, rule).mirrors(network)


def _bytes_per_state(network: Network, rule: UpdateRule) -> int:
    if descends(network, rule):
        return descent.BYTES_PER_STATE
    expected_moves = network.size // 2 if rule.update == "random" else 1
    return moves.bytes_per_state(_simplest(network, rule)) + moves.BYTES_PER_MOVE * expected_moves


def check_room(networks: Sequence[Network], rule: UpdateRule, halved: bool, remedy: str = moves.SAMPLE_INSTEAD) -> None:
    """Refuse chains, for networks of one size, that would not fit in memory together."""
    size = networks[0].size
    job = f"Following all 2^{size} states of {size} agents"
    held = 2 ** (size - 1) if halved else 2**size
    needed = held * sum(_bytes_per_state(network, rule) for network in networks)
    needed += 2**size * sum(energy_of(network).bytes_per_state for network in networks)
    require_memory(needed, job, remedy)
    # Component numbers are 32-bit, and need a few values to spare.
    most = MAX_EXACT_AGENTS if all(descends(network, rule) for network in networks) else MAX_EXACT_AGENTS - 1
    if size > most:
        raise InputError(f"{job} is beyond the limit of {most} agents. {remedy}")


def chain_of(network: Network, rule: UpdateRule, halved: bool) -> Chain:
    """`halved` may be true only where `is_halved` is."""
    check_room([network], rule, halved)
    rule = _simplest(network, rule)
    return Descent(energy_of(network), rule.ties, halved) if descends(network, rule) else Absorption(network, rule)
