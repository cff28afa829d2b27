"""Writing a model for other programs."""

import os

from mads.common.arguments import checked_path
from mads.common.files.outputs import check_output, write_output
from mads.compile.source.standalone import python_text
from mads.models.formats.file_text import model_text
from mads.models.formats.nfg import nfg_text
from mads.models.loading import ModelLike, load

_WRITERS = {".toml": model_text, ".nfg": nfg_text, ".py": python_text}


def export(model: ModelLike, path: str | os.PathLike[str], *, force: bool = False) -> None:
    """Write a model file (.toml), a Gambit game (.nfg), or the derived equations as a module for scipy (.py).

    model   a model, a built-in name or a path
    path    the file to write, whose suffix chooses the format
    force   replaces a file that is not an untouched output
    """
    target = checked_path(path)
    check_output(target, tuple(_WRITERS), force=force)
    write_output(target, _WRITERS[target.suffix.lower()](load(model)), force=force)
