"""What the user says about how data are to be read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from hopfield.recordings.reading.activity import Threshold

File = str | os.PathLike[str]
# A data frame is array-like too.
Data = File | ArrayLike | Sequence[File | ArrayLike]
Groups = File | Mapping[Any, Any] | ArrayLike


@dataclass(frozen=True)
class Reading:
    """How to read data. The fields are the arguments of `fit`."""

    threshold: Threshold = None
    transpose: bool = False
    header: bool | None = None
    names: File | Sequence[str] | None = None
    units: Sequence[str] | None = None
    unordered: bool = False
    subjects: str | None = None
    groups: Groups | None = None
    by: str | None = None
