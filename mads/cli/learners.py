"""`mads learn` and `mads measures`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mads.cli import options
from mads.common import progress
from mads.common.cli import AsJson, Seed, note, show
from mads.common.files import check_output, write_whole

if TYPE_CHECKING:
    from mads.analysis.learners import Learning


class Rule(StrEnum):
    weighted = "weighted"
    printed = "printed"


def learn(
    source: options.Source,
    until: Annotated[float, typer.Option(metavar="T", help="The final time; for a map, the number of steps.")],
    rounds: Annotated[
        float, typer.Option(metavar="N", help="Rounds to a unit of time. More is slower learning.")
    ] = 1000,
    rule: Annotated[
        Rule, typer.Option(help="Only the weighted rule averages to the model's equations.")
    ] = Rule.weighted,
    settings: options.Settings = None,
    starts: options.Starts = None,
    samples: Annotated[int | None, typer.Option(help="How many times to record. [default: 1001]")] = None,
    tolerance: options.Tolerance = 1e-10,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a .csv file, or draw a figure.")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run agents who sample actions and learn."""
    from mads.analysis import learners

    if output:
        check_output(output, (".csv", ".pdf", ".svg", ".png"))
    with progress.shown():
        run = learners.learn(
            options.load(source, settings),
            until,
            rounds=rounds,
            rule=rule.value,
            tolerance=tolerance,
            samples=samples,
            start=options.starts(starts),
            seed=seed,
        )
    if output:
        _save(run, output)
        note(f"Wrote {output}")
    show(run, as_json)


def measures(
    source: options.Source,
    until: Annotated[float, typer.Option(metavar="T", help="How long to measure; for a map, how many steps.")] = 10_000,
    transient: Annotated[float, typer.Option(metavar="T0", help="How long to wait before measuring.")] = 1000,
    agents: Annotated[
        list[str] | None, typer.Option("--agent", metavar="NAME", help="Measure this agent or role. Repeatable.")
    ] = None,
    settings: options.Settings = None,
    starts: options.Starts = None,
    samples: Annotated[int | None, typer.Option(help="How many times to record. [default: as the orbit needs]")] = None,
    tolerance: options.Tolerance = 1e-10,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure how an orbit's agents coordinate."""
    from mads.analysis.coordination import summary
    from mads.analysis.simulation import simulate

    with progress.shown():
        model = options.load(source, settings)
        for name in agents or ():
            model.locate(name, "--agent")  # a mistyped name must not cost a long orbit
        times = summary.measuring_times(model, until, transient, samples)
        orbit = simulate(model, times=times, tolerance=tolerance, start=options.starts(starts), seed=seed)
        result = summary.measures(orbit, agents=agents)
    show(result, as_json)


def _save(run: "Learning", output: Path) -> None:
    if (suffix := output.suffix.lower()) == ".csv":
        run.to_csv(output)
        return
    from mads.common.figures import image
    from mads.plots.learners import plot_learning

    def figure() -> Any:
        return plot_learning(run)[0].figure

    write_whole(output, image(figure, suffix[1:]))


COMMANDS = (learn, measures)
