"""The cells in a block of a worksheet's XML.

No workbook library hands on number formats, error cells and formulas without a value at a usable speed.
So NumPy finds each cell and its column, and Polars reads the text of those that are wanted.
"""

import re
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.readers.model import Request
from processor.readers.workbooks.shown import NO_VALUE, shown
from processor.readers.workbooks.xlsx_parts import Book, rich_text, unescaped

_ENDS_NAME = np.isin(np.arange(256), list(b" \t\r\n>/"))
_ROW_NUMBER = re.compile(rb"""<row(?:\s[^>]*?)?\sr=["'](\d+)""")
_TAG_BYTES = 32  # enough for <c r="ABC1048576" s="123" t="s">
_PIECE = 1 << 18  # that stays in the processor's cache
Offsets = NDArray[np.intp]


class Cells:
    """`lines` and `places` hold each cell's row number and column."""

    def __init__(self, block: bytes, last_line: int) -> None:
        self._block = block if len(block) > _TAG_BYTES else block.ljust(_TAG_BYTES + 1)
        self._binary = pl.lit(pl.Series([self._block]))
        cell_at, row_at = _tags(np.frombuffer(self._block, np.uint8))
        row_lines = []
        for at in row_at.tolist():
            number = _ROW_NUMBER.match(block, at)
            row_lines.append(last_line := int(number[1]) if number else last_line + 1)
        self.last_line = last_line
        first_cells = np.searchsorted(cell_at, row_at)
        counts = np.diff(first_cells, append=len(cell_at))
        self.lines: NDArray[np.uint32] = np.repeat(np.array(row_lines, np.uint32), counts)
        self._starts, self._ends = cell_at, np.append(cell_at[1:], len(block))
        if (self._words(cell_at + 2, "<u4") == _word(b' r="')).all():
            self.places = _column_numbers(self._words(cell_at + 6, "<u4").view(np.uint8).reshape(-1, 4))
        else:
            self.places = self._unusual_places(np.repeat(first_cells, counts))

    def _words(self, offsets: Offsets, dtype: str) -> NDArray[Any]:
        """The bytes at each offset, as one value. Those too near the block's end are wrong, and match nothing."""
        count = len(self._block) - np.dtype(dtype).itemsize + 1
        return np.ndarray(count, dtype, self._block, 0, (1,))[np.minimum(offsets, count - 1)]

    def _cut(self, starts: Offsets, ends: Offsets) -> pl.Series:
        if not len(starts):
            return pl.Series(dtype=pl.String)
        return pl.select(
            self._binary.bin.slice(pl.Series(starts), pl.Series(ends - starts)).cast(pl.String)
        ).to_series()

    def _unusual_places(self, row_starts: Offsets) -> NDArray[np.int32]:
        letters = self._cut(self._starts, self._ends).str.extract(r"""^[^>]*\sr=["']\$?([A-Za-z]{1,3})""")
        padded = letters.str.to_uppercase().fill_null("").str.pad_end(3, "0").str.join().item().encode()
        places = _column_numbers(np.frombuffer(padded, np.uint8).reshape(-1, 3))
        # A cell with no reference follows the one before it.
        index = np.arange(len(places))
        anchors = np.maximum.accumulate(np.where((places >= 0) | (index == row_starts), index, 0))
        return (np.maximum(places[anchors], 0) + index - anchors).astype(np.int32)

    def texts(self, chosen: Offsets, book: Book, request: Request) -> tuple[pl.Series, Offsets]:
        """The chosen cells as text, and which of them hold an error or a formula with no value."""
        starts, ends = self._starts[chosen], self._ends[chosen]
        tags = self._words(starts, f"V{_TAG_BYTES}").view(np.uint8).reshape(-1, _TAG_BYTES)
        length = np.argmax(tags == ord(">"), axis=1) * (starts < len(self._block) - _TAG_BYTES)
        closes, type_at = starts + length, np.argmax(tags == ord("t"), axis=1)
        # Nearly every cell is <c ...><v>12</v></c>: a number or, with t="s" last in its tag, a shared string.
        is_plain = (self._words(closes, "<u4") == _word(b"><v>")) & (self._words(ends - 8, "<u8") == _word(b"</v></c>"))
        kinds = self._words(closes - 4, "<u4") * (type_at == length - 5)
        is_shared = is_plain & (kinds == _word(b'="s"'))
        is_number = is_plain & ((type_at == 0) | (type_at > length) | (kinds == _word(b'="n"')))
        is_empty = (length > 0) & (self._words(closes - 1, "u1") == ord("/"))
        shared, numbers, others = map(np.flatnonzero, (is_shared, is_number, ~(is_shared | is_number | is_empty)))

        number_tags = self._cut(starts[numbers], closes[numbers]) if book.styles else None
        rest, is_error = _other_cells(self._cut(starts[others], ends[others]), book, request)
        pieces = [
            book.strings.gather(self._cut(closes[shared] + 4, ends[shared] - 8).replace("", None).cast(pl.UInt32)),
            _numbers(self._cut(closes[numbers] + 4, ends[numbers] - 8).replace("", None), number_tags, book, request),
            rest,
            pl.Series([None], dtype=pl.String),
        ]
        order = np.full(len(chosen), len(shared) + len(numbers) + len(others), np.uint32)
        order[np.concatenate([shared, numbers, others])] = np.arange(len(shared) + len(numbers) + len(others))
        return pl.concat(pieces, rechunk=True).gather(order), others[is_error]


