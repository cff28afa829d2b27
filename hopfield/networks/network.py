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

from hopfield.networks.labelled import aligned
from hopfield.networks.near_ties import MOST_AGENTS, nearly_tied
from hopfield.networks.numbers import as_numbers, in_units, on_grid
from hopfield.networks.objectives import Problem
from hopfield.networks.states import State, as_patterns, as_spins
from mads.common.documents.document import Table
from mads.common.errors import InputError
from mads.common.floats import Rounding
from mads.common.frozen import read_only
from mads.common.wording import counted

if TYPE_CHECKING:
    import pandas as pd

MAX_AGENTS = 2000
_SHOWN_AGENTS = 16


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Weights and fields, held in `weights_int` and `fields_int` as whole multiples of `unit`.

    Build one with `from_weights`, `load` or a generator.

    Agents act on these weights. After learning they are the perceived ones, and `original` is the network of true
    weights, which still decides every utility. `rounding` says what became of computed floats, and `problem` what the
    energy stands for, if the network was read as one.
    """

    weights_int: np.ndarray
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

    def __post_init__(self) -> None:
        # One form for equal networks, with the smallest integers.
        common = int(np.gcd(np.gcd.reduce(self.weights_int, axis=None), np.gcd.reduce(self.fields_int)))
        object.__setattr__(self, "unit", self.unit * common or Fraction(1))
        object.__setattr__(self, "weights_int", np.ascontiguousarray(self.weights_int // max(common, 1)))
        object.__setattr__(self, "fields_int", self.fields_int // max(common, 1))
        for array in (self.weights_int, self.fields_int, self.patterns):
            read_only(array)

    @property
    def size(self) -> int:
        return len(self.fields_int)

    @property
    def named(self) -> bool:
        """Whether the agents have names other than their positions."""
        return self.names != tuple(map(str, range(self.size)))

    @property
    def weights(self) -> np.ndarray:
        return in_units(self.weights_int, self.unit)

    @property
    def fields(self) -> np.ndarray:
        return in_units(self.fields_int, self.unit)

    @cached_property
    def symmetric(self) -> bool:
        return bool((self.weights_int == self.weights_int.T).all())

    @cached_property
    def near_ties(self) -> tuple[str, ...] | None:
        """The agents whose choice in some state rests on uncertain digits. None if the network is too large to tell."""
        if self.rounding.uncertainty and self.size > MOST_AGENTS:
            return None
        return tuple(self.names[k] for k in nearly_tied(self.weights_int, self.fields_int, self.rounding.uncertainty))

    @cached_property
    def _columns(self) -> np.ndarray:
        # Floats multiply many times as fast, and are exact while every sum stays below 2^53.
        return self.weights_int.T.astype(float if np.abs(self.weights_int).sum(axis=1).max() < 2**53 else np.int64)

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
        return spins * ((spins @ self._columns).astype(np.int64) + self.fields_int)

    def levels(self, spins: np.ndarray) -> np.ndarray:
        """Energies in half units: integers, which compare exactly."""
        return -self.margins(spins).sum(axis=-1) - spins @ self.fields_int

    def energies(self, spins: np.ndarray) -> np.ndarray:
        """`energy` for spins [..., agent]."""
        return in_units(self.levels(spins), self.unit / 2)

    def payoffs(self, spins: np.ndarray) -> np.ndarray:
        """`agent_utilities` for spins [..., agent]."""
        truth = self.truth
        stakes = np.abs(truth.weights_int).sum(axis=1) + np.abs(truth.fields_int)
        return in_units(stakes + truth.margins(spins), truth.unit / 2)

    def utilities(self, spins: np.ndarray) -> np.ndarray:
        """`utility` for spins [..., agent]."""
        return self.truth.utility_of_margins(self.truth.margins(spins).sum(axis=-1))

    def utility_of_margins(self, summed: np.ndarray) -> np.ndarray:
        """Total utility under these weights, from the sum of all agents' margins."""
        return in_units(np.abs(self.weights_int).sum() + np.abs(self.fields_int).sum() + summed, self.unit / 2)

    def symmetrised(self) -> Network:
        """The symmetric network with the same energies."""
        if self.symmetric:
            return self
        return replace(
            self, weights_int=self.weights_int + self.weights_int.T, fields_int=2 * self.fields_int, unit=self.unit / 2
        )

    def describe(self) -> str:
        parts = [counted(self.size, "agent"), f"{'' if self.symmetric else 'a'}symmetric weights"]
        return ", ".join(parts + ["external fields"] * bool(self.fields_int.any()) + ["learned"] * bool(self.original))

    def to_pandas(self) -> pd.DataFrame:
        """The weights, labelled with the agents' names."""
        import pandas as pd

        return pd.DataFrame(self.weights, self.names, self.names)

    def _repr_html_(self) -> str:
        from mads.common.documents.render.html import fragment

        names, weights = self.names[:_SHOWN_AGENTS], self.weights[:_SHOWN_AGENTS, :_SHOWN_AGENTS]
        rows = [[name, *(f"{weight:.4g}" for weight in row)] for name, row in zip(names, weights, strict=True)]
        caption = f"{self.describe()}. A row holds the weights that its agent puts on the others."
        caption += f" The first {len(names)} agents." * (len(names) < self.size)
        return fragment([Table(["", *names], rows, caption, "l" + "r" * len(names))])

    def __repr__(self) -> str:
        return f"<Network{self.title and ' '}{self.title}: {self.describe()}>"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Network)
            and (self.unit, self.names, self.original) == (other.unit, other.names, other.original)
            and self.problem == other.problem
            and all(
                np.array_equal(getattr(self, a), getattr(other, a)) for a in ("weights_int", "fields_int", "patterns")
            )
        )

    def __hash__(self) -> int:
        return hash((self.unit, self.names, self.weights_int.tobytes()))


