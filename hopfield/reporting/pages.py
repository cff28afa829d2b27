"""What all reports share."""

from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.axes import Axes

from mads.common.documents.document import Figure, Text
from mads.common.documents.figures import TEXT_WIDTH, figure_of, panels

# Of a table in a report.
PAGE_ROWS = 16


def figure(name: str, plot: Callable[..., Any], result: Any, caption: Text, **options: Any) -> Figure:
    return Figure(name, figure_of(plot, result, **options), caption)


def side_by_side(name: str, draw: Callable[[Sequence[Axes]], None], caption: Text, count: int, height: float) -> Figure:
    """A figure as wide as the text, whose `draw` receives a row of axes."""

    def drawn() -> Any:
        row = panels(None, 1, count, TEXT_WIDTH, height)
        draw(row)
        return row[0].figure

    return Figure(name, drawn, caption)
