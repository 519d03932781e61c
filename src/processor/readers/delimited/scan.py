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
    count_of,
    counts_between,
    has_before_each,
    offsets_of,
    running_parity,
)

_ONE = np.uint64(1)


class Records(Struct, frozen=True, dict=True):
    """Their offsets are worked out only if they are asked for, which those of a sound block are not."""

    feeds: Bits
    end_feeds: Bits  # those that end a record
    sound: NDArray[np.bool_]
    may_be_padded: bool  # else no field needs trimming
    has_empty_quotes: bool
    has_plus: bool

    @property
    def has_line_breaks(self) -> bool:
        return self.end_feeds is not self.feeds

    @cached_property
    def ends(self) -> Offsets:
        """The offset after each one's line end."""
        return offsets_of(self.end_feeds) + 1

    @cached_property
    def starts(self) -> Offsets:
        return np.concatenate(([0], self.ends[:-1]))

    @cached_property
    def spans(self) -> Offsets:
        """How many lines each has."""
        return counts_between(self.feeds ^ self.end_feeds, self.ends - 1).astype(np.intp) + 1

    @cached_property
    def lines(self) -> Offsets:
        """The line that each starts on, from 0."""
        return np.cumsum(self.spans) - self.spans if self.has_line_breaks else np.arange(len(self.sound))

    @property
    def line_count(self) -> int:
        return int(self.spans.sum()) if self.has_line_breaks else len(self.sound)


class _Marks(NamedTuple):
    delimiters: Bits
    feeds: Bits
    line_ends: Bits  # with carriage returns
    blanks: Bits
    quotes: Bits | None  # None where the block has none
    has_plus: bool


def scan(block: bytes, delimiter: bytes, width: int, must_finish: bool = False) -> Records:
    """`block` ends with a line feed, and has no carriage return without one."""
    codes = np.frombuffer(block, np.int8)  # signed, so that all but visible ASCII is 32 or less
    feeds = bitmap(codes, eq, b"\n")
    marks = _Marks(
        delimiters=bitmap(codes, eq, delimiter),
        feeds=feeds,
        line_ends=feeds | bitmap(codes, eq, b"\r") if b"\r" in block else feeds,
        blanks=bitmap(codes, le, b" "),
        quotes=bitmap(codes, eq, b'"') if b'"' in block else None,
        has_plus=b"+" in block,
    )
    if marks.quotes is None:
        return _judged(marks, None, feeds, width)[0]
    inside = running_parity(marks.quotes)
    if not (quoted_feeds := inside & feeds).any():
        return _judged(marks, inside, feeds, width)[0]

    # Fields with line breaks, and nothing amiss. A last record that is still open is left for the next block.
    end_feeds = feeds ^ quoted_feeds
    if count_of(marks.quotes) % 2 == 0 if must_finish else end_feeds.any():
        found, has_misplaced = _judged(marks, inside, end_feeds, width)
        found.sound[_could_be_records(counts_between(marks.delimiters, found.ends - 1), found.spans, width)] = False
        if not has_misplaced and found.sound[found.spans > 1].all():
            return found
    # Judge each line alone, so that one stray quote does not spoil those after it.
    feeds_at = offsets_of(feeds)
    odd = np.diff(bit_at(inside, feeds_at), prepend=False)
    closers = marks.quotes.copy()
    np.bitwise_or.at(closers, feeds_at[odd] >> 6, _ONE << (feeds_at[odd] & 63).astype(np.uint64))
    found = _judged(marks, running_parity(closers), feeds, width)[0]
    found.sound[odd] = False
    return found


def _judged(marks: _Marks, inside: Bits | None, ends: Bits, width: int) -> tuple[Records, bool]:
    """The records that end at `ends`, and whether any quote is misplaced. `inside` marks the quoted text."""
    # The bitmaps are worked on in place, so that few of them crowd the cache.
    stops, edges = marks.delimiters, marks.delimiters | marks.line_ends
    if inside is not None and marks.quotes is not None:
        stops = ~inside
        edges &= stops
        edges |= marks.quotes
        stops &= marks.delimiters
    if has_before_each(stops, width - 1, ends):
        sound = np.ones(count_of(ends), bool)
    else:
        sound = counts_between(stops, offsets_of(ends)) == width - 1
    may_open, may_close = after(edges), before(edges)
    may_open[0] |= _ONE
    spare = np.invert(edges, out=edges)
    spare &= marks.blanks
    may_be_padded = bool((spare & may_open).max() or np.bitwise_and(spare, may_close, out=spare).max())
    has_empty_quotes = has_misplaced = False
    if inside is not None and marks.quotes is not None:
        may_be_padded = may_be_padded and _is_padded(marks, marks.quotes, inside)
        may_open &= marks.quotes
        may_close &= marks.quotes
        has_empty_quotes = bool(np.bitwise_and(may_open, may_close, out=spare).max())
        # A quote that opens must follow an edge, and one that closes must come before one.
        may_open ^= may_close
        may_open &= inside
        may_open ^= may_close
        misplaced = np.bitwise_xor(may_open, marks.quotes, out=spare)
        if has_misplaced := bool(misplaced.max()):
            sound &= counts_between(misplaced, offsets_of(ends)) == 0
    return Records(marks.feeds, ends, sound, may_be_padded, has_empty_quotes, marks.has_plus), has_misplaced


def _is_padded(marks: _Marks, quotes: Bits, inside: Bits) -> bool:
    """A closer look, for which a blank beside a doubled quote is within its text."""
    edges: Bits = marks.delimiters | marks.line_ends
    edges &= ~inside
    edges |= quotes & ~(after(quotes) | before(quotes))
    beside = after(edges) | before(edges)
    beside[0] |= _ONE
    return bool((beside & marks.blanks & ~edges).any())


def _could_be_records(delimiters: NDArray[np.uint32], lines: Offsets, width: int) -> NDArray[np.bool_]:
    """Whether a record of several lines has as many delimiters as that many records, and so needs a closer look."""
    suspect: NDArray[np.bool_] = (delimiters == lines * (width - 1)) & ((lines - 1) * (width - 1) >= 4)
    return suspect
