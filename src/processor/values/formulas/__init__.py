"""Formulas: SQL expressions over a table's columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from processor.config.formulas import Formula, quoted
from processor.core.errors import ConfigError
from processor.core.tables import Schema, Table
from processor.values import sql
from processor.values.formulas.results import Computed, Failure, Report

__all__ = ["Computed", "Failure", "Report", "aggregate", "aggregate_type", "compute", "result_type"]


def result_type(formula: Formula, schema: Schema) -> pl.DataType:
    return sql.result_type(formula, schema)


def aggregate_type(formula: Formula, key: Sequence[str], schema: Schema) -> pl.DataType:
    if not formula.across_rows:
        raise ConfigError(
            f"{formula.where}: {formula.text} is no aggregate. Write it as SUM(...), COUNT(*), MAX(...) or the like."
        )
    return sql.result_type(formula, schema)


def compute(formulas: Sequence[Formula], table: Table, schema: Schema) -> list[Computed]:
    results = []
    for formula in formulas:
        wide = sql.compute(formula, table, schema)
        values = sql.narrow(wide)
        values = values.set(~values.is_finite().fill_null(True), None) if values.dtype.is_float() else values
        rows = (values.is_null() & wide.is_not_null()).arg_true()
        cause = f"the formula {formula.text} ({formula.where}) divides by zero or overflows"
        failure = Failure(formula, rows, cause, "Guard it with NULLIF(divisor, 0), or CASE WHEN.")
        results.append(Computed(values, (failure,) if len(rows) else ()))
    return results


def aggregate(
    key: Sequence[str],
    formulas: Mapping[str, Formula],
    tables: Iterable[Table],
    schema: Schema,
    report: Report,
    *,
    spill_folder: Path,
    memory_bytes: int,
) -> Iterator[Table]:
    frames = [pl.DataFrame(schema=schema), *(table.conformed(schema).frame(schema) for table in tables)]
    names = ", ".join(map(quoted, key))
    selected = [*map(quoted, key), *(f"({formula.sql}) AS {quoted(name)}" for name, formula in formulas.items())]
    query = f"SELECT {', '.join(selected)}, MIN(__row) AS __first FROM self" + (f" GROUP BY {names}" if key else "")
    result = pl.concat(frames).with_row_index("__row").sql(query).sort("__first").drop("__first")
    yield Table.of(result.with_columns(sql.narrow(result[name]) for name in formulas))
