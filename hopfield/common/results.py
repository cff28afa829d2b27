"""What every result says about its network and about how far it can be trusted."""

from collections.abc import Collection, Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from hopfield.common.formats import listed
from hopfield.networks.network import Network
from hopfield.networks.regulatory.network import RegulatoryNetwork
from mads.common.floats import Rounding
from mads.common.provenance import Provenance
from mads.common.results import Record, Result
from mads.common.status import Status, weakest

if TYPE_CHECKING:
    import pandas as pd


class OptionalKeys(Record):
    """A record whose JSON has its `optional_keys` only where they are not None."""

    optional_keys: ClassVar[tuple[str, ...]] = ()

    @property
    def inapplicable_keys(self) -> Collection[str]:
        return [key for key in self.optional_keys if getattr(self, key) is None]


class NetworkResult(OptionalKeys, Result):
    """A result about one network. Its `json_keys` may list `names` and `*doubts`."""

    network: Network

    @property
    def names(self) -> tuple[str, ...]:
        return self.network.names

    @property
    def doubts(self) -> dict[str, tuple[str, ...] | None]:
        return doubts_of(self.network)


class Findings(Result):
    """A result whose answer takes several sentences, which its JSON holds too."""

    def findings(self) -> list[str]:
        return import_module(self.described_in).findings(self)

    def summary(self) -> str:
        return " ".join(self.findings())

    def as_record(self) -> dict[str, Any]:
        return {"findings": self.findings(), **super().as_record()}


def provenance_of(
    network: Network,
    parameters: Mapping[str, Any] | None = None,
    tolerances: Mapping[str, float] | None = None,
    seed: int | None = None,
) -> Provenance:
    """Parameters that are None are left out."""
    problem = network.truth.problem
    kind = "regulatory" if isinstance(network, RegulatoryNetwork) else problem and problem.kind
    given = {"network": network.title, "as": kind, **(parameters or {})}
    settings = {name: value for name, value in given.items() if value is not None}
    rounding = Rounding.worst([network.rounding, network.truth.rounding])
    return Provenance(settings, {**rounding.tolerances(), **(tolerances or {})}, seed)


def status_of(network: Network, status: Status = Status.exact) -> Status:
    """No result is exact that rests on the last digits of computed floats."""
    return status if network.near_ties == () else weakest([status, Status.numerical])


def doubts_of(network: Network) -> dict[str, tuple[str, ...] | None]:
    """For JSON: the agents whose choices rounding noise may decide, if there are any."""
    return {} if network.near_ties == () else {"near_ties": network.near_ties}


def caveat(network: Network) -> str:
    """A sentence, with a space before it, if rounding may have decided an agent's choice."""
    if network.near_ties == ():
        return ""
    who = "some agents may" if network.near_ties is None else f"the agents {listed(network.near_ties)}"
    return f" In some states {who} choose by the last digits of the weights, which are rounding noise."


def is_fitted(network: Network) -> bool:
    return "fit" in network.truth.made_by or "fit" in network.made_by


def is_game(network: Network) -> bool:
    """Whether utilities mean anything. They do not in a memory, a problem, a fit to data or a regulatory network."""
    if isinstance(network, RegulatoryNetwork):
        return False
    return not (len(network.truth.patterns) or network.truth.problem or is_fitted(network))


def data_frame(rows: Iterable[Mapping[str, Any]]) -> "pd.DataFrame":
    """Nested keys are joined by dots, as in `percentile.mean`."""
    import pandas as pd  # slow to load, and most commands do without it

    return pd.json_normalize(list(rows))
