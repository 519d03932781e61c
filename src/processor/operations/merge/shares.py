"""Join tables that are larger than memory: deal their rows out by key, join each share, and restore the order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core.machine import free_memory
from processor.core.parts import OnDisk, Part
from processor.core.tables import HIDDEN, Table, stack
from processor.operations.merge.diagnosis import added_up
from processor.operations.merge.settings import key_of
from processor.operations.model import InputTable, OperationRun

# A row's number among all the tables' rows. A joined row has its first table's, which is its place in the result.
_ORDER = HIDDEN + "order"
_SHARE = HIDDEN + "share"
_ALWAYS_FITS = 100 << 20
_ROOM_NEEDED = 4  # for a join, as a multiple of its tables

Join = Callable[[OperationRun, Sequence[InputTable], str], Table]


def share_count(inputs: Sequence[InputTable]) -> int:
    parts = [part for given in inputs for part in given.parts]
    if not any(isinstance(part.content, OnDisk) for part in parts):
        return 1
    return 1 + sum(part.size for part in parts) // max(_ALWAYS_FITS, free_memory() // _ROOM_NEEDED)


def joined_in_shares(run: OperationRun, inputs: Sequence[InputTable], count: int, join: Join) -> list[Part]:
    firsts = np.cumsum([0, *(sum(part.height for part in given.parts) for given in inputs)])
    dealt = [_dealt_out(run, given, int(first), count) for given, first in zip(inputs, firsts, strict=False)]
    # Each share's result is cut at the same numbers, so that its pieces line up with the others'.
    cuts = np.linspace(0, firsts[-1], 2 * count * len(inputs) + 1).astype(np.int64)
    pieces = []
    for share in range(count):
        tables = [replace(given, parts=parts[share]) for given, parts in zip(inputs, dealt, strict=True)]
        pieces.append(_cut(run, join(run, tables, f"{share} of {count}"), cuts))
        run.store.discard(part for table in tables for part in table.parts)
    steps = len(inputs) - 1
    run.account.joins = [added_up(run.account.joins[step::steps]) for step in range(steps)]
    return run.store.keep_all(_in_order(run, pieces))


def _dealt_out(run: OperationRun, given: InputTable, first: int, count: int) -> list[list[Part]]:
    """Every share gets a part for each of the table's, so that all have the same columns."""
    key = run.types_of(key_of(run.operation, given.is_of_first_input))
    shares: list[list[Part]] = [[] for _ in range(count)]
    for part in given.parts:
        for table in part.table().slices() if part.height else [part.table()]:
            numbers, keys = pl.int_range(first, first + table.height, eager=True), table.typed_frame(key)
            # A key with a null matches nothing, so its rows may go anywhere.
            is_whole = keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
            share = keys.hash_rows().zip_with(is_whole, numbers.cast(pl.UInt64)) % count
            rows = table.frame().with_columns(numbers.alias(_ORDER), share.alias(_SHARE))
            found = rows.partition_by(_SHARE, as_dict=True, include_key=False)
            for number, parts in enumerate(shares):
                parts.append(run.store.written(Table.of(found.get((number,), rows.clear().drop(_SHARE)))))
            first += table.height
    return shares


def _cut(run: OperationRun, table: Table, cuts: NDArray[np.int64]) -> list[Part]:
    ends = table.column(_ORDER).to_numpy().searchsorted(cuts).tolist()
    return [run.store.written(table.slice(start, end - start)) for start, end in pairwise(ends)]


def _in_order(run: OperationRun, pieces: list[list[Part]]) -> Iterator[Part]:
    for lined_up in zip(*pieces, strict=True):
        rows = stack([part.table() for part in lined_up]).frame().sort(_ORDER, maintain_order=True)
        run.store.discard(lined_up)
        yield Part.of(Table.of(rows.drop(_ORDER)))
