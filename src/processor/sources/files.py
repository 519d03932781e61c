"""Source files: on disk, gzipped, or inside zip archives."""

import io
import os
import posixpath
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from processor.core import limits
from processor.core.errors import DataError, first_line, shown
from processor.core.structs import Struct, replace
from processor.sources.archives import Archive, ArchiveError, gunzipped, refuse_bomb

BROKEN_DOWNLOAD = "it ends in zero bytes, as a broken download does. Get it again."
_ZERO_TAIL = 32


class SourceFile(Struct, frozen=True):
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
        return cls(name or shown(path), path, size=status.st_size, modified=status.st_mtime, stored_size=status.st_size)

    @property
    def plain_name(self) -> PurePosixPath:
        """Its name once it is unpacked."""
        return PurePosixPath(self.name[:-3] if self.name.lower().endswith(".gz") else self.name)

    @property
    def suffix(self) -> str:
        """Such as .csv, in lower case, once it is unpacked."""
        return posixpath.splitext(self.name.lower().removesuffix(".gz"))[1]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.fault:
            raise DataError(f"{self.name}: {self.fault}")
        with ExitStack() as stack:
            stream: Any = stack.enter_context(self.path.open("rb"))
            for member in self.members:
                archive = Archive(_seekable(stream), self.name)
                refuse_bomb(self.name, archive.directory.getinfo(member).file_size, self.stored_size)
                stream = stack.enter_context(archive.open(member))
            if stream.peek(3)[:3] == b"\x1f\x8b\x08":
                stream = gunzipped(stream, self.name, self.stored_size)
            yield stream

    def read(self, most: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(most)

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        with self.open() as stream:
            yield _seekable(stream)

    def zeros_on_disk(self) -> int:
        """How many bytes at the end of `path` are zero, up to a megabyte."""
        with self.path.open("rb") as stream:
            size = stream.seek(0, io.SEEK_END)
            stream.seek(max(0, size - 1))
            if stream.read(1) != b"\0":
                return 0
            stream.seek(max(0, size - limits.MB))
            tail = stream.read()
        return len(tail) - len(tail.rstrip(b"\0"))

    def ends_in_zeros(self) -> bool:
        """A download that stops early can leave a file of the full size, whose rest is zeros."""
        return self.zeros_on_disk() >= _ZERO_TAIL


def is_on_disk(stream: IO[bytes]) -> bool:
    """Whether it gives a file's own bytes, and not those that they unpack to."""
    return isinstance(getattr(stream, "raw", None), io.FileIO)


def _seekable(stream: IO[bytes]) -> IO[bytes]:
    """Seeking back in a compressed stream inflates it again from the start."""
    return stream if is_on_disk(stream) else io.BytesIO(stream.read())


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
    try:
        return _all_members(file)
    except ArchiveError as error:
        fault = error.reason
    except Exception as error:  # each inflater has an error class of its own
        fault = f"this is not a whole zip archive ({first_line(error)}). Get it again, or move it."
        if not isinstance(error, OSError) and file.ends_in_zeros():
            fault = f"this is not a whole zip archive: {BROKEN_DOWNLOAD}"
    return [replace(file, fault=fault)]


def _all_members(file: SourceFile) -> list[SourceFile]:
    found: list[SourceFile] = []
    waiting, count, expanded = [file], 0, 0
    while waiting:
        archive = waiting.pop()
        if len(archive.members) == limits.ARCHIVE_DEPTH:
            raise ArchiveError(
                file.name, f"its archives are nested past the limit of {limits.ARCHIVE_DEPTH}. Unpack it yourself."
            )
        for member in _members(archive):
            (waiting if member.name.lower().endswith(".zip") else found).append(member)
            count, expanded = count + 1, expanded + member.size
        if count > limits.ARCHIVE_MEMBERS:
            raise ArchiveError(
                file.name, f"it holds more than the limit of {limits.ARCHIVE_MEMBERS:,} files. Unpack it yourself."
            )
        refuse_bomb(file.name, expanded, file.size)
    return found


def _members(archive: SourceFile) -> Iterator[SourceFile]:
    with archive.open_seekable() as stream:
        entries = Archive(stream, archive.name).directory.infolist()
    if len({entry.filename for entry in entries}) < len(entries):
        raise ArchiveError(archive.name, "it holds two files of one name. Unpack it yourself, and keep the right one.")
    for entry in entries:
        path = _readable(entry.filename).replace("\\", "/")
        parts = [part for part in path.split("/") if part.strip(".")]
        if not path.endswith("/") and not any(is_hidden(part) for part in parts):
            yield replace(
                archive,
                name="/".join([archive.name, *parts]),
                size=entry.file_size,
                members=(*archive.members, entry.filename),
                stored_size=min(archive.stored_size, entry.compress_size),
            )


def checked_zip(stream: IO[bytes], file: SourceFile) -> Archive:
    """A workbook or Word document, which is a zip archive under another name."""
    archive = Archive(stream, file.name)
    refuse_bomb(file.name, sum(entry.file_size for entry in archive.directory.infolist()), file.stored_size)
    return archive
