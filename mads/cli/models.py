"""`mads games`, `mads init`, `mads show` and `mads export`."""

import inspect
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

import typer

import mads
from mads.cli import options
from mads.common import cli
from mads.common.cli import AsJson, note, print_json
from mads.common.document import Table
from mads.common.errors import InputError
from mads.common.files import check_output, write_whole
from mads.common.provenance import Provenance


def games(as_json: AsJson = False) -> None:
    """List the built-in models."""
    from mads.common.render.terminal import print_blocks
    from mads.models.catalogue import BUILT_IN
    from mads.models.expressions import written
    from mads.models.loading import sizes_of

    listed: list[dict[str, Any]] = []
    for name, build in BUILT_IN.items():
        settings = sizes_of(name) | {key: written(value) for key, value in build().parameters.items()}
        listed.append({"name": name, "description": inspect.getdoc(build) or "", "settings": settings})
    if as_json:
        print_json({**Provenance().to_json(), "games": listed})
    else:
        rows = [[g["name"], g["description"], " ".join(f"{k}={v}" for k, v in g["settings"].items())] for g in listed]
        print_blocks([Table(["Name", "What it is", "Defaults for --set"], rows)])


def init(
    path: Annotated[Path, typer.Argument(help="The file to write.")] = Path("game.toml"), as_json: AsJson = False
) -> None:
    """Write a commented model file to start from."""
    check_output(path, (".toml",))
    _keep_model_file(path)
    write_whole(path, resources.files("mads.models").joinpath("template.toml").read_bytes())
    report_written(path, as_json)


def show(source: options.Source, settings: options.Settings = None, as_json: AsJson = False) -> None:
    """Show a model as it was read, with labelled payoff tables."""
    cli.show(options.load(source, settings), as_json)


def export(
    source: options.Source,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A model file (.toml), a Gambit game (.nfg) or Python (.py).")
    ],
    settings: options.Settings = None,
    as_json: AsJson = False,
) -> None:
    """Write a model as a model file, for Gambit, or as a Python function for scipy."""
    _keep_model_file(output)
    mads.export(options.load(source, settings), output)
    report_written(output, as_json)


def _keep_model_file(path: Path) -> None:
    if path.suffix.lower() == ".toml" and path.exists():
        raise InputError(f"{path} exists already. Choose another name, or delete it first.")


def report_written(path: Path, as_json: bool) -> None:
    note(f"Wrote {path}")
    if as_json:
        print_json({**Provenance().to_json(), "output": str(path)})


COMMANDS = (games, init, show, export)
