"""A document's tables as grids, with every line of its text accounted for."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import polars as pl

from processor.core import problems
from processor.core.errors import listed
from processor.core.structs import Struct, field, replace
from processor.readers.grids import marks_table, sheet_of_rows
from processor.readers.headers import named_header
from processor.readers.marks import STRUCK_OUT, struck_notes
from processor.readers.model import Aside, Request, Row, Sheet, Span
from processor.readers.pdf.cells import text_and_mark
from processor.readers.pdf.doubts import Cause, Doubt, doubts_in_header, doubts_in_rows
from processor.readers.pdf.joining import Table, find_tables
from processor.readers.pdf.layout import PageLayout
from processor.readers.pdf.lines import Line, by_baseline, joined, pitch
from processor.readers.pdf.pieces import Piece, TableRow

OUTSIDE = "titles, footers and other text outside the table"
WRAPPED = "header lines and wrapped text"
REPEATED = "repeats of the header"
HIDDEN = "hidden text"


class _Grid(Struct):
    rows: list[Row] = field(default_factory=list)
    marks: list[tuple[int, int, str]] = field(default_factory=list)
    merged: list[Span] = field(default_factory=list)
    heading: set[int] = field(default_factory=set)
    bold: set[int] = field(default_factory=set)
    ruled: set[int] = field(default_factory=set)
    spaced: set[int] = field(default_factory=set)
    wrapped: int = 0  # lines that went into another line's row

    def add(self, line: Line, cells: Sequence[tuple[str, str]]) -> int:
        """Add a row of texts and marks, and return its number."""
        number = max(line.number, self.rows[-1].line + 1) if self.rows else line.number
        self.rows.append(Row(number, [text for text, _ in cells]))
        self.marks += [(number, place, mark) for place, (_, mark) in enumerate(cells) if mark]
        if line.is_bold:
            self.bold.add(number)
        return number


def sheets_of(layouts: Sequence[PageLayout], cover: str, request: Request) -> list[Sheet]:
    """`cover` is the text of the document's first page."""
    tables = find_tables(layouts, request.parser.format_settings.get("lone-lines"))
    tables, unread = _fitting(tables, len(request.parser.columns))
    starts = {layout.page.number: layout.lines[0].number for layout in layouts if layout.lines}
    pages_of = _share_out(layouts, tables)
    sheets = []
    for table in tables:
        sheet = replace(_sheet(table, request), name=table.name, pages=starts, title=_text_around(table, cover))
        _count_unseen(sheet, pages_of[table], request)
        sheets.append(sheet)
    if unread:
        sheets[0].findings.notes.append(f"{request.file.name}: not read, as `columns` does not fit: {listed(unread)}.")
    return sheets


def _fitting(tables: list[Table], width: int) -> tuple[list[Table], list[str]]:
    """`columns` would name any table, so it goes to those of its width, or else to the largest."""
    if not width or not tables:
        return tables, []
    largest = max(tables, key=lambda table: table.width * sum(len(piece.rows) for piece in table.pieces))
    fitting = [table for table in tables if table.width == width] or [largest]
    return fitting, [table.name for table in tables if table not in fitting and table.pieces[0].names]


def _share_out(layouts: Sequence[PageLayout], tables: list[Table]) -> dict[Table, list[PageLayout]]:
    """Give each table the other text of its pages. One table of each page answers for what is unseen on it."""
    pieces_on: dict[int, list[tuple[Table, list[Line]]]] = {}
    for table in tables:
        for piece in table.pieces:
            pieces_on.setdefault(piece.area.page, []).append((table, piece.area.lines + piece.sections))
    lost = {line.number for table in tables for line in table.lost}
    pages_of: dict[Table, list[PageLayout]] = {table: [] for table in tables}
    for layout in layouts:
        if pieces := pieces_on.get(layout.page.number):
            outside = layout.lines_outside([line for _, lines in pieces for line in lines])
            for table in dict.fromkeys(table for table, _ in pieces):
                table.outside += [line for line in outside if line.number not in lost]
            pages_of[max(pieces, key=lambda piece: len(piece[1]))[0]].append(layout)
    return pages_of


def _text_around(table: Table, cover: str) -> str:
    first = table.pieces[0]
    above = [line.text for line in table.outside if line.number <= first.area.lines[0].number]
    caption = [line.text for line in first.caption]
    below = [line.text for line in table.outside[len(above) :][:100]]
    # A page's second table has a title of its own, which comes before the first table's.
    nearest = caption if first.is_below_another else []
    return "\n".join([*nearest, *above, cover, *below]).strip()


