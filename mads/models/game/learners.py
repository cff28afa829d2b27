"""Which rule each agent follows and at which rates, from a rule's name or from a formula."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp

from mads.common.errors import InputError, excerpt, suggest
from mads.common.runtime.budget import bounded
from mads.models.expressions.constants import substituted
from mads.models.expressions.domain import without_domain
from mads.models.expressions.parsing import parse, symbol
from mads.models.expressions.positions import depends_on_state
from mads.rules import language
from mads.rules.calculus import Defined
from mads.rules.dynamics import Dynamics, Response, dynamics_of
from mads.rules.pairs import with_pairs
from mads.rules.rule import Rule, named_rule, rule_names
from mads.rules.time import FLOW, MAP, TIMES


class Learner(NamedTuple):
    """`rates` go with `dynamics.rates`. After them comes the mutation matrix, row by row, if the agent has one."""

    dynamics: Dynamics
    rates: tuple[sp.Expr, ...]

    @property
    def values(self) -> dict[sp.Symbol, sp.Expr]:
        return dict(zip(self.dynamics.rates, self.rates, strict=False))

    def value(self, expression: sp.Expr) -> sp.Expr:
        """An expression in the rule's rates, for this agent."""
        return substituted(expression, self.values)

    @property
    def memory_loss(self) -> sp.Expr:
        return self.value(self.dynamics.memory_loss)

    @property
    def keeps_faces(self) -> bool:
        """Whether an absent action stays absent. It does not in a map that forgets everything at each step."""
        return self.dynamics.is_logarithmic and not (self.dynamics.discrete and self.memory_loss == 1)

    @property
    def rest(self) -> Response | None:
        """A logit response with the same fixed points, for this agent's rates."""
        return self.dynamics.rest and Response(*map(self.value, self.dynamics.rest))

    @property
    def rests_only_at_nash(self) -> bool:
        """The theorem needs a positive speed, which one that depends on a variable may not be."""
        speed = self.values.get(language.beta, sp.S.One)
        return self.dynamics.rule.rests_at_nash and speed != 0 and not depends_on_state(speed)

    @property
    def is_boltzmann(self) -> bool:
        """Whether log x grows by gain * reward - loss * log x, as under the default rule."""
        response = self.dynamics.response
        return response is not None and self.value(response.reward) == language.reward

    def mapped(self, function: Callable[[sp.Expr], Any]) -> "Learner":
        """A rate that depends on the state is a formula, and stays as it is."""
        return Learner(self.dynamics, tuple(rate if depends_on_state(rate) else function(rate) for rate in self.rates))

    def simplified(self) -> "Learner":
        """Without the terms whose rates are 0, if the faces are then invariant, as for a mutator that never mutates."""
        if self.dynamics.is_logarithmic:
            return self
        zeros = [rate for rate, value in self.values.items() if value == 0]
        for chosen in [*([rate] for rate in zeros), zeros]:
            plainer = self.dynamics.without(frozenset(chosen))
            if plainer.is_logarithmic:
                return Learner(plainer, self.rates)
        return self


def as_rule(rule: Any, place: str) -> Rule:
    if isinstance(rule, Rule):
        return rule
    if not isinstance(rule, str):
        raise InputError(f'{place}: rule = {excerpt(rule)} is neither a name, such as "smith", nor a formula.')
    if rule.strip().lower() in rule_names():
        return named_rule(rule.strip().lower())
    if not is_formula(rule):
        raise InputError(
            f"{place}: there is no rule '{excerpt(rule)}'. {suggest(rule, rule_names())} "
            'A rule of your own is a formula in x and reward, such as "x*(reward - mean(reward))".'
        )
    try:
        return _typed(" ".join(rule.split()))
    except InputError as error:
        raise InputError(f"{place}, rule: {error}") from None


def is_formula(text: str) -> bool:
    return bool(re.search(r"\b(x|reward)\b", text))


def dynamics_in(rule: Rule, time: str, mutates: bool, place: str) -> Dynamics:
    if TIMES[time] not in rule.times:
        raise InputError(
            f'{place}: the rule {rule.name} is a {rule.times[0].noun}, but the model has time = "{time}". '
            f'Set time = "{rule.times[0].name}", or type the rule that you mean as a formula.'
        )
    return dynamics_of(rule, TIMES[time], mutates and rule.statement.has(language.mutation), frozenset())


@lru_cache(256)
def _typed(text: str) -> Rule:
    x, reward = symbol("x"), symbol("reward")

    def total(term: sp.Expr) -> sp.Expr:
        return language.Total(term) if term.has(x, reward) else language.n * term

    sums = {"sum": total, "mean": lambda term: language.Total(x * term), "pairs": language.Pairs}
    change = with_pairs(parse(text, sums, keeps_domain=True), symbol("other_x"), symbol("other_reward"))
    words = {language.n, language.other_x, language.other_reward}
    for name in sorted(used.name for used in change.free_symbols - words if "[" in used.name):
        raise InputError(f"'{name}' has no place in a rule, which knows x and reward. Put it in a reward formula.")
    change = change.xreplace({x: language.x, reward: language.reward})
    domain = tuple(sorted((term.args[0] for term in change.atoms(Defined)), key=sp.default_sort_key))
    rule = Rule(text, without_domain(change), times=(FLOW, MAP), domain=domain)
    forms = (dynamics_of(rule, time, False, frozenset()) for time in rule.times)
    if bounded(lambda: [(form.fields, form.ignores_common_reward, form.rest) for form in forms], seconds=10) is None:
        raise InputError("the formula is too involved to derive from. Write it with fewer products of sums.")
    return rule
