"""Wide to long: a row for each column that is not in the key."""

from collections.abc import Iterator

import polars as pl

from processor.config import values
from processor.config.data_types import type_name
from processor.config.model import Operation
from processor.config.rules import optional, required
from processor.core.errors import ConfigError, listed
from processor.core.tables import Schema, Table, common_type, is_output
from processor.operations.model import ORIGIN, Kind, Work, require_columns


def _folded(operation: Operation, schema: Schema) -> list[str]:
    return [name for name in schema if is_output(name) and name not in operation.key]


def columns(operation: Operation, schema: Schema) -> Schema:
    require_columns(operation.key, schema)
    folded = _folded(operation, schema)
    names, value = str(operation.settings.get("names-to", "name")), str(operation.settings.get("values-to", "value"))
    if not folded or len({names, value, *operation.key}) < len(operation.key) + 2:
        raise ConfigError(
            f"{operation.where}: `key` must leave a column out, and differ from `names-to` and `values-to`."
        )
    if (dtype := common_type([schema[name] for name in folded])) is None:
        types = listed(f"{name} ({type_name(schema[name])})" for name in folded)
        raise ConfigError(
            f"{operation.where}: these cannot share one column: {types}. "
            "Add the odd ones to `key`, or give all one type."
        )
    return {**{str(name): schema[name] for name in operation.key}, names: pl.String(), value: dtype}


def run(work: Work) -> Iterator[Table]:
    folded = _folded(work.operation, work.schema)
    *key, names, value = schema = columns(work.operation, work.schema)
    for part in work.parts:
        for table in part.table().conformed({**work.schema, **dict.fromkeys(folded, schema[value]), **ORIGIN}).slices():
            cell = pl.int_range(table.height * len(folded), dtype=pl.UInt32, eager=True)
            row, column = cell // len(folded), cell % len(folded)
            cells = pl.concat(table.frame(folded).get_columns()).gather(column * table.height + row)
            work.account.count_rows("added by unpivot", table.height - len(cell))
            long = Table.of(table.frame([*key, *ORIGIN])).gather(row)
            yield long.with_columns([pl.Series(names, folded).gather(column), cells.alias(value)])


KIND = Kind(
    {
        required("key", "The columns that stay as they are."): [values.TEXT],
        optional("names-to", "The new column for the other columns' names."): values.COLUMN,
        optional("values-to", "The new column for their values."): values.COLUMN,
    },
    columns,
    run,
)
