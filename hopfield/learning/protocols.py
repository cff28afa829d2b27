"""When agents learn."""

from typing import NamedTuple

PAPER_PROBABILITY = 1e-4
DEFAULT_PROTOCOL, SLOW_LIMIT = "mutual", "slow-limit"


class Protocol(NamedTuple):
    """A lesson changes one agent's weights, and comes after its turn with some `probability`.

    If lessons are `mutual`, the others' weights on that agent change too. With `at_end` or `throughout`, all agents
    learn together: as each relaxation ends, or after every turn. A step is N turns with `long_steps`, and else one.
    """

    description: str
    long_steps: bool = False
    probability: float = PAPER_PROBABILITY
    mutual: bool = True
    at_end: bool = False
    throughout: bool = False
    boost: int = 1  # multiplies the rate


PROTOCOLS = {
    "mutual": Protocol("Now and then an agent learns, and both ends of its links change", long_steps=True),
    "one-sided": Protocol(
        "Now and then an agent learns, and only its own weights change", long_steps=True, mutual=False
    ),
    "at-end": Protocol("All agents learn as each short relaxation ends", probability=0, at_end=True),
    "continuous": Protocol("All weights change after every turn", probability=0, throughout=True),
    "brief": Protocol("Lessons are mutual, but relaxations are so short that few occur"),
    "every-update": Protocol("An agent learns at each turn, by twice the rate", probability=1, mutual=False, boost=2),
    SLOW_LIMIT: Protocol("Weights follow the mean lesson over all basins, without noise", long_steps=True),
}
