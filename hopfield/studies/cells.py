"""What a sweep records in each cell, and the network that the cell stands for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from hopfield.comparison.changes import compare
from hopfield.comparison.scores import NetworkJudge, depth_correlation, judge_by
from hopfield.landscapes.basins import landscape
from hopfield.landscapes.minima import minima
from hopfield.landscapes.result import Landscape
from hopfield.learning.habituation import INCREMENTS, learn
from hopfield.memories.recall import recall
from hopfield.networks.generators import KINDS
from hopfield.networks.network import Network
from hopfield.temperature.analysis import thermal
from mads.common.errors import ComputationError
from mads.common.sweeps.job import Quantities

_BASINS = {"update": "random", "ties": "stay", "samples": None}
_SCHEDULE = {"increments": INCREMENTS} | dict.fromkeys(
    ("protocol", "rate", "relaxations", "steps", "probability", "unlearn", "field_agent")
)


def _optimum(judge: NetworkJudge) -> str:
    if judge.proved:
        return "proved"
    return "lowest seen" if judge.surface else "no energy"


def _objective(judge: NetworkJudge, found: Landscape, suffix: str = "") -> Quantities:
    quality = judge.quality(found)
    return {f"expected_objective{suffix}": quality and quality.mean} if judge.network.problem else {}


def _landscape(network: Network, seed: int, **basins: Any) -> Quantities:
    found = landscape(network, seed=seed, **basins)
    judge = judge_by(network, [found])
    return {
        **judge.measure(found)._asdict(),
        "largest_basin": float(found.basins.max(initial=0)),
        "depth_correlation": depth_correlation(judge, found),
        **_objective(judge, found),
        "optimum": _optimum(judge),
    }


def _minima(network: Network, _seed: int) -> Quantities:
    found = minima(network).minima
    return {
        "minima": len(found),
        "strict": sum(minimum.strict for minimum in found),
        "lowest_energy": min((minimum.energy for minimum in found if minimum.energy is not None), default=None),
    }


def _learn(network: Network, seed: int, **options: Any) -> Quantities:
    schedule = {name: options[name] for name in _SCHEDULE if options[name] is not None}
    learned = learn(network, seed=seed, ties=options["ties"], **schedule).network
    found = compare(network, learned, seed=seed, judge=network.truth, **{name: options[name] for name in _BASINS})
    before, after = found.measures
    return {
        **{
            f"{name}_{when}": getattr(measures, name)
            for name in ("optimum_share", "attractors", "expected_utility", "entropy", "expected_energy")
            for when, measures in (("after", after), ("before", before))
        },
        **_objective(found.judge, found.after, "_after"),
        **_objective(found.judge, found.before, "_before"),
        "optimum": _optimum(found.judge),
    }


def _thermal(network: Network, seed: int, temperature: float, samples: int | None) -> Quantities:
    found = thermal(network, temperature, times=samples is None, samples=samples, seed=seed)
    if not found.converged:
        raise ComputationError("The runs did not reach equilibrium. Take more samples.")
    return {name: getattr(found, name) for name in ("heat_capacity", "mean_energy", "log_partition", "relaxation_time")}


def _recall(network: Network, seed: int, **options: Any) -> Quantities:
    found = recall(network, seed=seed, **options)
    return {"recall": float(found.chances[0]), "stable": float(found.stable.mean())}


# Each analysis, with its options and their defaults.
ANALYSES: dict[str, tuple[Callable[..., Quantities], Mapping[str, Any]]] = {
    "landscape": (_landscape, _BASINS),
    "minima": (_minima, {}),
    "learn": (_learn, {**_BASINS, **_SCHEDULE}),
    "thermal": (_thermal, {"temperature": 1.0, "samples": None}),
    "recall": (_recall, {**_BASINS, "noise": 0.1, "within": 0.0}),
}


@dataclass(frozen=True)
class Cells:
    """`network` may be a kind, and each seed then draws its own. A cell's values replace those in `options`."""

    network: Network | str
    analysis: str
    options: Mapping[str, Any]

    def __call__(self, cell: dict[str, Any]) -> Quantities:
        options, (record, wanted) = {**self.options, **cell}, ANALYSES[self.analysis]
        network, seed = self.network, options["seed"]
        if isinstance(network, str):
            make, shape = KINDS[network]
            given = {name: options[name] for name in shape if options[name] is not None}
            network = make(options["agents"], seed=seed, **given)
        return record(network, seed, **{name: options[name] for name in wanted})
