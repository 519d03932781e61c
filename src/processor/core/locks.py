"""A lock between processes, which the system releases when its holder is killed."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, wait_seconds: float = 24 * 3600) -> Iterator[None]:
    """Hold `path`, or raise TimeoutError. SQLite's file lock works alike on Windows, macOS and Linux."""
    path.touch()
    with closing(sqlite3.connect(path, timeout=wait_seconds, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise TimeoutError(f"another run holds {path}") from error
        yield
