"""GitHub-flavoured Markdown, with mathematics between dollar signs."""

import re
from collections.abc import Sequence

from mads.common.documents.document import (
    Block,
    Bullets,
    Code,
    Document,
    Equations,
    Figure,
    Listing,
    Math,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
)


def page(document: Document, figure_folder: str) -> str:
    return f"# {escape(document.title)}\n\n{_blocks(document.blocks, figure_folder, 2)}\n"


def escape(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&#~])", r"\\\1", re.sub(r"\s+", " ", text))


def _fence(text: str, shortest: int) -> str:
    """A run of backticks longer than any in the text."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _inline(text: Text) -> str:
    match text:
        case str():
            return escape(text)
        case Math():
            return f"${text.latex.strip()}$"
        case Code():
            fence = _fence(text.text, 1)
            padding = " " if "`" in text.text else ""
            return fence + padding + " ".join(text.text.split()) + padding + fence
        case Strong():
            return f"**{escape(text.text)}**"
    return "".join(map(_inline, text))


def _line(text: Text) -> str:
    """Text at the start of a line, where "- " or "1. " would begin a list."""
    return re.sub(r"^(\d+(?=[.)] )|(?=[-+]+(?: |$)))", r"\1\\", _inline(text).lstrip())


def _table(table: Table) -> str:
    def row(cells: Sequence[Text]) -> str:
        # A bar ends the cell even inside code, unless it is escaped.
        return "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", _inline(cell)) for cell in cells) + " |"

    rule = "|" + "|".join("--:" if side == "r" else "---" for side in table.alignment) + "|"
    caption = [_line(table.caption), ""] if table.caption else []
    return "\n".join([*caption, row(table.header), rule, *map(row, table.rows)])


def _block(block: Block, folder: str, level: int) -> str:
    match block:
        case Section():
            return f"{'#' * level} {escape(block.title)}\n\n{_blocks(block.blocks, folder, level + 1)}"
        case Paragraph():
            return _line(block.text)
        case Bullets():
            return "\n".join(f"- {_line(item)}" for item in block.items)
        case Equations():
            return "$$\n\\begin{aligned}\n" + " \\\\\n".join(block.rows) + "\n\\end{aligned}\n$$"
        case Listing():
            fence = _fence(block.text, 3)
            return f"{fence}\n{block.text.rstrip()}\n{fence}"
        case Table():
            return _table(block)
        case Figure():
            return f"![{escape(block.name)}]({folder}/{block.name}.svg)\n\n{_line(block.caption)}"


def _blocks(blocks: Sequence[Block], folder: str, level: int) -> str:
    return "\n\n".join(_block(block, folder, level) for block in blocks)
