"""A lock between processes, which the system releases when its holder is killed."""

from contextlib import AbstractContextManager
from pathlib import Path


def locked(path: Path, wait_seconds: float = 24 * 3600) -> AbstractContextManager[object]:
    """Hold `path`, or raise TimeoutError."""
    from filelock import FileLock

    return FileLock(path, timeout=wait_seconds)
