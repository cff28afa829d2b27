"""The pairwise maximum entropy model of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import entr, softmax

from hopfield.common.formats import Column, first_rows
from hopfield.common.machine import require_memory
from hopfield.common.results import standing
from hopfield.energy.scan import consecutive_levels
from hopfield.networks.network import Network, from_weights
from hopfield.recordings.likelihoods import BYTES_PER_STATE, Likelihood, PseudoLikelihood, unpacked
from hopfield.recordings.maximum import TOLERANCE, maximise
from hopfield.recordings.recording import Recording, Threshold, read_recording
from mads.common.arguments import check_choice, check_range
from mads.common.documents.document import Block, Paragraph
from mads.common.errors import InputError
from mads.common.provenance import Provenance, version
from mads.common.results import Result
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

EXACT_UNITS, MOST_EXACT_UNITS = 24, 28
LIKELIHOODS: dict[str, type[Likelihood | PseudoLikelihood]] = {
    "exact": Likelihood,
    "pseudo-likelihood": PseudoLikelihood,
}
_DECIMALS = 9
_SHOWN_UNITS = 10
_FEW_VISITS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """The network whose distribution at temperature 1 has the data's means and pair correlations.

    `accuracy` is 1 - D(data, fit)/D(data, independent units), with D the Kullback-Leibler divergence. It is None where
    the states are too many to sum, or where independent units already fit.
    """

    recording: Recording
    network: Network
    accuracy: float | None
    method: str
    ridge: float
    provenance: Provenance

    status = Status.numerical

    @property
    def weights(self) -> np.ndarray:
        return self.network.weights

    @property
    def fields(self) -> np.ndarray:
        return self.network.fields

    def __repr__(self) -> str:
        return f"<Fit of {counted(self.network.size, 'unit')}: {self.method}>"

    def summary(self) -> str:
        observations, size = self.recording.spins.shape
        if self.accuracy is None:
            why = "the units are independent" if size <= EXACT_UNITS else f"it needs all 2^{size} patterns"
            return f"The pairwise model is fitted to {counted(size, 'unit')}. It has no accuracy, as {why}."
        text = (
            f"The fit's accuracy is {max(self.accuracy, 0):.1%}: pairs of units explain that much of what sets the "
            "data apart from independent units."
        )
        if observations < _FEW_VISITS * 2**size:
            text += f" Even a true model would fall short, with {observations:,} observations of {2**size:,} patterns."
        return text

    def basis(self) -> str:
        observations, size = self.recording.spins.shape
        how = f"exactly, over all {2**size:,} patterns" if self.method == "exact" else "by pseudo-likelihood"
        text = (
            f"Fitted {how}, to {observations:,} observations of {counted(size, 'unit')}. Active is + and inactive is -."
        )
        return text + f" A ridge of {self.ridge:g} draws the weights and fields toward zero." * bool(self.ridge)

    def table(self) -> list[Block]:
        names, active = self.network.names[:40], (self.recording.spins[:, :40] > 0).mean(axis=0)
        columns: list[Column] = [
            ("Unit", "l", names),
            ("Active", "r", [f"{part:.1%}" for part in active]),
            ("Field", "r", [f"{field:z.3f}" for field in self.fields[:40]]),
        ]
        if small := self.network.size <= _SHOWN_UNITS:
            columns += [(name, "r", [f"{w:z.3f}" for w in row]) for name, row in zip(names, self.weights, strict=True)]
        return first_rows(columns, self.network.size, "The fields and weights." if small else "The fields.")

    def blocks(self) -> list[Block]:
        return [Paragraph(self.summary()), *self.table(), Paragraph(self.basis())]

    def findings_json(self) -> dict[str, Any]:
        found = {key: getattr(self, key) for key in ("weights", "fields", "accuracy")}
        return {"names": self.network.names, **found, "observations": len(self.recording.spins)}

    def as_record(self) -> dict[str, Any]:
        return {**self.findings_json(), "exact": self.method == "exact", **standing(self)}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each unit, with its field and its weights."""
        table = self.network.to_pandas().rename_axis("unit")
        table.insert(0, "field", self.fields, allow_duplicates=True)
        return table.reset_index(allow_duplicates=True)


def fit(
    data: Any,
    *,
    threshold: Threshold = None,
    transpose: bool = False,
    units: Sequence[str] | None = None,
    method: str | None = None,
    ridge: float = 0,
) -> Fit:
    """Fit weights and fields to recorded activity.

    Args:
        data: [observation, unit], as a file, an array or a data frame, or a list of such sessions.
        threshold: For real values: a unit is active above this number, or above its "mean" or "median" in the session.
        transpose: The data are [unit, observation].
        units: The names of the units to keep. By default, all.
        method: "exact" or "pseudo-likelihood". By default, exact up to 24 units.
        ridge: Subtract ridge/2 times the sum of the squared weights and fields from the summed log likelihood.

    >>> fit([[1, 1]] * 4 + [[0, 0]] * 4 + [[0, 1], [1, 0]]).weights[0].round(4).tolist()  # log(4)/2
    [0.0, 0.6931]
    """
    check_range("The ridge", ridge, 0, 1e12)
    recording = read_recording(data, threshold, transpose, units)
    (patterns, places), size = recording.tally, len(recording.names)
    method = ("exact" if size <= EXACT_UNITS else "pseudo-likelihood") if method is None else method
    check_choice("method", method, LIKELIHOODS)
    remedy = "Use --method pseudo-likelihood."
    if method == "exact" and size > MOST_EXACT_UNITS:
        raise InputError(f"An exact fit stops at {MOST_EXACT_UNITS} units, and these data have {size}. {remedy}")
    if method == "exact":
        require_memory(BYTES_PER_STATE * 2**size, f"An exact fit of {size} units", remedy)
    require_memory(64 * patterns.size, f"A fit to {len(patterns):,} patterns", "Give fewer observations.")
    counts = np.bincount(places)
    parameters = maximise(LIKELIHOODS[method], patterns, counts, recording.names, ridge)
    summed = method == "exact" or size <= EXACT_UNITS
    accuracy = _accuracy(patterns, counts / counts.sum(), parameters) if summed else None
    given = {"data": recording.title or None, **recording.settings, "fit": method, "ridge": ridge}
    settings = {name: value for name, value in given.items() if value is not None}
    network = replace(
        network_of(parameters, recording.names),
        title=f"Fit to {recording.title or 'data'}",
        made_by={"version": version(), **settings},
    )
    return Fit(recording, network, accuracy, method, ridge, Provenance(settings, {"weights and fields": TOLERANCE}))


def network_of(parameters: np.ndarray, names: Sequence[str]) -> Network:
    """Rounding drops the digits that the fit leaves open, so that weights which are equal by symmetry stay equal."""
    fields, weights = unpacked(parameters.round(_DECIMALS), len(names))
    return from_weights(weights, fields, names=names)


def probabilities(network: Network) -> np.ndarray:
    """The probability of each state of a fitted network, by code."""
    return softmax(consecutive_levels(network, 0, 2**network.size) * -float(network.unit / 2))


def _accuracy(patterns: np.ndarray, shares: np.ndarray, parameters: np.ndarray) -> float | None:
    entropy, active = entr(shares).sum(), (shares @ (patterns > 0)).clip(0, 1)
    from_independent = (entr(active) + entr(1 - active)).sum() - entropy
    from_fit = -Likelihood(patterns, shares, 0).at(parameters)[0] - entropy
    return float(min(1 - from_fit / from_independent, 1)) if from_independent > 1e-12 else None