def _word(text: bytes) -> int:
    return int.from_bytes(text, "little")


def _tags(codes: NDArray[np.uint8]) -> tuple[Offsets, Offsets]:
    """Where the cells begin, and the rows."""
    found = []
    for start in range(0, len(codes) - 5, _PIECE):
        piece = codes[start : min(start + _PIECE, len(codes) - 5) + 1]
        letters = piece[1:]
        found.append(np.flatnonzero((piece[:-1] == ord("<")) & ((letters == ord("c")) | (letters == ord("r")))) + start)
    at = np.concatenate(found)
    is_cell = codes[at + 1] == ord("c")
    cells, rows = at[is_cell], at[~is_cell]
    is_row = (codes[rows + 2] == ord("o")) & (codes[rows + 3] == ord("w")) & _ENDS_NAME[codes[rows + 4]]
    return cells[_ENDS_NAME[codes[cells + 2]]], rows[is_row]


def _other_cells(xml: pl.Series, book: Book, request: Request) -> tuple[pl.Series, NDArray[np.bool_]]:
    """Formulas, inline text, errors, and any other spelling of the XML."""
    if not len(xml):
        return xml, np.zeros(0, bool)
    tags, content = xml.str.splitn(">", 2).struct.unnest()
    content = content.str.splitn("</c>", 2).struct.field("field_0").set(tags.str.ends_with("/"), "")
    kinds = tags.str.extract(r"""\st=["'](\w+)""").fill_null("n")
    values = content.str.extract(r"<v(?:\s[^>]*)?>([^<]*)").replace("", None)
    texts = values.clear(len(values))
    for kind in kinds.unique():
        own = values.gather(rows := (kinds == kind).arg_true())
        if kind == "n":
            own = _numbers(own, tags.gather(rows), book, request)
        elif kind == "s":
            own = book.strings.gather(own.str.strip_chars().cast(pl.UInt32))
        elif kind == "inlineStr":
            own = rich_text(content.gather(rows))
        elif kind == "b":
            own = own.replace({"1": "TRUE", "0": "FALSE"})
        elif kind == "d":
            own = own.str.replace("T", " ").str.replace(r"( 00:00:00(\.0+)?)?Z?$", "")
        else:
            own = unescaped(own)
        texts.scatter(rows, own)
    # A formula that gives "" has an empty value; one that was never computed has none.
    is_text = kinds.is_in(["str", "inlineStr"]) & content.str.contains("<v|<is")
    unsaved = content.str.contains(r"<f[\s>/]") & values.is_null() & ~is_text
    return texts.set(unsaved, NO_VALUE), (unsaved | (kinds == "e") & values.is_not_null()).to_numpy()


def _column_numbers(letters: NDArray[np.uint8]) -> NDArray[np.int32]:
    first, second, third = (letters[:, place].astype(np.int32) - 64 for place in range(3))
    two = np.where(second > 0, first * 26 + second, first)
    numbers: NDArray[np.int32] = np.where((second > 0) & (third > 0), two * 26 + third, two) - 1
    return numbers


def _numbers(stored: pl.Series, tags: pl.Series | None, book: Book, request: Request) -> pl.Series:
    texts = stored.clone()
    fractions = (stored.cast(pl.Int64, strict=False).is_null() & stored.is_not_null()).arg_true()
    if len(fractions):
        raw = stored.gather(fractions).str.strip_chars()
        numbers = raw.cast(pl.Float64, strict=False)
        texts.scatter(fractions, shown(numbers, "", book.from_1904, request).fill_null(raw))
    if book.styles and tags is not None:
        indexes = tags.str.extract(r"""\ss=["'](\d+)""").cast(pl.Int64).fill_null(0)
        styles = indexes.replace_strict(book.styles, default=None, return_dtype=pl.String)
        for style in styles.drop_nulls().unique():
            rows = (styles == style).fill_null(False).arg_true()
            numbers = stored.gather(rows).cast(pl.Float64, strict=False)
            texts.scatter(rows, shown(numbers, style, book.from_1904, request).fill_null(texts.gather(rows)))
    return texts
