"""The parser settings that settle the rows which the table finder set aside."""

from processor.core.errors import counted, listed
from processor.drafting.model import Note, Setting
from processor.readers.model import SET_ASIDE, TextTable
from processor.table_finder.cells import Cells, Kind, kind_of, text_of
from processor.table_finder.grid import Grid
from processor.table_finder.pasting import pattern_for

_MOST_SKIPPED = 60


def settings_for(table: TextTable) -> dict[str, Setting]:
    doubtful = [group for group in table.left_out if group.reason == SET_ASIDE and group.role in ("total", "note")]
    if not doubtful:
        return {}
    grid = Grid(table.sheet)
    lines = sorted(int(line) for group in doubtful for line in group.lines)
    labels = [_label(cells) for cells in grid.rows(grid.lines.searchsorted(lines[:_MOST_SKIPPED]).tolist())]
    rows = f"{counted(len(lines), 'row')} ({listed(dict.fromkeys(label.strip() for label in labels), 3)})"
    if totals := table.advice.get("totals"):
        why = f"totals, though not called so: {rows} equal the sums of other rows. Each run checks them"
        return {"totals": Setting(totals, Note(why))}
    if len(lines) > _MOST_SKIPPED or not all(labels):
        return {}
    first = next(found for found in table.findings.problems if found.height).row(0, named=True)
    cause = ": ".join(filter(None, [first["cause"], first["column"], first["detail"]]))
    why = f"{rows} left out with `skip`, unchecked, since {cause}. If a row is a record, `keep` it instead"
    return {"skip": Setting(table.advice.get("skip") or pattern_for(labels), Note(why, is_doubt=True))}


def _label(cells: Cells) -> str:
    """The text that a row begins with, up to its figures. Without words, it is the whole row."""
    filled = [cell for cell in cells if cell]
    first = next((place for place, cell in enumerate(filled) if kind_of(cell) is Kind.WORDS), len(filled))
    # A label such as "Total" is followed by one figure, so that "Total Wine" is not taken too.
    return text_of(filled[: first + 2])[:120]
