"""Fixed points that are rational, recognised in a box."""

from collections import defaultdict
from fractions import Fraction
from functools import cache

import numpy as np
import sympy as sp
from flint import fmpq

from mads.analysis.equilibria.structure.logit_form import LogitForm
from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import in_sympy
from mads.models.game.game import Exacts, Face, Floats, Game
from mads.symbolic.derive.linearisation import is_fixed_point

_LARGEST_DENOMINATOR = 10_000  # of the fractions that are tried
_MAX_GENERAL_SIZE = 40  # entries of a state that sympy puts into the whole field
_MARGIN = 4e-15  # more than the rounding of a logarithm, and than the box's own outward rounding


def within(game: Game, face: Face, box: Floats) -> Exacts | None:
    """A fixed point of small fractions inside a box [2, entry] of flat states, if exact arithmetic confirms one."""
    actions = box.shape[1] - len(game.variables)
    chances, values = _chances_within(game, face[: game.agents], box[:, :actions]), _values_within(box[:, actions:])
    if chances is None or values is None:
        return None
    guess = chances + values
    state = np.full(game.size, fmpq(0), dtype=object)
    state[game.indices(face)] = [fmpq(entry.numerator, entry.denominator) for entry in guess]
    if not isinstance(game, LogitForm):
        exact = list(map(in_sympy, state))
        is_state = all(sum(exact[part]) == 1 for part in game.slices[: game.agents])
        return state if is_state and game.size <= _MAX_GENERAL_SIZE and bounded(is_fixed_point, game, exact) else None
    on_face = game.restrict(face)
    return (
        state
        if (_rests_at(on_face, guess) if 0 in game.alpha or game.formulas else _rests_at_uniform_play(on_face))
        else None
    )


def _chances_within(game: Game, face: Face, box: Floats) -> list[Fraction] | None:
    """With memory loss only uniform play is tried, since other rational odds have irrational logarithms."""
    sizes = np.array(list(map(len, face)), dtype=int)
    counts = np.repeat(sizes, sizes)
    free = np.repeat(np.array(game.by_agent(lambda learner: learner.memory_loss == 0), dtype=bool), sizes)
    if not _is_inside(-np.log(counts[~free]), box[:, ~free]):
        return None
    guess = [
        Fraction(value).limit_denominator(_LARGEST_DENOMINATOR) if is_free else Fraction(1, count)
        for value, count, is_free in zip(np.exp(box.mean(axis=0)).tolist(), counts.tolist(), free, strict=True)
    ]
    return guess if all(guess) and _is_inside(np.log(np.array(guess, dtype=float)), box) else None


def _values_within(box: Floats) -> list[Fraction] | None:
    """Those of the variables. A small one may be a fraction times a power of ten, as after a change of units."""
    guess = []
    for low, high in box.T.tolist():
        middle = Fraction(0 if low <= 0 <= high else (low + high) / 2)
        unit = Fraction(10) ** min(0, int(np.log10(abs(float(middle)) or 1)))
        guess.append((middle / unit).limit_denominator(_LARGEST_DENOMINATOR) * unit)
    return (
        guess if all(low <= value <= high for value, (low, high) in zip(guess, box.T.tolist(), strict=True)) else None
    )


def _is_inside(logs: Floats, box: Floats) -> bool:
    margin = _MARGIN * (1 + np.abs(logs))
    # An agent's only action has the logarithm 0, without rounding.
    return bool(((logs == 0) | ((box[0] < logs - margin) & (logs + margin < box[1]))).all())


def _rests_at(game: LogitForm, state: list[Fraction]) -> bool:
    rewards = game.rewards([sp.Rational(entry) for entry in state])
    return all(
        sum(state[part]) == 1 and (beta == 0 or len(set(rewards[part])) == 1)
        for beta, part in zip(game.beta, game.slices, strict=True)
    )


def _rests_at_uniform_play(game: LogitForm) -> bool:
    """Each distinct table, and each distinct list of them, is averaged once, so that large networks are quick."""
    tables, received = {}, defaultdict(list)
    for term in game.terms:
        if game.beta[term.agent] != 0:
            tables[id(term.table)] = term.table
            received[term.agent].append(id(term.table))
    means = cache(lambda key: tables[key].reshape(len(tables[key]), -1).sum(axis=1) / tables[key][:1].size)
    return all(len(set(np.sum(list(map(means, keys)), axis=0))) == 1 for keys in set(map(tuple, received.values())))
