"""While a value is explained, each step notes how it made its values. An ordinary run has no tracer.

A column's tag TRACE holds, for each row, the number of a step and of a row in that step's notes.
"""

import threading
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from processor.core.origins import TRACE, Tag
from processor.core.parts import Part, Store
from processor.core.structs import Struct, field
from processor.core.tables import Table, row_numbers
from processor.core.texts import as_text

_ROW_BITS = 32


class Fact(Struct, frozen=True, kw_only=True):
    """How one value came to be."""

    value: str | None
    changes: tuple[str, ...] = ()
    file: str | None = None
    sheet: str | None = None
    line: int | None = None
    source_column: str | None = None
    raw: str | None = None
    basis: int | None = None  # the trace of the value that this one is, but for `changes`
    inputs: list[tuple[str, int | None]] = field(default_factory=list)  # what it was computed from: name and trace


Describe = Callable[[Mapping[str, Any]], Fact]


def trace_name(column: str) -> str:
    return Tag(TRACE, (column,)).name


def trace_of(table: Table, column: str) -> pl.Series:
    return table.column(trace_name(column), pl.UInt64())


class Tracer:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._steps: list[tuple[list[Part], Describe]] = []

    def note(self, column: str, notes: Mapping[str, pl.Series], describe: Describe) -> pl.Series:
        """The trace of a column. `describe` is later given one row of `notes`."""
        table = Table.of(pl.DataFrame(dict(notes)))
        parts = self._store.keep(Part.of(table))
        with self._lock:
            self._steps.append((parts, describe))
            step = len(self._steps) - 1
        return (row_numbers(table.height).cast(pl.UInt64) + (step << _ROW_BITS)).alias(trace_name(column))

    def computed(self, values: pl.Series, change: str, table: Table, inputs: list[str]) -> pl.Series:
        """The trace of values that were computed from these columns of `table`."""

        def describe(row: Mapping[str, Any]) -> Fact:
            traces = [(name, row[str(place)]) for place, name in enumerate(inputs)]
            return Fact(value=row["value"], changes=(change,), inputs=traces)

        notes = {str(place): trace_of(table, name) for place, name in enumerate(inputs)}
        return self.note(values.name, {"value": as_text(values), **notes}, describe)

    def changed(self, table: Table, column: str, is_changed: pl.Series, change: str) -> Table:
        """Note that some values of a column have been replaced."""
        before = trace_of(table, column)
        after = self.note(
            column,
            {"value": as_text(table.column(column)), "basis": before},
            lambda row: Fact(value=row["value"], changes=(change,), basis=row["basis"]),
        )
        return table.with_columns([after.zip_with(is_changed, before)])

    def fact(self, trace: int) -> Fact:
        (parts, describe), row = self._steps[trace >> _ROW_BITS], trace % (1 << _ROW_BITS)
        for part in parts:
            if row < part.height:
                return describe(part.scan().slice(row, 1).collect().row(0, named=True))
            row -= part.height
        raise LookupError(trace)
