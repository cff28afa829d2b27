"""How much agents learn and for how long, with defaults that suit a network."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from hopfield.learning.protocols import PROTOCOLS, Protocol
from hopfield.networks.matrices import sum_of_squares
from hopfield.networks.network import Network
from hopfield.updates.rules import UpdateRule
from mads.common.arguments import check_choice, check_count, check_range
from mads.common.errors import InputError

PAPER_AGENTS, PAPER_RATE, PAPER_STEPS, PAPER_RELAXATIONS = 100, 0.005, 1000, 1000
MAX_RELAXATIONS = MAX_STEPS = 10**6
# By default, unlearning takes away this part of the weight with which one pattern was stored, for each pattern.
_UNLEARNED = 1 / 3


@dataclass(frozen=True)
class Schedule:
    """The settings of `learn`, with nothing left open."""

    protocol: str
    rate: Fraction
    relaxations: int
    steps: int
    probability: float
    ties: str

    @property
    def details(self) -> Protocol:
        return PROTOCOLS[self.protocol]

    def updates(self, agents: int) -> int:
        """The length of one relaxation."""
        return self.steps * (agents if self.details.long_steps else 1)

    def drift(self, agents: int) -> float:
        """How far a weight moves, on average, in a relaxation during which its two agents keep their actions."""
        protocol, turns = self.details, self.updates(agents)
        teachers = 2 if protocol.mutual else 1  # the agents whose lessons change this weight
        lessons = turns * self.probability * teachers / agents
        if protocol.at_end:
            lessons += 1
        if protocol.throughout:
            lessons += turns
        return lessons * protocol.boost * float(self.rate)

    @property
    def step(self) -> Fraction:
        """A weight's change in one lesson."""
        return self.rate * self.details.boost

    def largest_change(self, agents: int) -> float:
        """A bound on one weight's change. Chance passes twice the drift and 100 lessons more with odds below 1e-50."""
        return abs(2 * self.drift(agents) * self.relaxations + 100 * float(self.step))

    def growth(self, agents: int) -> float:
        """A bound on all weights' summed change."""
        return self.largest_change(agents) * agents**2

    def paused(self) -> "Schedule":
        """The same relaxations, in which no weight changes."""
        return replace(self, rate=Fraction(0))

    def settings(self) -> dict[str, Any]:
        return {**vars(self), "rate": float(self.rate)}


def schedule_for(
    network: Network,
    protocol: str = "mutual",
    rate: float | None = None,
    relaxations: int | None = None,
    steps: int | None = None,
    probability: float | None = None,
    ties: str = "stay",
    unlearn: bool = False,
) -> Schedule:
    """Check the settings and fill in the missing ones, which for 100 agents with +-1 weights are the paper's.

    A memory takes over a network once it is about 1/sqrt(N) as strong as the weights. So the rate follows the
    weights' root mean square, a larger network learns more slowly, and a smaller one for longer.
    """
    check_choice("protocol", protocol, PROTOCOLS)
    details, smallness = PROTOCOLS[protocol], math.sqrt(PAPER_AGENTS / network.size)
    if relaxations is None:
        relaxations = int(round(PAPER_RELAXATIONS * max(1, smallness), -2))
    if steps is None:
        steps = PAPER_STEPS if details.long_steps else PAPER_STEPS * network.size // PAPER_AGENTS
    if probability is None:
        probability = details.probability
    check_range("The probability of learning", probability, 0, 1)
    if probability and details.throughout:
        raise InputError(f"Under the protocol {protocol}, every turn teaches. Leave out the probability.")
    lengths = check_count("relaxations", relaxations, MAX_RELAXATIONS), check_count("steps", steps, MAX_STEPS)
    schedule = Schedule(protocol, Fraction(1), *lengths, float(probability), UpdateRule(ties=ties).ties)
    if rate is None:
        rate = PAPER_RATE * _weight_scale(network.truth) * min(1, smallness)
        if unlearn:
            # P patterns of weight 1/N each make weights of root mean square sqrt(P)/N.
            total = _UNLEARNED * _weight_scale(network.truth) * math.sqrt(len(network.patterns) or 1)
            rate = -total / (schedule.drift(network.size) * schedule.relaxations or 1)
        elif details.throughout:
            rate /= schedule.steps  # so that a whole relaxation teaches as much as under at-end
        # Each digit of a tiny rate makes all the whole numbers ten times as large.
        rate = float(f"{rate:.1g}" if details.throughout else f"{rate:.2g}")
    check_range("The rate", rate, -1e100, 1e100)
    return replace(schedule, rate=Fraction(f"{-abs(rate) if unlearn else float(rate):.12g}"))


def _weight_scale(network: Network) -> float:
    """The weights' root mean square. Without weights it is the largest field, and without those 1."""
    pairs = max(network.size * (network.size - 1), 1)
    root_mean_square = math.sqrt(sum_of_squares(network.stored_weights) / pairs) * float(network.unit)
    return float(root_mean_square or np.abs(network.fields).max() or 1)
