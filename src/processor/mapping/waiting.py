"""A var_map row that must wait for other columns leaves a marker column, set in the rows that it applies to.

Markers pass through appends and merges like any column, so nothing else has to remember what is still to do.
In its own file a marker is true. Past that, it holds the file's settings, by which the values are typed and coded.
"""

import json
from collections.abc import Collection, Iterator

import polars as pl

from processor.config.var_map import Row, VarMap
from processor.core.structs import replace
from processor.core.tables import HIDDEN, Table, repeated, where
from processor.mapping.rows import SENT, Mapper

PART = HIDDEN + "part:"  # a file's column that waits for the other parts of `A;B`
_WAITING = HIDDEN + "row:"


def marker(row: Row) -> str:
    return f"{_WAITING}{row.number}"


def held(row: Row, column: str) -> str:
    """Where a plain row's values wait while a formula before it does."""
    return f"{marker(row)}:{column}"


def is_bookkeeping(column: str) -> bool:
    return column.startswith((PART, _WAITING, SENT))


def with_file_settings(table: Table, rows: Collection[Row], mapper: Mapper) -> Table:
    """For rows that go on waiting after their table has left its file."""
    spelling = mapper.spelling
    settings = json.dumps(
        [mapper.file, spelling.date_formats, spelling.two_digit_years_from, spelling.missing, spelling.decimal]
    )
    fresh = [marker(row) for row in rows if table.schema[marker(row)] == pl.Boolean]
    return table.with_columns([where(table.column(name), repeated(name, settings, table.height)) for name in fresh])


def mappers_by_file(marks: pl.Series, mapper: Mapper) -> Iterator[tuple[Mapper, pl.Series]]:
    """For each file that a marker holds: a mapper with its settings, and the positions of its rows."""
    if marks.dtype == pl.Boolean:
        yield mapper, marks.arg_true()
        return
    files = marks.to_frame("settings").with_row_index().drop_nulls().group_by("settings", maintain_order=True)
    for settings, rows in zip(*files.agg("index"), strict=True):
        file, date_formats, first_year, missing, decimal = json.loads(settings)
        spelling = replace(
            mapper.spelling,
            date_formats=tuple(date_formats),
            two_digit_years_from=first_year,
            missing=tuple(missing),
            decimal=decimal,
        )
        yield replace(mapper, file=file, spelling=spelling), rows


def waits_for_right_table(column: str, var_map: VarMap, left: Collection[str], right: Collection[str]) -> bool:
    """Where both tables of a join have a marker, the settings are those of the table with the row's first input."""
    if not column.startswith(_WAITING):
        return False
    row = next((row for row in var_map.rows if marker(row) == column), None)
    names = (row.parts or inputs_of(row, var_map)) if row else ()
    holders = ([not {name, PART + name}.isdisjoint(table) for table in (left, right)] for name in names)
    return next((in_right for in_left, in_right in holders if in_left != in_right), False)


def inputs_of(row: Row, var_map: VarMap) -> list[str]:
    """In the order in which they are written."""
    return sorted(var_map.needs(row), key=row.origin.find)
