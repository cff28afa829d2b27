"""Two landscapes side by side, in words."""

import numpy as np

from hopfield.common.formats import (
    ROWS,
    Column,
    capitalised,
    first_rows,
    number,
    numbered,
    rounded,
    rounded_within,
    sentences,
    share,
    share_within,
    states_cell,
)
from hopfield.common.results import caveat, is_game
from hopfield.comparison.result import FATES, Comparison
from mads.common.documents.document import Block, Paragraph, Table
from mads.common.wording import counted


def blocks(result: Comparison) -> list[Block]:
    return [measures_table(result), Paragraph(summary(result)), *changes_table(result), *_flows_table(result)]


def summary(result: Comparison) -> str:
    (before, after), fates = result.known, result.fates
    shown = (*FATES, "undecided") if fates["undecided"] else FATES
    tally = ", ".join(f"{fates[fate]:,} {fate}" for fate in shown)
    if result.before.exact:
        return f"The network has {counted(before, 'attractor')} before and {after:,} after: {tally}."
    return (
        f"Sampled runs met {counted(len(result.before.attractors), 'attractor')} before and "
        f"{len(result.after.attractors):,} after. Checking each of them in both networks shows at least {before:,} "
        f"before and at least {after:,} after: {tally}."
    )


def measures_table(result: Comparison) -> Table:
    judge, exact, sides = result.judge, result.before.exact, result.measures
    rows = [[f"Mean {judge.yardstick.name}", *(rounded_within(*mean) if mean else "" for mean in result.qualities)]]
    if judge.optimum is not None:
        shares = map(share_within, result.optimum_share, result.optimum_intervals)
        rows.append([f"Share of {'the optimum' if judge.proved else judge.goal}", *shares])
    if is_game(judge.network) and judge.surface:
        rows.append(["Mean total utility", *(rounded(side.expected_utility) for side in sides)])
    rows.append(["Attractors" if exact else "Attractors met", *(f"{side.attractors:,}" for side in sides)])
    decimals = 3 if exact else 1
    entropies = ["too few runs" if side.entropy is None else f"{side.entropy:.{decimals}f}" for side in sides]
    rows.append(["Basin entropy (bits)", *entropies])
    if result.before.unsettled or result.after.unsettled:
        rows.append(["Unsettled runs", share(result.before.unsettled), share(result.after.unsettled)])
    how = (
        result.status.capitalize()
        if exact
        else f"Sampled, from {result.before.samples:,} runs each, with 95% intervals"
    )
    doubt = caveat(result.before.network) or caveat(result.after.network)
    return Table(["", "Before", "After"], rows, sentences(f"{how}; {result.before.rule.describe()}.", doubt), "lrr")


def changes_table(result: Comparison, rows: int = ROWS) -> list[Block]:
    shown, judge = result.largest_changes(rows), result.judge
    has_utilities = is_game(judge.network) and judge.surface is not None  # without an energy, they are the quality
    columns: list[Column] = [
        ("No.", "r", [str(change.number) for change in shown]),
        ("State", "l", [states_cell(change.attractor.spins) for change in shown]),
        ("Fate", "l", [change.fate for change in shown]),
        (capitalised(judge.yardstick.name), "r", [number(change.quality) for change in shown]),
        ("Utility", "r", [number(change.utility) if has_utilities else "" for change in shown]),
        ("Basin before", "r", [share(change.before) for change in shown]),
        ("Basin after", "r", [share(change.after) for change in shown]),
    ]
    return first_rows(columns, len(result.changes), "The largest attractors, scored with the original weights.")


def _flows_table(result: Comparison) -> list[Block]:
    if not result.flows:
        return []
    mass = result.flows.mass
    sources, targets = ([*map(numbered, groups), "others"] for groups in result.group_numbers())
    rows = [[sources[i], targets[j], share(mass[i, j])] for i, j in np.argwhere(mass > 1e-9)]
    return [Table(["Before", "After", "Probability"], rows, "Where the largest basins went.", "llr")]
