"""Compare groups of subjects, such as patients and controls, by how they live in the landscape that they share."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from hopfield.common.formats import listed
from hopfield.common.results import Findings, data_frame
from hopfield.networks.generators import random_stream
from hopfield.recordings.analysis import data_landscape
from hopfield.recordings.measures import Measure, measure
from hopfield.recordings.permutations import hedges_g, moments, permute
from hopfield.recordings.reading.options import Data
from hopfield.recordings.recording import Recording, Session
from hopfield.recordings.result import Basin, DataLandscape
from mads.common.arguments import check_count
from mads.common.errors import InputError
from mads.common.frozen import FrozenMapping, read_only
from mads.common.provenance import Provenance
from mads.common.results import Record
from mads.common.runtime import progress
from mads.common.status import Status, weakest
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

LEVEL = 0.05  # the chance of any false finding
MOST_BASINS, MOST_GROUPS = 10, 12
# Every further measure costs the others some power, so those that most subjects lack are not tested.
_LEAST_SHARE_OF_SUBJECTS = 0.5
_REFERENCE = re.compile(r"controls?|ctrl|healthy|hc|td|wt|wild.?type|placebo|sham|baseline|before|pre|rest", re.I)


@dataclass(frozen=True)
class Difference(Record):
    """One `measure` in two `groups`. `means` are over so many `subjects` that have a value, and each counts once.

    `difference` and the `effect_size` (Hedges' g, with its 95% interval) are those of the second group less the first.
    `p_adjusted` allows for all measures and pairs of groups, and `p_value` for none.
    """

    measure: Measure = field(repr=False)
    groups: tuple[str, str]
    subjects: tuple[int, int]
    means: tuple[float, float]
    difference: float
    effect_size: float
    effect_interval: tuple[float, float]
    p_value: float
    p_adjusted: float

    json_keys = ("*measure", "significant")

    @property
    def significant(self) -> bool:
        return self.p_adjusted <= LEVEL


@dataclass(frozen=True, eq=False, repr=False)
class GroupComparison(Findings):
    """The `differences` between each pair of `groups`, which list their subjects.

    `values` maps a group to its subjects' values [measure, subject] of the tested `measures`. No adjusted p-value can
    lie below `least_p`, with so few subjects or `permutations`. The share `left_out` of the observations was cut from
    the ends of sessions, so that the groups were recorded for equally long.
    """

    groups: Mapping[str, tuple[str, ...]]
    differences: tuple[Difference, ...]
    paired: bool
    permutations: int
    exhaustive: bool
    least_p: float
    left_out: float
    measures: tuple[Measure, ...] = field(repr=False)
    values: Mapping[str, np.ndarray] = field(repr=False)
    landscape: DataLandscape = field(repr=False)
    provenance: Provenance

    method = "permutations of subjects, with Westfall and Young's step-down adjustment"
    described_in = "hopfield.text.recordings.groups"
    json_keys = ("names", "minima")

    @property
    def status(self) -> Status:
        return weakest([self.landscape.status, Status.numerical if self.exhaustive else Status.sampled])

    @property
    def names(self) -> tuple[str, ...]:
        return self.landscape.fit.names

    @property
    def minima(self) -> tuple[Basin, ...]:
        return self.landscape.minima

    def __repr__(self) -> str:
        return f"<GroupComparison of {listed(list(self.groups))}: {counted(len(self.differences), 'test')}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each measure and pair of groups."""
        rows = []
        for each in self.differences:
            pairs = {"group": each.groups, "subjects": each.subjects, "mean": each.means}
            sides = {f"{name}_{side}": pair[side - 1] for name, pair in pairs.items() for side in (1, 2)}
            low, high = each.effect_interval
            effect = {"difference": each.difference, "effect_size": each.effect_size, "low": low, "high": high}
            rows.append(each.measure._asdict() | sides | effect | {"p": each.p_value, "p_adjusted": each.p_adjusted})
        return data_frame(rows).astype({"minimum": "Int64", "destination": "Int64"})


def compare_groups(
    data: Data,
    *,
    paired: bool = False,
    permutations: int = 9999,
    merge: float = 0,
    resamples: int | None = 0,
    seed: int = 0,
    **fitting: Any,
) -> GroupComparison:
    """Test groups for differences in occupancy, dwell times and transitions, by permuting their subjects.

    One landscape is fitted to all data, without regard to the groups. A subject's sessions are counted together. If
    one group was recorded for longer, its sessions are cut to match.

    Args:
        data: As in `fit`. The groups are in a column named group, or in the one named `by`, or in the table `groups`.
        paired: Every subject is in every group, as before and after a treatment.
        permutations: How many to draw. If there are no more than this, all are taken.
        merge: A minimum whose barrier is lower than this joins its neighbour.
        resamples: Fits in a bootstrap, which says how sure each minimum is.
        seed: For the permutations and the bootstrap.
        fitting: Other keywords of `fit` and `data_landscape`, such as `threshold`, `groups` and `by`.
    """
    permutations = check_count("permutations", permutations, 10**6, least=19)
    landscape = data_landscape(data, merge=merge, resamples=resamples, seed=seed, **fitting)
    groups = _members(landscape.recording.sessions, paired)
    owners = _owners(landscape.recording, groups)
    kept = _equally_long(landscape.recording, owners, groups, paired)
    measures, values = _tested(landscape, owners, kept, groups)
    pairs, differences, tests = list(combinations(groups, 2)), [], []
    with progress.task("Permuting subjects", len(pairs)) as advance:
        for number, pair in enumerate(pairs):
            first, second = (values[group] for group in pair)
            test = permute(first, second, paired, permutations, random_stream(seed, 12, number))
            # Bonferroni's bound across the pairs, as permuting a third group with them would assume it to be like them.
            adjusted = np.minimum(test.adjusted * len(pairs), 1)
            differences += _differences(measures, pair, first, second, paired, test.p_values, adjusted)
            tests.append(test)
            advance(1)
    settings = {**landscape.provenance.parameters, "paired": paired, "permutations": permutations}
    return GroupComparison(
        FrozenMapping(groups),
        tuple(differences),
        paired,
        permutations=min(test.permutations for test in tests),
        exhaustive=all(test.exhaustive for test in tests),
        least_p=min(1, len(pairs) * min(test.least_p for test in tests)),
        left_out=float(1 - kept.mean()),
        measures=measures,
        values=FrozenMapping(values),
        landscape=landscape,
        provenance=Provenance(settings, landscape.provenance.tolerances, seed),
    )


def _members(sessions: Sequence[Session], paired: bool) -> dict[str, tuple[str, ...]]:
    """Each group's subjects. Both are sorted, with a control group first, so that the files' order plays no part."""
    members: dict[str, set[str]] = defaultdict(set)
    for session in sessions:
        if session.group is None:
            others = f", such as {listed(list(session.attributes))}" if session.attributes else ""
            raise InputError(
                f"The session {session.name} has no group. Add a column named group, choose another with --by{others}, "
                "or give a table of subjects and groups with --groups."
            )
        members[session.group].add(session.subject)
    names = sorted(members, key=lambda name: (not _REFERENCE.fullmatch(name), name))
    if not 2 <= len(names) <= MOST_GROUPS:
        raise InputError(
            f"A comparison takes 2 to {MOST_GROUPS} groups, and the data have {len(names)}: {listed(names)}."
        )
    for first, second in combinations(names, 2):
        if first.casefold() == second.casefold():
            raise InputError(f"The groups {first!r} and {second!r} differ only in case. Spell one group in one way.")
        _check_design(first, second, members, paired)
    for name in names:
        if len(members[name]) < 2:
            raise InputError(
                f"The group {name} has one subject, {min(members[name])}, and sessions of one subject are no "
                "independent evidence. If a column tells its subjects apart, name that with --subjects."
            )
    return {name: tuple(sorted(members[name])) for name in names}


def _check_design(first: str, second: str, members: Mapping[str, set[str]], paired: bool) -> None:
    in_both, in_one = members[first] & members[second], members[first] ^ members[second]
    if paired and in_one:
        raise InputError(
            f"The subject {min(in_one)} is in just one of the groups {first} and {second}, and a paired comparison "
            "needs every subject in both. Leave that subject out."
        )
    if in_both and not paired:
        raise InputError(
            f"The subject {min(in_both)} is in both {first} and {second}. If all were measured in both, add --paired. "
            "If these are different subjects, give each a label of its own, in a column named subject or by --subjects."
        )


def _owners(recording: Recording, groups: Mapping[str, tuple[str, ...]]) -> np.ndarray:
    """For each session, the position of its subject among those of all groups in turn."""
    members = [(group, subject) for group, subjects in groups.items() for subject in subjects]
    position = {member: k for k, member in enumerate(members)}
    return np.array([position[str(session.group), session.subject] for session in recording.sessions])


def _by_group(values: np.ndarray, groups: Mapping[str, tuple[str, ...]]) -> list[np.ndarray]:
    """From [..., subject], in the order of `_owners`."""
    return np.split(values, np.cumsum([len(subjects) for subjects in groups.values()])[:-1], axis=-1)


def _equally_long(
    recording: Recording, owners: np.ndarray, groups: Mapping[str, tuple[str, ...]], paired: bool
) -> np.ndarray:
    """Which observations to keep, so that the subjects' lengths are distributed alike in all groups.

    A short recording gives noisier and more skewed measures, and more zeros. If those are commoner in one group, the
    subjects are not exchangeable, and permuting them finds differences that are only in length. So each subject is cut
    to the shortest length that any group has at the same quantile or, if `paired`, that the subject has in any group.
    """
    if not recording.ordered:  # samples have no end to cut from
        return np.ones(len(recording.spins), bool)
    session_lengths = np.array([session.observations for session in recording.sessions])
    lengths = np.bincount(owners, session_lengths)
    by_group, allowed = _by_group(lengths, groups), []
    for group_lengths in by_group:
        quantiles = (group_lengths.argsort(kind="stable").argsort() + 0.5) / len(group_lengths)
        matches = by_group if paired else [np.quantile(other, quantiles, method="inverted_cdf") for other in by_group]
        allowed.append(np.min(matches, axis=0))
    keeping = np.ceil(session_lengths * np.concatenate(allowed)[owners] / lengths[owners])
    time_in_session = np.arange(len(recording.spins)) - recording.starts[recording.session_of]
    return time_in_session < keeping[recording.session_of]


def _tested(
    landscape: DataLandscape, owners: np.ndarray, kept: np.ndarray, groups: Mapping[str, tuple[str, ...]]
) -> tuple[tuple[Measure, ...], dict[str, np.ndarray]]:
    """The measures to test, and each group's values [measure, subject]. The choice is blind to the groups."""
    measures, values = measure(landscape, owners[landscape.recording.session_of], kept)
    busiest = {None, *(basin.number for basin in landscape.busiest(MOST_BASINS))}
    is_common = (values > 0).mean(axis=0) >= _LEAST_SHARE_OF_SUBJECTS
    chosen = [
        k
        for k, (quantity, minimum, destination) in enumerate(measures)
        if {minimum, destination} <= busiest
        and (quantity == "occupancy" or (quantity in ("dwell_time", "transition_rate") and is_common[k]))
    ]
    if sum(measures[k].quantity == "occupancy" for k in chosen) < 2:
        raise InputError(
            "All the data lie in one basin, so the groups cannot differ in it. Try other units, another --threshold "
            "or a smaller --merge."
        )
    by_group = map(read_only, _by_group(values[:, chosen].T, groups))
    return tuple(measures[k] for k in chosen), dict(zip(groups, by_group, strict=True))


def _differences(
    measures: Sequence[Measure],
    pair: tuple[str, str],
    first: np.ndarray,
    second: np.ndarray,
    paired: bool,
    p_values: np.ndarray,
    adjusted: np.ndarray,
) -> list[Difference]:
    if paired:
        incomplete = np.isnan(first + second)
        first, second = np.where(incomplete, np.nan, first), np.where(incomplete, np.nan, second)
    one, two = moments(first), moments(second)
    effects, intervals = hedges_g(first, second, paired)
    return [
        Difference(
            each,
            pair,
            subjects=(int(one.size[k]), int(two.size[k])),
            means=(float(one.mean[k]), float(two.mean[k])),
            difference=float(two.mean[k] - one.mean[k]),
            effect_size=float(effects[k]),
            effect_interval=(float(intervals[k, 0]), float(intervals[k, 1])),
            p_value=float(p_values[k]),
            p_adjusted=float(adjusted[k]),
        )
        for k, each in enumerate(measures)
    ]
