"""OpenDocument spreadsheets: .ods, and .fods, which is the same XML in one file."""

import re
from typing import IO, Any

from processor.readers import unreadable
from processor.readers.excel.blocks import NO_VALUE
from processor.readers.excel.cell_list import CellList, Value
from processor.readers.excel.number_formats import number_format
from processor.readers.excel.styles import Font, Style
from processor.readers.marks import PLAIN
from processor.readers.model import Request, Sheet
from processor.sources.archives import Archive

_TABLE, _OFFICE, _TEXT, _STYLE, _FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("table", "office", "text", "style", "xsl-fo-compatible")
)
_IS_ERROR = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_SPACING = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_MASKED = re.compile(r"0\d[\d ./-]*|[A-Za-z]+[-/]?\d{3,}|\d+([-/]\d+)+|\(\d+\)[\d -]+")
_PERCENT, _SECONDS, _MILLISECONDS = map(number_format, ("0%", "[h]:mm:ss", "[h]:mm:ss.0"))


class _Fonts:
    """Of the styles that have been read so far, by name."""

    def __init__(self) -> None:
        self.hidden_tables: set[str] = set()
        self._fonts: dict[str | None, Font] = {}

    def __getitem__(self, name: str | None) -> Font:
        return self._fonts.get(name) or Font()

    def add(self, style: Any) -> None:
        traits = {name: value for properties in style for name, value in properties.items()}
        name, font = style.get(f"{_STYLE}name"), self[style.get(f"{_STYLE}parent-style-name")]
        if traits.get(f"{_TABLE}display") == "false":
            self.hidden_tables.add(name)
        if weight := traits.get(f"{_FO}font-weight"):
            font = font._replace(is_bold=weight in ("bold", "600", "700", "800", "900"))
        if position := traits.get(f"{_STYLE}text-position"):
            font = font._replace(is_raised=bool(re.match("super|[1-9]", position)))
        if line := traits.get(f"{_STYLE}text-line-through-style"):
            font = font._replace(is_struck=line != "none")
        self._fonts[name] = font


def read(request: Request, archive: Archive) -> list[Sheet]:
    from lxml import etree

    names, fonts = archive.directory.namelist(), _Fonts()
    if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise unreadable.LOCKED_WORKBOOK.error(request.file)
    if "mimetype" in names and b"spreadsheet" not in archive.read("mimetype"):
        raise unreadable.DOCUMENT.error(request.file)
    if "styles.xml" in names:
        root = etree.fromstring(archive.read("styles.xml"), etree.XMLParser(resolve_entities=False))
        for style in root.iterfind(f"{_OFFICE}styles/{_STYLE}style"):
            fonts.add(style)
    with archive.open("content.xml") as stream:
        return _sheets(request, stream, fonts)


def read_flat(request: Request, stream: IO[bytes]) -> list[Sheet]:
    return _sheets(request, stream, _Fonts())


def _sheets(request: Request, stream: IO[bytes], fonts: _Fonts) -> list[Sheet]:
    from lxml import etree

    sheets, table = [], _Table(request, fonts)
    tags = (f"{_STYLE}style", f"{_TABLE}table-column", f"{_TABLE}table-row", f"{_TABLE}table")
    element: Any
    for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False, remove_comments=True):
        if element.tag == f"{_STYLE}style":
            fonts.add(element)
        elif (
            next(element.iterancestors(f"{_TABLE}table-cell", f"{_TABLE}shapes", f"{_TABLE}dde-link"), None) is not None
        ):
            continue  # the data of a chart or a link
        elif element.tag == f"{_TABLE}table-column":
            table.add_column(element)
        elif element.tag == f"{_TABLE}table-row":
            table.add_row(element)
            element.clear()
        else:
            name = element.get(f"{_TABLE}name", "")
            is_copy = (
                name.startswith("'") and element.find(f"{_TABLE}table-source") is not None
            )  # of another file's sheet
            sheets.append(table.cells.sheet(name, is_copy or element.get(f"{_TABLE}style-name") in fonts.hidden_tables))
            table = _Table(request, fonts)
    return sheets


