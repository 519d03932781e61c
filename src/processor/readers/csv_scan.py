"""Prove which records of a CSV block are well formed, 64 bytes at a time.

Polars parses CSV fast, but pads short rows, accepts long ones and loses rows between stray quotes. So it
only gets records that pass here: the right number of delimiters outside quotes, and quotes only where a
field starts or ends. Each kind of byte becomes a bitmap with one bit for each byte of the block.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
_ONE = np.uint64(1)


@dataclass(frozen=True)
class Records:
    ends: NDArray[np.intp]  # the offset after each record's line end
    lines: NDArray[np.intp]  # the line that each starts on, from 0
    sound: NDArray[np.bool_]
    line_count: int

    @property
    def starts(self) -> NDArray[np.intp]:
        return np.concatenate(([0], self.ends[:-1]))


def scan(block: bytes, delimiter: bytes, width: int) -> Records:
    """`block` ends with a line feed, and has no carriage return without one."""
    codes = np.frombuffer(block, np.uint8)
    is_feed = codes == 10
    feeds_at = np.flatnonzero(is_feed)
    lines = np.arange(len(feeds_at))
    delimiters = _bits(codes == delimiter[0])
    if b'"' not in block:
        return Records(feeds_at + 1, lines, _between(delimiters, feeds_at) == width - 1, len(lines))

    feeds, quotes = _bits(is_feed), _bits(codes == 34)
    edges = delimiters | feeds | quotes
    may_open = _after(edges)
    may_open[0] |= _ONE
    may_close = _before(edges | _bits(codes == 13) if b"\r" in block else edges)

    def misplaced(inside: Bits) -> Bits:
        return quotes & ((inside & ~may_open) | (~inside & ~may_close))

    inside = _running_parity(quotes)
    is_open = _bit_at(inside, feeds_at)
    odd = np.zeros(len(lines), bool)
    if is_open.any():
        if not is_open[-1] and not misplaced(inside).any():  # fields with line breaks, and nothing amiss
            last_lines = np.flatnonzero(~is_open)
            ends, first_lines = feeds_at[last_lines], np.concatenate(([0], last_lines[:-1] + 1))
            sound = _between(delimiters & ~inside, ends) == width - 1
            sound &= ~could_be_records(_between(delimiters, ends), last_lines - first_lines + 1, width)
            if sound[first_lines != last_lines].all():
                return Records(ends + 1, first_lines, sound, len(lines))
        # Judge each line alone, so that one stray quote does not spoil those after it.
        odd = is_open != np.concatenate(([False], is_open[:-1]))
        is_feed[feeds_at[~odd]] = False
        inside = _running_parity(quotes | _bits(is_feed))
    sound = (_between(delimiters & ~inside, feeds_at) == width - 1) & ~odd
    if (wrong := misplaced(inside)).any():
        sound &= _between(wrong, feeds_at) == 0
    return Records(feeds_at + 1, lines, sound, len(lines))


def could_be_records(delimiters: NDArray[np.intp], lines: NDArray[np.intp], width: int) -> NDArray[np.bool_]:
    """A quoted field whose lines hold just a record's delimiters each is more likely two stray quotes."""
    suspect: NDArray[np.bool_] = (delimiters == lines * (width - 1)) & ((lines - 1) * (width - 1) >= 4)
    return suspect


def _bits(mask: NDArray[np.bool_]) -> Bits:
    packed = np.packbits(mask, bitorder="little")
    words = np.zeros(len(mask) // 64 + 1, "<u8")
    words.view(np.uint8)[: len(packed)] = packed
    return words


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
    for shift in (1, 2, 4, 8, 16, 32):
        parity ^= parity << np.uint64(shift)
    carried = np.bitwise_xor.accumulate(parity.view(np.int64) >> 63)
    parity[1:] ^= carried[:-1].view(np.uint64)
    return parity


def _bit_at(bits: Bits, offsets: NDArray[np.intp]) -> NDArray[np.bool_]:
    return np.asarray((bits[offsets >> 6] >> (offsets & 63).astype(np.uint64)) & _ONE, bool)


def _between(bits: Bits, offsets: NDArray[np.intp]) -> NDArray[np.intp]:
    """How many bits are set from each offset's predecessor up to it."""
    words = offsets >> 6
    up_to_word_end = np.cumsum(np.bitwise_count(bits), dtype=np.intp)[words]
    before = up_to_word_end - np.bitwise_count(bits[words] >> (offsets & 63).astype(np.uint64))
    return np.asarray(np.diff(before, prepend=0))
