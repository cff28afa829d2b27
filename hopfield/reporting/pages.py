"""What all reports share."""

from collections.abc import Callable
from typing import Any

from mads.common.document import Figure, Text
from mads.common.figures import TEXT_WIDTH, new_figure


def figure(
    name: str,
    draw: Callable[[Any], object],
    caption: Text,
    *,
    grid: tuple[int, int] = (1, 1),
    size: tuple[float, float] = (TEXT_WIDTH, 3.0),
) -> Figure:
    """A figure whose `draw` receives its one axes, or a flat list of them."""

    def drawn() -> Any:
        canvas = new_figure(*size)
        axes = list(canvas.subplots(*grid, squeeze=False).flat)
        draw(axes if len(axes) > 1 else axes[0])
        return canvas

    return Figure(name, drawn, caption)
