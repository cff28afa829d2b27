"""What a sweep computes, and how a worker computes some of its cells."""

import hashlib
import json
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from numbers import Real
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

from mads.common.errors import ComputationError, InputError, MemoryShortage, suggest
from mads.common.provenance import Provenance
from mads.common.strict_json import strict
from mads.common.sweeps.grid import Grid, Value

# A quantity is a number, None for a missing number, a word, or numbers by label.
Quantities: TypeAlias = Mapping[str, float | str | Mapping[str, float] | None]
# These depend on the machine, so the next run tries again: too little memory to begin, and a death on the way.
RETRIED = ("refused", "crashed")
_BATCH_SECONDS = 0.5
_FEWEST_TOGETHER = 8
# Analyses set the precision of whole libraries, so the threads of a cluster's worker take turns.
_ONE_AT_A_TIME = threading.Lock()


class Outcome(NamedTuple):
    """`status` is "done", "invalid" (the cell's input), "failed" (its computation) or one of `RETRIED`."""

    cell: int
    status: str
    message: str
    quantities: Quantities


@dataclass(frozen=True)
class Job:
    """`compute` must be picklable. Its results may depend on the cell, `provenance` and `source`, and on nothing else.

    `nature` says how the values are known, such as "numerical". `source` is the text of the model or network.
    `dimensions` names the labelled axis of each quantity that has one.

    If `compute` has a method `together`, that gets a list of cells first. It returns their quantities, with None for
    each cell that must be computed alone, or an empty list if all must.
    """

    compute: Callable[[dict[str, Value]], Quantities]
    grid: Grid
    title: str
    analysis: str
    nature: str
    provenance: Provenance
    settings: Mapping[str, Any] = field(default_factory=dict)
    source: str = ""
    dimensions: Mapping[str, str] = field(default_factory=dict)
    _pace: Any = field(default_factory=lambda: SimpleNamespace(cells=_FEWEST_TOGETHER), init=False, repr=False)

    def record(self) -> dict[str, Any]:
        """What made the results, as plain data."""
        described = {"title": self.title, "analysis": self.analysis, "status": self.nature, "settings": self.settings}
        return strict({**self.provenance.as_record(), **described, "source_sha256": _digest(self.source)})

    def fingerprint(self) -> str:
        """The same for two jobs only if their results are."""
        return fingerprint(self.record(), self.grid.axes)

    def run(self, cells: Sequence[int]) -> list[Outcome]:
        """Compute the first of these cells and as many more as half a second allows, so that little is ever unsaved."""
        outcomes: list[Outcome] = []
        ready: Sequence[Quantities | None] = []
        with _ONE_AT_A_TIME:
            deadline = time.monotonic() + _BATCH_SECONDS
            if hasattr(self.compute, "together"):
                ready = self._together(cells[: self._pace.cells])
            for cell, quantities in zip_longest(cells, ready):
                outcomes.append(self._outcome(cell) if quantities is None else Outcome(cell, "done", "", quantities))
                is_next_ready = len(outcomes) < len(ready) and ready[len(outcomes)] is not None
                if len(outcomes) == len(ready) or (time.monotonic() > deadline and not is_next_ready):
                    break
        return outcomes

    def _together(self, cells: Sequence[int]) -> Sequence[Quantities | None]:
        began = time.monotonic()
        ready = self.compute.together(list(map(self.grid.cell, cells)))  # type: ignore[attr-defined]
        affordable = len(cells) * _BATCH_SECONDS / max(time.monotonic() - began, 1e-6)
        self._pace.cells = max(_FEWEST_TOGETHER, int(min(affordable, 8 * self._pace.cells)))
        return ready

    def _outcome(self, cell: int) -> Outcome:
        try:
            return Outcome(cell, "done", "", self.compute(self.grid.cell(cell)))
        except MemoryShortage as error:
            return Outcome(cell, "refused", str(error), {})
        except InputError as error:
            return Outcome(cell, "invalid", str(error), {})
        except ComputationError as error:
            return Outcome(cell, "failed", str(error), {})
        except (MemoryError, OSError) as error:
            return Outcome(cell, "crashed", str(error) or "Out of memory.", {})
        except Exception as error:  # whatever one cell does, the others go on
            return Outcome(cell, "failed", f"{type(error).__name__}: {error}", {})


def fingerprint(record: Mapping[str, Any], axes: Mapping[str, Sequence[Value]]) -> str:
    return _digest(json.dumps([record, list(axes.items())], sort_keys=True))[:16]


def work_named(fingerprint: str) -> str:
    """How a file's seal names the sweep that it holds."""
    return f"sweep {fingerprint}"


def checked_options(analysis: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """An analysis's options. Where the default is a float, 2000 becomes 2000.0, so that both name the same job."""
    options = dict(defaults)
    for name, value in given.items():
        if name not in defaults:
            raise InputError(f"The analysis '{analysis}' has no option '{name}'. {suggest(name, defaults)}")
        options[name] = float(value) if isinstance(defaults[name], float) and isinstance(value, Real) else value
    return options


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
