"""A proof of convergence, as users receive it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from mads.analysis.convergence.functions import LyapunovFunction
from mads.analysis.equilibria.point import FixedPoint
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Hypothesis, Status
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.symbolic.latex.notation import Notation

Kind: TypeAlias = Literal["unique", "fixed-points"]


class Theorem(Enum):
    CONSTANT_REWARDS = auto()
    ZERO_SUM = auto()
    MONOTONE = auto()
    NEARLY_MONOTONE = auto()
    POTENTIAL = auto()
    POTENTIAL_IN_SHORT_STEPS = auto()
    CONTRACTION = auto()
    INDEPENDENT_GAMES = auto()


_METHODS = {
    Theorem.CONSTANT_REWARDS: "constant rewards",
    Theorem.ZERO_SUM: "zero-sum structure",
    Theorem.MONOTONE: "monotonicity",
    Theorem.NEARLY_MONOTONE: "monotonicity",
    Theorem.POTENTIAL: "a potential",
    Theorem.POTENTIAL_IN_SHORT_STEPS: "a potential",
    Theorem.CONTRACTION: "contraction",
    Theorem.INDEPENDENT_GAMES: "independent games",
}


@dataclass(frozen=True, eq=False, repr=False)
class Convergence(Result):
    """A proof that orbits go to the one fixed point (`kind` is "unique"), or approach the set of them.

    `hypotheses` limit its reach. With "interior" among them, an orbit that starts on a face may do anything.
    `method` names the structure that it rests on, and `function` is its Lyapunov function. A model that falls into
    `games` independent ones has no function, but a proof for each kind of game in `parts`. `counts_points` says that
    the point is unique because a complete list has no other.
    """

    model: Model
    kind: Kind
    hypotheses: tuple[Hypothesis, ...]
    theorem: Theorem = field(repr=False)
    function: LyapunovFunction | None = field(repr=False)
    parts: tuple["Convergence", ...] = field(default=(), repr=False)
    games: int = field(default=1, repr=False)
    counts_points: bool = field(default=False, repr=False)
    status = Status.proved
    json_keys = ("reason", "*_printed")
    described_in = "mads.present.text.convergence"

    def __repr__(self) -> str:
        return f"<Convergence {self.kind!r}, by {self.method}>"

    @property
    def method(self) -> str:
        return _METHODS[self.theorem]

    @property
    def reason(self) -> str:
        """The claim and its grounds, in a sentence."""
        return self.summary()

    @property
    def provenance(self) -> Provenance:
        return self.model.provenance()

    @property
    def verdict(self) -> Kind | None:
        """The `kind`, unless its plain meaning would claim too much: "fixed-points" speaks of orbits on faces too."""
        return None if self.kind == "fixed-points" and Hypothesis.interior in self.hypotheses else self.kind

    def covers(self, log_start: Floats) -> bool:
        """Whether the orbit from this flat state is proved to approach the fixed points."""
        return Hypothesis.interior not in self.hypotheses or bool(np.isfinite(log_start).all())

    @cached_property
    def rows(self) -> list[str]:
        """The Lyapunov function, as the rows of an `align*`. Of independent games, it is that of the first."""
        return self.function.rows(Notation(self.model)) if self.function else self.parts[0].rows

    def latex(self) -> str:
        """The Lyapunov function, as an `align*`."""
        return "\\begin{align*}\n" + " \\\\\n".join(self.rows) + "\n\\end{align*}"

    def given(self, points: Sequence[FixedPoint], complete: bool) -> "Convergence | None":
        """The proof in the light of a list of fixed points. It is withdrawn if the list contradicts it.

        It becomes "unique" if a complete list has only one point that interior orbits can approach.
        """
        game = self.model.evaluated
        repelled = np.repeat(game.by_agent(lambda learner: learner.memory_loss != 0), game.sizes)
        reachable = [point for point in points if np.isfinite(point.log_state.flat[repelled]).all()]
        if self.kind == "unique":
            certain = [point for point in reachable if point.status != Status.numerical]
            return None if len(certain) > 1 or any(map(_rules_out_uniqueness, certain)) else self
        if complete and len(reachable) == 1 and not _rules_out_uniqueness(reachable[0]):
            return replace(self, kind="unique", counts_points=True)
        return self

    @property
    def _printed(self) -> dict[str, str]:
        return {"latex": self.latex()}


def _rules_out_uniqueness(point: FixedPoint) -> bool:
    return bool(point.dimension) or (point.stability == "unstable" and point.spectrum.status != Status.numerical)
