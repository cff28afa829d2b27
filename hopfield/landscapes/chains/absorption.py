"""Basins under any rule, as absorption probabilities of the Markov chain of moves.

Attractors are the chain's closed classes. Probability is pushed along the moves in topological order, which settles
all of it in one pass unless moves form loops. What loops back is the residual of a linear system. Each unit of it
ends in some attractor, so its total bounds the error of the basins.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from hopfield.common.machine import spans
from hopfield.energy.search import check_listable
from hopfield.landscapes.chains.components import components
from hopfield.networks.network import Network
from hopfield.updates.moves import all_moves
from hopfield.updates.rules import UpdateRule
from mads.common.errors import ComputationError
from mads.common.runtime import progress
from mads.common.runtime.jit import compiled

TOLERANCE = 1e-12  # of probability that is left unplaced
# Where escape from a loop is very slow, rounding stops the residual short of the tolerance.
_ACCEPTABLE_RESIDUAL = 1e-8
# BiCGSTAB's own residual drifts from the true one, so it restarts from that after each round.
_ROUNDS, _STEPS_PER_ROUND = 40, 200
_STATES_AT_ONCE = 2**21
_ODDS = 0.5 ** np.arange(64)  # by the number of halvings
_UNRECORDED = np.empty(0)

Operator = Callable[[np.ndarray], np.ndarray]


@compiled
def _relay(
    moves: tuple, even: bool, fold: int, order: np.ndarray, values: np.ndarray, forward: bool, handed_on: np.ndarray
) -> None:
    """Forward, each state hands its value on to its successors. Backward, it takes the mean of theirs.

    Where all odds are `even` they need not be read, which halves the time. A `fold` of all ones sends
    each value to the lower of two mirror images. Unless it is empty, `handed_on` keeps what each state hands on.
    """
    starts, targets, halvings = moves
    for index in range(len(order)):
        state = order[index if forward else len(order) - 1 - index]
        first, last = np.uint64(starts[state]), np.uint64(starts[state + 1])
        odds, total = float(last - first) if even else 0.0, 0.0
        for move in range(first, first if even else last):
            odds += _ODDS[halvings[move]]
        if forward:
            if len(handed_on):
                handed_on[state] = values[state]
            share, values[state] = values[state] / odds, 0.0
            for move in range(first, last):
                target = np.uint64(min(targets[move], targets[move] ^ fold))
                values[target] += share if even else share * _ODDS[halvings[move]]
        else:
            for move in range(first, last):
                total += values[targets[move]] * (1.0 if even else _ODDS[halvings[move]])
            values[state] = total / odds


class Absorption:
    """The chain of a network. Attractor k is made of the states members[offsets[k]:offsets[k + 1]]."""

    method = "absorption in the graph of all moves"

    def __init__(self, network: Network, rule: UpdateRule) -> None:
        self.states = 2**network.size
        self.moves = all_moves(network, rule)
        self.labels, order, closed = components(self.moves)
        check_listable(int(closed.sum()), "attractors")
        absorbing = closed[self.labels[order]]
        self.members, self.transient = order[absorbing].astype(np.int64), order[~absorbing]
        self.offsets = np.append(np.unique(self.labels[self.members], return_index=True)[1], len(self.members))
        self._even = not self.moves.halvings.any()
        self._fold = self.states - 1 if rule.mirrors(network) and not rule.deterministic else 0
        self._deterministic = rule.deterministic
        if rule.deterministic:
            self._follow_cycles()

    @cached_property
    def has_loops(self) -> bool:
        """Whether a run can come back to a state outside the attractors. If not, one pass settles everything."""
        return not self._deterministic and bool(self._looping(np.ones(self.states)).any())

    def _looping(self, mass: np.ndarray, fold: int = 0) -> np.ndarray:
        """What is still outside the attractors after one pass."""
        pushed = self._push(mass.copy(), fold)
        pushed[self._resting(fold)] = 0
        return pushed

    def _resting(self, fold: int) -> np.ndarray:
        """Where the attractors' states are held."""
        return np.minimum(self.members, self.members ^ fold)

    def _follow_cycles(self) -> None:
        """List each cycle in the order in which it is run."""
        lengths = np.diff(self.offsets)
        for step in range(1, lengths.max()):
            places = self.offsets[:-1][lengths > step] + step
            self.members[places] = self.moves.targets[self.moves.starts[self.members[places - 1]]]

    def basins(self, start: np.ndarray | None = None) -> tuple[np.ndarray, float]:
        """Each attractor's probability from the probabilities `start` (default: uniform), and a bound on the error."""
        if len(self.offsets) == 2:
            return np.array([1.0 if start is None else start.sum()]), 0.0
        fold = self._fold if start is None else 0
        held, resting = self.states // 2 if fold else self.states, self._resting(fold)
        mass = self._push(np.full(held, 1 / self.states) if start is None else start.copy(), fold)
        absorbed, error = mass[resting], 0.0
        mass[resting] = 0
        if mass.any():
            again = partial(self._looping, fold=fold)
            returning, error = _solve(again, mass, lambda residual: residual.sum() * self.states / held)
            absorbed += self._push(returning, fold)[resting]
        return np.add.reduceat(absorbed, self.offsets[:-1]).clip(0, 1), error

    def visits(self) -> np.ndarray:
        """How often a run from a uniform start is expected in each state. On an attractor, only its entry counts."""
        entering = np.full(self.states, 1 / self.states)
        if self.has_loops:
            entering = _solve(self._looping, entering, np.sum)[0]
        handed_on = np.zeros(self.states)
        absorbed = self._pass(self.transient, 0, True, entering, handed_on)
        handed_on[self.members] = absorbed[self.members]
        return handed_on

    def reach(self, chosen: np.ndarray) -> np.ndarray:
        """For every state, the probability of ending in one of the `chosen` attractors (a mask)."""
        pull = partial(self._pass, self.transient, 0, False)

        def again(values: np.ndarray) -> np.ndarray:
            values = values.copy()
            values[self.members] = 0
            return pull(values)

        values = np.zeros(self.states)
        values[self.members] = np.repeat(chosen, np.diff(self.offsets))
        return _solve(again, pull(values), np.max)[0] if self.has_loops else pull(values)

    def _push(self, mass: np.ndarray, fold: int) -> np.ndarray:
        """One pass forward, in place. With a `fold`, `mass` holds only the lower of two mirror images."""
        return self._pass(self._lower_transient if fold else self.transient, fold, True, mass)

    @cached_property
    def _lower_transient(self) -> np.ndarray:
        return self.transient[self.transient < self.states // 2]

    def _pass(
        self, order: np.ndarray, fold: int, forward: bool, values: np.ndarray, handed_on: np.ndarray = _UNRECORDED
    ) -> np.ndarray:
        pieces = spans(len(order), _STATES_AT_ONCE)
        for span in pieces if forward else pieces[::-1]:
            _relay(tuple(self.moves), self._even, fold, order[slice(*span)], values, forward, handed_on)
        return values


def _solve(again: Operator, first: np.ndarray, norm: Callable[[np.ndarray], float]) -> tuple[np.ndarray, float]:
    """Sum the series first + again(first) + ..., that is, solve x - again(x) = first. Also return the residual."""
    solution, residual, error = np.zeros_like(first), first, np.inf
    with progress.task("Solving for looping moves"):
        for _ in range(_ROUNDS):
            solution += _bicgstab(lambda x: x - again(x), residual, norm)
            residual = first - solution + again(solution)
            previous, error = error, float(norm(np.abs(residual)))
            if error <= TOLERANCE or previous / 2 < error <= _ACCEPTABLE_RESIDUAL:
                return solution, error
    raise ComputationError(
        f"The moves loop for so long that a probability of {error:.1e} is still unplaced. "
        "Try --starts, or --fractions for a small network."
    )


def _bicgstab(apply: Operator, target: np.ndarray, norm: Callable[[np.ndarray], float]) -> np.ndarray:
    """Van der Vorst's BiCGSTAB, until it converges or breaks down. scipy's sums depend on the number of threads."""

    def dot(a: np.ndarray, b: np.ndarray) -> float:
        return float(np.einsum("i,i", a, b))

    solution, residual, direction = np.zeros_like(target), target.copy(), target.copy()
    # A residual often lives on states that it never returns to, so the usual shadow, itself, would break down at once.
    shadow = np.random.default_rng(0).random(len(target), dtype=np.float32)
    rho = dot(shadow, residual)
    for _ in range(_STEPS_PER_ROUND):
        image = apply(direction)
        slope = dot(shadow, image)
        if not (rho and slope):
            break
        solution += rho / slope * direction
        residual -= rho / slope * image
        if norm(np.abs(residual)) < TOLERANCE / 2:
            break
        smoothed = apply(residual)
        omega = dot(smoothed, residual) / dot(smoothed, smoothed)
        if not omega:
            break
        solution += omega * residual
        residual -= omega * smoothed
        rho = dot(shadow, residual)
        direction = residual + rho / slope / omega * (direction - omega * image)
    return solution
