"""Telling an untouched output of ours from any other file.

A format with room for a remark ends in a seal: a checksum of all before it, which travels with the file. Every output
also leaves a receipt in the cache, named by its checksum. For CSV, PNG and Gambit files that is the only proof.
Both can name the work that the file holds, where that is costly to repeat.
"""

import hashlib
import re
from pathlib import Path

from mads.common.files.cache import cache_folder, read_sealed, write_sealed

# Readers of PDF and netCDF stop at the end that the file itself declares.
_REMARKS = {
    **dict.fromkeys((".html", ".md", ".svg"), b"<!-- %s -->\n"),
    **dict.fromkeys((".tex", ".pdf"), b"%% %s\n"),
    **dict.fromkeys((".toml", ".py", ".nc"), b"# %s\n"),
}
_SEAL = re.compile(rb"\n\S+ Written by mads-hopfield(?: for ([\w ]+))?, checksum \w+(?: -->)?\n\Z")
_LONGEST_SEAL = 200


def sealed(content: bytes, suffix: str, work: str = "") -> bytes:
    """The content with its seal. `work` is a few plain words."""
    remark = _REMARKS.get(suffix.lower())
    if remark is None:
        return content
    purpose = f" for {work}" if work else ""
    checksum = hashlib.sha256(content).hexdigest()[:16]
    return content + b"\n" + remark % f"Written by mads-hopfield{purpose}, checksum {checksum}".encode()


def has_broken_seal(content: bytes, suffix: str) -> bool:
    """Whether the content was sealed, and has been edited since."""
    seal = _SEAL.search(content[-_LONGEST_SEAL:])
    if not seal:
        return b" Written by mads-hopfield" in content
    return content != sealed(content[: -len(seal[0])], suffix, (seal[1] or b"").decode())


def keep_receipt(content: bytes, work: str) -> None:
    write_sealed(_receipt(hashlib.sha256(content).hexdigest()), work.encode(errors="surrogateescape"))


def work_in(path: Path) -> str | None:
    """The costly work in an untouched output, or "" if it has none. None for any other file."""
    with path.open("rb") as file:  # which may be a stranger's, of any size
        receipt = read_sealed(_receipt(hashlib.file_digest(file, "sha256").hexdigest()))
        if receipt is not None:
            return receipt.decode(errors="surrogateescape")
        file.seek(max(0, file.tell() - _LONGEST_SEAL))
        seal = _SEAL.search(file.read())
    if not seal:
        return None
    content, work = path.read_bytes(), (seal[1] or b"").decode()
    return work if content == sealed(content[: -len(seal[0])], path.suffix, work) else None


def _receipt(checksum: str) -> Path:
    return cache_folder() / "receipts" / checksum[:32]
