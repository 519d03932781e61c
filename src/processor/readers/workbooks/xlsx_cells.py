"""The cells in a block of a worksheet's XML.

No workbook library hands on number formats, error cells and formulas without a value at a usable speed.
So NumPy finds each cell and its column, and cuts out the values of those that are wanted.
"""

import re
from operator import eq

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.readers.bitmaps import Offsets, before, bitmap, offsets_of
from processor.readers.cutting import Cutter
from processor.readers.model import Request
from processor.readers.workbooks.shown import NO_VALUE, shown
from processor.readers.workbooks.xlsx_parts import Book, rich_text, unescaped

_ENDS_NAME = np.isin(np.arange(256), list(b" \t\r\n>/"))
_OPENS_CELL = np.outer(_ENDS_NAME, np.arange(256) == ord("c")).ravel()  # by the two bytes after "<"
_ROW_NUMBER = re.compile(rb"""<row(?:\s[^>]*?)?\sr=["'](\d+)""")


class Cells:
    """`lines` and `places` hold each cell's row number and column."""

    def __init__(self, block: bytes, last_line: int) -> None:
        self._text = text = Cutter(block)
        if text.codes.max() > 127:
            block.decode()  # raises unless it is UTF-8
        at = _tag_starts(text.codes[: len(block)])
        heads = text.words(at, "<u8", 1)  # such as: c r="ABC
        is_cell = _OPENS_CELL.take(heads.astype(np.uint16))
        row_at = np.compress(~is_cell, at)
        row_at = row_at[(text.words(row_at, "<u4") == _word(b"<row")) & _ENDS_NAME[text.codes[row_at + 4]]]
        cell_at, heads = np.compress(is_cell, at), np.compress(is_cell, heads)
        row_lines = self._row_lines(block, row_at, last_line)
        self.last_line = int(row_lines[-1]) if len(row_lines) else last_line
        first_cells = np.searchsorted(cell_at, row_at)
        counts = np.diff(first_cells, append=len(cell_at))
        self.lines: NDArray[np.uint32] = np.repeat(row_lines, counts)
        self._starts, self._ends = cell_at, np.append(cell_at[1:], len(block))
        # A row's last cell ends where the row does.
        row_ends = np.append(row_at[1:], len(block))[: len(row_at)]
        is_closed = (counts > 0) & (text.words(row_ends, "S6", -6) == b"</row>")
        self._ends[(first_cells + counts - 1)[is_closed]] = row_ends[is_closed] - 6
        if ((heads & np.uint64(0xFF_FFFF_FFFF)) == _word(b'c r="')).all():
            self.places = _column_numbers(heads.view(np.uint8).reshape(-1, 8)[:, 5:])
        else:
            self.places = self._unusual_places(np.repeat(first_cells, counts))

    def _row_lines(self, block: bytes, row_at: Offsets, last_line: int) -> NDArray[np.uint32]:
        lines, digits = self._whole_numbers(row_at + 8)
        is_plain = (self._text.words(row_at, "<u8") == _word(b'<row r="')) & (digits > 0) & (digits < 8)
        for row in np.flatnonzero(~is_plain).tolist():
            number = _ROW_NUMBER.match(block, int(row_at[row]))
            lines[row] = int(number[1]) if number else (lines[row - 1] if row else last_line) + 1
        return lines

    def _whole_numbers(self, offsets: Offsets) -> tuple[NDArray[np.uint32], Offsets]:
        """The number that starts at each offset, and how many digits it has. At most eight are read."""
        figures = self._text.words(offsets, "<u8").view(np.uint8) - np.uint8(ord("0"))
        digits = _first_places(figures > 9, "u1")
        # With the last digit in the top byte, neighbours are summed into pairs, fours and one eight.
        numbers = figures.view("<u8") << (64 - 8 * digits).view(np.uint64)
        for bits, mask in ((8, 0x00FF_00FF_00FF_00FF), (16, 0x0000_FFFF_0000_FFFF), (32, 0xFFFF_FFFF)):
            numbers = numbers * np.uint64((10 ** (bits // 8) << bits) + 1) >> np.uint64(bits) & np.uint64(mask)
        return numbers.astype(np.uint32), digits

    def _unusual_places(self, row_starts: Offsets) -> NDArray[np.int32]:
        letters = self._text.cut(self._starts, self._ends).str.extract(r"""^[^>]*\sr=["']\$?([A-Za-z]{1,3})""")
        padded = letters.str.to_uppercase().fill_null("").str.pad_end(3, "0").str.join().item().encode()
        places = _column_numbers(np.frombuffer(padded, np.uint8).reshape(-1, 3))
        # A cell with no reference follows the one before it.
        index = np.arange(len(places))
        anchors = np.maximum.accumulate(np.where((places >= 0) | (index == row_starts), index, 0))
        return (np.maximum(places[anchors], 0) + index - anchors).astype(np.int32)

    def texts(self, chosen: Offsets, book: Book, request: Request) -> tuple[pl.Series, Offsets]:
        """The chosen cells as text, and which of them hold an error or a formula with no value."""
        starts, ends = self._starts[chosen], self._ends[chosen]
        words, cut = self._text.words, self._text.cut
        tags = words(starts, "V32").view(np.uint8)  # enough for <c r="ABC1048576" s="123" t="s">
        length, type_at = (_first_places(tags == ord(letter), "<u4") for letter in ">t")
        closes = starts + length
        # Nearly every cell is <c ...><v>12</v></c>: a number or, with t="s" last in its tag, a shared string.
        around = words(closes, "<u8", -4)
        is_plain = (around >> np.uint64(32) == _word(b"><v>")) & (words(ends, "<u8", -8) == _word(b"</v></c>"))
        kinds = around.astype(np.uint32) * (type_at == length - 5)
        is_number = is_plain & ((type_at > length) | (kinds == _word(b'="n"')))
        is_empty = around >> np.uint64(24) & np.uint64(0xFFFF) == _word(b"/>")

        shared = np.flatnonzero(is_plain & (kinds == _word(b'="s"')))
        indexes, digits = self._whole_numbers(first := closes[shared] + 4)
        is_whole = (digits > 0) & (first + digits == ends[shared] - 8)
        shared, indexes, styles = shared[is_whole], indexes[is_whole], None
        if book.styles:
            style_at = _first_places(tags == ord("s"), "<u4")
            found, has_style = self._whole_numbers(starts + style_at + 3)[0], style_at < length
            is_number &= ~has_style | (words(starts + style_at, "<u4", -1) == _word(b' s="'))
            styles = pl.Series((found * has_style)[is_number])
        is_other = ~(is_number | is_empty)
        is_other[shared] = False
        numbers, others = np.flatnonzero(is_number), np.flatnonzero(is_other)

        rest, is_error = _other_cells(cut(starts[others], ends[others]), book, request)
        pieces = [
            book.strings.gather(pl.Series(indexes)),
            _numbers(cut(closes[numbers] + 4, ends[numbers] - 8), styles, book, request),
            rest,
            pl.Series([None], dtype=pl.String),
        ]
        order = np.full(len(chosen), len(shared) + len(numbers) + len(others), np.uint32)
        order[np.concatenate([shared, numbers, others])] = np.arange(len(shared) + len(numbers) + len(others))
        return pl.concat(pieces, rechunk=True).gather(order), others[is_error]


def _word(text: bytes) -> int:
    return int.from_bytes(text, "little")


def _first_places(flags: NDArray[np.bool_], run: str) -> Offsets:
    """In each run of as many flags as that type has bits, the place of the first that is set, or the run's length."""
    bits = np.packbits(flags, bitorder="little").view(run)
    return np.asarray(np.bitwise_count(~bits & (bits - 1)), np.intp)


def _tag_starts(codes: NDArray[np.uint8]) -> Offsets:
    """Of the tags whose names begin as a cell's or a row's does."""
    opens, cells, rows = (bitmap(codes.view(np.int8), eq, byte) for byte in (b"<", b"c", b"r"))
    return offsets_of(opens & before(cells | rows))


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
            styles = tags.gather(rows).str.extract(r"""\ss=["'](\d+)""").cast(pl.Int64).fill_null(0)
            own = _numbers(own, styles, book, request)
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


def _numbers(stored: pl.Series, style_indexes: pl.Series | None, book: Book, request: Request) -> pl.Series:
    texts = stored.clone()
    fractions = (stored.cast(pl.Int64, strict=False).is_null() & stored.is_not_null()).arg_true()
    if len(fractions):
        raw = stored.gather(fractions).str.strip_chars()
        stored = stored.clone().scatter(fractions, raw)
        numbers = raw.cast(pl.Float64, strict=False)
        texts.scatter(fractions, shown(numbers, "", book.from_1904, request).fill_null(raw))
    if book.styles and style_indexes is not None:
        styles = style_indexes.replace_strict(book.styles, default=None, return_dtype=pl.String)
        for style in styles.drop_nulls().unique():
            rows = (styles == style).fill_null(False).arg_true()
            numbers = stored.gather(rows).cast(pl.Float64, strict=False)
            texts.scatter(rows, shown(numbers, style, book.from_1904, request).fill_null(texts.gather(rows)))
    return texts
