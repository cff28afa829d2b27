"""What each topic contributes to a report."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mads.common.document import Section, Text


class Chapter(NamedTuple):
    findings: Sequence[Text]  # plain sentences for the report's opening
    section: Section


def figure_of(plot: Callable[..., Any], *arguments: Any, **options: Any) -> Callable[[], Any]:
    """What a document's `Figure` needs, from a plot function that returns one axes or several."""
    return lambda: np.ravel(np.array(plot(*arguments, **options), dtype=object))[0].figure
