"""What an operation is given, and what it declares."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from processor.config.document import Text
from processor.config.model import Operation
from processor.config.rules import Settings
from processor.core import problems
from processor.core.errors import Mistakes, did_you_mean
from processor.core.ledger import Findings, OperationAccount
from processor.core.parts import Part, Store, stacked
from processor.core.tables import FILE, HIDDEN, LINE, Schema, Table, rows_as_text
from processor.mapping.rows import Mapper

ORIGIN: Schema = {FILE: pl.String(), LINE: pl.UInt32()}


class Side(NamedTuple):
    """One of an operation's tables."""

    name: str
    parts: Sequence[Part]


@dataclass
class Work:
    """An operation in one group."""

    operation: Operation
    group: str | None
    sides: Sequence[Side]
    schema: Schema  # of its inputs together
    mapper: Mapper
    account: OperationAccount
    store: Store
    supplied: list[tuple[frozenset[int], frozenset[str]]] = field(
        default_factory=list
    )  # files: columns of their partners

    @property
    def findings(self) -> Findings:
        return self.mapper.findings

    @property
    def parts(self) -> list[Part]:
        return [part for side in self.sides for part in side.parts]

    @property
    def place(self) -> str:
        return self.operation.name + (f" (group {self.group})" if self.group is not None else "")

    def rows(self) -> pl.LazyFrame:
        """All its inputs, stacked."""
        return stacked(self.parts, {**self.schema, **ORIGIN})

    def collect(self, query: pl.LazyFrame) -> Iterator[Table]:
        return self.store.collect(query, self.parts)


class Kind(NamedTuple):
    settings: Settings
    # The result's columns, from the inputs'; None if the data decides. It raises ConfigError for mistakes.
    columns: Callable[[Operation, Schema], Schema | None]
    run: Callable[[Work], Iterable[Table]] | None = None  # None passes its inputs on as they come
    joins: bool = False


def require_columns(names: Iterable[Text], schema: Schema, mistakes: Mistakes | None = None) -> None:
    own = mistakes or Mistakes()
    for name in names:
        if name not in schema:
            known = [column for column in schema if not column.startswith(HIDDEN)]
            own.add(
                name.where,
                f'there is no column "{name}" here; columns go by their new names. {did_you_mean(name, known)}',
            )
    if mistakes is None:
        own.raise_any()


def row_problems(
    rows: pl.DataFrame, shown: Sequence[str], cause: str, remedy: str, operation: Operation
) -> pl.DataFrame:
    """A problem for each row, at the line that it came from."""
    if not rows.height:
        return problems.NONE
    file, line = Table.of(rows).conformed(ORIGIN).frame(ORIGIN)
    return problems.problems(
        cause,
        remedy,
        file=file.fill_null(operation.where.file),
        line=line.cast(pl.Int64).set(file.is_null(), operation.where.line),
        column=", ".join(shown[:4]),
        raw=rows_as_text(rows.select(shown)) if shown else None,
    )
