"""Sheets of the formats that name their columns, and can give some without the others."""

from collections import Counter
from collections.abc import Callable, Sequence

import polars as pl

from processor.core.tables import LINE
from processor.core.texts import trimmed
from processor.readers.grids import line_numbers
from processor.readers.headers import columns_to_read, named_header
from processor.readers.model import BLANK, Request, Sheet

HEAD_RECORDS = 1000  # that are read when the first records will do


def is_a_glance(request: Request) -> bool:
    """Whether the first records will do, where any record may bring a column that a var_map names."""
    return request.head_only and request.wanted is None


def positions_to_read(names: Sequence[str], request: Request) -> list[int]:
    """At least one, by which the records can be counted."""
    positions = columns_to_read(named_header(names, request), request)
    every = list(range(len(names)))
    return every if positions is None else positions or every[:1]


def sheet_of_named_columns(
    names: Sequence[str],
    columns_at: Callable[[list[int]], pl.DataFrame],
    request: Request,
    lines: pl.Series | None = None,
) -> Sheet:
    """`columns_at` gives the columns at some positions, named by them."""

    def cells_at(positions: list[int]) -> pl.DataFrame:
        return columns_at(positions).with_columns(trimmed(pl.col(pl.String)))

    positions = positions_to_read(names, request)
    cells = cells_at(positions)
    lines = line_numbers(1, cells.height) if lines is None else lines.alias(LINE)
    is_blank = _is_empty(cells, len(lines))
    # A row is blank only if the columns that were not asked for are empty too.
    if is_blank.any() and (others := sorted(set(range(len(names))) - set(positions))):
        is_blank &= _is_empty(cells_at(others), len(lines))
    cells = pl.DataFrame([lines, *cells])
    blank_rows = int(is_blank.sum())
    return Sheet(
        cells=cells.filter(~is_blank) if blank_rows else cells,
        records=len(lines),
        names=names,
        dropped=Counter({BLANK: blank_rows}),
        stored_values=True,
    )


def _is_empty(cells: pl.DataFrame, height: int) -> pl.Series:
    if not cells.width or any(not column.has_nulls() for column in cells):
        return pl.repeat(not cells.width, height, eager=True)
    return cells.select(pl.all_horizontal(pl.all().is_null())).to_series()
