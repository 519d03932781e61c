"""Let the stages that a large file goes through work side by side, without changing their order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def one_ahead(items: Iterator[T]) -> Iterator[T]:
    """Make each item on another thread, while the one before it is used."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


def two_at_once(jobs: Iterable[Callable[[], T]]) -> Iterator[T]:
    """Their results in order. If there is an error, it is the one that doing them in turn would have raised."""
    started: deque[Future[T]] = deque()
    with ThreadPoolExecutor(2) as threads:
        coming = map(threads.submit, jobs)
        while True:
            try:
                started.append(next(coming))
            except StopIteration:
                break
            except Exception:
                yield from (job.result() for job in started)
                raise
            if len(started) == 2:
                yield started.popleft().result()
        yield from (job.result() for job in started)
