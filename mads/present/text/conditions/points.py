"""The one table of fixed points, and under it what each needs to exist and to be stable."""

from collections.abc import Sequence

import sympy as sp

from mads.common.documents.document import Block, Math, Paragraph, Table, Text, joined, plain
from mads.models.expressions.printing import width
from mads.present.text.conditions.exact_points import threshold_table
from mads.present.text.conditions.names import Names
from mads.present.text.phrases import PHRASES
from mads.symbolic.conditions.logic.exact import size_of
from mads.symbolic.conditions.logic.space import Sign
from mads.symbolic.conditions.logic.values import StableRoot
from mads.symbolic.conditions.point import PointConditions
from mads.symbolic.latex.arrangement import collected, inequality
from mads.symbolic.latex.reduced_text import displayed

_SIGNS = {"+": ("+", "+"), "-": ("-", "−"), "0": ("0", "0"), "open": (r"\pm", "±"), None: ("?", "?")}
_LONGEST_CELL = 40  # characters; a longer formula has a name in the table, and stands below it
_LONGEST_LINE = 48  # characters of the eigenvalues that share a cell
_WIDEST_ROW = 440  # points, of all the eigenvalues side by side; past that they share one column
_LONGEST_UNSTABLE = 160  # characters of an eigenvalue of a point that is never stable
_LONGEST_SHOWN = 700
_LONGEST_INLINE = 90  # characters of an inequality in a sentence; a fraction cannot break across lines


def point_blocks(names: Names) -> tuple[list[Block], list[Block]]:
    """The table, with the points that may be stable. Apart from those, the formulas of the points that never are."""
    entries = [_Entry(names, number, point) for number, point in enumerate(names.found.points, 1)]
    if not entries:
        return [Paragraph("No fixed point was found.")], []
    unstable = [entry for entry in entries if entry.point.can_be_stable is False]
    others = [entry for entry in entries if entry not in unstable]
    return [_table(names, entries), *_details(others)], _details(unstable)


def _details(entries: Sequence["_Entry"]) -> list[Block]:
    parts = [block for entry in entries for block in entry.blocks()]
    if any(entry.is_cut for entry in entries):
        parts.append(Paragraph("Formulas that are named and not shown are too long to print. The JSON has them."))
    return parts


def _table(names: Names, entries: Sequence["_Entry"]) -> Table:
    letters = names.tuple_of(list(map(names.math, names.system.letters)))
    count = max(len(entry.eigenvalues) for entry in entries)
    columns = [[entry.eigenvalues[k] if k < len(entry.eigenvalues) else "" for entry in entries] for k in range(count)]
    noun, part = names.system.time.value_noun.capitalize(), PHRASES[names.system.time].margin
    caption: list[Text] = [f"The fixed points. A sign is that of the {noun.lower()}'s {part} where the point exists; "]
    is_undecided = any(None in entry.signs for entry in entries)
    caption += [_signs(["open"]), " is open, and ? is undecided." if is_undecided else " is open."]
    if any(entry.definitions for entry in entries):
        caption.append(" Formulas that are only named stand below.")
    rows: list[list[Text]] = []
    widths = (max(width(cell.latex) for cell in column if isinstance(cell, Math)) for column in columns)
    if sum(widths) <= _WIDEST_ROW:
        heads = [_indexed(names.eigenvalue, k) if count > 1 else noun for k in range(1, count + 1)]
        for entry, *cells in zip(entries, *columns, strict=True):
            rows.append([entry.name, entry.place, *cells, _signs(entry.signs), entry.point.stable])
        return Table(["Point", letters, *heads, "Signs" if count > 1 else "Sign", "Stable"], rows, caption)
    for entry in entries:
        pairs: list[list[Text]] = entry.lines()
        rows.append([entry.name, entry.place, *(pairs[0] if pairs else ["", ""]), entry.point.stable])
        rows += [["", "", *pair, ""] for pair in pairs[1:]]
    return Table(["Point", letters, f"{noun}s", "Signs", "Stable"], rows, caption)


