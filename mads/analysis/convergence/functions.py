"""Lyapunov functions. An agent's term is stated once, in the rules' language, for print and for evaluation."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from math import prod
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from mads.analysis.convergence.protocols import Protocol
from mads.models.expressions.constants import to_float
from mads.models.expressions.printing import latex, width
from mads.models.game.game import Floats, Game
from mads.rules.calculus import Arithmetic, evaluate
from mads.rules.language import OverActions, Pairs, Total, mean, n, other_reward, positive_part, reward, x
from mads.symbolic.latex.notation import Notation
from mads.symbolic.latex.rule_text import Symbols, rule_latex

_SHOWN = 4  # agents, or kinds of agent
_MAX_EXPLICIT_SIZE, _MAX_EXPLICIT_ENTRIES = 9, 100  # actions and payoffs, up to which a potential is written out
_WIDEST = 330.0  # points; a line of the page


class AtRest(sp.Function):
    """A probability at the fixed point."""

    is_positive = True

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return rf"{{{printer._print(self.args[0])}}}^{{*}}"


class Spread(OverActions):
    """The largest value over the actions, less the smallest."""

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        inner = printer._print(self.args[0])
        return rf"\left(\max_i {inner} - \min_i {inner}\right)"


def exploration_cost(protocol: Protocol) -> sp.Expr:
    """The rewards less this term's gradient are what the agent climbs."""
    return protocol.loss / protocol.gain * mean(sp.log(x)) - protocol.mutation / protocol.gain * Total(sp.log(x))


def discontent(protocol: Protocol) -> sp.Expr:
    """It is least at rest, and grows by no more than the changing rewards feed in."""
    if protocol.kind == "selection":
        return Total(AtRest(x) * sp.log(AtRest(x) / x)) / protocol.gain
    if protocol.kind == "relaxation":
        precision = protocol.gain / protocol.loss
        divergence = mean(sp.log(x)) + sp.log(Total(sp.exp(precision * reward))) - precision * mean(reward)
        return protocol.loss / precision * divergence
    if protocol.kind == "excess":
        return protocol.gain / 2 * Total(positive_part(reward - mean(reward)) ** 2)
    return protocol.gain / 2 * mean(Pairs(positive_part(other_reward - reward) ** 2))


def distance(protocol: Protocol) -> sp.Expr:
    """At least the total variation from the fixed point."""
    return Spread(sp.log(x / AtRest(x))) / 4 if protocol.kind == "selection" else Total(sp.Abs(x - AtRest(x))) / 2


class Along(NamedTuple):
    """What a Lyapunov function is evaluated from."""

    logs: Floats  # log x: [time, action]
    rewards: Callable[[Floats], Floats]  # of such an array
    rest: Floats | None  # log x at the fixed point


