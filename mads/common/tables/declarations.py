"""What the comments and titles of a list of links declare, as those of SNAP, KONECT and dimod do."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mads.common.errors import InputError
from mads.common.tables.konect import HEADER, SEVERAL_LINKS
from mads.common.tables.links import PROBLEMS
from mads.common.tables.sheets import Row, Sheet

DIRECTIONS = {
    **dict.fromkeys(("directed", "true", "yes", "1"), True),
    **dict.fromkeys(("undirected", "mutual", "false", "no", "0"), False),
}
_DIRECTION = re.compile(r"\b(un|non-?|not )?directed\b(?: ?[:=] ?(true|false|yes|no|0|1)\b)?")
_VARTYPE = re.compile(r"vartype ?[:=] ?(\w*)|^[#%] ?(spin|binary)$")


class Declared(NamedTuple):
    """`directed` and `problem` are None where the sheet does not say."""

    directed: bool | None
    problem: str | None
    konect: bool  # whose fourth column is a time
    parallel: bool  # whether a repeated link is meant


def declarations(sheet: Sheet, titles: Sequence[Row] = ()) -> Declared:
    directions: dict[bool, int] = {}  # the line that says each
    problem, is_konect, parallel = None, False, False
    for row in (*sheet.comments, *titles):
        text, place = " ".join(row.cells).lower(), f"{sheet.source}, line {row.line}"
        konect_header, direction, vartype = HEADER.match(text), _DIRECTION.search(text), _VARTYPE.search(text)
        if konect_header:
            structure, weights = konect_header.groups()
            if structure == "bip":
                raise InputError(
                    f"{place}: a bipartite list numbers its two sides alike. Give each agent its own name."
                )
            directions[structure == "asym"] = row.line
            is_konect, parallel = True, weights in SEVERAL_LINKS
        elif direction:
            negation, value = direction.groups()
            directions[DIRECTIONS[value or "true"] != bool(negation)] = row.line
        if vartype:
            problem = PROBLEMS.get(vartype[1] or vartype[2])
            if not problem:
                raise InputError(f"{place}: this vartype is unknown. Use SPIN or BINARY.")
    if len(directions) > 1:
        raise InputError(
            f"{sheet.source}: line {directions[True]} calls the links directed, and line {directions[False]} "
            "undirected. Delete one."
        )
    return Declared(next(iter(directions), None), problem, is_konect, parallel)
