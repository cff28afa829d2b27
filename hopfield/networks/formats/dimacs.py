"""The DIMACS layout, which collections of graphs and qbsolv's QUBO files use, as plain rows `i j value`."""

import re

from mads.common.errors import InputError

_PROBLEM_LINE = re.compile(r"\A(?:\s*c\b.*\n)*\s*p[ \t]+(?:qubo|edges?|col)\b")


def is_dimacs(text: str) -> bool:
    return bool(_PROBLEM_LINE.match(text))


def as_rows(text: str) -> str:
    """Line by line, so that messages name the right one. A graph's line `p edge N E` becomes the count `N E`."""
    rows, announced, links = [], 0, 0
    for number, line in enumerate(text.splitlines(), start=1):
        match line.split():
            case [] | ["c", *_]:
                rows.append("")
            case ["p", "qubo", _, _, linear, pairs] if linear.isdecimal() and pairs.isdecimal():
                rows.append("# vartype=BINARY")
                announced = int(linear) + int(pairs)
            case ["p", "edge" | "edges" | "col", agents, edges] if edges.isdecimal():
                rows.append(f"{agents} {edges}")
                announced = int(edges)
            case ["p", *_]:
                raise InputError(f"Line {number} must be like 'p edge 5 6' or 'p qubo 0 5 5 6'.")
            case ["e", *cells] | [*cells]:
                rows.append(" ".join([*cells, "1"] if len(cells) == 2 else cells))
                links += 1
    if links != announced:
        raise InputError(
            f"The line with p announces {announced} rows, but {links} follow. Check that the file is whole."
        )
    return "\n".join(rows)
