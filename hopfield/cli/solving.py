"""Commands that look for one best state."""

from typing import Annotated

import hopfield
from hopfield.cli.options import As, NetworkFile, deliver, option, read
from mads.common.commands.cli import AsJson, Figures, Seed
from mads.common.commands.options import Outputs
from mads.common.files.reading import REPORT_SUFFIXES

Runs = Annotated[int, option("N", "Runs of annealing, where the answer cannot be proved.", "--starts")]
Sweeps = Annotated[int, option("K", "The length of a run. A sweep gives each agent one turn.")]


def solve(
    network: NetworkFile,
    kind: As = None,
    starts: Runs = 64,
    sweeps: Sweeps = 1000,
    seed: Seed = 0,
    outputs: Outputs = None,
    as_json: AsJson = False,
) -> None:
    """Find the best state, or a problem's optimum, at any size."""

    def analyse() -> "hopfield.Solution":
        return hopfield.solve(read(network, kind), starts=starts, sweeps=sweeps, seed=seed)

    deliver(analyse, [network], outputs, None, as_json, (*REPORT_SUFFIXES, ".csv"))


def camps(
    network: NetworkFile,
    kind: As = None,
    starts: Runs = 100,
    sweeps: Sweeps = 1000,
    seed: Seed = 0,
    outputs: Outputs = None,
    figures: Figures = None,
    as_json: AsJson = False,
) -> None:
    """Name a signed network's camps and frustrated links."""

    def analyse() -> "hopfield.Camps":
        return hopfield.camps(read(network, kind), samples=starts, sweeps=sweeps, seed=seed)

    deliver(analyse, [network], outputs, figures, as_json)
