"""The table of Sato, Akiyama and Farmer (PNAS 99, 4748): chaos in zero-sum rock-paper-scissors."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from mads.analysis.attractors.chaos.exponents import measure
from mads.analysis.orbits.simulation import TOLERANCE, check_time, check_tolerance
from mads.common.errors import InputError
from mads.common.frozen import read_only
from mads.common.provenance import Provenance
from mads.common.results import Record, Result
from mads.common.runtime import progress
from mads.common.status import Status
from mads.models.builders.games import two_agents
from mads.models.game.game import Floats
from mads.models.spec.model import Model

if TYPE_CHECKING:
    import pandas

# 1000 times the largest exponent for k = 1 to 5, by the tie reward, from a second-hand transcription.
PUBLISHED = {
    0.0: (1.0, 1.4, 0.4, 0.4, 0.4),
    0.25: (49.0, 35.3, 16.6, 0.4, 0.4),
    0.5: (61.6, 35.0, 28.1, 12.1, 0.2),
}
RUNS, UNTIL = 8, 100_000
MAX_RUNS = 1000
_ZERO_BELOW = 0.002  # a published exponent this small stands for 0
NUDGE = 1e-9  # between the starts' log probabilities: too small to change the orbit's kind, and chaos amplifies it


@dataclass(frozen=True, eq=False)
class Cell(Record):
    """One entry of the table, with each run's largest exponent and verdict."""

    eps: float
    k: int
    published: float
    exponents: Floats
    verdicts: tuple[bool | None, ...]
    json_keys = ("mean", "spread", "published_chaotic", "chaotic", "agrees")

    @property
    def mean(self) -> float:
        return float(self.exponents.mean())

    @property
    def spread(self) -> float:
        """The standard deviation between runs."""
        return float(self.exponents.std(ddof=1))

    @property
    def chaotic(self) -> bool | None:
        """What more than half of the runs find."""
        return next((word for word in (True, False) if 2 * self.verdicts.count(word) > len(self.verdicts)), None)

    @property
    def published_chaotic(self) -> bool:
        return self.published > _ZERO_BELOW

    @property
    def agrees(self) -> bool:
        return self.chaotic == self.published_chaotic


@dataclass(frozen=True, eq=False)
class ChaosTable(Result):
    cells: tuple[Cell, ...]
    runs: int
    until: float
    provenance: Provenance
    status = Status.numerical
    method = "the largest Lyapunov exponent of nearby starts"
    json_keys = ("agreements",)
    described_in = "mads.present.text.studies.chaos_table"

    @property
    def agreements(self) -> int:
        return sum(cell.agrees for cell in self.cells)

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame([cell.as_record() for cell in self.cells]).drop(columns=["exponents", "verdicts"])


def sato_akiyama_farmer(
    runs: int = RUNS, until: float = UNTIL, *, tolerance: float = TOLERANCE, seed: int = 0
) -> ChaosTable:
    """Measure the published table again. One chaotic run varies widely, so each entry is run from nearby starts.

    runs        how many starts for each entry
    until       the length of each run
    tolerance   the error allowed in each step
    seed        of the starts
    """
    check_tolerance(tolerance)
    check_time(game(0), "until", until)
    if until == 0:
        raise InputError("until = 0 leaves no time to measure. Give a positive time.")
    if not 2 <= runs <= MAX_RUNS:
        raise InputError(f"runs = {runs:,} is out of range. Use 2 to {MAX_RUNS:,}.")
    generator, cells = np.random.default_rng(seed), []
    with progress.task("Measuring the table", sum(map(len, PUBLISHED.values()))) as advanced:
        for eps, figures in PUBLISHED.items():
            model = game(eps)
            for k, figure in enumerate(figures, 1):
                starts = log_start(k) + NUDGE * generator.normal(size=(runs, 6))
                spectra = [measure(model, start, until, 0, tolerance, None, seed) for start in starts]
                largest = read_only(np.array([spectrum.exponents[0] for spectrum in spectra]))
                cells.append(Cell(eps, k, round(figure / 1000, 4), largest, tuple(s.chaotic for s in spectra)))
                advanced(1)
    return ChaosTable(tuple(cells), runs, float(until), Provenance({}, {"integration": tolerance}, seed))


def game(eps: float) -> Model:
    """Ties pay eps to X and -eps to Y, and neither forgets."""
    first, second = ([[tie, -1, 1], [1, tie, -1], [-1, 1, tie]] for tie in (Fraction(eps), -Fraction(eps)))
    return two_agents(first, second, second_rows="own", actions=[("R", "P", "S")] * 2)


def log_start(k: int) -> Floats:
    return np.log([0.5, 0.01 * k, 0.5 - 0.01 * k, 0.5, 0.25, 0.25])
