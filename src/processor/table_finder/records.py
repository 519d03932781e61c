"""From a sheet to its records: the header, `skip`, `totals`, `replace`, `fill-down` and `capture`."""

import re
from collections.abc import Mapping

import polars as pl

from processor.config.document import Text
from processor.core import problems
from processor.core.errors import DataError, did_you_mean
from processor.core.ledger import Account, Findings
from processor.core.regexes import matches
from processor.core.tables import LINE
from processor.core.texts import as_text
from processor.readers.model import ABOVE, SET_ASIDE, Header, Request, Sheet, TextTable

_TOTAL = re.compile(r"(grand\s+)?totals?\s*:?", re.IGNORECASE)


def tabulate(sheet: Sheet, header: Header, request: Request) -> TextTable:
    account = Account(rows_in=sheet.records)
    for reason, rows in sheet.dropped.items():
        account.count_rows(reason, rows)
    table = TextTable(
        sheet, header, sheet.cells, _captures(sheet, header, request), account, Findings(), sheet.bad_cells
    )
    table.findings.absorb(sheet.findings)
    lines = table.cells[LINE]
    if len(lines) and lines[0] <= header.last_line:
        _drop(table, lines <= header.last_line, ABOVE)
    _drop_repeated_headers(table)
    bad_records = sheet.bad_records
    if skip := request.parser.skip:
        _drop(table, matches(_record_texts(table.cells), skip), "matched `skip`")
        skipped = (
            matches(bad_records["raw"], skip)
            | matches(bad_records["column"], skip) & bad_records["column"].is_not_null()
        )
        account.count_rows("matched `skip`", int(skipped.sum()))
        bad_records = bad_records.filter(~skipped)
    if bad_records.height:
        account.count_rows(SET_ASIDE, bad_records.height)
        table.findings.problems.append(bad_records.with_columns(column=pl.lit(None, pl.String)))
    if not request.head_only:
        (_take_total if request.parser.totals else _refuse_unchecked_total)(table, request)
    _correct(table, request)
    account.rows_out = table.cells.height
    return table


def _drop(table: TextTable, rows: pl.Series, reason: str) -> None:
    if count := int(rows.sum()):
        table.account.count_rows(reason, count)
        table.cells = table.cells.filter(~rows.fill_null(False))


def _record_texts(cells: pl.DataFrame) -> pl.Series:
    texts = pl.DataFrame([as_text(column) for column in cells.drop(LINE)] or [cells[LINE].cast(pl.String)])
    return texts.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()


def _drop_repeated_headers(table: TextTable) -> None:
    """Files that were glued together, or printed in pages, repeat their header."""
    have = set(table.cells.columns)
    for row in table.sheet.head:
        if row.line not in table.header.lines or sum(map(bool, row.cells)) < 2:
            continue
        texts = {str(place): cell for place, cell in enumerate(row.cells) if cell}
        places = table.header.positions.values() or range(len(row.cells))
        read = [name for name in dict.fromkeys(map(str, places)) if name in texts and name in have]
        if len(read) > 1 and (table.cells[read[0]] == texts[read[0]]).any():
            same = table.cells.select(pl.all_horizontal(pl.col(name).eq_missing(texts[name]) for name in read))
            _drop(table, same.to_series(), "repeats of the header")


def _take_total(table: TextTable, request: Request) -> None:
    assert request.parser.totals
    texts = _record_texts(table.cells)
    found = matches(texts, request.parser.totals.row)
    if found.sum() == 1:
        table.total = table.cells.filter(found)
    elif found.any():
        cause, remedy = (
            "`totals` matches more than one row",
            "Narrow `totals` to the one total, and `skip` the subtotals.",
        )
        table.findings.problems.append(
            problems.problems(cause, remedy, line=table.cells[LINE].filter(found), raw=texts.filter(found))
        )
    else:
        table.findings.problems.append(
            problems.problems(
                "`totals` matches no row, so the table is unchecked",
                "Make `totals` match the printed total row; or the file is cut short.",
                line=table.cells[LINE][-1] if len(texts) else 1,
                raw=texts[-1] if len(texts) else None,
            )
        )
    _drop(table, found, "printed total")


def _refuse_unchecked_total(table: TextTable, request: Request) -> None:
    for line, cells in reversed(table.sheet.tail):
        texts = [cell for cell in cells if cell]
        if texts and _TOTAL.fullmatch(texts[0]) and (is_total := table.cells[LINE] == line).any():
            if request.parser.skip:
                table.findings.warnings.append(
                    f'{request.file.name}, line {line}: "{texts[0]}" is read as a record. '
                    "If it is a total, add `totals`."
                )
                return
            cause = "the last record is a total, which would be counted twice"
            remedy = f"Give the parser `totals: '^{texts[0]}'` to check it, or `skip: '^{texts[0]}'` to leave it out."
            table.findings.problems.append(problems.problems(cause, remedy, line=line, raw=" ".join(texts)))
            _drop(table, is_total, SET_ASIDE)
        elif len(texts) > 1 or len(table.header.names) == 1 and texts:  # only footnotes may follow a total
            return


def _correct(table: TextTable, request: Request) -> None:
    def column(name: Text, setting: str) -> str | None:
        if name in table.header.positions:
            return str(table.header.positions[name])
        # One parser often serves files that differ, so a typo to mend in one need not exist in all.
        advice = f'{name.where}: {request.file.name} has no column "{name}" for `{setting}`.'
        if setting == "fill-down":
            raise DataError(f"{advice} {did_you_mean(name, table.header.names)}")
        table.findings.notes.append(advice)
        return None

    for name, typos in request.parser.replace.items():
        if place := column(name, "replace"):
            text = as_text(table.cells[place])
            table.account.count_values(name, "corrected by `replace`", int(text.is_in(list(typos)).sum()))
            table.cells = table.cells.with_columns(text.replace({raw: new or None for raw, new in typos.items()}))
            table.bad_cells = table.bad_cells.filter((pl.col("column") != place) | ~pl.col("raw").is_in(list(typos)))
    for name in request.parser.fill_down:
        if place := column(name, "fill-down"):
            filled = table.cells[place].forward_fill()
            table.account.count_values(name, "filled down", table.cells[place].null_count() - filled.null_count())
            table.cells = table.cells.with_columns(filled)


def _captures(sheet: Sheet, header: Header, request: Request) -> Mapping[str, str | None]:
    if not request.parser.capture:
        return {}
    above = [row for row in sheet.head if row.line < min(header.lines, default=0)]
    title = "\n".join(filter(None, [sheet.title, *(" ".join(filter(None, row.cells)) for row in above)]))
    captures: dict[str, str | None] = {}
    for regex in request.parser.capture:
        if not (found := regex.search(title)):
            text = "\n".join(f"    {line[:200]}" for line in title.split("\n")[:12])
            raise DataError(
                f"{request.file.name}: `capture` ({request.parser.where}) finds nothing in the text above the table. "
                + (f"Make {regex.pattern} match part of:\n{text}" if title else "There is no such text; remove it.")
            )
        captures |= {name: (text or "").strip() or None for name, text in found.groupdict().items()}
    return captures
