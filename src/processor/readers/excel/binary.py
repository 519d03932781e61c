"""What the records of .xls and .xlsb have in common."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.readers.bitmaps import Offsets
from processor.readers.excel.blocks import clean_texts
from processor.readers.excel.styles import Font, font_at

_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
_BOLD_WEIGHT = 600


def fields(data: bytes, offsets: Offsets, dtype: str) -> NDArray[Any]:
    """The value that starts at each offset."""
    return np.ndarray(max(0, len(data) - np.dtype(dtype).itemsize + 1), dtype, data, 0, (1,))[offsets]


def packed_numbers(packed: NDArray[np.int32]) -> NDArray[np.float64]:
    """An RK number is 30 bits of an integer or of a float, and a flag that divides it by 100."""
    floats = ((packed & ~3).astype(np.int64) << 32).view(np.float64)
    with np.errstate(invalid="ignore"):  # an integer's bits may be no float
        return np.where(packed & 2, packed >> 2, floats) / np.where(packed & 1, 100, 1)


def truth_or_error(value: int, is_error: bool) -> str:
    return _ERRORS.get(value, "#ERROR") if is_error else "TRUE" if value else "FALSE"


def font_of(flags: int, weight: int, script: int) -> Font:
    return Font(is_bold=weight >= _BOLD_WEIGHT, is_raised=script == 1, is_struck=bool(flags & 8))


def with_runs(text: str, runs: Iterable[tuple[int, int]], fonts: Sequence[Font]) -> str:
    """Each run gives the place where a font starts, counted in UTF-16."""
    units = text.encode("utf-16-le")
    edges = [(0, ""), *((2 * start, font_at(fonts, font).code) for start, font in runs), (len(units), "")]
    return "".join(
        code + units[start:end].decode("utf-16-le", "replace") for (start, code), (end, _) in pairwise(edges)
    )


class CellTexts:
    """A workbook's shared strings, followed by the texts that some of its cells hold themselves."""

    def __init__(self, shared: pl.Series) -> None:
        self._shared = shared
        self._added: list[str] = []

    def shared_indexes(self, indexes: NDArray[np.uint32]) -> NDArray[np.uint32]:
        if len(indexes) and indexes.max() >= len(self._shared):
            raise ValueError("a cell refers to a text that the workbook lacks")
        return indexes

    def add(self, texts: Iterable[str]) -> Offsets:
        first = len(self._added)
        self._added += texts
        return len(self._shared) + np.arange(first, len(self._added))

    def all(self) -> pl.Series:
        return pl.concat([self._shared, clean_texts(self._added)], rechunk=False) if self._added else self._shared
