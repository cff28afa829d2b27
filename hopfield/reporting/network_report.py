"""Landscape, learning, and landscape again."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from hopfield.common.results import is_game
from hopfield.comparison.changes import compare
from hopfield.comparison.course import Course, follow
from hopfield.comparison.repetition import MOST_RUNS, repeat
from hopfield.comparison.result import Comparison
from hopfield.comparison.trials import Trials
from hopfield.landscapes.barriers import Barriers, barriers, can_flood
from hopfield.landscapes.chains.choice import check_room, is_halved
from hopfield.learning.habituation import learn, learner_of
from hopfield.learning.protocols import SLOW_LIMIT
from hopfield.memories.recall import MOST_EXACT_AGENTS, Recall, recall
from hopfield.networks.field_agent import has_field_agent
from hopfield.networks.network import Network
from hopfield.reporting import sections
from hopfield.reporting.layouts import camps_blocks, layout, recall_blocks
from hopfield.reporting.memory_report import CUES_A_LEVEL
from hopfield.reporting.results import SavedReport
from hopfield.solving.camps import Camps, camps
from hopfield.text.learning.comparison import measures_table
from hopfield.text.learning.findings import findings
from hopfield.text.learning.run import verdict
from hopfield.text.learning.trials import closing
from hopfield.updates.rules import UpdateRule
from mads.common.arguments import check_count
from mads.common.documents.document import Block, Bullets, Paragraph, Section
from mads.common.provenance import Provenance
from mads.common.results import json_attributes, json_fields
from mads.common.runtime import progress
from mads.common.status import Status, weakest

if TYPE_CHECKING:
    import pandas as pd

# Camps that frustrate more of the weight than this are hardly better than those of random signs.
_CLEAR_CAMPS = 0.25


@dataclass(frozen=True, eq=False, repr=False)
class Report(SavedReport):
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

    def findings(self) -> list[str]:
        return [*self.headlines(), *self.first_run()] if self.trials else self.headlines()

    def blocks(self) -> list[Block]:
        if not self.trials:
            return [Bullets(self.headlines())]
        return [Bullets(self.headlines()), Paragraph("In the first of these runs:"), Bullets(self.first_run())]

    def as_record(self) -> dict[str, Any]:
        """The keys of the comparison stand at the top, with the settings of the whole report."""
        settings = json_attributes(self, "*provenance", "status", "method")
        return {
            "findings": self.findings(),
            **self.comparison.as_record(),
            "converged": self.course.learning.converged,
            "course": {key: value for key, value in self.course.as_record().items() if key not in settings},
            "trials": self.trials and json_fields(self.trials, *Trials.outcome_keys),
            "recall": self.recall and self.recall.as_record(),
            **settings,
        }

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each attractor, before or after learning."""
        return self.comparison.to_pandas()


@layout.register
def _page(result: Report) -> Section:
    comparison, network = result.comparison, result.comparison.before.network
    first_run: list[Block] = [sections.panels_figure(result.course.learning), measures_table(comparison)]
    headlines, blocks = Bullets(result.headlines()), list[Block]()
    if result.trials:
        blocks.append(Section("Findings", [headlines, sections.trials_figure(result.trials), *closing(result.trials)]))
        blocks.append(Section("The first run", [Bullets(result.first_run()), *first_run]))
    else:
        blocks.append(Section("Findings", [headlines, *first_run]))
    if result.recall:
        blocks.append(Section("Recall", recall_blocks(result.recall)[1:]))
    blocks += [sections.changes(comparison), sections.learning(result.course)]
    blocks.append(sections.shape(comparison, result.barriers))
    if result.camps:
        blocks.append(Section("Camps", camps_blocks(result.camps)))
    blocks += [sections.landscapes(comparison), sections.model(network)]
    return Section(f"{network.title or 'A network'}, before and after learning", blocks)


def learning_report(
    network: Network,
    update: str,
    ties: str,
    samples: int | None,
    seed: int,
    runs: int | None,
    stages: int | None,
    learning: dict[str, Any],
) -> Report:
    """The arguments are those of `report`."""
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
    cues = None if network.size <= MOST_EXACT_AGENTS else CUES_A_LEVEL
    memory = recall(run.network, update=update, ties=ties, samples=cues, seed=seed) if len(network.patterns) else None
    signed = is_game(network) and network.named and (network.weights_int < 0).any() and not has_field_agent(network)
    # One judge for all parts, or they would mean different states by "the best state known".
    judged = replace(comparison, judge=judge), replace(course, judge=judge)
    split = camps(network.truth, seed=seed) if signed else None
    return Report(*judged, trees, many, memory, split if split and split.frustration <= _CLEAR_CAMPS else None)
