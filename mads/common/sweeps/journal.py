"""The finished cells of an unfinished sweep, in a file that is only ever appended to.

Its name holds the job's fingerprint, so other settings never read it. Each line is one batch, behind its checksum.
"""

import json
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mads.common.errors import InputError
from mads.common.sweeps.job import Outcome


class Journal:
    def __init__(self, folder: Path, fingerprint: str) -> None:
        self.path = folder / f"sweep-{fingerprint}.unfinished"
        with self._explained():  # a place that cannot be written is refused before any work is done
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()

    def read(self) -> Iterator[Outcome]:
        """A line that was cut short or damaged is passed over, and its cells are computed again."""
        with self._explained(), suppress(FileNotFoundError), self.path.open("rb") as lines:
            for line in lines:
                seal, _, batch = line.strip().partition(b" ")
                if batch and seal == _seal(batch):
                    yield from (Outcome(*fields) for fields in json.loads(batch))

    def append(self, outcomes: Sequence[Outcome]) -> None:
        batch = json.dumps(outcomes, default=float).encode()
        with self._explained(), self.path.open("ab") as file:
            file.write(b"\n" + _seal(batch) + b" " + batch)

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"Cannot keep progress in {self.path}: {error.strerror}. Choose another place.") from None


def _seal(batch: bytes) -> bytes:
    return b"%08x" % zlib.crc32(batch)
