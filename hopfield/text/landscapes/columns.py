"""What every list of states shows, and what every such result rests on."""

from collections.abc import Sequence

from hopfield.common.formats import Column, capitalised, listed, number, sentences
from hopfield.common.results import caveat, is_game
from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.listing import sizes_of
from hopfield.landscapes.minima import Minimum
from hopfield.networks.network import Network
from hopfield.networks.regulatory.network import NO_UNIT

_MOST_NAMES = 12  # of units or sizes, in one cell or sentence


def _energy(row: Attractor | Minimum) -> float | None:
    return row.weighted_energy if row.energy is None else row.energy


def value_columns(network: Network, rows: Sequence[Attractor | Minimum]) -> list[Column]:
    """A problem's answers stand in its own terms, and only a game has utilities."""
    problem = network.truth.problem
    columns: list[Column] = []
    if problem:
        columns.append((capitalised(problem.quantity), "r", [number(row.objective) for row in rows]))
    if not problem or network.original:
        heading = "Perceived energy" if network.original else "Energy"
        columns.append((heading, "r", [number(_energy(row)) for row in rows]))
    if is_game(network):
        columns.append(("Utility", "r", [number(row.utility) for row in rows]))
    return columns


def value_of(network: Network, row: Attractor | Minimum) -> str:
    """Such as "energy -31" or "cut 8". Empty where there is no energy."""
    problem = network.truth.problem
    if problem and not network.original:
        return f"{problem.quantity} {number(row.objective)}"
    if _energy(row) is None:
        return ""
    return f"{'perceived energy' if network.original else 'energy'} {number(_energy(row))}"


def units_cell(active: Sequence[str] | None) -> str:
    """The names of a state's active units. Empty where states are not shown by name."""
    return "" if active is None else listed(active, _MOST_NAMES) or NO_UNIT


def about_network(network: Network, detail: str = "") -> str:
    """Any doubt from rounding, and the network's description, to which a `detail` is added."""
    description = f"{network.describe()}; {detail}." if detail else f"{network.describe()}."
    sizes = sizes_of(network)
    if sizes is None:
        return sentences(caveat(network), description)
    factors = ", ".join(map(number, sizes[:_MOST_NAMES])) + (", ..." if len(sizes) > _MOST_NAMES else "")
    weighting = f"The energy is that of the symmetric weights which the rows become when multiplied by {factors}."
    return sentences(caveat(network), description, weighting)
