"""The report that suits a network."""

from typing import Any

from hopfield.learning import habituation
from hopfield.networks.files import NetworkSource, load
from hopfield.networks.regulatory.network import RegulatoryNetwork
from hopfield.reporting.memory_report import MemoryReport, memory_report
from hopfield.reporting.network_report import Report, learning_report
from hopfield.reporting.regulatory_report import RegulatoryReport, regulatory_report
from mads.common.arguments import check_keywords


def report(
    network: NetworkSource,
    *,
    update: str = "random",
    ties: str = "stay",
    samples: int | None = None,
    seed: int = 0,
    learn: bool = False,
    runs: int | None = None,
    stages: int | None = None,
    **learning: Any,
) -> Report | MemoryReport | RegulatoryReport:
    """Find a network's landscape, let it learn many times, and look closely at the first run.

    A memory's report is about its recall instead, and a regulatory network's about its attractors and their pathway.

    Args:
        network: A network, or anything that `load` takes.
        update: Who moves, as in `landscape`.
        ties: What an indifferent agent does, as in `landscape`.
        samples: Estimate the landscapes from this many runs.
        seed: For all that is random.
        learn: Let a memory learn too. Any of the following arguments asks for that as well.
        runs: As in `trials`.
        stages: The moments at which the first run's landscape is measured: by default 20, and fewer for large networks.
        learning: Other keywords of `learn`.
    """
    check_keywords(learning, habituation.learn)
    network = load(network)
    if not (learn or learning or runs is not None or stages is not None):
        if isinstance(network, RegulatoryNetwork):
            return regulatory_report(network, update, ties, samples, seed)
        if len(network.patterns):
            return memory_report(network, update, ties, samples, seed)
    return learning_report(network, update, ties, samples, seed, runs, stages, learning)
