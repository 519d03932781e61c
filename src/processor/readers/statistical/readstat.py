"""Calls of pyreadstat, each answered by a process that waits for the next one."""

import atexit
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

_idle: list["subprocess.Popen[bytes]"] = []


class Unreadable(Exception):
    """ReadStat refused the file, or crashed on it."""


def call(function: str, path: Path, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns as worker.py packs them, and the file's metadata."""
    worker = _worker()
    assert worker.stdin and worker.stdout
    try:
        pickle.dump((function, str(path.absolute()), options), worker.stdin)
        worker.stdin.flush()
        reply = pickle.load(worker.stdout)
    except BaseException as error:
        _end(worker)
        if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
            raise Unreadable("its reader crashed, or ran out of memory") from None
        raise
    _idle.append(worker)
    if isinstance(reply, str):
        raise Unreadable(reply)
    columns, about = reply
    return columns, about


def _worker() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _end(worker)
        return worker
    # -P keeps this folder's modules from hiding others of their names.
    command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _end(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), worker:
        worker.kill()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _end(_idle.pop())
