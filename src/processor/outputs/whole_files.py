"""Put a file in place in one step."""

import os
import sys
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


def send_to_disk(path: Path, start: int) -> int:
    """Have Linux start to store a growing file from `start`, and give its length.

    It does so anyway as the file replaces another, but then no other work is left to go on meanwhile.
    """
    if sys.platform == "linux":
        with suppress(OSError), path.open("rb") as file:
            end = file.seek(0, os.SEEK_END)
            os.posix_fadvise(file.fileno(), start, end - start, os.POSIX_FADV_DONTNEED)
            return end
    return start


def write_whole(path: Path, text: str | bytes) -> None:
    """A file that nobody ever sees half written."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.{time.monotonic_ns()}")
    partial.write_bytes(text if isinstance(text, bytes) else text.encode(errors="backslashreplace"))
    put_in_place(partial, path)
