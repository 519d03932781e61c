"""Formulas: SQL expressions over a table's columns, computed by DuckDB on Arrow batches."""

import polars as pl

from processor.config.formulas import Formula
from processor.core.tables import Schema
from processor.values.formulas.groups import aggregate, aggregate_type
from processor.values.formulas.programs import program
from processor.values.formulas.results import Computed, Failure, Report
from processor.values.formulas.rows import compute

__all__ = ["Computed", "Failure", "Report", "aggregate", "aggregate_type", "compute", "result_type"]


def result_type(formula: Formula, schema: Schema) -> pl.DataType:
    """Raises ConfigError for a formula that could never be computed. No data is needed."""
    return program(formula, schema).dtype
