"""Values of types that a format lacks: as exact text on the way out, and typed again on the way back."""

import polars as pl

from processor.core.tables import Schema

DATETIME_FORMAT = "%Y-%m-%d %H:%M:%S%.f"


def exact_text(column: pl.Series) -> pl.Series:
    return column.dt.to_string(DATETIME_FORMAT) if column.dtype == pl.Datetime else column.cast(pl.String)


def retyped(stored: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    return pl.DataFrame([_retyped(stored[name], dtype) for name, dtype in schema.items()])


def _retyped(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    if column.dtype == pl.String and dtype == pl.Datetime:
        return column.str.to_datetime(DATETIME_FORMAT, time_unit="us")
    if column.dtype == pl.String and dtype == pl.Date:
        return column.str.to_date("%Y-%m-%d")
    if column.dtype.is_float() and dtype.is_decimal():  # the shortest text is the decimal that was stored
        return column.cast(pl.String).cast(dtype)
    return column.cast(dtype)
