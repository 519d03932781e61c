"""The small parts of an .xlsx workbook: its sheets' names, number formats and shared strings."""

import html
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

import polars as pl

from processor.core import limits
from processor.core.texts import decoded
from processor.readers.workbooks.shown import format_code, style_of
from processor.sources.files import open_member

_BLOCK_BYTES = 8 * limits.MB


@dataclass(frozen=True)
class Book:
    sheets: dict[str, str]  # name: its part
    hidden: frozenset[str]
    styles: dict[int, str]  # those that change a number's meaning
    strings: pl.Series
    from_1904: bool


def related(archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """A part's relationships, as id: (kind, part)."""
    folder, name = posixpath.split(part)
    by_lower = {own.lower().replace("\\", "/"): own for own in archive.namelist()}
    found = {}
    for link in ElementTree.fromstring(archive.read(by_lower[posixpath.join(folder, "_rels", f"{name}.rels").lower()])):
        target = posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/").lower()
        if target in by_lower:
            found[link.get("Id", "")] = (link.get("Type", "").rsplit("/", 1)[-1], by_lower[target])
    return found


def read_book(archive: zipfile.ZipFile) -> Book:
    main = dict(related(archive, "").values())["officeDocument"]
    links = related(archive, main)
    parts = dict(links.values())
    root = ElementTree.fromstring(archive.read(main))
    sheets, hidden = {}, set()
    for sheet in root.iterfind("{*}sheets/{*}sheet"):
        kind, part = links[next(value for key, value in sheet.items() if key.endswith("}id"))]
        if kind == "worksheet":
            sheets[sheet.get("name", "")] = part
            if sheet.get("state", "visible") != "visible":
                hidden.add(sheet.get("name", ""))
    if not root.tag.endswith("workbook"):
        raise ValueError("it is an Office document, but no workbook")
    styles: dict[int, str] = {}
    if "styles" in parts:
        sheet = ElementTree.fromstring(archive.read(parts["styles"]))
        custom = {
            int(own.get("numFmtId", 0)): own.get("formatCode", "") for own in sheet.iterfind("{*}numFmts/{*}numFmt")
        }
        codes = [format_code(int(own.get("numFmtId", 0)), custom) for own in sheet.iterfind("{*}cellXfs/{*}xf")]
        styles = {index: style_of(code) for index, code in enumerate(codes) if style_of(code)}
    strings = [pl.Series(dtype=pl.String)]
    for block in xml_blocks(archive, parts["sharedStrings"], b"</si>") if "sharedStrings" in parts else ():
        items = re.sub(rb"<si\s[^>/]*>", b"<si>", block).replace(b"</sst>", b"").rstrip()
        items = re.sub(rb"<si\s*/>", b"<si></si>", items)
        strings.append(rich_text("<si>" + pl.Series([items.decode()]).str.split("<si>").explode()[1:]))
    from_1904 = any(own.get("date1904") in ("1", "true") for own in root.iterfind("{*}workbookPr"))
    return Book(sheets, frozenset(hidden), styles, pl.concat(strings).rechunk(), from_1904)


def xml_blocks(archive: zipfile.ZipFile, part: str, boundary: bytes, size: int = _BLOCK_BYTES) -> Iterator[bytes]:
    """UTF-8 XML without its namespace prefix, cut after each block's last `boundary`."""
    with open_member(archive, part) as stream:
        data = stream.read(size)
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            data = decoded(data + stream.read())[0].encode()
        root = re.search(rb"<(\w+:)?(?:worksheet|sst)\b", data)
        prefix = root[1] if root else None
        marker, rest = boundary.replace(b"</", b"</" + (prefix or b"")), b""
        while data:
            more = stream.read(size)
            end = data.rfind(marker) + len(marker) if more else len(data)
            if more and end < len(marker):
                rest, data = rest + data, more
                if len(rest) > limits.LINE_BYTES * 4:
                    raise ValueError(f"one of its rows passes the limit of {limits.LINE_BYTES * 4 // limits.MB} MB")
                continue
            block, rest, data = b"".join([rest, memoryview(data)[:end]]), data[end:], more
            if prefix:
                block = block.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</")
            if b"!" in block and b"<!" in block:
                block = re.sub(rb"(?s)<!--.*?-->|<!\[CDATA\[(.*?)\]\]>", _escaped, block)
            yield block


def _escaped(section: re.Match[bytes]) -> bytes:
    return (section[1] or b"").replace(b"&", b"&amp;").replace(b"<", b"&lt;")


def rich_text(elements: pl.Series) -> pl.Series:
    """The text of <si> and <is> elements: their runs, without phonetic readings."""
    if elements.str.contains(r"^<(?:si|is)><t(?: [^>/]*)?>[^<]*</t></(?:si|is)>$").all():
        return unescaped(elements.str.splitn(">", 3).struct.field("field_2").str.head(-len("</t></si>")))
    runs = elements.str.replace_all(r"(?s)<rPh\b.*?</rPh>", "").str.extract_all(r"<t(?:\s[^>]*[^/>])?>[^<]*")
    return unescaped(runs.list.join("").str.replace_all(r"<[^>]*>", ""))


def unescaped(texts: pl.Series) -> pl.Series:
    def plain(text: str) -> str:
        text = re.sub(
            r"&#(x?)(\w+);|&\w+;", lambda m: chr(int(m[2], 16 if m[1] else 10)) if m[2] else html.unescape(m[0]), text
        )
        text = re.sub(r"_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_", lambda code: chr(int(code[1], 16)), text)
        return text.replace("\r\n", "\n")

    if escaped := texts.filter(texts.str.contains_any(["&", "_x", "\r"])).unique().to_list():
        texts = texts.replace(escaped, [plain(text) for text in escaped])
    return texts.str.strip_chars().replace("", None)
