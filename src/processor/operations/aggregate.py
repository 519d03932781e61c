"""One row for each key, with SQL aggregates."""

from collections.abc import Iterator

import polars as pl

from processor.config import values
from processor.config.model import Operation
from processor.config.rules import optional, required
from processor.errors import DataError, Mistakes, first_line
from processor.mapping.sql import FAILURES, mistake, narrow, quoted, widened
from processor.operations.formulas import checked_values
from processor.operations.model import Kind, Work, require_columns
from processor.tables import HIDDEN, Schema, Table

_FIRST = HIDDEN + "first"


def _query(rows: pl.LazyFrame, operation: Operation, names: list[str]) -> pl.LazyFrame:
    key = [quoted(name) for name in operation.key]
    formulas = [operation.own["values"][name] for name in names]
    for formula in formulas:
        rows = widened(rows, formula)
    selected = [*key, *(f"({own.sql}) AS {quoted(HIDDEN + name)}" for name, own in zip(names, formulas, strict=True))]
    query = f"SELECT {', '.join(selected)}, MIN({quoted(_FIRST)}) AS {quoted(_FIRST + HIDDEN)} FROM self"
    result = rows.with_row_index(_FIRST).sql(query + (f" GROUP BY {', '.join(key)}" if key else ""))
    return result.sort(_FIRST + HIDDEN).select(*operation.key, *(pl.col(HIDDEN + name).alias(name) for name in names))


def columns(operation: Operation, schema: Schema) -> Schema:
    require_columns(operation.key, schema)
    mistakes, result = Mistakes(), {str(name): schema[name] for name in operation.key}
    for name, formula in operation.own["values"].items():
        if name in result:
            mistakes.add(name.where, f'"{name}" is also in `key`. Give the value another name.')
        elif not formula.across_rows:
            mistakes.add(
                formula.where, f"{formula.text} is no aggregate. Write it as SUM(...), COUNT(*), MAX(...) or the like."
            )
        else:
            try:
                result[str(name)] = narrow(
                    _query(pl.DataFrame(schema=schema).clear(1).lazy(), operation, [name]).collect()[name]
                ).dtype
            except FAILURES as error:
                mistakes.messages.append(str(mistake(formula, error, schema)))
    mistakes.raise_any()
    return result


def run(work: Work) -> Iterator[Table]:
    formulas, rows_out = work.operation.own["values"], 0
    try:
        for table in work.collect(_query(work.rows(), work.operation, list(formulas))):
            table = table.conformed({name: work.schema[name] for name in work.operation.key})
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
