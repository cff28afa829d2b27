"""A signed network's camps in words."""

from hopfield.common.formats import ROWS, Column, first_rows, listed, number, sentences, share
from hopfield.solving.camps import Camps
from mads.common.documents.document import Block, Bullets, Paragraph
from mads.common.wording import counted

_MOST_NAMES = 100


def blocks(result: Camps) -> list[Block]:
    sides = zip(("First camp", "Second camp", "Without links"), (*result.camps, result.unlinked), strict=True)
    members = [f"{title}: {listed(names, _MOST_NAMES)}" for title, names in sides if names]
    shown = result.frustrated[:ROWS]
    first, second = ("Agent", "Agent") if result.network.symmetric else ("From", "To")
    columns: list[Column] = [
        (first, "l", [link.first for link in shown]),
        (second, "l", [link.second for link in shown]),
        ("Weight", "r", [number(link.weight) for link in shown]),
        ("Frustrated as", "l", ["friends apart" if link.weight > 0 else "foes together" for link in shown]),
    ]
    table = first_rows(columns, len(result.frustrated), "The frustrated links.")
    return [Paragraph(summary(result)), Bullets(members), *table, Paragraph(_basis(result))]


def summary(result: Camps) -> str:
    if result.balanced:
        return "The network is balanced: every friendly link lies within a camp, and every hostile one between two."
    text = (
        f"The network is not balanced. {'The best split' if result.proved else 'The best split found'} frustrates "
        f"{len(result.frustrated):,} of its {counted(result.links, 'link')}, with "
        f"{share(result.frustration)} of the weight."
    )
    if not result.proved or result.splits == 1:
        return text
    equals = f"{result.splits:,}" if result.splits else "very many"
    return f"{text} It is one of {equals} that are equally good, so the camps are not clear-cut."


def _basis(result: Camps) -> str:
    parts = [f"{result.status.capitalize()}, by {result.method}."]
    if not result.proved:
        parts.append("A better split may exist.")
    if result.groups > 1:
        parts.append(f"{result.groups:,} groups have no links between them, and each may change sides.")
    if not result.network.symmetric:
        parts.append("Each direction counts as a link by itself.")
    if result.network.fields_int.any():
        parts.append("Fields play no part.")
    return sentences(*parts)
