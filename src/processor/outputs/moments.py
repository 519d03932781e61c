"""Dates and times as a CSV has them. Each day is made text once, which halves the time to write them."""

from functools import cache

import polars as pl

from processor.core.tables import Block, Table
from processor.values.date_texts import DAY, MICROSECONDS

_SECOND = 1_000_000
_ROWS_TO_A_DAY = 4  # with fewer, making the days' texts would cost what it saves
_MANY_DATES, _MANY_TIMES = 10_000, 100_000


def with_moments_as_text(table: Table) -> Table:
    """Where that pays. The others are left to Polars, which writes them alike."""
    if not {pl.Date(), MICROSECONDS} & {*table.schema.values()}:
        return table
    blocks = (
        Block(_with_texts(frame), rows) if _MANY_DATES <= frame.height <= table.height else Block(frame, rows)
        for frame, rows in table.blocks
    )
    return Table(tuple(blocks), table.height)


def _with_texts(frame: pl.DataFrame) -> pl.DataFrame:
    dates = {name: _dates(frame[name].to_physical()) for name, dtype in frame.schema.items() if dtype == pl.Date}
    times = {name: _times(frame[name]) for name, dtype in frame.schema.items() if dtype == MICROSECONDS}
    return frame.with_columns(texts.alias(name) for name, texts in (dates | times).items() if texts is not None)


def _dates(days: pl.Series) -> pl.Series | None:
    first, last = days.min(), days.max()
    if not isinstance(first, int) or not isinstance(last, int) or (last - first) * _ROWS_TO_A_DAY > len(days):
        return None
    return pl.int_range(first, last + 1, eager=True).cast(pl.Date).cast(pl.String).gather(days - first)


def _times(moments: pl.Series) -> pl.Series | None:
    ticks = moments.to_physical()
    if len(ticks) < _MANY_TIMES or (dates := _dates(days := ticks // DAY)) is None:
        return None
    seconds = (of_day := ticks - days * DAY) // _SECOND
    return dates + _clocks().gather(seconds) if (seconds * _SECOND == of_day).all() else None


@cache
def _clocks() -> pl.Series:
    return (pl.int_range(DAY // _SECOND, eager=True) * 1_000_000_000).cast(pl.Time).dt.to_string(" %H:%M:%S")
