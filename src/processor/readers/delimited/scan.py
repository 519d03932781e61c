"""Prove which records of a CSV block are well formed, 64 bytes at a time.

Polars parses CSV fast, but pads short rows, accepts long ones and loses rows between stray quotes. So it
only gets records that pass here: the right number of delimiters outside quotes, and quotes only where a
field starts or ends.
"""

from functools import cached_property
from operator import eq, le
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from processor.core.structs import Struct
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


class Records(Struct, frozen=True, dict=True):
    ends: Offsets  # the offset after each record's line end
    lines: Offsets  # the line that each starts on, from 0
    sound: NDArray[np.bool_]
    line_count: int
    may_be_padded: bool  # else no field needs trimming
    has_empty_quotes: bool

    @cached_property
    def starts(self) -> Offsets:
        return np.concatenate(([0], self.ends[:-1]))


class _Marks(NamedTuple):
    delimiters: Bits
    line_ends: Bits
    blanks: Bits
    quotes: Bits | None  # None where the block has none


def scan(block: bytes, delimiter: bytes, width: int, must_finish: bool = False) -> Records:
    """`block` ends with a line feed, and has no carriage return without one."""
    codes = np.frombuffer(block, np.int8)  # signed, so that all but visible ASCII is 32 or less
    feeds = bitmap(codes, eq, b"\n")
    feeds_at = offsets_of(feeds)
    lines = np.arange(len(feeds_at))
    marks = _Marks(
        bitmap(codes, eq, delimiter),
        feeds | bitmap(codes, eq, b"\r") if (codes.take(feeds_at - 1) == ord("\r")).any() else feeds,
        bitmap(codes, le, b" "),
        bitmap(codes, eq, b'"') if b'"' in block else None,
    )
    if marks.quotes is None:
        return _judged(marks, None, feeds_at, lines, width)[0]
    inside = running_parity(marks.quotes)
    if not (inside & feeds).any():
        return _judged(marks, inside, feeds_at, lines, width)[0]

    # Fields with line breaks, and nothing amiss. A last record that is still open is left for the next block.
    is_open = bit_at(inside, feeds_at)
    if not (is_open[-1] if must_finish else is_open.all()):
        ends, spans = feeds_at[~is_open], np.diff(lines[~is_open], prepend=-1)
        found, has_misplaced = _judged(marks, inside, ends, lines[~is_open], width)
        found.sound[_could_be_records(counts_between(marks.delimiters, ends), spans, width)] = False
        if not has_misplaced and found.sound[spans > 1].all():
            return found
    # Judge each line alone, so that one stray quote does not spoil those after it.
    odd = np.diff(is_open, prepend=False)
    closers = marks.quotes.copy()
    np.bitwise_or.at(closers, feeds_at[odd] >> 6, _ONE << (feeds_at[odd] & 63).astype(np.uint64))
    found = _judged(marks, running_parity(closers), feeds_at, lines, width)[0]
    found.sound[odd] = False
    return found


def _judged(marks: _Marks, inside: Bits | None, ends: Offsets, last_lines: Offsets, width: int) -> tuple[Records, bool]:
    """The records that end at `ends`, and whether any quote is misplaced. `inside` marks the quoted text."""
    # The bitmaps are worked on in place, so that few of them crowd the cache.
    stops, edges = marks.delimiters, marks.delimiters | marks.line_ends
    if inside is not None and marks.quotes is not None:
        stops = ~inside
        edges &= stops
        edges |= marks.quotes
        stops &= marks.delimiters
    sound = counts_between(stops, ends) == width - 1
    may_open, may_close = after(edges), before(edges)
    may_open[0] |= _ONE
    spare = np.invert(edges, out=edges)
    spare &= marks.blanks
    may_be_padded = bool((spare & may_open).max() or np.bitwise_and(spare, may_close, out=spare).max())
    has_empty_quotes = has_misplaced = False
    if inside is not None and marks.quotes is not None:
        may_open &= marks.quotes
        may_close &= marks.quotes
        has_empty_quotes = bool(np.bitwise_and(may_open, may_close, out=spare).max())
        # A quote that opens must follow an edge, and one that closes must come before one.
        may_open ^= may_close
        may_open &= inside
        may_open ^= may_close
        misplaced = np.bitwise_xor(may_open, marks.quotes, out=spare)
        if has_misplaced := bool(misplaced.max()):
            sound &= counts_between(misplaced, ends) == 0
    first_lines = np.concatenate(([0], last_lines[:-1] + 1))
    found = Records(ends + 1, first_lines, sound, int(last_lines[-1]) + 1, may_be_padded, has_empty_quotes)
    return found, has_misplaced


def _could_be_records(delimiters: NDArray[np.uint32], lines: Offsets, width: int) -> NDArray[np.bool_]:
    """Whether a record of several lines has as many delimiters as that many records, and so needs a closer look."""
    suspect: NDArray[np.bool_] = (delimiters == lines * (width - 1)) & ((lines - 1) * (width - 1) >= 4)
    return suspect
