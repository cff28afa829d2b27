"""Basins as users receive them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mads.analysis.attractors.basins.attractors import AT_REST, Kind, Labels, Target
from mads.analysis.convergence.result import Convergence
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.states.by_agent import ByAgent, number_text, observables, state_texts, variable_values
from mads.analysis.states.payoffs import Earnings, earnings_in
from mads.analysis.states.readouts import Readouts
from mads.common.documents.document import Block, Paragraph, Table
from mads.common.estimates import binomial_interval
from mads.common.provenance import Provenance
from mads.common.results import Result, json_fields
from mads.common.status import Status
from mads.common.wording import counted, listed
from mads.models.spec.model import Model

if TYPE_CHECKING:
    import pandas

CONFIDENCE = 0.95
_SHOWN_ROWS = 20
_NOUNS = {
    "fixed point": ("fixed point", "fixed points"),
    "continuum": ("continuum", "continua"),
    "cycle": ("cycle", "cycles"),
    "torus": ("torus", "tori"),
    "chaotic": ("chaotic attractor", "chaotic attractors"),
    "heteroclinic": ("heteroclinic cycle", "heteroclinic cycles"),
}
_FATES = {
    "fixed point": "came to a fixed point later",
    "cycle": "ran on or near a closed orbit that was not seen to attract",
    "torus": "wound round a torus that was not seen to attract",
    "heteroclinic": "turned out heteroclinic",
    "chaotic": "moved chaotically in a region that was not seen to attract",
    "undecided": "stayed undecided",
}


@dataclass(frozen=True, eq=False)
class Share:
    """`count` out of `total` random starts."""

    count: int
    total: int

    @property
    def share(self) -> float:
        return self.count / self.total

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, which holds the true share with a probability of at least 95%."""
        low, high = binomial_interval(self.count, self.total).tolist()
        return low, high

    def cells(self) -> list[str]:
        return [f"{self.count:,}", f"{self.share:.1%}", "{:.1%} to {:.1%}".format(*self.interval)]

    def as_record(self) -> dict[str, Any]:
        return {"count": self.count, "share": self.share, "interval": self.interval}


@dataclass(frozen=True, eq=False)
class Attractor(Share, Readouts):
    """An attractor with its basin's share. Unless it is a fixed point, `state` is one of its points.

    number        for a fixed point or a continuum its number in `fixed_points`, and for the others one after those
    fixed_point   the same number if it is in that list, and else None
    exponent      the largest Lyapunov exponent of chaos, which was seen to last until the time `seen_until`
    points        by agent, [point, action]: the fixed point, where starts end on a continuum, or samples of an orbit

    `payoffs`, `regret` and `welfare` are means over the points. A heteroclinic cycle has none, and gives NaN.
    """

    model: Model = field(repr=False)
    number: int
    kind: Kind
    fixed_point: int | None
    state: ByAgent
    log_state: ByAgent
    period: float | None
    exponent: float | None
    seen_until: float | None
    log_points: ByAgent = field(repr=False)

    @classmethod
    def of(cls, model: Model, target: Target, count: int, total: int, number: int, last_listed: int) -> "Attractor":
        position = number if number <= last_listed else None
        states = ByAgent(model, np.exp(target.logs[0])), ByAgent(model, target.logs[0])
        motion = target.period, target.exponent, target.seen_until
        return cls(count, total, model, number, target.kind, position, *states, *motion, ByAgent(model, target.logs))

    @cached_property
    def points(self) -> ByAgent:
        return ByAgent(self.model, np.exp(self.log_points.flat))

    @cached_property
    def _earnings(self) -> Earnings:
        means = (own.mean(axis=0) for own in earnings_in(self.model, self.log_points.flat))
        return Earnings(*(own * (np.nan if self.kind == "heteroclinic" else 1) for own in means))

    def texts(self) -> dict[str, str]:
        """The state in a table, by heading. Play that keeps moving is shown by its average."""
        logs = self.log_points.flat[:1] if self.kind in AT_REST else self.log_points.flat
        texts = state_texts(self.model, np.logaddexp.reduce(logs) - np.log(len(logs)))
        values = variable_values(self.model, logs).items()
        texts |= {name: number_text(own.mean()) for name, own in values if name in texts}
        return dict.fromkeys(texts, "no average") if self.kind == "heteroclinic" else texts

    @property
    def name(self) -> str:
        return _NOUNS[self.kind][0] if self.period is None else f"cycle of period {self.period:.7g}"

    def as_record(self) -> dict[str, Any]:
        fields = json_fields(self)
        del fields["total"]
        return fields | super().as_record() | self.earnings_json()


