"""Keywords that look like parameters, but choose the rule, the kind of time, or one agent's own rule or rate."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from mads.models.game.learners import as_rule, is_formula
from mads.models.spec.parts import Agent
from mads.rules.rule import Rule, known_rates
from mads.rules.time import TIMES


def may_be_setting(name: Any) -> bool:
    key, _, owner = str(name).partition("_")
    return key == "rule" or name in ("time", "nodes") or bool(owner and key in known_rates())


def split_settings(agents: Sequence[Agent], keywords: Mapping[str, Any], taken: Collection[str]) -> dict[str, Any]:
    """The model's `agents` and `parameters`, and its `rule`, `time` and `nodes` if they are set.

    `rule_X` is agent X's rule. `alpha_X` stays a parameter, and becomes X's alpha. A name that is `taken`, because the
    model has another use for it, is an ordinary parameter.
    """
    parameters, changed = dict(keywords), dict[str, Any](agents=tuple(agents))
    free = {name: value for name, value in keywords.items() if isinstance(name, str) and name not in taken}
    if isinstance(free.get("time"), str) and free["time"] in TIMES:
        changed["time"] = parameters.pop("time")
    if "nodes" in free and any(agent.domain for agent in agents):
        changed["nodes"] = parameters.pop("nodes")
    if _is_rule(free.get("rule"), keywords):
        changed["rule"] = as_rule(parameters.pop("rule"), "The model")
        changed["agents"] = tuple(agent.replace(rule=None) if agent.rule else agent for agent in agents)
    own: dict[str, dict[str, Any]] = {}
    for name, value in free.items():
        key, _, owner = name.partition("_")
        if owner and (key in known_rates() or (key == "rule" and _is_rule(value, keywords))):
            own.setdefault(owner, {})[key] = name
    if own:
        changed["agents"] = tuple(_with_own(agent, own, keywords, parameters) for agent in changed["agents"])
    return {**changed, "parameters": parameters}


def _with_own(agent: Agent, own: Mapping[str, Any], keywords: Mapping[str, Any], parameters: dict[str, Any]) -> Agent:
    """What is set for X holds for each of its strategies in a Markov game, such as X.good."""
    names = own.get(agent.name) or own.get(agent.name.rpartition(".")[0], {})
    parameters.pop(names.get("rule"), None)
    keys = {key: keywords[name] if key == "rule" else name for key, name in names.items()}
    return agent.replace(**keys) if keys else agent


def _is_rule(value: Any, parameters: Collection[str]) -> bool:
    is_word = isinstance(value, str) and value.isidentifier() and value not in parameters
    return isinstance(value, Rule) or is_word or (isinstance(value, str) and is_formula(value))
