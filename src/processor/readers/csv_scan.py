"""Prove which records of a CSV block are well formed, 64 bytes at a time.

Polars parses CSV fast, but pads short rows, accepts long ones and loses rows between stray quotes. So it
only gets records that pass here: the right number of delimiters outside quotes, and quotes only where a
field starts or ends. Each kind of byte becomes a bitmap with one bit for each byte of the block.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
_ONE = np.uint64(1)
_PIECE = 1 << 19  # that stays in the processor's cache


@dataclass(frozen=True)
class Records:
    ends: NDArray[np.intp]  # the offset after each record's line end
    lines: NDArray[np.intp]  # the line that each starts on, from 0
    sound: NDArray[np.bool_]
    line_count: int
    may_be_padded: bool  # else no field needs trimming
    has_empty_quotes: bool

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        return np.concatenate(([0], self.ends[:-1]))


def scan(block: bytes, delimiter: bytes, width: int, must_finish: bool = False) -> Records:
    """`block` ends with a line feed, and has no carriage return without one."""
    feeds, delimiters, quotes, returns, blanks = _bitmaps(block, delimiter)
    feeds_at = _offsets(feeds)
    lines = np.arange(len(feeds_at))
    edges = delimiters | feeds | quotes
    edges |= returns
    may_open, may_close = _after(edges), _before(edges)
    may_open[0] |= _ONE

    def misplaced(inside: Bits) -> Bits:
        return np.asarray(quotes & ~(may_close ^ (inside & (may_open ^ may_close))))

    inside = _running_parity(quotes) if quotes.any() else quotes
    is_open = _bit_at(inside, feeds_at)
    odd = np.zeros(len(lines), bool)
    doubled = bool((quotes & _after(quotes)).any())
    if is_open.any():
        # Fields with line breaks, and nothing amiss. A last record that is still open is left for the next block.
        if not (is_open[-1] if must_finish else is_open.all()) and not misplaced(inside).any():
            last_lines = np.flatnonzero(~is_open)
            ends, first_lines = feeds_at[last_lines], np.concatenate(([0], last_lines[:-1] + 1))
            sound = _between(delimiters & ~inside, ends) == width - 1
            sound &= ~could_be_records(_between(delimiters, ends), last_lines - first_lines + 1, width)
            if sound[first_lines != last_lines].all():
                return Records(ends + 1, first_lines, sound, int(last_lines[-1]) + 1, True, doubled)
        # Judge each line alone, so that one stray quote does not spoil those after it.
        odd = is_open != np.concatenate(([False], is_open[:-1]))
        closers = quotes.copy()
        np.bitwise_or.at(closers, feeds_at[odd] >> 6, _ONE << (feeds_at[odd] & 63).astype(np.uint64))
        inside = _running_parity(closers)
    sound = (_between(delimiters & ~inside, feeds_at) == width - 1) & ~odd
    if (wrong := misplaced(inside)).any():
        sound &= _between(wrong, feeds_at) == 0
    edges ^= delimiters & inside
    padding = blanks & ~edges & (_after(edges) | _before(edges))
    return Records(feeds_at + 1, lines, sound, len(lines), bool(padding.any() or blanks[0] & _ONE), doubled)


def could_be_records(delimiters: NDArray[np.intp], lines: NDArray[np.intp], width: int) -> NDArray[np.bool_]:
    """A quoted field whose lines hold just a record's delimiters each is more likely two stray quotes."""
    suspect: NDArray[np.bool_] = (delimiters == lines * (width - 1)) & ((lines - 1) * (width - 1) >= 4)
    return suspect


def _bitmaps(block: bytes, delimiter: bytes) -> Bits:
    """Line feeds, delimiters, quotes, carriage returns, and what may be blank: all but visible ASCII."""
    codes = np.frombuffer(block, np.int8)
    bitmaps = np.zeros((5, len(codes) // 64 + 1), "<u8")
    sought = [(row, byte[0]) for row, byte in enumerate((b"\n", delimiter, b'"', b"\r")) if byte in block]
    for start in range(0, len(codes), _PIECE):
        piece = codes[start : start + _PIECE]
        packed = bitmaps.view(np.uint8)[:, start // 8 : (start + len(piece) + 7) // 8]
        for row, byte in sought:
            packed[row] = np.packbits(piece == byte, bitorder="little")
        packed[4] = np.packbits(piece <= 32, bitorder="little")
    return bitmaps


def _offsets(bits: Bits) -> NDArray[np.intp]:
    """Of the set bits, which are few."""
    packed = bits.view(np.uint8)
    filled = np.flatnonzero(packed != 0)
    within = np.flatnonzero(np.unpackbits(packed[filled], bitorder="little").view(bool))
    return np.asarray(filled[within >> 3] * 8 + (within & 7))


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


def _bit_at(bits: Bits, offsets: NDArray[np.intp]) -> NDArray[np.bool_]:
    return np.asarray((bits[offsets >> 6] >> (offsets & 63).astype(np.uint64)) & _ONE, bool)


def _between(bits: Bits, offsets: NDArray[np.intp]) -> NDArray[np.intp]:
    """How many bits are set from each offset's predecessor up to it."""
    words = offsets >> 6
    up_to_word_end = np.cumsum(np.bitwise_count(bits), dtype=np.intp)[words]
    before = up_to_word_end - np.bitwise_count(bits[words] >> (offsets & 63).astype(np.uint64))
    return np.asarray(np.diff(before, prepend=0))
