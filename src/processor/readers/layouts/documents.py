"""The rows of a layout document: text, CSV, a workbook, Word, PDF or a setup file."""

import hashlib
import io
import threading

from processor.config.parser_settings import Parser
from processor.core.errors import Where
from processor.core.texts import split_lines
from processor.readers import excel, html, pdf
from processor.readers.blocks import whole_text, with_line_feeds
from processor.readers.csv_records import first_rows
from processor.readers.failures import explained
from processor.readers.grids import rows_of
from processor.readers.layouts.listings import find_listings
from processor.readers.layouts.model import Listing
from processor.readers.layouts.setups import ddi, setup_listings
from processor.readers.model import Request, Row, Sheet
from processor.sources.files import SourceFile, checked_zip

_lock = threading.Lock()
_latest: dict[bytes, list[Listing]] = {}


def read_listings(file: SourceFile, request: Request) -> list[Listing]:
    """One document often describes many files, so the latest is remembered, by its content."""
    with _lock:
        with explained(file, "a layout"):
            content = hashlib.sha256(file.read()).digest()
        if content not in _latest:
            _latest.clear()
            _latest[content] = _read(file, request)
        return _latest[content]


def _read(file: SourceFile, request: Request) -> list[Listing]:
    plain = Request(file, Parser(Where(file.name)), cache=request.cache, workers=request.workers)
    with explained(file, "a layout"):
        start = file.read(2048)
        if ddi.recognises(start):
            return ddi.listings(file)
        if file.suffix == ".docx":
            return plain.cache.remembered(file, "layout", lambda: find_listings(_word_rows(file)))
        if pdf.FORMAT.recognises(start, plain):
            return plain.cache.remembered(file, "layout", lambda: find_listings(pdf.document_rows(plain)))
        if kind := next((kind for kind in (excel.FORMAT, html.FORMAT) if kind.recognises(start, plain)), None):
            return plain.cache.remembered(file, "layout", lambda: _sheet_listings(kind.read(plain)))
        data = whole_text(plain)
        return setup_listings("\n".join(split_lines(data.decode()))) or _text_listings(data)


def _sheet_listings(sheets: list[Sheet]) -> list[Listing]:
    return [found for sheet in sheets for found in find_listings(rows_of(sheet.cells), sheet.name)]


def _text_listings(data: bytes) -> list[Listing]:
    readings = [[Row(line, [text.strip()]) for line, text in enumerate(split_lines(data.decode()), 1)]]
    for delimiter in (b",", b";", b"\t", b"|"):
        if delimiter in data:
            readings.insert(0, [row for row, _ in first_rows(with_line_feeds(data), delimiter)])
    found = [find_listings(rows) for rows in readings]
    # A reading that splits the rows into cells is the surer one, if it finds as much.
    return max(found, key=lambda listings: sum(len(listing.entries) for listing in listings))


def _word_rows(file: SourceFile) -> list[Row]:
    import docx
    from docx.table import Table

    data = file.read()
    checked_zip(io.BytesIO(data), file).close()
    rows: list[list[str]] = []
    number = 0
    for item in docx.Document(io.BytesIO(data)).iter_inner_content():
        if isinstance(item, Table):
            rows += [[cell.text.strip() for cell in row.cells] for row in item.rows]
            continue
        # Word keeps a numbered list's numbers out of its text.
        style = item.style.name or "" if item.style else ""
        is_numbered = "List Number" in style or bool(item._p.xpath("./w:pPr/w:numPr"))
        number = number + 1 if is_numbered else 0 if item.text.strip() else number
        rows += [[line.strip()] for line in split_lines(f"{number}) {item.text}" if is_numbered else item.text)]
    return [Row(line, cells) for line, cells in enumerate(rows, 1)]
