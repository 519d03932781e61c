"""Find the rows that hold equal values, and put rows in order: for joins, `distinct`, `sort` and typing texts once."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np
import polars as pl
from numpy.typing import NDArray

Rows = NDArray[np.uint32]
NONE = np.uint32(0xFFFF_FFFF)
_SHUFFLE = np.uint64(0x9E37_79B9_7F4A_7C15)  # odd, so that unequal hashes stay unequal
_AT_ONCE = 1 << 17  # rows; fresh memory for longer arrays would cost more than the work on them


def first_equals(keys: list[pl.Series], known: int, seed: int = 0) -> Rows:
    """For each row, the first of the first `known` rows that has its key, or NONE."""
    if (numbers := own_numbers(keys)) is not None:
        holders = np.full(int(numbers.max()) + 1, NONE)
        for rows in stretches(known):
            np.minimum.at(holders, numbers[rows], np.arange(rows.start, rows.stop, dtype=np.uint32))
        for rows in stretches(len(numbers)):
            numbers[rows] = holders.take(numbers[rows])
        return numbers
    hashes = keys[0].hash(seed) if len(keys) == 1 else pl.DataFrame(keys).hash_rows(seed)
    firsts = _first_equal_hashes(hashes.to_numpy(), known)
    if len(clashes := _unequal_keys(keys, firsts, known)):  # two keys share all 64 bits
        again = first_equals([key.gather(clashes) for key in keys], int(clashes.searchsorted(known)), seed + 1)
        firsts[clashes] = np.append(clashes, NONE).take(again, mode="clip")
    return firsts


def own_numbers(keys: list[pl.Series]) -> Rows | None:
    """A long key of one column whose values lie so close that they can be places in an array."""
    numbers = small_numbers(keys, 4 * len(keys[0])) if len(keys) == 1 and len(keys[0]) > _AT_ONCE else None
    return numbers[0] if numbers else None


def stretches(count: int) -> list[slice]:
    return [slice(start, min(count, start + _AT_ONCE)) for start in range(0, count, _AT_ONCE)]


def _first_equal_hashes(hashes: NDArray[np.uint64], known: int) -> Rows:
    """Each takes the slot that its top bits name. The few that find another there try again among themselves."""
    firsts = np.full(len(hashes), NONE)
    if not known:
        return firsts
    bits = max(12, (3 * known).bit_length())
    holders, shift, found = np.full(1 << bits, NONE), np.uint64(64 - bits), []
    for rows in stretches(known):
        np.minimum.at(
            holders, (hashes[rows] >> shift).view(np.int64), np.arange(rows.start, rows.stop, dtype=np.uint32)
        )
    for rows in stretches(len(hashes)):
        firsts[rows] = held_by = holders.take((hashes[rows] >> shift).view(np.int64))
        found.append(
            rows.start + np.flatnonzero((held_by != NONE) & (hashes.take(held_by, mode="clip") != hashes[rows]))
        )
    clashes = np.concatenate(found)
    again = _first_equal_hashes(hashes.take(clashes) * _SHUFFLE, int(clashes.searchsorted(known)))
    firsts[clashes] = np.append(clashes, NONE).take(again, mode="clip")
    return firsts


def _unequal_keys(keys: list[pl.Series], firsts: Rows, known: int) -> NDArray[np.intp]:
    is_unsure = firsts != NONE
    is_unsure[:known] = firsts[:known] != np.arange(known, dtype=np.uint32)
    mask, holding = pl.Series(is_unsure), pl.Series(firsts.compress(is_unsure))
    differs = reduce(or_, (key.filter(mask).ne_missing(key.head(known).rechunk().gather(holding)) for key in keys))
    return np.flatnonzero(is_unsure).compress(differs.to_numpy()) if differs.any() else np.zeros(0, np.intp)


def small_numbers(columns: Sequence[pl.Series], limit: int = int(NONE) - 1) -> list[Rows] | None:
    """Whole numbers or dates that span less than `limit`, as new arrays from 0, in their order and null last."""
    if not all(column.dtype.is_integer() or column.dtype.is_temporal() for column in columns):
        return None
    wholes = [column.to_physical() for column in columns]
    ends = [end for column in wholes for end in (column.min(), column.max()) if isinstance(end, int)]
    low, span = min(ends, default=0), max(ends, default=0) - min(ends, default=0)
    if span >= min(limit, int(NONE) - 1):
        return None
    numbers = [np.empty(len(column), np.uint32) for column in wholes]
    for column, array in zip(wholes, numbers, strict=True):
        for rows in stretches(len(column)):
            some = column.slice(rows.start, _AT_ONCE).cast(pl.Int64)
            if some.has_nulls():
                array[rows] = (some - low).fill_null(span + 1).to_numpy()
            else:
                np.subtract(some.to_numpy(), low, out=array[rows], casting="unsafe")
    return numbers


def stable_order(numbers: Rows) -> Rows:
    """As a stable argsort, but by NumPy's far faster plain sort."""
    packed = np.empty((len(numbers), 2), "<u4")
    packed[:, 0], packed[:, 1] = np.arange(len(numbers), dtype=np.uint32), numbers
    packed.view("<u8").sort(axis=0)
    return packed[:, 0].copy()
