"""Where a kind of byte is in a block of text, as one bit for each byte, so that a step handles 64 at a time."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
Offsets = NDArray[np.intp]
_ONE = np.uint64(1)
_WORDS_IN_CACHE = 1 << 15


def bitmap(found: pl.Series) -> Bits:
    """Polars compares straight into bits, several times as fast as NumPy compares and packs."""
    whole, rest = divmod(len(found), 8)
    bits = np.empty(whole // 8 + 1, "<u8")
    bits[-1] = 0
    packed = np.frombuffer(found.to_arrow().buffers()[1], np.uint8)
    bits.view(np.uint8)[:whole] = packed[:whole]
    bits.view(np.uint8)[whole] = packed[whole] & (1 << rest) - 1 if rest else 0
    return bits


def offsets_of(bits: Bits) -> Offsets:
    """Of the set bits, which are few: the lowest of each word, then the next, and so on."""
    at = np.flatnonzero(bits != 0)
    words = bits[at]
    counts = np.bitwise_count(words)
    places = np.cumsum(counts, dtype=np.intp)
    found = np.empty(places[-1] if len(places) else 0, np.intp)
    places -= counts
    at <<= 6
    while len(words):
        less = words - _ONE
        found[places] = at + (np.bitwise_count(words ^ less) - 1)
        words &= less
        left = np.flatnonzero(words != 0)
        words, at, places = words[left], at[left], places[left] + 1
    return found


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


def counts_between(bits: Bits, offsets: Offsets) -> Offsets:
    """How many bits are set from each offset's predecessor up to it."""
    words = offsets >> 6
    up_to_word_end = np.cumsum(np.bitwise_count(bits), dtype=np.intp)[words]
    before = up_to_word_end - np.bitwise_count(bits[words] >> (offsets & 63).astype(np.uint64))
    return np.asarray(np.diff(before, prepend=0))
