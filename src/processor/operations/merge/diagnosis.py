"""What a join must stop for, and its entry in the ledger."""

from collections.abc import Sequence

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
_UNMATCHED = "without a match, and dropped"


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
                + (_as_of_advice(left, right) if side is right else "")
            )


def _as_of_advice(left: JoinInput, right: JoinInput) -> str:
    dates = [
        [name for name, dtype in side.table.schema.items() if dtype.is_temporal() and name not in side.key]
        for side in (left, right)
    ]
    if not all(dates):
        return ""
    return (
        f" To take the row that was in force, put `as-of: {{left: {dates[0][0]}, right: {dates[1][0]}}}` in its place."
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
    unused = "in force for no row, and dropped" if right.moment else _UNMATCHED
    first = _side(run, left, pairing.left_matched, None if keeps[0] else _UNMATCHED)
    second = _side(run, right, pairing.right_matched, None if keeps[1] else unused)
    run.account.count_rows("joined onto a matching row", second.matched)
    run.account.count_rows("repeated to match several rows", first.matched - pairing.pairs)
    relationship = _relationship(pairing.repeats_left, pairing.repeats_right)
    account = JoinAccount(group=run.group, left=first, right=second, relationship=relationship, rows_out=rows_out)
    run.account.joins.append(account)
    if not left.key:
        return
    if "expect" not in run.operation.settings and not right.moment and relationship != "one-to-one":
        account.repeats = _inflated_columns(left, right, pairing)
    account.cleaning = cleaning_that_matches(left, right, pairing)


def warn_of_no_match(run: OperationRun) -> None:
    for join in run.account.joins:
        if join.left.sample_keys and join.right.sample_keys and not join.left.matched and not join.cleaning:
            run.findings.warnings.append(
                f"{run.place}: none of the {join.left.rows:,} rows of {join.left.name} match {join.right.name}. "
                f"Compare {join.left.sample_keys[0]} with {join.right.sample_keys[0]}."
            )


def added_up(shares: Sequence[JoinAccount]) -> JoinAccount:
    """One join's account, from those of the shares of its keys."""

    def side(sides: list[JoinSide]) -> JoinSide:
        return JoinSide(
            name=sides[0].name,
            rows=sum(each.rows for each in sides),
            matched=sum(each.matched for each in sides),
            unmatched=sum(each.unmatched for each in sides),
            sample_keys=list(dict.fromkeys(key for each in sides for key in each.sample_keys))[:_SAMPLE],
        )

    inflated = [share.repeats for share in shares if share.repeats is not None]
    return JoinAccount(
        group=shares[0].group,
        left=side([share.left for share in shares]),
        right=side([share.right for share in shares]),
        relationship=_relationship(
            repeats_left=any(share.relationship.endswith("many") for share in shares),
            repeats_right=any(share.relationship.startswith("many") for share in shares),
        ),
        rows_out=sum(share.rows_out for share in shares),
        repeats=list(dict.fromkeys(name for names in inflated for name in names)) if inflated else None,
        cleaning=next((share.cleaning for share in shares if share.cleaning), None),
    )


def _relationship(repeats_left: bool, repeats_right: bool) -> str:
    return f"{'many' if repeats_right else 'one'}-to-{'many' if repeats_left else 'one'}"


def _side(run: OperationRun, side: JoinInput, is_matched: NDArray[np.bool_], reason: str | None) -> JoinSide:
    """`reason` is why its unmatched rows are dropped, if they are."""
    unmatched = pl.Series(np.flatnonzero(~is_matched).astype(np.uint32))
    if reason:
        run.count_dropped(reason, side.table, pl.Series(~is_matched))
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
