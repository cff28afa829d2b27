"""The kinds of learning for which Lyapunov functions are known, recognised by the form of an agent's derived equation.

selection    log x grows by gain * reward - loss * log x + mutation / x
relaxation   x moves, at the rate loss, to the logit response of precision gain / loss
excess       players switch to each action at gain times its excess over the mean reward
comparison   players switch to each better action at gain times the difference
"""

from typing import Literal, NamedTuple

import sympy as sp

from mads.models.expressions.constants import sign, substituted
from mads.models.game.learners import Learner
from mads.rules.language import beta, linear_terms, n, reward, x
from mads.rules.named import bnn, logit, smith


class Protocol(NamedTuple):
    """No rate is negative. `mutation` may depend on the number of actions."""

    kind: Literal["selection", "relaxation", "excess", "comparison"]
    gain: sp.Expr
    loss: sp.Expr = sp.S.Zero
    mutation: sp.Expr = sp.S.Zero

    @property
    def explores(self) -> bool:
        """Whether every action keeps some probability, whatever it pays."""
        return bool(self.loss != 0 or self.mutation != 0)


def protocol_of(learner: Learner) -> Protocol | None:
    found = _selection(learner) or _relaxation(learner) or _switching(learner)
    if found is None:
        return None
    rates = [found.gain, found.loss, found.mutation.xreplace({n: sp.S.One})]
    rates.append(1 - found.loss * learner.dynamics.time.step)  # or a step would overshoot
    return found if all(sign(rate) in (0, 1) for rate in rates) else None


def _selection(learner: Learner) -> Protocol | None:
    dynamics = learner.dynamics
    if dynamics.remembers or (dynamics.discrete and not dynamics.response):
        return None
    terms = linear_terms(learner.value(sp.Add(*(factor * part for part, factor in dynamics.growth.items()))))
    gain, loss, mutation = (sp.S(terms.pop(part, 0)) for part in (reward, sp.log(x), 1 / x))
    is_uniform = not (mutation * n).has(n)
    return Protocol("selection", gain, -loss, mutation) if is_uniform and not terms else None


def _relaxation(learner: Learner) -> Protocol | None:
    rest = learner.rest
    if rest is None or rest.loss == 0:
        return None
    expected = rest.loss * logit.RULE.statement.xreplace({beta: rest.gain / rest.loss})
    return Protocol("relaxation", rest.gain, rest.loss) if sp.expand(_change(learner) - expected) == 0 else None


def _switching(learner: Learner) -> Protocol | None:
    if learner.dynamics.discrete:
        return None
    change = _change(learner)
    for kind, rule in (("excess", bnn.RULE), ("comparison", smith.RULE)):
        form = substituted(rule.statement, {beta: sp.S.One})
        part, factor = next(iter(linear_terms(form).items()))
        gain = linear_terms(change).get(part, 0) / factor
        if gain.is_number and sp.expand(change - gain * form) == 0:
            return Protocol(kind, gain)  # type: ignore[arg-type]
    return None


def _change(learner: Learner) -> sp.Expr:
    return learner.dynamics.time.field(x, learner.value(learner.dynamics.simplex))
