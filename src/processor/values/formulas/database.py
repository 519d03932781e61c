"""DuckDB, shut off from the outside world. It is imported when the first formula needs it."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import polars as pl

from processor.core.errors import first_line
from processor.core.structs import Struct

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SETTINGS = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "python_enable_replacements": "false",
    "ieee_floating_point_ops": "false",
    "error_on_division_by_zero": "true",
    # It would move a part of an expression out of the CASE that guards it.
    "enable_optimizer": "false",
    # A query runs in its caller's thread and meets the rows in order, so sums and ties always come out alike.
    "threads": "1",
    "async_threads": "0",
    # As Polars holds text.
    "arrow_output_version": "1.4",
    "produce_arrow_string_view": "true",
    "temp_directory": "",
}
_CLOSING_OFF = """
    SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian';
    SET enable_external_access = false; SET lock_configuration = true
"""
_opening = threading.Lock()


class SqlError(Exception):
    """DuckDB refused a query, or failed on its rows."""


class Stream(Struct, frozen=True):
    """Rows as a bare Arrow stream. Given a Polars frame or a reader itself, DuckDB would import pandas."""

    rows: Any

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.rows.__arrow_c_stream__()


def connect(settings: Mapping[str, str]) -> "DuckDBPyConnection":
    import duckdb

    connection = duckdb.connect(config={**_SETTINGS, **settings})
    connection.execute(_CLOSING_OFF)
    return connection


@cache
def _shared() -> "DuckDBPyConnection":
    return connect({})


@contextmanager
def sql_errors() -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise MemoryError(first_line(error)) from None
    except duckdb.Error as error:
        raise SqlError(first_line(error)) from None


@contextmanager
def _cursor() -> Iterator["DuckDBPyConnection"]:
    with _opening:
        cursor = _shared().cursor()
    with cursor, sql_errors():
        yield cursor


def query(sql: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Run a query on the table `input`."""
    with _cursor() as cursor:
        cursor.register("input", Stream(rows))
        # Fetched whole, because a failure in the middle of a stream would reach Polars and not us.
        return pl.DataFrame(Stream(cursor.sql(sql).to_arrow_table()))


def select(expressions: str, rows: pl.DataFrame) -> pl.DataFrame:
    """A query that only computes columns, at less than half of `query`'s cost for a small file."""
    with _cursor() as cursor:
        return pl.DataFrame(Stream(cursor.from_arrow(Stream(rows)).project(expressions).to_arrow_table()))


def value_of(expression: str) -> Any:
    with _cursor() as cursor:
        return cursor.execute(f"SELECT {expression}").fetchall()[0][0]


def type_of(sql: str) -> str:
    """The type of a query's one column. The query is not run."""
    with _cursor() as cursor:
        return str(cursor.sql(sql).types[0])


@cache
def column_type(dtype: pl.DataType) -> str:
    with _cursor() as cursor:
        return str(cursor.from_arrow(Stream(pl.DataFrame(schema={"column": dtype}))).types[0])


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
