"""Limit cycles as users receive them, and the branches of them that start at Hopf points and flips."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from mads.analysis.bifurcations.cycles.doubling import MOST_STEPS, PeriodicOrbits
from mads.analysis.bifurcations.cycles.periodic import Birth, Loops
from mads.analysis.bifurcations.cycles.shooting import LONGEST_PERIOD
from mads.analysis.states.by_agent import ByAgent
from mads.common.frozen import read_only
from mads.common.runtime import progress
from mads.common.runtime.budget import Budget
from mads.common.status import Status
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.solve.corrector import corrected_node
from mads.numeric.solve.curve import Node, node_at, unit
from mads.numeric.solve.paths import between, clipped, follow, turns
from mads.numeric.solve.spectrum import Spectrum

_MAX_STEPS = 400
_REAL = 1e-6  # the largest imaginary part of a real multiplier
ENDINGS = {
    "range": "leaves the range",
    "merged": "shrinks away again",
    "homoclinic": "nears a homoclinic orbit",
    "period": f"period has grown {LONGEST_PERIOD}-fold",
    "closed": "closes",
    "stalled": "continuation stalled",
    "steps": f"stopped after {_MAX_STEPS} steps",
    "time": "time limit",
}


@dataclass(frozen=True, eq=False)
class Cycle:
    """One period of a cycle. `floquet_exponents` are real parts per unit of time, descending; a flow's include a 0."""

    model: Model
    period: float
    floquet_exponents: Floats
    stability: str
    times: Floats
    log_state: ByAgent

    @cached_property
    def state(self) -> ByAgent:
        return ByAgent(self.model, self.model.game.linear(self.log_state.flat))

    def as_record(self, whole: bool = True) -> dict[str, Any]:
        keys = ("period", "floquet_exponents", "stability", *(("times", "state", "log_state") if whole else ()))
        extent = {
            key: {name: extreme(x, axis=0) for name, x in self.state.items()}
            for key, extreme in (("least", np.min), ("greatest", np.max))
        }
        return {key: getattr(self, key) for key in keys} | extent


class CycleChange(NamedTuple):
    """A bifurcation of a cycle: "fold", "branch", "flip" (period doubling) or "neimark-sacker"."""

    kind: str
    value: float
    period: float


@dataclass(frozen=True, eq=False)
class CycleBranch:
    """The cycle at each of `values`, from its birth at `origin` on. `ending` is a key of `ENDINGS`."""

    origin: float
    values: Floats
    cycles: tuple[Cycle, ...]
    changes: tuple[CycleChange, ...]
    ending: str

    def as_record(self) -> dict[str, Any]:
        cycles = [
            {"value": v, **cycle.as_record(whole=False)} for v, cycle in zip(self.values, self.cycles, strict=True)
        ]
        changes = [change._asdict() for change in self.changes]
        return {"origin": self.origin, "ending": self.ending, "changes": changes, "cycles": cycles}


def cycle_at(model: Model, curve: Loops, node: Node) -> Cycle:
    times, logs = curve.orbit(node.y)
    with np.errstate(divide="ignore"):
        exponents = read_only(np.sort(curve.exponents(node))[::-1])
    stability = Spectrum(node.values, node.signs, Status.numerical, curve.time).verdict
    return Cycle(model, curve.period(node.y), exponents, stability, read_only(times), ByAgent(model, logs))


def cycle_branches(model: Model, births: Iterable[Birth], budget: Budget) -> tuple[list[CycleBranch], list[float]]:
    """The branches from these births and from a map's further doublings, and the values at which none was found."""
    branches: list[CycleBranch] = []
    waiting, failed = deque(births), []
    with progress.task("Following cycles"):
        while waiting:
            birth = waiting.popleft()
            if any(_ends_at(branch, birth) for branch in branches):
                continue
            start = _first_cycle(birth)
            if start is None:
                failed.append(birth.y[-1])
                continue
            curve = birth.curve
            is_inside = curve.is_in_range(start.y)
            nodes, ending = follow(curve, start, budget, _MAX_STEPS) if is_inside else ([start], "range")
            changes = [(kind, y) for kind, y in _changes(curve, nodes) if curve.ending(y) is None]
            branches.append(_branch(model, birth, nodes, changes, ending))
            if isinstance(curve, PeriodicOrbits) and curve.segments < MOST_STEPS:
                waiting += [curve.doubled(y) for kind, y in changes if kind == "flip"]
    return branches, failed


def _first_cycle(birth: Birth) -> Node | None:
    curve, y, outward = birth
    guess = y + curve.first_amplitude * outward / curve.amplitude(outward)
    return corrected_node(curve, guess, unit(outward / curve.scale(guess)), outward)


def _ends_at(branch: CycleBranch, birth: Birth) -> bool:
    curve, last, value = birth.curve, branch.cycles[-1], birth.y[-1]
    if branch.ending != "merged" or abs(last.period / curve.period(birth.y) - 1) > 0.02:
        return False
    gaps = np.abs(curve.system.game.linear(curve.face.logs_at(curve.starts(birth.y))) - last.state.flat[0]).max(axis=1)
    is_nearer = abs(branch.values[-1] - value) < abs(branch.values[-1] - branch.origin)
    return bool(gaps.min() < curve.first_amplitude and is_nearer)


def _branch(
    model: Model, birth: Birth, nodes: list[Node], changes: Sequence[tuple[str, Floats]], ending: str
) -> CycleBranch:
    curve = birth.curve
    if ending == "range" and len(nodes) > 1:
        y = clipped(curve, *nodes[-2:])
        nodes = [*nodes[:-1], node_at(curve, y, curve.linearise(y)[1])]
    return CycleBranch(
        float(birth.y[-1]),
        read_only(np.array([node.y[-1] for node in nodes])),
        tuple(cycle_at(model, curve, node) for node in nodes),
        tuple(CycleChange(kind, float(y[-1]), curve.period(y)) for kind, y in changes),
        ending,
    )


def _changes(curve: Loops, nodes: Sequence[Node]) -> Iterator[tuple[str, Floats]]:
    """The kind and the point of each crossing of the unit circle."""
    for first, second in pairwise(nodes):
        for index in np.flatnonzero((first.signs * second.signs < 0) & (second.values.imag >= -_REAL)).tolist():
            multiplier = second.values[index]
            real_kind = "flip" if multiplier.real < 0 else "fold" if turns(first, second) else "branch"
            yield "neimark-sacker" if multiplier.imag > _REAL else real_kind, _crossing(curve, first, second, index)


def _crossing(curve: Loops, first: Node, second: Node, index: int) -> Floats:
    normal = unit((second.y - first.y) / first.scale)

    def at(fraction: float) -> Node:
        if fraction in (0, 1):
            return second if fraction else first
        guess = between(first, second, fraction)
        node = corrected_node(curve, guess, normal) or node_at(curve, guess, curve.linearise(guess)[1])
        return node.matched(first.values + fraction * (second.values - first.values))

    def margin(fraction: float) -> float:
        return float(curve.margins(at(fraction).values[index]))

    return at(brentq(margin, 0, 1, xtol=1e-7)).y if margin(0) * margin(1) < 0 else first.y
