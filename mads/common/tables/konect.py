"""The header by which the files of KONECT, a collection of networks, are known. Their names have no fixed suffix."""

import re
from pathlib import Path

# Such as "% sym signed": the structure, and the kind of weights.
HEADER = re.compile(r"% ?(sym|asym|bip)\b[ \t]*(\w*)")
# The kinds in which a pair may have several links, which add up.
SEVERAL_LINKS = ("positive", "multisigned", "multiweighted", "multiposweighted", "dynamic")


def is_konect(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return bool(HEADER.match(file.readline(100)))
    except OSError:  # which the reader of its suffix will report
        return False
