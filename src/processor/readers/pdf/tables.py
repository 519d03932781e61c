"""Join the pieces on each page into tables, and account for every line of text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import polars as pl

from processor.core import problems
from processor.core.errors import listed
from processor.core.texts import loose
from processor.readers.grids import sheet_of_rows
from processor.readers.model import Request, Row, Sheet
from processor.readers.pdf.extract import Page
from processor.readers.pdf.lines import Line, Piece, joined, lines_of
from processor.readers.pdf.ruled import ruled_pieces
from processor.readers.pdf.unruled import position, unruled_pieces


@dataclass(eq=False)
class _Table:
    pieces: list[Piece]
    outside: list[Line] = field(default_factory=list)
    lost: list[Line] = field(default_factory=list)

    @property
    def pages(self) -> list[int]:
        return sorted({piece.lines[0].page for piece in self.pieces})

    @property
    def name(self) -> str:
        return f"page {self.pages[0]}" if len(self.pages) == 1 else f"pages {self.pages[0]}-{self.pages[-1]}"

    @property
    def size(self) -> int:
        return sum(len(piece.rows) for piece in self.pieces) * self.pieces[0].width


def numbered_lines(pages: Sequence[Page]) -> list[list[Line]]:
    found, number = [], 1
    for page in pages:
        found.append(lines_of(page, number))
        number += len(found[-1])
    return found


def sheets_of(pages: Sequence[Page], cover: str, request: Request) -> list[Sheet]:
    by_page = numbered_lines(pages)
    pieces = [piece for page, lines in zip(pages, by_page, strict=True) for piece in ruled_pieces(page, lines)]
    taken = {line.number for piece in pieces for line in piece.lines}
    runs = [
        list(run)
        for lines in by_page
        for is_taken, run in groupby(lines, lambda own: own.number in taken)
        if not is_taken
    ]
    seen = Counter(position(line) for run in runs for line in run)
    ruled_pages = {piece.lines[0].page for piece in pieces}
    for piece in unruled_pieces(runs, {place for place, times in seen.items() if times > 1}):
        if len(piece.rows) > (2 if piece.lines[0].page in ruled_pages else 0):
            pieces.append(piece)
    tables = _joined(sorted(pieces, key=lambda piece: piece.lines[0].number))
    unread = []
    if width := len(request.parser.columns):
        fitting = [table for table in tables if table.pieces[0].width == width]
        fitting = fitting or sorted(tables, key=lambda table: table.size)[-1:]
        unread = [table.name for table in tables if table not in fitting and table.pieces[0].header]
        tables = fitting

    taken = {line.number for table in tables for piece in table.pieces for line in piece.lines}
    elsewhere = {line.number for piece in pieces if piece.header for line in piece.lines}
    for page, lines in zip(pages, by_page, strict=True):
        near = [table for table in tables if table.pages[0] <= page.number <= table.pages[-1] + 1]
        if owner := max(near, key=lambda table: table.size, default=None):
            for line in lines:
                # Text that is as full of numbers as a record, in no table with a header of its own, was misread.
                is_lost = line.numbers >= max(3, 0.6 * owner.pieces[0].width) and line.number not in elsewhere
                if line.number not in taken:
                    (owner.lost if is_lost else owner.outside).append(line)
    starts = {page.number: lines[0].number for page, lines in zip(pages, by_page, strict=True) if lines}
    sheets = [replace(_sheet(table, cover, request), pages=starts) for table in tables]
    if unread:
        sheets[0].findings.warnings.append(
            f"{request.file.name}: the tables on {listed(unread)} do not fit `columns`, and are not read."
        )
    return sheets


def _joined(pieces: Sequence[Piece]) -> list[_Table]:
    """A piece goes on with the latest table of its width that has the same header, if it has one."""
    tables: list[_Table] = []
    for piece in pieces:
        for table in reversed(tables[-4:]):
            first = table.pieces[0]
            same = not piece.header or loose("".join(piece.names)) == loose("".join(first.names))
            if first.width == piece.width and same and piece.lines[0].page <= table.pages[-1] + 1:
                table.pieces.append(piece)
                break
        else:
            tables.append(_Table([piece]))
    return [table for table in tables if table.size]


def _sheet(table: _Table, cover: str, request: Request) -> Sheet:
    first, pages = table.pieces[0], table.pages
    rows = [row for piece in table.pieces for row in piece.rows]
    sheet = sheet_of_rows(rows, request)
    header = first.header
    if not header and len(pages) > 1:  # among words alone, a header shows by coming again on the next page
        again = next(piece for piece in table.pieces if piece.lines[0].page != pages[0]).rows[:1]
        if [row.cells for row in again] == [rows[0].cells]:
            header = [list(rows[0].cells)]
    if header:
        line = first.lines[0].number if first.header else rows[0].line
        sheet.head = [Row(line, first.names or header[0]), Row(line, header[-1])]
        sheet.header_is_found = True
    elif request.parser.header:  # `header` counts the table's rows, not the page's lines
        sheet.head = [Row(rows[n - 1].line, rows[n - 1].cells) for n in request.parser.header[-1:] if n <= len(rows)]
        sheet.header_is_found = bool(sheet.head)
    strays = [*(line for piece in table.pieces for line in piece.strays), *table.lost]
    if strays:
        sheet.bad_records = problems.problems(
            "text in the table's area that lands in no row",
            "If it is no data, `skip` it. If it is, read the report with `lines`.",
            line=pl.Series([line.number for line in strays]),
            raw=pl.Series([line.text for line in strays]),
        )
    titles = [line for piece in table.pieces for line in piece.titles]
    inside = sum(len(piece.lines) for piece in table.pieces)
    sheet.records = inside + len(table.outside) + len(table.lost)
    sheet.dropped["titles, footers and other text outside the table"] = len(table.outside) + len(titles)
    sheet.dropped["header lines and wrapped text"] = inside - len(titles) - len(rows) - len(strays) + len(table.lost)
    around = sorted((line for line in (*table.outside, *titles) if line.page == pages[0]), key=lambda line: line.number)
    above = [line.text for line in around if line.number < rows[0].line]
    sheet.title = "\n".join([*above, cover, *(line.text for line in around[len(above) :])]).strip()
    sheet.name = table.name
    return sheet


def document_rows(pages: Sequence[Page]) -> list[Row]:
    """Every line in reading order: as cells where it is in a ruled table, and otherwise whole."""
    rows = []
    for page, lines in zip(pages, numbered_lines(pages), strict=True):
        pieces = ruled_pieces(page, lines)
        taken = {line.number for piece in pieces for line in piece.lines} - {
            line.number for piece in pieces for line in piece.titles
        }
        found = [Row(line.number, ["  ".join(map(joined, line.phrases))]) for line in lines if line.number not in taken]
        for piece in pieces:
            first = piece.rows[0].line if piece.rows else piece.lines[-1].number + 1
            found += [Row(first - 1, cells) for cells in piece.header] + piece.rows
        rows += sorted(found, key=lambda row: row.line)
    return rows
