"""What slow readers and earlier runs have produced. diskcache stores the entries, and evicts the oldest.

An entry's key is a hash of the file's content, the reader's settings and the code that read it, so a stale
one is never found. It is tagged with a hash of itself, so a damaged one is never used.
"""

import hashlib
import io
import os
import pickle
import shutil
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import xxhash

from processor.core import limits
from processor.core.digests import digest_of, digesting, file_digest
from processor.core.errors import ConfigError
from processor.engine.fingerprints import described
from processor.readers.model import Read
from processor.sources.files import SourceFile

if TYPE_CHECKING:
    from diskcache import Cache

T = TypeVar("T")

_WAIT_SECONDS = 5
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
    """A hash of Python, the libraries and the product. A checkout changes without a new version.

    Its files are told by their sizes and times, as Python itself tells whether to compile them again.
    """
    digest = xxhash.xxh3_128(sys.version.encode())
    for folder in filter(os.path.isdir, sys.path):  # an installed library's version is in its folder's name
        digest.update(os.fsencode(" ".join(sorted(name for name in os.listdir(folder) if name.endswith("-info")))))
    for folder, folders, names in os.walk(Path(__file__).parent.parent):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            status = os.stat(os.path.join(folder, name))
            digest.update(os.fsencode(f"{name} {status.st_size} {status.st_mtime_ns}"))
    return digest.hexdigest()


class DiskCache:
    """A cache that cannot be used is no error. Each run has its own, which knows the hashes of the run's files."""

    def __init__(self) -> None:
        self.digests: dict[Path, str | None] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return DiskCache, ()

    def hashing(self, file: SourceFile, read: Read) -> Read:
        return read if file.path in self.digests else digesting(read, partial(self.digests.__setitem__, file.path))

    def digest(self, path: Path) -> str | None:
        if path not in self.digests:
            self.digests[path] = file_digest(path)
        return self.digests[path]

    def remembered(
        self,
        file: SourceFile,
        settings: object,
        compute: Callable[[], T],
        suffices: Callable[[T], bool] = lambda value: True,
    ) -> T:
        if _entries() is None:
            return compute()

        def digest_by(of_path: Callable[[Path], str | None]) -> str | None:
            return content_digest(file) if file.members else of_path(file.path)

        if (content := digest_by(self.digest)) is None:
            return compute()
        key = f"{content} {described(settings, with_places=False)}"
        kept: T | None = self.fetch(key)
        if kept is not None and suffices(kept):
            return kept
        made = compute()
        if digest_by(file_digest) == content:  # else it changed while it was read
            self.keep(key, made)
        return made

    def fetch(self, key: str) -> Any:
        entries = _entries()
        data = None if entries is None else _fetch(entries, _versioned(key))
        return pickle.loads(data) if data else None

    def keep(self, key: str, value: object) -> None:
        if (entries := _entries()) is not None:
            _keep(entries, _versioned(key), pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    def usage(self) -> Usage:
        with _tolerated():
            if (entries := _entries()) is not None:
                return Usage(len(entries), entries.volume() if len(entries) else 0)
        return Usage(0, 0)

    def clear(self) -> None:
        _empty(cache_folder())


def content_digest(file: SourceFile) -> str:
    with file.open() as stream:
        return str(hashlib.file_digest(cast(io.BufferedIOBase, stream), cast(Any, xxhash.xxh3_128)).hexdigest())


def _versioned(key: str) -> str:
    return digest_of(f"{code_version()} {key}")


def _seal(key: str, data: bytes) -> str:
    return digest_of(key + digest_of(data))


def _fetch(entries: "Cache", key: str) -> bytes | None:
    with _tolerated():
        data, seal = entries.get(key, b"", tag=True)
        if isinstance(data, bytes) and _seal(key, data) == seal:
            return data
    return None


def _keep(entries: "Cache", key: str, data: bytes) -> None:
    room = most_bytes() - len(data)
    if room > 0:
        with _tolerated():
            # diskcache evicts ten at a time. Were that done afterwards, it could take the new entry too.
            entries.reset("size_limit", room, update=False)
            entries.cull()
            entries.set(key, io.BytesIO(data), read=True, tag=_seal(key, data))  # bytes it would write line by line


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
