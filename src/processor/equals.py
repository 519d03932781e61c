"""Find the rows that hold equal values, for joins and for typing each distinct text once."""

from functools import reduce
from operator import or_

import numpy as np
import polars as pl
from numpy.typing import NDArray

Rows = NDArray[np.uint32]
NONE = np.uint32(0xFFFF_FFFF)


def first_equals(keys: list[pl.Series], known: int, seed: int = 0) -> Rows:
    """For each row, the first of the first `known` rows that has its key, or NONE.

    Each key takes the slot that its hash names. The few that find another key there try again among themselves.
    """
    bits = max(12, (3 * known).bit_length())
    hashes = keys[0].hash(seed) if len(keys) == 1 else pl.DataFrame(keys).hash_rows(seed)
    slots = (hashes.to_numpy() >> np.uint64(64 - bits)).view(np.int64)
    own, holders = np.arange(known, dtype=np.uint32), np.full(1 << bits, NONE)
    np.minimum.at(holders, slots[:known], own)
    firsts: Rows = holders.take(slots)
    unsure = firsts != NONE
    unsure[:known] = firsts[:known] != own
    rows, mask = np.flatnonzero(unsure), pl.Series(unsure)
    some, holding = [column.filter(mask) for column in keys], pl.Series(firsts.take(rows))
    held = (column.head(known).rechunk().gather(holding) for column in keys)
    differs = np.flatnonzero(reduce(or_, map(pl.Series.ne_missing, some, held)).to_numpy())
    clashes = rows.take(differs)
    firsts[clashes] = NONE
    if known := int(np.searchsorted(clashes, known)):
        # A row can still find its key only where one of the known rows was turned away too.
        is_shared = np.zeros(len(holders), bool)
        is_shared[slots.take(clashes[:known])] = True
        again = is_shared.take(slots.take(clashes))
        some, clashes = [column.gather(pl.Series(differs.compress(again))) for column in some], clashes.compress(again)
        firsts[clashes] = np.append(clashes, NONE).take(first_equals(some, known, seed + 1), mode="clip")
    return firsts
