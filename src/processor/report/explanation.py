"""Where the values of some output rows came from, as text and as a table."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import polars as pl

from processor.core.errors import counted
from processor.core.structs import Struct, asdict, replace
from processor.core.tables import Schema, Table
from processor.core.texts import as_text
from processor.core.tracing import Fact, Tracer, trace_of

_MOST_INPUTS = 40  # of one value, since formulas may build on each other without end
_NO_SOURCE = "no table has it for this row"


class ExplainedValue(Struct, frozen=True, kw_only=True):
    row: int | None  # of the output, from 1
    column: str | None = None
    input: str | None = None  # for a value that went into the output's: its name
    depth: int = 0  # 0 for the output's value, 1 for its inputs, 2 for theirs
    value: str | None = None
    file: str | None = None
    sheet: str | None = None
    line: int | None = None
    source_column: str | None = None
    raw: str | None = None
    changes: str | None = None


class Explanation(Struct, frozen=True, kw_only=True):
    asked: str
    matching_rows: int
    values: Sequence[ExplainedValue]
    fates: Sequence[str]  # where a followed record was left out

    def to_polars(self) -> pl.DataFrame:
        rows = [*self.values, *(ExplainedValue(row=None, changes=fate) for fate in self.fates)]
        schema = {
            name: pl.Int64 if name in ("row", "depth", "line") else pl.String
            for name in asdict(ExplainedValue(row=None))
        }
        return pl.DataFrame(list(map(asdict, rows)), schema=schema)

    def to_text(self) -> str:
        shown = len({value.row for value in self.values})
        lines = [
            f"{self.asked}: {counted(self.matching_rows, 'output row') if self.matching_rows else 'no output row'}."
        ]
        lines += [f"The first {shown} are shown."] if shown < self.matching_rows else []
        lines += [f"  Left out in {fate}." for fate in self.fates]
        for row, values in groupby(self.values, lambda value: value.row):
            lines.append(f"\nRow {row:,}")
            lines += [line for value in values for line in _lines(value)]
        return "\n".join(lines)


def _lines(value: ExplainedValue) -> Iterator[str]:
    indent = "  " + "    " * value.depth
    yield f"{indent}{value.input or value.column} = {'null' if value.value is None else value.value}"
    if value.file:
        sheet = f', sheet "{value.sheet}"' if value.sheet else ""
        raw = "empty" if value.raw is None else f'"{value.raw}"'
        yield f'{indent}    {value.file}{sheet}, line {value.line}, column "{value.source_column}": {raw}'
    if value.changes:
        yield f"{indent}    {value.changes}"


def explained_rows(rows: Sequence[tuple[int, Table]], columns: Schema, tracer: Tracer) -> list[ExplainedValue]:
    """`rows` are tables of one row, each with its number."""
    values: list[ExplainedValue] = []
    for number, row in rows:
        for name, dtype in columns.items():
            first, *inputs = _with_inputs(trace_of(row, name)[0], tracer, ExplainedValue(row=number, column=name))
            values += [replace(first, value=as_text(row.column(name, dtype))[0]), *inputs]
    return values


def _with_inputs(trace: int | None, tracer: Tracer, start: ExplainedValue) -> list[ExplainedValue]:
    values: list[ExplainedValue] = []
    waiting = [(trace, start)]
    while waiting and len(values) <= _MOST_INPUTS:
        trace, place = waiting.pop()
        fact = _whole_fact(trace, tracer)
        values.append(
            replace(
                place,
                value=fact.value,
                file=fact.file,
                sheet=fact.sheet,
                line=fact.line,
                source_column=fact.source_column,
                raw=fact.raw,
                changes="; ".join(fact.changes) or None,
            )
        )
        waiting += [(of, replace(place, input=name, depth=place.depth + 1)) for name, of in reversed(fact.inputs)]
    return values


def _whole_fact(trace: int | None, tracer: Tracer) -> Fact:
    """With all that was done to it, since it was read or computed."""
    if trace is None:
        return Fact(value=None, changes=(_NO_SOURCE,))
    fact = tracer.fact(trace)
    while fact.basis is not None:
        basis = tracer.fact(fact.basis)
        fact = replace(basis, value=fact.value, changes=basis.changes + fact.changes, inputs=basis.inputs + fact.inputs)
    return fact
