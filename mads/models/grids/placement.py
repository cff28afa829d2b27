"""Placing each agent's grid where its mass is, and measuring what a finer one would change."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mads.common.errors import InputError
from mads.models.game.game import Floats
from mads.models.grids.grid import Grid
from mads.models.grids.profiles import CELL_ORDER, LogDensities, Profile, fitted_grid
from mads.models.grids.responses import Payoffs, Profiles

TOLERANCE = 1e-8  # on a density's mass, and on its moments in units of its spread
ENOUGH = 1e-7  # the same when a grid is tried, as the errors of its panels add up
USUAL_NODES = 256  # beyond this, only a sharp density earns a grid more nodes
_MOST_BREADTH = 100  # spreads; a grid needs about two nodes for each
_MOST_CASES = 128
_LOOSER = (1e-6, 1e-4, 1e-2)  # where no grid within the limit reaches the tolerance
_AT_A_RIDGE = 1e-4  # a kink that moves with the opponent's action allows only the accuracy h^2
_MOST_HIDDEN = 1.0  # e-folds by which a density may rise between its samples; more could hide a peak
_STARTS, _FIRST_ROUNDS, _DAMPED_ROUNDS = 7, 3, 100
_FLATTEST = 30.0  # e-folds that any density is taken to span, so that a flat one still shows an error in its rewards
_AT_REST = 0.01  # the move of a mean in one round, in units of the spread


@dataclass(frozen=True, eq=False)
class Placement:
    """The grids, with the densities that they were fitted to.

    A placement that `is_held` stays when parameters change. `ranges` are those of the parameters that it was made for,
    and `error` is what it misses somewhere in them.
    """

    grids: Mapping[str, Grid]
    fitted_to: Profiles | None = None
    is_held: bool = False
    ranges: tuple[tuple[str, float, float], ...] = ()
    error: float = 0.0


class Comparison(NamedTuple):
    """What a finer grid of `nodes` nodes changes, and the densities as they are there."""

    error: float
    nodes: int
    profiles: Profiles


def placed(payoffs: Payoffs) -> Placement:
    """For one value of each parameter."""
    return fitted([_trial(payoffs)], [payoffs])


def placed_over(cases: Callable[[Floats], list[Payoffs]], dimension: int) -> Placement | None:
    """For a box of parameters. `cases` gives the payoffs at points [point, parameter] of the unit cube.

    The grids are fitted at the centres of the box's faces and at two corners, and then tried at fresh points, which
    join the others until the grids pass. So the work does not grow with the number of corners.
    """
    axes = np.eye(dimension) / 2
    points = np.unique(np.vstack([0.5 + axes, 0.5 - axes, np.outer([0, 0.5, 1], np.ones(dimension))]), axis=0)
    known, generator = _tried(cases(points)), np.random.default_rng(0)
    if not known:
        return None
    while True:
        found = fitted([profiles for _, profiles in known], [payoffs for payoffs, _ in known])
        count = min(len(known), _MOST_CASES // 2)
        strata = generator.permuted(np.tile(np.arange(count), (dimension, 1)), axis=1).T  # a Latin hypercube
        fresh = _tried(cases((strata + generator.random(strata.shape)) / count))
        error = max((_missed(payoffs, found.grids, profiles) for payoffs, profiles in fresh), default=0.0)
        is_full = any(len(grid) > 0.9 * known[0][0].most_nodes(name) for name, grid in found.grids.items())
        is_at_best = error <= (_AT_A_RIDGE if known[0][0].has_ridge else ENOUGH)
        if is_at_best or is_full or len(known) >= _MOST_CASES:
            return replace(found, error=error)
        known += fresh


def fitted(profiles: Sequence[Profiles], cases: Sequence[Payoffs]) -> Placement:
    """The best grids within the limits for these densities, split at the kinks that all the `cases` have."""
    densities = joined(profiles)
    for tolerance in (TOLERANCE, *_LOOSER):
        grids = _fitted(densities, cases, tolerance)
        if grids:
            return Placement(grids, densities)
    payoffs = cases[0]
    return Placement({name: payoffs.plain_grid(name, payoffs.most_nodes(name)) for name in densities}, densities)


def improved(placement: Placement, profiles: Sequence[Profiles], cases: Sequence[Payoffs]) -> Placement | None:
    """Grids that also hold these densities or, if the present ones do, twice the nodes. None if neither is in reach."""
    trial = [placement.fitted_to] if placement.fitted_to else []
    refitted = fitted([*trial, *profiles], cases)
    if refitted.grids != placement.grids and any(
        _missed(cases[0], placement.grids, each) > ENOUGH for each in profiles
    ):
        return replace(placement, grids=refitted.grids)
    grids = {
        name: grid.with_nodes(min(2 * len(grid), USUAL_NODES)) if len(grid) < USUAL_NODES else grid
        for name, grid in placement.grids.items()
    }
    return None if grids == placement.grids else replace(placement, grids=grids)


def joined(profiles: Sequence[Profiles]) -> Profiles:
    return {name: Profile.joined([each[name] for each in profiles]) for name in profiles[0]}


def _trial(payoffs: Payoffs) -> Profiles:
    """The starts, and a few rounds of logit responses to bumps that are spread over the actions.

    Where the responses are so sharp that no grid could hold them all, it is only where they lead.
    """
    rounds = [{name: payoffs.profile(name, _bumps(payoffs.plain_grid(name, 1))) for name in payoffs.names}]
    for _ in range(_FIRST_ROUNDS):
        rounds.append(payoffs.responses(rounds[-1]))
    passed = joined(rounds[1:])
    if any(profile.breadth > _MOST_BREADTH for profile in passed.values()):
        passed = _settled(payoffs, rounds[-1])
    return joined([passed, payoffs.starts()])


def _settled(payoffs: Payoffs, profiles: Profiles) -> Profiles:
    """Where damped logit responses lead."""
    for _ in range(_DAMPED_ROUNDS):
        before, profiles = profiles, payoffs.responses(profiles, inertia=0.5)
        moves = (np.abs(now.means - before[name].means) / now.spreads for name, now in profiles.items())
        if max(move.max() for move in moves) < _AT_REST:
            break
    return profiles


def compared(payoffs: Payoffs, grids: Mapping[str, Grid], logs: Mapping[str, Floats]) -> Comparison:
    """States, as log x [state, node] by agent, against the same states on finer grids.

    This is the residual of Nystrom's method. Each log density is interpolated, and corrected by what its rewards
    between the nodes differ from their interpolation. The error is the largest change in a density's mass or moments.
    """
    densities = {name: grid.log_density(logs[name]) for name, grid in grids.items()}
    interpolated = {
        name: payoffs.profile(name, partial(grid.interpolate, densities[name]), _finer_cuts(grid))
        for name, grid in grids.items()
    }
    on_grid = {name: (grid.nodes, np.exp(logs[name])) for name, grid in grids.items()}
    on_finer = {name: (profile.grid.nodes, profile.probabilities) for name, profile in interpolated.items()}

    def corrected(name: str) -> Profile:
        grid, fine = grids[name], interpolated[name].grid
        rewards = payoffs.rewards(name, on_grid, grid.nodes)
        # Away from rest a density may be far flatter than its rewards, and it then heeds their errors as little.
        spans = np.ptp(payoffs.rewards(name, on_finer, fine.nodes), axis=1)
        flatness = spans / np.maximum(np.ptp(densities[name], axis=1), _FLATTEST)
        temperatures = np.maximum(payoffs.temperatures[name], flatness).clip(1e-300)[:, None]

        def log_densities(actions: Floats) -> Floats:
            errors = payoffs.rewards(name, on_finer, actions) - grid.interpolate(rewards, actions)
            return grid.interpolate(densities[name], actions) + errors / temperatures

        return payoffs.profile(name, log_densities, fine.edges)

    profiles = {name: corrected(name) for name in grids}
    error = _error(payoffs, profiles, grids, densities)
    return Comparison(error, max(len(profile.grid) for profile in profiles.values()), profiles)


def _tried(cases: list[Payoffs]) -> list[tuple[Payoffs, Profiles]]:
    """Each case with the densities to hold for it. One in which a payoff has no value is left out."""
    found = []
    for payoffs in cases:
        with suppress(InputError):
            found.append((payoffs, _trial(payoffs)))
    return found


def _missed(payoffs: Payoffs, grids: Mapping[str, Grid], profiles: Profiles) -> float:
    """The error with which the grids hold these densities."""
    return _error(payoffs, profiles, grids, {name: profiles[name].at(grid.nodes) for name, grid in grids.items()})


def _error(payoffs: Payoffs, profiles: Profiles, grids: Mapping[str, Grid], densities: Mapping[str, Floats]) -> float:
    error = np.max([_difference(profiles[name], grid, densities[name]) for name, grid in grids.items()])
    return float(error) if error < 1 and payoffs.hidden <= _MOST_HIDDEN else np.inf


def _difference(profile: Profile, grid: Grid, log_densities: Floats) -> float:
    """Between a profile and the densities on a grid: in their moments, and in total variation once interpolated."""
    fine, x = profile.grid, grid.probabilities(log_densities)
    in_moments = profile.moments(grid.nodes, x) - profile.moments(fine.nodes, profile.probabilities)
    shifted = log_densities - log_densities.max(axis=1, keepdims=True)
    normalised = shifted - np.log(np.exp(shifted) @ grid.weights)[:, None]
    masses = np.exp(np.minimum(grid.interpolate(normalised, fine.nodes), 300)) * fine.weights
    return float(np.maximum(np.abs(in_moments).max(), np.abs(masses - profile.probabilities).sum(axis=1).max()))


def _fitted(profiles: Profiles, cases: Sequence[Payoffs], tolerance: float) -> dict[str, Grid] | None:
    payoffs, grids = cases[0], {}
    for name, profile in profiles.items():
        kinks = frozenset.intersection(*(case.kinks(name) for case in cases))
        wanted = max(tolerance, _AT_A_RIDGE) if payoffs.has_ridge else tolerance
        grid = fitted_grid(profile, kinks, wanted, payoffs.most_nodes(name))
        if grid is None:
            return None
        grids[name] = grid.with_nodes(USUAL_NODES) if payoffs.has_ridge and len(grid) < USUAL_NODES else grid
    return grids


def _finer_cuts(grid: Grid) -> list[float]:
    """Each panel halved until its cells have half as many nodes again."""
    cuts = []
    for low, high, order in zip(grid.edges, grid.edges[1:], grid.orders, strict=False):
        edges = np.array([low, high])
        while (len(edges) - 1) * CELL_ORDER < 1.5 * order:
            edges = np.union1d(edges, (edges[:-1] + edges[1:]) / 2)
        cuts += edges.tolist()
    return cuts


def _bumps(grid: Grid) -> LogDensities:
    centres = np.linspace(-0.45, 0.45, _STARTS)[:, None]

    def log_densities(actions: Floats) -> Floats:
        offsets = (actions - np.mean(grid.ends)) / np.ptp(grid.ends) - centres
        return 2 * np.cos(2 * np.pi * offsets) if grid.is_circle else -30 * offsets**2

    return log_densities
