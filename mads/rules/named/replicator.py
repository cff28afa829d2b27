"""The replicator equation with memory loss: the mean field of Boltzmann Q-learning."""

from sympy import log

from mads.rules.language import alpha, beta, mean, reward, x
from mads.rules.rule import Rule
from mads.rules.time import FLOW, MAP

RULE = Rule(
    "replicator",
    growth={"exploitation": beta * (reward - mean(reward)), "exploration": alpha * (mean(log(x)) - log(x))},
    times=(FLOW, MAP),
)
