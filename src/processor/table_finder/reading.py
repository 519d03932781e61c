"""The one way in to reading a file's tables."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import NamedTuple

from processor.core.errors import DataError, ProcessorError, listed
from processor.core.ledger import Findings
from processor.core.structs import replace
from processor.readers.headers import named_header, naming_row
from processor.readers.model import ABOVE, BLANK, SET_ASIDE, Request, Sheet, TextTable, every_column
from processor.readers.registry import format_of
from processor.table_finder.cells import text_of
from processor.table_finder.choice import TABLE_COLUMN, choose, choosing_setting, described, sheets_to_search
from processor.table_finder.grid import Grid
from processor.table_finder.header import Heading, first_heading
from processor.table_finder.model import Draft
from processor.table_finder.portions import Continuation, NeedsWholeError
from processor.table_finder.records import account_for_sheet, tabulate
from processor.table_finder.roles import give_roles
from processor.table_finder.sheets import columns_needed, read_portions, read_together
from processor.table_finder.sparse_rows import SECTION_COLUMN
from processor.table_finder.splitting import first_draft, split
from processor.table_finder.suspects import all_suspects, odd_ends, odd_inside
from processor.table_finder.unpivot import EMPTY

CHECKED = "Printed totals were checked against the sums of their rows, and are left out."
_MOST_CARRIED = 60  # tables that a total may sum
_EXAMPLE_LENGTH = 200


class Reading(NamedTuple):
    format: str
    tables: list[TextTable]
    findings: Findings

    @property
    def is_portion(self) -> bool:
        return any(table.sheet.is_portion for table in self.tables)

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
        if reason := next(filter(None, (_reason(table, line) for table in tables)), None):
            return reason
        if not tables:
            return "on a sheet that is not read"
        if any(line in table.sheet.cells.to_series() for table in tables):
            return EMPTY
        return f"{BLANK}, the rest of a record of several lines, or past the end"


def _reason(table: TextTable, line: int) -> str | None:
    for group in table.left_out:
        if line in group.lines:
            return f"{group.reason} ({group.role})" if group.reason in (ABOVE, SET_ASIDE) else group.reason
    if line in table.sheet.bad_records["line"]:
        return SET_ASIDE
    return next((aside.reason for aside in table.sheet.aside if aside.line == line), None)


class _NeedsEveryColumnError(Exception):
    """A sheet was read in part, and holds something other than records."""


class _NeedsTextError(Exception):
    """A sheet's integers were parsed as such, and it is not the plain table that the reader took it for."""


class _NeedsCloserLookError(Exception):
    """A portion has an odd row, so those before it must be searched as closely."""


def read_file(request: Request) -> Reading:
    (reading,) = read_in_portions(replace(request, portion_bytes=None))
    return reading


def read_in_portions(request: Request) -> Iterator[Reading]:
    """Most files come as one. Raises NeedsWholeError, perhaps after some portions, for one that cannot be divided."""
    name, asked, request = format_of(request), request.wanted, _for_readers(request)
    handed_on: list[dict[str, int]] = []  # each portion's reasons, which a closer look must not change
    is_odd = False
    while True:
        try:
            for number, reading in enumerate(_readings(request, name, asked, is_odd)):
                table = reading.tables[0]
                if number == len(handed_on):
                    handed_on.append(dict(table.account.reasons))
                    yield reading
                elif table.account.reasons != handed_on[number]:
                    raise NeedsWholeError(int(table.left_out[-1].lines[0]) if table.left_out else 1, "a note or label")
            return
        except _NeedsEveryColumnError:
            request = replace(request, columns_needed=every_column)
        except _NeedsTextError:
            request, is_odd = replace(request, whole_numbers=frozenset()), is_odd or bool(handed_on)
        except _NeedsCloserLookError:
            is_odd = True


def read_small_files(requests: Sequence[Request]) -> dict[int, Reading]:
    """By their places among the requests. A file that is left out, as any with a fault is, must be read alone."""
    readings, for_readers = {}, list(map(_for_readers, requests))
    for number, name, sheet in read_together(for_readers):
        with suppress(ProcessorError, _NeedsEveryColumnError):
            readings[number] = _read([sheet], for_readers[number], name, requests[number].wanted)
    return readings


def _for_readers(request: Request) -> Request:
    """Without the names of the columns that the finder makes."""
    asked, parser = request.wanted, request.parser
    made = {SECTION_COLUMN, TABLE_COLUMN, *parser.unpivot, *parser.unpivot_captures}
    if asked is not None and not asked.isdisjoint(made):
        request = replace(request, wanted=asked - made)
    if asked and SECTION_COLUMN in asked:
        return replace(request, portion_bytes=None)
    return replace(request, columns_needed=partial(columns_needed, request=request))


def _readings(request: Request, name: str, asked: frozenset[str] | None, is_odd: bool) -> Iterator[Reading]:
    so_far = None
    for sheets in read_portions(request, name):
        if so_far is None and not (sheets and sheets[0].goes_on):
            yield _read(sheets, request, name, asked)
            continue
        so_far = so_far or Continuation(sheets[0], request, asked)
        draft, *others = _drafts(so_far.below_head(sheets[0]), request, is_odd)
        if others:
            raise NeedsWholeError(others[0].grid.line(others[0].start), "another table")
        if not (draft.is_plain or is_odd) and so_far.rows:
            raise _NeedsCloserLookError
        is_odd |= not draft.is_plain
        choose([draft], request, asked or frozenset(), is_one_page=False)
        so_far.give_roles(draft)
        _require_columns(draft, request, is_alone=True)
        table = so_far.table(draft, keeps_sums=is_odd)
        yield Reading(name, [table], Findings(notes=list(_notes([draft], [], request))))


