"""Prove which records of a CSV block are well formed, 64 bytes at a time.

Polars parses CSV fast, but pads short rows, accepts long ones and loses rows between stray quotes. So it
only gets records that pass here: the right number of delimiters outside quotes, and quotes only where a
field starts or ends. Each kind of byte becomes a bitmap with one bit for each byte of the block.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.readers.bitmaps import (
    Bits,
    Offsets,
    after,
    before,
    bit_at,
    bitmap,
    counts_between,
    offsets_of,
    running_parity,
)

_ONE = np.uint64(1)


@dataclass(frozen=True)
class Records:
    ends: Offsets  # the offset after each record's line end
    lines: Offsets  # the line that each starts on, from 0
    sound: NDArray[np.bool_]
    line_count: int
    may_be_padded: bool  # else no field needs trimming
    has_empty_quotes: bool

    @cached_property
    def starts(self) -> Offsets:
        return np.concatenate(([0], self.ends[:-1]))


def scan(block: bytes, delimiter: bytes, width: int, must_finish: bool = False) -> Records:
    """`block` ends with a line feed, and has no carriage return without one."""
    codes = pl.Series(np.frombuffer(block, np.int8))  # signed, so that all but visible ASCII is 32 or less
    feeds, delimiters, blanks = bitmap(codes == 10), bitmap(codes == delimiter[0]), bitmap(codes <= 32)
    line_ends = feeds | bitmap(codes == 13) if b"\r" in block else feeds
    feeds_at = offsets_of(feeds)
    lines = np.arange(len(feeds_at))
    if b'"' not in block:
        edges = delimiters | line_ends
        is_padded = _is_padded(blanks, edges, _opening(edges), before(edges))
        return Records(
            feeds_at + 1, lines, counts_between(delimiters, feeds_at) == width - 1, len(lines), is_padded, False
        )

    quotes = bitmap(codes == ord('"'))

    def judged(inside: Bits, ends: Offsets) -> tuple[NDArray[np.bool_], bool, bool, bool]:
        outside = ~inside
        stops = delimiters & outside
        sound = counts_between(stops, ends) == width - 1
        edges = line_ends & outside
        edges |= stops
        edges |= quotes
        may_open, may_close = _opening(edges), before(edges)
        is_padded = _is_padded(blanks, edges, may_open, may_close)
        may_open &= inside
        has_empty = bool((quotes & may_open & may_close).any())
        may_close &= outside
        may_open |= may_close
        misplaced = np.bitwise_and(np.invert(may_open, out=may_open), quotes, out=may_open)
        if is_amiss := bool(misplaced.any()):
            sound &= counts_between(misplaced, ends) == 0
        return sound, is_amiss, is_padded, has_empty

    inside = running_parity(quotes)
    is_open = bit_at(inside, feeds_at)
    odd = np.zeros(len(lines), bool)
    if is_open.any():
        # Fields with line breaks, and nothing amiss. A last record that is still open is left for the next block.
        if not (is_open[-1] if must_finish else is_open.all()):
            last_lines = np.flatnonzero(~is_open)
            ends, first_lines = feeds_at[last_lines], np.concatenate(([0], last_lines[:-1] + 1))
            sound, is_amiss, *marks = judged(inside, ends)
            sound &= ~could_be_records(counts_between(delimiters, ends), last_lines - first_lines + 1, width)
            if not is_amiss and sound[first_lines != last_lines].all():
                return Records(ends + 1, first_lines, sound, int(last_lines[-1]) + 1, *marks)
        # Judge each line alone, so that one stray quote does not spoil those after it.
        odd = is_open != np.concatenate(([False], is_open[:-1]))
        closers = quotes.copy()
        np.bitwise_or.at(closers, feeds_at[odd] >> 6, _ONE << (feeds_at[odd] & 63).astype(np.uint64))
        inside = running_parity(closers)
    sound, _, *marks = judged(inside, feeds_at)
    return Records(feeds_at + 1, lines, sound & ~odd, len(lines), *marks)


def _is_padded(blanks: Bits, edges: Bits, may_open: Bits, may_close: Bits) -> bool:
    beside = may_open | may_close
    beside &= blanks
    beside |= edges
    return not np.array_equal(beside, edges)


def _opening(edges: Bits) -> Bits:
    bits = after(edges)
    bits[0] |= _ONE
    return bits


def could_be_records(delimiters: Offsets, lines: Offsets, width: int) -> NDArray[np.bool_]:
    """A quoted field whose lines hold just a record's delimiters each is more likely two stray quotes."""
    suspect: NDArray[np.bool_] = (delimiters == lines * (width - 1)) & ((lines - 1) * (width - 1) >= 4)
    return suspect
