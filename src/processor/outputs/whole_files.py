"""Put a file in place in one step."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from processor.outputs import page_cache


def put_in_place(new: Path, target: Path) -> None:
    """On Windows a virus scanner may hold a fresh file for a moment."""
    for _ in range(5):
        with suppress(PermissionError):
            return os.replace(new, target)
        time.sleep(0.1)
    os.replace(new, target)


def write_whole(path: Path, content: str | bytes | Callable[[IO[bytes]], object]) -> None:
    """A file that nobody ever sees half written. What is too large to hold twice may write itself."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.{time.monotonic_ns()}")
    try:
        with partial.open("wb") as file:
            if callable(content):
                content(file)
                page_cache.start_saving(file)
            else:
                file.write(content if isinstance(content, bytes) else content.encode(errors="backslashreplace"))
        put_in_place(partial, path)
    finally:
        partial.unlink(missing_ok=True)
