"""Where tasks run: on threads, in processes or on a Dask cluster, as far as memory allows."""

import gc
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import cast

from processor.core import limits
from processor.core.errors import ConfigError, first_line, hide_credentials
from processor.core.machine import core_count, free_memory
from processor.core.parts import Store
from processor.core.structs import Struct
from processor.core.workers import end_with_parent
from processor.sources.files import SourceFile

# Memory needed while a file is read, as a multiple of its size.
_APPETITE = {".xlsx": 3, ".xlsm": 3, ".xls": 10, ".xlsb": 40, ".ods": 60, ".gz": 8, ".parquet": 8, ".dbf": 3}
_APPETITE |= dict.fromkeys([".json", ".jsonl", ".ndjson", ".geojson", ".html", ".htm"], 15)
_SHARE_FOR_WAITING = 10
_ALWAYS_FITS = 400 * limits.MB
_MOST_AHEAD = 1500 * limits.MB


def appetite(file: SourceFile) -> int:
    return file.size * _APPETITE.get("." + file.name.rpartition(".")[2].lower(), 1)


class Scheduler(Struct, dict=True):
    executor: Executor
    workers: int
    is_cluster: bool
    closing: ExitStack

    @cached_property
    def threads(self) -> Executor:
        """On this machine."""
        return self.closing.enter_context(ThreadPoolExecutor(core_count())) if self.is_cluster else self.executor

    @cached_property
    def processes(self) -> Executor:
        """For tasks that are mostly Python, which threads can only take turns at."""
        from loky import ProcessPoolExecutor

        processes = ProcessPoolExecutor(
            self.workers,
            initializer=_prepare_process,
            initargs=(os.getpid(),),
            env={"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        self.closing.callback(_await_feeder, set(threading.enumerate()))
        self.closing.callback(processes.shutdown, kill_workers=True)
        return cast(Executor, processes)

    @cached_property
    def _room(self) -> int:
        return min(free_memory() // 3, _MOST_AHEAD * max(1, self.workers // 2))

    def has_room_for(self, weight: int) -> bool:
        """Whether tasks that need so much memory may be under way at once."""
        return self.is_cluster or weight < _ALWAYS_FITS or weight < self._room


def open_store(folder: Path, scheduler: Scheduler) -> Store:
    """A sort needs its input in memory about three times over, and the files being read need room too."""
    return Store(folder, 0 if scheduler.is_cluster else free_memory() // _SHARE_FOR_WAITING)


def _await_feeder(earlier: set[threading.Thread]) -> None:
    """loky leaves this thread to free a semaphore. Cut short by the exit, it would have a leak reported."""
    for thread in set(threading.enumerate()) - earlier:
        if thread.name == "QueueFeederThread":
            thread.join(0.5)


def _prepare_process(parent: int) -> None:
    end_with_parent(parent)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an interrupt is the run's to report
    gc.freeze()  # the imports' objects are no garbage
    gc.set_threshold(200_000, 50, 50)  # nor are a batch's rows, until it is done


@contextmanager
def _threads(workers: int) -> Iterator[Executor]:
    """A run that is interrupted does not wait for a file that is still being read."""
    threads, is_interrupted = ThreadPoolExecutor(workers), False
    try:
        yield threads
    except KeyboardInterrupt:
        is_interrupted = True
        raise
    finally:
        threads.shutdown(wait=not is_interrupted, cancel_futures=True)


@contextmanager
def open_scheduler(workers: int | None, address: str | None) -> Iterator[Scheduler]:
    if workers is not None and workers < 1:
        raise ConfigError(f"--workers cannot be {workers}. Give a number of 1 or more.")
    if address is None:
        workers = workers or min(core_count(), 16)
        with _threads(workers) as threads, ExitStack() as closing:
            yield Scheduler(executor=threads, workers=workers, is_cluster=False, closing=closing)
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
    with client, ExitStack() as closing:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise ConfigError(
                f"--scheduler: {address} has no workers. Start some with `dask worker {address}`."
            ) from None
        workers = workers or sum(client.nthreads().values())
        yield Scheduler(executor=client.get_executor(pure=False), workers=workers, is_cluster=True, closing=closing)
