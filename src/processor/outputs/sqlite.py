"""A table in a SQLite database. All else that the database holds stays: tables, indexes, views and triggers."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import polars as pl

from processor.config.formulas import quoted
from processor.core.errors import ConfigError, DataError, Where, first_line, shown
from processor.core.tables import Schema, Table
from processor.outputs.model import Commit, Format, Target
from processor.outputs.stored_types import exact_text, retyped

_COLUMNS = 2000
_LOCK_SECONDS = 30
_AFFINITIES = {pl.Int64: "INTEGER", pl.Float64: "REAL", pl.String: "TEXT"}


def _stored_type(dtype: pl.DataType) -> type[pl.Int64 | pl.Float64 | pl.String]:
    """Decimals are text, since SQLite's numbers would round them."""
    return pl.Int64 if dtype.is_integer() or dtype == pl.Boolean else pl.Float64 if dtype.is_float() else pl.String


def _create_table(target: Target) -> str:
    columns = (f"{quoted(name)} {_AFFINITIES[_stored_type(dtype)]}" for name, dtype in target.schema.items())
    return f"CREATE TABLE {quoted(target.name)} ({', '.join(columns)})"


class _Writer:
    def __init__(self, target: Target) -> None:
        self._schema = target.schema
        self._database = sqlite3.connect(target.path)
        self._database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        self._database.execute(_create_table(target))
        self._insert = f"INSERT INTO {quoted(target.name)} VALUES ({', '.join('?' * len(target.schema))})"

    def write(self, table: Table) -> None:
        for piece in table.slices():
            columns = [
                exact_text(column) if _stored_type(column.dtype) is pl.String else column
                for column in piece.frame(self._schema)
            ]
            self._database.executemany(self._insert, pl.DataFrame(columns).iter_rows())

    def close(self) -> None:
        with closing(self._database):
            self._database.commit()


@contextmanager
def _transaction(staged: Target, published: Path) -> Iterator[Commit]:
    with closing(sqlite3.connect(published, timeout=_LOCK_SECONDS, isolation_level=None)) as database:
        database.execute("ATTACH ? AS staged", [str(staged.path)])
        database.execute("BEGIN EXCLUSIVE")  # so that no reader can hold up the commit
        _replace_table(database, staged, published)
        yield database.commit


def _replace_table(database: sqlite3.Connection, staged: Target, published: Path) -> None:
    """Indexes and triggers go with the old table, and are made again once the rows are in, so that none fires."""
    table = quoted(staged.name)
    additions = database.execute(
        "SELECT type, name, sql FROM main.sqlite_master "
        "WHERE type IN ('index', 'trigger') AND tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL",
        [staged.name],
    ).fetchall()
    # SQLite would take a quoted column that is gone for a text, and index that.
    columns = {name.lower() for name in staged.schema}
    for index in (name for kind, name, _ in additions if kind == "index"):
        for (column,) in database.execute("SELECT name FROM pragma_index_info(?, 'main')", [index]).fetchall():
            if column and column.lower() not in columns:
                raise _misfit(published, "index", index, f"no such column: {column}")
    views = _working_views(database)
    database.execute(f"DROP TABLE IF EXISTS main.{table}")
    database.execute(_create_table(staged))
    database.execute(f"INSERT INTO main.{table} SELECT * FROM staged.{table}")
    for kind, name, statement in [*additions, *(("view", view, _probe(view)) for view in views)]:
        try:
            database.execute(statement)
        except sqlite3.Error as error:
            if error.sqlite_errorname.startswith(("SQLITE_ERROR", "SQLITE_CONSTRAINT")):
                raise _misfit(published, kind, name, first_line(error)) from None
            raise


def _probe(view: str) -> str:
    return f"SELECT * FROM main.{quoted(view)} LIMIT 0"


def _working_views(database: sqlite3.Connection) -> list[str]:
    working = []
    for (view,) in database.execute("SELECT name FROM main.sqlite_master WHERE type = 'view'").fetchall():
        with suppress(sqlite3.OperationalError):
            database.execute(_probe(view))
            working.append(view)
    return working


def _misfit(published: Path, kind: str, name: str, reason: str) -> DataError:
    return DataError(
        f"{shown(published)}: your {kind} {name} does not fit the new table ({reason}), so the old rows stay. "
        f"Change the config, or remove it with: DROP {kind.upper()} {quoted(name)}"
    )


def _read(target: Target) -> pl.DataFrame:
    table = quoted(target.name)
    columns = ", ".join(f"{table}.{quoted(name)}" for name in target.schema)
    with closing(sqlite3.connect(f"{target.path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        rows = database.execute(f"SELECT {columns} FROM {table} NOT INDEXED").fetchall()
    stored = {name: _stored_type(dtype) for name, dtype in target.schema.items()}
    return retyped(pl.DataFrame(rows, stored, orient="row"), target.schema)


def _check(schema: Schema, where: Where) -> None:
    if len({name.lower() for name in schema}) < len(schema) or len(schema) > _COLUMNS:
        raise ConfigError(
            f"{where}: SQLite holds {_COLUMNS:,} columns, whose names differ in more than case. "
            "Rename them, or take sqlite out of `formats`."
        )


FORMAT = Format(".sqlite", _Writer, check=_check, read=_read, transaction=_transaction)
