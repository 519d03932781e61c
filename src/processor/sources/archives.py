"""Zip archives and gzip streams, unpacked as they are read, within the limits."""

import io
import struct
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from processor.core import limits
from processor.core.errors import DataError

ZIP_START = b"PK\x03\x04"
_DEFLATE64 = 9
_PIECE_BYTES = 1 << 18
_LEFT_TO_ZIPFILE = (zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_LOCAL_HEADER = struct.Struct("<4s22xHH")


class ArchiveError(DataError):
    """`reason` is the message without the file's name."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


def refuse_bomb(name: str, expanded: int, stored: int) -> None:
    if expanded > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION_RATIO * stored):
        raise ArchiveError(
            name,
            f"it expands past the limit of {limits.EXPANSION_FREE_BYTES // limits.MB} MB and "
            f"{limits.EXPANSION_RATIO} times its stored size. If you trust it, unpack it or save it as CSV yourself.",
        )


class Archive:
    """A zip archive in a seekable stream, which its caller closes. `name` is for messages."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name = stream, name
        self.directory = zipfile.ZipFile(stream)
        stream.seek(0)
        # With its own directory cut off, zipfile would find that of an archive stored inside it.
        if stream.read(4) == ZIP_START and all(member.header_offset for member in self.directory.infolist()):
            raise zipfile.BadZipFile("its list of files is missing")

    def close(self) -> None:
        self.directory.close()

    def open(self, member: str) -> IO[bytes]:
        entry = self._readable_entry(member)
        if entry.compress_type in _LEFT_TO_ZIPFILE:
            return self.directory.open(entry)
        return io.BufferedReader(_Pieces(self._checked(entry)))

    def pieces(self, member: str) -> Iterator[bytes]:
        """Its bytes as they are unpacked, which a stream would copy once more."""
        entry = self._readable_entry(member)
        if entry.compress_type in _LEFT_TO_ZIPFILE:
            with self.directory.open(entry) as stream:
                yield from iter(partial(stream.read, _PIECE_BYTES), b"")
        else:
            yield from filter(None, self._checked(entry))

    def _readable_entry(self, member: str) -> zipfile.ZipInfo:
        entry = self.directory.getinfo(member)
        if entry.flag_bits & 1:
            raise ArchiveError(
                self._name, "its zip archive has a password. Unpack it with the password, and read what comes out."
            )
        if entry.compress_type not in (zipfile.ZIP_DEFLATED, _DEFLATE64, *_LEFT_TO_ZIPFILE):
            raise ArchiveError(
                self._name, f"its zip archive is packed by a rare method ({entry.compress_type}). Unpack it with 7-Zip."
            )
        return entry

    def read(self, member: str) -> bytes:
        with self.open(member) as stream:
            return stream.read()

    def _checked(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        from zlib_ng import zlib_ng

        size = checksum = 0
        for piece in self._inflated64(entry) if entry.compress_type == _DEFLATE64 else self._inflated(entry):
            size, checksum = size + len(piece), zlib_ng.crc32(piece, checksum)
            if size > entry.file_size:
                break
            yield piece
        if (size, checksum) != (entry.file_size, entry.CRC):
            raise zipfile.BadZipFile(f"{entry.filename} lacks the size and CRC that the archive states")

    def _inflated(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        """zlib-ng inflates at twice the speed of zlib, and zipfile has no setting for it."""
        from zlib_ng import zlib_ng

        inflater = zlib_ng.decompressobj(-zlib_ng.MAX_WBITS)
        for packed in self._packed(entry, 1 << 16):
            while packed and not inflater.eof:
                yield inflater.decompress(packed, _PIECE_BYTES)
                packed = inflater.unconsumed_tail
        yield inflater.flush()

    def _inflated64(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        """Windows packs large files so. This inflater takes no bound on its output, so it is fed little at a time."""
        import inflate64

        return map(inflate64.Inflater().inflate, self._packed(entry, 1 << 12))

    def _packed(self, entry: zipfile.ZipInfo, step: int) -> Iterator[bytes]:
        self._stream.seek(entry.header_offset)
        signature, name_bytes, extra_bytes = _LOCAL_HEADER.unpack(self._stream.read(_LOCAL_HEADER.size))
        if signature != ZIP_START:
            raise zipfile.BadZipFile(f"{entry.filename} is not where the archive says")
        start = entry.header_offset + _LOCAL_HEADER.size + name_bytes + extra_bytes
        for offset in range(0, entry.compress_size, step):
            self._stream.seek(start + offset)
            yield self._stream.read(min(step, entry.compress_size - offset))


def gunzipped(packed: IO[bytes], name: str, stored_size: int) -> IO[bytes]:
    """A gzip file does not say how large it is, so it is counted as it is read."""
    from zlib_ng import gzip_ng

    def pieces() -> Iterator[bytes]:
        size = 0
        with gzip_ng.open(packed) as stream:  # type: ignore[no-untyped-call]
            while piece := stream.read(_PIECE_BYTES):
                size += len(piece)
                refuse_bomb(name, size, min(packed.tell(), stored_size))
                yield piece

    return io.BufferedReader(_Pieces(pieces()))


class _Pieces(io.RawIOBase):
    """A stream of the bytes that an iterator gives."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest, self._position = filter(None, pieces), memoryview(b""), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        self._position += size
        return size

    def readall(self) -> bytes:
        data, self._rest = b"".join([self._rest, *self._pieces]), memoryview(b"")
        self._position += len(data)
        return data
