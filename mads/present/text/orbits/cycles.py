"""The stable limit cycles that orbits led to."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR

from mads.analysis.attractors.cycles import LimitCycles, StableCycle
from mads.analysis.attractors.proofs.cycle import CycleProof
from mads.common.documents.document import Block, Paragraph, Table
from mads.common.wording import counted
from mads.present.text.orbits.bounds import bound
from mads.present.text.phrases import PHRASES


def summary(found: LimitCycles) -> str:
    unsettled = f" By then {found.unsettled:,} had reached no attractor." if found.unsettled else ""
    kind = PHRASES[found.model.game.time].stable_cycle
    return (
        f"{counted(found.starts, 'orbit')}, followed to t = {found.until:.6g}, led to "
        f"{counted(len(found), kind)}.{_proved(found)}{unsettled} The search is sampled, so others may exist."
    )


def blocks(found: LimitCycles) -> list[Block]:
    parts: list[Block] = [Paragraph(summary(found))]
    rows = []
    for number, (cycle, starts) in enumerate(zip(found.cycles, found.reached, strict=True), 1):
        exponents = ", ".join(f"{exponent:.7g}" for exponent in cycle.floquet_exponents)
        rows.append(
            [str(number), f"{cycle.period:.10g}", exponents, str(starts), "proved" if cycle.proved else "numerical"]
        )
    if rows:
        parts.append(Table(["#", "Period", "Floquet exponents", "Starts", "Status"], rows, align="rrlrl"))
    parts += [Paragraph(proof_text(f"Cycle {number}", cycle)) for number, cycle in enumerate(found.cycles, 1)]
    return parts


def proof_text(name: str, proof: CycleProof | StableCycle) -> str:
    if proof.period_interval is None or proof.multipliers is None or proof.multiplier_error is None:
        return f"{name} is numerical. It is not proved, because {proof.not_proved_because}."
    low, high = proof.period_interval
    period = f"is {low:g}"
    if low < high:
        digits = min(17, 2 + math.ceil(math.log10(high / (high - low))))
        period = f"lies between {bound(low, digits, ROUND_FLOOR)} and {bound(high, digits, ROUND_CEILING)}"
    largest = (abs(proof.multipliers[0]) + proof.multiplier_error) * (1 + 1e-15)
    modulus = bound(largest, 4 - math.floor(math.log10(max(1 - largest, 1e-13))), ROUND_CEILING)
    return (
        f"{name} is proved to exist and to attract. Its period {period}, and its multipliers are at most {modulus} in "
        "modulus."
    )


def _proved(found: LimitCycles) -> str:
    proved = sum(cycle.proved for cycle in found.cycles)
    if len(found) == 1:
        return " It is proved." if proved else " It is not proved."
    if not found.cycles:
        return ""
    return " All are proved." if proved == len(found) else f" Of these, {counted(proved, 'is', 'are')} proved."
