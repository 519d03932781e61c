"""One row for each key, with SQL aggregates."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from processor.config import values
from processor.config.formulas import Formula
from processor.config.model import Operation
from processor.config.rules import optional, required
from processor.core.errors import Mistakes, counted
from processor.core.machine import free_memory
from processor.core.origins import made_at
from processor.core.parts import Part, stacked
from processor.core.tables import FOLLOWED, HIDDEN, Schema, Table, where
from processor.core.texts import as_text
from processor.core.tracing import Fact, Tracer, trace_name
from processor.operations.copies import refuse_sums_of_copies
from processor.operations.model import OperationRun, OperationType, inputs_in, require_columns
from processor.values.formulas import aggregate, aggregate_type

_ROWS = HIDDEN + "rows"
_TRACED_INPUTS = 3


def _values(operation: Operation) -> Mapping[str, Formula]:
    return {str(name): formula for name, formula in operation.settings["values"].items()}


def columns(operation: Operation, schema: Schema) -> Schema:
    require_columns(operation.key, schema)
    mistakes, key = Mistakes(), {str(name): schema[name] for name in operation.key}
    result = dict(key)
    for name, formula in operation.settings["values"].items():
        if name in key:
            mistakes.add(name.where, f'"{name}" is also in `key`. Give the value another name.')
        with mistakes.collecting():
            result[str(name)] = aggregate_type(formula, list(key), schema)
    mistakes.raise_any()
    return result


def needed_columns(operation: Operation) -> set[str]:
    return {*operation.key, *(word for formula in _values(operation).values() for word in formula.words)}


def run(run: OperationRun) -> Iterator[Part]:
    key, formulas = list(run.types_of(run.operation.key)), _values(run.operation)
    refuse_sums_of_copies(run.parts, formulas.values(), run.schema, key)
    tables = aggregate(
        key,
        {**formulas, _ROWS: Formula.parse("COUNT(*)", run.operation.where)},
        (part.table() for part in chain(run.parts, run.coming)),
        run.schema,
        run.report_failure,
        spill_folder=run.store.folder,
        memory_bytes=free_memory() // 3,
    )
    members, start = _members(run, key) if run.tracer else None, 0
    for table in tables:
        # A row of no rows, which an aggregate without a key gives, is one more.
        run.account.count_rows("aggregated into another row", int((table.column(_ROWS) - 1).sum()))
        if run.tracer and members is not None:
            table = _traced(run, run.tracer, table, members.slice(start, table.height))
        start += table.height
        yield Part.of(made_at(table.without([_ROWS]), run.operation.where), run.group)


def _members(run: OperationRun, key: list[str]) -> pl.DataFrame:
    """For each row of the result, the traces of its first few rows, and whether it holds the followed record."""
    traces = {trace_name(name): pl.UInt64() for name in run.schema if name in needed_columns(run.operation)}
    rows = stacked(run.parts, {**run.types_of(key), **traces, FOLLOWED: pl.Boolean()})
    gathered = [*(pl.col(name).head(_TRACED_INPUTS).implode() for name in traces), pl.col(FOLLOWED).any()]
    return (rows.group_by(key, maintain_order=True).agg(gathered) if key else rows.select(gathered)).collect()


def _traced(run: OperationRun, tracer: Tracer, table: Table, members: pl.DataFrame) -> Table:
    def describe(formula: Formula, inputs: list[str], row: Mapping[str, Any]) -> Fact:
        change = f"{formula.text} in {run.operation.name} ({formula.where}), over {counted(row[_ROWS], 'row')}"
        traces = [(name, trace) for name in inputs for trace in row[trace_name(name)]]
        return Fact(value=row["value"], changes=(change,), inputs=traces)

    traces = [members[trace_name(name)].list.first() for name in run.types_of(run.operation.key)]
    for name, formula in _values(run.operation).items():
        inputs = inputs_in(formula, run.schema)
        notes = {"value": as_text(table.column(name)), _ROWS: table.column(_ROWS)}
        notes |= {trace_name(column): members[trace_name(column)] for column in inputs}
        traces.append(tracer.note(name, notes, partial(describe, formula, inputs)))
    return table.with_columns([*traces, where(members[FOLLOWED], members[FOLLOWED])])


TYPE = OperationType(
    settings={
        optional("key", "The columns that tell the result's rows apart."): [values.TEXT],
        required("values", "The new columns, as name: SQL aggregate."): {values.COLUMN: values.FORMULA},
    },
    columns=columns,
    run=run,
    streams=True,
    needed_columns=needed_columns,
)
