"""Learning over many runs: how often it finds the optimum, and how much it gains."""

import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hopfield.common.formats import number, rounded_within, share_within
from hopfield.common.results import data_frame, standing
from hopfield.comparison.scores import Judge
from hopfield.landscapes.listing import in_words
from hopfield.landscapes.result import Landscape
from hopfield.learning.convergence import CONVERGED
from hopfield.networks.states import as_spins
from mads.common.documents.document import Block, Bullets, Listing, Paragraph
from mads.common.estimates import Estimate, estimate, proportion
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

# Up to this size, the landscape after each run is exact. Beyond it, it is sampled from a few starts.
EXACT_AGENTS, STARTS = 18, 200


class Trial(NamedTuple):
    """One run, which `learn` repeats from its `seed`, and where random starts end after it."""

    seed: int
    optimum_share: float | None
    quality: float
    leading_share: float
    mirror_share: float  # of the mirror images of optima, where those are not optima too

    @property
    def found(self) -> bool:
        return (self.optimum_share or 0) >= CONVERGED

    @property
    def converged(self) -> bool:
        return self.found or self.leading_share >= CONVERGED


@dataclass(frozen=True, eq=False, repr=False)
class Trials(Result):
    """A run has `found` the optimum if nine starts in ten end there afterwards.

    Qualities are by the judge's yardstick. `best_state` is the best in which play ended, before learning or after it.
    """

    before: Landscape
    judge: Judge
    runs: tuple[Trial, ...]
    best_state: str
    provenance: Provenance

    status = Status.sampled
    method = "simulated runs of learning"

    @cached_property
    def found(self) -> Estimate | None:
        """The share of runs that find the optimum. None where there is no energy, and so no optimum."""
        return proportion(sum(run.found for run in self.runs), len(self.runs)) if self.judge.surface else None

    @cached_property
    def optimum_share(self) -> Estimate | None:
        shares = [run.optimum_share or 0 for run in self.runs]
        # Runs that all agree have no spread, but do not show that every run would.
        if not self.found or set(shares) in ({0}, {1}):
            return self.found
        return estimate(shares, within=(0, 1))

    @cached_property
    def quality(self) -> Estimate:
        return estimate([run.quality for run in self.runs])

    @cached_property
    def quality_before(self) -> Estimate | None:
        return self.judge.quality(self.before)

    @property
    def worse(self) -> int:
        """The number of runs after which play ends, on average, in poorer states than before."""
        if not (before := self.quality_before):
            return 0
        gains = self._gains([run.quality for run in self.runs], before.mean)
        return int((gains < -1e-9 * abs(before.mean)).sum())

    def __repr__(self) -> str:
        return f"<Trials: {sum(run.found for run in self.runs)} of {len(self.runs)} find the optimum>"

    def findings(self) -> list[str]:
        """The mean quality leads wherever a rising share of the optimum could hide a loss."""
        sentences = [self._frequency(), self._gain()]
        if self.worse * 2 > len(self.runs) or self.judge.network.fields_int.any() or self._unlearned:
            sentences.reverse()
        return [sentence for sentence in (*sentences, self._best(), self._mirrors(), self._convergence()) if sentence]

    @property
    def _unlearned(self) -> bool:
        return self.provenance.parameters["rate"] < 0

    def _frequency(self) -> str:
        judge, before = self.judge, self.judge.measure(self.before).optimum_share
        if not self.found or not self.optimum_share or before is None:
            return "These asymmetric weights have no energy, and so no optimum. States are scored by total utility."
        shares = share_within(before, self.before.share_interval(before)), share_within(*self.optimum_share)
        change = "goes from {} to {}".format(*shares)
        if min(before, self.optimum_share.mean) > 1 - 1e-9 and self.before.exact:
            change = "is 100% even before learning"
        average = f"On average, the chance that a random start ends there {change}."
        if self._unlearned:
            return average.replace("there", f"in {judge.goal}")
        return (
            f"Learning finds {judge.goal} ({judge.yardstick.name} {number(judge.best)}) in "
            f"{sum(run.found for run in self.runs)} of {counted(len(self.runs), 'run')}: "
            f"{share_within(*self.found).replace('(', '(95% interval ')}. {average}"
        )

    def _gain(self) -> str:
        name, before = self.judge.yardstick.name, self.quality_before
        if not before:
            return f"After learning, the mean {name} where play ends is {rounded_within(*self.quality)}."
        text = f"The mean {name} where play ends {movement(self.judge, before, self.quality)}."
        if not self.judge.proved and (beaten := self._beaten()) > 0.5:
            text += f" That is better than {beaten:.0%} of the starts did before."
        return text + f" It gets worse in {self.worse} of {counted(len(self.runs), 'run')}." * bool(self.worse)

    def _beaten(self) -> float:
        """The share of the starts that, before learning, did worse than the mean after it."""
        gains = self._gains(self.quality.mean, self.judge.scores(self.before).quality)
        return float(self.before.basins[gains > 1e-9 * abs(self.quality.mean)].sum())

    def _gains(self, new: Any, old: Any) -> np.ndarray:
        return np.subtract(new, old) * (1 if self.judge.yardstick.maximised else -1)

    def _best(self) -> str:
        words = in_words(self.judge.network, self.best_state)
        return words and f"In the best state met, {words}."

    def _mirrors(self) -> str:
        split = [run for run in self.runs if not run.found and run.mirror_share + (run.optimum_share or 0) >= CONVERGED]
        if not split:
            return ""
        return (
            f"In {counted(len(split), 'run')}, the optimum shares the starts with its mirror image, which goes against "
            f"the fields and draws {np.mean([run.mirror_share for run in split]):.0%} of them. Try --field-agent."
        )

    def _convergence(self) -> str:
        if self._unlearned or not (left := sum(not run.converged for run in self.runs)):
            return ""
        return (
            f"Learning has not converged in {left} of {counted(len(self.runs), 'run')}: no state, with its mirror "
            "image, draws nine starts in ten. More relaxations or a higher rate would take it further."
        )

    def basis(self) -> str:
        exact = self.before.network.size <= EXACT_AGENTS
        starts = "Basins after each run are exact" if exact else f"Each run is judged from {STARTS} random starts"
        found = " A run finds the optimum if nine starts in ten end there afterwards." * bool(self.found)
        true = " The true energy is that of the original weights." * (self.judge.yardstick.name == "true energy")
        return f"Sampled, with 95% intervals in brackets.{found} {starts}.{true}"

    def blocks(self) -> list[Block]:
        return [Bullets(self.findings()), *self.closing()]

    def closing(self) -> list[Block]:
        name, measure, _ = self.judge.yardstick
        quality = number(float(measure(as_spins(self.best_state, self.judge.network.size))))
        lines = "\n".join(textwrap.wrap(self.best_state, 60, break_on_hyphens=False))
        return [Paragraph(f"The best state met has {name} {quality}:"), Listing(lines), Paragraph(self.basis())]

    def findings_json(self) -> dict[str, Any]:
        estimates = {key: getattr(self, key) for key in ("found", "optimum_share", "quality", "quality_before")}
        return {
            **{key: value and value._asdict() for key, value in estimates.items()},
            "best_state": self.best_state,
            "worse": self.worse,
            "unconverged": sum(not run.converged for run in self.runs),
            "runs": [{**run._asdict(), "found": run.found, "converged": run.converged} for run in self.runs],
        }

    def as_record(self) -> dict[str, Any]:
        judge = {
            "optimum": {"energy": self.judge.optimum, "proved": self.judge.proved},
            "yardstick": self.judge.yardstick.name,
        }
        return {"findings": self.findings(), **judge, **self.findings_json(), **standing(self, self.before.network)}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each run."""
        return data_frame(self.findings_json()["runs"])


def movement(judge: Judge, before: Estimate, after: Estimate) -> str:
    """Such as "improves from -28 to -31". Means whose intervals overlap get no verdict."""
    first, second = rounded_within(*before), rounded_within(*after)
    (low, high), (new_low, new_high) = (each.interval or (each.mean, each.mean) for each in (before, after))
    if first == second:
        return f"stays at {first}"
    if new_low <= high and low <= new_high:
        return f"goes from {first} to {second}, which is no clear change"
    improves = (after.mean > before.mean) == judge.yardstick.maximised
    return f"{'improves' if improves else 'gets worse,'} from {first} to {second}"
