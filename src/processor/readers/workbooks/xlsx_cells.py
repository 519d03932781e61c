"""The cells in a block of a worksheet's XML.

No workbook library hands on number formats, error cells and formulas without a value at a usable speed.
So NumPy finds each cell and its column, and Polars reads the text of those that are wanted.
"""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.readers.model import Request
from processor.readers.workbooks.shown import NO_VALUE, shown
from processor.readers.workbooks.xlsx_parts import Book, rich_text, unescaped

_ENDS_NAME = np.isin(np.arange(256), list(b" \t\r\n>/"))
_USUAL_START = np.frombuffer(b' r="', "<u4")[0]


class Cells:
    """`lines` and `places` hold each cell's row number and column."""

    def __init__(self, block: bytes, last_line: int) -> None:
        codes = np.frombuffer(block + b" " * 16, np.uint8).copy()
        opens = codes[:-16] == ord("<")
        cell_at = np.flatnonzero(opens & (codes[1:-15] == ord("c")))
        cell_at = cell_at[_ENDS_NAME[codes[cell_at + 2]]]
        row_at = np.flatnonzero(opens & (codes[1:-15] == ord("r")))
        row_at = row_at[
            (codes[row_at + 2] == ord("o")) & (codes[row_at + 3] == ord("w")) & _ENDS_NAME[codes[row_at + 4]]
        ]
        row_lines = []
        for at in row_at.tolist():
            number = _ROW_NUMBER.match(block, at)
            row_lines.append(last_line := int(number[1]) if number else last_line + 1)
        self.last_line = last_line
        first_cells = np.searchsorted(cell_at, row_at)
        counts = np.diff(first_cells, append=len(cell_at))
        self.lines: NDArray[np.uint32] = np.repeat(np.array(row_lines, np.uint32), counts)

        # One line of text for each cell; its own line breaks wait as two control characters, which XML forbids.
        self._has_breaks = b"\n" in block or b"\r" in block
        if self._has_breaks:
            codes[codes == 10], codes[codes == 13] = 1, 2
        codes[cell_at] = 10
        codes[0] = 32 if len(cell_at) == 0 or cell_at[0] else 10
        self._xml = pl.read_lines(codes.tobytes()).to_series().slice(1)
        self.places = self._places(codes, cell_at, np.repeat(first_cells, counts))

    def _places(
        self, codes: NDArray[np.uint8], cell_at: NDArray[np.intp], row_starts: NDArray[np.intp]
    ) -> NDArray[np.int32]:
        starts = np.ndarray(len(codes) - 11, "V9", codes, 2, (1,))[cell_at].view(np.uint8).reshape(-1, 9)
        if (np.ascontiguousarray(starts[:, :4]).view("<u4") == _USUAL_START).all():
            return _column_numbers(starts[:, 4:7])
        letters = self._xml.str.extract(r"""^c[^>]*[\s\x01\x02]r=["']\$?([A-Za-z]{1,3})""").str.to_uppercase()
        padded = letters.fill_null("").str.pad_end(3, "0").str.join().item().encode()
        places = _column_numbers(np.frombuffer(padded, np.uint8).reshape(-1, 3))
        # A cell with no reference follows the one before it.
        index = np.arange(len(places))
        anchors = np.maximum.accumulate(np.where((places >= 0) | (index == row_starts), index, 0))
        return (np.maximum(places[anchors], 0) + index - anchors).astype(np.int32)

    def texts(self, chosen: NDArray[np.intp], book: Book, request: Request) -> tuple[pl.Series, NDArray[np.intp]]:
        """The chosen cells as text, and which of them hold an error or a formula with no value."""
        xml = self._xml.gather(chosen)
        if self._has_breaks:
            xml = xml.str.replace_many(["\x01", "\x02"], ["\n", "\r"])
        tag, content = xml.str.splitn(">", 2).struct.unnest()
        value = content.str.strip_prefix("<v>").str.splitn("<", 2).struct.field("field_0")
        is_shared = tag.str.ends_with(' t="s"')
        # All but plain numbers and shared strings: formulas, inline text, errors, other spellings of the XML.
        is_usual = content.str.starts_with("<v>") & (
            is_shared | ~tag.str.contains("t=", literal=True) | tag.str.ends_with(' t="n"')
        )
        others = (~is_usual & ~tag.str.ends_with("/")).arg_true()
        kinds = tag.gather(others).str.extract(r"""\st=["'](\w+)""").fill_null("n")
        own = content.gather(others).str.replace(r"(?s)</c>.*", "")
        own_value = own.str.extract(r"<v(?:\s[^>]*)?>([^<]*)").replace("", None)
        value = value.zip_with(is_usual, value.clear(len(value))).scatter(others, own_value)
        is_shared = is_shared.scatter(others, kinds == "s")
        is_number = (~is_shared).scatter(others, kinds == "n") & value.is_not_null()

        texts = book.strings.gather(value.zip_with(is_shared, value.clear(len(value))).cast(pl.UInt32))
        numbers = is_number.arg_true()
        texts.scatter(numbers, _numbers(value.gather(numbers), tag.gather(numbers), book, request))
        if not len(others):
            return texts, others.to_numpy()
        worded = unescaped(own_value).zip_with(~kinds.is_in(["n", "s"]), texts.gather(others))
        worded = rich_text(own).zip_with(kinds == "inlineStr", worded)
        worded = own_value.replace({"1": "TRUE", "0": "FALSE"}).zip_with(kinds == "b", worded)
        worded = (
            own_value.str.replace("T", " ").str.replace(r"( 00:00:00(\.0+)?)?Z?$", "").zip_with(kinds == "d", worded)
        )
        unsaved = own.str.contains(r"<f[\s>/]") & own_value.is_null() & ~kinds.is_in(["str", "inlineStr"])
        texts.scatter(others, worded.scatter(unsaved.arg_true(), NO_VALUE))
        return texts, others.filter(unsaved | (kinds == "e") & own_value.is_not_null()).to_numpy()


_ROW_NUMBER = re.compile(rb"""<row(?:\s[^>]*?)?\sr=["'](\d+)""")


def _column_numbers(letters: NDArray[np.uint8]) -> NDArray[np.int32]:
    first, second, third = (letters[:, place].astype(np.int32) - 64 for place in range(3))
    two = np.where(second > 0, first * 26 + second, first)
    numbers: NDArray[np.int32] = np.where((second > 0) & (third > 0), two * 26 + third, two) - 1
    return numbers


def _numbers(stored: pl.Series, tags: pl.Series, book: Book, request: Request) -> pl.Series:
    texts = stored.clone()
    fractions = (stored.str.to_integer(strict=False).is_null()).arg_true()
    if len(fractions):
        raw = stored.gather(fractions).str.strip_chars()
        numbers = raw.cast(pl.Float64, strict=False)
        texts.scatter(fractions, shown(numbers, "", book.from_1904, request).fill_null(raw))
    if book.styles:
        indexes = tags.str.extract(r"""\ss=["'](\d+)""").cast(pl.Int64).fill_null(0)
        styles = indexes.replace_strict(book.styles, default=None, return_dtype=pl.String)
        for style in styles.drop_nulls().unique():
            rows = (styles == style).fill_null(False).arg_true()
            numbers = stored.gather(rows).cast(pl.Float64, strict=False)
            texts.scatter(rows, shown(numbers, style, book.from_1904, request).fill_null(texts.gather(rows)))
    return texts
