"""Limit cycles as users receive them, and the branches of them that start at Hopf points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mads.analysis.continuation.crossings import Crossing
from mads.analysis.continuation.curve import Node, node_at, settle, unit
from mads.analysis.continuation.paths import between, clipped, follow, turns
from mads.analysis.continuation.shooting import FIRST_AMPLITUDE, LONGEST_PERIOD, SEGMENTS, Cycles
from mads.analysis.fixed.stability import Spectrum
from mads.analysis.states import ByAgent
from mads.common.frozen import read_only
from mads.models.game import Floats
from mads.models.model import Model

_MAX_STEPS = 400
ENDINGS = {
    "range": "reaches the end of the range",
    "hopf": "shrinks into another Hopf point",
    "period": f"period has grown {LONGEST_PERIOD}-fold",
    "closed": "closes",
    "stalled": "continuation stalled",
    "steps": f"stopped after {_MAX_STEPS} steps",
    "time": "time limit",
}


@dataclass(frozen=True, eq=False)
class Cycle:
    """One period of a cycle. `floquet_exponents` are real parts per unit of time, descending, with the flow's own 0."""

    model: Model
    period: float
    floquet_exponents: Floats
    stability: str
    times: Floats
    log_state: ByAgent

    @cached_property
    def state(self) -> ByAgent:
        return ByAgent(self.model, np.exp(self.log_state.flat))

    def to_json(self, whole: bool = True) -> dict[str, Any]:
        keys = ("period", "floquet_exponents", "stability", *(("times", "state", "log_state") if whole else ()))
        extent = {
            key: {name: extreme(x, axis=0) for name, x in self.state.items()}
            for key, extreme in (("least", np.min), ("greatest", np.max))
        }
        return {key: getattr(self, key) for key in keys} | extent


class CycleChange(NamedTuple):
    """A bifurcation of a cycle, by interpolation: "fold", "branch", "flip" (period doubling) or "neimark-sacker"."""

    kind: str
    value: float
    period: float


@dataclass(frozen=True, eq=False)
class CycleBranch:
    """The cycle at each of `values`, from the Hopf point at `hopf` on. `ending` is a key of `ENDINGS`."""

    hopf: float
    values: Floats
    cycles: tuple[Cycle, ...]
    changes: tuple[CycleChange, ...]
    ending: str

    def to_json(self) -> dict[str, Any]:
        cycles = [{"value": v, **cycle.to_json(whole=False)} for v, cycle in zip(self.values, self.cycles, strict=True)]
        changes = [change._asdict() for change in self.changes]
        return {"hopf": self.hopf, "ending": self.ending, "changes": changes, "cycles": cycles}


def cycle_at(curve: Cycles, node: Node) -> Cycle:
    period, (times, logs) = curve.period(node.y), curve.orbit(node.y)
    with np.errstate(divide="ignore"):
        exponents = np.sort(np.append(SEGMENTS * np.log(np.abs(node.values)) / period, 0))[::-1]
    stability = Spectrum(node.values, node.signs, "numerical", True).stability
    model = curve.window.model
    return Cycle(model, period, read_only(exponents), stability, read_only(times), ByAgent(model, logs))


def branch_from(hopf: Crossing, direction: np.ndarray, deadline: float) -> CycleBranch | None:
    """`direction` is the critical eigenvector. None if not even the first small cycle is found."""
    face, curve = hopf.curve, Cycles(hopf.curve, 2 * np.pi / hopf.eigenvalue.imag)
    rest = np.tile(face.information(hopf.y), (SEGMENTS, 1))
    circle = np.zeros_like(rest)
    circle[:, face.chart(hopf.y)[0]] = np.outer(np.exp(2j * np.pi * np.arange(SEGMENTS) / SEGMENTS), direction).real
    outward = curve.point(circle, np.zeros(1))
    guess = curve.point(rest, hopf.y[-1:]) + FIRST_AMPLITUDE * outward / curve.amplitude(outward)
    if (start := settle(curve, guess, unit(outward / curve.scale(guess)), outward)) is None:
        return None
    nodes, ending = follow(curve, start, deadline, _MAX_STEPS) if curve.ending(start.y) is None else ([start], "range")
    changes = [change for change in _changes(curve, nodes) if curve.window.spans[0].holds(change.value)]
    if ending == "range" and len(nodes) > 1:
        y = clipped(curve, *nodes[-2:])
        nodes[-1] = node_at(curve, y, curve.linearise(y)[1])
    values = read_only(np.array([node.y[-1] for node in nodes]))
    return CycleBranch(hopf.y[-1], values, tuple(cycle_at(curve, node) for node in nodes), tuple(changes), ending)


def _changes(curve: Cycles, nodes: Sequence[Node]) -> Iterator[CycleChange]:
    for first, second in pairwise(nodes):
        before, after = (curve.margins(node.values) for node in (first, second))
        for index in np.flatnonzero((first.signs * second.signs < 0) & (second.values.imag >= -1e-6)):
            y, multiplier = between(first, second, before[index] / (before[index] - after[index])), second.values[index]
            real_kind = "flip" if multiplier.real < 0 else "fold" if turns(first, second) else "branch"
            yield CycleChange("neimark-sacker" if multiplier.imag > 1e-6 else real_kind, float(y[-1]), curve.period(y))
