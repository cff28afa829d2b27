"""Experience-weighted attraction in its deterministic limit. A reward that was forgone counts with the weight delta."""

from sympy import Symbol

from mads.rules.language import reward, x
from mads.rules.named import replicator
from mads.rules.rule import Rate, Rule
from mads.rules.time import FLOW, MAP

delta = Symbol("delta", real=True)
experienced = (delta + (1 - delta) * x) * reward

RULE = Rule(
    "ewa",
    growth={meaning: term.xreplace({reward: experienced}) for meaning, term in replicator.RULE.growth.items()},
    times=(FLOW, MAP),
    rates={"delta": Rate("weight of forgone rewards", 1, most=1)},
)
