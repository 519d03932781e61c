"""Formulas: SQL expressions over a table's columns, computed by DuckDB on Arrow batches.

The modules that do the work are imported only when a config has a formula.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from processor.config.formulas import Formula
from processor.core.tables import Schema, Table
from processor.values.formulas.results import Computed, Failure, Report

__all__ = ["Computed", "Failure", "Report", "aggregate", "aggregate_type", "compute", "result_type"]


def result_type(formula: Formula, schema: Schema) -> pl.DataType:
    """Raises ConfigError for a formula that could never be computed. No data is needed."""
    from processor.values.formulas.programs import program

    return program(formula, schema).dtype


def compute(formulas: Sequence[Formula], table: Table, schema: Schema) -> list[Computed]:
    from processor.values.formulas import rows

    return rows.compute(formulas, table, schema)


def aggregate_type(formula: Formula, key: Sequence[str], schema: Schema) -> pl.DataType:
    from processor.values.formulas import groups

    return groups.aggregate_type(formula, key, schema)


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
    from processor.values.formulas import groups

    return groups.aggregate(key, formulas, tables, schema, report, spill_folder=spill_folder, memory_bytes=memory_bytes)
