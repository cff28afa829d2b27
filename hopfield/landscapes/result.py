"""The landscape that attractors make."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.common.formats import ROWS, Column, first_rows, numbered, share, share_within, states_cell, yes_no
from hopfield.common.machine import spans
from hopfield.common.results import caveat, data_frame, is_game, provenance_of, standing, status_of
from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.chains.absorption import TOLERANCE
from hopfield.landscapes.listing import STATES_AT_ONCE, in_words, sizes_json, sizes_sentence, value_columns, value_of
from hopfield.networks.network import Network
from hopfield.updates.rules import UpdateRule
from mads.common.documents.document import Block, Paragraph
from mads.common.estimates import proportion
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

# The share of runs that found an attractor alone estimates the summed basin of those not found (Good and Turing).
_MOST_UNSEEN = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Landscape(Result):
    """Attractors, deepest first, with the probability of ending in each from a random start or from `start`.

    An exact landscape accounts for every state, and `error` bounds the probability that its solver left unplaced. A
    sampled one lists the attractors that `samples` runs met; the share `unsettled` of them met none.
    """

    network: Network
    rule: UpdateRule
    attractors: tuple[Attractor, ...]
    method: str
    start: str | None = None
    error: float = 0.0
    samples: int | None = None
    seed: int | None = None
    unsettled: float = 0.0
    # For each sampled run, the position of its attractor in the list, or one past the end if it met none.
    ends: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    @property
    def exact(self) -> bool:
        return self.samples is None

    @property
    def status(self) -> Status:
        status = Status.sampled if self.samples else Status.numerical if self.error else Status.exact
        return status_of(self.network, status)

    @property
    def basins(self) -> np.ndarray:
        return np.array([attractor.basin for attractor in self.attractors])

    @property
    def entropy(self) -> float | None:
        """The entropy of the basin sizes, in bits. None for a sample too small to have seen nearly all of them."""
        basins = self.basins[self.basins > 0]
        if self.samples:
            alone = np.count_nonzero(basins * self.samples < 1.5)
            if (alone + 1) / self.samples + self.unsettled > _MOST_UNSEEN:
                return None
        return float(-(basins * np.log2(basins)).sum()) + 0.0

    @property
    def stored_share(self) -> float:
        """The summed basin of the stored patterns and their reverses."""
        return min(sum(a.basin for a in self.attractors if (a.recall or "").startswith(("pattern", "reversed"))), 1)

    def share_interval(self, basin: float) -> tuple[float, float] | None:
        """The 95% interval of a summed basin, or None if it is exact."""
        if not self.samples:
            return None
        return proportion(round(basin * self.samples), self.samples, round(self.unsettled * self.samples)).interval

    def agent_utilities(self) -> np.ndarray:
        """Each agent's expected true utility, over the runs that settle. An attractor's states count equally."""
        truth, lengths = self.network.truth, [len(attractor.spins) for attractor in self.attractors]
        if not lengths:
            return np.full(truth.size, np.nan)
        spins = np.concatenate([attractor.spins for attractor in self.attractors])
        shares = np.repeat(self.basins / self.basins.sum() / lengths, lengths)
        pieces = (slice(*span) for span in spans(len(spins), STATES_AT_ONCE))
        return np.sum([np.einsum("k,ki->i", shares[piece], truth.payoffs(spins[piece])) for piece in pieces], axis=0)

    @property
    def provenance(self) -> Provenance:
        given = {"update": self.rule.update, "ties": self.rule.ties, "start": self.start, "samples": self.samples}
        return provenance_of(self.network, given, {"unplaced probability": TOLERANCE} if self.error else {}, self.seed)

    def __repr__(self) -> str:
        return f"<Landscape: {counted(len(self.attractors), 'attractor')}, {self.status}>"

    def summary(self) -> str:
        found = counted(len(self.attractors), "attractor")
        if self.samples:
            text = f"{counted(self.samples, 'run')} from {self.start or 'random starts'} met {found}."
        else:
            text = f"From {self.start}, play can end in {found}." if self.start else f"The network has {found}."
        if self.unsettled:
            text += f" {share(self.unsettled)} of the runs reached no attractor that could be proved."
        return text + self._deepest() + self._memories()

    def _deepest(self) -> str:
        if not self.attractors or ((first := self.attractors[0]).energy is None and first.weighted_energy is None):
            return ""
        words = in_words(self.network, first.states[0]) if len(first.spins) == 1 else ""
        words = words and f" In no. {first.number}, {words}."
        if len(self.attractors) == 1:
            return words
        best = [a for a in self.attractors if (a.energy, a.weighted_energy) == (first.energy, first.weighted_energy)]
        basin = min(sum(attractor.basin for attractor in best), 1)
        return (
            f" Play ends in the {'deepest' if first.objective is None else 'best'} "
            f"({numbered([a.number for a in best])}, {value_of(self.network, first)}) with probability "
            f"{share_within(basin, self.share_interval(basin))}.{words}"
        )

    def _memories(self) -> str:
        if not len(self.network.patterns):
            return ""
        held = share_within(self.stored_share, self.share_interval(self.stored_share))
        return f" Play ends in a stored pattern or its reverse with probability {held}."

    def basis(self) -> str:
        """What the result rests on."""
        if self.samples:
            text = "Sampled, with 95% intervals. Rare attractors may be missing."
        else:
            text = f"{self.status.capitalize()}, from all {2**self.network.size:,} states."
            text += f" The basins are within {self.error:.0e}." * (self.error > 0)
        network = self.network
        return f"{text}{caveat(network)} {network.describe()}; {self.rule.describe()}.{sizes_sentence(network)}"

    def table(self, rows: int = ROWS, numbers: Sequence[int] | None = None) -> list[Block]:
        """`numbers` replaces the attractors' own, where a page shows several landscapes."""
        shown, game = self.attractors[:rows], is_game(self.network)
        columns: list[Column] = [
            ("No.", "r", [str(k) for k in (numbers or [a.number for a in shown])[:rows]]),
            ("State", "l", [states_cell(a.spins) for a in shown]),
            ("Kind", "l", ["strict" if a.strict else "tied" if len(a.spins) == 1 else a.kind for a in shown]),
            *value_columns(self.network, shown),
            ("Nash", "l", [yes_no(a.nash) * game for a in shown]),
            ("Probability" if self.start else "Basin", "r", [share(a.basin) for a in shown]),
            ("Interval", "l", [" to ".join(map(share, a.interval or ())) for a in shown]),
            ("Fraction", "l", ["" if a.fraction is None else str(a.fraction) for a in shown]),
            ("Recalls", "l", [a.recall or "" for a in shown]),
        ]
        deepest = self.network.symmetric or sizes_json(self.network)
        return first_rows(columns, len(self.attractors), f"Attractors, {'deepest' if deepest else 'largest'} first.")

    def blocks(self, rows: int = ROWS) -> list[Block]:
        return [Paragraph(self.summary()), *self.table(rows), Paragraph(self.basis())]

    def as_record(self) -> dict[str, Any]:
        return {
            "exact": self.exact,
            "names": self.network.names,
            "attractors": [attractor.as_record() for attractor in self.attractors],
            "entropy": self.entropy,
            "agent_utilities": self.agent_utilities(),
            **sizes_json(self.network),
            **({"error": self.error} if self.exact else {"samples": self.samples, "unsettled": self.unsettled}),
            **standing(self, self.network),
        }

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each attractor. `state` is the first of its `states`."""
        return data_frame({"state": a.states[0], **a.as_record()} for a in self.attractors)
