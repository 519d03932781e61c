"""Cut fields out of fixed-width records."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from processor.core.texts import trimmed

Cuts = Mapping[str, tuple[int, int]]  # column: offset and width
PAD = "\x1f"
WORTH_ARROW = 2 << 20  # bytes in a file


def field_bytes(data: bytes, count: int, stride: int, offset: int, width: int) -> np.ndarray:
    """One field of equally long records, as a row of bytes for each. The other fields are not touched."""
    return np.ndarray(count, f"V{width}", data, offset, (stride,)).copy().view(np.uint8).reshape(count, width)


def cut_ascii(data: bytes, stride: int, cuts: Cuts, threads: int) -> pl.DataFrame:
    """Three times as fast as `cut_lines`, once pyarrow is imported."""

    def column(name: str) -> pl.Series:
        return trimmed_ascii(field_bytes(data, len(data) // stride, stride, *cuts[name])).alias(name)

    with ThreadPoolExecutor(threads) as pool:
        return pl.DataFrame(list((pool.map if threads > 1 else map)(column, cuts)))


def trimmed_ascii(codes: np.ndarray) -> pl.Series:
    """A text from each row of bytes, which lie one after the other in memory."""
    import pyarrow
    from pyarrow import compute

    count, width = codes.shape
    buffers = map(pyarrow.py_buffer, (np.arange(0, count * width + 1, width, dtype=np.int32), codes))
    texts = compute.ascii_trim_whitespace(pyarrow.StringArray.from_buffers(count, *buffers))
    # An empty text ends where it starts, and is null.
    _, offsets, content = texts.buffers()
    filled = np.packbits(np.diff(np.frombuffer(offsets, np.int32, count + 1)) != 0, bitorder="little")
    texts = pyarrow.StringArray.from_buffers(count, offsets, content, pyarrow.py_buffer(filled))
    # Polars would make these views itself, but with the GIL held.
    return pl.Series(texts.cast(pyarrow.string_view()))


def widened(lines: pl.Series) -> pl.Series:
    """Each character padded to its length in UTF-8, so that cutting by characters cuts by bytes."""
    for extra, characters in enumerate(("\x80-\u07ff", "\u0800-\uffff", "\U00010000-\U0010ffff"), 1):
        lines = lines.str.replace_all(f"[{characters}]", "${0}" + PAD * extra)
    return lines


def cut_lines(lines: pl.Series, cuts: Cuts) -> pl.DataFrame:
    """By characters, from lines of any length."""
    if (lines.str.len_bytes() == lines.str.len_chars()).all():
        binary = pl.first().cast(pl.Binary)
        cells = {name: binary.bin.slice(*cut).cast(pl.String) for name, cut in cuts.items()}
    else:
        cells = {name: pl.first().str.slice(*cut).str.replace_all(PAD, "", literal=True) for name, cut in cuts.items()}
    return lines.to_frame().select(trimmed(cell).alias(name) for name, cell in cells.items())
