"""Run tasks side by side, on threads or a Dask cluster, and hand back their results in order."""

import gc
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from processor.core import limits
from processor.core.errors import ConfigError, first_line, hide_credentials
from processor.core.machine import core_count, free_memory
from processor.sources.files import SourceFile

T = TypeVar("T")

# Memory needed while a file is read, as a multiple of its size.
_APPETITE = {".xlsx": 3, ".xlsm": 3, ".xls": 10, ".xlsb": 40, ".ods": 60, ".gz": 8, ".parquet": 8, ".dbf": 3}
_APPETITE |= dict.fromkeys([".json", ".jsonl", ".ndjson", ".geojson", ".html", ".htm"], 15)
_ALWAYS_FITS = 400 * limits.MB
_MOST_AHEAD = 1500 * limits.MB
_IDLE_SECONDS = 20  # after which a process ends, as it must if the run is killed


def appetite(file: SourceFile) -> int:
    return file.size * _APPETITE.get(Path(file.name).suffix.lower(), 1)


@dataclass
class Scheduler:
    executor: Executor
    workers: int
    is_cluster: bool
    closing: ExitStack = field(default_factory=ExitStack)

    @cached_property
    def in_processes(self) -> "Scheduler":
        """For tasks that are mostly Python, which threads can only take turns at."""
        from loky import ProcessPoolExecutor

        processes = ProcessPoolExecutor(
            self.workers,
            timeout=_IDLE_SECONDS,
            initializer=_prepare_process,
            env={"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        self.closing.callback(processes.shutdown, kill_workers=True)
        return Scheduler(processes, self.workers, False)

    @cached_property
    def _room(self) -> int:
        return min(free_memory() // 3, _MOST_AHEAD * max(1, self.workers // 2))

    def ordered(self, tasks: Iterable[tuple[Callable[[], T], int]], ahead: int) -> Iterator[T]:
        """Each task comes with the memory that it needs. Only so many are ever ahead of their consumer."""
        if not ahead:  # here and now, and not behind the tasks that wait for a worker
            yield from map(lambda own: own[0](), tasks)  # noqa: C417
            return
        pending: deque[tuple[Future[T], int]] = deque()
        try:
            for task, weight in tasks:
                while pending and not self._fits(weight + sum(own for _, own in pending)):
                    yield pending.popleft()[0].result()
                pending.append((self.executor.submit(task), weight))
                del task  # it may hold its inputs
                # Making the next task may itself load its inputs, so one that fills the room is waited for.
                if len(pending) > ahead or not self._fits(weight):
                    yield pending.popleft()[0].result()
            while pending:
                yield pending.popleft()[0].result()
        finally:
            for future, _ in pending:
                future.cancel()

    def _fits(self, weight: int) -> bool:
        return self.is_cluster or weight < _ALWAYS_FITS or weight < self._room


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an interrupt is the run's to report
    gc.freeze()  # the imports' objects are no garbage


@contextmanager
def open_scheduler(workers: int | None, address: str | None) -> Iterator[Scheduler]:
    if workers is not None and workers < 1:
        raise ConfigError(f"--workers cannot be {workers}. Give a number of 1 or more.")
    if address is None:
        workers = workers or min(core_count(), 16)
        with ThreadPoolExecutor(workers) as threads, ExitStack() as closing:
            yield Scheduler(threads, workers, False, closing)
        return
    try:
        from distributed import Client
    except ImportError:
        raise ConfigError('--scheduler needs Dask. In the checkout, run: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConfigError(
            hide_credentials(
                f"--scheduler: cannot reach {address}: {first_line(error)}. Start it with `dask scheduler`."
            )
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise ConfigError(
                f"--scheduler: {address} has no workers. Start some with `dask worker {address}`."
            ) from None
        yield Scheduler(client.get_executor(pure=False), workers or sum(client.nthreads().values()), True)
