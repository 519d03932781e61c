"""Settings to try on a file whose first reading cannot be right."""

from collections.abc import Iterator

from processor.drafting.aligned import aligned_settings
from processor.drafting.model import DraftedSetting, Note
from processor.drafting.reshaping import period_in
from processor.readers.model import SET_ASIDE, TextTable
from processor.sources.files import SourceFile


def likely_settings(table: TextTable, file: SourceFile) -> Iterator[dict[str, DraftedSetting]]:
    sheet = table.sheet
    if sheet.counts_cells and not is_plausible(table) and (aligned := aligned_settings(file)):
        yield aligned
    if sheet.counts_cells > 1 and not is_plausible(table):
        first = next((row for row in sheet.head if len(row.cells) == sheet.counts_cells), None)
        if first and first.line > table.header.last_line:
            why = f"line {first.line} is the first with {sheet.counts_cells} cells, as most have"
            yield {"header": DraftedSetting(str(first.line), Note(why))}
    if not table.header.lines and sheet.names is None and sheet.head:
        line, (_, *cells) = sheet.head[0]
        periods = [found[1] for cell in cells if (found := period_in(cell)) and found[1] == cell]
        if len(set(periods)) == len(cells) > 1 and periods in (sorted(periods), sorted(periods, reverse=True)):
            yield {"header": DraftedSetting(str(line), Note(f"line {line} runs from {periods[0]} to {periods[-1]}"))}


def is_plausible(table: TextTable) -> bool:
    return len(table.header.names) > 1 and table.account.reasons.get(SET_ASIDE, 0) < table.cells.height
