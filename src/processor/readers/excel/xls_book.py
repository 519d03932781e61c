"""The records of an .xls workbook that its sheets share. Names in capitals are those of [MS-XLS]."""

import codecs
import struct
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from processor.core.structs import Struct
from processor.readers import unreadable
from processor.readers.excel.binary import font_of, with_runs
from processor.readers.excel.blocks import clean_texts
from processor.readers.excel.number_formats import numbered_format
from processor.readers.excel.styles import Font, Style, Styles, font_at
from processor.readers.model import Request

BOF, EOF = 0x809, 0x0A
_CONTINUE = b"\x3c\0"
_DATE_1904, _FILE_PASS, _FONT, _CODE_PAGE, _BOUND_SHEET, _XF, _SST, _FORMAT = (
    0x22,
    0x2F,
    0x31,
    0x42,
    0x85,
    0xE0,
    0xFC,
    0x41E,
)
_EXCEL_97, _WORKSHEET = 0x600, 0x10
_MAC_ROMAN = (10_000, 32_768)


class Worksheet(NamedTuple):
    name: str
    offset: int
    is_hidden: bool


class Text:
    """Reads the strings of a record, which may go on in the CONTINUE records after it."""

    def __init__(self, bodies: list[bytes], at: int = 0) -> None:
        self._later, self._body, self._at = bodies[:0:-1], bodies[0], at

    def has_more(self) -> bool:
        return self._at < len(self._body) or any(self._later)

    def take(self, size: int) -> bytes:
        data = self._body[self._at : self._at + size]
        self._at += size
        while len(data) < size:
            self._turn()
            self._at = size - len(data)
            data += self._body[: self._at]
        return data

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def string(self, count_size: int, encoding: str | None, fonts: list[Font]) -> str:
        """Excel 95 writes bytes in an `encoding`. Later versions write Unicode, with its fonts."""
        count = self.number(count_size)
        if encoding:
            return self.take(count).decode(encoding, "replace")
        if not count and not self.has_more():
            return ""
        flags = self.number(1)
        run_count = self.number(2) if flags & 8 else 0
        phonetic_size = self.number(4) if flags & 4 else 0
        text = self._characters(count, flags & 1)
        if run_count:
            text = with_runs(text, struct.iter_unpack("<HH", self.take(4 * run_count)), fonts)
        if phonetic_size:
            self.take(phonetic_size)
        return text

    def _characters(self, count: int, is_wide: int) -> str:
        if self._at + (count << is_wide) <= len(self._body):
            return self.take(count << is_wide).decode("utf-16-le" if is_wide else "latin-1", "replace")
        units = b""
        while True:  # each CONTINUE says anew whether its characters take one byte or two
            piece = self.take(min(count - len(units) // 2, (len(self._body) - self._at) >> is_wide) << is_wide)
            units += piece if is_wide else piece.decode("latin-1").encode("utf-16-le")
            if len(units) == 2 * count:
                return units.decode("utf-16-le", "replace")
            self._turn()
            is_wide = self.number(1) & 1

    def _turn(self) -> None:
        if not self._later:
            raise ValueError("one of its texts is cut short")
        self._body, self._at = self._later.pop(), 0


class Book(Struct, frozen=True, kw_only=True):
    worksheets: list[Worksheet]
    styles: Styles
    fonts: list[Font]
    strings: pl.Series
    encoding: str | None  # None for Unicode


def record_at(data: bytes, at: int) -> tuple[int, list[bytes], int]:
    """Its kind, its body and those of the CONTINUE records after it, and where the next starts."""
    kind, bodies = int.from_bytes(data[at : at + 2], "little"), list[bytes]()
    while not bodies or data[at : at + 2] == _CONTINUE:
        end = at + 4 + int.from_bytes(data[at + 2 : at + 4], "little")
        if end > len(data) or not any(data[at : at + 4]):
            raise ValueError("it is cut short")
        bodies.append(data[at + 4 : end])
        at = end
    return kind, bodies, at


def read_book(data: bytes, request: Request) -> Book:
    kind, (start, *_), _ = record_at(data, 0)
    if kind != BOF:
        raise unreadable.OLD_WORKBOOK.error(request.file) if kind & 0xFF == 9 else ValueError("its start is damaged")
    version, content = struct.unpack_from("<HH", start)
    records: dict[int, list[list[bytes]]] = {
        kind: [] for kind in (_DATE_1904, _FONT, _CODE_PAGE, _BOUND_SHEET, _XF, _SST, _FORMAT)
    }
    for kind, bodies in _first_records(data):
        if kind == _FILE_PASS:
            raise unreadable.LOCKED_WORKBOOK.error(request.file)
        if kind in records:
            records[kind].append(bodies)
    encoding = None if version >= _EXCEL_97 else request.parser.encoding or _encoding(records[_CODE_PAGE])
    fonts = [font_of(*struct.unpack_from("<2xH2xHH", bodies[0])) for bodies in records[_FONT]]
    fonts.insert(4, Font())  # no font has the number 4
    codes = {
        Text(bodies).number(2): Text(bodies, 2).string(1 if encoding else 2, encoding, [])
        for bodies in records[_FORMAT]
    }
    references = (struct.unpack_from("<HH", bodies[0]) for bodies in records[_XF])
    styles = [Style(numbered_format(number, codes), font_at(fonts, font)) for font, number in references]
    return Book(
        worksheets=[Worksheet("Sheet1", 0, False)]
        if content == _WORKSHEET
        else _worksheets(records[_BOUND_SHEET], encoding),
        styles=Styles(styles, any(bodies[0][0] for bodies in records[_DATE_1904]), request),
        fonts=fonts,
        strings=clean_texts([text for bodies in records[_SST] for text in _shared_strings(bodies, fonts)]),
        encoding=encoding,
    )


def _first_records(data: bytes) -> Iterator[tuple[int, list[bytes]]]:
    kind = at = 0
    while kind != EOF:
        kind, bodies, at = record_at(data, at)
        yield kind, bodies


def _encoding(records: list[list[bytes]]) -> str:
    page = Text(records[0]).number(2) if records else 1252
    if page in _MAC_ROMAN:
        return "mac_roman"
    return "cp1252" if page in (0, 367, 1200, 32_769) else codecs.lookup(f"cp{page}").name


def _worksheets(records: list[list[bytes]], encoding: str | None) -> list[Worksheet]:
    worksheets = []
    for bodies in records:
        offset, state, content = struct.unpack_from("<IBB", bodies[0])
        if content == 0:  # else a chart or macros
            worksheets.append(Worksheet(Text(bodies, 6).string(1, encoding, []).rstrip("\0"), offset, bool(state & 3)))
    return worksheets


def _shared_strings(bodies: list[bytes], fonts: list[Font]) -> Iterator[str]:
    text = Text(bodies, 4)
    for _ in range(text.number(4)):
        if not text.has_more():  # some programs state too many
            return
        yield text.string(2, None, fonts)
