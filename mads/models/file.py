"""The TOML model file."""

from pathlib import Path
from typing import Any, get_args

import tomli_w
from pydantic import BaseModel, ConfigDict, ValidationError

from mads.common.errors import InputError, excerpt, suggest
from mads.common.files import read_toml
from mads.models.expressions import written
from mads.models.model import Model
from mads.models.parts import Agent, Payoff, Reward

FORMAT_VERSION = 1


class _Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _AgentKeys(_Keys):
    actions: Any = None
    roles: dict[str, Any] | None = None
    alpha: Any = None
    beta: Any = None
    start: Any = None


class _PayoffKeys(_Keys):
    agent: str
    against: Any
    table: Any


class _RewardKeys(_Keys):
    agent: str
    formulas: Any


class _FileKeys(_Keys):
    format: int = FORMAT_VERSION
    title: str = ""
    time: Any = "continuous"
    parameters: dict[str, Any] = {}
    agents: dict[str, _AgentKeys]
    payoffs: list[_PayoffKeys] = []
    rewards: list[_RewardKeys] = []


def read_model(path: Path, settings: dict[str, Any]) -> Model:
    content = read_toml(path)
    try:
        model = _model(content, path.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return model.with_parameters(**settings)


def model_text(model: Model) -> str:
    """The text of a model file that reads back as this model."""
    content: dict[str, Any] = {"format": FORMAT_VERSION, "title": model.title, "time": model.time}
    content["parameters"] = {name: _plain(value) for name, value in model.parameters.items() if value is not None}
    content["agents"] = {agent.name: _agent_keys(agent) for agent in model.agents}
    tables = [{"agent": p.agent, "against": p.against, "table": _plain(p.table.tolist())} for p in model.payoffs]
    formulas = [{"agent": reward.agent, "formulas": _plain(reward.formulas)} for reward in model.rewards]
    return tomli_w.dumps(content | {key: value for key, value in (("payoffs", tables), ("rewards", formulas)) if value})


def _agent_keys(agent: Agent) -> dict[str, Any]:
    keys: dict[str, Any] = {"roles": dict(agent.roles)} if agent.roles else {"actions": agent.actions}
    keys |= {rate: _plain(value) for rate in ("alpha", "beta") if str(value := getattr(agent, rate)) != rate}
    return keys | ({"start": _plain(agent.start)} if agent.start else {})


def _plain(entry: Any) -> Any:
    if isinstance(entry, list | tuple):
        return [_plain(item) for item in entry]
    text = written(entry)
    if entry.is_Integer and abs(entry) < 2**63:
        return int(entry)
    return float(text) if entry.is_Rational and not entry.is_Integer and "/" not in text else text


def _model(content: dict[str, Any], default_title: str) -> Model:
    if isinstance(version := content.get("format"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"format {version} is newer than this release reads ({FORMAT_VERSION}). Upgrade mads-hopfield."
        )
    try:
        keys = _FileKeys.model_validate(content)
    except ValidationError as error:
        # A misspelt key is also a missing one, and its own name is the better clue.
        raise InputError(_explain(min(error.errors(), key=lambda e: e["type"] != "extra_forbidden"))) from None
    if not keys.payoffs and not keys.rewards:
        raise InputError("there are no payoffs. Add a [[payoffs]] section with agent, against and table.")
    for number, payoff in enumerate(keys.payoffs, 1):
        names = payoff.against if isinstance(payoff.against, list) else [payoff.against]
        if not all(isinstance(name, str) for name in names):
            raise InputError(f'[[payoffs]] number {number}: against must list names, such as against = ["Y"].')
    return Model(
        agents=[Agent(name, **dict(agent)) for name, agent in keys.agents.items()],
        payoffs=[Payoff(**dict(payoff)) for payoff in keys.payoffs],
        rewards=[Reward(**dict(reward)) for reward in keys.rewards],
        parameters=keys.parameters,
        title=keys.title or default_title,
        time=keys.time,
    )


def _explain(fault: Any) -> str:
    *parents, key = fault["loc"]
    if not parents:
        place, known = "the top level", _FileKeys
    else:
        place = (
            f"[[{parents[0]}]] number {parents[-1] + 1}" if isinstance(parents[-1], int) else f"[{'.'.join(parents)}]"
        )
        known = get_args(_FileKeys.model_fields[parents[0]].annotation)[-1]
    if fault["type"] == "extra_forbidden":
        if key in ("alpha", "beta"):
            return f"'{key}' does not belong in {place}. Move it under [parameters] or under an agent."
        return f"unknown key '{key}' in {place}. {suggest(key, known.model_fields)}"
    if fault["type"] == "missing":
        return f"{place} lacks '{key}'. Add it; `mads init` writes an example."
    wanted = {"list_type": f"sections with double brackets, as [[{key}]]", "string_type": "text in quotes"}.get(
        fault["type"], "a whole number" if key == "format" else "a section of keys, such as [agents.X]"
    )
    return f"'{key}' in {place} is {excerpt(fault['input'], 40)}, but must be {wanted}."
