"""What an output format is given, and what it declares."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from processor.core.errors import Where
from processor.core.tables import Schema, Table


class Target(NamedTuple):
    path: Path  # in the staging folder
    name: str
    schema: Schema
    where: Where
    description: str
    descriptions: Mapping[str, str]
    partition_by: Sequence[str]


class Writer(Protocol):
    def write(self, table: Table) -> None:
        """Take the next rows. The table has every column of the schema, and maybe others."""

    def close(self) -> None: ...


class Format(NamedTuple):
    suffix: str
    open: Callable[[Target], Writer]
    check: Callable[[Schema, Where], None] = lambda schema, where: None  # refuses columns that it cannot hold
    update: Callable[[Path, Path, str], None] | None = None  # publishes into an earlier file, instead of over it
