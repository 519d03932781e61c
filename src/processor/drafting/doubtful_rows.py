"""The parser settings that settle the rows which the table finder set aside."""

from collections.abc import Callable, Mapping

from processor.core.errors import counted, listed
from processor.drafting.model import DraftedSetting, Note, Value
from processor.drafting.words import names_a_code
from processor.readers.model import SET_ASIDE, TextTable
from processor.table_finder.cells import CellKind, Cells, kind_of, text_of
from processor.table_finder.grid import Grid
from processor.table_finder.pasting import pattern_for

ReadAgain = Callable[[Mapping[str, Value]], TextTable | None]

_MOST_SKIPPED = 60
_CHECKED_COLUMNS = 6


def settings_for(table: TextTable, read_again: ReadAgain) -> dict[str, DraftedSetting]:
    if not table.findings.problems or not (lines := _doubtful_lines(table)):
        return {}
    grid = Grid(table.sheet)
    rows = grid.rows(grid.lines.searchsorted(lines[:_MOST_SKIPPED]).tolist())
    words = (next((cell for cell in cells if kind_of(cell) is CellKind.WORDS), text_of(cells))[:40] for cells in rows)
    shown = f"{counted(len(lines), 'row')} ({listed(dict.fromkeys(words), 3)})"
    if (regex := table.advice.get("totals")) and (totals := _totals(regex, shown, read_again)):
        return {"totals": totals}
    if len(lines) > _MOST_SKIPPED:
        return {}
    first = next(found for found in table.findings.problems if found.height).row(0, named=True)
    cause = ": ".join(filter(None, [first["cause"], first["column"], first["detail"]]))
    why = f"`skip` leaves out {shown}, unchecked, since {cause}. If a row is a record, `keep` it instead"
    return {"skip": DraftedSetting(pattern_for(map(_start, rows)), Note(why, is_doubt=True))}


def _doubtful_lines(table: TextTable) -> list[int]:
    """Of totals, notes, and rows below the last total. A broken record is no such doubt: it must stop the run."""
    last_total = max((int(group.lines.max()) for group in table.left_out if group.role == "total"), default=None)
    faulty = {line for found in table.findings.problems for line in found["line"].head(1000)}
    broken = {row.line for row in table.sheet.ragged}
    return sorted(
        line
        for group in table.left_out
        if group.reason == SET_ASIDE or group.role == "total"
        for line in group.lines.tolist()
        if group.reason == SET_ASIDE or line in faulty
        if group.role in ("total", "note") or last_total and line > last_total and line not in broken
    )


def _totals(regex: str, rows: str, read_again: ReadAgain) -> DraftedSetting | None:
    why = f"totals, though not called so: {rows} equal the sums of other rows. Each run checks them"
    if (table := read_again({"totals": regex})) is None:
        return None
    faulty = {column for found in table.findings.problems for column in found["column"]}
    if not faulty:
        return DraftedSetting(regex, Note(why))
    summed = [
        name
        for place, name in enumerate(table.header.names)
        if name not in faulty and not names_a_code(name) and str(place) in table.cells
        if kind_of(str(table.cells[str(place)][0] or "")) is CellKind.NUMBER
    ]
    setting: Value = {"row": regex, "columns": summed[:_CHECKED_COLUMNS]}
    if None in faulty or not summed or not (table := read_again({"totals": setting})) or table.findings.problems:
        return None
    is_doubt = len(faulty) * 2 > len(summed)
    return DraftedSetting(setting, Note(f"{why}. They are no sums under {listed(sorted(faulty), 3)}", is_doubt))


def _start(cells: Cells) -> str:
    """A row's text up to its first figure, so that `Total 12` does not take `Total Wine` too."""
    filled = [cell for cell in cells if cell]
    words = next((place for place, cell in enumerate(filled) if kind_of(cell) is CellKind.WORDS), len(filled))
    return text_of(filled[: words + 2])[:120]
