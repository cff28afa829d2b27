"""The outcomes of cues in words."""

import numpy as np

from hopfield.common.formats import ROWS, Column, first_rows, sentences, share, share_within, state_cell, states_cell
from hopfield.memories.completion import UNKNOWN, Completion, CueOutcome
from hopfield.text.landscapes.columns import about_network
from mads.common.documents.document import Block, Paragraph
from mads.common.wording import counted

ENDS_A_CUE = 3  # the likeliest


def blocks(result: Completion) -> list[Block]:
    return [Paragraph(summary(result)), *table(result), Paragraph(basis(result))]


def summary(result: Completion) -> str:
    if len(result.outcomes) > 1:
        recalling = sum(_likeliest(outcome).startswith("pattern") for outcome in result.outcomes)
        return f"Of {len(result.outcomes):,} cues, {recalling:,} most often end exactly in a stored pattern."
    if not result.outcomes[0].attractors:
        return "No run from the cue reached an attractor that could be proved."
    end = result.outcomes[0].attractors[0]
    return f"The cue's likeliest end is: {end.recall}, with probability {share_within(end.basin, end.interval)}."


def _likeliest(outcome: CueOutcome) -> str:
    return outcome.attractors[0].recall or "" if outcome.attractors else ""


def table(result: Completion, rows: int = ROWS) -> list[Block]:
    """Images are left to the figure."""
    ends = [
        (number, outcome, end)
        for number, outcome in enumerate(result.outcomes, 1)
        for end in outcome.attractors[:ENDS_A_CUE]
    ]
    shown, as_text = ends[:rows], result.shape is None
    columns: list[Column] = [
        ("No.", "r", [str(number) for number, _, _ in shown]),
        ("Cue", "l", [state_cell(outcome.cue) for _, outcome, _ in shown] if as_text else []),
        ("Unknown", "r", [f"{np.count_nonzero(outcome.spins == UNKNOWN):,}" for _, outcome, _ in shown]),
        ("Ends in", "l", [states_cell(end.spins) for _, _, end in shown] if as_text else []),
        ("Recalls", "l", [end.recall or "" for _, _, end in shown]),
        ("Changed", "r", [f"{np.count_nonzero(outcome.spins == -end.spins[0]):,}" for _, outcome, end in shown]),
        ("Probability", "r", [share_within(end.basin, end.interval) for _, _, end in shown]),
    ]
    caption = f"The likeliest ends of each cue (up to {ENDS_A_CUE}), and how many of its known entries they change."
    return first_rows(columns, len(ends), caption)


def basis(result: Completion) -> str:
    if result.samples is None:
        how = f"{result.status.capitalize()}, from all ways to fill in the unknown entries."
    else:
        how = f"Sampled, with 95% intervals, from {counted(result.samples, 'run')} for each cue."
    unsettled = max(outcome.unsettled for outcome in result.outcomes)
    doubt = f"Up to {share(unsettled)} of a cue's runs reached no attractor that could be proved." if unsettled else ""
    return sentences(how, doubt, about_network(result.network))
