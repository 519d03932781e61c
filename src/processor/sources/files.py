"""Source files: on disk, gzipped, or inside zip archives."""

import io
import os
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from processor.core import limits
from processor.core.errors import DataError, first_line, shown


@dataclass(frozen=True)
class SourceFile:
    name: str  # the path below root-path, written with /
    path: Path  # on disk; for a member, its outermost archive
    size: int
    modified: float
    members: tuple[str, ...] = ()  # the way in through archives
    stored_size: int = 0  # the bytes on disk that it expands from
    fault: str = ""  # why an archive could not be listed

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> "SourceFile":
        status = path.stat()
        return cls(name or shown(path), path, status.st_size, status.st_mtime, (), status.st_size)

    @property
    def plain_name(self) -> PurePosixPath:
        """Its name once it is unpacked."""
        return PurePosixPath(self.name[:-3] if self.name.lower().endswith(".gz") else self.name)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.fault:
            raise DataError(f"{self.name}: {self.fault}")
        with ExitStack() as stack:
            stream: Any = stack.enter_context(self.path.open("rb"))
            for member in self.members:
                archive = stack.enter_context(zipfile.ZipFile(_seekable(stream)))
                refuse_bomb(self.name, archive.getinfo(member).file_size, self.stored_size)
                stream = stack.enter_context(open_member(archive, member))
            if stream.peek(3)[:3] == b"\x1f\x8b\x08":
                stream = io.BufferedReader(_Bounded(stream, self))
            yield stream

    def read(self, most: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(most)

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        with self.open() as stream:
            yield _seekable(stream)


def open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """zlib-ng inflates at twice the speed of zlib. zipfile has no setting for it, and still checks size and CRC."""
    from zlib_ng import zlib_ng

    stream = archive.open(name)
    if archive.getinfo(name).compress_type == zipfile.ZIP_DEFLATED:
        vars(stream)["_decompressor"] = zlib_ng.decompressobj(-zlib_ng.MAX_WBITS)
    return stream


def _seekable(stream: IO[bytes]) -> IO[bytes]:
    """Seeking back in a compressed stream inflates it again from the start."""
    return stream if isinstance(getattr(stream, "raw", None), io.FileIO) else io.BytesIO(stream.read())


def refuse_bomb(name: str, expanded: int, stored: int) -> None:
    if expanded > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION_RATIO * stored):
        raise DataError(
            f"{name}: it expands past the limit of {limits.EXPANSION_FREE_BYTES // limits.MB} MB and "
            f"{limits.EXPANSION_RATIO} times its stored size. If you trust it, unpack it or save it as CSV yourself."
        )


class _Bounded(io.RawIOBase):
    """A gzip file does not say how large it is, so it is counted as it is read."""

    def __init__(self, packed: IO[bytes], file: SourceFile) -> None:
        from zlib_ng import gzip_ng

        self._packed, self._file = packed, file
        self._stream: gzip_ng.GzipNGFile = gzip_ng.open(packed)  # type: ignore[no-untyped-call]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        refuse_bomb(self._file.name, self._stream.tell(), min(self._packed.tell(), self._file.stored_size))
        return size


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def list_files(root: Path, leave_out: frozenset[Path] = frozenset()) -> list[SourceFile]:
    """Every file below `root`, in sorted order, with zip archives opened like folders."""
    files: list[SourceFile] = []

    def walk(folder: Path, prefix: str, above: frozenset[Path]) -> None:
        if (real := folder.resolve()) in above:  # a link that leads back up
            return
        for entry in os.scandir(folder):
            path, name = folder / entry.name, prefix + _readable(entry.name)
            if is_hidden(entry.name) or path in leave_out:
                continue
            try:
                if entry.is_dir():
                    walk(path, name + "/", above | {real})
                elif entry.is_file() or entry.is_symlink():
                    files.extend(unpacked(SourceFile.at(path, name)))
            except OSError as error:
                files.append(
                    SourceFile(name, path, 0, 0, fault=f"cannot be read: {first_line(error)}. Mend or move it.")
                )

    walk(root, "", frozenset())
    return sorted(files, key=lambda file: file.name)


def _readable(name: str) -> str:
    """macOS stores an accent apart from its letter, and Linux allows names that are not text."""
    return unicodedata.normalize("NFC", name.encode(errors="surrogateescape").decode(errors="backslashreplace"))


def unpacked(file: SourceFile) -> list[SourceFile]:
    """The file itself or, for a zip archive, its members."""
    if not file.name.lower().endswith(".zip"):
        return [file]
    found: list[SourceFile] = []
    waiting, seen = [file], 0
    try:
        while waiting:
            archive = waiting.pop()
            if len(archive.members) == limits.ARCHIVE_DEPTH:
                raise DataError(
                    f"its archives are nested past the limit of {limits.ARCHIVE_DEPTH}. Unpack it yourself."
                )
            for member in _members(archive):
                (waiting if member.name.lower().endswith(".zip") else found).append(member)
                seen += 1
            if seen > limits.ARCHIVE_MEMBERS:
                raise DataError(
                    f"it holds more than the limit of {limits.ARCHIVE_MEMBERS:,} files. Unpack it yourself."
                )
            refuse_bomb(file.name, sum(member.size for member in (*found, *waiting)), file.size)
    except DataError as error:
        return [replace(file, fault=str(error).removeprefix(f"{file.name}: "))]
    except (zipfile.BadZipFile, OSError, EOFError, RuntimeError, ValueError) as error:
        return [
            replace(file, fault=f"this is not a whole zip archive ({first_line(error)}). Get it again, or move it.")
        ]
    return found


def _members(archive: SourceFile) -> Iterator[SourceFile]:
    with archive.open_seekable() as stream, zipfile.ZipFile(stream) as opened:
        if len(set(opened.namelist())) < len(opened.namelist()):
            raise DataError("it holds two files of one name. Unpack it yourself, and keep the right one.")
        for info in opened.infolist():
            parts = [part for part in _readable(info.filename).replace("\\", "/").split("/") if part.strip(".")]
            if not info.is_dir() and not any(is_hidden(part) for part in parts):
                yield replace(
                    archive,
                    name="/".join([archive.name, *parts]),
                    size=info.file_size,
                    members=(*archive.members, info.filename),
                    stored_size=min(archive.stored_size, info.compress_size),
                )


def checked_zip(stream: IO[bytes], file: SourceFile) -> zipfile.ZipFile:
    """A workbook or Word document, which is a zip archive under another name."""
    archive = zipfile.ZipFile(stream)
    refuse_bomb(file.name, sum(info.file_size for info in archive.infolist()), file.stored_size)
    return archive
