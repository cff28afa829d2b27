"""Games in normal form, as other tools hold them: for each player, one array with an axis for every player in order."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from mads.common.errors import InputError
from mads.models.expressions.exact_tables import MAX_TABLE_ENTRIES
from mads.models.game.game import Exacts
from mads.models.kinds.parts import Agent, Payoff
from mads.models.spec.model import Model


def from_normal_form(
    arrays: Sequence[Any],
    players: Sequence[str] | None = None,
    actions: Sequence[Sequence[str]] | None = None,
    title: str = "",
) -> Model:
    shape = np.shape(arrays[0])
    names = distinct_labels(players or list("XYZW"[: len(arrays)] if len(arrays) <= 4 else [""] * len(arrays)))
    labels = list(map(distinct_labels, actions)) if actions else shape
    return Model(
        [Agent(name, choices) for name, choices in zip(names, labels, strict=True)],
        [
            Payoff(name, names[:player] + names[player + 1 :], np.moveaxis(np.asarray(array), player, 0))
            for player, (name, array) in enumerate(zip(names, arrays, strict=True))
        ],
        title=title,
    )


def to_normal_form(model: Model) -> list[Exacts]:
    game = model.evaluated
    if not model.is_plain:
        raise InputError(
            "A normal form has no variables, time, states or continuous actions. Export the model as .toml."
        )
    if game.formulas or game.has_self_play or any(len(set(term.against)) < len(term.against) for term in game.terms):
        raise InputError("A normal form has no self-play, formulas or tasks. Export the model as .toml or .py instead.")
    if prod(game.sizes) * len(game.sizes) > MAX_TABLE_ENTRIES:
        raise InputError(
            f"The normal form would have over {MAX_TABLE_ENTRIES:,} payoffs. Export the model as .toml instead."
        )
    arrays = [np.zeros(game.sizes, dtype=object) for _ in game.sizes]
    for term in game.terms:
        axes = (term.agent, *term.against)
        shape = [size if player in axes else 1 for player, size in enumerate(game.sizes)]
        arrays[term.agent] += term.table.transpose(np.argsort(axes)).reshape(shape)
    return arrays


def distinct_labels(labels: Sequence[str]) -> list[str]:
    """An empty label becomes its position, and a repeated one gets its position added."""
    taken: dict[str, None] = {}
    given = set(labels)
    for position, label in enumerate(labels, 1):
        name = label if label.strip() else str(position)
        while name in taken or (name != label and name in given):
            name += f" ({position})"
        taken[name] = None
    return list(taken)
