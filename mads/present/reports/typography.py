"""Results word their findings in plain text. On a page, its parameters are typeset, and empty columns go."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mads.common.documents.document import Block, Bullets, Code, Figure, Math, Paragraph, Section, Table, Text
from mads.models.expressions.printing import name_latex
from mads.models.spec.model import Model
from mads.symbolic.latex.lettering import spellings


def typeset(blocks: Sequence[Block], model: Model) -> list[Block]:
    """Names that may be ordinary words, or a part of another of the user's names, stay as they are."""
    names = [*model.names, *(task.name for task in model.tasks), *{a for agent in model.agents for a in agent.actions}]
    taken = set(re.findall(r"\w+", " ".join(names)))
    symbols = sorted(name for name in {"alpha", "beta", *model.parameters} - taken if _is_symbol(name))
    # A name that would look like another stays a word.
    respelt = {name.name for name, form in spellings(model).items() if form != name_latex(name.name)}
    symbols = [name for name in symbols if name not in respelt]
    choice = "|".join(map(re.escape, symbols)) or "(?!)"
    # A command, and what stands in quotes or as in --set alpha=1, is for typing.
    pattern = re.compile(rf"`(?P<code>mads [^`]+)`|(?<![\w.\['\"-])(?P<name>{choice})(?![\w=\[])")
    return [_block(block, pattern) for block in blocks]


def _is_symbol(name: str) -> bool:
    """A Greek letter, or one letter with a subscript."""
    return bool(re.match(r"\\(?!mathrm|text)|[A-Za-z]_", name_latex(name)))


def _block(block: Block, pattern: re.Pattern[str]) -> Block:
    def each(texts: Sequence[Text]) -> list[Text]:
        return [_text(text, pattern) for text in texts]

    match block:
        case Section():
            return replace(block, blocks=[_block(inner, pattern) for inner in block.blocks])
        case Paragraph():
            return Paragraph(_text(block.text, pattern))
        case Bullets():
            return Bullets(each(block.items))
        case Table():
            columns = range(len(block.header))
            kept = [column for column in columns if not block.rows or any(row[column] for row in block.rows)]
            header, *rows = (each([row[column] for column in kept]) for row in (block.header, *block.rows))
            alignment = "".join(block.alignment[column] for column in kept)
            return Table(header, rows, _text(block.caption, pattern), alignment)
        case Figure():
            return replace(block, caption=_text(block.caption, pattern))
    return block


def _text(text: Text, pattern: re.Pattern[str]) -> Text:
    if not isinstance(text, str):
        return [_text(part, pattern) for part in text] if isinstance(text, Sequence) else text
    parts: list[Text] = []
    done = 0
    for found in pattern.finditer(text):
        name = found["name"]
        marked = Math(name_latex(name), name) if name else Code(found["code"])
        parts += [_with_minus(text[done : found.start()]), marked]
        done = found.end()
    return [*parts, _with_minus(text[done:])] if parts else _with_minus(text)


def _with_minus(text: str) -> str:
    """A hyphen that opens a number is a minus sign."""
    return re.sub(r"(?<![^ (])-(?=\d)", "−", text)
