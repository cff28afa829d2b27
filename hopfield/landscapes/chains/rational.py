"""Basins as exact fractions, for tiny networks."""

from fractions import Fraction
from itertools import groupby, pairwise

import flint

from hopfield.landscapes.chains.absorption import Absorption
from hopfield.updates.moves import Moves
from mads.common.errors import InputError
from mads.common.runtime import progress

MAX_AGENTS = 14
MAX_LOOP = 1024  # states in one component, whose dense rational system takes the cube of that to solve


def exact_basins(chain: Absorption, start: int | None) -> list[Fraction]:
    """Push probability through the components in order, solving a linear system for each one that has loops."""
    mass = [flint.fmpq(1, chain.states) if start is None else flint.fmpq(int(s == start)) for s in range(chain.states)]
    groups = [list(group) for _, group in groupby(chain.transient.tolist(), key=chain.labels.__getitem__)]
    largest = max(map(len, groups), default=0)
    if largest > MAX_LOOP:
        raise InputError(
            f"Moves loop among {largest} states, and exact fractions stop at {MAX_LOOP}. Leave out --fractions."
        )
    with progress.task("Exact fractions", len(groups)) as advance:
        for group in groups:
            rows = [_row(chain.moves, state) for state in group]
            for visits, row in zip(_visits(group, rows, mass), rows, strict=True):
                for target, probability in row.items():
                    mass[target] += visits * probability
            advance(1)
    basins = [sum(mass[state] for state in chain.members[a:b]) for a, b in pairwise(chain.offsets)]
    return [Fraction(int(basin.p), int(basin.q)) for basin in map(flint.fmpq, basins)]


def _row(moves: Moves, state: int) -> dict[int, flint.fmpq]:
    span = slice(moves.starts[state], moves.starts[state + 1])
    odds = [flint.fmpq(1, 2**halved) for halved in moves.halvings[span].tolist()]
    total = sum(odds)
    return {target: share / total for target, share in zip(moves.targets[span].tolist(), odds, strict=True)}


def _visits(group: list[int], rows: list[dict[int, flint.fmpq]], mass: list[flint.fmpq]) -> list[flint.fmpq]:
    """The expected number of visits to each state of a component, given the probability that enters it."""
    place = {state: k for k, state in enumerate(group)}
    system = flint.fmpq_mat(len(group), len(group))
    for k, row in enumerate(rows):
        system[k, k] += 1
        for target in row.keys() & place.keys():
            system[place[target], k] -= row[target]
    return list(system.solve(flint.fmpq_mat(len(group), 1, [mass[state] for state in group])).entries())
