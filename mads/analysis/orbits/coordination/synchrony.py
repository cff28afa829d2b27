"""How alike the agents play, and how far they keep in step. A name is an agent's, or a role's such as "X.coin"."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from mads.analysis.orbits.simulation import Trajectory
from mads.common.arguments import takes_result
from mads.common.errors import InputError
from mads.models.game.game import Floats
from mads.numeric.system import System

# The integrator's error decides the phase nearer than this to uniform play, and the lead where it is smaller.
RESOLUTION = 1e-7
_MOST_WITHOUT_PHASE = 0.01  # share of the time


def entropy(probabilities: Floats) -> Floats:
    """Along the last axis, in bits."""
    return entr(probabilities).sum(axis=-1) / math.log(2)


@takes_result
def dispersion(orbit: Trajectory, agents: Sequence[str] | None = None) -> Floats:
    """H(mean of the agents' x) - mean of H(x) at each time.

    It is 0 for agents who play alike, and log2 N for N agents who each play another pure action.

    orbit    what `simulate` returned
    agents   their names, by default all. They need the same actions
    """
    names = orbit.model.names if agents is None else agents
    if not names:
        raise InputError("Dispersion needs agents. Name at least one.")
    actions = orbit.model.actions_of(names[0], "Dispersion")
    total, entropies = np.zeros((len(orbit.times), len(actions))), np.zeros(len(orbit.times))
    for name in names:
        if set(orbit.model.actions_of(name, "Dispersion")) != set(actions):
            raise InputError(
                f"Dispersion: '{name}' has other actions than '{names[0]}'. Name agents that share theirs."
            )
        x = _play(orbit, name, actions)
        total += x
        entropies += entropy(x)
    return np.maximum(entropy(total / len(names)) - entropies / len(names), 0.0)


@takes_result
def phase_locking(orbit: Trajectory, first: str, second: str, *, transient: float = 0) -> float | None:
    """|time mean of exp(i (phi_first - phi_second))|, for phi = arg sum_j x_j exp(2 pi i j/n) and n >= 3 actions.

    It is 1 for a constant difference of phase, and so also at rest. Uniform play has no phase, and gives None.

    orbit           what `simulate` returned
    first, second   the names of two agents or roles
    transient       the time before which the orbit does not count
    """
    weights, turns = time_weights(orbit, transient), []
    for name in (first, second):
        x = _play(orbit, name, orbit.model.actions_of(first, "Phase locking"))
        count = x.shape[1]
        if count < 3:
            raise InputError(f"A phase needs 3 actions or more, and '{name}' has {count}. Use mutual information.")
        turns.append(x @ np.exp(2j * np.pi * np.arange(count) / count))
    defined = np.abs(turns).min(axis=0) > RESOLUTION
    if weights[~defined].sum() > _MOST_WITHOUT_PHASE:
        return None
    differences = np.angle(turns[0] * turns[1].conj())[defined]
    return min(float(abs(np.average(np.exp(1j * differences), weights=weights[defined]))), 1.0)


@takes_result
def mutual_information(orbit: Trajectory, first: str, second: str, *, transient: float = 0) -> float:
    """The mutual information of two agents' actions, in their joint distribution averaged over time. 0 at rest.

    orbit           what `simulate` returned
    first, second   the names of two agents or roles
    transient       the time before which the orbit does not count
    """
    if orbit.model.locate(first, "Mutual information")[0] == orbit.model.locate(second, "Mutual information")[0]:
        raise InputError(f"Mutual information: '{first}' and '{second}' are one agent. Name two different agents.")
    joint = (_play(orbit, first).T * time_weights(orbit, transient)) @ _play(orbit, second)
    return max(float(entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint.ravel())), 0.0)


@takes_result
def leading_actions(orbit: Trajectory, agent: str, *, transient: float = 0) -> NDArray[np.intp]:
    """The index of an agent's most likely action: at each step of a map, or each time that it changes in a flow.

    So a flow's sequence does not depend on how often the orbit was recorded, provided that every change was. An
    orbit that was recorded too rarely for that is refused.

    orbit       what `simulate` returned
    agent       its name, or a role's
    transient   the time before which the orbit does not count
    """
    kept = time_weights(orbit, transient) > 0
    x = _play(orbit, agent)[kept]
    ranked = np.sort(x, axis=1)
    clear = ranked[:, -1] - ranked[:, :-1].max(axis=1, initial=0) > RESOLUTION
    # Through a tie, the last clear leader stays.
    leaders = x.argmax(axis=1)[np.maximum.accumulate(np.where(clear, np.arange(len(x)), clear.argmax()))]
    if orbit.model.game.discrete:
        return leaders
    changes = _changes(leaders)
    # Half the record must show the same changes. A fast cycle can also alias to a slow one, which only its pace shows.
    aliased = len(changes) > 1 and np.diff(orbit.times[kept]).max() * System(orbit.model.evaluated).rate > 2 * np.pi
    if aliased or len(_changes(leaders[::2])) < 0.9 * len(changes) - 1:
        raise InputError(f"The lead among the actions of '{agent}' may change unrecorded. Use more samples.")
    return changes


def time_weights(orbit: Trajectory, transient: float) -> Floats:
    """The weight of each recorded time in a mean over the times from `transient` on."""
    kept = orbit.times >= transient
    if not kept.any():
        raise InputError(f"transient = {transient:g} leaves nothing of an orbit that ends at {orbit.times[-1]:g}.")
    gaps, weights = np.diff(orbit.times[kept]), kept.astype(float)
    if orbit.model.game.discrete:
        # Every tenth step of a cycle of period 2 looks like rest.
        if (gaps != 1).any():
            raise InputError("A map's measures need every step of the orbit. Record it with samples = until + 1.")
    elif gaps.any():
        weights[kept] = np.append(gaps, 0) + np.append(0, gaps)
    return weights / weights.sum()


def _changes(leaders: NDArray[np.intp]) -> NDArray[np.intp]:
    return leaders[np.append(True, leaders[1:] != leaders[:-1])]


def _play(orbit: Trajectory, name: str, order: Sequence[str] = ()) -> Floats:
    """The probabilities of an agent or a role, [time, action]; in the given order, if those are its actions."""
    position, role = orbit.model.locate(name, "Measures")
    agent = orbit.model.agents[position]
    x, actions = orbit.state[agent.name], agent.role_actions(role)
    if role is not None:
        x = x @ np.eye(len(actions))[list(agent.role_choices(role))]
    return x[:, [actions.index(action) for action in order]] if order != actions and {*order} == {*actions} else x
