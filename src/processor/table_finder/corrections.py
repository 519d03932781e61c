"""The parser's `replace`, `fill-down` and `capture`."""

from collections.abc import Mapping

import polars as pl

from processor.config.document import Text
from processor.core.errors import DataError, did_you_mean
from processor.readers.model import Correction, Request, TextTable
from processor.table_finder.cells import text_of
from processor.table_finder.model import Draft


def _lacking(name: Text, setting: str, request: Request) -> str:
    return f'{name.where}: {request.file.name} has no column "{name}" for `{setting}`.'


def replace_typos(draft: Draft, request: Request) -> None:
    """Before totals are checked, which the typos would spoil."""
    grid, body = draft.grid, draft.body
    for name, typos in request.parser.replace.items():
        place = draft.heading.header.positions.get(name)
        if place is None:  # one parser often serves files that differ, so a typo need not be in all
            draft.findings.notes.append(_lacking(name, "replace", request))
            continue
        column = grid.column(place)
        texts = column[body.start : body.stop]
        draft.uncorrected[name] = texts
        texts = texts.replace({raw: new or None for raw, new in typos.items()})
        grid.frame = grid.frame.with_columns(pl.concat([column[: body.start], texts, column[body.stop :]]))


def note_correction(table: TextTable, name: str, setting: str, before: pl.Series) -> None:
    table.corrections.append(Correction(table.header.names[table.header.positions[name]], setting, before))


def fill_down(table: TextTable, request: Request, last_values: dict[str, str | None]) -> None:
    """`last_values` come from the portion before, and are left for the next."""
    for name in request.parser.fill_down:
        if name not in table.header.positions:
            raise DataError(f"{_lacking(name, 'fill-down', request)} {did_you_mean(name, table.header.names)}")
        if (place := str(table.header.positions[name])) in table.cells:
            filled = table.cells[place].forward_fill()
            if (above := last_values.get(place)) is not None:
                filled = filled.fill_null(above)
            last_values[place] = filled[-1] if len(filled) else above
            table.account.count_values(name, "filled down", table.cells[place].null_count() - filled.null_count())
            note_correction(table, name, "fill-down", table.cells[place])
            table.cells = table.cells.with_columns(filled)


def captures_of(draft: Draft, request: Request) -> Mapping[str, str | None]:
    """From the text above the table. A later table's titles come first, and then those at the top of its sheet."""
    if not request.parser.capture:
        return {}
    sheet, first = draft.grid.sheet, min(draft.heading.header.lines, default=0)
    above = [text_of(row.cells) for row in sheet.head if row.line < first]
    title = "\n".join(filter(None, [draft.title if draft.start else "", sheet.title or sheet.caption, *above]))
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
