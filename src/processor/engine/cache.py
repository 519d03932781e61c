"""What slow readers have produced, kept between runs. diskcache stores the entries, and evicts the oldest.

An entry's key is a hash of the file's content, the reader's settings and the code that read it, so a stale
one is never found. It starts with a hash of itself, so a damaged one is never used.
"""

import hashlib
import io
import json
import os
import pickle
import re
import shutil
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from processor.core import limits
from processor.core.errors import ConfigError
from processor.sources.files import SourceFile

if TYPE_CHECKING:
    from diskcache import Cache

T = TypeVar("T")

_SEAL_BYTES = 32
_WAIT_SECONDS = 5
_LIBRARIES = (  # whose releases can change what a file is read as
    *("polars", "numpy", "pyarrow", "pandas", "duckdb", "fastexcel", "olefile", "pyreadstat", "python-docx"),
    *("pdfplumber", "pdfminer.six", "pypdfium2", "lxml", "beautifulsoup4", "pycountry", "countryinfo"),
)
_opening = threading.Lock()


class Usage(NamedTuple):
    entries: int
    size: int


def cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("processor", appauthor=False)


def most_bytes() -> int:
    text = os.environ.get("PROCESSOR_CACHE_MB", "4096")
    if not text.isdecimal():
        raise ConfigError(f'PROCESSOR_CACHE_MB cannot be "{text}". Set it to a whole number of megabytes.')
    return int(text) * limits.MB


@cache
def code_version() -> str:
    """A hash of Python, the libraries and the product. A checkout changes without a new version, so its text counts."""
    digest = hashlib.sha256(sys.version.encode())
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            digest.update(f"{library} {metadata.version(library)}\n".encode())
    for path in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


class DiskCache:
    """A cache that cannot be used is no error."""

    def remembered(
        self,
        file: SourceFile,
        settings: object,
        compute: Callable[[], T],
        suffices: Callable[[T], bool] = lambda value: True,
    ) -> T:
        entries = _entries()
        if entries is None:
            return compute()
        content = _content(file)
        described = json.dumps(settings, sort_keys=True, default=_described)
        key = hashlib.sha256(f"{code_version()} {content} {described}".encode()).hexdigest()
        if data := _fetch(entries, key):
            kept: T = pickle.loads(data)
            if suffices(kept):
                return kept
        made = compute()
        if _content(file) == content:  # else it changed while it was read
            _keep(entries, key, pickle.dumps(made, pickle.HIGHEST_PROTOCOL))
        return made

    def usage(self) -> Usage:
        with _tolerated():
            if (entries := _entries()) is not None:
                return Usage(len(entries), entries.volume() if len(entries) else 0)
        return Usage(0, 0)

    def clear(self) -> None:
        _empty(cache_folder())


def _content(file: SourceFile) -> str:
    with file.open() as stream:
        return hashlib.file_digest(cast(io.BufferedIOBase, stream), "sha256").hexdigest()


def _described(setting: object) -> object:
    return (setting.pattern, setting.flags) if isinstance(setting, re.Pattern) else repr(setting)


def _seal(key: str, data: bytes | memoryview) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(data)
    return digest.digest()


def _fetch(entries: "Cache", key: str) -> memoryview | None:
    with _tolerated():
        sealed = memoryview(entries.get(key, b""))
        if _seal(key, sealed[_SEAL_BYTES:]) == sealed[:_SEAL_BYTES]:
            return sealed[_SEAL_BYTES:]
    return None


def _keep(entries: "Cache", key: str, data: bytes) -> None:
    room = most_bytes() - len(data)
    if room > 0:
        with _tolerated():
            # diskcache evicts ten at a time. Were that done afterwards, it could take the new entry too.
            entries.reset("size_limit", room, update=False)
            entries.cull()
            entries.set(key, _seal(key, data) + data)


@contextmanager
def _tolerated() -> Iterator[None]:
    import diskcache

    try:
        yield
    except (OSError, sqlite3.OperationalError, diskcache.Timeout):  # no room, no right, or busy
        pass
    except sqlite3.DatabaseError:  # its index is damaged
        _empty(cache_folder())


def _entries() -> "Cache | None":
    """A folder that others can write to is not used, since entries are pickles."""
    with _opening, _tolerated():
        folder = cache_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if sys.platform != "win32":
            status = folder.stat()
            if status.st_uid != os.getuid():
                return None
            if status.st_mode & 0o077:
                folder.chmod(0o700)
                _empty(folder)
        if not (folder / "entries").exists():  # it is new, or was emptied while this process had it open
            _forget(folder)
        return _opened(folder / "entries")
    return None


@cache
def _opened(folder: Path) -> "Cache":
    import diskcache

    return diskcache.Cache(folder, _WAIT_SECONDS, eviction_policy="least-recently-used", cull_limit=0)


def _empty(folder: Path) -> None:
    shutil.rmtree(folder / "entries", ignore_errors=True)
    _forget(folder)


def _forget(folder: Path) -> None:
    _opened.cache_clear()
    for path in folder.glob("*.entry"):  # as earlier releases kept them
        path.unlink(missing_ok=True)
