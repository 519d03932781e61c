"""Repeated lists of the same people or things: say when a key is no longer there."""

from collections.abc import Iterator
from itertools import pairwise, starmap

import polars as pl

from processor.config import values
from processor.config.code_lists import PRESENT, REMOVED
from processor.config.model import Operation
from processor.config.rules import optional, required
from processor.core.errors import ConfigError, DataError, listed
from processor.core.origins import made_at
from processor.core.parts import Part, stacked
from processor.core.structs import replace
from processor.core.tables import HIDDEN, Schema, Table, repeated
from processor.operations.model import OperationRun, OperationType, require_columns
from processor.operations.sorting import in_sorted_order
from processor.operations.time_order import is_surely_before

_NEXT = HIDDEN + "next"


def _status(operation: Operation, schema: Schema) -> str:
    """Any other column that ends in _status says something else than whether a record is there."""
    usual = "custody_status" if "custody_status" in schema and "status" not in schema else "status"
    return str(operation.settings.get("status", usual))


def columns(operation: Operation, schema: Schema) -> Schema:
    order, status = operation.settings["order"], _status(operation, schema)
    require_columns([*operation.key, order], schema)
    if not operation.key or len({*operation.key, order, status}) < len(operation.key) + 2:
        raise ConfigError(f"{operation.where}: `key`, `order` and `status` must name different columns.")
    if schema.get(status, pl.String) != pl.String:
        raise ConfigError(f'{operation.where}: the status column "{status}" must be a string. Change its data_type.')
    return {**schema, status: pl.String()}


def run(run: OperationRun) -> Iterator[Part]:
    order, status = str(run.operation.settings["order"]), _status(run.operation, run.schema)
    parts = run.store.keep_all(part.with_table(_dated(run, part.table(), order, status)) for part in run.parts)
    gone = _vanished(run, parts, order)
    run.account.count_rows("added for keys that vanished", -gone.height)
    added = made_at(_with_status(run, gone, status, REMOVED), run.operation.where)
    if run.tracer:
        change = f"of a row that {run.operation.name} adds for a key that has vanished"
        added = added.with_columns([run.tracer.computed(column, change, added, []) for column in gone.frame()])
    parts.append(Part.of(added))
    return (replace(part, group=run.group) for part in in_sorted_order(parts, {order: False}, run.store))


def _dated(run: OperationRun, table: Table, order: str, status: str) -> Table:
    is_undated = table.column(order).is_null()
    cause, remedy = f"a row has no {order}, so it is in no snapshot", f"Give every file a var_map row for {order}."
    run.report(table.filter(is_undated), [*run.operation.key, order], cause, remedy)
    table = run.without_rows(table, is_undated, "set aside as problems")
    return table if status in run.schema else _with_status(run, table, status, PRESENT)


def _with_status(run: OperationRun, table: Table, name: str, value: str) -> Table:
    status = repeated(name, value, table.height)
    traces = [run.tracer.computed(status, f"set by {run.operation.name}", table, [])] if run.tracer else []
    return table.with_columns([status, *traces])


def _vanished(run: OperationRun, parts: list[Part], order: str) -> Table:
    """Each key, in the first snapshot without it."""
    key = list(map(str, run.operation.key))
    rows = stacked(parts, run.types_of([*key, order]))
    dates = rows.select(order).unique().sort(order).with_columns(pl.col(order).shift(-1).alias(_NEXT)).collect()
    if dates[order].dtype == pl.String and not all(starmap(is_surely_before, pairwise(dates[order]))):
        raise DataError(
            f"{run.operation.settings['order'].where}: {order} is a string, so the snapshots of {run.place} would be "
            f"in alphabetical order: {listed(dates[order], 5)}. Give it a var_map row that makes it a date or an int."
        )
    present = rows.drop_nulls().unique(maintain_order=True)
    due = present.join(dates.drop_nulls().lazy(), on=order, maintain_order="left")
    due = due.select(*key, pl.col(_NEXT).alias(order))
    return Table.of(due.join(present, on=[*key, order], how="anti", maintain_order="left").collect())


TYPE = OperationType(
    settings={
        required("key", "The columns that identify a person or thing."): [values.TEXT],
        required("order", "The column whose values are the snapshots."): values.TEXT,
        optional("status", "The column that gets REMOVED_WITHOUT_INFO."): values.COLUMN,
    },
    columns=columns,
    run=run,
)
