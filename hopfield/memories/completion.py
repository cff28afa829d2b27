"""Where a memory comes to rest from given cues, some of whose agents or pixels may be unknown."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hopfield.common.machine import require_memory
from hopfield.common.results import NetworkResult, data_frame, provenance_of
from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.basins import assemble
from hopfield.landscapes.chains.choice import Chain, chain_of
from hopfield.landscapes.result import Landscape
from hopfield.landscapes.sampling import MAX_SAMPLES, landscape_of_runs
from hopfield.memories.recall import MOST_EXACT_AGENTS, load_memory
from hopfield.networks.files import NetworkSource
from hopfield.networks.generators import random_spins, random_stream
from hopfield.networks.images import as_signs, is_file, read_rows
from hopfield.networks.network import Network
from hopfield.networks.states import encode
from hopfield.updates.rules import UpdateRule
from mads.common.arguments import check_count
from mads.common.errors import InputError, excerpt
from mads.common.floats import read_number
from mads.common.frozen import read_only
from mads.common.provenance import Provenance
from mads.common.results import Record
from mads.common.runtime import progress
from mads.common.status import Status, weakest
from mads.common.tables.arrays import ARRAY_SUFFIXES
from mads.common.tables.cells import is_number
from mads.common.tables.sheets import Row, read_sheet
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

UNKNOWN = 0  # among spins
RUNS_A_CUE = 200  # which put a share within 7%
MOST_CUES = 10_000
_UNKNOWN_CELLS = ("?", "nan", "na")
_SIGNS = {"+": 1, "1": 1, "-": -1, "−": -1, "0": -1, "?": UNKNOWN}


@dataclass(frozen=True, eq=False, repr=False)
class CueOutcome(Record):
    """The `attractors` in which one cue ends, the likeliest first. Each one's `basin` is its probability.

    `spins` [agent] is the cue, with 0 where it is unknown. The share `unsettled` of sampled runs met no attractor.
    """

    spins: np.ndarray = field(repr=False)
    attractors: tuple[Attractor, ...]
    unsettled: float

    json_keys = ("cue",)

    @cached_property
    def cue(self) -> str:
        """As text, with ? where it is unknown."""
        return "".join("-?+"[spin + 1] for spin in self.spins.tolist())

    def __repr__(self) -> str:
        return f"<CueOutcome of {excerpt(self.cue, 40)}: {counted(len(self.attractors), 'attractor')}>"


@dataclass(frozen=True, eq=False, repr=False)
class Completion(NetworkResult):
    """One of the `outcomes` for each cue."""

    network: Network
    outcomes: tuple[CueOutcome, ...]
    samples: int | None
    status: Status
    method: str
    provenance: Provenance

    described_in = "hopfield.text.memories.completion"
    json_keys = ("exact", "shape", "*doubts")

    @property
    def exact(self) -> bool:
        return self.samples is None

    @property
    def shape(self) -> tuple[int, int] | None:
        return self.network.shape

    def __repr__(self) -> str:
        return f"<Completion of {counted(len(self.outcomes), 'cue')}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each cue and each attractor in which it may end."""
        return data_frame(
            {"cue": number, "state": end.states[0], "kind": end.kind, "recall": end.recall, "probability": end.basin}
            for number, outcome in enumerate(self.outcomes, 1)
            for end in outcome.attractors
        )


