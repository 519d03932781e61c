"""The `header` setting, for a file whose first reading cannot be right."""

from processor.drafting.model import Note, Setting
from processor.drafting.reshaping import period_in
from processor.readers.model import SET_ASIDE, TextTable


def header_for(table: TextTable) -> Setting | None:
    sheet = table.sheet
    if sheet.counts_cells > 1 and table.account.reasons.get(SET_ASIDE, 0) > table.cells.height:
        width = sheet.counts_cells
        first = next((row for row in sheet.head if len(row.cells) == width), None)
        if first and first.line > table.header.last_line:
            return Setting(str(first.line), Note(f"line {first.line} is the first with {width} cells, as most have"))
    if not table.header.lines and sheet.names is None and sheet.head:
        line, (_, *cells) = sheet.head[0]
        periods = [found[1] for cell in cells if (found := period_in(cell)) and found[1] == cell]
        if len(set(periods)) == len(cells) > 1 and periods in (sorted(periods), sorted(periods, reverse=True)):
            return Setting(str(line), Note(f"line {line} runs from {periods[0]} to {periods[-1]}, so it is a header"))
    return None
