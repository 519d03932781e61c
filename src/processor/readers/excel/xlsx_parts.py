"""The small parts of an .xlsx workbook: its sheets' names, number formats and shared strings."""

import html
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple
from xml.etree import ElementTree

import polars as pl

from processor.core import limits
from processor.core.structs import Struct
from processor.core.texts import decoded
from processor.readers.excel.number_formats import numbered_format
from processor.readers.excel.package import Package, worksheet_part
from processor.readers.excel.styles import Font, Style, Styles, font_at
from processor.readers.marks import PLAIN, RAISED, STRUCK
from processor.readers.model import Request
from processor.sources.archives import Archive

_BLOCK_BYTES = 8 * limits.MB
_START_BYTES = 1 << 20  # in which the root element is sought
_TRUE = ("1", "true")
# A run's font, and what it is replaced by. The first that fits applies.
_RUN_FONTS = {
    r"""<rPr>(?:<[^/][^>]*>|</[^r][^>]*>|\s)*?<strike(?:\s+val=["'](?:1|true)["'])?\s*/?>(?s:.*?)</rPr>""": STRUCK,
    r"""<rPr>(?:<[^/][^>]*>|</[^r][^>]*>|\s)*?<vertAlign\s+val=["']superscript(?s:.*?)</rPr>""": RAISED,
    r"<rPr\s*/>|<rPr>(?s:.*?)</rPr>": PLAIN,
}


class Worksheet(NamedTuple):
    name: str
    part: str
    is_hidden: bool


class Book(Struct, frozen=True, kw_only=True):
    worksheets: list[Worksheet]
    styles: Styles
    strings: pl.Series
    is_uncomputed: bool  # its writer asks for every formula to be computed when it is opened


def read_book(request: Request, package: Package, main: str) -> Book:
    root = ElementTree.fromstring(package.archive.read(main))
    if not root.tag.endswith("workbook"):
        raise ValueError("it is an Office document, but no workbook")
    from_1904 = any(settings.get("date1904") in _TRUE for settings in root.iterfind("{*}workbookPr"))
    return Book(
        worksheets=list(_worksheets(root, package, main)),
        styles=Styles(_styles(package, main), from_1904, request),
        strings=_shared_strings(package, main),
        is_uncomputed=any(settings.get("fullCalcOnLoad") in _TRUE for settings in root.iterfind("{*}calcPr")),
    )


def _worksheets(root: ElementTree.Element, package: Package, main: str) -> Iterator[Worksheet]:
    links = package.links(main)
    for sheet in root.iterfind("{*}sheets/{*}sheet"):
        name, is_hidden = sheet.get("name", ""), sheet.get("state") in ("hidden", "veryHidden")
        link_id = next((value for key, value in sheet.items() if key.endswith("}id")), "")
        if link_id and (part := worksheet_part(links.get(link_id), name, is_hidden)):
            yield Worksheet(name, part, is_hidden)


def _styles(package: Package, main: str) -> list[Style]:
    if not (part := package.linked(main, "styles", "xl/styles.xml")):
        return []
    root = ElementTree.fromstring(package.archive.read(part))
    codes = {int(code.get("numFmtId", 0)): code.get("formatCode", "") for code in root.iterfind("{*}numFmts/{*}numFmt")}
    fonts = [_font(font) for font in root.iterfind("{*}fonts/{*}font")]
    return [
        Style(numbered_format(int(style.get("numFmtId", 0)), codes), font_at(fonts, int(style.get("fontId", 0))))
        for style in root.iterfind("{*}cellXfs/{*}xf")
    ]


def _font(element: ElementTree.Element) -> Font:
    traits = {trait.tag.rpartition("}")[2]: trait.get("val", "true") for trait in element}
    return Font(
        is_bold=traits.get("b") in _TRUE,
        is_raised=traits.get("vertAlign") == "superscript",
        is_struck=traits.get("strike") in _TRUE,
    )


