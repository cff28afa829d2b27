"""Predictions beside their measurements."""

from mads.analysis.checks.check import Check
from mads.analysis.checks.verification import Verification
from mads.common.documents.document import Block, Bullets, Paragraph, Table
from mads.common.wording import counted


def summary(verification: Verification) -> str:
    failed = [check.name for check in verification.checks if not check.passed]
    total = counted(len(verification.checks), "prediction")
    if failed:
        text = f"{len(failed)} of {total} FAILED: {'; '.join(failed)}."
    else:
        text = f"All {total} agree with independent measurements."
    if verification.skipped:
        text += f" {counted(len(verification.skipped), 'other')} could not be tested."
    return text


def blocks(verification: Verification) -> list[Block]:
    methods = list(dict.fromkeys(check.method for check in verification.checks))
    rows = [
        [
            check.name,
            _digits(check.predicted, check),
            _digits(check.measured, check),
            f"{check.tolerance:.1g}",
            "pass" if check.passed else "FAIL",
            f"({methods.index(check.method) + 1})",
        ]
        for check in verification.checks
    ]
    notes = [f"({number}) {method}" for number, method in enumerate(methods, 1)]
    notes += [f"Not tested: {skipped.name}. {skipped.reason}" for skipped in verification.skipped]
    header = ["Check", "Predicted", "Measured", "Tolerance", "Verdict", "Method"]
    return [Paragraph(summary(verification)), Table(header, rows, align="lrrrll"), Bullets(notes)]


def _digits(value: float, check: Check) -> str:
    """No noise digits: a value within the tolerance of zero shows its size alone."""
    return f"{value + 0:.1g}" if abs(value) <= check.tolerance else f"{value:.7g}"
