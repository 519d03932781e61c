"""Long to wide: a column for each value of `names-from`."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from processor.config import values
from processor.config.document import Text
from processor.config.model import Operation
from processor.config.rules import required
from processor.core import limits
from processor.core.equals import NONE
from processor.core.errors import ConfigError, DataError
from processor.core.origins import with_names, with_only, with_origin_as_tags
from processor.core.parts import Part
from processor.core.tables import FOLLOWED, Schema, Table, is_output, stack, where
from processor.core.texts import as_text
from processor.operations.equal_rows import first_of_equals, is_repeat
from processor.operations.merge.pairing import as_rows
from processor.operations.model import OperationRun, OperationType, require_columns


def _used(operation: Operation) -> list[Text]:
    return [*operation.key, operation.settings["names-from"], operation.settings["values-from"]]


def columns(operation: Operation, schema: Schema) -> None:
    used = _used(operation)
    require_columns(used, schema)
    if len(set(used)) < len(used) or not operation.key:
        raise ConfigError(f"{operation.where}: `key`, `names-from` and `values-from` must name different columns.")


def run(run: OperationRun) -> Iterator[Part]:
    *key, source, value = schema = run.types_of(_used(run.operation))
    long = stack([part.table() for part in run.parts] or [Table((), 0)]).conformed(schema)
    long = _one_row_a_cell(run, long, key, source, value).in_one_chunk()
    firsts = first_of_equals([Part.of(long)], run.types_of(key), run.store, nulls_are_equal=True)
    is_further = is_repeat(firsts)
    run.account.count_rows("pivoted into another row", int(is_further.sum()))
    wide_row = (np.cumsum(~is_further.to_numpy()) - 1).take(firsts)
    keys, cells = with_only(long, key).filter(~is_further), with_only(long, [value])
    blocks = list(keys.blocks)
    for name, rows in _rows_by_name(run, as_text(long.column(source)), key):
        positions = np.full(keys.height, NONE)
        positions[wide_row.take(rows.to_numpy())] = rows.to_numpy()
        blocks += with_origin_as_tags(with_names(cells, {value: name})).gather(as_rows(positions)).blocks
    wide = Table(tuple(blocks), keys.height)
    if FOLLOWED in long.schema:
        is_followed = pl.Series(np.isin(np.arange(wide.height), wide_row[long.column(FOLLOWED).arg_true().to_numpy()]))
        wide = wide.with_columns([where(is_followed, is_followed).alias(FOLLOWED)])
    yield Part.of(wide, run.group)


def _one_row_a_cell(run: OperationRun, long: Table, key: list[str], source: str, value: str) -> Table:
    is_unnamed = long.column(source).is_null()
    is_again = is_repeat(first_of_equals([Part.of(long)], run.types_of([*key, source]), run.store)) & ~is_unnamed
    run.report(
        long.filter(is_unnamed),
        [*key, source, value],
        f"a row has no {source} to name its column",
        "Leave such rows out with `include`, in an earlier operation.",
        about=[source],
    )
    run.report(
        long.filter(is_again),
        [*key, source, value],
        f"a repeated cell in {run.operation.name}",
        "Add a column to `key`, or `aggregate` first.",
        about=[value],
    )
    return run.without_rows(long, is_unnamed | is_again, "set aside as problems")


def _rows_by_name(run: OperationRun, names: pl.Series, key: list[str]) -> Iterator[tuple[str, pl.Series]]:
    where, source = run.operation.where, names.name
    groups = names.to_frame("name").with_row_index().group_by("name", maintain_order=True).agg("index")
    if groups.height > limits.COLUMNS:
        raise DataError(
            f"{where}: {source} has {groups.height:,} values, past the limit of {limits.COLUMNS:,} columns. "
            "Check `names-from`."
        )
    for name, rows in zip(groups["name"], groups["index"], strict=True):
        if name in key or not is_output(name) or name == "*" or name.startswith("^"):
            raise DataError(
                f'{where}: the {source} "{name}" cannot name a column. '
                "Change it with `columns`, in an earlier operation."
            )
        yield name, rows


TYPE = OperationType(
    settings={
        required("key", "The columns that tell the result's rows apart."): [values.TEXT],
        required("names-from", "The column whose values name the new columns."): values.TEXT,
        required("values-from", "The column whose values fill them."): values.TEXT,
    },
    columns=columns,
    run=run,
    needed_columns=_used,
)
