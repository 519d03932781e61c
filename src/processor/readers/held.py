"""A small file whose bytes are kept, since recognising and reading it would open it several times."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from processor.core.structs import asdict
from processor.readers.failures import explained
from processor.readers.model import Cache
from processor.sources.files import SourceFile, is_on_disk


class _HeldFile(SourceFile, frozen=True):
    content: bytes = b""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        yield io.BytesIO(self.content)

    def read(self, most: int = -1) -> bytes:
        return self.content if most < 0 else self.content[:most]


def held_in_memory(file: SourceFile, most: int, cache: Cache) -> SourceFile | None:
    """None if it unpacks to more than `most` bytes."""
    with explained(file, "a file"), file.open() as stream:
        read = cache.hashing(file, stream.read) if is_on_disk(stream) else stream.read
        content = read(most)
        return None if read(1) else _HeldFile(**asdict(file), content=content)
