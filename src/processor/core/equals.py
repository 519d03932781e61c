"""Find the rows that hold equal values, for joins and for typing each distinct text once."""

from functools import reduce
from operator import or_

import numpy as np
import polars as pl
from numpy.typing import NDArray

Rows = NDArray[np.uint32]
NONE = np.uint32(0xFFFF_FFFF)
_SHUFFLE = np.uint64(0x9E37_79B9_7F4A_7C15)  # odd, so that unequal hashes stay unequal


def first_equals(keys: list[pl.Series], known: int, seed: int = 0) -> Rows:
    """For each row, the first of the first `known` rows that has its key, or NONE."""
    hashes = keys[0].hash(seed) if len(keys) == 1 else pl.DataFrame(keys).hash_rows(seed)
    firsts = _first_equal_hashes(hashes.to_numpy(), known)
    unsure = firsts != NONE
    unsure[:known] = firsts[:known] != np.arange(known, dtype=np.uint32)
    mask, holding = pl.Series(unsure), pl.Series(firsts.compress(unsure))
    differs = reduce(or_, (key.filter(mask).ne_missing(key.head(known).rechunk().gather(holding)) for key in keys))
    if differs.any():  # two keys share all 64 bits
        clashes = np.flatnonzero(unsure).compress(differs.to_numpy())
        again = first_equals([key.gather(clashes) for key in keys], int(clashes.searchsorted(known)), seed + 1)
        firsts[clashes] = np.append(clashes, NONE).take(again, mode="clip")
    return firsts


def _first_equal_hashes(hashes: NDArray[np.uint64], known: int) -> Rows:
    """Each takes the slot that its top bits name. The few that find another there try again among themselves."""
    if not known:
        return np.full(len(hashes), NONE)
    bits = max(12, (3 * known).bit_length())
    slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
    holders = np.full(1 << bits, NONE)
    np.minimum.at(holders, slots[:known], np.arange(known, dtype=np.uint32))
    firsts: Rows = holders.take(slots)
    held = np.flatnonzero(firsts != NONE)
    clashes = held.compress(hashes.take(firsts.take(held)) != hashes.take(held))
    again = _first_equal_hashes(hashes.take(clashes) * _SHUFFLE, int(clashes.searchsorted(known)))
    firsts[clashes] = np.append(clashes, NONE).take(again, mode="clip")
    return firsts
