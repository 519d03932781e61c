"""Repeated lists of the same people or things: say when a key is no longer there."""

from collections.abc import Iterator

import polars as pl

from processor.config import values
from processor.config.code_lists import PRESENT, REMOVED
from processor.config.model import Operation
from processor.config.rules import optional, required
from processor.core.errors import ConfigError
from processor.core.tables import HIDDEN, Schema, Table
from processor.operations.model import Kind, Work, require_columns, row_problems

_NEXT = HIDDEN + "next"


def _status(operation: Operation, schema: Schema) -> str:
    likely = [name for name in schema if name.endswith("_status")]
    return str(operation.settings.get("status", likely[0] if len(likely) == 1 and "status" not in schema else "status"))


def columns(operation: Operation, schema: Schema) -> Schema:
    order, status = operation.settings["order"], _status(operation, schema)
    require_columns([*operation.key, order], schema)
    if not operation.key or len({*operation.key, order, status}) < len(operation.key) + 2:
        raise ConfigError(f"{operation.where}: `key`, `order` and `status` must name different columns.")
    if schema.get(status, pl.String) != pl.String:
        raise ConfigError(f'{operation.where}: the status column "{status}" must be a string. Change its data_type.')
    return {**schema, status: pl.String()}


def run(work: Work) -> Iterator[Table]:
    operation, key = work.operation, list(map(str, work.operation.key))
    order, status = str(operation.settings["order"]), _status(operation, work.schema)
    rows = work.rows() if status in work.schema else work.rows().with_columns(pl.lit(PRESENT).alias(status))
    undated = rows.filter(pl.col(order).is_null()).collect()
    cause, remedy = f"a row has no {order}, so it is in no snapshot", f"Give every file a var_map row for {order}."
    work.findings.problems.append(row_problems(undated, [*key, order], cause, remedy, operation))
    work.account.count_rows("set aside as problems", undated.height)
    rows = rows.drop_nulls(order)

    dates = rows.select(order).unique().sort(order).with_columns(pl.col(order).shift(-1).alias(_NEXT)).collect()
    if (
        dates[order].dtype == pl.String
        and dates[order].str.contains(r"^\d{1,2}([/.-]|$)").all()
        and dates[order].str.contains(r"[/.]|^\d$").any()
        and dates.height > 1
    ):
        work.findings.warnings.append(
            f"{operation.name}: {order} is a string, so its snapshots are in alphabetical order. "
            "Make it a date or an int."
        )
    present = rows.select(*key, order).drop_nulls().unique(maintain_order=True)
    due = present.join(dates.drop_nulls().lazy(), on=order, maintain_order="left").select(
        *key, pl.col(_NEXT).alias(order)
    )
    gone = due.join(present, on=[*key, order], how="anti", maintain_order="left").collect()
    work.account.count_rows("added for keys that vanished", -gone.height)
    removed = gone.lazy().with_columns(pl.lit(REMOVED).alias(status))
    yield from work.collect(pl.concat([rows, removed], how="diagonal").sort(order, maintain_order=True))


KIND = Kind(
    {
        required("key", "The columns that identify a person or thing."): [values.TEXT],
        required("order", "The column whose values are the snapshots."): values.TEXT,
        optional("status", "The column that gets REMOVED_WITHOUT_INFO."): values.COLUMN,
    },
    columns,
    run,
)
