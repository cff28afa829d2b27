"""A proof of convergence, with its Lyapunov function."""

from mads.analysis.convergence.result import Convergence, Theorem
from mads.common.documents.document import Block, Equations, Paragraph
from mads.common.status import Hypothesis

_DISGUISES = "up to each agent's scale and to terms that its own action does not change"
_GROUNDS = {
    Theorem.CONSTANT_REWARDS: "no play changes the differences between an agent's rewards",
    Theorem.ZERO_SUM: f"the game is zero-sum, {_DISGUISES}",
    Theorem.MONOTONE: "the game is monotone: no change of play raises the weighted rewards of that same change",
    Theorem.NEARLY_MONOTONE: "exploration outweighs all that a change of play can add to its own weighted rewards",
    Theorem.POTENTIAL: f"the game has a potential, {_DISGUISES}",
    Theorem.POTENTIAL_IN_SHORT_STEPS: "the game has a potential, and the steps are too short to overshoot it",
    Theorem.CONTRACTION: "learning is a contraction: the agents forget faster than they move each other",
    Theorem.INDEPENDENT_GAMES: "the model falls into {games:,} independent games, each of which converges",
}


def claim(proof: Convergence) -> str:
    """A clause that goes no further than the proof's hypotheses."""
    if proof.kind == "unique":
        return "every interior orbit goes to the one fixed point"
    orbit = "interior orbit" if Hypothesis.interior in proof.hypotheses else "orbit"
    return f"every {orbit} approaches the set of fixed points"


def summary(proof: Convergence) -> str:
    only_point = ", and no other fixed point exists" if proof.counts_points else ""
    text = f"It is proved that {claim(proof)}, because {_grounds(proof)}{only_point}."
    if Hypothesis.interior in proof.hypotheses:
        text += " A start on a face can tie the roles together, and the proof says nothing about it."
    return text


def blocks(proof: Convergence) -> list[Block]:
    return [Paragraph(summary(proof)), *function_blocks(proof)]


def function_blocks(proof: Convergence) -> list[Block]:
    if proof.function is None:
        first = proof.parts[0]
        return [Paragraph(f"Take the first of these games, where {_grounds(first)}."), *function_blocks(first)]
    text = "The Lyapunov function V falls along every orbit that still moves. The index s runs over the agents."
    if proof.function.needs_rest:
        text += " A star marks the fixed point."
    if not proof.function.has_same_rewards:
        text += " R is the reward as the rule weights it."
    if proof.model.densities:
        text += " For continuous actions, the sums are integrals over the densities."
    return [Paragraph(text), Equations(proof.rows)]


def _grounds(proof: Convergence) -> str:
    return _GROUNDS[proof.theorem].format(games=proof.games)
