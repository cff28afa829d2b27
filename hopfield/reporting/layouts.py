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
from hopfield.memories.completion import Completion
from hopfield.memories.recall import Recall
from hopfield.networks.network import Network
from hopfield.plots import memories, pathways, pictures, structure, temperature, trees
from hopfield.plots.camps import MOST_NODES, plot_camps
from hopfield.reporting import sections
from hopfield.reporting.pages import figure
from hopfield.solving.camps import Camps
from hopfield.solving.solution import Solution
from hopfield.temperature.curves import ThermalCurves
from hopfield.temperature.result import Thermal
from hopfield.text.learning.comparison import changes_table, measures_table
from hopfield.text.learning.findings import findings
from mads.common.documents.document import Block, Bullets, Section
from mads.common.errors import InputError
from mads.common.results import Result

_STATES_CAPTION = "The first states, dark where an agent plays +."
TREE_CAPTION = (
    f"The disconnectivity graph of the deepest minima (up to {trees.TREE_LEAVES}). Branches meet at the lowest energy "
    "at which single flips join them."
)


@singledispatch
def layout(result: Any) -> Section:
    """The title and the blocks of a result's page. Its first figure is the one that is saved alone."""
    raise InputError(f"A {type(result).__name__} has no page. Give the result of an analysis, such as landscape.")


def illustrated(result: Result, *figures: Block) -> list[Block]:
    answer, *rest = result.blocks()
    return [answer, *figures, *rest]


def titled(subject: str, network: Network, blocks: list[Block]) -> Section:
    return Section(f"{subject}: {network.title}" if network.title else subject, blocks)


@layout.register
def _landscape(result: Landscape) -> Section:
    basins = figure("basins", structure.plot_basins, result, "Where play ends.")
    states = figure("states", structure.plot_minima, result, _STATES_CAPTION)
    return titled("Attractors and basins", result.network, illustrated(result, basins, states))


@layout.register
def _minima(result: Minima) -> Section:
    states = figure("states", structure.plot_minima, result, _STATES_CAPTION)
    return titled("Minima", result.network, illustrated(result, states))


@layout.register
def _barriers(result: Barriers) -> Section:
    figures = [figure("tree", trees.plot_disconnectivity, result, TREE_CAPTION)]
    if len(set(result.ends)) > 1:
        figures.append(figure("path", trees.plot_path, result, "The energy along a lowest path."))
    return titled("Barriers", result.network, illustrated(result, *figures))


def pathway_blocks(result: Pathway) -> list[Block]:
    step = "its next step" if result.landscape.rule.deterministic else "the first step of its likeliest path"
    caption = (
        f"The flow into attractor no. {result.attractor.number}. Each dot is one of the busiest states (up to "
        f"{pathways.MOST_STATES:,}), and its line is {step}, wider for more traffic. On the right are the "
        "states of the blue path, dark where a unit is active."
    )
    return illustrated(result, figure("flow", pathways.plot_pathway, result, caption))


@layout.register
def _pathway(result: Pathway) -> Section:
    return titled("Pathway", result.network, pathway_blocks(result))


@layout.register
def _game(result: Game) -> Section:
    return titled("One state", result.network, result.blocks())


def camps_blocks(result: Camps) -> list[Block]:
    drawn = "Frustrated links are red." if sum(map(len, result.camps)) <= MOST_NODES else "The weights, by camp."
    verdict, members, *rest = result.blocks()
    return [verdict, members, figure("camps", plot_camps, result, f"The two camps. {drawn}"), *rest]


@layout.register
def _camps(result: Camps) -> Section:
    return titled("Camps", result.network, camps_blocks(result))


@layout.register
def _solution(result: Solution) -> Section:
    return titled("The best state", result.network, result.blocks())


@layout.register
def _learning(result: Learning) -> Section:
    return titled("One run of learning", result.stages[0], illustrated(result, sections.panels_figure(result)))


@layout.register
def _course(result: Course) -> Section:
    blocks = [sections.course_figure(result), *result.blocks()]
    return titled("The landscape during learning", result.learning.stages[0], blocks)


@layout.register
def _trials(result: Trials) -> Section:
    blocks = illustrated(result, sections.trials_figure(result))
    return titled("Learning over many runs", result.before.network, blocks)


@layout.register
def _comparison(result: Comparison) -> Section:
    blocks = [Bullets(findings(result)), measures_table(result), *sections.change_figures(result)]
    return titled("Before and after", result.before.network, [*blocks, *changes_table(result)])


@layout.register
def _thermal(result: Thermal) -> Section:
    weights = figure("weights", temperature.plot_thermal, result, "Where cooling at once ends.")
    return titled(f"At temperature {result.temperature:g}", result.network, illustrated(result, weights))


@layout.register
def _thermal_curves(result: ThermalCurves) -> Section:
    caption = "A minimum's weight is the chance that a state drawn at the temperature ends there when cooled at once."
    curves = figure("curves", temperature.plot_thermal_curves, result, caption)
    return titled("From cold to hot", result.network.truth, illustrated(result, curves))


def recall_blocks(result: Recall) -> list[Block]:
    caption = "The chance of recall against the noise in the cue."
    return illustrated(result, figure("recall", memories.plot_recall, result, caption))


@layout.register
def _recall(result: Recall) -> Section:
    return titled("Recall", result.network.truth, recall_blocks(result))


def completion_blocks(result: Completion) -> list[Block]:
    caption = f"Each cue (up to {pictures.ACROSS}), orange where it is unknown, and its likeliest ends."
    return illustrated(result, figure("cues", pictures.plot_completion, result, caption))


@layout.register
def _completion(result: Completion) -> Section:
    return titled("Cues", result.network, completion_blocks(result))
