"""Test the published claims, and say which hold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hopfield.common.formats import listed, number, share
from hopfield.common.results import data_frame, standing
from hopfield.landscapes.result import Landscape
from hopfield.studies import evidence
from hopfield.studies.evidence import Check, Survey
from hopfield.studies.paper import PAPER_RUNS, Experiment, experiment
from mads.common.arguments import check_count
from mads.common.documents.document import Block, Listing, Paragraph, Section, Table
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

NETWORKS = 200
_VERDICTS = {True: "holds", False: "fails", None: "undecided"}


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Result):
    checks: tuple[Check, ...]
    counterexample: Landscape | None
    experiment: Experiment
    provenance: Provenance

    status = Status.sampled
    method = "exact basins and simulated learning on random networks"

    @property
    def passed(self) -> bool:
        """Whether no verdict contradicts the known answer. A false claim passes by being refuted."""
        return all(check.passed is not False for check in self.checks)

    def __repr__(self) -> str:
        return f"<Verification: {self.summary()}>"

    def summary(self) -> str:
        counts = {verdict: sum(check.holds is verdict for check in self.checks) for verdict in _VERDICTS}
        surprises = "; ".join(check.name for check in self.checks if check.passed is False)
        refuted = listed([f"“{check.name}”" for check in self.checks if check.holds is False], len(self.checks))
        text = f"Of {len(self.checks)} claims, {counts[True]} hold."
        text += f" The evidence does not decide {counted(counts[None], 'other')}." * bool(counts[None])
        text += f" The evidence refutes {refuted}." * bool(refuted)
        return text + f" Against the known answer: {surprises}." * bool(surprises)

    def blocks(self) -> list[Block]:
        rows = [[c.name, _VERDICTS[c.holds], c.predicted, c.measured, c.method] for c in self.checks]
        caption = (
            f"Claims about basins use exact landscapes of {self.provenance.parameters['networks']} random networks of "
            f"{evidence.AGENTS} agents. Brackets hold 95% intervals."
        )
        blocks: list[Block] = [
            Paragraph(self.summary()),
            Table(["Claim", "Verdict", "Predicted", "Measured", "Evidence"], rows, caption),
        ]
        if self.counterexample:
            network = self.counterexample.network
            matrix = "\n".join(",".join(f"{weight:2d}" for weight in row) for row in network.weights_int.tolist())
            best, largest = (
                self.counterexample.attractors[0],
                max(self.counterexample.attractors, key=lambda a: a.basin),
            )
            opening = (
                f"With these weights, no optimum (energy {number(best.energy)}) has a basin above {share(best.basin)}, "
                f"but a state of energy {number(largest.energy)} has {share(largest.basin)}."
            )
            parts = [Paragraph(opening), Listing(matrix), *self.counterexample.blocks()]
            blocks.append(Section("A network whose optimum does not have the largest basin", parts))
        return [*blocks, Section("The learning rate", [self.experiment.sweep_table()])]

    def as_record(self) -> dict[str, Any]:
        found = self.counterexample
        return {
            "passed": self.passed,
            "checks": [{**check._asdict(), "passed": check.passed} for check in self.checks],
            "counterexample": found
            and {"weights": found.network.weights_int, "attractors": found.as_record()["attractors"]},
            "sweep": [outcome.as_record() for outcome in self.experiment.sweep],
            **standing(self),
        }

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each claim."""
        return data_frame(self.as_record()["checks"])


def verify(*, seed: int = 0, runs: int = PAPER_RUNS, networks: int = NETWORKS) -> Verification:
    """Test each claim, on `runs` runs of the paper's experiment and on `networks` small networks of each kind."""
    networks = check_count("networks", networks, 10**5, least=10)
    check_count("runs", runs, 10**5, least=2)
    survey = Survey(seed, networks)
    with progress.stage("Running the paper's experiment at several rates"):
        result = experiment(runs=runs, seed=seed, sweep=True)
    counterexample = evidence.find_counterexample(seed)
    tests: list[Callable[[], list[Check]]] = [
        lambda: [evidence.potential(survey)],
        lambda: [test(result) for test in (evidence.percentile, evidence.one_attractor, evidence.slower_is_better)],
        lambda: evidence.basin_claims(survey, counterexample),
        lambda: evidence.learning_claims(survey),
        lambda: evidence.generalisation(survey),
        lambda: [evidence.number_of_minima(survey), evidence.number_of_classes()],
    ]
    checks = []
    with progress.task("Testing claims", len(tests)) as advance:
        for test in tests:
            checks += test()
            advance(1)
    return Verification(
        tuple(checks), counterexample, result, Provenance({"runs": runs, "networks": networks}, seed=seed)
    )
