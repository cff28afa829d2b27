"""A comparison of groups in words."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from hopfield.common.formats import ROWS, Column, capitalised, first_rows, listed, share
from hopfield.recordings.groups import LEVEL, Difference, GroupComparison
from hopfield.text.recordings import landscape
from hopfield.text.recordings.sessions import measure_name, value_text
from mads.common.documents.document import Block, Bullets, Paragraph
from mads.common.wording import counted

_MOST_SENTENCES = 4  # on single differences


def blocks(result: GroupComparison) -> list[Block]:
    minima = landscape.minima_table(result.landscape)
    return [Bullets(findings(result)), *tables(result), *minima, Paragraph(basis(result))]


def findings(result: GroupComparison) -> list[str]:
    groups = listed([f"{name} ({counted(len(subjects), 'subject')})" for name, subjects in result.groups.items()], 12)
    tests, ranked = counted(len(result.differences), "test"), strongest_first(result.differences)
    found = [each for each in ranked if each.significant]
    if result.least_p > LEVEL:
        cause = "subjects" if result.exhaustive else "permutations"
        verdict = (
            f"The groups {groups} are undecided: with so few {cause}, no corrected p-value can fall below "
            f"{result.least_p:.2g}."
        )
    elif found:
        verdict = f"The groups {groups} differ in {len(found)} of {tests}, at a corrected level of {LEVEL:.0%}."
    else:
        verdict = (
            f"None of {tests} tells the groups {groups} apart at a corrected level of {LEVEL:.0%}. That does not show "
            "them to be alike: the intervals say how large a difference may remain."
        )
    details = [capitalised(_difference(each)) for each in found[:_MOST_SENTENCES]]
    details = details or [f"Nearest to a difference: {_difference(ranked[0])}"]
    if result.left_out:
        details.append(
            f"The groups were not recorded for equally long, which could pass for a difference. So "
            f"{share(result.left_out)} of the observations are left out, from the ends of the longer sessions."
        )
    return [verdict, *details]


def strongest_first(differences: Iterable[Difference]) -> list[Difference]:
    return sorted(differences, key=lambda each: (each.p_adjusted, -abs(np.nan_to_num(each.effect_size))))


def _difference(each: Difference) -> str:
    (first, second), (before, after) = each.groups, (value_text(each.measure, mean) or "none" for mean in each.means)
    effect = f"g = {_effect(each)}, " if _effect(each) else ""
    return (
        f"{measure_name(each.measure)}, {after} in {second} against {before} in {first} "
        f"({effect}corrected p = {each.p_adjusted:.2g})."
    )


def _effect(each: Difference) -> str:
    if not np.isfinite(each.effect_size):
        return ""
    low, high = each.effect_interval
    return f"{each.effect_size:z.2f} [{low:z.2f}, {high:z.2f}]"


def tables(result: GroupComparison, rows: int = ROWS) -> list[Block]:
    """One for each pair of groups."""
    found: list[Block] = []
    for (first, second), differences in groupby(result.differences, key=lambda each: each.groups):
        ranked = strongest_first(differences)
        shown = ranked[:rows]
        columns: list[Column] = [
            ("Measure", "l", [capitalised(measure_name(each.measure)) for each in shown]),
            (first, "r", [value_text(each.measure, each.means[0]) for each in shown]),
            (second, "r", [value_text(each.measure, each.means[1]) for each in shown]),
            ("Hedges' g [95%]", "r", [_effect(each) for each in shown]),
            ("p", "r", [f"{each.p_value:.4f}" for each in shown]),
            ("Corrected", "r", [f"{each.p_adjusted:.4f}" for each in shown]),
        ]
        caption = f"Means over subjects, and the effect of {second} against {first}. The intervals are not corrected."
        if result.landscape.recording.ordered:
            caption += " Dwell times count observations, and transitions are a share of the steps."
        found += first_rows(columns, len(ranked), caption)
    return found


def basis(result: GroupComparison) -> str:
    count = f"all {result.permutations:,}" if result.exhaustive else f"{result.permutations:,} random"
    moved = "exchanges of each subject's groups" if result.paired else "permutations of the subjects"
    correction = "Westfall and Young's step-down method"
    if len(result.groups) > 2:
        correction += ", and for the pairs of groups by Bonferroni's"
    return (
        f"The p-values are two-sided, from {count} {moved}, whose sessions stay together. They are corrected for all "
        f"measures by {correction}. {landscape.basis(result.landscape)}"
    )
