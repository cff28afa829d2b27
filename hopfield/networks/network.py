"""A network of agents who each choose +1 or -1. `weights[i][j]` is the weight that agent i puts on agent j."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hopfield.networks import matrices
from hopfield.networks.labelled import aligned
from hopfield.networks.large import array_on_grid, sparse_on_grid
from hopfield.networks.matrices import PLAIN_AGENTS, Matrix
from hopfield.networks.near_ties import MOST_AGENTS, nearly_tied
from hopfield.networks.numbers import Grid, as_numbers, in_units, on_grid
from hopfield.networks.objectives import Problem
from hopfield.networks.states import State, as_patterns, as_spins
from mads.common.documents.document import Table
from mads.common.errors import InputError
from mads.common.floats import Rounding
from mads.common.frozen import read_only
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

MAX_AGENTS = 10_000  # of a full matrix, which then takes up to 0.8 GB
MAX_SPARSE_AGENTS = 1_000_000
_SHOWN_AGENTS = 16
_DIAGONAL_NOTE = "The diagonal is ignored: an agent's weight on itself pays the same for both of its actions."


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Weights and fields, held in `stored_weights` and `fields_int` as whole multiples of `unit`.

    Build one with `from_weights`, `load` or a generator. Beyond 2000 agents, `stored_weights` is an array of narrow
    integers or a scipy.sparse array. `weights_int` is always a full int64 array.

    Agents act on these weights. After learning they are the perceived ones, and `original` is the network of true
    weights, which still decides every utility. `rounding` says what became of computed floats, and `problem` what the
    energy stands for, if the network was read as one. If the agents are an image's pixels, `shape` holds its rows
    and columns.
    """

    stored_weights: Matrix
    fields_int: np.ndarray
    unit: Fraction
    names: tuple[str, ...]
    patterns: np.ndarray
    title: str = ""
    original: Network | None = None
    made_by: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    rounding: Rounding = field(default_factory=Rounding)
    problem: Problem | None = None
    shape: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        # One form for equal networks, with the smallest integers.
        weights, fields = self.stored_weights, self.fields_int
        divisor = matrices.common_divisor(weights, fields)
        if divisor > 1:
            weights, fields = matrices.divided(weights, divisor), fields // divisor
        weights = matrices.compact(weights)
        object.__setattr__(self, "unit", self.unit * divisor or Fraction(1))
        object.__setattr__(self, "stored_weights", weights if matrices.is_sparse(weights) else read_only(weights))
        object.__setattr__(self, "fields_int", read_only(fields))
        read_only(self.patterns)

    @property
    def size(self) -> int:
        return len(self.fields_int)

    @property
    def named(self) -> bool:
        """Whether the agents have names other than their positions."""
        return self.names != tuple(map(str, range(self.size)))

    @cached_property
    def weights_int(self) -> np.ndarray:
        return read_only(self.full_matrix(np.int64))

    @property
    def weights(self) -> np.ndarray:
        return in_units(self.full_matrix(np.float64), self.unit)

    def full_matrix(self, kind: type[np.number]) -> np.ndarray:
        """The weights in units, as an array of this type that may be the stored one."""
        check_full(self)
        return matrices.as_array(self.stored_weights, kind)

    @property
    def fields(self) -> np.ndarray:
        return in_units(self.fields_int, self.unit)

    @cached_property
    def symmetric(self) -> bool:
        return matrices.are_equal(self.stored_weights, self.stored_weights.T)

    @cached_property
    def near_ties(self) -> tuple[str, ...] | None:
        """The agents whose choice in some state rests on uncertain digits. None if the network is too large to tell."""
        if not self.rounding.uncertainty:
            return ()
        if self.size > MOST_AGENTS:
            return None
        return tuple(self.names[k] for k in nearly_tied(self.weights_int, self.fields_int, self.rounding.uncertainty))

    @cached_property
    def stakes(self) -> np.ndarray:
        """For each agent, the summed size of its weights and its field, in units. No local field can be larger."""
        return read_only(matrices.absolute_row_sums(self.stored_weights) + np.abs(self.fields_int))

    @cached_property
    def _columns(self) -> np.ndarray:
        return self.weights_int.T.astype(matrices.exact_type(self.stakes.max()))

    @property
    def truth(self) -> Network:
        """The network that pays the agents: this one, or the one from which it was learned."""
        return self.original or self

    def energy(self, state: State) -> float:
        """-s'Ws/2 - h.s. Best responses are sure to lower it only where the weights are symmetric."""
        return float(self.energies(as_spins(state, self.size)))

    def objective(self, state: State) -> float:
        """A state's worth in the problem's own terms, such as the weight of its cut. Learning does not change it."""
        return float(self.objectives(as_spins(state, self.size)))

    def objectives(self, spins: np.ndarray) -> np.ndarray:
        """`objective` for spins [..., agent]."""
        truth = self.truth
        if truth.problem is None:
            raise InputError('This network was not read as a problem. Load it with as_="ising", "qubo" or "maxcut".')
        return truth.problem.objectives(truth.levels(spins), truth.unit / 2)

    def agent_utilities(self, state: State) -> np.ndarray:
        """Each agent's true payoff: abs(w) from each link that it satisfies, and abs(h) if it follows its field."""
        return self.payoffs(as_spins(state, self.size))

    def utility(self, state: State) -> float:
        """The sum of the agents' true payoffs."""
        return float(self.utilities(as_spins(state, self.size)))

    def is_nash(self, state: State) -> bool:
        """Whether no agent could raise its true payoff by switching alone."""
        return bool((self.truth.margins(as_spins(state, self.size)) >= 0).all())

    def margins(self, spins: np.ndarray) -> np.ndarray:
        """What each agent would lose by switching, in units, for spins [..., agent]. Zero is a tie."""
        if self.size <= PLAIN_AGENTS:
            pulls = (spins @ self._columns).astype(np.int64)
        else:
            pulls = matrices.weighted_sums(self.stored_weights, spins, matrices.exact_type(self.stakes.max()))
        return spins * (pulls + self.fields_int)

    def levels(self, spins: np.ndarray) -> np.ndarray:
        """Energies in half units: integers, which compare exactly."""
        return -self.margins(spins).sum(axis=-1) - spins @ self.fields_int

    def energies(self, spins: np.ndarray) -> np.ndarray:
        """`energy` for spins [..., agent]."""
        return in_units(self.levels(spins), self.unit / 2)

    def payoffs(self, spins: np.ndarray) -> np.ndarray:
        """`agent_utilities` for spins [..., agent]."""
        truth = self.truth
        return in_units(truth.stakes + truth.margins(spins), truth.unit / 2)

    def utilities(self, spins: np.ndarray) -> np.ndarray:
        """`utility` for spins [..., agent]."""
        return self.truth.utility_of_margins(self.truth.margins(spins).sum(axis=-1))

    def utility_of_margins(self, summed: np.ndarray) -> np.ndarray:
        """Total utility under these weights, from the sum of all agents' margins."""
        return in_units(self.stakes.sum() + summed, self.unit / 2)

    def symmetrised(self) -> Network:
        """The symmetric network with the same energies."""
        if self.symmetric:
            return self
        doubled = matrices.plus_transpose(self.stored_weights)
        return replace(self, stored_weights=doubled, fields_int=2 * self.fields_int, unit=self.unit / 2)

    def describe(self) -> str:
        parts = [counted(self.size, "agent"), "symmetric weights" if self.symmetric else "asymmetric weights"]
        if self.fields_int.any():
            parts.append("external fields")
        if self.original:
            parts.append("learned")
        return ", ".join(parts)

    def to_pandas(self) -> pd.DataFrame:
        """The weights, labelled with the agents' names."""
        import pandas as pd

        return pd.DataFrame(self.weights, self.names, self.names)

    def _repr_html_(self) -> str:
        from mads.common.documents.render.html import fragment

        names, corner = self.names[:_SHOWN_AGENTS], self.stored_weights[:_SHOWN_AGENTS, :_SHOWN_AGENTS]
        weights = in_units(matrices.as_array(corner, np.int64), self.unit)
        rows = [[name, *(f"{weight:.4g}" for weight in row)] for name, row in zip(names, weights, strict=True)]
        caption = f"{self.describe()}. A row holds the weights that its agent puts on the others."
        if len(names) < self.size:
            caption += f" The first {len(names)} agents."
        return fragment([Table(["", *names], rows, caption, "l" + "r" * len(names))])

    def __repr__(self) -> str:
        heading = f"Network {self.title}" if self.title else "Network"
        return f"<{heading}: {self.describe()}>"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Network)
            and (self.unit, self.names, self.original) == (other.unit, other.names, other.original)
            and (self.problem, self.shape) == (other.problem, other.shape)
            and np.array_equal(self.fields_int, other.fields_int)
            and np.array_equal(self.patterns, other.patterns)
            and matrices.are_equal(self.stored_weights, other.stored_weights)
        )

    def __hash__(self) -> int:
        return hash((self.unit, self.names, self.stakes.tobytes()))


