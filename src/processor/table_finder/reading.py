"""The one way in to reading a file's tables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

from processor.core.errors import DataError, listed
from processor.core.ledger import Findings
from processor.readers import custom, lines
from processor.readers.failures import explained
from processor.readers.headers import columns_to_read, named_header, naming_row, usual_width
from processor.readers.model import BLANK, SET_ASIDE, Request, Row, Sheet, TextTable, every_column
from processor.readers.registry import FORMATS, format_of
from processor.table_finder.cells import text_of
from processor.table_finder.choice import TABLE_COLUMN, choose, described, sheets_to_search
from processor.table_finder.grid import Grid
from processor.table_finder.header import first_heading
from processor.table_finder.model import Draft
from processor.table_finder.records import account_for_sheet, tabulate
from processor.table_finder.roles import give_roles
from processor.table_finder.sparse_rows import SECTION_COLUMN
from processor.table_finder.splitting import first_draft, split
from processor.table_finder.suspects import LARGE, all_suspects, odd_ends, odd_inside

CHECKED = "Printed totals were checked against the sums of their rows, and are left out."
_MOST_CARRIED = 60  # tables that a total may sum
_EXAMPLE_LENGTH = 200


class Reading(NamedTuple):
    format: str
    tables: list[TextTable]
    findings: Findings

    def left_out(self) -> dict[str, list[str]]:
        """For each reason in the ledger, the first rows that it left out."""
        examples: dict[str, list[str]] = {}
        for table in self.tables:
            place = f"{table.sheet.name}, " if table.sheet.name and len(self.tables) > 1 else ""
            rows = [(group.reason, row.line, text_of(row.cells)) for group in table.left_out for row in group.examples]
            for reason, line, text in (*rows, *((aside.reason, aside.line, aside.text) for aside in table.sheet.aside)):
                if len(shown := examples.setdefault(reason, [])) < 5:
                    shown.append(f"{place}line {line}: {text[:_EXAMPLE_LENGTH]}")
        return examples

    def why_no_record(self, line: int, sheet: str | None = None) -> str | None:
        """The reason that a line is no record, or None if it is one. Without `sheet`, it may be on any."""
        tables = [table for table in self.tables if sheet is None or table.sheet.name == sheet]
        for table in tables:
            if line in table.cells.to_series():
                return None
        for table in tables:
            for group in table.left_out:
                if line in group.lines:
                    return (
                        group.reason
                        if group.role in group.reason or group.role == "skipped"
                        else f"{group.reason} ({group.role})"
                    )
            if aside := next((aside for aside in table.sheet.aside if aside.line == line), None):
                return aside.reason
            if line in table.sheet.bad_records["line"]:
                return SET_ASIDE
            if line in table.sheet.cells.to_series():
                return "with no value after `unpivot`"
        return (
            f"{BLANK}, the rest of a record of several lines, or past the end"
            if tables
            else "on a sheet that is not read"
        )


class _NeedsEveryColumnError(Exception):
    """A sheet was read in part, and holds something other than records."""


def read_file(request: Request) -> Reading:
    name, asked, parser = format_of(request), request.wanted, request.parser
    if asked is not None:
        made = {SECTION_COLUMN, TABLE_COLUMN, *parser.unpivot, *parser.unpivot_captures}
        request = replace(request, wanted=asked - made)
    if not (asked and SECTION_COLUMN in asked):
        try:
            return _read(replace(request, columns_needed=partial(_columns_needed, request=request)), name, asked)
        except _NeedsEveryColumnError:
            pass
    return _read(request, name, asked)


def _columns_needed(head: Sequence[Row], request: Request) -> list[int] | None:
    """As if the table were ordinary. If it is not, it is read again."""
    if request.parser.header == () and len(head) >= request.head_rows:
        return columns_to_read(named_header([""] * usual_width(head), request), request)
    row = naming_row(head, request) if len(head) >= request.head_rows else None
    if row is None or len(request.parser.header or ()) > 1:
        return None
    header = named_header(row.cells, request)
    positions = columns_to_read(header, request) if header.score else None
    spare = range(len(header.names), max(len(other.cells) for other in head if other.line >= row.line))
    return None if positions is None else [*positions, *spare]


def _sheets(request: Request, name: str) -> list[Sheet]:
    with explained(request.file, name):
        if request.parser.function:
            return custom.read(request, request.parser.function)
        if request.parser.lines:
            return lines.read(replace(request, columns_needed=every_column), name, FORMATS[name].read)
        if FORMATS[name].slow and not request.head_only:
            return _remembered(request, name)
        return FORMATS[name].read(request)


def _remembered(request: Request, name: str) -> list[Sheet]:
    def suffices(sheet: Sheet) -> bool:
        if sheet.names is None:
            positions = request.columns_needed(sheet.head)
        else:
            positions = columns_to_read(named_header(sheet.names, request), request)
        return positions is not None and {*map(str, positions)} <= {*sheet.cells.columns}

    parser = request.parser
    return request.cache.remembered(
        request.file,
        (name, parser.decimal, parser.encoding, parser.header, parser.format_settings),
        lambda: FORMATS[name].read(request),
        lambda sheets: all(sheet.is_whole or suffices(sheet) for sheet in sheets),
    )


def _read(request: Request, name: str, asked: frozenset[str] | None) -> Reading:
    findings = Findings()
    drafts = [
        draft
        for sheet in sheets_to_search(_sheets(request, name), request, findings)
        for draft in _drafts(sheet, request)
    ]
    drafts = [draft for draft in drafts if draft.heading.header.names]
    drafts = [draft for draft in drafts if draft.grid.sheet.records] or drafts
    if not drafts:
        raise DataError(
            f"{request.file.name}, line 1: the file is empty, or holds no table. Replace it, or move it away."
        )
    chosen = choose(drafts, request, asked or frozenset(), is_one_page=name in ("html", "pdf"))
    if unread := [draft for draft in drafts if draft not in chosen and request.parser.table is None]:
        setting = (
            "pages"
            if unread[0].grid.sheet.pages
            else "table"
            if unread[0].grid in {d.grid for d in chosen}
            else "sheet"
        )
        findings.notes.append(
            f"{request.file.name}: not read, for lack of the var_map's names: {listed(map(described, unread))}. "
            f"To choose, add `{setting}`."
        )
    tables = []
    for grid, group in groupby(chosen, lambda draft: draft.grid):
        of_sheet = list(group)
        for draft in of_sheet:
            draft.is_section, draft.earlier = len(of_sheet) > 1, chosen[: chosen.index(draft)][-_MOST_CARRIED:]
            give_roles(draft, request, asked)
            _check_partial(draft, request)
        made = [tabulate(draft, request, asked) for draft in of_sheet]
        account_for_sheet(
            made, of_sheet, [draft for draft in drafts if draft.grid is grid and draft not in of_sheet], request
        )
        tables += made
    if not request.parser.encoding and any(table.sheet.details.get("encoding") == "windows-1252" for table in tables):
        findings.notes.append(f"{request.file.name}: it is not UTF-8, so it was read as Windows-1252.")
    if any(draft.checked or draft.typed_total is not None for draft in chosen):
        findings.notes.append(CHECKED)
    return Reading(name, tables, findings)


def _is_partial(sheet: Sheet, request: Request) -> bool:
    return not sheet.is_whole and sheet.names is None and request.columns_needed is not every_column


def _drafts(sheet: Sheet, request: Request) -> list[Draft]:
    grid = Grid(sheet)
    heading = first_heading(grid, request)
    keep = request.parser.keep
    odd, categories = ([], set()) if keep and not keep.pattern else odd_ends(grid, heading)
    inside = [] if keep and not keep.pattern else odd_inside(grid, heading, request)
    if _is_partial(sheet, request):
        is_odd_inside = any(index not in grid.tail and index not in grid.ragged for index in (*odd, *inside))
        if is_odd_inside or (odd or inside) and grid.height <= LARGE or not heading.header.used <= {*grid.places}:
            raise _NeedsEveryColumnError
    if odd or inside:
        return split(grid, heading, sorted({*odd, *inside, *all_suspects(grid, heading, request)}), request)
    draft = first_draft(grid, heading)
    draft.is_plain, draft.categories = True, categories
    return [draft]


def _check_partial(draft: Draft, request: Request) -> None:
    """A large table may end in a total and notes. Anything more needs all its columns."""
    if _is_partial(draft.grid.sheet, request) and not draft.is_plain:
        is_unproven = draft.totals > 1 or draft.totals and not draft.checked
        is_open = any(index not in draft.verdicts and index not in draft.grid.ragged for index in draft.suspects)
        if (
            draft.start
            or draft.stop < draft.grid.height
            or is_unproven
            or is_open
            or draft.totals
            and draft.findings.problems
        ):
            raise _NeedsEveryColumnError
