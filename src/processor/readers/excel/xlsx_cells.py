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
from processor.readers.excel.blocks import NO_VALUE, Contents
from processor.readers.excel.cutting import Cutter
from processor.readers.excel.shown import KEPT_DIGITS
from processor.readers.excel.styles import StyleNumbers, Styles
from processor.readers.excel.xlsx_parts import Book, rich_text, unescaped

_ENDS_NAME = np.isin(np.arange(256), list(b" \t\r\n>/"))
_OPENS_CELL = np.outer(_ENDS_NAME, np.arange(256) == ord("c")).ravel()  # by the two bytes after "<"
_ROW_NUMBER = re.compile(rb"""<row(?:\s[^>]*?)?\sr=["'](\d+)""")
_COMPUTED_FORMULA = re.compile(rb"</f>\s*<v>(?!0?</v>)")


class XmlBlock:
    """`lines` and `places` hold each cell's row number and column."""

    def __init__(self, block: bytes, last_line: int, book: Book) -> None:
        self._book, self.line_before = book, last_line
        # A program that cannot compute formulas stores 0 for each, and asks Excel to compute them all.
        self._zero_is_no_value = book.is_uncomputed and not _COMPUTED_FORMULA.search(block)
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
        self.last_line = int(row_lines.max(initial=last_line))
        first_cells = np.searchsorted(cell_at, row_at)
        counts = np.diff(first_cells, append=len(cell_at))
        self.lines: NDArray[np.uint32] = np.repeat(row_lines, counts)
        self._starts, self._ends = cell_at, np.append(cell_at[1:], len(block))
        # A row's last cell ends where the row does.
        row_ends = np.append(row_at[1:], block.rfind(b"</row>") + 6)[: len(row_at)]
        is_closed = (counts > 0) & (row_ends > row_at) & (text.words(row_ends, "S6", -6) == b"</row>")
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

    def contents(self, chosen: Offsets) -> Contents:
        book = self._book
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

        is_shared = is_plain & (kinds == _word(b'="s"'))
        styles = np.zeros(len(chosen), np.uint32)
        if not book.styles.are_plain:
            style_at = _first_places(tags == ord("s"), "<u4")
            has_style = (style_at < length) & (words(starts + style_at, "<u4", -1) == _word(b' s="'))
            styles = self._whole_numbers(starts + style_at + 3)[0] * has_style
            is_number &= has_style | (style_at >= length)
            is_shared &= has_style | (style_at == length - 2)
        shared = np.flatnonzero(is_shared)
        indexes, digits = self._whole_numbers(first := closes[shared] + 4)
        is_whole = (digits > 0) & (first + digits == ends[shared] - 8)
        shared, indexes = shared[is_whole], indexes[is_whole]
        is_other = ~(is_number | is_empty)
        is_other[shared] = False
        numbers, others = np.flatnonzero(is_number), np.flatnonzero(is_other)

        rest = _other_cells(cut(starts[others], ends[others]), book, self._zero_is_no_value)
        styles[others] = rest.styles
        pieces = [
            book.strings.gather(pl.Series(indexes)),
            _numbers(cut(closes[numbers] + 4, ends[numbers] - 8), styles[numbers], book.styles),
            rest.texts,
            pl.Series([None], dtype=pl.String),
        ]
        order = np.full(len(chosen), len(shared) + len(numbers) + len(others), np.uint32)
        order[np.concatenate([shared, numbers, others])] = np.arange(len(shared) + len(numbers) + len(others))
        return Contents(pl.concat(pieces, rechunk=True).gather(order), styles, others[rest.errors])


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


def _other_cells(xml: pl.Series, book: Book, zero_is_no_value: bool) -> Contents:
    """Formulas, inline text, errors, and any other spelling of the XML."""
    styles = np.zeros(len(xml), np.uint32)
    if not len(xml):
        return Contents(xml, styles, np.zeros(0, np.intp))
    tags, content = xml.str.splitn(">", 2).struct.unnest()
    content = content.str.splitn("</c>", 2).struct.field("field_0").set(tags.str.ends_with("/"), "")
    kinds = tags.str.extract(r"""\st=["'](\w+)""").fill_null("n")
    if not book.styles.are_plain:
        styles = tags.str.extract(r"""\ss=["'](\d+)""").cast(pl.UInt32).fill_null(0).to_numpy()
    values = content.str.extract(r"<v(?:\s[^>]*)?>([^<]*)").replace("", None)
    texts = values.clear(len(values))
    for kind in kinds.unique():
        rows = (kinds == kind).arg_true()
        stored = (content if kind == "inlineStr" else values).gather(rows)
        texts.scatter(rows, _texts_of_kind(kind, stored, styles[rows.to_numpy()], book))
    # A formula that gives "" has an empty value; one that was never computed has none.
    is_text = kinds.is_in(["str", "inlineStr"]) & content.str.contains("<v|<is")
    lacks_value = values.is_null() & ~is_text
    if zero_is_no_value:
        lacks_value |= values.eq_missing("0") & (kinds != "b")
    unsaved = content.str.contains(r"<f[\s>/]") & lacks_value
    is_error = unsaved | (kinds == "e") & values.is_not_null()
    return Contents(texts.set(unsaved, NO_VALUE), styles, np.flatnonzero(is_error.to_numpy()))


def _texts_of_kind(kind: str, stored: pl.Series, styles: StyleNumbers, book: Book) -> pl.Series:
    if kind == "n":
        return _numbers(stored, styles, book.styles)
    if kind == "s":
        return book.strings.gather(stored.str.strip_chars().cast(pl.UInt32))
    if kind == "inlineStr":
        return rich_text(stored)
    if kind == "b":
        return stored.replace({"1": "TRUE", "0": "FALSE"})
    if kind == "d":
        return stored.str.replace("T", " ").str.replace(r"( 00:00:00(\.0+)?)?Z?$", "").str.strip_chars()
    return unescaped(stored)


def _column_numbers(letters: NDArray[np.uint8]) -> NDArray[np.int32]:
    first, second, third = (letters[:, place].astype(np.int32) - 64 for place in range(3))
    two = np.where(second > 0, first * 26 + second, first)
    numbers: NDArray[np.int32] = np.where((second > 0) & (third > 0), two * 26 + third, two) - 1
    return numbers


def _numbers(stored: pl.Series, style_numbers: StyleNumbers, styles: Styles) -> pl.Series:
    """Whole numbers, which are most, are already the text that shows them."""
    is_ready = stored.cast(pl.Int64, strict=False).is_not_null()
    all_digits = pl.Series(dtype=pl.UInt32)
    if (is_long := stored.str.len_bytes() > KEPT_DIGITS).any():
        is_ready &= ~is_long
        long_ids = (is_long & ~stored.str.contains(".", literal=True)).arg_true()
        # One digit past those that a spreadsheet keeps shows that another program wrote these in full.
        if stored.gather(long_ids).str.contains(rf"^-?\d{{{KEPT_DIGITS},}}[1-9]0*$").any():
            all_digits = long_ids.filter(stored.gather(long_ids).str.contains(r"^-?\d+$"))
    texts = stored.clone()
    if len(rows := (~is_ready & stored.is_not_null()).arg_true()):
        raw = stored.gather(rows).str.strip_chars()
        stored = stored.clone().scatter(rows, raw)
        texts.scatter(rows, styles.plain_texts(raw.cast(pl.Float64, strict=False)).fill_null(raw))
    return styles.formatted(texts, stored, style_numbers).scatter(all_digits, stored.gather(all_digits))