class _Entry:
    """One point's cells, and the formulas that are too long for them."""

    def __init__(self, names: Names, number: int, point: PointConditions) -> None:
        self.names, self.number, self.point, self.name = names, number, point, names.point(number)
        self.definitions: list[tuple[Math, Math]] = []
        self.is_cut = False
        letters = names.system.letters
        pairs = zip(letters, names.system.coordinates(point.state), strict=True)
        self.place = names.tuple_of([self._coordinate(letter, value) for letter, value in pairs])
        self.eigenvalues = self._eigenvalues()
        self.signs = [value.sign for value in point.eigenvalues]

    def lines(self) -> list[list[Text]]:
        """The eigenvalues and their signs, with as many on a line as fit one cell."""
        lines: list[tuple[list[Text], list[Sign | None]]] = []
        for value, sign in zip(self.eigenvalues, self.signs, strict=True):
            if not lines or len(plain([*lines[-1][0], value])) + 2 * len(lines[-1][0]) > _LONGEST_LINE:
                lines.append(([], []))
            lines[-1][0].append(value)
            lines[-1][1].append(sign)
        return [[[values[0], *(["; ", value] for value in values[1:])], _signs(signs)] for values, signs in lines]

    def blocks(self) -> list[Block]:
        point, names = self.point, self.names
        polynomials = [(Math("0", "0"), self._polynomial(terms)) for terms in point.polynomials]
        equations = [(Math("0", "0"), names.math(self._in_unknowns(equation))) for equation in point.equations]
        if not (point.can_be_stable is not False or point.exists or point.unknowns or self.definitions or polynomials):
            return []
        play = names.play(self.number, ", ")
        opening: list[Text] = ["At ", self.name, ", ", play, ". "] if play else [self.name, ". "]
        parts: list[Block | list[Text]] = [opening]
        if self.definitions:
            parts += [["It has"], displayed(self.definitions)]
        if point.unknowns:
            parts.append(self._unknowns())
        if equations:
            parts.append(displayed(equations))
        if point.exists and point.dimension is not None:
            parts += self._existence()
        if polynomials and point.can_be_stable is not False:
            parts += [["Its further eigenvalues solve"], displayed(polynomials)]
        parts += self._verdict()
        if point.thresholds:
            parts.append(threshold_table(names.model, point))
        return _in_paragraphs(parts)

    def _coordinate(self, letter: sp.Symbol, value: sp.Expr) -> Math:
        stem = self.names.math(letter)
        return self._cell(
            value,
            Math(f"{stem.latex}^{{*}}", f"{stem.plain}*"),
            _LONGEST_CELL // len(self.names.system.letters),
            _LONGEST_SHOWN,
        )

    def _eigenvalues(self) -> list[Math]:
        values, letter = [value.expression for value in self.point.eigenvalues], self.names.eigenvalue
        longest = _LONGEST_UNSTABLE if self.point.can_be_stable is False else _LONGEST_SHOWN
        cells: list[Math] = []
        for position, value in enumerate(values):
            is_named = position and cells[-1] == _indexed(letter, position)
            centre = (value + values[position - 1]) / 2 if is_named else None
            if centre == 0:
                cells.append(Math(f"-{cells[-1].latex}", f"-{cells[-1].plain}"))
            elif centre is not None and self._defines_pair(position, centre, values[position - 1] - centre):
                cells.append(_indexed(letter, position + 1))
            else:
                cells.append(self._cell(value, _indexed(letter, position + 1), _LONGEST_CELL, longest))
        return cells

    def _defines_pair(self, first: int, centre: sp.Expr, offset: sp.Expr) -> bool:
        """Turns the last definition into one of two eigenvalues, if these differ only in the sign of one term."""
        letter = self.names.eigenvalue
        if offset.is_Add or offset == 0 or not self.definitions or self.definitions[-1][0] != _indexed(letter, first):
            return False
        middle, root = self.names.math(centre), self.names.math(offset)
        if root.latex.startswith("-"):
            return False
        pair = Math(rf"{middle.latex} \pm {root.latex}", f"{middle.plain} ± {root.plain}")
        self.definitions[-1] = _indexed(letter, f"{first},{first + 1}"), pair
        return True

    def _cell(self, formula: sp.Expr, name: Math, longest_in_cell: int, longest_below: int) -> Math:
        if size_of(formula) > longest_below:  # a node takes a character at the least
            self.is_cut = True
            return name
        text = self.names.math(self._in_unknowns(formula))
        if len(plain(text)) <= longest_in_cell:
            return self.names.inline(self._in_unknowns(formula))
        if len(plain(text)) <= longest_below:
            self.definitions.append((name, text))
        else:
            self.is_cut = True
        return name

    def _in_unknowns(self, formula: sp.Expr) -> sp.Expr:
        unknowns = self.point.unknowns
        return collected(formula, unknowns) if unknowns and size_of(formula) < _LONGEST_SHOWN else formula

    def _polynomial(self, terms: Sequence[sp.Expr]) -> Math:
        letter, texts, plains = self.names.eigenvalue, [], []
        for power, term in zip(range(len(terms) - 1, -1, -1), terms, strict=True):
            if term != 0:
                factor = self.names.math(term)
                raised = Math(f"{letter.latex}^{{{power}}}", f"{letter.plain}^{power}") if power > 1 else letter
                parts = [] if term == 1 and power else [Math(rf"\left({factor.latex}\right)", f"({factor.plain})")]
                parts += [raised] if power else []
                texts.append(" ".join(part.latex for part in parts))
                plains.append("*".join(map(plain, parts)))
        return Math(" + ".join(texts), " + ".join(plains))

    def _unknowns(self) -> list[Text]:
        point = self.point
        letters = joined(list(map(self.names.math, point.unknowns)))
        if point.dimension is None:
            return ["It stands for all the solutions ", letters, " inside its face, if there are any, of"]
        if point.dimension:
            return [
                f"It is a continuum of dimension {point.dimension} in ",
                letters,
                ", on which" if point.equations else ". ",
            ]
        return ["It stands for each real root ", letters, " of"]

    def _existence(self) -> list[Block | list[Text]]:
        point = self.point
        if point.can_be_stable is False and not in_a_sentence(self.names, point.exists):
            return [["It exists if its coordinates are real and lie inside its face. "]]
        parts = self._when("A root counts if" if point.equations else "It exists if", point.exists)
        return parts if point.can_exist else [*parts, ["Whether that can hold is undecided. "]]

    def _verdict(self) -> list[Block | list[Text]]:
        point = self.point
        if point.can_be_stable is False:
            if "0" in self.signs and "+" not in self.signs:
                return [["It is never linearly stable: the linearisation is neutral in some direction."]]
            is_evident = not point.has_no_trace or point.whole_spectrum
            mean = PHRASES[self.names.system.time].without_trace
            return [["It is never stable." if is_evident else f"It is never stable, since some of its {mean}."]]
        if point.conditions is None:
            return [["Its conditions for stability are too long to derive."]]
        parts: list[Block | list[Text]] = [
            ["It is stable wherever it exists. " if point.exists else "It is always stable. "]
        ]
        if point.conditions:
            opening = "It is then stable exactly if" if point.exists else "It is stable exactly if"
            parts = self._when(opening, [condition.expression for condition in point.conditions])
        if point.equations and point.criterion:
            parts += self._when("There is a stable root exactly if", point.criterion)
        return parts if point.can_be_stable else [*parts, ["Whether that can hold is undecided."]]

    def _when(self, opening: str, positive: Sequence[sp.Expr]) -> list[Block | list[Text]]:
        texts = in_a_sentence(self.names, positive)
        if texts:
            return [[f"{opening} ", joined(texts), ". "]]
        return [[opening], displayed([(Math("0", "0"), self.names.math(side)) for side in positive], "<")]


