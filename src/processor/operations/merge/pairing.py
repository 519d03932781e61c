"""Which rows of two tables a join pairs, and what that says about their keys."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core.equals import NONE, Rows, first_equals, stable_order, stretches
from processor.core.structs import Struct
from processor.core.tables import Table, where


class JoinInput(NamedTuple):
    name: str
    table: Table
    key: tuple[str, ...]
    moment: str | None  # its column of `as-of`
    share: str  # of the keys, where the tables are joined a share at a time

    def keys(self) -> pl.DataFrame:
        return self.table.frame(self.key) if self.key else pl.DataFrame(height=self.table.height)


class Pairing(Struct, dict=True):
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
        return _counts(self.left, len(self.right))

    @cached_property
    def right_matched(self) -> NDArray[np.bool_]:
        return np.append(self.left_counts > 0, False).take(self.right, mode="clip")

    @cached_property
    def pairs(self) -> int:
        return int(self.left_counts @ self.right_counts)

    @property
    def repeats_left(self) -> bool:
        return self.pairs > int(np.count_nonzero(self.left_matched))

    @property
    def repeats_right(self) -> bool:
        return self.pairs > int(np.count_nonzero(self.right_matched))

    def rows(self, keep_left: bool) -> tuple[Rows | None, Rows]:
        """The left row and the right row, or NONE, of each result, in the left's order. None is every left row."""
        if self.right_counts.max(initial=0) <= 1:
            if keep_left or self.left_matched.all():
                return None, self.left
            return np.flatnonzero(self.left_matched).astype(np.uint32), self.left.compress(self.left_matched)
        numbers = np.minimum(self.left, len(self.right))
        times = np.append(self.right_counts, int(keep_left))[numbers]
        by_number = np.append(stable_order(self.right), NONE)
        firsts = np.append(np.cumsum(self.right_counts) - self.right_counts, len(self.right))[numbers]
        within = np.repeat(firsts - (np.cumsum(times) - times), times)
        within += np.arange(len(within))
        return np.repeat(np.arange(len(self.left), dtype=np.uint32), times), by_number[within]


def pair(left: pl.DataFrame, right: pl.DataFrame) -> Pairing:
    """`left` and `right` hold the key columns."""
    if not left.width:  # a cross join: every row has the one key
        return _pairing(np.full(left.height, 0 if right.height else NONE, np.uint32), np.zeros(right.height, np.uint32))
    # A key column that is the same in every row, such as a year within its group, tells nothing apart.
    key = [
        name for name in left.columns if left.width == 1 or not _is_constant(left[name], right[name])
    ] or left.columns[:1]
    both = [pl.concat([right[name], left[name]], rechunk=False) for name in key]
    firsts = first_equals(both, right.height)
    for column in both:
        if column.has_nulls():
            firsts[column.is_null().to_numpy()] = NONE
    return _pairing(firsts[right.height :], firsts[: right.height])


def _pairing(left: Rows, right: Rows) -> Pairing:
    return Pairing(left, right, _counts(right, len(right)))


def _counts(numbers: Rows, size: int) -> NDArray[np.intp]:
    counts = np.zeros(size + 1, np.intp)
    for rows in stretches(len(numbers)):
        np.add.at(counts, np.minimum(numbers[rows], size), 1)
    return counts[:size]


def _is_constant(left: pl.Series, right: pl.Series) -> bool:
    if not len(left) or not len(right) or left[0] != right[-1] or left.has_nulls() or right.has_nulls():
        return False
    return bool((left == left.head(1)).all() and (right == left.head(1)).all())


def as_rows(rows: Rows) -> pl.Series:
    series = pl.Series(rows)
    return where(series != int(NONE), series) if len(rows) and rows.max() == NONE else series
