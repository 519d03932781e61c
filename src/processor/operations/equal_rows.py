"""Which rows of a result are equal in some columns, also where the result is larger than memory."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
import polars as pl

from processor.core.equals import Rows, first_equals
from processor.core.parts import Part, stacked
from processor.core.tables import HIDDEN, Schema, Table

_ROW = HIDDEN + "row"
_CELLS_AT_ONCE = 50_000_000


def first_of_equals(parts: Sequence[Part], key: Schema, nulls_are_equal: bool = False) -> Rows:
    """For each row, the first that has its key. A key that is all null equals no other, unless that is asked for."""
    height, rows = sum(part.height for part in parts), stacked(parts, key)
    if all(isinstance(part.content, Table) for part in parts) or height * len(key) <= _CELLS_AT_ONCE:
        return _firsts(rows.collect(engine="in-memory"), nulls_are_equal)
    shares, firsts = 1 + height * len(key) // _CELLS_AT_ONCE, np.empty(height, np.uint32)
    for share in range(shares):
        some = rows.with_row_index(_ROW).filter(pl.struct(*key).hash() % shares == share).collect()
        places = some[_ROW].to_numpy()
        firsts[places] = places.take(_firsts(some.drop(_ROW), nulls_are_equal))
    return firsts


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
