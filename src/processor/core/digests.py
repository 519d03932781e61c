"""Tell whether bytes are the same as they were, about as fast as they can be read."""

from collections.abc import Callable, Iterator
from pathlib import Path

import xxhash

_BLOCK_BYTES = 1 << 19  # which stay in the processor's cache between the read and the hash


def digest_of(data: bytes | memoryview | str) -> str:
    return xxhash.xxh3_128_hexdigest(data.encode(errors="backslashreplace") if isinstance(data, str) else data)


def file_digest(path: Path, start: int = 0, length: int | None = None) -> str | None:
    """Of a whole file, or of a stretch of it. None if it cannot be read."""
    digest = xxhash.xxh3_128()
    try:
        for block in blocks_of(path, start, length):
            digest.update(block)
    except OSError:
        return None
    return digest.hexdigest()


def digesting(read: Callable[[int], bytes], at_end: Callable[[str], None]) -> Callable[[int], bytes]:
    """`read`, which hands on the digest of all that it has given, once it has no more."""
    digest = xxhash.xxh3_128()

    def read_and_digest(size: int) -> bytes:
        if data := read(size):
            digest.update(data)
        else:
            at_end(digest.hexdigest())
        return data

    return read_and_digest


def spans_of(start: int, length: int, most: int) -> list[tuple[int, int]]:
    """A stretch of bytes in pieces, each with its start and length."""
    stop = start + length
    return [(offset, min(most, stop - offset)) for offset in range(start, stop, most)]


def blocks_of(path: Path, start: int = 0, length: int | None = None) -> Iterator[memoryview]:
    """Each is overwritten by the next."""
    with path.open("rb", buffering=0) as file:
        remaining = file.seek(0, 2) - start if length is None else length
        buffer = memoryview(bytearray(max(0, min(_BLOCK_BYTES, remaining))))
        file.seek(start)
        while remaining > 0 and (size := file.readinto(buffer[:remaining])):
            yield buffer[:size]
            remaining -= size
