"""Join two tables. It works out positions, and copies only the columns that both have."""

import numpy as np
import polars as pl

from processor.core.origins import ORIGIN, retagged, with_origin_as_tags
from processor.core.tables import Block, Table, row_numbers
from processor.core.tracing import trace_name
from processor.operations.copies import with_copies
from processor.operations.merge.as_of import paired_as_of
from processor.operations.merge.diagnosis import account_for, check_expectation, refuse_runaway
from processor.operations.merge.pairing import JoinInput, Pairing, as_rows, pair
from processor.operations.merge.settings import join_type
from processor.operations.merge.shared_columns import side_by_side
from processor.operations.model import OperationRun


def join(run: OperationRun, left: JoinInput, right: JoinInput) -> Table:
    how = join_type(run.operation)
    keeps = how in ("left", "outer"), how in ("right", "outer")
    check_expectation(run, left, right)
    pairing = pair(left.keys(), right.keys())
    if right.moment:
        pairing = paired_as_of(run, left, right, pairing)
    refuse_runaway(run, left, right, pairing)
    first, second = _lined_up(run, left, right, pairing, keeps)
    account_for(run, left, right, pairing, keeps, first.height)
    # Two columns of one name in `as-of` differ by design. The left one stays.
    taken = {*right.key, *([right.moment] if right.moment and right.moment == left.moment else [])}
    second = retagged(second.without(taken), lambda tag: (name for name in tag.columns if name not in taken))
    return side_by_side(run, left._replace(table=first), with_origin_as_tags(second))


def _lined_up(
    run: OperationRun, left: JoinInput, right: JoinInput, pairing: Pairing, keeps: tuple[bool, bool]
) -> tuple[Table, Table]:
    """Both tables, each with a row for each row of the result."""
    first, second = (
        with_copies(side.table, run.operation.name, side.key, f"{run.group} {side.share} {side.name}")
        if repeats
        else side.table
        for side, repeats in ((left, pairing.repeats_left), (right, pairing.repeats_right))
    )
    left_rows, right_rows = pairing.rows(keep_left=keeps[0])
    if left_rows is not None:
        first = first.in_one_chunk().gather(pl.Series(left_rows))
    if keeps[1] and len(unmatched := np.flatnonzero(~pairing.right_matched).astype(np.uint32)):
        rows = second.gather(pl.Series(unmatched)).frame([*right.key, *map(trace_name, right.key), *ORIGIN])
        first = _extended(first, rows)
        right_rows = np.concatenate([right_rows, unmatched])
    return first, second.in_one_chunk().gather(as_rows(right_rows))


def _extended(table: Table, rows: pl.DataFrame) -> Table:
    """With a row for each unmatched right row, which holds only its key and origin."""
    table = table.conformed({name: dtype for name, dtype in rows.schema.items() if name not in table.schema})
    blocks, count = [], rows.height
    for frame, positions in table.blocks:
        positions = row_numbers(frame.height) if positions is None else positions
        if shared := [name for name in rows.columns if name in frame.columns]:
            longer = pl.concat([frame, rows[shared]], how="diagonal", rechunk=True)
            blocks.append(Block(longer, pl.concat([positions, row_numbers(count, frame.height)], rechunk=True)))
        else:
            blocks.append(Block(frame, positions.extend_constant(None, count).rechunk()))
    return Table(tuple(blocks), table.height + count)
