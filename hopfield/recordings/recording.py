"""Recorded activity, as binary patterns in sessions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Session:
    """One stretch of one `subject`'s observations. `attributes` are what else the data or a table say of it."""

    name: str
    subject: str
    group: str | None
    observations: int
    attributes: Mapping[str, str] = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """`spins` is [observation, unit], with + for active, session by session and within each in the order of time.

    `follows` [observation] says which come right after the one before, so that a change between the two is a
    transition. None does unless the samples are `ordered`. `rows` [observation] holds each one's position in the data
    as they were given.
    """

    spins: np.ndarray
    names: tuple[str, ...]
    sessions: tuple[Session, ...]
    follows: np.ndarray
    rows: np.ndarray
    ordered: bool
    title: str
    settings: Mapping[str, Any]
    notes: tuple[str, ...]

    @cached_property
    def starts(self) -> np.ndarray:
        """The first observation of each session."""
        return np.cumsum([0, *(session.observations for session in self.sessions[:-1])])

    @cached_property
    def session_of(self) -> np.ndarray:
        """[observation]: a position in `sessions`."""
        return np.repeat(np.arange(len(self.sessions)), [session.observations for session in self.sessions])

    @cached_property
    def subjects(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(session.subject for session in self.sessions))

    @cached_property
    def tally(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct patterns [pattern, unit], and each observation's position among them."""
        packed = np.ascontiguousarray(np.packbits(self.spins > 0, axis=1))
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        return self.spins[firsts], places
