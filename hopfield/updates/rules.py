"""Who moves when, and what an indifferent agent does."""

from dataclasses import dataclass

import numpy as np

from hopfield.energy.kinds import energy_of
from hopfield.networks.network import Network
from mads.common.arguments import check_choice

UPDATES = ("random", "steepest", "sweep", "synchronous")
TIES = ("stay", "plus", "coin")
# Kernels take a rule as its positions in those lists.
RANDOM, STEEPEST, SWEEP, SYNCHRONOUS = range(4)
STAY, PLUS, COIN = range(3)


@dataclass(frozen=True)
class UpdateRule:
    """`update` is one of `UPDATES`, and `ties` one of `TIES`."""

    update: str = "random"
    ties: str = "stay"

    def __post_init__(self) -> None:
        check_choice("update rule", self.update, UPDATES)
        check_choice("tie rule", self.ties, TIES)

    @property
    def codes(self) -> tuple[int, int]:
        return UPDATES.index(self.update), TIES.index(self.ties)

    @property
    def deterministic(self) -> bool:
        return self.update != "random" and self.ties != "coin"

    def mirrors(self, network: Network) -> bool:
        """Whether reversing every agent maps the dynamics onto itself."""
        return self.ties != "plus" and energy_of(network).mirror_symmetric

    def restless(self, network: Network, spins: np.ndarray) -> np.ndarray:
        """Which agents may switch if asked, for spins [..., agent]."""
        return self.may_switch(spins, network.margins(spins))

    def may_switch(self, spins: np.ndarray, margins: np.ndarray) -> np.ndarray:
        on_tie = spins < 0 if self.ties == "plus" else self.ties == "coin"
        return (margins < 0) | ((margins == 0) & on_tie)

    def describe(self) -> str:
        on_tie = {"stay": "stays", "plus": "plays +", "coin": "tosses a coin"}[self.ties]
        return f"{self.update} updates; an indifferent agent {on_tie}"
