"""The pieces that a result is made of, in memory while they are small and on disk after that."""

import os
import threading
import uuid
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from processor.core.tables import Schema, Table

_SLICE_ROWS = 250_000
_SPILL_PAST_MB = 1500


@dataclass(frozen=True)
class Part:
    content: Table | Path
    height: int
    group: str | None = None
    files: frozenset[int] = frozenset()  # the readings of files that it comes from

    @classmethod
    def of(cls, table: Table, group: str | None = None, files: frozenset[int] = frozenset()) -> "Part":
        return cls(table, table.height, group, files)

    def table(self) -> Table:
        return self.content if isinstance(self.content, Table) else Table.of(self.scan().collect())

    def scan(self) -> pl.LazyFrame:
        return self.content.frame().lazy() if isinstance(self.content, Table) else pl.scan_ipc(self.content, glob=False)

    def with_table(self, table: Table) -> "Part":
        return replace(self, content=table, height=table.height)


@dataclass
class Stream:
    """A result. Its parts may lack some of the schema's columns, which are null there."""

    schema: Schema
    parts: Iterable[Part]


class Store:
    """Holds parts in memory up to a budget. With a budget of 0, tasks hand each other only paths."""

    def __init__(self, folder: Path, budget: int) -> None:
        self.folder, self._budget = folder, budget
        self._lock = threading.Lock()
        self._kept: dict[int, list[tuple[Path, int]] | None] = {}  # by a table's id: its files, if it is on disk

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.folder, 0)

    def _new_path(self) -> Path:
        return self.folder / f"{uuid.uuid4().hex}.arrow"

    def keep(self, part: Part) -> list[Part]:
        if isinstance(part.content, Path):
            return [part]
        table = part.content
        with self._lock:
            if id(table) not in self._kept and (size := table.size + 1) <= self._budget:
                self._budget -= size
                self._remember(table, None)
        if id(table) not in self._kept:
            self._remember(table, [self._written(piece) for piece in (table.slices() if part.height else [table])])
        pieces = self._kept[id(table)]
        return [part] if pieces is None else [replace(part, content=path, height=height) for path, height in pieces]

    def _remember(self, table: Table, pieces: list[tuple[Path, int]] | None) -> None:
        """One table is often a part of several results, and is counted or written only once."""
        self._kept[id(table)] = pieces
        weakref.finalize(table, self._kept.pop, id(table), None)

    def _written(self, table: Table) -> tuple[Path, int]:
        table.frame().write_ipc(path := self._new_path())
        return path, table.height

    def keep_all(self, parts: Iterable[Part]) -> list[Part]:
        return [stored for part in parts for stored in self.keep(part)]

    def collect(self, query: pl.LazyFrame, over: Sequence[Part]) -> Iterator[Table]:
        """The result of a query over parts. If they did not fit in memory, it does not pass through it whole."""
        if all(isinstance(part.content, Table) for part in over):
            yield Table.of(query.collect(engine="in-memory"))
            return
        with _spilling():
            query.sink_ipc(path := self._new_path())
        result = pl.scan_ipc(path, glob=False)
        for start in range(0, max(1, result.select(pl.len()).collect().item()), _SLICE_ROWS):
            yield Table.of(result.slice(start, _SLICE_ROWS).collect())


@contextmanager
def _spilling() -> Iterator[None]:
    """Let sorts and aggregates spill to disk. Left on, this would make every other query spill too."""
    name = "POLARS_OOC_MEMORY_BUDGET_MB"
    is_ours = name not in os.environ
    os.environ.setdefault(name, str(_SPILL_PAST_MB))
    pl.Config.reload_env_vars()
    try:
        yield
    finally:
        if is_ours:
            os.environ.pop(name, None)
            pl.Config.reload_env_vars()


def stacked(parts: Sequence[Part], schema: Schema) -> pl.LazyFrame:
    """With every column of `schema`, and any others that the parts have."""
    return pl.concat([pl.LazyFrame(schema=schema), *(part.scan() for part in parts)], how="diagonal_relaxed")
