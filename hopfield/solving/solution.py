"""The best state of any network."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from hopfield.common.results import NetworkResult, data_frame, is_game, provenance_of
from hopfield.energy.sizes import potential
from hopfield.networks.dense import DenseMemory
from hopfield.networks.field_agent import has_field_agent
from hopfield.networks.files import NetworkSource, load
from hopfield.networks.matrices import plus_transpose
from hopfield.networks.network import Network
from hopfield.networks.regulatory.network import refuse_regulatory
from hopfield.networks.states import spell
from hopfield.solving.ground_states import MOST_TABULATED, STARTS, SWEEPS, Effort, ground_state
from mads.common.errors import InputError
from mads.common.provenance import Provenance
from mads.common.status import Status

if TYPE_CHECKING:
    import pandas as pd


class BestState(NamedTuple):
    """A state and its worth under the true weights. What has no meaning for the network is None.

    Only symmetric weights have an `energy`, and only size-weighted ones a `weighted_energy`. A problem has an
    `objective`, and a game a total `utility`.
    """

    state: str
    energy: float | None
    objective: float | None
    weighted_energy: float | None
    utility: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Solution(NetworkResult):
    """The `best` state found. If it is `proved`, no state is better.

    Otherwise `reached` counts the runs of annealing that ended as well. Few of them hint that more would find better.
    """

    network: Network
    best: BestState
    proved: bool
    reached: int | None
    status: Status
    method: str
    provenance: Provenance

    described_in = "hopfield.text.solution"
    json_keys = ("names",)

    def __repr__(self) -> str:
        return f"<Solution of {self.network!r}: {'proved' if self.proved else 'not proved'}>"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each agent, with its spin in the best state."""
        signs = zip(self.names, self.best.state, strict=True)
        return data_frame({"agent": name, "spin": 1 if sign == "+" else -1} for name, sign in signs)


def solve(network: NetworkSource, *, starts: int = STARTS, sweeps: int = SWEEPS, seed: int = 0) -> Solution:
    """The state of the lowest energy, which is a problem's optimum. Without an energy, that of the most total utility.

    Each connected group of agents is solved exactly if it is balanced or has up to 32 agents, and otherwise by
    simulated annealing. Time and memory then grow with the number of links.

    Args:
        network: A network, or anything that `load` takes. One that has learned is solved under its true weights.
        starts: Runs of annealing, each from a random state.
        sweeps: The length of a run. A sweep gives each agent one turn.
        seed: Draws the runs.

    >>> found = solve([[0, 1, -2], [1, 0, 3], [-2, 3, 0]])
    >>> found.best.state, found.best.energy, found.proved
    ('+--', -4.0, True)
    """
    network, effort = load(network), Effort(starts, sweeps, seed).checked()
    refuse_regulatory(network, "The best state")
    if isinstance(network, DenseMemory) and network.size > MOST_TABULATED:
        raise InputError(
            f"A memory of order {network.order} is solved up to {MOST_TABULATED} agents, and this one has "
            f"{network.size}. For its deepest attractors, try 'hopfield landscape' with --starts 10000."
        )
    truth = network.truth
    surface = potential(truth)
    found = ground_state(surface or _minus_total_utility(truth), effort)
    spins = found.spins * found.spins[-1] if has_field_agent(truth) else found.spins
    best = BestState(
        state=spell(spins)[0],
        energy=truth.energy(spins) if truth.symmetric else None,
        objective=truth.objective(spins) if truth.problem else None,
        weighted_energy=surface.energy(spins) if surface and not truth.symmetric else None,
        utility=truth.utility(spins) if is_game(truth) or not surface else None,
    )
    if found.proved:
        # Rounding can swap two states that are almost as good, so the proof is for the weights as they are held.
        is_rounded = (surface or truth).rounding.uncertainty
        status, provenance = Status.proved if is_rounded else Status.exact, provenance_of(network)
    else:
        settings = {"starts": effort.starts, "sweeps": effort.sweeps}
        status, provenance = Status.sampled, provenance_of(network, settings, seed=seed)
    return Solution(network, best, found.proved, found.reached, status, found.method, provenance)


def _minus_total_utility(network: Network) -> Network:
    """The symmetric network whose energy falls as total utility rises. Utility is (s'Ws + h.s) / 2 and a constant."""
    return replace(network, stored_weights=plus_transpose(network.stored_weights), unit=network.unit / 2)
