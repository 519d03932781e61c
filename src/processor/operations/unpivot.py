"""Wide to long: a row for each column that is not in the key."""

from collections.abc import Iterator

import polars as pl

from processor.config import values
from processor.config.data_types import type_name
from processor.config.model import Operation
from processor.config.rules import optional, required
from processor.core.errors import ConfigError, listed
from processor.core.origins import COPY, ORIGIN, tags_of, with_names, with_only
from processor.core.parts import Part
from processor.core.tables import FOLLOWED, Schema, Table, common_type, is_output, row_numbers, stack
from processor.operations.model import OperationRun, OperationType, require_columns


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


def run(run: OperationRun) -> Iterator[Part]:
    folded = _folded(run.operation, run.schema)
    *key, names, value = schema = columns(run.operation, run.schema)
    for part in run.parts:
        for wide in part.table().conformed({**run.schema, **dict.fromkeys(folded, schema[value])}).slices():
            cell = row_numbers(wide.height * len(folded))
            row, column = cell // len(folded), cell % len(folded)
            run.account.count_rows("added by unpivot", -wide.height * (len(folded) - 1))
            keys = with_only(wide, key).beside(wide.only([FOLLOWED])).gather(row)
            cells = _cells(wide, folded, value).gather(column * wide.height + row)
            headers = pl.Series(names, folded).gather(column)
            long = keys.beside(cells).with_columns([headers])
            if run.tracer:
                change = f"the name of a column, by {run.operation.name}"
                long = long.with_columns([run.tracer.computed(headers, change, long, [])])
            yield Part.of(long, run.group)


def _cells(wide: Table, folded: list[str], value: str) -> Table:
    """The folded columns, one below the other, with their tags."""
    if not tags_of(wide.schema):
        return Table.of(pl.concat(wide.frame(folded).get_columns()).to_frame(value))
    return stack([_one_column(wide, name, place, value) for place, name in enumerate(folded)])


def _one_column(wide: Table, name: str, place: int, value: str) -> Table:
    column = with_names(with_only(wide, [name]), {name: value}).without(ORIGIN)
    # The cells of one row are no copies of each other.
    copies = [column.column(tag.name) + (place << 32) for tag in tags_of(column.schema) if tag.subject == COPY]
    return column.with_columns(copies)


TYPE = OperationType(
    settings={
        required("key", "The columns that stay as they are."): [values.TEXT],
        optional("names-to", "The new column for the other columns' names."): values.COLUMN,
        optional("values-to", "The new column for their values."): values.COLUMN,
    },
    columns=columns,
    run=run,
)
