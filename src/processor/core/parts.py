"""The pieces that a result is made of, in memory while there is room and on disk after that."""

import threading
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from processor.core.structs import Struct, replace
from processor.core.tables import Schema, Table, stack

_BATCH_CELLS = 500_000


class FileKey(NamedTuple):
    """One file, as one operation reads it."""

    operation: str
    file: str


class OnDisk(NamedTuple):
    path: Path
    schema: Schema
    size: int  # roughly the bytes that it takes in memory


class Part(Struct, frozen=True, kw_only=True):
    content: Table | OnDisk
    height: int
    group: str | None = None
    files: frozenset[FileKey] = frozenset()  # that its rows come from
    held: frozenset[str] = frozenset()  # if it is of one file: the new names that the file itself supplies

    @classmethod
    def of(cls, table: Table, group: str | None = None, files: frozenset[FileKey] = frozenset()) -> "Part":
        return cls(content=table, height=table.height, group=group, files=files)

    @property
    def schema(self) -> Schema:
        return self.content.schema

    @property
    def size(self) -> int:
        return self.content.size

    def table(self, names: Iterable[str] | None = None) -> Table:
        """With those of the named columns that it has, or all."""
        if isinstance(self.content, Table):
            return self.content if names is None else self.content.only(names)
        frame = self.scan(names).collect()
        return Table.of(frame) if frame.width else Table((), self.height)

    def scan(self, names: Iterable[str] | None = None) -> pl.LazyFrame:
        present = list(self.schema) if names is None else [name for name in dict.fromkeys(names) if name in self.schema]
        if isinstance(self.content, Table):
            return self.content.frame(present).lazy()
        rows = pl.scan_ipc(self.content.path, glob=False)
        return rows if names is None else rows.select(present)

    def with_table(self, table: Table) -> "Part":
        return replace(self, content=table, height=table.height)


class Stream(NamedTuple):
    """A result. Its parts may lack some of the schema's columns, which are null there."""

    schema: Schema
    parts: Sequence[Part]


def files_of(parts: Iterable[Part]) -> frozenset[FileKey]:
    return frozenset().union(*(part.files for part in parts))


def are_held(parts: Iterable[Part]) -> bool:
    """Whether none is on disk."""
    return all(isinstance(part.content, Table) for part in parts)


def schema_of(parts: Iterable[Part]) -> Schema:
    """The columns that any of them has."""
    return {name: dtype for part in parts for name, dtype in part.schema.items()}


def lacks_values(parts: Sequence[Part], name: str) -> bool:
    """Whether they have no such column, or rows that are all null in it."""
    if name not in schema_of(parts):
        return True
    return any(part.height for part in parts) and not any(part.table([name]).filled([name])[name] for part in parts)


def stacked(parts: Sequence[Part], schema: Schema) -> pl.LazyFrame:
    """With exactly the columns of `schema`."""
    if not schema:
        return pl.DataFrame(height=sum(part.height for part in parts)).lazy()

    def rows(part: Part) -> pl.LazyFrame:
        if schema.keys().isdisjoint(part.schema):
            return Table((), part.height).typed_frame(schema).lazy()
        return part.scan(schema)

    return pl.concat([pl.LazyFrame(schema=schema), *map(rows, parts)], how="diagonal_relaxed")


def as_one(parts: Sequence[Part]) -> Table:
    if are_held(parts) and len({frozenset(part.schema) for part in parts}) == 1:
        return stack([part.table() for part in parts])
    return parts[0].table() if len(parts) == 1 else Table.of(stacked(parts, schema_of(parts)).collect())


def batched(parts: Iterable[Part]) -> Iterator[Part]:
    """Every step costs a little for each part, so runs of small ones of one group go on as one."""

    def joined(batch: list[Part]) -> Part:
        if len(batch) == 1:
            return batch[0]
        return Part.of(stack([part.table() for part in batch]).in_one_chunk(), batch[0].group, files_of(batch))

    batch: list[Part] = []
    cells = 0
    for part in parts:
        size = (part.height + 100) * len(part.schema)
        if batch and (cells + size > _BATCH_CELLS or part.group != batch[0].group):
            yield joined(batch)
            batch, cells = [], 0
        batch.append(part)
        cells += size
    if batch:
        yield joined(batch)


class Store:
    """Holds parts in memory up to a budget of bytes. With a budget of 0, tasks hand each other only paths."""

    def __init__(self, folder: Path, budget: int) -> None:
        self.folder, self._room = folder, budget
        self._lock = threading.RLock()
        self._kept: dict[int, list[Part] | None] = {}  # by a table's id: its pieces, if it is on disk

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.folder, 0)

    def keep(self, part: Part) -> list[Part]:
        """One table is often a part of several results, and is counted or written only once."""
        if not isinstance(table := part.content, Table):
            return [part]
        with self._lock:
            if id(table) not in self._kept and (size := table.size + 1) <= self._room:
                self._remember(table, None, size)
        if id(table) not in self._kept:
            self._remember(table, [self._written(piece) for piece in (table.slices() if part.height else [table])], 0)
        if (pieces := self._kept[id(table)]) is None:
            return [part]
        return [replace(part, content=piece.content, height=piece.height) for piece in pieces]

    def keep_all(self, parts: Iterable[Part]) -> list[Part]:
        return [kept for pieces in map(self.keep, parts) for kept in pieces]

    def gathered(self, parts: Iterable[Part]) -> list[Part]:
        """Parts that are made one by one. The first is in memory anyway, and all of them may not fit."""
        parts = iter(parts)
        return [*islice(parts, 1), *self.keep_all(parts)]

    def changed(self, parts: Iterable[Part], change: Callable[[Table], Table]) -> list[Part]:
        return self.gathered(part.with_table(change(part.table())) for part in parts)

    def _remember(self, table: Table, pieces: list[Part] | None, size: int) -> None:
        with self._lock:
            self._kept[id(table)] = pieces
            self._room -= size
        weakref.finalize(table, self._forget, id(table), size)

    def _forget(self, table_id: int, size: int) -> None:
        with self._lock:
            self._kept.pop(table_id, None)
            self._room += size

    def _new_path(self) -> Path:
        return self.folder / f"{uuid.uuid4().hex}.arrow"

    def _written(self, table: Table) -> Part:
        table.frame().write_ipc(path := self._new_path())
        return Part(content=OnDisk(path, table.schema, path.stat().st_size), height=table.height)
