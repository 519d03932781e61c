"""Excel's binary .xlsb, read as .xls is. Names in capitals are the records of [MS-XLSB]."""

import struct
from array import array
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from processor.core import limits
from processor.core.structs import Struct, replace
from processor.readers.bitmaps import Offsets
from processor.readers.excel.binary import CellTexts, fields, font_of, packed_numbers, truth_or_error, with_runs
from processor.readers.excel.blocks import StoredBlock, StoredCells, clean_texts
from processor.readers.excel.number_formats import numbered_format
from processor.readers.excel.package import Package, worksheet_part
from processor.readers.excel.styles import Font, Style, Styles, font_at
from processor.readers.excel.worksheets import sheet_of_blocks, unread_sheet
from processor.readers.model import Request, Sheet, Span

_ROW, _BLANK, _RK, _ERROR, _BOOL, _REAL, _STRING, _SHARED = range(8)
_FORMULA_STRING, _FORMULA_NUMBER, _FORMULA_BOOL, _FORMULA_ERROR = range(8, 12)
_SHORT_BLANK, _SHORT_SHARED = 12, 18  # as _BLANK to _SHARED, without a column: each follows the cell before it
_SST_ITEM, _FONT, _FORMAT, _XF, _RICH_STRING = 19, 43, 44, 47, 62
_END_SHEET, _PROPERTIES, _SHEET, _MERGE_CELL, _BEGIN_CELL_XFS = 130, 153, 156, 176, 617
_BLOCK_BYTES = 4 * limits.MB


class _Records(NamedTuple):
    kinds: Offsets
    bodies: Offsets


class _Book(Struct, frozen=True, kw_only=True):
    styles: Styles
    fonts: list[Font]
    strings: pl.Series


def read(request: Request, package: Package, main: str) -> list[Sheet]:
    data, links = package.archive.read(main), package.links(main)
    book = _book(request, package, main, from_1904=any(data[body] & 1 for body in _bodies(data, _PROPERTIES)))
    sheets = []
    for body in _bodies(data, _SHEET):
        link_id, end = _string(data, body + 8)
        name, is_hidden = _string(data, end)[0], bool(data[body])
        if link_id and (part := worksheet_part(links.get(link_id), name, is_hidden)):
            sheets.append(
                unread_sheet(name, is_hidden, request) or _sheet(package.archive.read(part), book, name, is_hidden)
            )
    return sheets


def _book(request: Request, package: Package, main: str, from_1904: bool) -> _Book:
    def content(kind: str) -> bytes:
        part = package.linked(main, kind, f"xl/{kind}.bin")
        return package.archive.read(part) if part else b""

    data, strings = content("styles"), content("sharedStrings")
    fonts = [font_of(*struct.unpack_from("<2xHHH", data, body)) for body in _bodies(data, _FONT)]
    codes = {struct.unpack_from("<H", data, body)[0]: _string(data, body + 2)[0] for body in _bodies(data, _FORMAT)}
    first = min(_bodies(data, _BEGIN_CELL_XFS), default=0)  # those before it are named styles
    references = (struct.unpack_from("<2xHH", data, body) for body in _bodies(data, _XF) if body >= first)
    styles = [Style(numbered_format(number, codes), font_at(fonts, font)) for number, font in references]
    return _Book(
        styles=Styles(styles, from_1904, request),
        fonts=fonts,
        strings=clean_texts([_rich_string(strings, body, fonts) for body in _bodies(strings, _SST_ITEM)]),
    )


def _sheet(data: bytes, book: _Book, name: str, is_hidden: bool) -> Sheet:
    merged: list[Span] = []

    def blocks() -> Iterator[StoredBlock]:
        last_line, is_ended = 0, False
        for records in _record_blocks(data):
            for body in records.bodies[records.kinds == _MERGE_CELL].tolist():
                top, bottom, left, right = struct.unpack_from("<4I", data, body)
                merged.append(Span(top + 1, left, bottom + 1, right))
            block = StoredBlock(_cells(data, records, book), book.styles, last_line)
            if len(block.lines) and block.lines[0] <= last_line:
                raise ValueError("its rows are out of order")
            last_line, is_ended = block.last_line, _END_SHEET in records.kinds
            yield block
        if not is_ended:
            raise ValueError(f'the sheet "{name}" is cut short')

    return replace(sheet_of_blocks(blocks(), book.styles, name, is_hidden), merged=merged)


