"""Optimistic learning: the agent responds to the rewards that it expects if their last change goes on."""

from sympy import Symbol

from mads.rules.language import last_reward, reward
from mads.rules.named import replicator
from mads.rules.rule import Rate, Rule
from mads.rules.time import MAP

optimism = Symbol("optimism", real=True)
forecast = reward + optimism * (reward - last_reward)

RULE = Rule(
    "optimistic",
    growth={meaning: term.xreplace({reward: forecast}) for meaning, term in replicator.RULE.growth.items()},
    times=(MAP,),
    rates={"optimism": Rate("optimism", 1)},
)