def in_a_sentence(names: Names, positive: Sequence[sp.Expr]) -> list[Math]:
    """That each is positive. There are none if one is too long."""
    if any(size_of(side) > _LONGEST_INLINE or side.has(StableRoot) for side in positive):
        return []
    texts = [inequality(side, names.names) for side in positive]
    return texts if all(len(plain(text)) <= _LONGEST_INLINE for text in texts) else []


def _signs(signs: Sequence[Sign | None]) -> Text:
    sources, texts = [f"{{{_SIGNS[sign][0]}}}" for sign in signs], [_SIGNS[sign][1] for sign in signs]
    return Math(r"\;".join(sources), " ".join(texts)) if signs else ""


def _indexed(letter: Math, index: int | str) -> Math:
    return Math(f"{letter.latex}_{{{index}}}", f"{letter.plain}{index}")


def _in_paragraphs(parts: Sequence[Block | list[Text]]) -> list[Block]:
    """Each run of texts becomes one paragraph."""
    blocks: list[Block] = []
    for part in parts:
        if not isinstance(part, list):
            blocks.append(part)
        elif blocks and isinstance(blocks[-1], Paragraph):
            blocks[-1] = Paragraph([blocks[-1].text, part])
        else:
            blocks.append(Paragraph(part))
    return blocks
