"""The `hopfield` command. Commands import what they need as they run, so that `--help` is instant."""

from hopfield.cli import analyses, bridging, generate, learning, recordings, reports, solving, studies, sweeps
from mads.common.commands.cli import new_app, run

app = new_app("hopfield", "Every attractor and basin of a network, exactly, before and after Hebbian learning.")
for command in (
    reports.report,
    analyses.landscape,
    analyses.pathway,
    analyses.minima,
    analyses.barriers,
    analyses.state,
    solving.solve,
    solving.camps,
    analyses.thermal,
    analyses.recall,
    analyses.complete,
    recordings.fit,
    recordings.sessions,
    recordings.groups,
    recordings.sample,
    learning.learn,
    learning.trials,
    learning.compare,
    bridging.bridge,
    bridging.model,
    generate.generate,
    studies.experiment,
    studies.verify,
    studies.census,
    sweeps.sweep,
):
    app.command()(command)


def main() -> None:
    run(app)
