"""Cut many values out of a block of text at once.

A column is built in Arrow's string view layout, which Polars takes without a copy. Each value has a view of
16 bytes: its length, and then either its text, or its first four bytes and where the whole of it lies.
"""

from typing import Any

import nanoarrow
import numpy as np
import polars as pl
import pyarrow
from numpy.typing import NDArray

from processor.readers.bitmaps import Offsets

_MARGIN = bytes(64)
_INLINE = 12  # the longest text that fits in its view
_CHUNK = 32
# By a text's length: which bytes of its view hold text.
_TEXT_MASKS = np.array([bytes(4) + b"\xff" * size for size in (*range(_INLINE + 1), 4)], "S16").view("V16")


class Cutter:
    def __init__(self, block: bytes) -> None:
        """The margins let a fixed number of bytes be read from any offset."""
        self._padded = b"".join([_MARGIN, block, _MARGIN])
        self.codes = np.frombuffer(self._padded, np.uint8, offset=len(_MARGIN))

    def words(self, offsets: Offsets, dtype: str, shift: int = 0) -> NDArray[Any]:
        """The bytes at each offset plus `shift`, as one value."""
        count = len(self.codes) - shift - np.dtype(dtype).itemsize + 1
        return np.ndarray(count, dtype, self._padded, len(_MARGIN) + shift, (1,))[offsets]

    def cut(self, starts: Offsets, ends: Offsets) -> pl.Series:
        """An empty text is null. The block must be UTF-8, cut between characters; the result holds no part of it."""
        lengths = ends - starts
        if not len(lengths):
            return pl.Series(dtype=pl.String)
        if lengths.min() < 0:  # nothing checks the views after this
            raise ValueError("a value ends before it starts")
        views = self.words(starts, "V16", -4).view(np.uint32)
        views &= _TEXT_MASKS.take(lengths, mode="clip").view(np.uint32)
        views[0::4] = lengths
        buffers = [None if lengths.all() else np.packbits(lengths != 0, bitorder="little"), views]
        if len(long := np.flatnonzero(lengths > _INLINE)):
            rows = slice(None) if len(long) == len(lengths) else long
            texts, views[3::4][rows] = self._copied(starts[rows], lengths[rows])
            buffers.append(texts)
        shared = [None if buffer is None else pyarrow.py_buffer(buffer) for buffer in buffers]
        column = pyarrow.Array.from_buffers(pyarrow.string_view(), len(lengths), shared)
        return pl.Series(nanoarrow.c_array(column))  # given pyarrow's own, Polars would import all of pyarrow.compute

    def _copied(self, starts: Offsets, lengths: Offsets) -> tuple[NDArray[Any], Offsets]:
        """The texts, in chunks of one size, and where each begins among them."""
        size = int(lengths.max())
        if size <= _CHUNK:
            return self.words(starts, f"V{size}"), np.arange(0, len(starts) * size, size)
        counts = (lengths + _CHUNK - 1) // _CHUNK
        places = (np.cumsum(counts) - counts) * _CHUNK
        chunks = np.repeat(starts - places, counts)
        chunks += np.arange(0, len(chunks) * _CHUNK, _CHUNK)
        return self.words(chunks, f"V{_CHUNK}"), places
