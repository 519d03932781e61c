"""One row for each key, with SQL aggregates."""

from collections.abc import Iterator

import polars as pl

from processor.config import values
from processor.config.model import Operation
from processor.config.rules import optional, required
from processor.core.errors import DataError, Mistakes, first_line
from processor.core.tables import HIDDEN, Schema, Table
from processor.operations.formulas import checked_values
from processor.operations.model import Kind, Work, require_columns
from processor.values.sql import FAILURES, mistake, narrow, quoted, widened

_FIRST = HIDDEN + "first"
_CELLS_AT_ONCE = 50_000_000


def _query(rows: pl.LazyFrame, operation: Operation, names: list[str]) -> pl.LazyFrame:
    """`rows` are numbered, so that the result can be put in the order of their first rows."""
    key = [quoted(name) for name in operation.key]
    formulas = [operation.settings["values"][name] for name in names]
    for formula in formulas:
        rows = widened(rows, formula)
    selected = [*key, *(f"({own.sql}) AS {quoted(HIDDEN + name)}" for name, own in zip(names, formulas, strict=True))]
    query = f"SELECT {', '.join(selected)}, MIN({quoted(_FIRST)}) AS {quoted(_FIRST + HIDDEN)} FROM self"
    result = rows.sql(query + (f" GROUP BY {', '.join(key)}" if key else ""))
    return result.select(*operation.key, *(pl.col(HIDDEN + name).alias(name) for name in names), _FIRST + HIDDEN)


def _tables(work: Work) -> Iterator[Table]:
    operation, formulas = work.operation, work.operation.settings["values"]
    rows = work.rows().with_row_index(_FIRST)
    query = _query(rows, operation, list(formulas))
    if pl.Float64 not in query.drop(operation.key).collect_schema().dtypes():
        return work.collect(query.sort(_FIRST + HIDDEN))
    # Streaming adds floats up in a different order each time. So the keys are taken a share at a time, in memory.
    used = [
        name for name in work.schema if name in operation.key or any(name in own.words for own in formulas.values())
    ]
    cells = sum(part.height for part in work.parts) * (len(used) + 1)
    shares = 1 + cells // _CELLS_AT_ONCE if operation.key else 1
    results = []
    for share in range(shares):
        some = rows.filter(pl.struct(operation.key).hash() % shares == share) if shares > 1 else rows
        some = some.select(_FIRST, *used).collect().rechunk().lazy()
        results.append(_query(some, operation, list(formulas)).collect(engine="in-memory"))
    return iter([Table.of(pl.concat(results).sort(_FIRST + HIDDEN))])


def columns(operation: Operation, schema: Schema) -> Schema:
    require_columns(operation.key, schema)
    mistakes, result = Mistakes(), {str(name): schema[name] for name in operation.key}
    for name, formula in operation.settings["values"].items():
        if name in result:
            mistakes.add(name.where, f'"{name}" is also in `key`. Give the value another name.')
        elif not formula.across_rows:
            mistakes.add(
                formula.where, f"{formula.text} is no aggregate. Write it as SUM(...), COUNT(*), MAX(...) or the like."
            )
        else:
            try:
                result[str(name)] = narrow(
                    _query(
                        pl.DataFrame(schema=schema).clear(1).lazy().with_row_index(_FIRST), operation, [name]
                    ).collect()[name]
                ).dtype
            except FAILURES as error:
                mistakes.messages.append(str(mistake(formula, error, schema)))
    mistakes.raise_any()
    return result


def run(work: Work) -> Iterator[Table]:
    formulas, rows_out = work.operation.settings["values"], 0
    try:
        for table in _tables(work):
            table = table.without([_FIRST + HIDDEN]).conformed({name: work.schema[name] for name in work.operation.key})
            rows_out += table.height
            yield table.with_columns(
                [
                    checked_values(table.frame([name]).to_series(), own, table, work.operation, work.findings)
                    for name, own in formulas.items()
                ]
            )
    except FAILURES as error:
        raise DataError(
            f"{work.operation.where}: {work.place} fails on the data: {first_line(error)}. Use TRY_CAST, or CASE WHEN."
        ) from None
    work.account.count_rows("aggregated into another row", sum(part.height for part in work.parts) - rows_out)


KIND = Kind(
    {
        optional("key", "The columns that tell the result's rows apart."): [values.TEXT],
        required("values", "The new columns, as name: SQL aggregate."): {values.COLUMN: values.FORMULA},
    },
    columns,
    run,
)
