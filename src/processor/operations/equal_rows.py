"""Which rows of a result are equal in some columns, also where the result is larger than memory."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
import polars as pl

from processor.core.equals import Rows, first_equals, own_numbers
from processor.core.machine import free_memory
from processor.core.parts import Part, Store, are_held, stacked
from processor.core.piles import Piles
from processor.core.tables import HIDDEN, Schema

_ROW = HIDDEN + "row"
_CELL_BYTES = 120  # for a cell, its hash and its place among the others, with room to spare
_FEWEST_CELLS = 1_000_000


def first_of_equals(parts: Sequence[Part], key: Schema, store: Store, nulls_are_equal: bool = False) -> Rows:
    """For each row, the first that has its key. A key that is all null equals no other, unless that is asked for."""
    height = sum(part.height for part in parts)
    if are_held(parts) or (count := 1 + height * len(key) // _cells_at_once()) == 1:
        return _firsts(stacked(parts, key).collect(engine="in-memory"), nulls_are_equal)
    shares, firsts = _dealt_out(parts, key, Piles(store.folder, count)), np.empty(height, np.uint32)
    for share in range(count):
        some = pl.concat(shares.pile(share))
        places = some[_ROW].to_numpy()
        firsts[places] = places.take(_firsts(some.drop(_ROW), nulls_are_equal))
    shares.discard()
    return firsts


def key_numbers(parts: Sequence[Part], key: Schema, store: Store) -> Rows:
    """Small numbers that are equal where the keys are, as `first_of_equals` compares them."""
    if not are_held(parts):
        return first_of_equals(parts, key, store)
    keys = stacked(parts, key).collect(engine="in-memory")
    numbers = None if keys.to_series().has_nulls() else own_numbers(keys.get_columns())
    return _firsts(keys, nulls_are_equal=False) if numbers is None else numbers


def _dealt_out(parts: Sequence[Part], key: Schema, shares: Piles) -> Piles:
    """The keys with their rows' numbers, equal ones in one share."""
    first = 0
    for table in (piece for part in parts for piece in part.table(key).slices()):
        keys = table.typed_frame(key)
        shares.deal(keys.with_row_index(_ROW, first), keys.hash_rows() % shares.count)
        first += table.height
    return shares


def _cells_at_once() -> int:
    return max(_FEWEST_CELLS, free_memory() // _CELL_BYTES)


def _firsts(keys: pl.DataFrame, nulls_are_equal: bool) -> Rows:
    firsts = first_equals(keys.get_columns(), keys.height)
    if not nulls_are_equal and all(column.has_nulls() for column in keys):
        empty = keys.select(pl.all_horizontal(pl.all().is_null())).to_series().arg_true().to_numpy()
        firsts[empty] = empty
    return firsts


def is_repeat(firsts: Rows) -> pl.Series:
    return pl.Series(firsts != np.arange(len(firsts), dtype=np.uint32))


def by_part(parts: Sequence[Part], values: pl.Series) -> Iterator[tuple[Part, pl.Series]]:
    """Each part, with its stretch of a series over all their rows."""
    for part, start in zip(parts, accumulate((part.height for part in parts), initial=0), strict=False):
        yield part, values.slice(start, part.height)
