"""What computing a formula gives."""

from collections.abc import Callable

import polars as pl

from processor.config.formulas import Formula
from processor.core.structs import Struct
from processor.core.tables import Table


class Failure(Struct, frozen=True):
    """The rows on which a formula fails for one cause."""

    formula: Formula
    rows: pl.Series  # positions in the table, ascending
    cause: str  # it names the formula and its place in the config
    remedy: str


class Computed(Struct, frozen=True):
    values: pl.Series  # null in the rows that fail
    failures: tuple[Failure, ...] = ()


# Takes a failure, and the table that its rows are positions in.
Report = Callable[[Table, Failure], None]
