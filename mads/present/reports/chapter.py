"""What each topic contributes to a report."""

from collections.abc import Sequence
from typing import NamedTuple

from mads.common.documents.document import Block, Figure, Text


class Chapter(NamedTuple):
    """`findings` are sentences for the report's opening, for what a reader should not miss.

    `key_figure` is one of the blocks, if it shows where play ends. The opening takes the report's first such figure.
    """

    blocks: Sequence[Block]
    findings: Sequence[Text] = ()
    key_figure: Figure | None = None
