"""No two quantities print as one symbol, and the user's letters stay as the user's paper has them.

The notation's own letters give way: beside a parameter C, the centring matrix is a sans-serif C, and beside a share
alpha the memory loss has a hat. To that end the user's symbols are printed between marks, and `finished` then changes
the letters outside the marks.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from mads.common.documents.document import Block, Equations, Math, Paragraph, Section, Text
from mads.models.expressions.parsing import symbol
from mads.models.expressions.printing import END_OF_NAME, START_OF_NAME, name_latex
from mads.models.spec.model import Model
from mads.models.spec.usage import names_in_the_game, rates_of

_ACCENTS = (r"\check", r"\breve", r"\acute", r"\grave")  # for further names with one spelling, as α, alpha and α_
_TOKEN = re.compile(
    rf"{START_OF_NAME}(?P<users>.*?){END_OF_NAME}"
    r"|\\(?:math[a-z]+|text[a-z]*|operatorname|begin|end)\{[^{}]*\}"
    r"|(?P<script>[_^])?(?P<letter>\\[A-Za-z]+|[A-Za-z])"
    r"|\\."
)


def spellings(model: Model) -> dict[sp.Symbol, str]:
    """The LaTeX of each parameter, variable and definition. Where two would look alike, the game's keeps its form."""
    in_game = names_in_the_game(model)
    names = sorted([*model.variable_names, *model.parameters, *model.definitions], key=lambda name: name not in in_game)
    spelt: dict[str, sp.Symbol] = {}
    for name in names:
        stem, mark, subscript = name_latex(name).partition("_")
        forms = [stem + mark + subscript, *(f"{accent}{{{stem}}}{mark}{subscript}" for accent in _ACCENTS)]
        forms.append(rf"{{{forms[0]}}}^{{({len(spelt)})}}")
        spelt[next(form for form in forms if form not in spelt)] = symbol(name)
    return {name: form for form, name in spelt.items()}


class Lettering:
    """`names` has the marked LaTeX of the user's symbols. Whatever is printed with it goes once through `finished`."""

    def __init__(self, model: Model) -> None:
        self.spellings = spellings(model)
        self.names = {name: START_OF_NAME + form + END_OF_NAME for name, form in self.spellings.items()}
        # A parameter that is only a rate, as alpha and alpha_X may be, shares its letter with the other agents' rates.
        rates, in_game = rates_of(model), names_in_the_game(model)
        self._taken = {
            form.partition("_")[0]
            for name, form in self.spellings.items()
            if name.name in in_game or name.name.partition("_")[0] not in rates
        }

    def legend(self) -> list[Text]:
        """Which parameter each changed spelling stands for."""
        return [
            [Math(self.names[name], name.name), f" is the parameter named {name.name}. "]
            for name, form in self.spellings.items()
            if form != name_latex(name.name)
        ]

    def finished(self, blocks: Sequence[Block]) -> list[Block]:
        return [self._block(block) for block in blocks]

    def finished_latex(self, source: str) -> str:
        return _TOKEN.sub(self._token, source)

    def _block(self, block: Block) -> Block:
        match block:
            case Section():
                return replace(block, blocks=self.finished(block.blocks))
            case Equations():
                return Equations(list(map(self.finished_latex, block.rows)))
            case Paragraph():
                return Paragraph(self._text(block.text))
        return block

    def _text(self, text: Text) -> Text:
        if isinstance(text, Math):
            return replace(text, latex=self.finished_latex(text.latex))
        return [self._text(part) for part in text] if isinstance(text, list | tuple) else text

    def _token(self, token: re.Match[str]) -> str:
        if token["users"] is not None:
            return token["users"]
        letter = token["letter"]
        if letter not in self._taken:
            return token[0]
        # LaTeX has no sans-serif Greek.
        changed = rf"\mathsf{{{letter}}}" if len(letter) == 1 else rf"\hat{{{letter}}}"
        return f"{token['script']}{{{changed}}}" if token["script"] else changed
