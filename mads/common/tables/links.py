"""Links between named agents, whether a table or a graph lists them. A link from i to j is i's weight on j."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mads.common.errors import InputError, excerpt
from mads.common.tables.cells import names_index

WEIGHTS = ("weight", "weights", "w", "value", "strength", "coupling", "sign")
# These name the terms of a function to minimise, so a positive one keeps its agents apart.
COSTS = ("bias", "j", "q", "jij", "qij")
_NO_WEIGHTS = ("key", "edgeid", "note", "comment", "remark", "graphic")
_SIGN_WORDS = {"+", "-", "−", "–", "pos", "neg", "positive", "negative"}
PROBLEMS = {"spin": "ising", "binary": "qubo"}  # by dimod's vartype


class Link(NamedTuple):
    """`directed` is None where the source does not say. `place` is for messages."""

    source: str
    target: str
    weight: Any
    directed: bool | None
    place: str


@dataclass(frozen=True)
class Links:
    """`nodes` are all agents, in order. `problem` is "ising" or "qubo" if the source declares itself to be one.

    `hint` names what suggests that the numbers are a problem's terms and no weights, if anything does.
    """

    source: str
    links: Sequence[Link]
    nodes: Sequence[str]
    problem: str | None = None
    hint: str | None = None
    parallel: bool = False  # whether a repeated link is meant

    def arcs(self, directed: bool | None = None) -> list[Link]:
        """Every link in each direction in which it holds. `directed` speaks for links that do not say.

        If nothing says, either each link is listed once and is mutual, or all are listed both ways.
        """
        listed = self._listed()
        if directed is None:
            directed = self._lists_both_ways([link for link in self.links if link.directed is None], listed)
        arcs = []
        for link in self.links:
            arcs.append(link)
            if link.source == link.target or (directed if link.directed is None else link.directed):
                continue
            back = None if self.parallel else listed.get((link.target, link.source))
            if back is None:
                arcs.append(Link(link.target, link.source, *link[2:]))
            elif back.weight != link.weight:
                raise InputError(
                    f"{self.source}, {link.place}: this link is mutual, but {back.place} gives it another weight. "
                    "Keep one, or mark the links as directed."
                )
        return arcs

    def _listed(self) -> dict[tuple[str, str], Link]:
        listed: dict[tuple[str, str], Link] = {}
        for link in self.links:
            if listed.setdefault(link[:2], link) is not link and not self.parallel:
                raise InputError(f"{self.source}, {link.place}: the link {link[:2]} is listed twice. Keep one weight.")
        return listed

    def _lists_both_ways(self, links: list[Link], listed: Mapping[tuple[str, str], Link]) -> bool:
        returned = {(link.target, link.source) in listed: link for link in links[::-1] if link.source != link.target}
        if len(returned) == 2:
            raise InputError(
                f"{self.source} lists the link {returned[True][:2]} in both directions but {returned[False][:2]} in "
                "one. Begin the file with the line '# directed' or '# undirected'."
            )
        return True in returned


def keyword(heading: object) -> str:
    return "".join(filter(str.isalnum, str(heading).lower()))


def weight_heading(headings: Iterable[str], source: str, kind: str) -> str | None:
    """Which of the other columns or attributes of links holds their weights. None means that all weights are 1."""
    headings = list(headings)
    known = [heading for heading in headings if keyword(heading) in WEIGHTS + COSTS]
    chosen = [heading for heading in known if keyword(heading) == "weight"] or known
    if len(chosen) > 1:
        raise InputError(f"{source}: both {chosen[0]!r} and {chosen[1]!r} could hold the weights. Keep one.")
    unknown = [
        heading
        for heading in headings
        if not names_index(heading) and keyword(heading).removesuffix("s") not in _NO_WEIGHTS
    ]
    if unknown and not chosen:
        raise InputError(
            f"{source}: the {kind} {excerpt(unknown[0])!r} could hold weights. If it does, make it numbers named "
            "weight. If every link has the weight 1, delete it."
        )
    return next(iter(chosen), None)


def holds_signs(heading: str, values: Iterable[object]) -> bool:
    """Whether a column or an attribute gives the links' signs, by its name or by what it holds."""
    words = {str(value).lower() for value in values} - {""}
    return keyword(heading) == "sign" or (bool(words) and words <= _SIGN_WORDS)


def check_sign(sign: object, weight: Any, place: str) -> None:
    """Beside a weight, a sign may repeat it but not correct it."""
    negative = re.match("[-−–]|neg", str(sign).lower()) is not None
    if sign not in (None, "") and weight and negative != (weight < 0):
        raise InputError(f"{place}: the sign is {sign} but the weight is {float(weight):g}. Put the sign into it.")


def in_order(names: Iterable[str]) -> list[str]:
    """Numbered agents in numerical order, and others as they first appear."""
    distinct = list(dict.fromkeys(names))
    return sorted(distinct, key=lambda name: (len(name), name)) if all(map(str.isdecimal, distinct)) else distinct
