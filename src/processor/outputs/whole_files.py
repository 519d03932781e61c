"""Put a file in place in one step."""

import os
import time
from contextlib import suppress
from pathlib import Path


def put_in_place(new: Path, target: Path) -> None:
    """On Windows a virus scanner may hold a fresh file for a moment."""
    for _ in range(5):
        with suppress(PermissionError):
            return os.replace(new, target)
        time.sleep(0.1)
    os.replace(new, target)


def write_whole(path: Path, text: str | bytes) -> None:
    """A file that nobody ever sees half written."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.{time.monotonic_ns()}")
    try:
        partial.write_bytes(text if isinstance(text, bytes) else text.encode(errors="backslashreplace"))
        put_in_place(partial, path)
    finally:
        partial.unlink(missing_ok=True)
