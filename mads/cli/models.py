"""`mads games`, `mads rules`, `mads init`, `mads show` and `mads export`."""

import inspect
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import mads
from mads.cli import options
from mads.common.commands import cli
from mads.common.commands.cli import AsJson, note, print_json
from mads.common.documents.document import Document, Table, reproduction
from mads.common.errors import InputError
from mads.common.files.atomic import write_whole
from mads.common.files.outputs import check_output, is_forced
from mads.common.provenance import Provenance


def games(as_json: AsJson = False) -> None:
    """List the built-in models."""
    from mads.common.documents.render.terminal import print_blocks
    from mads.models.builders.catalogue import BUILT_IN
    from mads.models.expressions.parsing import written
    from mads.models.loading import sizes_of

    listed: list[dict[str, Any]] = []
    for name, build in BUILT_IN.items():
        sizes = {key: +value for key, value in sizes_of(name).items()}  # a switch shows as 0 or 1
        settings = sizes | {key: written(value) for key, value in build().parameters.items()}
        listed.append({"name": name, "description": inspect.getdoc(build) or "", "settings": settings})
    if as_json:
        print_json({**Provenance().as_record(), "games": listed})
    else:
        rows = [[game["name"], game["description"], _as_settings(game["settings"])] for game in listed]
        print_blocks([Table(["Name", "What it is", "Defaults for --set"], rows)])


def rules(as_json: AsJson = False) -> None:
    """List the learning rules that have names."""
    from mads.common.documents.render.terminal import print_blocks
    from mads.rules.rule import describe_rules

    listed = describe_rules()
    if as_json:
        print_json({**Provenance().as_record(), "rules": listed})
    else:
        rows = [
            [rule["name"], rule["description"], ", ".join(rule["times"]), _as_settings(rule["rates"])]
            for rule in listed
        ]
        print_blocks([Table(["Name", "What it is", "Time", "Defaults for --set"], rows)])


def _as_settings(values: dict[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in values.items())


def init(
    output: Annotated[Path, typer.Argument(metavar="PATH", help="The file to write.")] = Path("game.toml"),
    template: Annotated[
        Literal["two-agents", "three-parties"],
        typer.Option(help="Two matrices of numbers, or a table of outcomes in symbols."),
    ] = "two-agents",
    as_json: AsJson = False,
) -> None:
    """Write a commented model file to start from."""
    if output.is_file() and not is_forced():  # the name may be only the default, so even an output of ours stays
        raise InputError(f"{output} exists already. Choose another name, or add --force to replace it.")
    check_output(output, (".toml",))
    content = resources.files("mads.models.formats").joinpath("templates", f"{template}.toml").read_bytes()
    write_whole(output, content)  # the user's, unsealed
    report_written(output, as_json)


def show(
    source: options.Source,
    settings: options.Settings = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a page: .html, .md or .tex.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show a model as it was read, with labelled payoff tables."""
    model = options.load(source, settings)
    if output:
        from mads.common.documents.render.output import write_document

        record = reproduction(model.provenance(), cli.command_line())
        write_document(Document(model.title or "Model", [*model.blocks(), record]), output)
        note(f"Wrote {output}")
    cli.show(model, as_json)


def export(
    source: options.Source,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A model file (.toml), a Gambit game (.nfg) or Python (.py).")
    ],
    settings: options.Settings = None,
    as_json: AsJson = False,
) -> None:
    """Write a model as a model file, for Gambit, or as a Python function for scipy."""
    check_output(output, (".toml", ".nfg", ".py"))
    mads.export(options.load(source, settings), output)
    report_written(output, as_json)


def report_written(path: Path, as_json: bool) -> None:
    note(f"Wrote {path}")
    if as_json:
        print_json({**Provenance().as_record(), "output": str(path)})


COMMANDS = (games, rules, init, show, export)
