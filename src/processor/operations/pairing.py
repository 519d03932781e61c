"""Which rows of two tables a join pairs, and what that says about their keys."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

Rows = NDArray[np.uint32]
NONE = np.uint32(0xFFFF_FFFF)


@dataclass
class Pairing:
    """Every key of the right side has a number: the first right row that holds it. Null keys have none."""

    left: Rows  # for each left row, its key's number, or NONE
    right: Rows
    right_counts: NDArray[np.intp]  # by number

    @cached_property
    def left_matched(self) -> NDArray[np.bool_]:
        matched: NDArray[np.bool_] = self.left != NONE
        return matched

    @cached_property
    def left_counts(self) -> NDArray[np.intp]:
        return np.bincount(self.left[self.left_matched], minlength=len(self.right))

    @cached_property
    def right_matched(self) -> NDArray[np.bool_]:
        return np.append(self.left_counts, 0)[np.minimum(self.right, len(self.right))] > 0

    @cached_property
    def pairs(self) -> int:
        return int(self.left_counts @ self.right_counts)

    def rows(self, keep_left: bool) -> tuple[Rows | None, Rows]:
        """The left row and the right row, or NONE, of each result, in the left's order. None is every left row."""
        if self.right_counts.max(initial=0) <= 1:
            if keep_left or self.left_matched.all():
                return None, self.left
            return np.flatnonzero(self.left_matched).astype(np.uint32), self.left[self.left_matched]
        numbers = np.minimum(self.left, len(self.right))
        times = np.append(self.right_counts, int(keep_left))[numbers]
        by_number = np.append(_stable_order(self.right), NONE)
        firsts = np.append(np.cumsum(self.right_counts) - self.right_counts, len(self.right))[numbers]
        within = np.repeat(firsts - (np.cumsum(times) - times), times)
        within += np.arange(len(within))
        return np.repeat(np.arange(len(self.left), dtype=np.uint32), times), by_number[within]


def _stable_order(numbers: Rows) -> Rows:
    """As a stable argsort, but by NumPy's far faster plain sort."""
    packed = numbers.astype(np.uint64) << np.uint64(32) | np.arange(len(numbers), dtype=np.uint64)
    packed.sort()
    return packed.astype(np.uint32)


def pair(left: pl.DataFrame, right: pl.DataFrame) -> Pairing:
    """`left` and `right` hold the key columns."""
    if not left.width:  # a cross join: every row has the one key
        return _pairing(np.full(left.height, 0 if right.height else NONE, np.uint32), np.zeros(right.height, np.uint32))
    # A key column that is the same in every row, such as a year within its group, tells nothing apart.
    key = [
        name for name in left.columns if left.width == 1 or not _is_constant(left[name], right[name])
    ] or left.columns[:1]
    both = pl.concat([right.select(key), left.select(key)], rechunk=True)
    firsts = _first_equals(both)
    firsts[firsts >= right.height] = NONE
    if any(column.has_nulls() for column in both):
        firsts[both.select(pl.any_horizontal(pl.all().is_null())).to_series().to_numpy()] = NONE
    return _pairing(firsts[right.height :], firsts[: right.height])


def _first_equals(keys: pl.DataFrame, seed: int = 0) -> Rows:
    """For each row, the first row with its key.

    Sorting hashes, with the row number in their low bits, is several times as fast as a hash table of texts.
    """
    bits = np.uint64(keys.height.bit_length())
    hashes = keys.to_series().hash(seed) if keys.width == 1 else keys.hash_rows(seed)
    packed = hashes.to_numpy() >> bits << bits | np.arange(keys.height, dtype=np.uint64)
    packed.sort()
    rows = (packed & ((np.uint64(1) << bits) - np.uint64(1))).astype(np.uint32)
    packed >>= bits
    repeats = np.flatnonzero(packed[1:] == packed[:-1]) + 1
    run_starts = np.maximum.accumulate(np.where(np.diff(repeats, prepend=-1) > 1, repeats - 1, 0))
    firsts = np.arange(keys.height, dtype=np.uint32)
    firsts[rows[repeats]] = rows[run_starts]
    # Equal hashes prove nothing. Rows that differ from their run's first are settled among themselves.
    later = np.flatnonzero(firsts != np.arange(keys.height, dtype=np.uint32)).astype(np.uint32)
    differs = np.zeros(len(later), bool)
    for column in keys:
        differs |= column.gather(later).ne_missing(column.gather(firsts[later])).to_numpy()
    if len(clashes := later[differs]):
        firsts[clashes] = clashes[_first_equals(keys.gather(clashes), seed + 1)]
    return firsts


def _pairing(left: Rows, right: Rows) -> Pairing:
    return Pairing(left, right, np.bincount(right[right != NONE], minlength=len(right)))


def _is_constant(left: pl.Series, right: pl.Series) -> bool:
    if not len(left) or not len(right) or left[0] != right[-1] or left.has_nulls() or right.has_nulls():
        return False
    return bool((left == left.head(1)).all() and (right == left.head(1)).all())


def as_rows(rows: Rows) -> pl.Series:
    series = pl.Series(rows)
    return series.replace(int(NONE), None) if len(rows) and rows.max() == NONE else series
