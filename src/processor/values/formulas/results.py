"""What computing a formula gives."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from processor.config.formulas import Formula
from processor.core.tables import Table


@dataclass(frozen=True)
class Failure:
    """The rows on which a formula fails for one cause."""

    formula: Formula
    rows: pl.Series  # positions in the table, ascending
    cause: str  # it names the formula and its place in the config
    remedy: str


@dataclass(frozen=True)
class Computed:
    values: pl.Series  # null in the rows that fail
    failures: tuple[Failure, ...] = ()


# Takes a failure, and the table that its rows are positions in.
Report = Callable[[Table, Failure], None]
