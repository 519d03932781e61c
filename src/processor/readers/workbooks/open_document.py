"""Workbooks that are plain XML: OpenDocument's .ods, and the "XML Spreadsheet 2003" often named .xls."""

import re
import zipfile
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import polars as pl

from processor.core import limits
from processor.readers.grids import sheet_of_rows
from processor.readers.headers import too_wide
from processor.readers.model import Request, Row, Sheet, Span
from processor.readers.workbooks.shown import NO_VALUE, error_cells, shown, style_of

_TABLE, _OFFICE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "text")
)
_IS_ERROR = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"


@dataclass
class _Grid:
    request: Request
    rows: list[Row] = field(default_factory=list)
    merged: list[Span] = field(default_factory=list)
    errors: list[tuple[int, int, str]] = field(default_factory=list)
    line: int = 0
    size: int = 0

    def add(self, cells: dict[int, str], times: int = 1) -> None:
        """A sheet ends in a million blank rows and columns, which are written once with a count."""
        if cells:
            self.size += times * (max(cells) + 1)
            if max(cells) >= limits.COLUMNS or self.size > limits.GRID_CELLS or times > 1 << 20:
                raise too_wide(self.request)
            row = [cells.get(place, "") for place in range(max(cells) + 1)]
            self.rows += [Row(self.line + offset + 1, row) for offset in range(times)]
        self.line += times

    def span(self, place: int, across: int, down: int) -> None:
        if across > 1:
            self.merged.append(Span(self.line + 1, place, self.line + down, place + across - 1))

    def sheet(self, name: str) -> Sheet:
        sheet = sheet_of_rows(self.rows, self.request, self.rows[-1].line if self.rows else 0)
        if self.errors:
            lines, places, texts = map(pl.Series, zip(*self.errors, strict=True))
            sheet.bad_cells = error_cells(lines, places, texts, name)
        return replace(sheet, name=name, merged=self.merged, stored_values=True)

    def number(self, stored: str, shift: int = 0) -> str:
        if stored.isdigit() and not shift:
            return stored
        exact, short = Decimal(stored), Decimal(f"{float(stored):.15g}")
        number = short if len(short.normalize().as_tuple().digits) <= 12 else Decimal(repr(float(exact)))
        return format(number.scaleb(shift).normalize(), "f").replace(".", self.request.parser.decimal or ".")


def read(request: Request, archive: zipfile.ZipFile) -> list[Sheet]:
    from lxml import etree

    sheets, grid = [], _Grid(request)
    with archive.open("content.xml") as stream:
        for _, element in etree.iterparse(stream, tag=(f"{_TABLE}table-row", f"{_TABLE}table"), resolve_entities=False):
            if element.tag == f"{_TABLE}table":
                sheets.append(grid.sheet(element.get(f"{_TABLE}name", "")))
                grid = _Grid(request)
                continue
            cells: dict[int, str] = {}
            place = 0
            for cell in element:
                times = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                grid.span(place, int(cell.get(f"{_TABLE}number-columns-spanned", 1)), 1)
                if text := _ods_text(cell, grid, place):
                    cells |= dict.fromkeys(range(place, min(place + times, limits.COLUMNS + 1)), text)
                place += times
            grid.add(cells, int(element.get(f"{_TABLE}number-rows-repeated", 1)))
            element.clear()
    return sheets


def _ods_text(cell: Any, grid: _Grid, place: int) -> str:
    kind = cell.get(f"{_OFFICE}value-type")
    text = "\n".join(_paragraph(own) for own in cell.iterchildren(f"{_TEXT}p")).strip()
    has_formula = cell.get(f"{_TABLE}formula")
    if cell.get(_IS_ERROR) == "error" or has_formula and (re.match(r"#[A-Z]|Err:", text) or not kind and not len(cell)):
        grid.errors.append((grid.line + 1, place, text or NO_VALUE))
        return text or NO_VALUE
    if kind in ("float", "currency"):
        return text if re.fullmatch(r"0\d+|\d+(-\d+)+", text) else grid.number(cell.get(f"{_OFFICE}value"))
    if kind == "percentage":
        return grid.number(cell.get(f"{_OFFICE}value"), 2) + "%"
    if kind == "date":
        return _moment(cell.get(f"{_OFFICE}date-value"))
    if kind == "boolean":
        return str(cell.get(f"{_OFFICE}boolean-value")).upper()
    return text or str(cell.get(f"{_OFFICE}string-value", ""))


def _paragraph(element: Any) -> str:
    spacing = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
    if element.tag in spacing:
        return spacing[element.tag] * min(int(element.get(f"{_TEXT}c", 1)), 32_767)
    return (element.text or "") + "".join(_paragraph(child) + (child.tail or "") for child in element)


def _moment(stored: str) -> str:
    return re.sub(r"T00:00:00(\.0+)?$|\.0+$", "", stored).replace("T", " ")


def read_2003(request: Request) -> list[Sheet]:
    from lxml import etree

    root: Any = etree.fromstring(request.file.read().lstrip(), etree.XMLParser(resolve_entities=False))
    styles = {own.getparent().get(f"{_SS}ID"): own.get(f"{_SS}Format", "") for own in root.iter(f"{_SS}NumberFormat")}
    masks = {name: style_of(code) for name, code in styles.items() if "0" in code}
    sheets = []
    for worksheet in root.iter(f"{_SS}Worksheet"):
        grid = _Grid(request)
        for row in worksheet.iter(f"{_SS}Row"):
            grid.line = int(row.get(f"{_SS}Index", grid.line + 1)) - 1
            cells, place = {}, 0
            for cell in row.iterchildren(f"{_SS}Cell"):
                place, across = int(cell.get(f"{_SS}Index", place + 1)) - 1, int(cell.get(f"{_SS}MergeAcross", 0)) + 1
                grid.span(place, across, 1)
                data = cell.find(f"{_SS}Data")
                kind, text = ("", "") if data is None else (data.get(f"{_SS}Type"), "".join(data.itertext()).strip())
                if kind == "Error" or data is None and cell.get(f"{_SS}Formula"):
                    grid.errors.append((grid.line + 1, place, text := text or NO_VALUE))
                elif kind == "Number" and text:
                    mask = masks.get(cell.get(f"{_SS}StyleID"))
                    text = shown(pl.Series([float(text)]), mask, False, request)[0] if mask else grid.number(text)
                if text:
                    cells[place] = _moment(text) if kind == "DateTime" else text
                place += across
            grid.add(cells)
        sheets.append(grid.sheet(worksheet.get(f"{_SS}Name", "")))
    return sheets
