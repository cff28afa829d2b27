"""Landscape, learning, and landscape again."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from hopfield.common.results import is_game, standing
from hopfield.comparison.changes import compare
from hopfield.comparison.course import Course, follow
from hopfield.comparison.repetition import MOST_RUNS, repeat
from hopfield.comparison.result import Comparison
from hopfield.comparison.trials import Trials
from hopfield.landscapes.barriers import Barriers, barriers, can_flood
from hopfield.landscapes.chains.choice import check_room, is_halved
from hopfield.learning.habituation import learn, learner_of
from hopfield.learning.protocols import SLOW_LIMIT
from hopfield.memories.recall import Recall, recall
from hopfield.networks.field_agent import has_field_agent
from hopfield.reporting import sections
from hopfield.reporting.layouts import camps_blocks, layout, recall_blocks
from hopfield.reporting.results import save_page
from hopfield.solving.camps import Camps, camps
from hopfield.text.learning.comparison import measures_table
from hopfield.text.learning.findings import findings
from hopfield.text.learning.run import verdict
from hopfield.text.learning.trials import closing
from hopfield.updates.rules import UpdateRule
from mads.common.arguments import check_count, check_keywords
from mads.common.documents.document import Block, Bullets, Paragraph, Section
from mads.common.provenance import Provenance
from mads.common.results import Result, json_fields
from mads.common.runtime import progress
from mads.common.status import Status, weakest

if TYPE_CHECKING:
    import pandas as pd

_EXACT_RECALL, _CUES = 20, 300
# Camps that frustrate more of the weight than this are hardly better than those of random signs.
_CLEAR_CAMPS = 0.25


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """`trials` holds many runs of learning, and the rest describes the first. The slow limit has just that one.

    `barriers` holds those before and after learning, or nothing where they cannot be had. A memory has its `recall`,
    and a signed network of named agents its `camps`, if they are clear.
    """

    comparison: Comparison
    course: Course
    barriers: tuple[Barriers, ...]
    trials: Trials | None
    recall: Recall | None
    camps: Camps | None

    @property
    def status(self) -> Status:
        return weakest([self.comparison.status, self.course.status])

    @property
    def method(self) -> str:
        return f"{(self.trials or self.course.learning).method}, and {self.comparison.method}"

    @property
    def provenance(self) -> Provenance:
        landscapes, learning = self.comparison.before.provenance, (self.trials or self.course.learning).provenance
        seed = landscapes.seed if learning.seed is None else learning.seed
        tolerances = {**self.comparison.provenance.tolerances, **learning.tolerances}
        return Provenance({**landscapes.parameters, **learning.parameters}, tolerances, seed)

    def __repr__(self) -> str:
        return f"<Report on {self.comparison.before.network!r}>"

    def first_run(self) -> list[str]:
        run = self.course.learning
        unfinished = run.converged is False and not (self.trials and self.trials.runs[0].converged)
        return [*findings(self.comparison), verdict(run)] if unfinished else findings(self.comparison)

    def headlines(self) -> list[str]:
        """What learning does in general. For a memory, the first question is how well it recalls."""
        memory = [self.recall.summary()] if self.recall else []
        return [*memory, *(self.trials.findings() if self.trials else self.first_run())]

    def blocks(self) -> list[Block]:
        first: list[Block] = [Paragraph("In the first of these runs:"), Bullets(self.first_run())]
        return [Bullets(self.headlines()), *first * bool(self.trials)]

    def as_record(self) -> dict[str, Any]:
        shared = standing(self, self.comparison.before.network)
        return {
            "findings": self.headlines() + self.first_run() * bool(self.trials),
            **self.comparison.as_record(),
            "converged": self.course.learning.converged,
            "course": {key: value for key, value in self.course.as_record().items() if key not in shared},
            "trials": self.trials and json_fields(self.trials, *Trials.outcome_keys),
            "recall": self.recall and self.recall.findings_json(),
            **shared,
        }

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each attractor, before or after learning."""
        return self.comparison.to_pandas()

    def save(self, path: str | os.PathLike[str], figures: str | None = None, *, force: bool = False) -> None:
        """Write .html, .md or .tex. `figures` ("pdf", "svg" or "png") also saves each figure in that format."""
        save_page(self, path, figures, force=force)


@layout.register
def _page(result: Report) -> Section:
    comparison, network = result.comparison, result.comparison.before.network
    one: list[Block] = [sections.panels_figure(result.course.learning), measures_table(comparison)]
    blocks: list[Block] = [Section("Findings", [Bullets(result.headlines()), *one])]
    if many := result.trials:
        opening: list[Block] = [Bullets(result.headlines()), sections.trials_figure(many), *closing(many)]
        blocks = [Section("Findings", opening), Section("The first run", [Bullets(result.first_run()), *one])]
    blocks += [Section("Recall", recall_blocks(result.recall)[1:])] if result.recall else []
    blocks += [sections.changes(comparison), sections.learning(result.course)]
    blocks += [sections.shape(comparison, result.barriers)]
    blocks += [Section("Camps", camps_blocks(result.camps))] if result.camps else []
    blocks += [sections.landscapes(comparison), sections.model(network)]
    return Section(f"{network.title or 'A network'}, before and after learning", blocks)


def report(
    network: Any,
    *,
    update: str = "random",
    ties: str = "stay",
    samples: int | None = None,
    seed: int = 0,
    runs: int | None = None,
    stages: int | None = None,
    **learning: Any,
) -> Report:
    """Find a network's landscape, let it learn many times, and look closely at the first run.

    Args:
        network: A network, or anything that `load` takes.
        update, ties, samples, seed: As in `landscape`.
        runs: As in `trials`.
        stages: The moments at which the first run's landscape is measured: by default 20, and fewer for large networks.
        learning: Other keywords of `learn`.
    """
    check_keywords(learning, learn)
    network, rule = learner_of(network, learning.get("field_agent", False)), UpdateRule(update, ties)
    if runs is not None:
        check_count("runs", runs, MOST_RUNS)
    if samples is None:
        check_room([network, network], rule, is_halved(network, rule))
    if stages is None:
        stages = 20 if network.size <= 22 else 10 if network.size <= 26 or samples else 4
    with progress.stage("Learning"):
        run = learn(network, seed=seed, ties=ties, stages=stages, **learning)
    with progress.stage("Comparing the landscapes"):
        comparison = compare(
            network, run.network, update=update, ties=ties, samples=samples, seed=seed, flows=True, judge=network.truth
        )
    with progress.stage("Following the landscape through learning"):
        course = follow(run, update=update, samples=samples, seed=seed)
    many, judge = None, course.judge
    if run.schedule.protocol != SLOW_LIMIT:
        with progress.stage("Learning many times"):
            many = repeat(comparison.before, runs, seed, learning, *course.landscapes)
        judge = many.judge
    with progress.stage("Finding barriers"):
        floodable = samples is None and can_flood(network) and can_flood(run.network)
        trees = (barriers(network), barriers(run.network)) if floodable else ()
    cues = None if network.size <= _EXACT_RECALL else _CUES
    memory = recall(run.network, update=update, ties=ties, samples=cues, seed=seed) if len(network.patterns) else None
    signed = is_game(network) and network.named and (network.weights_int < 0).any() and not has_field_agent(network)
    # One judge for all parts, or they would mean different states by "the best state known".
    judged = replace(comparison, judge=judge), replace(course, judge=judge)
    split = camps(network.truth, seed=seed) if signed else None
    return Report(*judged, trees, many, memory, split if split and split.frustration <= _CLEAR_CAMPS else None)
