"""From a table whose rows have their roles to its records, and the account of all the rest."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from processor.core.ledger import Account
from processor.core.regexes import matches
from processor.core.structs import replace
from processor.core.tables import LINE, repeated
from processor.readers.model import ABOVE, LEFT_OUT_EXAMPLES, SET_ASIDE, LeftOut, Request, Row, TextTable
from processor.table_finder.choice import TABLE_COLUMN
from processor.table_finder.corrections import captures_of, fill_down, note_correction
from processor.table_finder.grid import Indexes
from processor.table_finder.model import ELSEWHERE, ENDED, NOTE, SKIPPED, Draft, Verdict
from processor.table_finder.sparse_rows import SECTION_COLUMN
from processor.table_finder.unpivot import add_column, unpivot


def tabulate(draft: Draft, request: Request, asked: frozenset[str] | None) -> TextTable:
    grid, body = draft.grid, draft.body
    cells = grid.frame.slice(body.start, len(body))
    left_out = _grouped(draft)
    is_record = draft.is_record() if any(len(rows) and rows[-1] >= body.start for rows in left_out.values()) else None
    if is_record is not None:
        count = int(is_record.sum())
        cells = cells.head(count) if is_record[:count].all() else cells.filter(pl.Series(is_record))
    table = TextTable(
        sheet=replace(grid.sheet, mark_is_open=True) if draft.has_other_mark else grid.sheet,
        header=draft.heading.header,
        cells=cells,
        captures=captures_of(draft, request),
        account=Account(rows_in=draft.stop - draft.start),
        findings=draft.findings,
        bad_cells=_uncorrected(draft, request),
        total=None if draft.typed_total is None else grid.frame[draft.typed_total : draft.typed_total + 1],
        title=draft.title,
        rows=range(draft.start, draft.stop),
        advice=draft.advice,
        marks=_marks(grid.sheet.marks, cells),
    )
    for verdict, indexes in left_out.items():
        leave_out(table, draft, verdict, indexes)
    for name, texts in draft.uncorrected.items():
        before = texts if is_record is None else texts.filter(pl.Series(is_record))
        table.account.count_values(
            name, "corrected by `replace`", int(before.is_in(list(request.parser.replace[name])).sum())
        )
        note_correction(table, name, "replace", before)
    fill_down(table, request, draft.filled_down)
    _add_labels(table, draft, request, asked)
    if request.parser.unpivot:
        unpivot(table, request)
    table.account.rows_out = table.cells.height
    return table


def _grouped(draft: Draft) -> dict[Verdict, Indexes]:
    groups: dict[Verdict, list[int]] = {}
    for index in sorted(draft.verdicts):
        groups.setdefault(draft.verdicts[index], []).append(index)
    return {verdict: np.array(indexes, np.intp) for verdict, indexes in groups.items()} | draft.in_bulk


def leave_out(table: TextTable, draft: Draft, verdict: Verdict, indexes: Indexes) -> None:
    if len(indexes):
        grid, first = draft.grid, indexes[:LEFT_OUT_EXAMPLES].tolist()
        examples = [Row(grid.line(index), cells) for index, cells in zip(first, grid.rows(first), strict=True)]
        lines = [row.line for row in examples] if len(indexes) <= LEFT_OUT_EXAMPLES else grid.lines[indexes]
        table.account.count_rows(verdict.reason, len(indexes))
        table.left_out = [*table.left_out, LeftOut(verdict.role, verdict.reason, np.asarray(lines), examples)]


def _uncorrected(draft: Draft, request: Request) -> pl.DataFrame:
    bad_cells, positions = draft.grid.sheet.bad_cells, draft.heading.header.positions
    for name, typos in request.parser.replace.items() if bad_cells.height else ():
        if name in positions:
            bad_cells = bad_cells.filter((pl.col("column") != str(positions[name])) | ~pl.col("raw").is_in(list(typos)))
    return bad_cells


def _marks(marks: pl.DataFrame, cells: pl.DataFrame) -> Mapping[int, pl.Series]:
    found = {}
    for (place,), group in marks.group_by("place") if marks.height else ():
        last = group.unique("line", keep="last")
        column = cells[LINE].replace_strict(last["line"], last["mark"], default=None, return_dtype=pl.String)
        if column.count():
            found[int(place)] = column
    return found


def _add_labels(table: TextTable, draft: Draft, request: Request, asked: frozenset[str] | None) -> None:
    """The source columns that hold each record's section and its table's title."""
    if SECTION_COLUMN in (asked or ()) or asked is None and draft.sections:
        # Where each section repeats the header, its label stands above that, as a title.
        labels = pl.Series(
            [draft.title.rpartition("\n")[2] or None if draft.is_section else None, *draft.sections.values()],
            dtype=pl.String,
        )
        starts = np.array([draft.grid.line(index) for index in draft.sections])
        add_column(table, SECTION_COLUMN, labels.gather(np.searchsorted(starts, table.cells[LINE].to_numpy())))
    if TABLE_COLUMN in (asked or ()) or asked is None and request.parser.table is not None:
        add_column(table, TABLE_COLUMN, repeated("", " ".join(draft.title.split()) or None, table.cells.height))


def account_for_sheet(
    tables: Sequence[TextTable], chosen: Sequence[Draft], unread: Sequence[Draft], request: Request
) -> None:
    """What belongs to a sheet and to none of its tables goes to the first of them."""
    table, sheet = tables[0], tables[0].sheet
    table.account.rows_in = sheet.records - sum(other.account.rows_in for other in tables[1:])
    table.findings.absorb(sheet.findings)
    for reason, rows in sheet.dropped.items():
        table.account.count_rows(reason, rows)
    for draft in unread:
        leave_out(table, draft, ELSEWHERE, np.arange(draft.start, draft.stop))
    if sheet.bad_records.height:
        _set_aside(table, sheet.bad_records, chosen, request)


def _set_aside(table: TextTable, bad: pl.DataFrame, chosen: Sequence[Draft], request: Request) -> None:
    """Lines that the reader could not take apart are problems, unless no record could stand there."""
    line, last = pl.col("line"), chosen[-1]
    reasons = {} if table.sheet.pages else {ABOVE: line < min(chosen[0].heading.header.lines, default=0)}
    for regex, verdict in ((request.parser.skip, SKIPPED), (request.parser.until, ENDED)):
        if regex:
            found = matches(bad["raw"], regex) | matches(bad["column"], regex) & bad["column"].is_not_null()
            ends = [*bad["line"].filter(found), *map(last.grid.line, last.in_bulk.get(ENDED, ())[:1])]
            reasons[verdict.reason] = line.is_in(ends if verdict is ENDED else bad["line"].filter(found).to_list())
            if verdict is ENDED and ends:
                reasons[verdict.reason] = line >= min(ends)
    if last.verdicts.get(last.stop - 1) is NOTE:
        first = next(index for index in reversed(range(last.stop)) if last.verdicts.get(index - 1) is not NOTE)
        reasons[NOTE.reason] = line > last.grid.line(first)
    for reason, condition in reasons.items():
        is_left = bad.select(condition.fill_null(False)).to_series()
        table.account.count_rows(reason, int(is_left.sum()))
        bad = bad.filter(~is_left)
    if bad.height:
        table.account.count_rows(SET_ASIDE, bad.height)
        table.findings.problems.append(bad.with_columns(column=pl.lit(None, pl.String)))
