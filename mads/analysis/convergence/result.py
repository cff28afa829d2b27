"""A proof of convergence, as users receive it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from mads.analysis.convergence.functions import LyapunovFunction
from mads.analysis.equilibria.point import FixedPoint
from mads.common.results import Result
from mads.common.status import Status
from mads.models.spec.model import Model
from mads.symbolic.latex.notation import Notation

Kind: TypeAlias = Literal["unique", "fixed-points"]
_CLAIMS = {
    "unique": "every interior orbit goes to the one fixed point",
    "fixed-points": "every orbit approaches the set of fixed points",
}


@dataclass(frozen=True, eq=False, repr=False)
class Convergence(Result):
    """`kind` is the claim, `method` the structure that it rests on, and `grounds` the same as a clause.

    A model that falls into independent games has no `function`, but a proof for each kind of game in `parts`.
    """

    model: Model
    kind: Kind
    method: str
    grounds: str
    function: LyapunovFunction | None
    parts: tuple["Convergence", ...] = ()
    status = Status.proved
    described_in = "mads.present.text.convergence"

    def __repr__(self) -> str:
        return f"<Convergence {self.kind!r}, by {self.method}>"

    @property
    def claim(self) -> str:
        scope = f"on the grid of {self.model.resolution} nodes " if self.model.grids else ""
        return scope + _CLAIMS[self.kind]

    @property
    def reason(self) -> str:
        return f"It is proved that {self.claim}, because {self.grounds}."

    @cached_property
    def rows(self) -> list[str]:
        """The Lyapunov function, as the rows of an `align*`. Of independent games, it is that of the first."""
        return self.function.rows(Notation(self.model)) if self.function else self.parts[0].rows

    def latex(self) -> str:
        return "\\begin{align*}\n" + " \\\\\n".join(self.rows) + "\n\\end{align*}"

    def given(self, points: Sequence[FixedPoint], complete: bool) -> "Convergence":
        """The stronger claim, if a complete list has one point only that interior orbits can approach."""
        game = self.model.evaluated
        repelled = np.repeat(game.by_agent(lambda own: own.memory_loss != 0), game.sizes)
        reachable = [point for point in points if np.isfinite(point.log_state.flat[repelled]).all()]
        if self.kind == "unique" or not complete or [point.dimension for point in reachable] != [0]:
            return self
        return replace(self, kind="unique", grounds=f"{self.grounds}, and no other fixed point exists")

    def as_record(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("kind", "status", "method", "reason")} | {"latex": self.latex()}
