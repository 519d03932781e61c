"""Build a Sheet from rows or columns that a library has already parsed."""

from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from processor.core import limits
from processor.core.structs import replace
from processor.core.tables import LINE
from processor.core.texts import as_text, trimmed
from processor.readers.headers import too_wide, usual_width
from processor.readers.model import BLANK, MARKS, TAIL_ROWS, Request, Row, Sheet


def rows_of(cells: pl.DataFrame) -> list[Row]:
    """For a few rows of a frame that has every column."""
    texts = pl.DataFrame([column if column.name == LINE else as_text(column) for column in cells])
    return [Row(line, [cell or "" for cell in row]) for line, *row in texts.select(LINE, pl.exclude(LINE)).iter_rows()]


def sheet_of_columns(
    columns: Sequence[pl.Series], request: Request, lines: pl.Series | None = None, names: Sequence[str] | None = None
) -> Sheet:
    if len(columns) > limits.COLUMNS:
        raise too_wide(request)
    if lines is None:
        lines = line_numbers(1, len(columns[0]) if columns else 0)
    cells = pl.DataFrame([lines.alias(LINE), *(column.alias(str(place)) for place, column in enumerate(columns))])
    cells = cells.with_columns(trimmed(pl.col(pl.String)))
    if not any(column.null_count() == 0 for column in cells.drop(LINE)):
        cells = cells.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null())) if columns else cells.clear()
    return Sheet(
        cells,
        len(lines),
        names=names,
        head=rows_of(cells.head(request.head_rows)) if names is None else (),
        tail=rows_of(cells.tail(TAIL_ROWS)),
        dropped=Counter({BLANK: len(lines) - cells.height}),
    )


def sheet_of_rows(rows: Sequence[Row], request: Request, records: int | None = None) -> Sheet:
    """Shorter rows end in blank cells. `records` counts blank rows that `rows` leaves out."""
    width = max((len(row.cells) for row in rows), default=0)
    if width > limits.COLUMNS or width * len(rows) > limits.GRID_CELLS:
        raise too_wide(request)
    padded = [row.cells if len(row.cells) == width else [*row.cells, *[""] * (width - len(row.cells))] for row in rows]
    columns = [pl.Series(cells, dtype=pl.String) for cells in zip(*padded, strict=True)]
    sheet = sheet_of_columns(columns, request, pl.Series([row.line for row in rows], dtype=pl.UInt32))
    sheet.dropped[BLANK] += (records or len(rows)) - len(rows)
    return replace(sheet, records=records or len(rows))


def sheet_of_counted_rows(rows: Sequence[Row], request: Request, records: int | None = None) -> Sheet:
    """For formats in which a row that lost a cell has its later values under the wrong headings."""
    width = usual_width(rows)
    ragged = [row for row in rows if len(row.cells) != width and any(row.cells)]
    regular = [row for row in rows if len(row.cells) == width or not any(row.cells)]
    filled = [row for row in rows if any(row.cells)]
    sheet = sheet_of_rows(regular, request, (records or len(rows)) - len(ragged))
    return replace(
        sheet,
        records=records or len(rows),
        ragged=ragged,
        counts_cells=width,
        head=filled[: request.head_rows],
        tail=filled[-TAIL_ROWS:],
    )


def marks_table(marks: Iterable[tuple[int, int, str]]) -> pl.DataFrame:
    """From each marked cell's line, place and mark."""
    return pl.DataFrame(list(marks), MARKS, orient="row")


def line_numbers(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, dtype=pl.UInt32, eager=True).alias(LINE)


def no_cells(positions: Sequence[int]) -> pl.DataFrame:
    return pl.DataFrame(schema={LINE: pl.UInt32} | {str(place): pl.String for place in positions})


def stored_number(text: pl.Series, request: Request) -> pl.Series:
    """Where `decimal` says that typed numbers have a comma, stored ones must agree with them."""
    return text.str.replace(".", ",", literal=True) if request.parser.decimal == "," else text
