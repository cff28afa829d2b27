"""An expression of the rules' language as LaTeX, for one agent."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import sympy as sp

from mads.models.expressions.printing import Printer, width
from mads.rules import language
from mads.rules.calculus import Chain
from mads.rules.language import Centred, OverActions, Pairs, change_of

_NEXT_INDEX = {"": "k", "i": "k", "k": "l", "l": "m"}
_REWARDS = (language.reward, change_of(language.reward))
_MEAN = language.mean(language.reward)
_WIDEST_FRACTION = 340.0  # points


class Symbols(NamedTuple):
    """Of one agent, or of the typical agent s of a collective."""

    label: str
    vector: str
    component: Callable[..., str]
    rates: Mapping[sp.Symbol, str]
    action: Callable[[str], str] | None = None  # for a density: the action that takes an index's place


def rule_latex(expression: sp.Expr, agent: Symbols, index: str = "i") -> str:
    """For action `index`, or with "" for the vector of all actions."""
    return str(_RulePrinter(agent, index).doprint(expression.replace(Chain, sp.Mul)))


class _RulePrinter(Printer):
    def __init__(self, agent: Symbols, index: str) -> None:
        def entry(letter: str, at: str) -> str:
            if letter == "x":
                return agent.component(at) if at else agent.vector
            if agent.action:
                return f"{letter}^{{{agent.label}}}" + (f"({agent.action(at)})" if at else "")
            return f"{letter}^{{{agent.label}}}_{{{at}}}" if at else rf"\mathbf{{{letter}}}^{{{agent.label}}}"

        names = {
            language.x: entry("x", index),
            language.u: entry("u", index),
            language.reward: entry("R", index),
            language.last_reward: entry("R", index) + "(t-1)",
            language.other_x: entry("x", "j"),
            language.other_reward: entry("R", "j"),
        }
        names |= agent.rates
        names |= {change_of(symbol): rf"\Delta {name}" for symbol, name in names.items()}
        names |= {language.n: f"n_{{{agent.label}}}", language.mutation: entry("Q", f"j{index}")}
        super().__init__(names)
        self._agent, self._index = agent, index

    def _print_Total(self, total: sp.Expr, exp: str | None = None) -> str:
        index = _NEXT_INDEX.get(self._index, self._index + "'")
        action = self._agent.action
        if action:
            return _raised(rf"\int {_RulePrinter(self._agent, index).term(total.args[0])} \, d{action(index)}", exp)
        if total == _MEAN:
            return _raised(rf"{self._agent.vector} \cdot \mathbf{{R}}^{{{self._agent.label}}}", exp)
        return _raised(rf"\sum_{{{index}}} {_RulePrinter(self._agent, index).term(total.args[0])}", exp)

    def _print_Pairs(self, pairs: Pairs, exp: str | None = None) -> str:
        return _raised(rf"\sum_{{j}} {self.term(pairs.args[0])}", exp)

    def _print_Centred(self, centred: Centred, exp: str | None = None) -> str:
        inner = self._print(centred.args[0])
        return _raised(rf"C {inner}" if centred.args[0].is_Symbol else rf"C \left[{inner}\right]", exp)

    def _print_Max(self, extreme: sp.Expr, exp: str | None = None) -> str:
        if len(extreme.args) == 2 and extreme.args[0] == 0:
            return _raised(rf"\left[{self._print(extreme.args[1])}\right]_{{+}}", exp)
        return str(super()._print_Max(extreme, exp))

    def _print_Add(self, total: sp.Expr, order: str | None = None) -> str:
        """Gains before losses, and rewards before the rest."""
        terms = sorted(
            total.as_ordered_terms(), key=lambda term: (term.could_extract_minus_sign(), not term.has(*_REWARDS))
        )
        return " + ".join(map(self._print, terms)).replace("+ - ", "- ")

    def _print_Mul(self, product: sp.Expr) -> str:
        if product.is_Mul and product.as_coeff_Mul()[0] < 0:
            return f"- {self._factor(-product) if (-product).is_Add else self._print(-product)}"
        above, below = sp.fraction(product, exact=True)
        if below == 1:
            factors = sorted(product.as_ordered_factors(), key=self._rank)
            texts = [self._factor(factor, last=k == len(factors)) for k, factor in enumerate(factors, 1)]
            return r" \, ".join(texts)
        fraction = rf"\frac{{{self._print(above)}}}{{{self._print(below)}}}"
        fits = width(fraction) <= _WIDEST_FRACTION
        return fraction if fits else rf"{self._factor(above, last=False)} \, \left({self._print(below)}\right)^{{-1}}"

    def _rank(self, factor: sp.Expr) -> tuple[bool, ...]:
        """Numbers, rates, probabilities, other symbols, other factors, and sums last."""
        is_rate = factor.free_symbols <= self._agent.rates.keys()
        is_probability = factor.as_base_exp()[0] in (language.x, language.other_x)
        return (
            not factor.is_number,
            not is_rate,
            not is_probability,
            not factor.is_Symbol,
            isinstance(factor, OverActions),
        )

    def _factor(self, factor: sp.Expr, last: bool = True) -> str:
        """A sum reaches to the end of its product."""
        text = str(self._print(factor))
        is_open = not last and any(isinstance(part, OverActions) for part in sp.Mul.make_args(factor))
        return rf"\left({text}\right)" if factor.is_Add or is_open or factor == _MEAN else text

    def term(self, expression: sp.Expr) -> str:
        text = self._print(expression)
        return rf"\left({text}\right)" if expression.is_Add or expression.could_extract_minus_sign() else str(text)


def _raised(text: str, exponent: str | None) -> str:
    return text if exponent is None else rf"\left({text}\right)^{{{exponent}}}"
