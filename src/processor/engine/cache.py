"""What slow readers have produced, kept between runs.

An entry's name is a hash of the file's content, the reader's settings and the code that read it, so a stale
one is never found. It starts with a hash of itself, so a damaged one is never used.
"""

import hashlib
import io
import json
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import polars as pl

from processor import __version__
from processor.core import limits
from processor.core.errors import ConfigError
from processor.sources.files import SourceFile

T = TypeVar("T")
_DIGEST = 32


def cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("processor", appauthor=False)


def most_bytes() -> int:
    text = os.environ.get("PROCESSOR_CACHE_MB", "4096")
    if not text.isdecimal():
        raise ConfigError(f'PROCESSOR_CACHE_MB cannot be "{text}". Set it to a whole number of megabytes.')
    return int(text) * limits.MB


@cache
def _code() -> str:
    """A checkout changes without a new version, so the readers' own text is part of it."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(f"{__version__} {pl.__version__} {sys.version}".encode())
    for path in sorted([*(package / "core").glob("*.py"), *(package / "readers").rglob("*.py")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _content(file: SourceFile) -> str:
    with file.open() as stream:
        return hashlib.file_digest(cast(io.BufferedIOBase, stream), "sha256").hexdigest()


class DiskCache:
    def remembered(
        self,
        file: SourceFile,
        settings: object,
        compute: Callable[[], T],
        suffices: Callable[[T], bool] = lambda value: True,
    ) -> T:
        folder = self._private_folder()
        if folder is None:
            return compute()
        content = _content(file)
        described = json.dumps(
            settings,
            sort_keys=True,
            default=lambda own: (own.pattern, own.flags) if isinstance(own, re.Pattern) else repr(own),
        )
        path = folder / f"{hashlib.sha256(f'{_code()} {content} {described}'.encode()).hexdigest()}.entry"
        with suppress(OSError):
            data = memoryview(path.read_bytes())
            if _seal(path, data[_DIGEST:]) == data[:_DIGEST] and suffices(value := pickle.loads(data[_DIGEST:])):
                os.utime(path)
                kept: T = value
                return kept
        made = compute()
        if _content(file) == content:  # else it changed while it was read
            self._keep(path, pickle.dumps(made, pickle.HIGHEST_PROTOCOL))
        return made

    def _private_folder(self) -> Path | None:
        """A cache that cannot be used is no error. One that others can write to is not used: entries are pickles."""
        with suppress(OSError):
            (folder := cache_folder()).mkdir(mode=0o700, parents=True, exist_ok=True)
            if sys.platform == "win32":
                return folder
            if (status := folder.stat()).st_uid == os.getuid():
                if status.st_mode & 0o077:
                    folder.chmod(0o700)
                    self.clear()
                return folder
        return None

    def _keep(self, path: Path, data: bytes) -> None:
        partial = path.with_suffix(f".{uuid.uuid4().hex}.entry")
        try:
            with suppress(OSError):
                if len(data) <= most_bytes():
                    with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                        file.writelines([_seal(path, data), data])
                    os.replace(partial, path)
                    self._trim()
        finally:
            partial.unlink(missing_ok=True)

    def entries(self) -> list[tuple[float, int, Path]]:
        """Time of last use, size and path, the most recent first."""
        found = []
        for path in cache_folder().glob("*.entry"):
            with suppress(OSError):
                status = path.stat()
                found.append((status.st_mtime, status.st_size, path))
        return sorted(found, reverse=True)

    def _trim(self) -> None:
        room = most_bytes()
        for _, size, path in self.entries():
            room -= size
            if room < 0:
                path.unlink(missing_ok=True)

    def clear(self) -> None:
        for _, _, path in self.entries():
            path.unlink(missing_ok=True)


def _seal(path: Path, data: bytes | memoryview) -> bytes:
    digest = hashlib.sha256(path.name.encode())
    digest.update(data)
    return digest.digest()
