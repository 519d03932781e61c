"""What an output format is given, and what it declares."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

import polars as pl

from processor.core.errors import Where
from processor.core.tables import Schema, Table

Commit = Callable[[], None]


class Target(NamedTuple):
    path: Path  # for a writer, in the staging folder
    name: str
    schema: Schema
    where: Where
    description: str
    descriptions: Mapping[str, str]
    partition_by: Sequence[str]
    database: str | None = None  # a libpq URL, which may hold a password


class Writer(Protocol):
    def write(self, table: Table) -> None:
        """Take the next rows. The table has every column of the schema, and maybe others."""

    def close(self) -> None: ...


class Format(NamedTuple):
    suffix: str
    open: Callable[[Target], Writer]
    check: Callable[[Schema, Where], None] = lambda schema, where: None  # refuses columns that it cannot hold
    # The published table, with the target's schema. None where it takes one of the readers.
    read: Callable[[Target], pl.DataFrame] | None = None
    # Publishes the staged rows into a database, instead of over it. Entering does all that can fail, and
    # leaving without a commit changes nothing.
    transaction: Callable[[Target, Path], AbstractContextManager[Commit]] | None = None
    is_file: bool = True  # if not, the staged file serves the transaction alone
