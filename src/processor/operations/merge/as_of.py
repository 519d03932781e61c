"""`as-of`: each left row takes the latest right row of its key that is not after it."""

import numpy as np
import polars as pl

from processor.core.equals import NONE
from processor.core.tables import common_type
from processor.operations.merge.pairing import JoinInput, Pairing, as_rows
from processor.operations.model import OperationRun


def paired_as_of(run: OperationRun, left: JoinInput, right: JoinInput, by_key: Pairing) -> Pairing:
    """Of the right rows that `by_key` gives a left row, one at most."""
    assert left.moment and right.moment
    moments = left.table.column(left.moment), right.table.column(right.moment)
    dtype = common_type([column.dtype for column in moments]) or moments[0].dtype
    asked, offered = (
        pl.LazyFrame({"key": as_rows(numbers), "moment": column.cast(dtype)}).with_row_index(side).drop_nulls()
        for side, numbers, column in zip(("left", "right"), (by_key.left, by_key.right), moments, strict=True)
    )
    # Of rows that tie, the search takes the last, so the first is put there.
    in_order = offered.sort("key", "moment", "right", descending=[False, False, True]).collect()
    found = (
        asked.sort("key", "moment")
        .join_asof(in_order.lazy(), on="moment", by="key", check_sortedness=False)
        .select("left", "right")
        .drop_nulls()
        .collect(engine="in-memory")
    )
    taken = np.full(left.table.height, NONE)
    taken[found["left"].to_numpy()] = found["right"].to_numpy()
    height = right.table.height
    pairing = Pairing(taken, np.arange(height, dtype=np.uint32), np.ones(height, np.intp))
    _report_ties(run, right, in_order, pairing)
    return pairing


def _report_ties(run: OperationRun, right: JoinInput, in_order: pl.DataFrame, pairing: Pairing) -> None:
    """Only a tie that some left row has to decide is in doubt."""
    assert right.moment
    key, moment = pl.col("key"), pl.col("moment")
    ties = in_order.filter(
        (key == key.shift(1)) & (moment == moment.shift(1)) | (key == key.shift(-1)) & (moment == moment.shift(-1))
    )
    is_taken = pl.Series(pairing.right_matched.take(ties["right"].to_numpy()))
    rows = ties.with_columns(is_taken=is_taken).filter(pl.col("is_taken").any().over("key", "moment"))["right"].sort()
    run.report(
        right.table.gather(rows),
        [*right.key, right.moment],
        f"rows tie in the `as-of` of {run.operation.name}",
        "Add a column to `key`, or keep one of them with `sort` and `distinct` in an earlier operation.",
        about=[right.moment],
    )
