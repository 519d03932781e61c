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

Bits = NDArray[np.uint64]
Offsets = NDArray[np.intp]
_ONE = np.uint64(1)
_PIECE = 1 << 19  # that stays in the processor's cache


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
    feeds, delimiters, blanks = _bitmap(codes == 10), _bitmap(codes == delimiter[0]), _bitmap(codes <= 32)
    line_ends = feeds | _bitmap(codes == 13) if b"\r" in block else feeds
    feeds_at = _offsets(feeds)
    lines = np.arange(len(feeds_at))
    if b'"' not in block:
        edges = delimiters | line_ends
        is_padded = _is_padded(blanks, edges, _opening(edges), _before(edges))
        return Records(feeds_at + 1, lines, _between(delimiters, feeds_at) == width - 1, len(lines), is_padded, False)

    quotes = _bitmap(codes == ord('"'))

    def judged(inside: Bits, ends: Offsets) -> tuple[NDArray[np.bool_], bool, bool, bool]:
        outside = ~inside
        stops = delimiters & outside
        sound = _between(stops, ends) == width - 1
        edges = line_ends & outside
        edges |= stops
        edges |= quotes
        may_open, may_close = _opening(edges), _before(edges)
        is_padded = _is_padded(blanks, edges, may_open, may_close)
        may_open &= inside
        has_empty = bool((quotes & may_open & may_close).any())
        may_close &= outside
        may_open |= may_close
        misplaced = np.bitwise_and(np.invert(may_open, out=may_open), quotes, out=may_open)
        if is_amiss := bool(misplaced.any()):
            sound &= _between(misplaced, ends) == 0
        return sound, is_amiss, is_padded, has_empty

    inside = _running_parity(quotes)
    is_open = _bit_at(inside, feeds_at)
    odd = np.zeros(len(lines), bool)
    if is_open.any():
        # Fields with line breaks, and nothing amiss. A last record that is still open is left for the next block.
        if not (is_open[-1] if must_finish else is_open.all()):
            last_lines = np.flatnonzero(~is_open)
            ends, first_lines = feeds_at[last_lines], np.concatenate(([0], last_lines[:-1] + 1))
            sound, is_amiss, *marks = judged(inside, ends)
            sound &= ~could_be_records(_between(delimiters, ends), last_lines - first_lines + 1, width)
            if not is_amiss and sound[first_lines != last_lines].all():
                return Records(ends + 1, first_lines, sound, int(last_lines[-1]) + 1, *marks)
        # Judge each line alone, so that one stray quote does not spoil those after it.
        odd = is_open != np.concatenate(([False], is_open[:-1]))
        closers = quotes.copy()
        np.bitwise_or.at(closers, feeds_at[odd] >> 6, _ONE << (feeds_at[odd] & 63).astype(np.uint64))
        inside = _running_parity(closers)
    sound, _, *marks = judged(inside, feeds_at)
    return Records(feeds_at + 1, lines, sound & ~odd, len(lines), *marks)


def _is_padded(blanks: Bits, edges: Bits, may_open: Bits, may_close: Bits) -> bool:
    beside = may_open | may_close
    beside &= blanks
    beside |= edges
    return not np.array_equal(beside, edges)


def _opening(edges: Bits) -> Bits:
    bits = _after(edges)
    bits[0] |= _ONE
    return bits


def could_be_records(delimiters: Offsets, lines: Offsets, width: int) -> NDArray[np.bool_]:
    """A quoted field whose lines hold just a record's delimiters each is more likely two stray quotes."""
    suspect: NDArray[np.bool_] = (delimiters == lines * (width - 1)) & ((lines - 1) * (width - 1) >= 4)
    return suspect


def _bitmap(found: pl.Series) -> Bits:
    """Polars compares straight into bits, several times as fast as NumPy compares and packs."""
    whole, rest = divmod(len(found), 8)
    bits = np.empty(whole // 8 + 1, "<u8")
    bits[-1] = 0
    packed = np.frombuffer(found.to_arrow().buffers()[1], np.uint8)
    bits.view(np.uint8)[:whole] = packed[:whole]
    bits.view(np.uint8)[whole] = packed[whole] & (1 << rest) - 1 if rest else 0
    return bits


def _offsets(bits: Bits) -> Offsets:
    """Of the set bits, which are few: the lowest of each word, then the next, and so on."""
    at = np.flatnonzero(bits != 0)
    words = bits[at]
    counts = np.bitwise_count(words)
    places = np.cumsum(counts, dtype=np.intp)
    found = np.empty(places[-1], np.intp)
    places -= counts
    at <<= 6
    while len(words):
        less = words - _ONE
        found[places] = at + (np.bitwise_count(words ^ less) - 1)
        words &= less
        left = np.flatnonzero(words != 0)
        words, at, places = words[left], at[left], places[left] + 1
    return found


def _after(bits: Bits) -> Bits:
    moved = bits << _ONE
    moved[1:] |= bits[:-1] >> np.uint64(63)
    return moved


def _before(bits: Bits) -> Bits:
    moved = bits >> _ONE
    moved[:-1] |= bits[1:] << np.uint64(63)
    return moved


def _running_parity(bits: Bits) -> Bits:
    """Set from each odd-numbered bit up to, but not including, the next."""
    parity = bits.copy()
    for start in range(0, len(bits), _PIECE // 32):
        piece = parity[start : start + _PIECE // 32]
        for shift in (1, 2, 4, 8, 16, 32):
            piece ^= piece << np.uint64(shift)
    carried = np.bitwise_xor.accumulate(parity.view(np.int64) >> 63)
    parity[1:] ^= carried[:-1].view(np.uint64)
    return parity


def _bit_at(bits: Bits, offsets: Offsets) -> NDArray[np.bool_]:
    return np.asarray((bits[offsets >> 6] >> (offsets & 63).astype(np.uint64)) & _ONE, bool)


def _between(bits: Bits, offsets: Offsets) -> Offsets:
    """How many bits are set from each offset's predecessor up to it."""
    words = offsets >> 6
    up_to_word_end = np.cumsum(np.bitwise_count(bits), dtype=np.intp)[words]
    before = up_to_word_end - np.bitwise_count(bits[words] >> (offsets & 63).astype(np.uint64))
    return np.asarray(np.diff(before, prepend=0))
