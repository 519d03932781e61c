"""Keep Ctrl-C and SIGTERM out of a step that must not stop halfway."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal takes effect when the step is over. One who will not wait may send a second."""
    waiting: list[int] = []
    handlers = ExitStack()

    def postpone(number: int, frame: object) -> None:
        waiting.append(number)
        handlers.close()

    try:
        with handlers:
            if threading.current_thread() is threading.main_thread():  # no other is interrupted
                for number in (signal.SIGINT, signal.SIGTERM):
                    if signal.getsignal(number) not in (None, signal.SIG_IGN):
                        handlers.callback(signal.signal, number, signal.signal(number, postpone))
            yield
    finally:
        if waiting:
            signal.raise_signal(waiting[0])
