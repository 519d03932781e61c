"""What a join must stop for, and its entry in the ledger."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core.errors import DataError, Where, counted, listed
from processor.core.ledger import JoinAccount, JoinSide
from processor.core.origins import origin_of
from processor.core.tables import FILE, LINE, is_output, rows_as_text
from processor.operations.merge.near_keys import cleaning_that_matches
from processor.operations.merge.pairing import JoinInput, Pairing
from processor.operations.model import OperationRun

RUNAWAY_ROWS = 1_000_000
RUNAWAY_FACTOR = 20
_MOST_ROWS = 2**32 - 2
_SAMPLE = 5


def check_expectation(run: OperationRun, left: JoinInput, right: JoinInput) -> None:
    expect = run.operation.settings.get("expect", "many-to-many")
    for side, wanted in zip((left, right), expect.split("-to-"), strict=True):
        if wanted != "one" or not side.key:
            continue
        keys = side.keys()
        is_repeated = keys.is_duplicated() & keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        if is_repeated.any():
            file, line = origin_of(side.table.filter(is_repeated).head(1)).select(FILE, LINE).row(0)
            counts = rows_as_text(keys.filter(is_repeated)).to_frame("key").group_by("key", maintain_order=True).len()
            examples = listed(f"{key} ({rows} rows)" for key, rows in counts.head(_SAMPLE).iter_rows())
            raise DataError(
                f"{expect.where}: {run.place} expects {expect}, but {side.name} repeats {counted(counts.height, 'key')}"
                f"{f', first at {Where(file, line)}' if file else ''}: {examples}. "
                "Add a column to `key`, or use `distinct` or `aggregate` on that table first, or change `expect`."
            )


def refuse_runaway(run: OperationRun, left: JoinInput, right: JoinInput, pairing: Pairing) -> None:
    larger = max(left.table.height, right.table.height)
    is_meant = "expect" in run.operation.settings or not left.key
    if pairing.pairs <= (_MOST_ROWS - 2 * larger if is_meant else max(RUNAWAY_ROWS, RUNAWAY_FACTOR * larger)):
        return
    worst = np.argsort(-(pairing.left_counts * pairing.right_counts), kind="stable")[:3]
    worst = worst[pairing.left_counts[worst] > 0]
    keys = rows_as_text(right.keys().gather(worst)) if right.key else ["every row"]
    causes = listed(
        f"{key} ({pairing.left_counts[number]:,} x {pairing.right_counts[number]:,} rows)"
        for key, number in zip(keys, worst, strict=True)
    )
    remedy = (
        f"No join can give more than {_MOST_ROWS:,} rows; use `groups`."
        if is_meant
        else "Add a column to `key`, or list placeholder keys in `missing`. If it is meant, add `expect: many-to-many`."
    )
    raise DataError(
        f"{run.operation.where}: {run.place} would make {pairing.pairs:,} rows from {left.table.height:,} of "
        f"{left.name} and {right.table.height:,} of {right.name}, because keys repeat on both sides: {causes}. {remedy}"
    )


def account_for(
    run: OperationRun, left: JoinInput, right: JoinInput, pairing: Pairing, keeps: tuple[bool, bool], rows_out: int
) -> None:
    first = _side(run, left, pairing.left_matched, keeps[0])
    second = _side(run, right, pairing.right_matched, keeps[1])
    run.account.count_rows("joined onto a matching row", second.matched)
    run.account.count_rows("repeated to match several rows", first.matched - pairing.pairs)
    relationship = "-to-".join("many" if many else "one" for many in (pairing.repeats_right, pairing.repeats_left))
    account = JoinAccount(group=run.group, left=first, right=second, relationship=relationship, rows_out=rows_out)
    run.account.joins.append(account)
    if not left.key:
        return
    if "expect" not in run.operation.settings and not right.moment and relationship != "one-to-one":
        account.repeats = _inflated_columns(left, right, pairing)
    account.cleaning = cleaning_that_matches(left, right, pairing)
    if first.rows and second.rows and not first.matched and not account.cleaning:
        run.findings.warnings.append(
            f"{run.place}: none of the {first.rows:,} rows of {left.name} match {right.name}. "
            f"Compare {first.sample_keys[0]} with {second.sample_keys[0]}."
        )


def _side(run: OperationRun, side: JoinInput, is_matched: NDArray[np.bool_], keeps_unmatched: bool) -> JoinSide:
    unmatched = pl.Series(np.flatnonzero(~is_matched).astype(np.uint32))
    if not keeps_unmatched:
        run.count_dropped("without a match, and dropped", side.table, unmatched)
    some = side.table.gather(unmatched[:50]).frame(side.key)
    sample = rows_as_text(some).to_list() if some.height else []
    return JoinSide(
        name=side.name,
        rows=len(is_matched),
        matched=int(np.count_nonzero(is_matched)),
        unmatched=len(unmatched),
        sample_keys=list(dict.fromkeys(sample))[:_SAMPLE],
    )


def _inflated_columns(left: JoinInput, right: JoinInput, pairing: Pairing) -> list[str]:
    repeated = [side for side, repeats in ((left, pairing.repeats_left), (right, pairing.repeats_right)) if repeats]
    numbers = (name for side in repeated for name, dtype in side.table.schema.items() if dtype.is_numeric())
    return [name for name in dict.fromkeys(numbers) if is_output(name) and name not in left.key]
