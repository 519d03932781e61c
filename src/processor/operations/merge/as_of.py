"""`as-of`: each left row takes the latest right row of its key that is not after it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core.equals import NONE, Rows, small_numbers, stable_order
from processor.core.tables import common_type
from processor.operations.merge.pairing import JoinInput, Pairing
from processor.operations.model import OperationRun

_KEY_SHIFT = np.uint64(32)
_AT_ONCE = 1 << 17


def paired_as_of(run: OperationRun, left: JoinInput, right: JoinInput, by_key: Pairing) -> Pairing:
    """Of the right rows that `by_key` gives a left row, one at most."""
    assert left.moment and right.moment
    moments = left.table.column(left.moment), right.table.column(right.moment)
    asked_at, offered_at = _as_numbers(*moments)
    by_moment = stable_order(offered_at)
    offered = _known(by_moment.take(stable_order(by_key.right.take(by_moment))), by_key.right, moments[1])
    offers = _key_and_moment(by_key.right, offered_at, offered)
    is_tie = offers[1:] == offers[:-1]
    is_first = np.append(True, ~is_tie)[: len(offers)]
    firsts, first_offers = offered.compress(is_first), offers.compress(is_first)

    taken = np.full(left.table.height, NONE)
    asked = _known(stable_order(by_key.left), by_key.left, moments[0])  # by key, so that the search stays in the cache
    for start in range(0, len(asked) if len(firsts) else 0, _AT_ONCE):
        rows = asked[start : start + _AT_ONCE]
        asks = _key_and_moment(by_key.left, asked_at, rows)
        latest = first_offers.searchsorted(asks, "right") - 1
        is_of_key = (latest >= 0) & (first_offers.take(latest) >> _KEY_SHIFT == asks >> _KEY_SHIFT)
        taken[rows.compress(is_of_key)] = firsts.take(latest.compress(is_of_key))
    height = right.table.height
    pairing = Pairing(taken, np.arange(height, dtype=np.uint32), np.ones(height, np.intp))
    if is_tie.any():  # only a tie that some left row has to decide is in doubt
        is_taken = pairing.right_matched.take(firsts).take(np.cumsum(is_first) - 1)
        _report_ties(run, right, np.sort(offered[is_taken & (np.append(is_tie, False) | ~is_first)]))
    return pairing


def _as_numbers(left: pl.Series, right: pl.Series) -> list[Rows]:
    """Numbers of 32 bits, in the order of the moments."""
    dtype = common_type([left.dtype, right.dtype]) or left.dtype
    moments = [left.cast(dtype), right.cast(dtype)]
    if (numbers := small_numbers(moments)) is not None:
        return numbers
    ranks = pl.concat(moments).rank("dense").fill_null(0).cast(pl.UInt32).to_numpy()
    return [ranks[: len(left)], ranks[len(left) :]]


def _known(rows: Rows, keys: Rows, moments: pl.Series) -> Rows:
    """Those that have a key and a moment."""
    is_known = (keys != NONE) & moments.is_not_null().to_numpy()
    return rows if is_known.all() else rows.compress(is_known.take(rows))


def _key_and_moment(keys: Rows, moments: Rows, rows: Rows) -> NDArray[np.uint64]:
    both = keys.take(rows).astype(np.uint64)
    both <<= _KEY_SHIFT
    both |= moments.take(rows)
    return both


def _report_ties(run: OperationRun, right: JoinInput, rows: Rows) -> None:
    assert right.moment
    run.report(
        right.table.gather(pl.Series(rows)),
        [*right.key, right.moment],
        f"rows tie in the `as-of` of {run.operation.name}",
        "Add a column to `key`, or keep one of them with `sort` and `distinct` in an earlier operation.",
        about=[right.moment],
    )
