"""Worker processes that end with the run that started them, however it ends."""

import os
import threading
import time

_SECONDS_BETWEEN_LOOKS = 0.25


def end_with_parent(parent_id: int) -> None:
    """A pool's initializer. A killed run cannot stop its workers, so each watches for that itself."""
    threading.Thread(target=_watch, args=(parent_id,), daemon=True).start()


def _watch(parent_id: int) -> None:
    import psutil

    try:
        parent = psutil.Process(parent_id)  # it tells a later process with the same id from this one
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    except psutil.NoSuchProcess:
        pass
    os._exit(1)
