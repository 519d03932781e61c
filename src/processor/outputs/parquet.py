"""Parquet: one file, or a folder for each value of `partition-by`. Descriptions are its metadata."""

import queue
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from processor.core.tables import Table
from processor.outputs.model import Format, Target
from processor.outputs.parquet_files import file_options, metadata
from processor.outputs.partitions import read_partitions


class _FileWriter:
    """Polars writes by pulling rows, and the run pushes them, so a thread and a short queue stand between."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._frames: queue.Queue[pl.DataFrame | None] = queue.Queue(2)
        self._thread = ThreadPoolExecutor(1)
        self._done = self._thread.submit(self._sink)

    def _sink(self) -> None:
        def frames(*_: Any) -> Iterator[pl.DataFrame]:
            while (frame := self._frames.get()) is not None:
                yield frame

        rows = register_io_source(frames, schema=dict(self._target.schema))
        with self._target.path.open("wb") as file:
            options: dict[str, Any] = file_options(self._target) | {"metadata": self._metadata}
            rows.sink_parquet(file, **options)

    def _metadata(self, context: object) -> dict[str, str]:
        """Asked for at the end, when every file has given its descriptions."""
        return metadata(self._target)

    def _put(self, frame: pl.DataFrame | None) -> None:
        while not self._done.done():
            with suppress(queue.Full):
                return self._frames.put(frame, timeout=0.2)
        self._done.result()

    def write(self, table: Table) -> None:
        for piece in table.slices():
            self._put(piece.frame(self._target.schema))

    def close(self) -> None:
        self._put(None)
        self._thread.shutdown()
        self._done.result()


def _read(target: Target) -> pl.DataFrame:
    if target.path.is_dir():
        return read_partitions(target.path, target.schema)
    return pl.read_parquet(target.path, columns=list(target.schema), glob=False, hive_partitioning=False)


FORMAT = Format(".parquet", _FileWriter, read=_read)
