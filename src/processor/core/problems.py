"""Problems: records and values that cannot be taken as the config describes them.

They are kept as a table, because one wrong type can make millions. `cause` and `remedy` are the same for
all problems of a kind, and `detail` is what is particular to one.
"""

from collections.abc import Iterable, Sequence

import polars as pl

from processor.core.errors import Where
from processor.core.origins import origin_of
from processor.core.tables import FILE, LINE, SHEET, Table, rows_as_text

SCHEMA = pl.Schema(
    {
        "file": pl.String(),
        "line": pl.Int64(),
        "column": pl.String(),
        "raw": pl.String(),
        "cause": pl.String(),
        "detail": pl.String(),
        "remedy": pl.String(),
    }
)
NONE = pl.DataFrame(schema=SCHEMA)

Cell = pl.Series | str | int | None


def problems(
    cause: pl.Series | str,
    remedy: pl.Series | str,
    *,
    file: Cell = None,
    line: Cell = None,
    column: Cell = None,
    raw: Cell = None,
    detail: Cell = None,
) -> pl.DataFrame:
    """One problem, or one for each item of the arguments that are series."""
    cells = (file, line, column, raw, cause, detail, remedy)
    return pl.select(
        pl.lit(cell).cast(dtype).alias(name) for cell, (name, dtype) in zip(cells, SCHEMA.items(), strict=True)
    )


def of_rows(
    rows: Table, cause: str, remedy: str, *, shown: Sequence[str], about: Sequence[str], fallback: Where
) -> pl.DataFrame:
    """A problem for each row, with the values of `shown`, at the line that the columns `about` came from."""
    if not rows.height:
        return NONE
    origin = origin_of(rows, about)
    return problems(
        cause,
        remedy,
        file=origin[FILE].fill_null(fallback.file),
        line=origin[LINE].cast(pl.Int64).set(origin[FILE].is_null(), fallback.line),
        column=", ".join(shown[:4]) or None,
        raw=rows_as_text(pl.DataFrame(map(rows.column, dict.fromkeys(shown)))) if shown else None,
        detail='sheet "' + origin[SHEET] + '"',
    )


def gathered(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    found = [table for table in tables if table.height]
    return pl.concat(found) if found else NONE


def for_users(table: pl.DataFrame) -> pl.DataFrame:
    """The columns of problems.csv."""
    reason = pl.concat_str("cause", "detail", separator=": ", ignore_nulls=True)
    return table.select("file", "line", "column", "raw", reason=reason)
