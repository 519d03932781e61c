"""What an operation is given, and what it declares."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import polars as pl

from processor.config.document import Text
from processor.config.formulas import Formula
from processor.config.model import Operation
from processor.config.rules import Settings
from processor.core import problems
from processor.core.errors import Mistakes, did_you_mean
from processor.core.ledger import Findings, OperationAccount
from processor.core.origins import data_columns
from processor.core.parts import FileKey, Part, Store
from processor.core.structs import Struct, field
from processor.core.tables import FOLLOWED, Schema, Table, is_output
from processor.core.tracing import Tracer
from processor.mapping.rows import Mapper
from processor.values.formulas import Failure


class InputTable(Struct, frozen=True, kw_only=True):
    """One of an operation's tables."""

    name: str
    parts: Sequence[Part]
    is_of_first_input: bool = True
    is_lookup: bool = False  # it takes part whole in each of several groups


class OperationRun(Struct, frozen=True, kw_only=True):
    """An operation at work on some of its rows: what it is given, and where it accounts for them."""

    operation: Operation
    group: str | None
    inputs: Sequence[InputTable]
    schema: Schema  # of its inputs together
    mapper: Mapper
    account: OperationAccount
    store: Store
    place_columns: frozenset[str]  # which say where a row is from, so that tables differ in them as a matter of course
    supplied: dict[FileKey, frozenset[str]] = field(default_factory=dict)  # to a file, by the tables merged with it
    coming: Iterable[Part] = ()  # if its type `streams`: parts of files that are still being read, after `parts`

    @property
    def findings(self) -> Findings:
        return self.mapper.findings

    @property
    def tracer(self) -> Tracer | None:
        return self.mapper.tracer

    @property
    def parts(self) -> list[Part]:
        return [part for table in self.inputs for part in table.parts]

    @property
    def place(self) -> str:
        return self.operation.name + (f" (group {self.group})" if self.group is not None else "")

    def types_of(self, names: Iterable[str]) -> Schema:
        return {str(name): self.schema[name] for name in names}

    def count_dropped(self, reason: str, table: Table, is_dropped: pl.Series) -> None:
        """Account for these rows of `table`, which go no further."""
        self.account.count_rows(reason, int(is_dropped.sum()))
        if FOLLOWED in table.schema and table.column(FOLLOWED).filter(is_dropped).any():
            self.findings.fates.append(f"{self.place}: {reason}")

    def without_rows(self, table: Table, is_dropped: pl.Series, reason: str) -> Table:
        if not is_dropped.any():
            return table
        self.count_dropped(reason, table, is_dropped)
        kept = table.filter(~is_dropped)
        # Copied if few are left, so that the rest can be freed.
        return Table.of(kept.frame()) if kept.height * 2 < table.height else kept

    def report(self, rows: Table, shown: Sequence[str], cause: str, remedy: str, about: Sequence[str] = ()) -> None:
        """A problem for each row, at the line that the columns `about` came from."""
        found = problems.of_rows(rows, cause, remedy, shown=shown, about=about, fallback=self.operation.where)
        self.findings.problems.append(found)

    def report_failure(self, table: Table, failure: Failure) -> None:
        inputs = inputs_in(failure.formula, table.schema)
        shown = inputs or [name for name in table.schema if is_output(name)]
        self.report(table.gather(failure.rows), shown, failure.cause, failure.remedy, about=inputs)


class OperationType(Struct, frozen=True, kw_only=True):
    settings: Settings
    # The result's columns, from the inputs'; None if the data decides. It raises ConfigError for mistakes.
    columns: Callable[[Operation, Schema], Schema | None]
    run: Callable[[OperationRun], Iterable[Part]]
    only_stacks: Callable[[Operation], bool] = lambda operation: False  # then rows flow on as they come, with no run
    joins: bool = False
    streams: bool = False  # it goes through its files' parts once, in order, and so need not wait for them all
    lets_formulas_wait: bool = False  # for the columns that a later merge may bring
    needed_columns: Callable[[Operation], Iterable[str] | None] = lambda operation: None  # if it needs only some


def require_columns(names: Iterable[Text], schema: Mapping[str, object]) -> None:
    mistakes = Mistakes()
    for name in names:
        if name not in schema:
            advice = did_you_mean(name, data_columns(schema))
            mistakes.add(name.where, f'there is no column "{name}" here; columns go by their new names. {advice}')
    mistakes.raise_any()


def inputs_in(formula: Formula, columns: Iterable[str]) -> list[str]:
    """In the order in which they are written."""
    return sorted((name for name in columns if name in formula.words), key=formula.text.find)