@dataclass(frozen=True, eq=False)
class LyapunovFunction:
    """The sum of each agent's weight times its term, or the largest of these products. It never rises.

    `has_potential` takes away the potential, whose gradient is each agent's weight times its rewards in `game`.
    """

    game: Game
    weights: tuple[sp.Expr, ...]
    terms: tuple[sp.Expr, ...]
    has_potential: bool = False
    is_largest: bool = False
    has_same_rewards: bool = True  # as the model; some rules respond to a reward that they reshape

    @property
    def needs_rest(self) -> bool:
        return any(term.has(AtRest) for term in set(self.terms))

    def values(self, along: Along) -> Floats:
        """At each time, up to a constant."""
        weights = np.array(list(map(to_float, self.weights)))
        products = np.zeros((len(along.logs), len(weights)))
        alike, rewards = defaultdict(list), along.rewards(along.logs)
        for agent, key in enumerate(zip(self.terms, self.game.sizes, strict=True)):
            alike[key].append(agent)
        for (term, size), agents in alike.items():
            entries = np.array(self.game.offsets)[agents, None] + np.arange(size)
            rest = None if along.rest is None else along.rest[entries]
            products[:, agents] = weights[agents] * _term(term, along.logs[:, entries], rewards[:, entries], rest)
        total = products.max(axis=1) if self.is_largest else products.sum(axis=1)
        return total - self._potential(along, np.repeat(weights, self.game.sizes)) if self.has_potential else total

    def rows(self, notation: Notation) -> list[str]:
        """LaTeX, as the rows of an `align*`."""
        kinds = defaultdict(list)
        for label, term in zip(notation.labels, self.terms, strict=True):
            kinds[term].append(label)
        has_terms = set(kinds) != {0}
        summands = [r"-\Phi"] if self.has_potential else []
        if has_terms:
            summands.append((r"\max_s" if self.is_largest else r"\sum_s") + " w_s V_s")
        rows = ["V &= " + " + ".join(summands)]
        for term, labels in list(kinds.items())[:_SHOWN] if has_terms else ():
            scope = rf" \quad (s = {_listed(labels)})" if len(kinds) > 1 else ""
            rows.append(f"V_s &= {_term_latex(term)}{scope}")
        if len(kinds) > _SHOWN:
            rows.append(r"&\;\;\vdots")
        if set(self.weights) == {1}:
            rows.append("w_s &= 1")
        else:
            names = _listed([f"w_{{{label}}}" for label in notation.labels])
            values = _listed(list(map(latex, self.weights[: _SHOWN + 1])))
            rows.append(rf"({names}) &= \left({values}\right)")
        if self.has_potential:
            rows.append(self._potential_row(notation))
        return list(map(notation.lettering.finished_latex, rows))

    def _potential(self, along: Along, weights: Floats) -> Floats:
        """The line integral of the weighted rewards from the first state to each other (Gauss-Legendre)."""
        degrees = [0, *(len(term.against) for term in self.game.terms)]
        first, nodes = np.exp(along.logs[0]), 64 if self.game.formulas else 1 + max(degrees) // 2
        steps, total = np.exp(along.logs) - first, np.zeros(len(along.logs))
        for node, share in zip(*np.polynomial.legendre.leggauss(nodes), strict=True):
            total += share / 2 * (along.rewards(np.log(first + (1 + node) / 2 * steps)) * steps) @ weights
        return total

    def _potential_row(self, notation: Notation) -> str:
        """The polynomial if it is short, in all but each agent's last probability."""
        game = self.game
        if not game.formulas and 0 < game.dimension < game.size <= _MAX_EXPLICIT_SIZE:
            state = [entry for *free, _ in game.simplices for entry in (*free, 1 - sp.Add(*free))]
            if game.table_entries <= _MAX_EXPLICIT_ENTRIES:
                steps = [entry - entry.as_coeff_Add()[0] for entry in state]
                work = sp.Add(*np.repeat(self.weights, game.sizes) * game.rewards(state) * steps)
                polynomial = sp.Poly(work, *game.state_symbols)
                potential = sp.Add(
                    *(
                        c / sum(powers) * prod(map(pow, polynomial.gens, powers))
                        for powers, c in polynomial.terms()
                        if c
                    )
                )
                text = latex(potential, notation.names)
                if width(text) <= _WIDEST:
                    return rf"\Phi &= {text}"
        return r"d\Phi &= \sum_s w_s \, \mathbf{R}^{s} \cdot d\mathbf{x}^{s}"


def _term(term: sp.Expr, logs: Floats, rewards: Floats, rest: Floats | None) -> Floats:
    """From arrays [time, agent, action]. Inside, the last two axes are the actions i and j."""
    logs = np.maximum(logs, np.log(np.finfo(float).tiny), where=np.isinf(logs), out=logs.copy())[..., None]
    rewards = rewards - rewards.max(axis=-1, keepdims=True)  # no term depends on this, and exponentials stay finite
    known = {x: np.exp(logs), sp.log(x): logs, n: logs.shape[-2]}
    known |= {reward: rewards[..., None], other_reward: rewards[..., None, :]}
    if rest is not None:
        gaps = np.where(np.isinf(rest[..., None]), 0, logs - rest[..., None])
        known |= {AtRest(x): np.exp(rest[..., None]), sp.log(x / AtRest(x)): gaps, sp.log(AtRest(x) / x): -gaps}
    return np.broadcast_to(evaluate(term, known, _ARRAYS), (*logs.shape[:2], 1, 1))[..., 0, 0]


def _power(base: Floats, exponent: Fraction) -> Floats:
    return base ** float(exponent)


_ARRAYS = Arithmetic(
    to_float,
    {
        sp.Add: lambda *terms: sum(terms),
        sp.Mul: lambda *factors: prod(factors),
        sp.Max: lambda *values: reduce(np.maximum, values),
        sp.Pow: _power,
        **{getattr(sp, name): getattr(np, name.lower()) for name in ("Abs", "exp", "log", "sin", "cos", "tan", "tanh")},
        Total: partial(np.sum, axis=-2, keepdims=True),
        Pairs: partial(np.sum, axis=-1, keepdims=True),
        Spread: partial(np.ptp, axis=-2, keepdims=True),
    },
)


def _term_latex(term: sp.Expr) -> str:
    """With each number in front of its sum."""
    typical, texts = Symbols("s", r"\mathbf{x}^{s}", lambda index: f"x^{{s}}_{{{index}}}", {}), []
    for summand in sorted(term.as_ordered_terms(), key=sp.Expr.could_extract_minus_sign):
        factor, rest = summand.as_independent(x, reward, as_Add=False)
        texts.append({1: "", -1: "- "}.get(factor, latex(factor) + r" \, ") + rule_latex(rest, typical))
    return " + ".join(texts).replace("+ -", "-")


def _listed(items: list[str]) -> str:
    return ", ".join([*items[:_SHOWN], r"\ldots"] if len(items) > _SHOWN else items)
