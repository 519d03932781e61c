"""Queries over more rows than memory holds."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from processor.core.piles import Piles
from processor.core.structs import Struct
from processor.values.formulas.database import Stream, connect, sql_errors

_RESULT_ROWS = 500_000
_SHARES = 64
_LEAST_BYTES = 256 << 20  # DuckDB needs some room to spill at all
_GROUPS_TO_ROWS = 4  # how much larger than its rows a table of groups may be


class Room(Struct, frozen=True):
    folder: Path
    memory_bytes: int


def streamed(sql: str, frames: Iterator[pl.DataFrame], room: Room) -> Iterator[pl.DataFrame]:
    """Run a query on the table `input`. `frames` and the result each have at least one frame, if an empty one."""
    import pyarrow as pa

    first, raised = next(frames), []

    def batches() -> Iterator[Any]:
        try:
            for frame in chain([first], frames):
                yield from pa.RecordBatchReader.from_stream(frame)
        except (Exception, KeyboardInterrupt, SystemExit) as error:  # Arrow would hand on only its text
            raised.append(error)
            raise

    rows = pa.RecordBatchReader.from_batches(pa.RecordBatchReader.from_stream(first).schema, batches())
    limit = f"{max(room.memory_bytes // 2, _LEAST_BYTES)} bytes"
    with connect({"temp_directory": tempfile.mkdtemp(dir=room.folder), "memory_limit": limit}) as connection:
        try:
            with sql_errors():
                connection.register("input", Stream(rows))
                result = connection.sql(sql).to_arrow_reader(_RESULT_ROWS)
                # Not an empty table, for which Arrow would import pandas.
                batch = next(result, pa.RecordBatchReader.from_batches(result.schema, []))
        except Exception as error:
            raise raised[0] if raised else error from None
        yield pl.DataFrame(Stream(batch))
        yield from (pl.DataFrame(Stream(batch)) for batch in result)


def in_shares(frames: Iterator[pl.DataFrame], keys: Sequence[str], room: Room) -> list[Iterator[pl.DataFrame]]:
    """The rows, in their order, in as many shares as memory needs. Each key lies in one share."""
    held: list[pl.DataFrame] = []
    shares, size, has_spilled = Piles(room.folder, _SHARES), 0, False

    def spill() -> None:
        rows = pl.concat(held)
        shares.deal(rows, rows.select(keys).hash_rows() % _SHARES)
        held[:] = [held[0].clear()]

    for frame in frames:
        held.append(frame)
        size += int(frame.estimated_size())
        if size > room.memory_bytes // _GROUPS_TO_ROWS:
            spill()
            size, has_spilled = 0, True
    if not has_spilled:
        return [iter(held)]
    spill()
    return [shares.pile(share) for share in range(_SHARES)]