@dataclass(frozen=True, eq=False)
class Basins(Result):
    """Attractors with the largest basin first. `start[name]` and `end[name]` are arrays [start, action].

    `reached` has the position of each start's attractor in `attractors`, from 1, or 0 for the `unsettled` starts, which
    had reached none by the time `until`. `behaviours` counts what a few of those did when they were followed further.
    `convergence` is the proof about every orbit, if there is one, and `points` the list that gave the numbers.
    """

    model: Model
    attractors: tuple[Attractor, ...]
    unsettled: Share
    behaviours: Mapping[str, int]
    until: float
    convergence: Convergence | None = field(repr=False)
    start: ByAgent = field(repr=False)
    end: ByAgent = field(repr=False)
    reached: Labels = field(repr=False)
    provenance: Provenance
    points: FixedPoints | None = field(repr=False)
    targets: tuple[Target, ...] = field(repr=False)
    mean_time: float = field(repr=False)  # for which an orbit was followed
    status = Status.sampled
    method = "orbits from uniformly random starts"

    @property
    def no_fixed_point(self) -> Share:
        """The starts that end on an attractor that moves, and the unsettled ones."""
        moving = sum(attractor.count for attractor in self.attractors if attractor.kind not in AT_REST)
        return Share(moving + self.unsettled.count, self.unsettled.total)

    def summary(self) -> str:
        return " ".join(filter(None, [self._found(), self._chaos(), self._unsettled()]))

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each start: its state, and its attractor's position in `attractors` and `number`."""
        import pandas

        numbers = np.array([0, *(attractor.number for attractor in self.attractors)])
        with np.errstate(divide="ignore"):
            starts = pandas.DataFrame(observables(self.model, np.log(self.start.flat)))
        return starts.assign(attractor=self.reached, number=numbers[self.reached])

    def as_record(self) -> dict[str, Any]:
        unsettled = {**self.unsettled.as_record(), "behaviours": self.behaviours}
        shares = {"confidence": CONFIDENCE, "unsettled": unsettled, "no_fixed_point": self.no_fixed_point.as_record()}
        convergence = self.convergence and self.convergence.kind
        return {**super().as_record(), "starts": self.unsettled.total, **shares, "convergence": convergence}

    def blocks(self) -> list[Block]:
        if not (shown := self.attractors[:_SHOWN_ROWS]):
            return [Paragraph(self.summary())]
        headings = list(shown[0].texts())
        rows = [[str(found.number), found.name, *found.texts().values(), *found.cells()] for found in shown]
        if self.unsettled.count:
            rows.append(["", "unsettled", *[""] * len(headings), *self.unsettled.cells()])
        header = ["#", "Attractor", *headings, "Starts", "Share", "95% interval"]
        table = Table(header, rows, self._caption(shown, headings), "l" * (2 + len(headings)) + "rrr")
        return [Paragraph(self.summary()), table]

    def _caption(self, shown: tuple[Attractor, ...], headings: list[str]) -> str:
        model, kinds = self.model, {found.kind for found in shown}
        drawn = "smooth random densities" if model.grids else "uniform on the simplices"
        drawn += " and in the variables' ranges" * any(own.range for own in model.variables)
        is_listed = self.points is not None and self.points.complete and any(found.fixed_point for found in shown)
        agents = sum(agent.heading in headings for agent in model.agents)
        sentences = {
            f"Sampled: the starts are {drawn} (seed {self.provenance.seed}).": True,
            "A variable without a range always has its own start.": any(not own.range for own in model.variables),
            "Fixed points have their numbers in the list of all.": is_listed,
            "A continuum is shown by one of its points.": "continuum" in kinds,
            "Play that keeps moving is shown by its average.": bool(kinds - {*AT_REST, "heteroclinic"}),
            f"The first {len(shown)} attractors; the JSON has all.": len(shown) < len(self.attractors),
            f"The first {agents} agents; the JSON has all.": agents < len(model.agents),
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)

    def _found(self) -> str:
        starts = counted(self.unsettled.total, "random start")
        if not self.attractors:
            return f"Of {starts}, none reaches an attractor by t = {self.until:g}."
        largest = self.attractors[0]
        if largest.share == 1:
            ending = {"fixed point": "", "continuum": " of fixed points"}.get(largest.kind, ", and no fixed point")
            text = f"Every start in a random sample of {largest.total:,} reaches the same {largest.name}{ending}."
            if self.convergence and self.convergence.kind == "unique":
                return f"{text} {self.convergence.reason}"
            return f"{text} Its basin holds at least {largest.interval[0]:.1%}, with 95% confidence."
        kinds = Counter(attractor.kind for attractor in self.attractors)
        found = listed([counted(number, *_NOUNS[kind]) for kind, number in kinds.items()])
        _, share, interval = largest.cells()
        whose = f"The largest basin is that of number {largest.number}, a {largest.name}:"
        whose = whose if len(self.attractors) > 1 else "Its basin holds"
        return f"A sample of {starts} finds {found}. {whose} {share} of the starts (95% interval {interval})."

    def _chaos(self) -> str:
        if not (times := [attractor.seen_until for attractor in self.attractors if attractor.seen_until]):
            return ""
        return (
            f"The chaos was seen until t = {self.until:g} from each of its starts, and until {min(times):g} from one."
        )

    def _unsettled(self) -> str:
        count, share = self.unsettled.count, self.unsettled.share
        if not count:
            return ""
        sentences = [f"By t = {self.until:g}, {count:,} of the starts ({share:.1%}) had reached none."] * (share < 1)
        if self.convergence:
            sentences.append(f"They are merely slow: it is proved that {self.convergence.claim}.")
        if fates := [f"{number} {_FATES[name]}" for name, number in self.behaviours.items()]:
            probed = counted(sum(self.behaviours.values()), "unsettled orbit")
            sentences.append(f"Of {probed} followed further, {listed(fates)}.")
        return " ".join(sentences)
