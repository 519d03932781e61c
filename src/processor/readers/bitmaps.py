"""Where a kind of byte is in a block of text, as one bit for each byte, so that a step handles 64 at a time."""

from collections.abc import Callable
from typing import Any

import nanoarrow
import numpy as np
import polars as pl
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
Offsets = NDArray[np.intp]
_ONE = np.uint64(1)
_WORDS_IN_CACHE = 1 << 15
_FEW_BYTES = 1 << 18


def bitmap(codes: NDArray[np.int8], compare: Callable[[Any, int], Any], byte: bytes) -> Bits:
    """Of the codes that compare so with the byte, such as by `operator.eq`."""
    if len(codes) < _FEW_BYTES:
        packed = np.packbits(compare(codes, byte[0]), bitorder="little")
    else:  # Polars compares straight into bits, at three times the speed
        (compared,) = nanoarrow.c_array_stream(compare(pl.Series(codes), byte[0]))
        packed = np.frombuffer(compared.view().buffer(1), np.uint8)
    whole, rest = divmod(len(codes), 8)
    bits = np.empty(whole // 8 + 1, "<u8")
    bits[-1] = 0
    bits.view(np.uint8)[:whole] = packed[:whole]
    bits.view(np.uint8)[whole] = packed[whole] & (1 << rest) - 1 if rest else 0
    return bits


def offsets_of(bits: Bits) -> Offsets:
    """Of the set bits, which are few: the lowest of each word, then the next, and so on."""
    if len(bits) * 64 < _FEW_BYTES:
        return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool))
    at = np.flatnonzero(bits != 0)
    words = bits.take(at)
    at <<= 6
    at -= 1
    firsts = at + _take_lowest(words)
    if not words.any():
        return firsts
    counts = np.bitwise_count(words) + np.uint8(1)
    places = np.cumsum(counts, dtype=np.intp)
    found = np.empty(places[-1], np.intp)
    places -= counts
    found[places] = firsts
    while len(left := np.flatnonzero(words != 0)):
        words, at, places = words.take(left), at.take(left), places.take(left) + 1
        found[places] = at + _take_lowest(words)
    return found


def _take_lowest(words: Bits) -> NDArray[np.uint8]:
    """Clear each word's lowest set bit, and give its place, from 1."""
    less = words - _ONE
    places: NDArray[np.uint8] = np.bitwise_count(words ^ less)
    words &= less
    return places


def after(bits: Bits) -> Bits:
    moved = bits << _ONE
    moved[1:] |= bits[:-1] >> np.uint64(63)
    return moved


def before(bits: Bits) -> Bits:
    moved = bits >> _ONE
    moved[:-1] |= bits[1:] << np.uint64(63)
    return moved


def running_parity(bits: Bits) -> Bits:
    """Set from each odd-numbered bit up to, but not including, the next."""
    parity = bits.copy()
    for start in range(0, len(bits), _WORDS_IN_CACHE):
        piece = parity[start : start + _WORDS_IN_CACHE]
        for shift in (1, 2, 4, 8, 16, 32):
            piece ^= piece << np.uint64(shift)
    carried = np.bitwise_xor.accumulate(parity.view(np.int64) >> 63)
    parity[1:] ^= carried[:-1].view(np.uint64)
    return parity


def bit_at(bits: Bits, offsets: Offsets) -> NDArray[np.bool_]:
    return np.asarray((bits[offsets >> 6] >> (offsets & 63).astype(np.uint64)) & _ONE, bool)


def counts_between(bits: Bits, offsets: Offsets) -> NDArray[np.uint32]:
    """How many bits are set from each offset's predecessor up to it."""
    words = offsets >> 6
    counts = np.cumsum(np.bitwise_count(bits), dtype=np.uint32).take(words)
    counts -= np.bitwise_count(bits.take(words) >> (offsets & 63).view(np.uint64))
    counts[1:] -= counts[:-1].copy()
    return counts


def count_of(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum(dtype=np.uint32))


def has_before_each(bits: Bits, count: int, ends: Bits) -> bool:
    """Whether `counts_between` the ends would all be `count`. It needs no offsets, and so takes a third of the time."""
    surplus = np.bitwise_count(bits) - np.int32(count) * np.bitwise_count(ends)
    due = surplus - np.cumsum(surplus, dtype=np.int32)  # of each word's bits, below the end that it has come to
    left = ends.copy()
    while (has_end := left != 0).any():
        due += count
        less = left - _ONE
        if (has_end & (np.bitwise_count(bits & (left ^ less)) != due)).any():
            return False
        left &= less
    return True