def _read(sheets: Sequence[Sheet], request: Request, name: str, asked: frozenset[str] | None) -> Reading:
    findings = Findings()
    drafts = _tables_in(sheets_to_search(sheets, request, findings), request)
    chosen = choose(drafts, request, asked or frozenset(), is_one_page=name in ("html", "pdf"))
    taken = set(chosen)
    unread = [draft for draft in drafts if draft not in taken]
    for number, draft in enumerate(chosen):
        draft.earlier = chosen[max(0, number - _MOST_CARRIED) : number]
    tables = []
    beside = {grid: list(group) for grid, group in groupby(unread, lambda draft: draft.grid)}
    for grid, group in groupby(chosen, lambda draft: draft.grid):
        tables += _tables_of_sheet(list(group), beside.get(grid, []), request, asked)
    findings.notes += _notes(chosen, unread, request)
    return Reading(name, tables, findings)


def _tables_in(sheets: Sequence[Sheet], request: Request) -> list[Draft]:
    drafts = [draft for sheet in sheets for draft in _drafts(sheet, request) if draft.heading.header.names]
    if not drafts:
        raise DataError(
            f"{request.file.name}, line 1: the file is empty, or holds no table. Replace it, or move it away."
        )
    return [draft for draft in drafts if draft.grid.sheet.records] or drafts


def _tables_of_sheet(
    chosen: Sequence[Draft], unread: Sequence[Draft], request: Request, asked: frozenset[str] | None
) -> list[TextTable]:
    for draft in chosen:
        draft.is_section = len(chosen) > 1
        give_roles(draft, request, asked)
        _require_columns(draft, request, is_alone=draft.start == 0 and draft.stop == draft.grid.height)
    tables = [tabulate(draft, request, asked) for draft in chosen]
    account_for_sheet(tables, chosen, unread, request)
    return tables


def _notes(chosen: Sequence[Draft], unread: Sequence[Draft], request: Request) -> Iterator[str]:
    file, parser = request.file.name, request.parser
    if unread and parser.table is None:
        setting = "table" if any(draft.grid is unread[0].grid for draft in chosen) else choosing_setting(unread[0])
        names = listed(map(described, unread))
        yield f"{file}: not read, for lack of the var_map's names: {names}. To choose, add `{setting}`."
    if not parser.encoding and any(draft.grid.sheet.details.get("encoding") == "windows-1252" for draft in chosen):
        yield f"{file}: it is not UTF-8, so it was read as Windows-1252."
    if any(draft.checked or draft.typed_total is not None for draft in chosen):
        yield CHECKED


def _is_partial(sheet: Sheet, request: Request) -> bool:
    return not sheet.is_whole and sheet.names is None and request.columns_needed is not every_column


def _is_as_parsed(sheet: Sheet, heading: Heading, request: Request) -> bool:
    """Whether the header is the one by which the reader chose the columns of integers."""
    row = naming_row(sheet.head, request)
    if row is None or heading.header.last_line != row.line or heading.doubt is not None:
        return False
    taken_for = named_header(row.cells, request)
    return (taken_for.positions, taken_for.unpivoted) == (heading.header.positions, heading.header.unpivoted)


def _drafts(sheet: Sheet, request: Request, is_odd_elsewhere: bool = False) -> list[Draft]:
    grid = Grid(sheet)
    heading = first_heading(grid, request)
    keeps_all = request.parser.keep is not None and not request.parser.keep.pattern
    odd, categories = ([], set()) if keeps_all else odd_ends(grid, heading)
    inside = [] if keeps_all else odd_inside(grid, heading, request)
    if sheet.has_parsed_numbers and (odd or inside or is_odd_elsewhere or not _is_as_parsed(sheet, heading, request)):
        raise _NeedsTextError
    if _is_partial(sheet, request):
        is_odd_inside = any(index not in grid.tail and index not in grid.ragged for index in (*odd, *inside))
        if is_odd_inside or (odd or inside) and not grid.is_large or not heading.header.used <= {*grid.places}:
            raise _NeedsEveryColumnError
    if odd or inside or is_odd_elsewhere:
        return split(grid, heading, sorted({*odd, *inside, *all_suspects(grid, heading, request)}), request)
    draft = first_draft(grid, heading)
    draft.is_plain, draft.categories = True, categories
    return [draft]


def _require_columns(draft: Draft, request: Request, is_alone: bool) -> None:
    """A large table may end in a total and notes. Anything else needs all its columns."""
    is_proven = not draft.totals or draft.totals == 1 and draft.checked > 0 and not draft.findings.problems
    is_settled = all(index in draft.verdicts or index in draft.grid.ragged for index in draft.suspects)
    if _is_partial(draft.grid.sheet, request) and not (is_alone and is_proven and is_settled):
        raise _NeedsEveryColumnError
