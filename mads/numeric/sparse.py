"""Rewards and their gradients by array operations: nothing to compile, and nothing dense unless it is asked for."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mads.models.game import Face, Floats, Game
from mads.numeric.ridges import Ridges
from mads.numeric.system import System

_ALMOST_ABSENT = 1e-300


class _Stack(NamedTuple):
    """The tables of one shape. For each axis, `indices` [table, action] places the actions in the state."""

    tables: Floats
    indices: list[NDArray[np.intp]]

    def contracted(self, x: Floats, kept: list[int]) -> Floats:
        """[state, entry]: the tables averaged over all axes but those kept."""
        state, table = len(self.indices), len(self.indices) + 1
        operands: list = [np.ones(len(x)), [state], self.tables, [table, *range(state)]]
        for axis, indices in enumerate(self.indices):
            if axis not in kept:
                operands += [x[:, indices], [state, table, axis]]
        return np.einsum(*operands, [state, table, *kept]).reshape(len(x), -1)


class Gradient(NamedTuple):
    """dR/dx = sparse + left @ right. The product is kept apart because it may be dense."""

    sparse: csr_array
    left: csr_array
    right: csr_array


class Rewards:
    """The rewards of a system, up to a constant for each agent. States are probabilities [state, N]."""

    def __init__(self, system: System) -> None:
        self.system, self.size = system, system.game.size
        self.ridges = Ridges(system.game) if system.game.formulas else None
        groups = defaultdict(list)
        for term, table in zip(system.game.terms, system.tables, strict=True):
            groups[table.shape].append((table, (term.agent, *term.against)))
        self._stacks = []
        for shape, members in groups.items():
            tables, agents = map(np.array, zip(*members, strict=True))
            indices = [system.offsets[agents[:, [axis]]] + np.arange(size) for axis, size in enumerate(shape)]
            self._stacks.append(_Stack(tables, indices))

    def on(self, face: Face) -> "FaceSystem":
        return FaceSystem(self, face)

    def values(self, x: Floats) -> Floats:
        rewards = np.zeros(x.shape)
        for stack in self._stacks:
            np.add.at(rewards.T, stack.indices[0].ravel(), stack.contracted(x, [0]).T)
        if self.ridges:
            values = self.ridges.values(x)
            if np.isnan(values).any():  # such as x log x on a face, which has a limit
                values = np.where(np.isnan(values), self.ridges.values(np.maximum(x, _ALMOST_ABSENT)), values)
            rewards += values
        return rewards

    def dense_gradients(self, x: Floats) -> Floats:
        """[state, N, N]."""
        gradients = np.zeros((len(x), self.size, self.size))
        np.add.at(gradients.transpose(1, 2, 0), self._places, self._table_slopes(x).T)
        if self.ridges:
            left, right = self._dense_factors
            gradients += (left * self.ridges.slopes(x)[:, None, :]) @ right
        return gradients

    def gradient(self, x: Floats) -> Gradient:
        """At one state [N]."""
        sparse = csr_array((self._table_slopes(x[None])[0], self._places), shape=(self.size, self.size))
        if not self.ridges:
            return Gradient(sparse, csr_array((self.size, 0)), csr_array((0, self.size)))
        left, right = self.ridges.factors
        return Gradient(sparse, csr_array(left * self.ridges.slopes(x[None])), right)

    def _table_slopes(self, x: Floats) -> Floats:
        parts = (stack.contracted(x, [0, axis]) for stack in self._stacks for axis in range(1, len(stack.indices)))
        return np.hstack([x[:, :0], *parts])

    @cached_property
    def _places(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The row and the column of each of the tables' slopes."""
        pairs = (
            np.reshape(np.broadcast_arrays(stack.indices[0][:, :, None], columns[:, None, :]), (2, -1))
            for stack in self._stacks
            for columns in stack.indices[1:]
        )
        rows, columns = np.hstack([np.empty((2, 0), dtype=np.intp), *pairs])
        return rows, columns

    @cached_property
    def _dense_factors(self) -> list[Floats]:
        assert self.ridges
        return [factor.toarray() for factor in self.ridges.factors]


class FaceSystem(System):
    """The system on a face, evaluated through the whole game's rewards, so that a new face costs nothing to set up."""

    def __init__(self, rewards: Rewards, face: Face) -> None:
        whole = rewards.system.game
        super().__init__(Game(tuple(map(len, face)), whole.alpha, whole.beta, (), discrete=whole.discrete))
        self.rewards, self.indices = rewards, np.array(whole.indices(face))

    @cached_property
    def reward_scale(self) -> Floats:
        if not self.rewards.ridges:
            return self.rewards.system.reward_scale
        samples = np.random.default_rng(0).normal(scale=2, size=(16, self.game.size))
        sizes = np.nan_to_num(np.abs(self._rewards(samples)), posinf=0).max(axis=0)
        return 2 * np.maximum.reduceat(sizes, self.offsets[:-1])

    def field(self, u: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return -self.beta[self.owner] * self.centred(self._rewards(u)) - self.alpha[self.owner] * u

    def jacobian(self, u: Floats) -> Floats:
        x = self._embedded(u)
        gradients = self.rewards.dense_gradients(x)[:, self.indices[:, None], self.indices]
        x = x[:, None, self.indices]
        response = self.centred((x * (gradients - self.totals(gradients * x))).swapaxes(1, 2)).swapaxes(1, 2)
        jacobians = self.beta[self.owner, None] * response - np.diag(self.alpha[self.owner])
        return jacobians.reshape(*u.shape, self.game.size)

    def tangent_product(self, u: Floats) -> tuple[NDArray[np.intp], Callable[[Floats], Floats]]:
        """The actions that index `tangent_jacobian`, and the product of that matrix with a vector, never dense."""
        whole = self._embedded(u)[0]
        x, gradient = whole[self.indices], self.rewards.gradient(whole)
        leaders = self.leaders(u)[self.owner]
        rest = np.flatnonzero(leaders != np.arange(len(u)))
        alpha, beta = self.alpha[self.owner[rest]], self.beta[self.owner[rest]]
        own, leading = self.indices[rest], self.indices[leaders[rest]]

        def product(vector: Floats) -> Floats:
            change, moved = np.zeros(len(u)), np.zeros(len(whole))
            change[rest] = vector
            moved[self.indices] = x * (change - self.totals(x * change))
            rewards = gradient.sparse @ moved + gradient.left @ (gradient.right @ moved)
            return beta * (rewards[own] - rewards[leading]) - alpha * vector

        return rest, product

    def _rewards(self, u: Floats) -> Floats:
        return self.rewards.values(self._embedded(u))[:, self.indices].reshape(u.shape) if u.size else u

    def _embedded(self, u: Floats) -> Floats:
        states = u.reshape(-1, self.game.size)
        x = np.zeros((len(states), self.rewards.size))
        x[:, self.indices] = np.exp(self.log_state(states))
        return x
