"""The pairwise maximum entropy model of a recording."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import entr, softmax

from hopfield.common.machine import require_memory
from hopfield.common.results import NetworkResult
from hopfield.energy.scan import consecutive_levels
from hopfield.networks.network import Network, from_weights
from hopfield.recordings.likelihoods import BYTES_PER_STATE, Likelihood, PseudoLikelihood, unpacked
from hopfield.recordings.maximum import TOLERANCE, maximise
from hopfield.recordings.reading.activity import Threshold
from hopfield.recordings.reading.options import Data, File, Groups, Reading
from hopfield.recordings.reading.sessions import read_recording
from hopfield.recordings.recording import Recording
from mads.common.arguments import check_choice, check_range
from mads.common.errors import InputError
from mads.common.provenance import Provenance, version
from mads.common.runtime.blas import one_blas_thread
from mads.common.status import Status
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

EXACT_UNITS, MOST_EXACT_UNITS = 24, 28
LIKELIHOODS: dict[str, type[Likelihood | PseudoLikelihood]] = {
    "exact": Likelihood,
    "pseudo-likelihood": PseudoLikelihood,
}
_DECIMALS = 9  # one more than the fit's tolerance settles
_MOST_UNITS_ON_ONE_THREAD = 20  # up to here each product is over before more threads could start on it


@dataclass(frozen=True, eq=False, repr=False)
class Fit(NetworkResult):
    """The network whose distribution at temperature 1 has the data's means and pair correlations.

    `accuracy` is 1 - D(data, fit)/D(data, independent units), with D the Kullback-Leibler divergence. It is None where
    the states are too many to sum, or where independent units already fit.
    """

    recording: Recording = field(repr=False)
    network: Network
    accuracy: float | None
    method: str
    ridge: float = field(repr=False)
    provenance: Provenance

    status = Status.numerical
    described_in = "hopfield.text.recordings.fit"
    json_keys = ("names", "weights", "fields", "observations", "exact")

    @property
    def observations(self) -> int:
        return len(self.recording.spins)

    @property
    def exact(self) -> bool:
        """Whether the likelihood was summed over all patterns."""
        return self.method == "exact"

    @property
    def weights(self) -> np.ndarray:
        return self.network.weights

    @property
    def fields(self) -> np.ndarray:
        return self.network.fields

    def __repr__(self) -> str:
        return f"<Fit of {counted(self.network.size, 'unit')}: {self.method}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each unit, with its field and its weights."""
        table = self.network.to_pandas().rename_axis("unit")
        table.insert(0, "field", self.fields, allow_duplicates=True)
        return table.reset_index(allow_duplicates=True)


def fit(
    data: Data,
    *,
    threshold: Threshold = None,
    transpose: bool = False,
    header: bool | None = None,
    names: File | Sequence[str] | None = None,
    units: Sequence[str] | None = None,
    unordered: bool = False,
    subjects: str | None = None,
    groups: Groups | None = None,
    by: str | None = None,
    method: str | None = None,
    ridge: float = 0,
) -> Fit:
    """Fit weights and fields to recorded activity.

    Args:
        data: [observation, unit], as a file, an array or a data frame, or a list of such sessions.
        threshold: For real values: a unit is active above this number, or above its "mean" or "median" in the session.
        transpose: The data are [unit, observation].
        header: Whether a file's first row of numbers names the units. By default it must be clear from the values.
        names: The units' names, or a file of them, for data that only number their units.
        units: The names of the units to keep. By default, all columns but the labels and the time.
        unordered: The observations are samples in no order, so they have no visits or transitions.
        subjects: The column that names the subjects, if it has another name than subject or participant.
        groups: A second table with a row for each subject or file, or a dictionary from those to their groups.
        by: The column, of the data or of `groups`, that holds the groups. By default, the one named group.
        method: "exact" or "pseudo-likelihood". By default, exact up to 24 units.
        ridge: Subtract ridge/2 times the sum of the squared weights and fields from the summed log likelihood.

    >>> fit([[1, 1]] * 4 + [[0, 0]] * 4 + [[0, 1], [1, 0]]).weights[0].round(4).tolist()  # log(4)/2
    [0.0, 0.6931]
    """
    check_range("The ridge", ridge, 0, 1e12)
    recording = read_recording(
        data, Reading(threshold, transpose, header, names, units, unordered, subjects, groups, by)
    )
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
    summed = method == "exact" or size <= EXACT_UNITS
    with one_blas_thread() if size <= _MOST_UNITS_ON_ONE_THREAD else nullcontext():
        parameters = maximise(LIKELIHOODS[method], patterns, counts, recording.names, ridge)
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
