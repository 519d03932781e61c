"""Parquet: one file, or a folder for each value of `partition-by`. Descriptions are its metadata."""

import json
import queue
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from processor.core.tables import Table
from processor.outputs.model import Format, Target

_ROW_GROUP = 100_000
_ROW_GROUP_CELLS = 2_000_000  # a narrow table takes more rows, which share their dictionaries


class _Writer:
    """Polars writes by pulling rows, and the run pushes them, so a thread and a short queue stand between."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._frames: queue.Queue[pl.DataFrame | None] = queue.Queue(2)
        self._thread = ThreadPoolExecutor(1)
        self._done = self._thread.submit(self._sink)

    def _sink(self) -> None:
        target = self._target

        def frames(*_: Any) -> Iterator[pl.DataFrame]:
            while (frame := self._frames.get()) is not None:
                yield frame

        metadata = {
            "description": target.description,
            "descriptions": json.dumps(dict(target.descriptions), ensure_ascii=False),
        }
        options: dict[str, Any] = {
            "compression": "snappy",
            "row_group_size": max(_ROW_GROUP, _ROW_GROUP_CELLS // max(1, len(target.schema))),
            "metadata": metadata,
        }
        rows = register_io_source(frames, schema=dict(target.schema))
        if not target.partition_by:
            with target.path.open("wb") as file:
                rows.sink_parquet(file, **options)
            return
        target.path.mkdir()
        rows.sink_parquet(
            pl.PartitionBy(target.path, key=list(target.partition_by), approximate_bytes_per_file=None),
            mkdir=True,
            **options,
        )
        if not any(target.path.iterdir()):
            pl.DataFrame(schema=target.schema).write_parquet(target.path / "00000000.parquet", **options)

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


FORMAT = Format(".parquet", _Writer)
