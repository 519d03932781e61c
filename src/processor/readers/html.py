"""Tables in HTML. Each is a sheet, and its rows are numbered as a spreadsheet would show them."""

import re
from dataclasses import replace
from typing import Any

from processor.core import limits, problems
from processor.core.tables import LINE
from processor.readers.blocks import whole_text
from processor.readers.grids import sheet_of_rows
from processor.readers.headers import find_header, too_wide
from processor.readers.model import Format, Request, Row, Sheet, Span

_BREAKS = ("br", "p", "div", "li", "h1", "h2", "h3", "h4", "h5", "h6")


def _recognises(start: bytes, request: Request) -> bool:
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    is_markup = text.startswith(b"<") and re.search(rb"<(!doctype html|html|table|head|body|meta|style|div|h1)\b", text)
    return bool(is_markup) or request.file.plain_name.suffix.lower() in (".html", ".htm")


def read(request: Request) -> list[Sheet]:
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root: Any = etree.fromstring(whole_text(request) or b"<html/>", parser)
    # libxml2 gives up on very deep nesting, and would hand back the rows so far as if they were all.
    if fatal := [error.message for error in parser.error_log if error.level_name == "FATAL"]:
        raise ValueError(fatal[0])
    if root is None:
        return []
    etree.strip_elements(root, "script", "style", with_tail=False)
    for element in root.iter(*_BREAKS):
        element.tail = "\n" + (element.tail or "")
    tables = list(root.iter("table"))
    titles = _titles(root, tables)
    sheets = []
    for number, table in reversed(list(enumerate(tables, 1))):  # inner tables first, then emptied
        caption = " ".join(table.xpath("string(caption)").split())
        sheet = _sheet(table, request)
        sheets.append(
            replace(
                sheet, name=caption or table.get("id") or f"table {number}", title=f"{titles[table]}\n{caption}".strip()
            )
        )
        table.clear(keep_tail=True)
    return sheets[::-1]


def _titles(root: Any, tables: list[Any]) -> dict[Any, str]:
    """For each table, the text above it that is in no table, nearest first."""
    above: list[str] = []
    titles = {}
    for item in root.xpath("//table | //text()[not(ancestor::table)]") if len(tables) > 1 else ():
        if isinstance(item, str):
            above.append(item)
        else:
            above.append("\f")
            titles[item] = above[-200:]
    if len(tables) == 1:
        titles[tables[0]] = tables[0].xpath("preceding::text()")
    return {
        table: "\n".join(
            " ".join(line.split())
            for part in reversed("".join(texts).split("\f"))
            for line in part.split("\n")
            if line.strip()
        )
        for table, texts in titles.items()
    }


def _sheet(table: Any, request: Request) -> Sheet:
    rows: list[Row] = []
    merged: list[Span] = []
    hanging: dict[int, tuple[int, str]] = {}  # column: the last line that a rowspan reaches, and its text
    elements = [
        *table.xpath("thead/tr"),
        *table.xpath("tr | *[not(self::thead or self::tfoot)]/tr"),
        *table.xpath("tfoot/tr"),
    ]
    for line, element in enumerate(elements, 1):
        cells: list[str] = []
        for cell in (*element.iterchildren("td", "th"), None):
            while hanging and hanging.get(len(cells), (0,))[0] >= line:
                cells.append(hanging[len(cells)][1])
            if cell is None:
                break
            text = " ".join(("".join(cell.itertext()) if len(cell) else cell.text or "").split())
            cells.append(text)
            if cell.attrib and ("colspan" in cell.attrib or "rowspan" in cell.attrib):
                across, down, left = _span(cell.get("colspan")), _span(cell.get("rowspan")), len(cells) - 1
                merged.append(Span(line, left, line, left + across - 1))
                cells += [""] * (across - 1)
                if down > 1:
                    hanging |= {place: (line + down - 1, cells[place]) for place in range(left, len(cells))}
                if len(cells) > limits.COLUMNS or len(cells) * len(elements) > limits.GRID_CELLS:
                    raise too_wide(request)
        rows.append(Row(line, cells))
    sheet = replace(sheet_of_rows(rows, request), merged=merged)

    # A row that lost a cell has its later values under the wrong headings.
    header = find_header([row for row in rows[: request.head_rows] if any(row.cells)], request, merged)
    ragged = [row for row in rows[header.last_line :] if len(row.cells) != len(header.names) and any(row.cells)]
    if ragged and header.names:
        sheet.cells = sheet.cells.filter(~sheet.cells[LINE].is_in([row.line for row in ragged]))
        sheet.head = [row for row in rows[: request.head_rows] if any(row.cells)]
        sheet.bad_records = problems.gathered(
            problems.problems(
                "wrong number of cells",
                "Mend the row. If it is no record, `skip` it.",
                line=row.line,
                raw=" ".join(filter(None, row.cells)),
                detail=f"{len(row.cells)}, where the header has {len(header.names)}",
            )
            for row in ragged
        )
    return sheet


def _span(text: str | None) -> int:
    digits = re.match(r"\s*(\d{1,5})", text or "")
    return max(1, int(digits[1])) if digits else 1


FORMAT = Format(read, _recognises)