class _Table:
    def __init__(self, request: Request, fonts: _Fonts) -> None:
        self.cells, self._fonts = CellList(request), fonts
        self._line, self._width = 1, 0
        self._column_fonts: list[tuple[range, Font]] = []  # of the columns that have one

    def add_column(self, column: Any) -> None:
        places = range(self._width, self._width + int(column.get(f"{_TABLE}number-columns-repeated", 1)))
        if (font := self._fonts[column.get(f"{_TABLE}default-cell-style-name")]) != Font():
            self._column_fonts.append((places, font))
        self._width = places.stop

    def add_row(self, row: Any) -> None:
        place, down = 0, int(row.get(f"{_TABLE}number-rows-repeated", 1))
        row_style = row.get(f"{_TABLE}default-cell-style-name")
        for cell in row:
            traits = dict(cell.items())
            across = int(traits.get(f"{_TABLE}number-columns-repeated", 1))
            spans = traits.get(f"{_TABLE}number-columns-spanned"), traits.get(f"{_TABLE}number-rows-spanned")
            if any(spans):
                self.cells.merge(self._line, place, int(spans[0] or 1), int(spans[1] or 1))
            font = self._font(traits.get(f"{_TABLE}style-name", row_style), place)
            shown = "\n".join(_paragraph(text, self._fonts, font) for text in cell.iterchildren(f"{_TEXT}p")).strip()
            self.cells.add(self._line, place, _value(traits, shown, len(cell) > 0, font), across, down)
            place += across
        self._line += down

    def _font(self, style: str | None, place: int) -> Font:
        if style or not self._column_fonts:
            return self._fonts[style]
        return next((font for places, font in self._column_fonts if place in places), Font())


def _paragraph(element: Any, fonts: _Fonts, font: Font) -> str:
    if element.tag in _SPACING:
        return _SPACING[element.tag] * min(int(element.get(f"{_TEXT}c", 1)), 32_767)
    text: str = element.text or ""
    for child in element:
        inner = fonts[child.get(f"{_TEXT}style-name")] if child.tag == f"{_TEXT}span" else font
        part = _paragraph(child, fonts, inner)
        text += (part if inner.code == font.code else inner.code + part + font.code) + (child.tail or "")
    return text


def _value(traits: dict[str, str], shown: str, has_text: bool, font: Font) -> Value:
    kind, style = traits.get(f"{_OFFICE}value-type"), Style(font=font)
    is_failed = f"{_TABLE}formula" in traits and (re.match(r"#[A-Z]|Err:", shown) or not kind and not has_text)
    if is_failed or traits.get(_IS_ERROR) == "error":
        return Value(shown or NO_VALUE, style, is_error=True)
    if kind in ("float", "currency"):
        stored = traits[f"{_OFFICE}value"]
        return Value(shown if shown != stored and _shows_more(shown, stored) else float(stored), style)
    if kind == "percentage":
        return Value(float(traits[f"{_OFFICE}value"]), Style(_PERCENT, font))
    if kind == "date":
        return Value(re.sub(r"T00:00:00(\.0+)?$|\.0+$", "", traits[f"{_OFFICE}date-value"]).replace("T", " "), style)
    if kind == "time" and (duration := _DURATION.fullmatch(traits.get(f"{_OFFICE}time-value", ""))):
        days = sum(
            float(part or 0) / per_day
            for part, per_day in zip(duration.groups()[1:], (1, 24, 1440, 86_400), strict=True)
        )
        has_fraction = re.search(r"\d[.,]\d+$", shown)
        return Value(-days if duration[1] else days, Style(_MILLISECONDS if has_fraction else _SECONDS, font))
    if kind == "boolean":
        return Value(traits[f"{_OFFICE}boolean-value"].upper(), style)
    return Value(shown if shown.strip(PLAIN) else traits.get(f"{_OFFICE}string-value", ""), style)


def _shows_more(shown: str, stored: str) -> bool:
    """Whether a format has added zeros or a mask to a number, and rounded nothing away."""
    if stored.isdigit() and re.fullmatch(f"{stored}0+", shown):
        return True
    if "." in stored:
        return bool(re.fullmatch(f"0+{re.escape(stored)}0*", shown))
    return bool(_MASKED.fullmatch(shown)) and stored.lstrip("0") in (
        re.sub(r"\D", "", shown).lstrip("0"),
        re.sub(r"\.0+$", "", shown).lstrip("0"),
    )
