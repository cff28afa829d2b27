"""A model from a built-in name or a file."""

import inspect
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from mads.common.errors import InputError, excerpt, suggest
from mads.models.builders.catalogue import BUILT_IN
from mads.models.builders.markov import repeated
from mads.models.expressions.parsing import exact
from mads.models.formats.nfg import read_nfg
from mads.models.spec.model import Model

ModelLike: TypeAlias = Model | str | os.PathLike[str]  # what `load` takes


def load(source: ModelLike, /, **parameters: object) -> Model:
    """A model from a name or a file.

    source       a built-in name (`mads games` lists them), a .toml or .nfg file, a table of pairs or of outcomes, or a
                 model
    parameters   values by name, where None leaves a symbol. `rule` and `time` set those of the model, and `rule_X` or
                 `alpha_X` those of agent X alone. `learning={"alpha": 0}` sets every agent's rates apart from the
                 parameters, `assume=["V, C > 0"]` adds assumptions, and `letters={"X": "p"}` names probabilities

    >>> load("rock-scissors-paper", alpha=0.02).values["alpha"]
    1/50
    >>> load("matching-pennies", rule="optimistic", time="discrete", alpha_X=0.1).game.time
    MAP
    """
    if isinstance(source, Model):
        return source.with_parameters(**parameters)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"{excerpt(repr(source), 60)} is no model, name or path. A payoff matrix does not say who plays it: pass "
            "it to mads.one_population, or with the other agent's to mads.two_agents."
        )
    if source in BUILT_IN:
        return _built_in(str(source), parameters)
    path = Path(source)
    if path.suffix.lower() == ".toml":
        from mads.models.formats.file import read_model  # pydantic is slow to load

        return read_model(path, parameters)
    if path.suffix.lower() == ".nfg":
        model = read_nfg(path)
        return (model if model.title else replace(model, title=path.stem)).with_parameters(**parameters)
    from mads.models.formats import matrices

    if matrices.is_matrix(str(source)):
        return matrices.load_matrices(source, None, second_rows=None, **parameters)
    raise InputError(f"'{source}' is no built-in model, and no .toml or .nfg file. {suggest(str(source), BUILT_IN)}")


def repeated_game(model: ModelLike, /, **parameters: object) -> Model:
    """The same agents, each with a strategy for every last joint action.

    model        the game of one round, as `load` takes it
    parameters   values, as in `load`. `discount` is needed

    >>> repeated_game("stag-hunt", discount=0.9).names[:2]
    ('X.Stag_Stag', 'X.Stag_Hare')
    """
    return repeated(load(model), parameters)


def sizes_of(name: str) -> dict[str, int | float]:
    """What shapes a built-in model and is no parameter, such as its number of agents, with the defaults."""
    arguments = inspect.signature(BUILT_IN[name]).parameters.values()
    return {argument.name: argument.default for argument in arguments}


def _built_in(name: str, parameters: dict[str, Any]) -> Model:
    defaults = sizes_of(name)
    sizes = {key: exact(parameters[key], key) for key in defaults if key in parameters}
    for key, value in sizes.items():
        if isinstance(defaults[key], float) and value.is_number:
            continue
        if not value.is_Integer or value < 0:
            raise InputError(
                f"{key} = {value} must be a {'whole number' if isinstance(defaults[key], int) else 'number'}."
            )
        if isinstance(defaults[key], bool) and value > 1:
            raise InputError(f"{key} = {value} is a switch. Use 0 or 1.")
    model = BUILT_IN[name](**{key: type(defaults[key])(value) for key, value in sizes.items()})
    return model.with_parameters(**{key: value for key, value in parameters.items() if key not in sizes})
