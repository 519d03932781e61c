"""Excel's "XML Spreadsheet 2003", which is often named .xls."""

import re
from datetime import datetime, timedelta
from typing import IO, Any

from processor.readers.excel.blocks import NO_VALUE
from processor.readers.excel.cell_list import CellList, Value
from processor.readers.excel.number_formats import number_format
from processor.readers.excel.styles import Font, Style
from processor.readers.marks import RAISED, STRUCK
from processor.readers.model import Request, Sheet

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"
_NAMED_FORMATS = dict.fromkeys(["General Date", "Long Date", "Medium Date", "Short Date"], "yyyy") | {"Percent": "0%"}
_NAMED_FORMATS |= dict.fromkeys(["Long Time", "Medium Time", "Short Time"], "h:mm")
_NAMED_FORMATS |= dict.fromkeys(["General Number", "Currency", "Euro Currency", "Fixed", "Standard", "Scientific"], "")
_NAMED_FORMATS |= dict.fromkeys(["Yes/No", "True/False", "On/Off"], "")
_CODES = {"Sup": RAISED, "S": STRUCK}
_TIME = number_format("h:mm")


def read(request: Request, stream: IO[bytes]) -> list[Sheet]:
    from lxml import etree

    root: Any = etree.fromstring(stream.read().lstrip(), etree.XMLParser(resolve_entities=False, remove_comments=True))
    styles: dict[str | None, Style] = {}
    for element in root.iterfind(f"{_SS}Styles/{_SS}Style"):
        styles[_trait(element, "ID")] = _style(element, styles.get(_trait(element, "Parent"), Style()))
    from_1904 = root.find("{*}ExcelWorkbook/{*}Date1904") is not None
    sheets = []
    for worksheet in root.iter(f"{_SS}Worksheet"):
        is_hidden = "Hidden" in worksheet.findtext("{*}WorksheetOptions/{*}Visible", "")
        cells = _cells(worksheet, styles, from_1904, request)
        sheets.append(cells.sheet(_trait(worksheet, "Name") or "", is_hidden, from_1904))
    return sheets


def _trait(element: Any, name: str) -> str | None:
    value: str | None = element.get(_SS + name)
    return value


def _style(element: Any, parent: Style) -> Style:
    style = parent
    if (found := element.find(f"{_SS}NumberFormat")) is not None:
        code = _trait(found, "Format") or ""
        style = style._replace(number_format=number_format(_NAMED_FORMATS.get(code, code)))
    if (found := element.find(f"{_SS}Font")) is not None:
        font = Font(
            is_bold=_trait(found, "Bold") == "1",
            is_raised=_trait(found, "VerticalAlign") == "Superscript",
            is_struck=_trait(found, "StrikeThrough") == "1",
        )
        style = style._replace(font=font)
    return style


def _cells(worksheet: Any, styles: dict[str | None, Style], from_1904: bool, request: Request) -> CellList:
    cells, line, column_styles = CellList(request), 0, _column_styles(worksheet)
    for row in worksheet.iter(f"{_SS}Row"):
        line, place = int(_trait(row, "Index") or line + 1), 0
        for cell in row.iterchildren(f"{_SS}Cell"):
            place = int(_trait(cell, "Index") or place + 1) - 1
            across = int(_trait(cell, "MergeAcross") or 0) + 1
            cells.merge(line, place, across, int(_trait(cell, "MergeDown") or 0) + 1)
            name = _trait(cell, "StyleID") or _trait(row, "StyleID") or column_styles.get(place)
            cells.add(line, place, _value(cell, styles.get(name) or Style(), from_1904))
            place += across
        line += int(_trait(row, "Span") or 0)
    return cells


def _column_styles(worksheet: Any) -> dict[int, str | None]:
    names: dict[int, str | None] = {}
    end = 0
    for column in worksheet.iter(f"{_SS}Column"):
        start = int(_trait(column, "Index") or end + 1) - 1
        end = start + 1 + min(int(_trait(column, "Span") or 0), 16_384)
        names |= dict.fromkeys(range(start, end), _trait(column, "StyleID"))
    return names


def _value(cell: Any, style: Style, from_1904: bool) -> Value:
    data = next(cell.iterchildren(f"{_SS}Data"), None)
    kind, text = (None, "") if data is None else (_trait(data, "Type"), _coded(data, style.font.code).strip())
    if kind == "Error" or _trait(cell, "Formula") and not text and kind != "String":
        return Value(text or NO_VALUE, style, is_error=True)
    if kind == "Number" and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        # Excel writes no leading zeros and no 16th digit: another program has written an id as it is.
        return Value(text if re.fullmatch(r"0\d+|\d{15,}[1-9]0*", text) else float(text), style)
    if kind == "DateTime" and text:
        return _moment(text, style, from_1904)
    return Value({"1": "TRUE", "0": "FALSE"}.get(text, text) if kind == "Boolean" else text, style)


def _coded(element: Any, code: str) -> str:
    text: str = element.text or ""
    for child in element:
        inner = _CODES.get(str(child.tag).rpartition("}")[2], code)
        part = _coded(child, inner)
        text += (part if inner == code else inner + part + code) + (child.tail or "")
    return text


def _moment(text: str, style: Style, from_1904: bool) -> Value:
    """A time or a duration is written as a moment shortly after the calendar's start."""
    is_time = any(section.kind in ("time", "duration") for section in style.number_format)
    if is_time or text.startswith("1899-12-31T") and "T00:00:00" not in text:
        moment = datetime.fromisoformat(text).replace(tzinfo=None)
        # Excel counts a 29 February 1900, which never was.
        start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if moment < datetime(1900, 3, 1) else 30)
        return Value((moment - start) / timedelta(days=1), style if is_time else style._replace(number_format=_TIME))
    return Value(re.sub(r"T00:00:00(\.0+)?$|\.0+$", "", text).replace("T", " "), style)