def _sheet(table: Table, request: Request) -> Sheet:
    grid = _Grid()
    _add_header(grid, table.pieces[0])
    for piece in table.pieces:
        for line in piece.sections:
            grid.spaced.add(grid.add(line, [text_and_mark([line.words]), *[("", "")] * (table.width - 1)]))
        if request.parser.skip:
            piece.part_lines(request.parser.skip)
        _add_rows(grid, piece)
    sheet = sheet_of_rows(grid.rows, request)
    inside = sum(len(piece.area.lines) + len(piece.sections) for piece in table.pieces)
    repeated = sum(len(piece.header) for piece in table.pieces[1:])
    sheet.dropped.update({WRAPPED: grid.wrapped, OUTSIDE: len(table.outside), REPEATED: repeated})
    sheet.findings.problems += _problems(table, request)
    return replace(
        sheet,
        records=inside + len(table.outside) + len(table.lost),
        marks=marks_table(grid.marks),
        merged=grid.merged,
        heading=frozenset(grid.heading),
        bold=frozenset(grid.bold),
        ruled=frozenset(grid.ruled),
        spaced=frozenset(grid.spaced),
        caption="\n".join(line.text for line in table.pieces[0].caption),
        aside=[Aside(line.number, OUTSIDE, line.text) for line in table.outside],
        bad_records=_problem(_LOST, table.lost) if table.lost else problems.NONE,
    )


_LOST = Cause(
    "text that looks like a row fits none of the table's columns",
    "If it is no data, `skip` it. If it is, read its page apart with `pages`, or the report with `lines`.",
)


def _add_header(grid: _Grid, piece: Piece) -> None:
    levels = max((name.level + 1 for name in piece.names), default=0)
    grid.wrapped += len(piece.header) - levels
    for level, strip in zip(reversed(range(levels)), piece.header[len(piece.header) - levels :], strict=True):
        names = [name for name in piece.names if name.level == level]
        cells = [("", "")] * len(piece.columns)
        for name in names:
            cells[name.first] = text_and_mark(name.lines, name.goes_on)
        number = grid.add(strip.line, cells)
        grid.heading.add(number)
        grid.merged += [Span(number, name.first, number, name.last) for name in names if name.last > name.first]


def _add_rows(grid: _Grid, piece: Piece) -> None:
    area = piece.area
    numbers = [grid.add(row.strips[0].line, [*map(text_and_mark, row.cells)]) for row in piece.rows]
    grid.wrapped += sum(len(row.strips) - 1 for row in piece.rows)
    for index, (row, number) in enumerate(zip(piece.rows, numbers, strict=True)):
        for place in sorted({*row.across, *row.down}):
            bottom = numbers[min(index + row.down.get(place, 0), len(numbers) - 1)]
            grid.merged.append(Span(number, place, bottom, row.across.get(place, place)))
    pairs = zip(pairwise(piece.rows), numbers, strict=False)
    grid.spaced.update(number for (row, below), number in pairs if _stands_out_left(row, below))
    if piece.grouping.is_each_ruled and area.is_framed:  # a rule above every row says nothing of any
        return
    usual = pitch([row.strips[0].line for row in piece.rows]) if piece.rows else 0
    for (above, row), number in zip(pairwise(piece.rows), numbers[1:], strict=True):
        gap_start, gap_end = above.strips[-1].line.middle, row.strips[0].line.middle
        if gap_end - gap_start > 1.4 * usual:
            grid.spaced.add(number)
        if not piece.grouping.is_each_ruled and area.ruling.crosses(gap_start, gap_end, area.left, area.right):
            grid.ruled.add(number)


def _stands_out_left(row: TableRow, below: TableRow) -> bool:
    """A label alone, over an indented one, is set apart as much as by a gap."""
    return row.filled == [0] and bool(below.cells[0]) and below.cells[0][0][0].left > row.cells[0][0][0].left + 2


def _problems(table: Table, request: Request) -> list[pl.DataFrame]:
    parser, first = request.parser, table.pieces[0]
    settling = [regex for regex in (parser.skip, parser.keep) if regex]
    doubts = [
        doubt
        for piece in table.pieces
        for doubt in doubts_in_rows(piece)
        if not any(regex.search(doubt.line.text) for regex in settling)
    ]
    if not parser.columns:
        used = named_header(first.column_names, request).positions.values()
        doubts += [doubt for doubt, places in doubts_in_header(first) if not any(place in used for place in places)]
    by_kind: dict[Cause, list[Doubt]] = {}
    for doubt in doubts:
        by_kind.setdefault(doubt.kind, []).append(doubt)
    return [_problem(kind, [doubt.line for doubt in found]) for kind, found in by_kind.items()]


def _problem(kind: Cause, lines: Sequence[Line]) -> pl.DataFrame:
    numbers, texts = pl.Series([line.number for line in lines]), pl.Series([line.text for line in lines])
    return problems.problems(kind.text, kind.remedy, line=numbers, raw=texts)


def _count_unseen(sheet: Sheet, layouts: list[PageLayout], request: Request) -> None:
    asides = [
        Aside(layout.line_near(words[0]), reason, joined(words))
        for layout in layouts
        for reason, unseen in ((HIDDEN, layout.page.hidden), (STRUCK_OUT, layout.page.struck))
        for words in by_baseline(unseen)
    ]
    sheet.aside = [*sheet.aside, *asides]
    sheet.records += len(asides)
    sheet.dropped.update(Counter(aside.reason for aside in asides))
    struck = [aside.line for aside in asides if aside.reason == STRUCK_OUT]
    sheet.findings.notes += struck_notes(struck, sheet.name, request.file)
