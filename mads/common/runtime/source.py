"""What compiled code was made from, so that the cache never serves code of another source."""

import hashlib
import sys
from functools import cache
from pathlib import Path


@cache
def source_hash(module_name: str) -> str:
    """Of all of `mads`, and of the package or the folder that this imported module lies in.

    Compiled code holds the constants and the helpers of every module that it imports, so no smaller part is safe.
    """
    packages = {"mads", module_name.partition(".")[0]}
    return hashlib.sha256(" ".join(sorted(map(_package_hash, packages))).encode()).hexdigest()


@cache
def _package_hash(name: str) -> str:
    path = Path(str(sys.modules[name].__file__))
    files = path.parent.rglob("*.py") if path.name == "__init__.py" else path.parent.glob("*.py")
    digest = hashlib.sha256()
    for file in sorted(map(str, files)):
        digest.update(Path(file).read_bytes())
    return digest.hexdigest()
