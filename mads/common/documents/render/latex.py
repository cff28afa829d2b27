"""LaTeX that pdflatex compiles with the packages of a basic installation."""

import re
import unicodedata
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
    plain,
)

GREEK = {
    letter: (str.title if letter.isupper() else str.lower)(unicodedata.name(letter).split()[-1]).replace(
        "amda", "ambda"
    )
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
}
_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[margin=22mm]{geometry}
\usepackage{amsmath,amssymb,array,booktabs,graphicx}
\setcounter{MaxMatrixCols}{40}
\allowdisplaybreaks
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\setlength{\emergencystretch}{4em}
\newcommand{\fit}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
\newcommand{\fitheight}[1]{\resizebox{!}{\ifdim\height>0.85\textheight0.85\textheight\else\height\fi}{#1}}
% How to print a character that the fonts lack.
\newcommand{\standin}[3]{\ifdefined\DeclareUnicodeCharacter
  \ifcsname u8:\detokenize{#1}\endcsname\else\DeclareUnicodeCharacter{#2}{#3}\fi\fi}
"""
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # Brackets and stars are braced because `\\` and `\item` would take them as arguments.
    | {character: "{" + character + "}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\textquotedbl{}"}
)
_SYMBOLS = {"−": "-", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "≠": r"\neq", "∞": r"\infty", "∈": r"\in"} | {
    letter: "\\" + name for letter, name in GREEK.items()
}
_ROWS_PER_BOX = 32  # a tabular cannot break across pages
_LONG_CELL = 40  # characters, beyond which a column wraps


def page(document: Document, figure_folder: str = "") -> str:
    body = (
        rf"{{\LARGE\bfseries\raggedright {escape(document.title)}\par}}"
        + "\n\n"
        + fragment(document.blocks, figure_folder)
    )
    stand_ins = "".join(_stand_in(character) for character in sorted(set(body)) if not character.isascii())
    return f"{_PREAMBLE}{stand_ins}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def fragment(blocks: Sequence[Block], figure_folder: str = "", level: int = 0) -> str:
    # A blank line before a display would add an empty line above it.
    parts = (
        ("\n" if isinstance(block, Equations) else "\n\n") + _block(block, figure_folder, level) for block in blocks
    )
    return "".join(parts).lstrip()


def escape(text: str) -> str:
    printable = re.sub(r"[\x00-\x1f\x7f]", " ", unicodedata.normalize("NFC", text))
    return re.sub("-(?=-)", "-{}", printable.translate(_ESCAPES))


def _stand_in(character: str) -> str:
    code = f"{ord(character):04X}"
    form = (
        rf"\ensuremath{{{_SYMBOLS[character]}}}"
        if character in _SYMBOLS
        else rf"\mbox{{\tiny[U+{code}]}}\hskip0pt plus1pt\relax"
    )
    return rf"\standin{{{character}}}{{{code}}}{{{form}}}" + "\n"


def _inline(text: Text) -> str:
    match text:
        case str():
            return escape(text)
        case Math():
            return f"${text.latex}$"
        case Code():
            return rf"\texttt{{{escape(text.text)}}}"
        case Strong():
            return rf"\textbf{{{escape(text.text)}}}"
    return "".join(map(_inline, text))


def _table(table: Table) -> str:
    def row(cells: Sequence[Text]) -> str:
        return " & ".join(map(_inline, cells)) + r" \\"

    wraps = [
        any(len(plain(cell)) > _LONG_CELL for cell in column) for column in zip(table.header, *table.rows, strict=True)
    ]
    wrapped = rf">{{\raggedright\arraybackslash}}p{{{max(0.25, 0.45 / max(1, sum(wraps))):.2f}\linewidth}}"
    columns = "".join(wrapped if wrap else side for wrap, side in zip(wraps, table.alignment, strict=True))
    boxes = []
    for first in range(0, max(1, len(table.rows)), _ROWS_PER_BOX):
        caption = _inline(table.caption) + r"\par\smallskip" if table.caption and not first else ""
        lines = [
            rf"\begin{{minipage}}{{\linewidth}}\small {caption}",
            rf"\fit{{\begin{{tabular}}{{{columns}}}\toprule",
            row(table.header) + r" \midrule",
            *map(row, table.rows[first : first + _ROWS_PER_BOX]),
            r"\bottomrule\end{tabular}}\end{minipage}",
        ]
        boxes.append("\n".join(lines))
    return "\n\n".join(boxes)


def _listing(text: str) -> str:
    # Not verbatim, which a user's text could end and which never wraps.
    lines = (escape(line).replace("'", r"\textquotesingle{}") for line in text.splitlines())
    return "{\\ttfamily\\small\\raggedright\\parskip=0pt\n" + "".join(f"\\strut {line}\\par\n" for line in lines) + "}"


def _block(block: Block, folder: str, level: int) -> str:
    match block:
        case Section():
            heading = rf"\{'sub' * min(level, 2)}section*{{{escape(block.title)}}}"
            return f"{heading}\n\n{fragment(block.blocks, folder, level + 1)}"
        case Paragraph():
            return _inline(block.text)
        case Bullets():
            items = "".join(f"\\item {_inline(item)}\n" for item in block.items)
            return f"\\begin{{itemize}}\n{items}\\end{{itemize}}" if items else ""
        case Equations():
            return "\\begin{align*}\n" + " \\\\\n".join(block.rows) + "\n\\end{align*}"
        case Listing():
            return _listing(block.text)
        case Table():
            return _table(block)
        case Figure():
            return (
                "\\begin{minipage}{\\linewidth}\n"
                f"\\centerline{{\\fitheight{{\\fit{{\\includegraphics{{{folder}/{block.name}.pdf}}}}}}}}\n"
                f"\\refstepcounter{{figure}}\\small\\textbf{{Figure \\thefigure.}} {_inline(block.caption)}\n"
                "\\end{minipage}"
            )
