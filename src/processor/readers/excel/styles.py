"""The styles that a workbook's cells refer to by number."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.readers.excel.number_formats import NumberFormat
from processor.readers.excel.shown import shown
from processor.readers.marks import PLAIN, RAISED, STRUCK
from processor.readers.model import Request

StyleNumbers = NDArray[np.uint32]


class Font(NamedTuple):
    is_bold: bool = False
    is_raised: bool = False
    is_struck: bool = False

    @property
    def code(self) -> str:
        return STRUCK if self.is_struck else RAISED if self.is_raised else PLAIN


class Style(NamedTuple):
    number_format: NumberFormat = ()
    font: Font = Font()


def font_at(fonts: Sequence[Font], index: int) -> Font:
    return fonts[index] if index < len(fonts) else Font()


class Styles:
    def __init__(self, styles: Sequence[Style], from_1904: bool, request: Request) -> None:
        self.from_1904, self.request = from_1904, request
        self.are_plain = all(style == Style() for style in styles)
        styles = [*styles, Style()]  # for numbers past the last
        numbered = {(): 0} | {style.number_format: 0 for style in styles}
        self._formats: list[NumberFormat] = list(numbered)
        index_of = {number_format: index for index, number_format in enumerate(self._formats)}
        self._format_indexes = np.array([index_of[style.number_format] for style in styles])
        self._bold = np.array([style.font.is_bold for style in styles])
        self._codes = np.array([ord(style.font.code) for style in styles])

    def plain_texts(self, numbers: pl.Series) -> pl.Series:
        return shown(numbers, (), self.from_1904, self.request)

    def formatted(self, texts: pl.Series, numbers: pl.Series, styles: StyleNumbers) -> pl.Series:
        """`texts`, but for the numbers whose format changes them. `numbers` may still be text."""
        if len(self._formats) == 1:
            return texts
        indexes = self._format_indexes.take(styles, mode="clip")
        for index in np.flatnonzero(np.bincount(indexes, minlength=1)[1:]) + 1:
            rows = np.flatnonzero(indexes == index)
            chosen = numbers.gather(rows).cast(pl.Float64, strict=False)
            in_format = shown(chosen, self._formats[index], self.from_1904, self.request)
            texts = texts.scatter(rows, in_format.fill_null(texts.gather(rows)))
        return texts

    def with_font_codes(self, texts: pl.Series, styles: StyleNumbers) -> pl.Series:
        for code in (RAISED, STRUCK):
            if ord(code) in self._codes:
                rows = np.flatnonzero(self._codes.take(styles, mode="clip") == ord(code))
                texts = texts.scatter(rows, code + texts.gather(rows))
        return texts

    def are_bold(self, styles: StyleNumbers) -> NDArray[np.bool_] | None:
        """None if no style is."""
        return self._bold.take(styles, mode="clip") if self._bold.any() else None
