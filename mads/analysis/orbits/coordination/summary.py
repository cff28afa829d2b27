"""All the measures of one orbit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mads.analysis.orbits.coordination import synchrony
from mads.analysis.orbits.coordination.processes import Complexity, complexity
from mads.analysis.orbits.simulation import Trajectory, check_time
from mads.common.arguments import takes_result
from mads.common.errors import InputError
from mads.common.frozen import FrozenMapping, read_only
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.models.game.game import Floats
from mads.models.spec.model import Model
from mads.numeric.system import System

if TYPE_CHECKING:
    import pandas as pd

MOST_SHOWN = 8  # agents or roles, and pairs, unless the caller names them
OF_PAIRS = ("mutual_information", "phase_locking")
OF_SEQUENCES = ("entropy_rate", "excess_entropy", "statistical_complexity")
_STORED_VALUES = 20_000_000
_SAMPLES_PER_CHANGE = 4


@dataclass(frozen=True, eq=False)
class Group:
    """Agents or roles with the same actions. `series` is their dispersion at each time, and `dispersion` its mean."""

    agents: tuple[str, ...]
    dispersion: float
    series: Floats = field(repr=False)

    @property
    def label(self) -> str:
        return (
            ", ".join(self.agents) if len(self.agents) <= 4 else f"{self.agents[0]} and {len(self.agents) - 1:,} more"
        )


class Pair(NamedTuple):
    first: str
    second: str
    phase_locking: float | None
    mutual_information: float


@dataclass(frozen=True, eq=False)
class Measures(Result):
    """Means over `times`. `sequences` describes each agent's leading action; `notes` say what is missing and why."""

    model: Model
    times: Floats = field(repr=False)
    groups: tuple[Group, ...]
    pairs: tuple[Pair, ...]
    sequences: Mapping[str, Complexity]
    notes: tuple[str, ...]
    provenance: Provenance
    status = Status.numerical
    method = "time averages along one orbit"
    json_keys = ("window",)
    described_in = "mads.present.text.orbits.measures"

    @property
    def window(self) -> dict[str, float]:
        return {"from": self.times[0], "to": self.times[-1], "samples": len(self.times)}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each measure of each group, pair or agent."""
        import pandas as pd

        rows: list[tuple[str, str, float | None]] = [("dispersion", g.label, g.dispersion) for g in self.groups]
        rows += [(name, f"{p.first}, {p.second}", getattr(p, name)) for p in self.pairs for name in OF_PAIRS]
        rows += [
            (name, agent, getattr(sequence, name))
            for agent, sequence in self.sequences.items()
            for name in OF_SEQUENCES
        ]
        return pd.DataFrame(rows, columns=["measure", "agents", "value"]).astype({"value": float})


@takes_result
def measures(orbit: Trajectory, *, transient: float = 0, agents: Sequence[str] | None = None) -> Measures:
    """Every measure of coordination that applies.

    orbit       what `simulate` returned
    transient   the time before which the orbit does not count
    agents      the agents or roles to measure, in all their pairs. By default dispersion covers all agents, and the
                other measures the first few agents and pairs of opponents
    """
    model, weights = orbit.model, synchrony.time_weights(orbit, transient)
    names = list(dict.fromkeys(agents or _parties(model)))
    kept, sequences, notes = weights > 0, {}, []
    groups = []
    for members in _alike(model, names):
        series = synchrony.dispersion(orbit, members)
        groups.append(Group(members, float(weights @ series), read_only(series[kept])))
    chosen = _pairs(model, names, named=bool(agents))
    pairs = tuple(_pair(orbit, first, second, transient) for first, second in chosen)
    for name in names if agents else names[:MOST_SHOWN]:
        try:
            sequences[name] = complexity(synchrony.leading_actions(orbit, name, transient=transient))
        except InputError as error:
            notes.append(str(error))
    if any(found.statistical_complexity is None for found in sequences.values()):
        notes.append("An undecided sequence is too short to show all its structure. A longer orbit may decide it.")
    if not agents and len(names) > MOST_SHOWN:
        notes.append(f"Beside dispersion, only the first {MOST_SHOWN} agents and pairs are measured. Name any others.")
    times = read_only(orbit.times[kept])
    return Measures(model, times, tuple(groups), pairs, FrozenMapping(sequences), tuple(notes), orbit.provenance)


def measuring_times(model: Model, until: float, transient: float = 0, samples: int | None = None) -> Floats:
    """Times from `transient` to `transient + until`: every step of a map, or as many as resolve a flow and fit."""
    check_time(model, "until", until)
    check_time(model, "transient", transient)
    if until == 0:
        raise InputError("until = 0 leaves no time to measure. It counts from the end of the transient.")
    most = max(2, min(_STORED_VALUES // model.game.size, 500_000))
    if model.game.discrete:
        if samples is not None:
            raise InputError("A map is measured at every step. Leave out samples.")
        samples = int(until) + 1
    elif samples is None:
        samples = min(most, max(1000, math.ceil(_SAMPLES_PER_CHANGE * until * System(model.evaluated).rate)) + 1)
    if not 1 <= samples <= 10 * most:
        raise InputError(f"{samples:,} samples or steps are out of range for this model. Ask for 1 to {10 * most:,}.")
    return np.linspace(transient, transient + until, samples)


def _parties(model: Model) -> list[str]:
    """The agents, with those that have roles replaced by them."""
    return [
        name for agent in model.agents for name in [f"{agent.name}.{role}" for role, _ in agent.roles] or [agent.name]
    ]


def _alike(model: Model, names: Sequence[str]) -> list[tuple[str, ...]]:
    by_actions: dict[frozenset[str], list[str]] = {}
    for name in names:
        by_actions.setdefault(frozenset(model.actions_of(name, "Measures")), []).append(name)
    return [tuple(members) for members in by_actions.values() if len(members) > 1]


def _pairs(model: Model, names: Sequence[str], named: bool) -> list[tuple[str, str]]:
    def apart(pair: tuple[str, str]) -> bool:
        return model.locate(pair[0])[0] != model.locate(pair[1])[0]

    if named:
        return list(filter(apart, combinations(names, 2)))
    opponents: dict[frozenset[str], tuple[str, str]] = {}
    for pair in filter(apart, ((payoff.agent, other) for payoff in model.payoffs for other in payoff.against)):
        opponents.setdefault(frozenset(pair), pair)
        if len(opponents) == MOST_SHOWN:
            break
    return list(opponents.values() or islice(filter(apart, combinations(names, 2)), MOST_SHOWN))


def _pair(orbit: Trajectory, first: str, second: str, transient: float) -> Pair:
    turning = min(len(orbit.model.actions_of(name)) for name in (first, second)) >= 3
    locking = synchrony.phase_locking(orbit, first, second, transient=transient) if turning else None
    return Pair(first, second, locking, synchrony.mutual_information(orbit, first, second, transient=transient))
