"""The tests of the published claims in words."""

from hopfield.common.formats import listed, number, sentences, share
from hopfield.landscapes.result import Landscape
from hopfield.studies.claims import Verification
from hopfield.studies.evidence import AGENTS
from hopfield.text.studies.experiment import sweep_table
from mads.common.documents.document import Block, Listing, Paragraph, Section, Table
from mads.common.wording import counted

_VERDICTS = {True: "holds", False: "fails", None: "undecided"}


def blocks(result: Verification) -> list[Block]:
    rows = [
        [check.name, _VERDICTS[check.holds], check.predicted, check.measured, check.method] for check in result.checks
    ]
    caption = (
        f"Claims about basins use exact landscapes of {result.provenance.parameters['networks']} random networks of "
        f"{AGENTS} agents. Brackets hold 95% intervals."
    )
    table = Table(["Claim", "Verdict", "Predicted", "Measured", "Evidence"], rows, caption)
    sections = [_counterexample(result.counterexample)] if result.counterexample else []
    return [
        Paragraph(summary(result)),
        table,
        *sections,
        Section("The learning rate", [sweep_table(result.experiment)]),
    ]


def summary(result: Verification) -> str:
    checks = result.checks
    undecided = sum(check.holds is None for check in checks)
    refuted = [f"“{check.name}”" for check in checks if check.holds is False]
    surprises = [check.name for check in checks if check.passed is False]
    parts = [f"Of {len(checks)} claims, {sum(check.holds is True for check in checks)} hold."]
    if undecided:
        parts.append(f"The evidence does not decide {counted(undecided, 'other')}.")
    if refuted:
        parts.append(f"The evidence refutes {listed(refuted, len(refuted))}.")
    if surprises:
        parts.append(f"Against the known answer: {'; '.join(surprises)}.")
    return sentences(*parts)


def _counterexample(landscape: Landscape) -> Section:
    matrix = "\n".join(",".join(f"{weight:2d}" for weight in row) for row in landscape.network.weights_int.tolist())
    optimum = landscape.attractors[0].energy
    optimal_basin = max(attractor.basin for attractor in landscape.attractors if attractor.energy == optimum)
    largest = max(landscape.attractors, key=lambda attractor: attractor.basin)
    opening = (
        f"With these weights, no optimum (energy {number(optimum)}) has a basin above {share(optimal_basin)}, "
        f"but a state of energy {number(largest.energy)} has {share(largest.basin)}."
    )
    parts = [Paragraph(opening), Listing(matrix), *landscape.blocks()]
    return Section("A network whose optimum does not have the largest basin", parts)
