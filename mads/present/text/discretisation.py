"""What a finer grid says about a result for continuous actions."""

import math

from mads.analysis.states.refinement import Discretisation
from mads.common.documents.document import Block, Paragraph


def qualified(blocks: list[Block], found: Discretisation) -> list[Block]:
    """A doubt comes before the result, and a confirmation after it."""
    note = Paragraph(sentence(found))
    return [*blocks, note] if found.confirmed else [note, *blocks]


def sentence(found: Discretisation) -> str:
    opening = f"The densities are on a grid of {found.nodes} nodes"
    if found.error is None:
        return f"{opening}. It is not confirmed, as there is no state to compare on a finer one."
    if found.confirmed:
        return f"{opening}. On one of {found.compared_with}, they change by {max(found.error, 1e-15):.0e}."
    change = "altogether" if math.isinf(found.error) else f"by {found.error:.0e}"
    return (
        f"The result is undecided. {opening}, and on a finer one they may change {change}. They are too sharp for it; "
        "more memory loss widens them, and a narrower interval or range of parameters needs fewer nodes."
    )
