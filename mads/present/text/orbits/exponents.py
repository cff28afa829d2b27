"""Lyapunov exponents, and what they say about an orbit."""

from mads.analysis.attractors.chaos.exponents import LyapunovSpectrum
from mads.common.documents.document import Block, Paragraph, Table, with_error


def summary(spectrum: LyapunovSpectrum) -> str:
    return spectrum.reason


def blocks(spectrum: LyapunovSpectrum) -> list[Block]:
    parts: list[Block] = [Paragraph(summary(spectrum))]
    estimates = zip(spectrum.exponents, spectrum.errors, strict=True)
    rows = [[str(number), *with_error(value, error)] for number, (value, error) in enumerate(estimates, 1)]
    if rows:
        parts.append(Table(["#", "Exponent", "Standard error"], rows, _caption(spectrum), "rrr"))
    remarks = _remarks(spectrum)
    if remarks:
        parts.append(Paragraph(" ".join(remarks)))
    return parts


def _caption(spectrum: LyapunovSpectrum) -> str:
    which = "Lyapunov exponents"
    if not spectrum.history.is_full:
        which = f"The leading of {spectrum.dimension:,} {which}"
    span = f"t = {spectrum.transient:g} to {spectrum.transient + spectrum.until:g}"
    return f"{which}, measured numerically from {span} (seed {spectrum.provenance.seed})."


def _remarks(spectrum: LyapunovSpectrum) -> list[str]:
    remarks = []
    if spectrum.kaplan_yorke is not None:
        remarks.append(f"The Kaplan-Yorke dimension is {spectrum.kaplan_yorke:.2f}.")
    elif spectrum.needs_more_exponents:
        count = len(spectrum.exponents)
        remarks.append(f"The Kaplan-Yorke dimension is above {count}. Ask for more exponents to find it.")
    check = spectrum.sum_check
    if check:
        remarks.append(
            f"The exponents sum to {round(check.measured, 9) + 0:.6g}, and theory requires {check.predicted:.6g}: "
            f"the check {'passed' if check.passed else 'FAILED'}."
        )
    if spectrum.history.system.dimension < spectrum.model.game.dimension:
        remarks.append("The orbit starts on a face, and only the directions within that face count.")
    return remarks
