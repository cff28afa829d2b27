"""A network's best state in words."""

import textwrap

from hopfield.common.formats import number, sentences
from hopfield.landscapes.listing import in_words
from hopfield.solving.ground_states import SPANNING_TREE
from hopfield.solving.solution import Solution
from mads.common.documents.document import Block, Listing, Paragraph
from mads.common.status import Status
from mads.common.wording import counted

_LINE_LENGTH, _MOST_LINES = 60, 20


def blocks(result: Solution) -> list[Block]:
    return [Paragraph(summary(result)), *state_listing(result.best.state), Paragraph(_basis(result))]


def summary(result: Solution) -> str:
    opening = f"The best state has {_worth(result)}" if result.proved else f"The best state found has {_worth(result)}"
    words = in_words(result.network.truth, result.best.state)
    verdict = "It is proved that none is better." if result.proved else "A better one may exist."
    return sentences(f"{opening}: {words}." if words else f"{opening}.", verdict)


def state_listing(state: str) -> list[Block]:
    """A state in lines of equal length. A very long one is cut short."""
    shown = state[: _LINE_LENGTH * _MOST_LINES]
    listing = Listing("\n".join(textwrap.wrap(shown, _LINE_LENGTH, break_on_hyphens=False)))
    if shown == state:
        return [listing]
    return [listing, Paragraph(f"These are the first {len(shown):,} of {len(state):,} agents; --json lists all.")]


def _worth(result: Solution) -> str:
    best, problem = result.best, result.network.truth.problem
    if problem:
        return f"{problem.quantity} {_in_full(best.objective)}"
    if best.energy is not None:
        return f"energy {_in_full(best.energy)}"
    if best.weighted_energy is not None:
        return f"size-weighted energy {_in_full(best.weighted_energy)}"
    return f"total utility {_in_full(best.utility)}"


def _in_full(value: float | None) -> str:
    """Published optima have more digits than other tables show."""
    return number(value) if not value else f"{value:.15g}"


def _basis(result: Solution) -> str:
    network, best = result.network, result.best
    if not result.proved:
        starts, sweeps = (result.provenance.parameters[name] for name in ("starts", "sweeps"))
        parts = [
            f"Sampled, by {result.method}: {result.reached:,} of {counted(starts, 'run')} of "
            f"{counted(sweeps, 'sweep')} reached it."
        ]
        if result.reached == 1:
            parts.append("More --sweeps may well find a better one.")
    elif result.method == SPANNING_TREE:
        parts = [f"{result.status.capitalize()}: the network is balanced, and a spanning tree gives the state."]
    else:
        parts = [f"{result.status.capitalize()}, by {result.method}."]
    if result.status == Status.proved:
        parts.append("The proof is for the weights as they were rounded.")
    if best.energy is None and best.weighted_energy is None:
        parts.append("These asymmetric weights have no energy, and an agent may want to leave this state.")
    if network.original:
        parts.append("It is scored with the true weights, not the learned ones.")
    return sentences(*parts)
