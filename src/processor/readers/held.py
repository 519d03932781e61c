"""A small file whose bytes are kept, since recognising and reading it would open it several times."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from processor.core.structs import asdict
from processor.readers.failures import explained
from processor.sources.files import SourceFile


class _HeldFile(SourceFile, frozen=True):
    content: bytes = b""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        yield io.BytesIO(self.content)

    def read(self, most: int = -1) -> bytes:
        return self.content if most < 0 else self.content[:most]


def held_in_memory(file: SourceFile, most: int) -> SourceFile | None:
    """None if it unpacks to more than `most` bytes."""
    with explained(file, "a file"):
        content = file.read(most + 1)
    return _HeldFile(**asdict(file), content=content) if len(content) <= most else None