def complete(
    network: NetworkSource,
    cues: str | os.PathLike[str] | Sequence[str] | ArrayLike,
    *,
    threshold: float | None = None,
    update: str = "random",
    ties: str = "stay",
    samples: int | None = None,
    seed: int = 0,
) -> Completion:
    """Run a memory from each cue. Its unknown agents start at random, and then all agents are free to change.

    Args:
        network: A network with stored patterns, or anything that `load` takes.
        cues: One or several: as text with ? where unknown, as rows or images, or in a file. Among numbers, NaN and
            masked entries are unknown, and so is 0 among -1 and 1.
        threshold: For grey levels: a pixel is + above this.
        update: Who moves, as in `landscape`.
        ties: What an indifferent agent does, as in `landscape`.
        samples: Runs for each cue. By default, 200 beyond 20 agents, and up to there all completions are followed.
        seed: For those runs.

    >>> from hopfield import store
    >>> complete(store(["++++--", "+-+-+-"]), "++++??").outcomes[0].attractors[0].recall
    'pattern 1'
    """
    network, rule = load_memory(network), UpdateRule(update, ties)
    spins = _read_cues(cues, network, threshold)
    if samples is None and network.size > MOST_EXACT_AGENTS:
        samples = RUNS_A_CUE
    if samples is not None:
        samples = check_count("samples", samples, MAX_SAMPLES // len(spins))
        require_memory(samples * (4 * network.size + 1000), f"{samples:,} samples", "Take fewer.")
    chain = chain_of(network, rule, halved=False) if samples is None else None
    landscapes = []
    with progress.task("Completing cues", len(spins)) as advance:
        for cue in spins:
            landscapes.append(
                _from_all(network, rule, cue, chain) if chain else _from_some(network, rule, cue, samples or 0, seed)
            )
            advance(1)
    outcomes = tuple(
        CueOutcome(cue, tuple(sorted(found.attractors, key=lambda end: -round(end.basin, 12))), found.unsettled)
        for cue, found in zip(spins, landscapes, strict=True)
    )
    settings = {"update": update, "ties": ties, "threshold": threshold, "samples": samples}
    provenance = provenance_of(network, settings, seed=None if samples is None else seed)
    status = weakest(found.status for found in landscapes)
    return Completion(network, outcomes, samples, status, landscapes[0].method, provenance)


def _from_all(network: Network, rule: UpdateRule, cue: np.ndarray, chain: Chain) -> Landscape:
    known, plus = encode(cue != UNKNOWN), encode(cue)
    agreeing = np.arange(chain.states) & known == plus
    basins, error = chain.basins(agreeing / agreeing.sum())
    # Given a start, whichever, only the attractors that can be reached are listed.
    return assemble(network, rule, chain, cue, error, basin=basins.tolist())[0]


def _from_some(network: Network, rule: UpdateRule, cue: np.ndarray, samples: int, seed: int) -> Landscape:
    """Every cue has the same random fillings, so that its outcome does not depend on its place among the others."""
    runs = np.where(cue == UNKNOWN, random_spins(random_stream(seed, 14), samples, network.size), cue)
    return landscape_of_runs(network, rule, runs, seed)


def _read_cues(cues: Any, network: Network, threshold: float | None) -> np.ndarray:
    """Spins [cue, agent]."""
    values = read_rows(_from_table(Path(cues)) if _is_table(cues) else cues, network.shape).values
    if isinstance(values, np.ndarray) and values.dtype == float:
        values = np.atleast_2d(values)
        if threshold is None and set(np.unique(values[~np.isnan(values)]).tolist()) >= {-1, 0}:
            values = np.where(values == 0, np.nan, values)
        spins = np.nan_to_num(as_signs(values, threshold), nan=UNKNOWN).tolist()
    elif isinstance(values, str | list | tuple) and len(values):
        spins = [_read_text(text) for text in ([values] if isinstance(values, str) else values)]
    else:
        raise InputError(f"{excerpt(repr(cues))} is no cue. Give text such as '+-??', or rows or images of numbers.")
    for number, cue in enumerate(spins, 1):
        if len(cue) != network.size:
            image = " x ".join(map(str, network.shape)) + " = " if network.shape else ""
            raise InputError(
                f"Cue {number} has {len(cue):,} entries, but the memory has {image}{network.size:,} agents."
            )
    check_count("cues", len(spins), MOST_CUES)
    return read_only(np.array(spins, np.int8))


def _is_table(cues: Any) -> bool:
    return is_file(cues) and Path(cues).suffix.lower() not in ARRAY_SUFFIXES


def _from_table(path: Path) -> np.ndarray | list[str]:
    """Lines of text such as +-??, or rows of numbers in which ?, NaN and empty cells are unknown.

    A line may end in empty cells, so no column is dropped for being empty and no row is too short.
    """
    sheet = read_sheet(path)
    rows = list(sheet.rows)
    if all(len(row.cells) == 1 for row in rows):
        return [row.cells[0] for row in rows]
    known = [Row(row.line, tuple("" if cell.lower() in _UNKNOWN_CELLS else cell for cell in row.cells)) for row in rows]
    if not any(map(is_number, known[0].cells)) and any(known[0].cells) and len(known) > 1:  # a header
        known.pop(0)
    lines = sheet.text.splitlines()
    width = max(
        len(row.cells) if sheet.delimiter == " " else lines[row.line - 1].count(sheet.delimiter) + 1 for row in known
    )
    values = np.full((len(known), width), np.nan)
    for row, cells in zip(values, sheet.numbers(known), strict=True):
        row[: len(cells)] = [float(read_number(cell)) if cell else np.nan for cell in cells]
    return values


def _read_text(text: Any) -> list[int]:
    signs = "".join(text.split()) if isinstance(text, str) else None
    if not signs or not set(signs) <= set(_SIGNS):
        raise InputError(f"{excerpt(text)!r} is no cue. Write it in + and -, or 1 and 0, with ? where it is unknown.")
    if not set(signs) <= set("10?"):  # 0 is then neither + nor -
        signs = signs.replace("0", "?")
    return [_SIGNS[sign] for sign in signs]
