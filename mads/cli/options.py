"""The arguments that the commands share."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import typer

import mads
from mads.common.commands.cli import note
from mads.common.commands.options import Settings as Settings
from mads.common.commands.options import assignments as assignments
from mads.common.errors import InputError
from mads.common.files.outputs import keep_inputs

if TYPE_CHECKING:
    from mads.models.spec.model import Model

Source: TypeAlias = "str | Model"  # a name or a path, or the game that `with_model_arguments` made of two matrices
Starts = Annotated[
    list[str] | None,
    typer.Option("--start", metavar="AGENT=P1,P2,...", help="Set an agent's or a variable's start. Repeatable."),
]
Tolerance = Annotated[float, typer.Option(help="The relative error allowed in each probability, per step.")]
TimeLimit = Annotated[float, typer.Option(metavar="SECONDS", help="When to stop searching, and keep what was found.")]

_MODEL_ARGUMENTS = {
    "source": Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="A built-in name (see `mads games`), a .toml or .nfg file, or a table of payoffs or of pairs: a .csv, "
            '.xlsx, .npy or .mat file, or rows such as "[[3, 0], [5, 1]]".',
        ),
    ],
    "second": Annotated[
        str | None,
        typer.Option(metavar="MATRIX", help="With a matrix as MODEL: the second agent's, or same, zero-sum or self."),
    ],
    "second_rows": Annotated[
        Literal["own", "opponent"] | None,
        typer.Option(help="Whose actions the second matrix's rows are: the second agent's own, or its opponent's."),
    ],
    "rule": Annotated[
        str | None,
        typer.Option(
            "--rule",
            metavar="RULE",
            help="Every agent's learning rule: a name (see `mads rules`), or a formula in x and reward. "
            "--set rule_X=NAME and --set alpha_X=VALUE are for agent X alone.",
        ),
    ],
    "time": Annotated[Literal["continuous", "discrete"] | None, typer.Option(help="A flow or a map.")],
    "learning": Annotated[
        list[str] | None,
        typer.Option(
            metavar="RATE=VALUE",
            help="Every agent's rate of learning, apart from a parameter of the same name, as alpha=0. Repeatable.",
        ),
    ],
    "assume": Annotated[
        list[str] | None,
        typer.Option(metavar="COMPARISON", help='What holds for the parameters, as "V, C > 0". Repeatable.'),
    ],
}


def with_model_arguments(command: Callable[..., None]) -> Callable[..., None]:
    """Fill a command's `source`, if it has one, from MODEL, --second and --second-rows.

    --rule, --time, --learning and --assume join its `settings`, unless it has an option of that name itself.
    """
    signature = inspect.signature(command)
    if "source" not in signature.parameters:
        return command
    added = {
        name: kind for name, kind in _MODEL_ARGUMENTS.items() if name == "source" or name not in signature.parameters
    }

    @functools.wraps(command)
    def extended(source: str, second: str | None, second_rows: Any, **others: Any) -> None:
        _keep_inputs(source, second, others.values())
        chosen = {name: others.pop(name) for name in ("rule", "time", "learning", "assume") if name in added}
        others["settings"] = [*_as_settings(chosen), *(others["settings"] or ())]
        from mads.models.formats.matrices import is_matrix

        if second is None and second_rows is None and not is_matrix(source):
            return command(source, **others)
        settings = assignments(others["settings"], "--set", "alpha=0.1")
        learning = {name: value for name, value in settings.items() if name.startswith("learning.")}
        model = mads.load_matrices(source, second, second_rows=second_rows, **learning)
        if command.__name__ != "show":
            _echo_payoffs(model)
        return command(model, **others)

    parameters = dict(signature.parameters)
    for name, annotation in added.items():
        parameter = parameters.get(name) or inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
        parameters[name] = parameter.replace(annotation=annotation)
    vars(extended)["__signature__"] = signature.replace(parameters=list(parameters.values()))
    extended.__annotations__ = command.__annotations__ | added
    return extended


def _as_settings(options: Mapping[Any, Any]) -> list[str]:
    """The values of --rule, --time, --learning and --assume as --set takes them."""
    settings = [f"{name}={options[name]}" for name in ("rule", "time") if options.get(name)]
    rates = assignments(options.get("learning"), "--learning", "alpha=0")
    settings += [f"learning.{name}={value}" for name, value in rates.items()]
    for text in options.get("assume") or ():
        if not any(mark in text for mark in "<>=≤≥≠"):
            raise InputError(f'--assume "{text}" compares nothing. Write it in quotes, as --assume "V, C > 0".')
    if options.get("assume"):
        settings.append("assume=" + "; ".join(options["assume"]))
    return settings


def _keep_inputs(source: str, second: str | None, arguments: Iterable[Any]) -> None:
    """Every other path that a command takes is one that it writes."""
    listed = (item for argument in arguments for item in (argument if isinstance(argument, list) else [argument]))
    replaced = [path for path in listed if isinstance(path, Path) and os.path.lexists(path)]
    read = [Path(name) for name in (source, second) if name]
    if replaced and source.lower().endswith(".toml"):
        from mads.models.formats.file import files_read_by

        read += files_read_by(Path(source))
    keep_inputs(replaced, read)


def _echo_payoffs(model: "Model") -> None:
    """A transposed matrix gives no error, so show how the matrices were read."""
    from mads.common.documents.render.terminal import to_string
    from mads.present.text.model import payoff_tables

    note(to_string(payoff_tables(model)) + "\n")


def load(source: Source, settings: list[str] | None) -> "Model":
    values = assignments(settings, "--set", "alpha=0.1")
    return mads.load(source, **values)


def starts(texts: list[str] | None, option: str = "--start") -> dict[str, list[str]]:
    return {name: entries.split(",") for name, entries in assignments(texts, option, "X=0.2,0.8").items()}