def from_weights(
    weights: Any,
    fields: Any = None,
    *,
    names: Sequence[str] | None = None,
    patterns: Sequence[State] | np.ndarray = (),
    title: str = "",
) -> Network:
    """A network from a square matrix of floats, fractions or quoted numbers.

    `weights` is [agent, agent] and `fields` [agent]. The labels of a data frame, a series or a dictionary name the
    agents, and are matched with each other and with `names`. `patterns` are stored states, [pattern, agent].

    The diagonal is dropped: an agent's weight on itself pays the same for both of its actions.

    >>> from_weights([[0, 1], [1, 0]]).energy("++")
    -1.0
    """
    weights, fields, names = aligned(weights, fields, names)
    matrix = as_numbers(weights, "weights").copy()
    size = checked_size(matrix)
    vector = as_numbers(np.zeros(size) if fields is None else fields, "fields")
    if vector.shape != (size,):
        raise InputError(
            f"There are {size} agents but {vector.size} fields. Give a flat list, with one for each agent."
        )
    diagonal = float(np.abs(matrix.diagonal()).max())
    np.fill_diagonal(matrix, 0.0)
    multiples, unit, rounding = on_grid(matrix, vector, beside=diagonal)
    weights_int = multiples[:-size].reshape(size, size)
    np.fill_diagonal(weights_int, bool(diagonal))  # for its note
    network = from_grid(weights_int, multiples[-size:], unit, rounding, names)
    return replace(network, patterns=as_patterns(patterns, size), title=title)


def from_grid(
    weights_int: np.ndarray, fields_int: np.ndarray, unit: Fraction, rounding: Rounding, names: Sequence[str] | None
) -> Network:
    """From weights [agent, agent] and fields [agent] in whole multiples of `unit`, with notes on what they lose."""
    notes, size = [], len(fields_int)
    if weights_int.diagonal().any():
        notes.append("The diagonal is ignored: an agent's weight on itself pays the same for both of its actions.")
        weights_int = weights_int - np.diag(weights_int.diagonal())
    # A float's last digit is not worth a note.
    if rounding.change > 1e-15 * float(unit) * max(np.abs(weights_int).max(), np.abs(fields_int).max()):
        notes.append(f"Weights and fields are rounded by at most {rounding.change:.2g}; results hold for those values.")
    labels, no_patterns = checked_names(names, size), as_patterns((), size)
    return Network(weights_int, fields_int, unit, labels, no_patterns, notes=tuple(notes), rounding=rounding)


def check_size(size: int) -> None:
    if not (isinstance(size, Integral) and 1 <= size <= MAX_AGENTS):
        raise InputError(f"A network has 1 to {MAX_AGENTS} agents, not {size}. Choose a size in that range.")


def checked_size(matrix: np.ndarray) -> int:
    if matrix.size == 0:
        raise InputError("The weight matrix is empty. Give one row and one column for each agent.")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        found = "{} rows and {} columns".format(*matrix.shape) if matrix.ndim == 2 else f"shape {matrix.shape}"
        raise InputError(
            f"The weight matrix is not square: it has {found}. Give one row and one column for each agent."
        )
    check_size(len(matrix))
    return len(matrix)


def checked_names(names: Sequence[str] | None, size: int) -> tuple[str, ...]:
    checked = tuple(map(str, range(size) if names is None else names))
    if len(checked) != size:
        raise InputError(f"There are {size} agents but {len(checked)} names. Give one name for each agent.")
    name, count = Counter(checked).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} agents are named {name!r}. Give each a name of its own.")
    return checked
