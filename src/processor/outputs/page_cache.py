"""Advice to the system about the pages of a large output. It changes no byte, and a system may ignore it."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

_START_WRITING = 2  # SYNC_FILE_RANGE_WRITE


def give_up(path: Path, start: int = 0, length: int | None = None) -> None:
    """For bytes that are about to be replaced: their pages can take the new ones.

    Pages that have not been used lately are slow to come by: a fifth of the time for a gigabyte, on a virtual machine.
    """
    if sys.platform == "linux" and length != 0 and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            os.posix_fadvise(file.fileno(), start, length or 0, os.POSIX_FADV_DONTNEED)


def start_saving(file: IO[bytes]) -> None:
    """Else ext4 starts when the file replaces another, and the run waits for it: a twentieth of a large run."""
    if sys.platform == "linux":
        ctypes.CDLL(None).sync_file_range(file.fileno(), ctypes.c_int64(0), ctypes.c_int64(0), _START_WRITING)
