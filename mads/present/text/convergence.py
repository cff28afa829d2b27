"""A proof of convergence, with its Lyapunov function."""

from mads.analysis.convergence.result import Convergence
from mads.common.documents.document import Block, Equations, Paragraph


def summary(proof: Convergence) -> str:
    return proof.reason


def blocks(proof: Convergence) -> list[Block]:
    return [Paragraph(summary(proof)), *function_blocks(proof)]


def function_blocks(proof: Convergence) -> list[Block]:
    if proof.function is None:
        first = proof.parts[0]
        return [Paragraph(f"Take the first of these games, where {first.grounds}."), *function_blocks(first)]
    text = "The Lyapunov function V falls along every orbit that still moves. The index s runs over the agents."
    if proof.function.needs_rest:
        text += " A star marks the fixed point."
    if not proof.function.has_same_rewards:
        text += " R is the reward as the rule weights it."
    if proof.model.grids:
        text += " The rewards include each node's log weight, times the temperature."
    return [Paragraph(text), Equations(proof.rows)]
