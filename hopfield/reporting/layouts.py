"""The page of each single analysis: its answer, then its figures and tables, and last what it rests on."""

from functools import singledispatch
from typing import Any

from hopfield.comparison.course import Course
from hopfield.comparison.result import Comparison
from hopfield.comparison.trials import Trials
from hopfield.landscapes.barriers import Barriers
from hopfield.landscapes.minima import Minima
from hopfield.landscapes.pathways import Pathway
from hopfield.landscapes.payoffs import Game
from hopfield.landscapes.result import Landscape
from hopfield.learning.habituation import Learning
from hopfield.memories.recall import Recall
from hopfield.networks.network import Network
from hopfield.plots import memories, pathways, recordings, structure, temperature, trees
from hopfield.plots.camps import MOST_NODES, plot_camps
from hopfield.recordings.fitting import EXACT_UNITS, Fit
from hopfield.recordings.result import SURE, DataLandscape
from hopfield.reporting import sections
from hopfield.reporting.pages import PAGE_ROWS, figure
from hopfield.solving.camps import Camps
from hopfield.solving.solution import Solution
from hopfield.temperature.curves import ThermalCurves
from hopfield.temperature.result import Thermal
from hopfield.text.landscapes import barriers as barriers_text
from hopfield.text.learning.comparison import changes_table, measures_table
from hopfield.text.learning.findings import findings
from mads.common.documents.document import Block, Bullets, Figure, Paragraph, Section
from mads.common.errors import InputError
from mads.common.results import Result

_STATES = "The first states, dark where an agent plays +."
_TREE = (
    f"The disconnectivity graph of the deepest minima (up to {trees.TREE_LEAVES}). Branches meet at the lowest energy "
    "at which single flips join them."
)


@singledispatch
def layout(result: Any) -> Section:
    """The title and the blocks of a result's page. Its first figure is the one that is saved alone."""
    raise InputError(f"A {type(result).__name__} has no page. Give the result of an analysis, such as landscape.")


def _illustrated(result: Result, *figures: Block) -> list[Block]:
    answer, *rest = result.blocks()
    return [answer, *figures, *rest]


def _titled(subject: str, network: Network, blocks: list[Block]) -> Section:
    return Section(f"{subject}: {network.title}" if network.title else subject, blocks)


@layout.register
def _landscape(result: Landscape) -> Section:
    basins = figure("basins", structure.plot_basins, result, "Where play ends.")
    states = figure("states", structure.plot_minima, result, _STATES)
    return _titled("Attractors and basins", result.network, _illustrated(result, basins, states))


@layout.register
def _minima(result: Minima) -> Section:
    states = figure("states", structure.plot_minima, result, _STATES)
    return _titled("Minima", result.network, _illustrated(result, states))


@layout.register
def _barriers(result: Barriers) -> Section:
    figures = [figure("tree", trees.plot_disconnectivity, result, _TREE)]
    if len(set(result.ends)) > 1:
        figures.append(figure("path", trees.plot_path, result, "The energy along a lowest path."))
    return _titled("Barriers", result.network, _illustrated(result, *figures))


def pathway_blocks(result: Pathway) -> list[Block]:
    step = "its next step" if result.landscape.rule.deterministic else "the first step of its likeliest path"
    caption = (
        f"The flow into attractor no. {result.attractor.number}. Each dot is one of the busiest states (up to "
        f"{pathways.MOST_STATES:,}), and its line is {step}, wider for more traffic. On the right are the states of "
        "the blue path, dark where a unit is active."
    )
    return _illustrated(result, figure("flow", pathways.plot_pathway, result, caption))


@layout.register
def _pathway(result: Pathway) -> Section:
    return _titled("Pathway", result.network, pathway_blocks(result))


@layout.register
def _game(result: Game) -> Section:
    return _titled("One state", result.network, result.blocks())


def camps_blocks(result: Camps) -> list[Block]:
    drawn = "Frustrated links are red." if sum(map(len, result.camps)) <= MOST_NODES else "The weights, by camp."
    verdict, members, *rest = result.blocks()
    return [verdict, members, figure("camps", plot_camps, result, f"The two camps. {drawn}"), *rest]


@layout.register
def _camps(result: Camps) -> Section:
    return _titled("Camps", result.network, camps_blocks(result))


@layout.register
def _solution(result: Solution) -> Section:
    return _titled("The best state", result.network, result.blocks())


@layout.register
def _learning(result: Learning) -> Section:
    return _titled("One run of learning", result.stages[0], _illustrated(result, sections.panels_figure(result)))


@layout.register
def _course(result: Course) -> Section:
    blocks = [sections.course_figure(result), *result.blocks()]
    return _titled("The landscape during learning", result.learning.stages[0], blocks)


@layout.register
def _trials(result: Trials) -> Section:
    blocks = _illustrated(result, sections.trials_figure(result))
    return _titled("Learning over many runs", result.before.network, blocks)


@layout.register
def _comparison(result: Comparison) -> Section:
    blocks = [Bullets(findings(result)), measures_table(result), *sections.change_figures(result)]
    return _titled("Before and after", result.before.network, [*blocks, *changes_table(result)])


@layout.register
def _thermal(result: Thermal) -> Section:
    weights = figure("weights", temperature.plot_thermal, result, "Where cooling at once ends.")
    return _titled(f"At temperature {result.temperature:g}", result.network, _illustrated(result, weights))


@layout.register
def _thermal_curves(result: ThermalCurves) -> Section:
    caption = "A minimum's weight is the chance that a state drawn at the temperature ends there when cooled at once."
    curves = figure("curves", temperature.plot_thermal_curves, result, caption)
    return _titled("From cold to hot", result.network.truth, _illustrated(result, curves))


def recall_blocks(result: Recall) -> list[Block]:
    caption = "The chance of recall against the noise in the cue."
    return _illustrated(result, figure("recall", memories.plot_recall, result, caption))


@layout.register
def _recall(result: Recall) -> Section:
    return _titled("Recall", result.network.truth, recall_blocks(result))


def _fit_figure(result: Fit) -> Figure:
    caption = "The fitted weights."
    if result.network.size <= EXACT_UNITS:
        caption += " On the right, a perfect model would put every pattern on the line."
    return figure("fit", recordings.plot_fit, result, caption)


@layout.register
def _fit(result: Fit) -> Section:
    return Section(result.network.title, _illustrated(result, _fit_figure(result)))


@layout.register
def _data_landscape(result: DataLandscape) -> Section:
    support = f" A bar is grey where under {SURE:.0%} of the resampled fits have the minimum." * bool(result.bootstrap)
    patterns = figure("minima", recordings.plot_patterns, result, f"The minima, dark where a unit is active.{support}")
    caption = "The data in the basins that hold most of them." + " Lines are 95% intervals." * bool(result.bootstrap)
    occupancy = figure("occupancy", recordings.plot_occupancy, result, caption)
    blocks: list[Block] = [
        Section("Findings", [Bullets(result.findings()), patterns, *result.minima_table(PAGE_ROWS)]),
    ]
    if tree := result.barriers:
        blocks.append(
            Section(
                "Barriers",
                [figure("tree", trees.plot_disconnectivity, tree, _TREE), *barriers_text.table(tree, PAGE_ROWS)],
            )
        )
    blocks += [
        Section("The data in the basins", [occupancy, *result.occupancy_table(PAGE_ROWS), *result.transitions_table()]),
        Section("The fit", [_fit_figure(result.fit), *result.fit.table(), Paragraph(result.basis())]),
    ]
    return Section(f"Energy landscape: {result.fit.recording.title or 'recorded activity'}", blocks)
