"""Results as pandas tables."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def data_frame(rows: Iterable[Mapping[str, Any]]) -> "pd.DataFrame":
    """Nested keys are joined by dots, as in `percentile.mean`."""
    import pandas as pd  # slow to load, and most commands do without it

    return pd.json_normalize(list(rows))
