"""Long to wide: a column for each value of `names-from`."""

from collections.abc import Iterator

import polars as pl

from processor.config import values
from processor.config.model import Operation
from processor.config.rules import required
from processor.core import limits
from processor.core.errors import ConfigError, DataError
from processor.core.tables import HIDDEN, Schema, Table, is_output
from processor.core.texts import as_text
from processor.operations.model import ORIGIN, Kind, Work, require_columns, row_problems

_NAME = HIDDEN + "name"


def columns(operation: Operation, schema: Schema) -> None:
    used = [*operation.key, operation.settings["names-from"], operation.settings["values-from"]]
    require_columns(used, schema)
    if len(set(used)) < len(used) or not operation.key:
        raise ConfigError(f"{operation.where}: `key`, `names-from` and `values-from` must name different columns.")


def run(work: Work) -> Iterator[Table]:
    operation, key = work.operation, list(map(str, work.operation.key))
    source, value = str(operation.settings["names-from"]), str(operation.settings["values-from"])
    rows = work.rows().select(*key, source, value, *ORIGIN).collect()
    rows = rows.with_columns(as_text(rows[source]).alias(_NAME))
    unnamed = rows[_NAME].is_null()
    again = ~rows.select(pl.struct(*key, _NAME).is_first_distinct()).to_series() & ~unnamed
    for bad, cause, remedy in (
        (
            unnamed,
            f"a row has no {source} to name its column",
            "Leave such rows out with `include`, in an earlier operation.",
        ),
        (again, f"a repeated cell in {operation.name}", "Add a column to `key`, or `aggregate` first."),
    ):
        work.findings.problems.append(row_problems(rows.filter(bad), [*key, source, value], cause, remedy, operation))
        work.account.count_rows("set aside as problems", int(bad.sum()))
    rows = rows.filter(~unnamed & ~again)
    names = rows[_NAME].unique(maintain_order=True)
    if len(names) > limits.COLUMNS:
        raise DataError(
            f"{operation.where}: {source} has {len(names):,} values, past the limit of {limits.COLUMNS:,} columns. "
            "Check `names-from`."
        )
    for name in names:
        if name in key or not is_output(name) or name == "*" or name.startswith("^"):
            raise DataError(
                f'{operation.where}: the {source} "{name}" cannot name a column. '
                "Change it with `columns`, in an earlier operation."
            )
    wide = rows.pivot(_NAME, names, index=key, values=value) if rows.height else rows.select(key)
    origins = rows.unique(key, keep="first", maintain_order=True).select(*ORIGIN)
    work.account.count_rows("pivoted into another row", rows.height - wide.height)
    yield Table.of(wide.hstack(origins))


KIND = Kind(
    {
        required("key", "The columns that tell the result's rows apart."): [values.TEXT],
        required("names-from", "The column whose values name the new columns."): values.TEXT,
        required("values-from", "The column whose values fill them."): values.TEXT,
    },
    columns,
    run,
)
