"""Test the published claims, and say which hold."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hopfield.common.results import data_frame
from hopfield.landscapes.result import Landscape
from hopfield.studies import evidence
from hopfield.studies.evidence import ClaimCheck, NetworkSample
from hopfield.studies.paper import PAPER_RUNS, Experiment, Outcome, experiment
from mads.common.arguments import check_count
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd

NETWORKS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Result):
    """The `counterexample` is a network whose optimum does not have the largest basin."""

    checks: tuple[ClaimCheck, ...]
    counterexample: Landscape | None = field(repr=False)
    experiment: Experiment = field(repr=False)
    provenance: Provenance

    status = Status.sampled
    method = "exact basins and simulated learning on random networks"
    described_in = "hopfield.text.studies.claims"
    json_keys = ("passed", "sweep")

    @property
    def sweep(self) -> tuple[Outcome, ...]:
        return self.experiment.sweep

    @property
    def passed(self) -> bool:
        """Whether no verdict contradicts the known answer. A false claim passes by being refuted."""
        return all(check.passed is not False for check in self.checks)

    def __repr__(self) -> str:
        return f"<Verification: {self.summary()}>"

    def as_record(self) -> dict[str, Any]:
        example = None
        if self.counterexample:
            attractors = self.counterexample.as_record()["attractors"]
            example = {"weights": self.counterexample.network.weights_int, "attractors": attractors}
        return {**super().as_record(), "counterexample": example}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each claim."""
        return data_frame(check.as_record() for check in self.checks)


def verify(*, seed: int = 0, runs: int = PAPER_RUNS, networks: int = NETWORKS) -> Verification:
    """Test each published claim about habituating networks.

    Args:
        seed: Draws the networks and their runs.
        runs: Of the paper's experiment, at each rate.
        networks: The number of small networks of each kind whose landscapes are found exactly.
    """
    networks = check_count("networks", networks, 10**5, least=10)
    check_count("runs", runs, 10**5, least=2)
    sample = NetworkSample(seed, networks)
    with progress.stage("Running the paper's experiment at several rates"):
        result = experiment(runs=runs, seed=seed, sweep=True)
    counterexample = evidence.find_counterexample(seed)
    tests: list[Callable[[], list[ClaimCheck]]] = [
        lambda: [evidence.potential(sample)],
        lambda: [test(result) for test in (evidence.percentile, evidence.one_attractor, evidence.slower_is_better)],
        lambda: evidence.basin_claims(sample, counterexample),
        lambda: evidence.learning_claims(sample),
        lambda: evidence.generalisation(sample),
        lambda: [evidence.number_of_minima(sample), evidence.number_of_classes()],
    ]
    checks = []
    with progress.task("Testing claims", len(tests)) as advance:
        for test in tests:
            checks += test()
            advance(1)
    return Verification(
        tuple(checks), counterexample, result, Provenance({"runs": runs, "networks": networks}, seed=seed)
    )
