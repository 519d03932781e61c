"""The merged cells of .xls and .xlsb sheets, and the numbers that a mask or a percent sign changes.

This is a second, slower pass, so it is made only where a workbook has such a format or a stacked header.
"""

import io
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field

from processor.readers.model import Span
from processor.readers.workbooks.shown import format_code, style_of
from processor.readers.workbooks.xlsx_parts import related

# Record types of [MS-XLSB].
_ROW, _NUMBERS, _FORMAT, _XF, _SHEET, _MERGED, _CELL_XFS = 0, (2, 5, 9), 44, 47, 156, 176, 617


@dataclass
class Look:
    merged: list[Span] = field(default_factory=list)
    styles: dict[int, dict[str, list[int]]] = field(default_factory=dict)  # column: style: rows, from 0

    def add(self, row: int, place: int, style: str) -> None:
        self.styles.setdefault(place, {}).setdefault(style, []).append(row)


def _unapplied(codes: dict[int, str]) -> dict[int, str]:
    return {index: style for index, code in codes.items() if (style := style_of(code)) not in ("", "date", "time")}


def xls_styles(data: bytes, with_merged: bool) -> list[Look]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
    custom = {number: own.format_str for number, own in book.format_map.items()}
    styles = _unapplied({xf.xf_index: format_code(xf.format_key, custom) for xf in book.xf_list if not xf.is_style})
    looks = []
    for sheet in book.sheets() if styles or with_merged else ():
        looks.append(
            look := Look([Span(top + 1, left, bottom, right - 1) for top, bottom, left, right in sheet.merged_cells])
        )
        for row in range(sheet.nrows if styles else 0):
            for place, kind in enumerate(sheet.row_types(row)):
                if kind == xlrd.XL_CELL_NUMBER and (style := styles.get(sheet.cell_xf_index(row, place))):
                    look.add(row, place, style)
    return looks


def xlsb_styles(archive: zipfile.ZipFile, with_merged: bool) -> list[Look]:
    links = related(archive, "xl/workbook.bin")
    custom: dict[int, str] = {}
    numbers: list[int] = []
    for kind, body in _records(archive.read(part) if (part := dict(links.values()).get("styles")) else b""):
        if kind == _FORMAT:
            custom[struct.unpack_from("<H", body)[0]] = _string(body, 2)
        elif kind == _CELL_XFS:
            numbers = []
        elif kind == _XF:
            numbers.append(struct.unpack_from("<H", body, 2)[0])
    styles = _unapplied({index: format_code(number, custom) for index, number in enumerate(numbers)})
    sheets = [links[_string(body, 8)][1] for kind, body in _records(archive.read("xl/workbook.bin")) if kind == _SHEET]
    looks = []
    for sheet in sheets if styles or with_merged else ():
        looks.append(look := Look())
        row = 0
        for kind, body in _records(archive.read(sheet)):
            if kind == _ROW:
                row = struct.unpack_from("<I", body)[0]
            elif kind in _NUMBERS:
                place, index = struct.unpack_from("<II", body)
                if style := styles.get(index & 0xFFFFFF):
                    look.add(row, place, style)
            elif kind == _MERGED:
                top, bottom, left, right = struct.unpack_from("<4I", body)
                look.merged.append(Span(top + 1, left, bottom + 1, right))
    return looks


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """A record is its type and its size, each in groups of seven bits, and then its body."""
    at = 0
    while at < len(data):
        numbers = []
        for _ in range(2):
            number = shift = 0
            while data[at] & 0x80:
                number, shift, at = number | (data[at] & 0x7F) << shift, shift + 7, at + 1
            numbers.append(number | data[at] << shift)
            at += 1
        yield numbers[0], data[at : at + numbers[1]]
        at += numbers[1]


def _string(body: bytes, at: int) -> str:
    return body[at + 4 : at + 4 + 2 * struct.unpack_from("<I", body, at)[0]].decode("utf-16-le")
