"""Kernels that move the agents of one run, for networks of any size. They keep the local fields up to date."""

import numpy as np

from hopfield.updates.rules import COIN, PLUS
from mads.common.runtime.jit import compiled


@compiled
def set_local_fields(columns: np.ndarray, fields_int: np.ndarray, spins: np.ndarray, local_fields: np.ndarray) -> None:
    """columns[j] holds the weights that all agents put on agent j."""
    for i in range(len(spins)):
        local_fields[i] = fields_int[i]
    for j in range(len(spins)):
        sign = np.int64(spins[j]) >> 1  # 0 or all ones: AVX2 has no 64-bit multiplication
        for i in range(len(spins)):
            local_fields[i] += (columns[j, i] ^ sign) - sign


@compiled(inline="always")
def flip(columns: np.ndarray, spins: np.ndarray, local_fields: np.ndarray, agent: int) -> None:
    spins[agent] = -spins[agent]
    sign = np.int64(spins[agent]) >> 1
    for i in range(len(spins)):
        local_fields[i] += 2 * ((columns[agent, i] ^ sign) - sign)


@compiled(inline="always")
def may_switch(spin: int, field: int, ties: int) -> bool:
    on_tie = (ties == COIN) | ((ties == PLUS) & (spin < 0))
    return ((field > 0) & (spin < 0)) | ((field < 0) & (spin > 0)) | ((field == 0) & on_tie)


@compiled(inline="always")
def switches(spin: int, field: int, ties: int, stream: np.random.Generator) -> bool:
    return stream.random() < 0.5 if field == 0 and ties == COIN else may_switch(spin, field, ties)


@compiled(inline="always")
def at_rest(spins: np.ndarray, local_fields: np.ndarray, ties: int) -> bool:
    restless = False
    for i in range(len(spins)):
        restless |= may_switch(spins[i], local_fields[i], ties)
    return not restless


@compiled(inline="always")
def _next_restless(spins: np.ndarray, local_fields: np.ndarray, ties: int, first: int) -> int:
    """The first agent from `first` on, and then from 0, who may switch. -1 if all are at rest."""
    for step in range(len(spins)):
        agent = first + step if first + step < len(spins) else first + step - len(spins)
        if may_switch(spins[agent], local_fields[agent], ties):
            return agent
    return -1


@compiled
def update_at_random(
    columns: np.ndarray,
    spins: np.ndarray,
    local_fields: np.ndarray,
    ties: int,
    updates: int,
    stream: np.random.Generator,
) -> None:
    """Give `updates` turns to agents drawn with replacement. Turns after the network comes to rest cost nothing."""
    if at_rest(spins, local_fields, ties):
        return
    # One restless agent shows that the network is not at rest, and mostly still does after another's flip.
    witness = 0
    for _ in range(updates):
        agent = int(stream.random() * len(spins))
        spin, field = spins[agent], local_fields[agent]
        if may_switch(spin, field, ties) and switches(spin, field, ties, stream):
            flip(columns, spins, local_fields, agent)
            witness = _next_restless(spins, local_fields, ties, witness)
            if witness < 0:
                return
