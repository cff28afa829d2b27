"""A network as a `mads` model."""

import os
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np

from hopfield.networks.files import NetworkSource, load_pairwise
from mads.common.errors import InputError
from mads.common.files.outputs import check_output, write_output
from mads.models.expressions.exact_tables import exact_table
from mads.models.formats.file_text import model_text
from mads.models.game.game import Exacts
from mads.models.kinds.parts import Agent, Payoff
from mads.models.spec.model import Model

ACTIONS = ("+", "-")
MAX_WEIGHTS = 100_000

Rate = float | Fraction | str


def as_model(network: NetworkSource, *, alpha: Rate = 1, beta: Rate = 1) -> Model:
    """Learners with the actions + and -, who receive w_ij s_i s_j from each link and h_i s_i from their field.

    A learned network gives its perceived weights, on which its agents act. For those that pay, pass `network.truth`.

    Args:
        network: A network, or anything that `load` takes.
        alpha: Every learner's memory loss.
        beta: Every learner's sensitivity.

    >>> from hopfield import load
    >>> as_model(load([[0, 0.1], [2, 0]])).payoffs[0].table.tolist()
    [[1/10, -1/10], [-1/10, 1/10]]
    """
    network = load_pairwise(network, "A mads model")
    count = np.count_nonzero(network.weights_int)
    if count > MAX_WEIGHTS:
        raise InputError(
            f"A model takes up to {MAX_WEIGHTS:,} non-zero weights, and this network has {count:,}. "
            "Use fewer agents or fewer links."
        )

    @cache
    def table(multiple: int) -> Exacts:
        weight = multiple * network.unit
        return exact_table([[weight, -weight], [-weight, weight]], 2, "A weight")

    names = network.names
    links = [
        Payoff(names[i], names[j], table(int(network.weights_int[i, j]))) for i, j in np.argwhere(network.weights_int)
    ]
    # A model file needs a payoff, so an agent without links keeps even a field of zero.
    fields = [
        Payoff(name, [], table(field)[0].tolist())
        for name, field, row in zip(names, network.fields_int.tolist(), network.weights_int, strict=True)
        if field or not row.any()
    ]
    agents = [Agent(name, ACTIONS) for name in names]
    return Model(agents, links + fields, {"alpha": alpha, "beta": beta}, network.title)


def save_model(
    network: NetworkSource, path: str | os.PathLike[str], *, alpha: Rate = 1, beta: Rate = 1, force: bool = False
) -> None:
    """Write `as_model(network)` as a .toml model file, which every `mads` command reads.

    Args:
        network: A network, or anything that `load` takes.
        path: The file's name.
        alpha, beta: As in `as_model`.
        force: Replace a file that is not an untouched output of this program.
    """
    check_output(Path(path), (".toml",), force=force)
    write_output(Path(path), model_text(as_model(network, alpha=alpha, beta=beta)), force=force)
