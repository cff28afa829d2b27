"""All strict ordinal 2 x 2 games, classified by their fixed points and bifurcations as L = beta/alpha grows.

Each agent ranks the four outcomes 1 to 4, and the ranks are its payoffs. Naming the actions so that each agent gets
its 4 against the other's first action leaves 12 tables for each, and so 144 games.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise, permutations, product
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from mads.analysis.bifurcations.diagram import LOCATION, bifurcations
from mads.common.provenance import Provenance
from mads.common.results import Result
from mads.common.runtime import progress
from mads.common.status import Status
from mads.models.builders.games import two_agents
from mads.models.spec.model import Model

if TYPE_CHECKING:
    import pandas

Ranks: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # rows are the agent's own actions
Gains: TypeAlias = tuple[int, int]  # of the first action over the second, against each action of the opponent
LARGEST_GAIN = 50  # L; every game has reached its final number of fixed points long before


class Event(NamedTuple):
    """A bifurcation at L = `value`."""

    kind: str
    value: float


@dataclass(frozen=True)
class OrdinalGame:
    """`fixed_points` and `stable` are the counts for L below, between and above the `bifurcations` (kind, L)."""

    first: Ranks
    second: Ranks
    family: str
    bifurcations: tuple[Event, ...]
    fixed_points: tuple[int, ...]
    stable: tuple[int, ...]
    status: str

    def model(self, **parameters: Any) -> Model:
        return two_agents(self.first, self.second, second_rows="own", **parameters)


@dataclass(frozen=True, eq=False)
class Census(Result):
    """`games` runs through `tables` for the second agent within each for the first; with `swap`, up to the first's."""

    tables: tuple[Ranks, ...] = field(repr=False)
    games: tuple[OrdinalGame, ...]
    swap: bool
    provenance: Provenance
    status = Status.numerical
    method = "a bifurcation diagram of each game"
    json_keys = ("count", "families")
    described_in = "mads.present.text.studies.census"

    @property
    def count(self) -> int:
        return len(self.games)

    @property
    def families(self) -> dict[str, int]:
        return Counter(game.family for game in self.games)

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each game."""
        import pandas

        return pandas.DataFrame(map(vars, self.games))


def ordinal_census(*, swap: bool = False) -> Census:
    """The 144 strict ordinal games of two agents with two actions, or the 78 that remain if the agents may `swap`."""
    ranks = (((a, b), (c, d)) for a, b, c, d in permutations(range(1, 5)) if 4 in (a, c))
    tables = tuple(sorted(ranks, key=lambda table: (_is_dominated(_gains(table)), _gains(table)[0] < 0, _gains(table))))
    pairs = [(first, second) for i, first in enumerate(tables) for second in tables[: i + 1 if swap else None]]
    games = []
    with progress.task("Classifying games", len(pairs)) as advanced:
        for first, second in pairs:
            games.append(_classified(first, second))
            advanced(1)
    return Census(tables, tuple(games), swap, Provenance({"largest_gain": LARGEST_GAIN}, {"location": LOCATION}, 0))


def _gains(table: Ranks) -> Gains:
    return table[0][0] - table[1][0], table[0][1] - table[1][1]


def _is_dominated(gains: Gains) -> bool:
    return gains[0] * gains[1] > 0


def _classified(first: Ranks, second: Ranks) -> OrdinalGame:
    a, b = _gains(first), _gains(second)
    calm = "dominance" if _is_dominated(a) or _is_dominated(b) else "cyclic"
    if (a[0] - a[1]) * (b[0] - b[1]) <= 0:
        # The reply to a reply never rises, so it meets the diagonal once; both eigenvalues have the real part -alpha.
        return OrdinalGame(first, second, calm, (), (1,), (1,), "exact")
    points, counts, stable = _history(*min(_renamings(a, b)))
    family = {(): calm, ("fold",): "fold", ("branch",): "pitchfork"}[tuple(kind for kind, _ in points)]
    return OrdinalGame(first, second, family, points, counts, stable, "numerical")


def _renamings(a: Gains, b: Gains) -> list[tuple[Gains, Gains]]:
    """The same dynamics under other names. Swapping an agent's actions negates its gains and reverses the other's."""
    found = []
    for sign_a, sign_b in product((1, -1), repeat=2):
        (a0, a1), (b0, b1) = a[::sign_b], b[::sign_a]
        found.append(((sign_a * a0, sign_a * a1), (sign_b * b0, sign_b * b1)))
    return found + [(second, first) for first, second in found]


@cache
def _history(a: Gains, b: Gains) -> tuple[tuple[Event, ...], tuple[int, ...], tuple[int, ...]]:
    model = two_agents([a, (0, 0)], [b, (0, 0)], second_rows="own", alpha=1)
    diagram = bifurcations(model, {"beta": (0.01, LARGEST_GAIN)}, searches=7, prove=False)
    points = tuple(Event(point.kind, point.value) for point in diagram.bifurcations)
    edges = [0.01, *(value for _, value in points), LARGEST_GAIN]
    verdicts = [diagram.stability_at((low + high) / 2) for low, high in pairwise(edges)]
    return points, tuple(map(len, verdicts)), tuple(found.count("stable") for found in verdicts)