def from_weights(
    weights: ArrayLike,
    fields: ArrayLike | Mapping[Any, Any] | None = None,
    *,
    names: Sequence[str] | None = None,
    patterns: Sequence[State] | np.ndarray = (),
    title: str = "",
) -> Network:
    """A network from a square matrix of floats, fractions or quoted numbers.

    The labels of a data frame, a series or a dictionary name the agents, and are matched with each other and with
    `names`. The diagonal is dropped: an agent's weight on itself pays the same for both of its actions.

    Args:
        weights: [agent, agent], as lists, a numpy or scipy.sparse array, or a data frame.
        fields: [agent], each agent's leaning towards +. By default 0.
        names: [agent]. By default the agents' positions, from 0.
        patterns: Stored states [pattern, agent], after which landscapes name their attractors.
        title: The network's name in tables and reports.

    >>> from_weights([[0, 1], [1, 0]]).energy("++")
    -1.0
    """
    matrix, leanings, labels = aligned(weights, fields, names)
    grid, fields_int, had_diagonal = _on_one_grid(matrix, leanings)
    network = from_grid(grid.multiples, fields_int, grid.unit, grid.rounding, labels)
    notes = (_DIAGONAL_NOTE, *network.notes) if had_diagonal else network.notes
    return replace(network, patterns=as_patterns(patterns, network.size), title=title, notes=notes)


