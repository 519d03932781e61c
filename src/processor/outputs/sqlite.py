"""A table in a SQLite database. The database's other tables stay as they are."""

import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl

from processor.core.errors import ConfigError, Where
from processor.core.tables import Schema, Table
from processor.outputs.delimited import STYLE
from processor.outputs.model import Format, Target
from processor.values.sql import quoted


def _affinity(dtype: pl.DataType) -> str:
    """Decimals are text, since SQLite's numbers would round them."""
    return "INTEGER" if dtype.is_integer() or dtype == pl.Boolean else "REAL" if dtype.is_float() else "TEXT"


class _Writer:
    def __init__(self, target: Target) -> None:
        self._schema = target.schema
        self._database = sqlite3.connect(target.path)
        self._database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        columns = ", ".join(f"{quoted(name)} {_affinity(dtype)}" for name, dtype in target.schema.items())
        self._database.execute(f"CREATE TABLE {quoted(target.name)} ({columns})")
        self._insert = f"INSERT INTO {quoted(target.name)} VALUES ({', '.join('?' * len(target.schema))})"

    def write(self, table: Table) -> None:
        for piece in table.slices():
            frame = piece.frame(self._schema).with_columns(
                pl.selectors.datetime().dt.to_string(STYLE["datetime_format"]),
                (pl.selectors.date() | pl.selectors.decimal()).cast(pl.String),
            )
            self._database.executemany(self._insert, frame.iter_rows())

    def close(self) -> None:
        with closing(self._database):
            self._database.commit()


def _update(staged: Path, published: Path, name: str) -> None:
    with closing(sqlite3.connect(published, timeout=30, isolation_level=None)) as database:
        database.execute("ATTACH ? AS staged", [str(staged)])
        (create,) = database.execute("SELECT sql FROM staged.sqlite_master").fetchone()
        database.execute("BEGIN IMMEDIATE")
        database.execute(f"DROP TABLE IF EXISTS main.{quoted(name)}")
        database.execute(create)
        database.execute(f"INSERT INTO main.{quoted(name)} SELECT * FROM staged.{quoted(name)}")
        database.execute("COMMIT")


def _check(schema: Schema, where: Where) -> None:
    if len({name.lower() for name in schema}) < len(schema) or len(schema) > 2000:
        raise ConfigError(
            f"{where}: SQLite holds 2,000 columns, whose names differ in more than case. "
            "Rename them, or take sqlite out of `formats`."
        )


FORMAT = Format(".sqlite", _Writer, _check, _update)