def _shared_strings(package: Package, main: str) -> pl.Series:
    strings = [pl.Series(dtype=pl.String)]
    part = package.linked(main, "sharedStrings", "xl/sharedStrings.xml")
    for block in xml_blocks(package.archive, part, b"</si>") if part else ():
        items = re.sub(rb"<si(?:\s[^>]*)?/>", b"<si></si>", block)
        items = re.sub(rb"<si\s[^>]*>", b"<si>", items).replace(b"</sst>", b"").rstrip()
        strings.append(rich_text("<si>" + pl.Series([items.decode()]).str.split("<si>").explode()[1:]))
    return pl.concat(strings).rechunk()


def xml_blocks(archive: Archive, part: str, boundary: bytes, size: int = _BLOCK_BYTES) -> Iterator[bytes]:
    """UTF-8 XML without its namespace prefix, cut after each block's last `boundary`."""
    pieces, start = archive.pieces(part), b""
    while len(start) < _START_BYTES and (piece := next(pieces, b"")):
        start += piece
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        start = decoded(b"".join([start, *pieces]))[0].encode()
    root = re.search(rb"<(\w+:)?(?:worksheet|sst)\b", start)
    prefix = root[1] if root else None
    for block in _joined(chain([start], pieces), boundary.replace(b"</", b"</" + (prefix or b"")), size):
        if prefix:
            block = block.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</")
        if b"!" in block and b"<!" in block:
            block = re.sub(rb"(?s)<!--.*?-->|<!\[CDATA\[(.*?)\]\]>", _escaped, block)
        yield block


def _joined(pieces: Iterator[bytes], marker: bytes, size: int) -> Iterator[bytes]:
    """In blocks of `size` or a little more, each of which but the last ends in the marker."""
    held: list[bytes] = []
    count = 0
    for piece in pieces:
        if count >= size and (end := piece.rfind(marker) + len(marker)) >= len(marker):
            yield b"".join([*held, piece[:end]])
            held, count, piece = [], 0, piece[end:]
        held.append(piece)
        count += len(piece)
        if count > size + limits.LINE_BYTES * 4:
            raise ValueError(f"one of its rows passes the limit of {limits.LINE_BYTES * 4 // limits.MB} MB")
    if count:
        yield b"".join(held)


def _escaped(section: re.Match[bytes]) -> bytes:
    return (section[1] or b"").replace(b"&", b"&amp;").replace(b"<", b"&lt;")


def rich_text(elements: pl.Series) -> pl.Series:
    """The text of <si> and <is> elements: their runs, with their fonts' codes and without phonetic readings."""
    if elements.str.contains(r"^<(?:si|is)><t(?: [^>/]*)?>[^<]*</t></(?:si|is)>$").all():
        return unescaped(elements.str.splitn(">", 3).struct.field("field_2").str.head(-len("</t></si>")))
    runs = elements.str.replace_all(r"(?s)<rPh\b.*?</rPh>", "")
    for font, code in _RUN_FONTS.items():
        runs = runs.str.replace_all(font, f"<t>{code}</t>")
    texts = runs.str.extract_all(r"<t(?:\s[^>]*[^/>])?>[^<]*").list.join("")
    return unescaped(texts.str.replace_all(r"<[^>]*>", ""))


def unescaped(texts: pl.Series) -> pl.Series:
    def plain(text: str) -> str:
        text = re.sub(r"&#(x?)(\w+);|&\w+;", _character, text)
        text = re.sub(r"_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_", lambda code: chr(int(code[1], 16)), text)
        return text.replace("\r\n", "\n").replace("\0", "")

    if escaped := texts.filter(texts.str.contains_any(["&", "_x", "\r"])).unique().to_list():
        texts = texts.replace(escaped, [plain(text) for text in escaped])
    return texts.str.strip_chars().replace("", None)


def _character(reference: re.Match[str]) -> str:
    is_hexadecimal, number = reference.groups()
    return chr(int(number, 16 if is_hexadecimal else 10)) if number else html.unescape(reference[0])