def _on_one_grid(matrix: Any, fields: Any) -> tuple[Grid, np.ndarray, bool]:
    """The weights without their diagonal, the fields in the same unit, and whether the diagonal held anything."""
    is_numeric = hasattr(matrix, "dtype") and matrix.dtype.kind in "biuf"
    is_large = is_numeric and max(matrix.shape, default=0) > PLAIN_AGENTS
    if not is_large:
        matrix = as_numbers(matrix, "weights").copy()
    size = checked_size(matrix)
    vector = as_numbers(np.zeros(size) if fields is None else fields, "fields")
    if vector.shape != (size,):
        raise InputError(
            f"There are {size} agents but {vector.size} fields. Give a flat list, with one for each agent."
        )
    diagonal = float(np.abs(matrix.diagonal()).max())
    if is_large:
        large_on_grid = sparse_on_grid if matrices.is_sparse(matrix) else array_on_grid
        return *large_on_grid(matrix, vector), bool(diagonal)
    np.fill_diagonal(matrix, 0.0)
    grid = on_grid(matrix, vector, beside=diagonal)
    weights_int, fields_int = np.split(grid.multiples, [size**2])
    return grid._replace(multiples=weights_int.reshape(size, size)), fields_int, bool(diagonal)


def from_grid(
    weights_int: Matrix, fields_int: np.ndarray, unit: Fraction, rounding: Rounding, names: Sequence[str] | None
) -> Network:
    """From weights [agent, agent] and fields [agent] in whole multiples of `unit`, with notes on what they lose."""
    notes, size = [], len(fields_int)
    if weights_int.diagonal().any():
        notes.append(_DIAGONAL_NOTE)
        weights_int = matrices.without_diagonal(weights_int)
    # A float's last digit is not worth a note.
    if rounding.change > 1e-15 * float(unit) * max(matrices.largest_size(weights_int), np.abs(fields_int).max()):
        notes.append(f"Weights and fields are rounded by at most {rounding.change:.2g}; results hold for those values.")
    labels, no_patterns = checked_names(names, size), as_patterns((), size)
    return Network(weights_int, fields_int, unit, labels, no_patterns, notes=tuple(notes), rounding=rounding)


def check_size(size: int, sparse: bool = False) -> None:
    """A `sparse` network is one that is held as its links."""
    most = MAX_SPARSE_AGENTS if sparse else MAX_AGENTS
    if not (isinstance(size, Integral) and 1 <= size <= most):
        raise InputError(f"A network has 1 to {most:,} agents, not {size}. Choose a size in that range.")


def check_full(network: Network) -> None:
    """Refuse a sparse network whose full matrix would be too large."""
    if network.size > MAX_AGENTS:
        raise InputError(
            f"This needs the full matrix of weights, which stops at {MAX_AGENTS:,} agents, and this network has "
            f"{network.size:,}. Use solve or camps, which need only its links."
        )


def checked_size(matrix: Matrix) -> int:
    if 0 in matrix.shape:
        raise InputError("The weight matrix is empty. Give one row and one column for each agent.")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        found = "{} rows and {} columns".format(*matrix.shape) if matrix.ndim == 2 else f"shape {matrix.shape}"
        raise InputError(
            f"The weight matrix is not square: it has {found}. Give one row and one column for each agent."
        )
    check_size(matrix.shape[0], matrices.is_sparse(matrix))
    return matrix.shape[0]


def checked_names(names: Sequence[str] | None, size: int) -> tuple[str, ...]:
    checked = tuple(map(str, range(size) if names is None else names))
    if len(checked) != size:
        raise InputError(f"There are {size} agents but {len(checked)} names. Give one name for each agent.")
    name, count = Counter(checked).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} agents are named {name!r}. Give each a name of its own.")
    return checked
