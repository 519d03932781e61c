"""Compute formulas with Polars' SQL."""

import re

import polars as pl

from processor.config.formulas import Formula
from processor.config.formulas import quoted as quoted
from processor.core.errors import ConfigError, DataError, Where, did_you_mean, first_line
from processor.core.tables import FILE, HIDDEN, LINE, Schema, Table
from processor.core.texts import as_text

FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


def widened(frame: pl.LazyFrame, formula: Formula) -> pl.LazyFrame:
    """Polars lets 64-bit arithmetic wrap around. In 128 bits, the result is checked as it is narrowed."""
    if not re.search(r"(?i)[-+*]|\bsum\b", formula.sql):
        return frame
    return frame.with_columns(
        (pl.selectors.by_name(formula.words, require_all=False) & pl.selectors.by_dtype(pl.Int64)).cast(pl.Int128)
    )


def _query(frame: pl.DataFrame, formula: Formula) -> pl.Series:
    # The spare column gives a constant or an aggregate a row for each row.
    rows = widened(frame.lazy().with_row_index("row" + HIDDEN), formula)
    if formula.across_rows and not re.search(r"(?i)\bover\b", formula.sql):
        return rows.select("row" + HIDDEN, value=pl.sql_expr(formula.sql)).collect(engine="in-memory")["value"]
    return rows.sql(f"SELECT {quoted('row' + HIDDEN)}, ({formula.sql}) AS value FROM self").collect(engine="in-memory")[
        "value"
    ]


def result_type(formula: Formula, schema: Schema) -> pl.DataType:
    """Try it on no rows, which shows its mistakes before any data is read."""
    visible = {name: dtype for name, dtype in schema.items() if not name.startswith(HIDDEN)}
    try:
        _query(pl.DataFrame(schema=visible), formula)
        # Some functions look at their arguments' types only when there is a row.
        return narrow(_query(pl.DataFrame(schema=visible).clear(1), formula)).dtype
    except FAILURES as error:
        raise mistake(formula, error, visible) from None


def mistake(formula: Formula, error: BaseException, schema: Schema) -> ConfigError:
    reason = f"{first_line(error)}. It is a Polars SQL expression; CAST(x AS VARCHAR) and CAST(x AS INT) change a type."
    if isinstance(error, pl.exceptions.ColumnNotFoundError) and (name := re.search(r'"([^"]*)"', str(error))):
        names = [own for own in schema if not own.startswith(HIDDEN)]
        reason = f"there is no column \"{name[1]}\". {did_you_mean(name[1], names)} Text goes in 'single quotes'."
    return ConfigError(f"{formula.where}: the formula {formula.text[:200]} cannot be computed: {reason}")


def narrow(values: pl.Series) -> pl.Series:
    """To the var_map's kinds of type. An integer that does not fit becomes null, for the caller to report."""
    if values.dtype.is_integer():
        return values.cast(pl.Int64, strict=False)
    if values.dtype.is_float():
        return values.cast(pl.Float64)
    if isinstance(values.dtype, pl.Duration):  # one date minus another, in days
        return values.dt.total_microseconds() / 86_400_000_000
    if values.dtype == pl.Null or values.dtype.is_nested() or values.dtype == pl.Time:
        return as_text(values)
    return values


def compute(formula: Formula, table: Table, schema: Schema) -> pl.Series:
    """Columns of `schema` that the table lacks are null."""
    needed = {name: schema[name] for name in sorted(formula.words) if name in schema}
    frame = table.conformed(needed).frame(needed) if needed else pl.DataFrame(height=table.height)
    try:
        values = _query(frame, formula)
    except FAILURES as error:
        raise _failure(formula, frame, table, error) if table.height else mistake(formula, error, schema) from None
    if isinstance(values.dtype, pl.Duration):
        return narrow(values)
    return values.replace("", None) if values.dtype == pl.String else values


def _failure(formula: Formula, frame: pl.DataFrame, table: Table, error: BaseException) -> DataError:
    """Halve the rows until one is left that fails."""
    start, count = 0, frame.height
    while count > 1:
        try:
            _query(frame.slice(start, count // 2), formula)
            start, count = start + count // 2, count - count // 2
        except FAILURES:
            count //= 2
    origin = table.gather(pl.Series([start], dtype=pl.UInt32)).frame([FILE, LINE])
    place = f"{Where(*origin.row(0))}: " if origin.width == 2 and origin[FILE][0] else ""
    cells = (
        ", ".join(f"{name}={value}" for name, value in frame.row(start, named=True).items()) if frame.width else "a row"
    )
    return DataError(
        f"{place}the formula {formula.text[:200]} ({formula.where}) fails on {cells}: {first_line(error)}. "
        "Guard it with CASE WHEN, or use TRY_CAST, which gives null."
    )