def _record_blocks(data: bytes) -> Iterator[_Records]:
    """A record is its kind and its size, each in groups of seven bits, and then its body. Blocks end between rows."""
    at = 0
    while at < len(data):
        bodies, long_kinds, end = array("q"), dict[int, int](), min(at + _BLOCK_BYTES, len(data))
        while at < end or at < len(data) and data[at] != _ROW:
            if data[at] < 128 and 0 < (size := data[at + 1]) < 128:
                at += 2
            else:
                long_kinds[len(bodies)], at = _number(data, at)
                size, at = _number(data, at)
                if not size and long_kinds[len(bodies)] == _ROW:
                    raise ValueError("zero bytes stand in place of its cells")
            bodies.append(at)
            at += size
        offsets = np.array(bodies, np.intp)
        kinds = fields(data, offsets - 2, "u1").astype(np.intp)
        kinds[list(long_kinds)] = list(long_kinds.values())
        yield _Records(kinds, offsets)


def _number(data: bytes, at: int) -> tuple[int, int]:
    """With where it ends."""
    number = 0
    for shift in (0, 7, 14, 21):
        number, at = number | (data[at] & 127) << shift, at + 1
        if data[at - 1] < 128:
            break
    return number, at


def _bodies(data: bytes, kind: int) -> list[int]:
    return [body for records in _record_blocks(data) for body in records.bodies[records.kinds == kind].tolist()]


def _cells(data: bytes, records: _Records, book: _Book) -> StoredCells:
    is_row = records.kinds == _ROW
    is_cell = ~is_row & ((records.kinds <= _SHORT_SHARED) | (records.kinds == _RICH_STRING))
    lines = (fields(data, records.bodies[is_row], "<u4") + 1)[np.cumsum(is_row)[is_cell] - 1]
    kinds, bodies = records.kinds[is_cell], records.bodies[is_cell]
    is_short = (kinds >= _SHORT_BLANK) & (kinds <= _SHORT_SHARED)
    kinds, bodies = kinds - is_short * (_SHORT_BLANK - _BLANK), bodies - 4 * is_short
    order, starts_row = np.arange(len(kinds)), np.diff(lines, prepend=np.uint32(0)) != 0
    anchors = np.maximum.accumulate(np.where(~is_short | starts_row, order, 0))
    places = (fields(data, bodies, "<i4") * ~is_short)[anchors] + order - anchors
    is_filled = kinds != _BLANK
    kinds, values = kinds[is_filled], bodies[is_filled] + 8

    texts, indexes, numbers = CellTexts(book.strings), np.full(len(kinds), -1), np.zeros(len(kinds))
    is_shared, is_packed, is_float = kinds == _SHARED, kinds == _RK, (kinds == _REAL) | (kinds == _FORMULA_NUMBER)
    indexes[is_shared] = texts.shared_indexes(fields(data, values[is_shared], "<u4"))
    numbers[is_packed] = packed_numbers(fields(data, values[is_packed], "<i4"))
    numbers[is_float] = fields(data, values[is_float], "<f8")
    is_rare = ~(is_shared | is_packed | is_float)
    rare = zip(kinds[is_rare].tolist(), values[is_rare].tolist(), strict=True)
    indexes[is_rare] = texts.add(_rare_text(data, kind, value, book.fonts) for kind, value in rare)
    return StoredCells(
        lines=lines[is_filled],
        places=places[is_filled].astype(np.int32),
        styles=fields(data, values - 4, "<u4") & 0xFF_FFFF,
        text_indexes=indexes,
        texts=texts.all(),
        numbers=numbers,
        are_errors=(kinds == _ERROR) | (kinds == _FORMULA_ERROR),
    )


def _rare_text(data: bytes, kind: int, value: int, fonts: list[Font]) -> str:
    if kind in (_STRING, _FORMULA_STRING):
        return _string(data, value)[0]
    if kind == _RICH_STRING:
        return _rich_string(data, value, fonts)
    return truth_or_error(data[value], kind in (_ERROR, _FORMULA_ERROR))


def _string(data: bytes, at: int) -> tuple[str, int]:
    """With where it ends. A length of -1 stands for none."""
    end = at + 4 + 2 * max(0, struct.unpack_from("<i", data, at)[0])
    return data[at + 4 : end].decode("utf-16-le", "replace"), end


def _rich_string(data: bytes, at: int, fonts: list[Font]) -> str:
    text, end = _string(data, at + 1)
    if not data[at] & 1:
        return text
    runs = data[end + 4 : end + 4 + 4 * struct.unpack_from("<I", data, end)[0]]
    return with_runs(text, struct.iter_unpack("<HH", runs), fonts)
