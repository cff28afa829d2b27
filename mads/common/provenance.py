"""What made a result, so that it can be made again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any


@cache
def version() -> str:
    from importlib import metadata

    return metadata.version("mads-hopfield")


@dataclass(frozen=True)
class Provenance:
    parameters: Mapping[str, Any] = field(default_factory=dict)
    tolerances: Mapping[str, float] = field(default_factory=dict)
    seed: int | None = None

    def as_record(self) -> dict[str, Any]:
        """The keys that every JSON document carries."""
        return {
            "version": version(),
            "parameters": dict(self.parameters),
            "tolerances": dict(self.tolerances),
            "seed": self.seed,
        }
