"""The randomness and the structure of a sequence of symbols.

A Markov chain on words is fitted, with its order chosen by the Bayesian information criterion. Words with the same
future are then merged into causal states. All three measures are those of this one fitted process.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from mads.analysis.orbits.coordination.synchrony import entropy
from mads.common.errors import InputError
from mads.common.results import Result
from mads.common.status import Status
from mads.models.game.game import Floats

if TYPE_CHECKING:
    import pandas as pd

Labels = NDArray[np.intp]
MAX_ORDER = 256
MAX_SYMBOLS = 256
_OCCURRENCES = 10  # of each word and its next symbol, on average, for an estimate to count
_BLOCKS = 10


@dataclass(frozen=True)
class Complexity(Result):
    """In bits, and the entropy rate in bits a symbol. All are None where the sequence is too short to tell.

    `error` is the standard error of the entropy rate. `order` is the length of the past that the fit looks at, and
    `states` the number of causal states. If that order still grows with the length, or longer words predict better, the
    process may remember more than the fit: the entropy rate then errs high, the excess entropy low, and the
    statistical complexity is None.
    """

    length: int
    entropy_rate: float | None = None
    error: float | None = None
    excess_entropy: float | None = None
    statistical_complexity: float | None = None
    order: int | None = None
    states: int | None = None

    status = Status.sampled
    method = "a Markov model of the symbols"
    described_in = "mads.present.text.orbits.complexity"

    def as_record(self) -> dict[str, Any]:
        return {
            "status": "undecided" if self.entropy_rate is None else self.status,
            "method": self.method,
            **vars(self),
        }

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([vars(self)])


def complexity(symbols: str | Sequence[Any] | NDArray[Any]) -> Complexity:
    """Estimate the entropy rate, excess entropy and statistical complexity of the process behind a sequence.

    symbols   the sequence, such as `leading_actions` returns

    The estimates converge for a process of finite Markov order, such as a cycle. `Complexity` says what is left
    undecided where the sequence does not show all of its memory.

    >>> found = complexity("abac" * 100)
    >>> found.entropy_rate, round(found.excess_entropy, 3), round(found.statistical_complexity, 3)
    (0.0, 2.0, 2.0)
    """
    given = np.asarray(list(symbols) if isinstance(symbols, str) else symbols)
    if given.ndim != 1 or not len(given):
        raise InputError('The symbols must be one sequence that is not empty, such as "abab" or [0, 1, 0, 1].')
    alphabet, sequence = np.unique(given, return_inverse=True)
    if len(alphabet) > MAX_SYMBOLS:
        raise InputError(f"There are {len(alphabet):,} different symbols. Group them into at most {MAX_SYMBOLS}.")
    if len(alphabet) == 1:
        return Complexity(len(sequence), 0.0, 0.0, 0.0, 0.0, 0, 1)
    order, words = _best_order(sequence)
    following = sequence[order:]
    counts = np.zeros((words.max() + 1, len(alphabet)))
    np.add.at(counts, (words[:-1], following), 1)
    if len(following) < _OCCURRENCES * np.count_nonzero(counts) or _longer_cycle(sequence, order):
        return Complexity(len(sequence))
    visits = counts.sum(axis=1)
    surprises = np.log2(visits[words[:-1]] / counts[words[:-1], following])
    rate = float(surprises.mean())
    error = float(np.std([block.mean() for block in np.array_split(surprises, _BLOCKS)], ddof=1) / _BLOCKS**0.5)
    excess = max(float(entropy(visits / len(following))) - order * rate, 0.0)
    opening = sequence[: len(sequence) // _BLOCKS]
    if rate and (_best_order(opening)[0] < order or _longer_words_predict_better(sequence, rate)):
        return Complexity(len(sequence), rate, error, excess, order=order)
    successors = np.full(counts.shape, -1)
    successors[words[:-2], following[:-1]] = words[1:-1]
    states = np.bincount(_causal_states(counts, successors), visits) / len(following)
    stored = float(entropy(states)) if np.count_nonzero(states) > 1 else 0.0
    return Complexity(len(sequence), rate, error, min(excess, stored), stored, order, int(np.count_nonzero(states)))


def _fits(sequence: Labels) -> Iterator[tuple[Labels, float, int]]:
    """For each order from 0: a label for the word at each position, the entropy rate, and the transitions seen."""
    words = np.zeros(len(sequence) + 1, dtype=np.intp)
    for order in range(min(MAX_ORDER, len(sequence) // 2) + 1):
        _, longer, counts = np.unique(
            words[:-1] * MAX_SYMBOLS + sequence[order:], return_inverse=True, return_counts=True
        )
        rate = float(entropy(counts / len(longer)) - entropy(np.bincount(words[:-1]) / len(longer)))
        yield words, rate, len(counts)
        words = longer


def _best_order(sequence: Labels) -> tuple[int, Labels]:
    """The order, and a label for the word of that length at each position."""
    size, price = len(sequence), math.log2(len(sequence)) / 2
    least, best = math.inf, (0, sequence)
    for order, (words, rate, transitions) in enumerate(_fits(sequence)):
        # Every word that occurs has its price. Otherwise long words, each seen once, would predict perfectly for free.
        cost = size * rate + price * transitions
        if cost < least - 1e-6:
            least, best = cost, (order, words)
        if price * transitions >= least - 1e-6:
            break
    return best


def _longer_words_predict_better(sequence: Labels, fitted_rate: float) -> bool:
    """A likelihood-ratio test. On a torus, long words settle nearly every symbol but cost too much to be chosen."""
    for _, rate, transitions in _fits(sequence):
        if _OCCURRENCES * transitions > len(sequence):
            break
        if 2 * math.log(2) * len(sequence) * (fitted_rate - rate) > transitions + 6 * math.sqrt(2 * transitions) + 20:
            return True
    return False


def _longer_cycle(sequence: Labels, order: int) -> bool:
    """Whether the sequence repeats exactly, three times or more, with more structure than the fitted order holds."""
    text = sequence.astype(np.uint8).tobytes()
    period = text.find(text[: len(text) - len(text) // 3], 1)
    if period < 0 or text[period:] != text[:-period]:
        return False
    return len({text[first : first + order] for first in range(period)}) < period


def _causal_states(counts: Floats, successors: Labels) -> Labels:
    """Group words that predict the next symbol alike, and split the groups until each symbol leads to one group."""
    commonest = np.argsort(-counts.sum(axis=1), kind="stable")
    states = _group_by_prediction(counts, commonest)
    while True:
        leads = np.column_stack([states, np.where(successors < 0, -1, states[successors])])
        split = _group_by_agreement(leads, commonest)
        if split.max() == states.max():
            return split
        states = split


def _group_by_prediction(counts: Floats, commonest: Labels) -> Labels:
    def surprise(rows: Floats) -> Floats:
        return entr(rows).sum(axis=-1) - entr(rows.sum(axis=-1))

    groups, pooled, used = np.zeros(len(counts), dtype=np.intp), np.zeros(counts.shape), 0
    for word in commonest:
        merged = pooled[:used] + counts[word]
        price = np.maximum(np.count_nonzero(merged, axis=1) - 1, 1) * math.log(counts.sum())
        loss = (surprise(merged) - surprise(pooled[:used]) - surprise(counts[word])) / price
        groups[word] = loss.argmin() if (loss < 1).any() else used
        pooled[groups[word]] += counts[word]
        used = max(used, groups[word] + 1)
    return groups


def _group_by_agreement(rows: Labels, commonest: Labels) -> Labels:
    """Rows agree where they are equal or unknown (-1): a rare word has not shown every transition."""
    groups, known, used = np.zeros(len(rows), dtype=np.intp), np.full(rows.shape, -1), 0
    for word in commonest:
        agree = ((known[: used + 1] == rows[word]) | (known[: used + 1] < 0) | (rows[word] < 0)).all(axis=1)
        group = groups[word] = agree.argmax()
        known[group] = np.maximum(known[group], rows[word])
        used = max(used, group + 1)
    return groups
