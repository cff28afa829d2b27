"""Two conditions under which a game with alpha > 0 has one fixed point, at any size. L is beta/alpha.

Contraction: if an opponent moves by d in total variation, the logit response moves by at most d L s/4, where s is the
table's largest difference of differences. With a spectral radius below 1, the fixed point attracts flow and map alike.

Monotonicity: on the tangent space the Hessian of x log x is at least 2. So if, for some positive weights p,
sum_s p_s (2 |v_s|^2 / L_s - v_s . (G v)_s) is positive definite, with G the gradient of the rewards, two fixed points
cannot differ, and the flow has a Lyapunov function at the one. Tasks only add to this sum when p = 1 and kappa >= -1,
because their rewards are then the gradient of a concave potential.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import breadth_first_order

from mads.analysis.equilibria.structure.logit_form import LogitForm
from mads.common.runtime.budget import Budget
from mads.models.game.game import Floats
from mads.numeric.intervals.definite import is_positive_definite
from mads.numeric.intervals.matrices import Enclosed
from mads.numeric.intervals.rounding import EPSILON, PADDING, TINY
from mads.numeric.intervals.tables.equations import nearest_floats

_POWER_STEPS = 100
_MAX_ENTRIES = 3_000_000  # of the sparse matrix whose Cholesky factor is checked


class Couplings:
    """How the tables of a game tie its agents together. Formulas are left out."""

    def __init__(self, game: LogitForm, budget: Budget) -> None:
        self.game, self.budget = game, budget
        alpha, beta = (nearest_floats(np.array(rates, dtype=object)) for rates in (game.alpha, game.beta))
        self.responds = np.array([rate != 0 for rate in game.beta])
        self.gains = (beta + TINY * 1e-20) / alpha * PADDING  # at least L
        tables, axes = {}, defaultdict(list)
        for term in game.terms:
            if term.against and self.responds[term.agent]:
                tables[id(term.table)] = term.table
                axes[id(term.table)].append((term.agent, *term.against))
        self.groups = []
        for key, table in tables.items():
            budget.check()
            self.groups.append((nearest_floats(table), np.array(axes[key])))
        numbers = (alpha, self.gains, *(table for table, _ in self.groups))
        self.is_usable = (alpha > TINY).all() and all(np.isfinite(part).all() for part in numbers)

    def contraction_scales(self) -> Floats | None:
        """For each agent a unit of distance in which responses contract, if there are such units.

        The power method seeks a vector that the matrix shrinks, which bounds its spectral radius (Collatz-Wielandt).
        """
        influence = diags_array(self.gains / 4) @ self._spreads()
        vector = np.ones(len(self.gains))
        for _ in range(_POWER_STEPS):
            self.budget.check()
            image = influence @ vector
            if (image * PADDING < vector).all():
                return vector
            if (image >= vector).all():
                break
            vector = (vector + image) / (vector + image).max() + 1e-9
        return None

    def monotone_weights(self, equal_weights: bool) -> Floats | None:
        """The weights p, if some were found."""
        entries = sum(table.size * len(agents) for table, agents in self.groups)
        if any(table.ndim > 2 for table, _ in self.groups) or entries > _MAX_ENTRIES:
            return None
        gradient, sizes = self._centred_gradient(), self.game.sizes
        for weights in [np.ones(len(sizes))] if equal_weights else self._weights():
            self.budget.check()
            weighted = Enclosed.exactly(diags_array(np.repeat(weights, sizes), format="csr")) @ gradient
            entropy = Enclosed.rounded(diags_array(np.repeat(4 * weights / self.gains, sizes), format="csr"))
            if is_positive_definite(entropy - weighted - weighted.T):
                return weights
        return None

    def _spreads(self) -> csr_array:
        """[agent, opponent]: at least the sum of the tables' largest differences of differences."""
        parts = [(np.zeros(0), np.zeros(0, int), np.zeros(0, int))]
        for table, agents in self.groups:
            for axis in range(1, table.ndim):
                spread = 8 * EPSILON * np.abs(table).max() + TINY
                spread += max(self._spread_from(row, table, axis) for row in table)
                parts.append((np.full(len(agents), spread), agents[:, 0], agents[:, axis]))
        values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
        return csr_array((values, (rows, columns)), shape=(len(self.gains),) * 2)

    def _spread_from(self, row: Floats, table: Floats, axis: int) -> float:
        self.budget.check()
        return float(np.ptp(table - row, axis=axis).max())

    def _centred_gradient(self) -> Enclosed:
        """G with each table's row and column means taken off, which leaves what acts on the tangent space."""
        offsets = np.array(self.game.offsets)
        parts: list[tuple[np.ndarray, ...]] = [(np.zeros(0), np.zeros(0), np.zeros(0, int), np.zeros(0, int))]
        additions = sum(len(agents) for _, agents in self.groups)
        repeats = additions - len({tuple(pair) for _, agents in self.groups for pair in agents.tolist()})
        for table, agents in self.groups:
            centred = table - table.mean(axis=0)
            centred -= centred.mean(axis=1, keepdims=True)
            error = 4 * (sum(table.shape) + repeats + 8) * EPSILON * np.abs(table).max() + TINY
            first, second = offsets[agents[self.responds[agents[:, 1]]]].T[:, :, None, None]
            rows, columns = np.indices(table.shape)
            parts.append(tuple(map(np.ravel, np.broadcast_arrays(centred, error, first + rows, second + columns))))
        middle, radius, *places = map(np.concatenate, zip(*parts, strict=True))
        shape = (self.game.size, self.game.size)
        return Enclosed(csr_array((middle, tuple(places)), shape), csr_array((radius, tuple(places)), shape))

    def _weights(self) -> Iterator[Floats]:
        """For a potential or zero-sum game; for weak coupling; and for a zero-sum game in different units."""
        yield np.ones(len(self.gains))
        if np.ptp(self.gains[self.responds]) > 0:
            yield np.where(self.responds, self.gains, 1)
        spreads = self._spreads()
        order, parents = breadth_first_order(spreads.minimum(spreads.T), 0, directed=False)
        logs, children = np.zeros(len(self.gains)), order[1:]
        if len(children):
            steps = np.log(spreads[parents[children], children]) - np.log(spreads[children, parents[children]])
            for child, step in zip(children.tolist(), steps.tolist(), strict=True):
                logs[child] = logs[parents[child]] + step
        if 1e-6 < np.ptp(logs) < 100:
            yield np.exp(logs)
