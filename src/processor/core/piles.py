"""Rows dealt out to numbered piles on disk, for work that takes one pile into memory at a time."""

import uuid
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from processor.core.equals import stable_order
from processor.core.machine import free_memory
from processor.core.parts import Part, are_held

if TYPE_CHECKING:
    import pyarrow


_ALWAYS_FITS = 50 << 20
_ROOM_NEEDED = 8  # to join or sort a pile, as a multiple of its size


def pile_count(parts: Sequence[Part]) -> int:
    """How many these rows need, for each to be worked on in memory."""
    return 1 if are_held(parts) else 1 + sum(part.size for part in parts) // _pile_bytes()


def _pile_bytes() -> int:
    return max(_ALWAYS_FITS, free_memory() // _ROOM_NEEDED)


class _Deal(NamedTuple):
    """One file, with a stream for each pile that got rows. With a file for each, their number would be a square.

    Arrow's own file format would start threads to be read, which can fail where memory is short.
    """

    path: Path
    schema: "pyarrow.Schema"
    offsets: dict[int, int]  # by pile

    def batch(self, pile: int) -> "pyarrow.RecordBatch":
        import pyarrow as pa

        with pa.OSFile(str(self.path)) as file:
            file.seek(self.offsets[pile])
            return pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False)).read_next_batch()


class Piles:
    def __init__(self, folder: Path, count: int) -> None:
        self.count, self._folder = count, folder
        self._deals: list[_Deal] = []

    def deal(self, rows: pl.DataFrame, piles: pl.Series) -> None:
        """`piles` has each row's."""
        import pyarrow as pa

        numbers = piles.cast(pl.UInt32).to_numpy()
        table = (rows if piles.is_sorted() else rows.rechunk().gather(pl.Series(stable_order(numbers)))).to_arrow()
        deal, start = _Deal(self._folder / f"{uuid.uuid4().hex}.arrow", table.schema, {}), 0
        with pa.OSFile(str(deal.path), "wb") as file:
            for pile, height in enumerate(np.bincount(numbers).tolist()):
                if height:
                    deal.offsets[pile] = file.tell()
                    with pa.ipc.new_stream(file, table.schema) as stream:
                        stream.write_table(table.slice(start, height).combine_chunks())
                    start += height
        self._deals.append(deal)

    def pile(self, number: int) -> Iterator[pl.DataFrame]:
        """Its rows in the order of their dealing: a frame, if an empty one, for each run of deals with one schema."""
        import pyarrow as pa

        for schema, deals in groupby(self._deals, key=lambda deal: deal.schema):
            batches = [deal.batch(number) for deal in deals if number in deal.offsets]
            yield pl.DataFrame(pa.Table.from_batches(batches, schema))

    def discard(self) -> None:
        while self._deals:
            self._deals.pop().path.unlink()
