"""Writing a model for other programs."""

import os
from pathlib import Path

from mads.common.files import check_output, write_whole
from mads.models.file import model_text
from mads.models.model import Model
from mads.models.nfg import nfg_text
from mads.symbolic.standalone import python_text

_WRITERS = {".toml": model_text, ".nfg": nfg_text, ".py": python_text}


def export(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model file (.toml), a Gambit game (.nfg), or the derived equations as a module for scipy (.py)."""
    check_output(target := Path(path), tuple(_WRITERS))
    write_whole(target, _WRITERS[target.suffix.lower()](model))
