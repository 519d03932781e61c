"""Check each total against the sums of its rows."""

from collections.abc import Collection

import numpy as np

from processor.core import problems
from processor.core.errors import counted
from processor.core.texts import loose
from processor.readers.model import Request
from processor.table_finder.cells import first_place, text_of
from processor.table_finder.figures import Comparison, Figures
from processor.table_finder.labels import label_text
from processor.table_finder.model import is_kept
from processor.table_finder.pasting import setting_for
from processor.table_finder.scopes import Scopes

_FEW = 60


def check_totals(scopes: Scopes, request: Request) -> bool:
    """Gives whether one of them sums all the records, which proves that no record is a total."""
    draft, figures = scopes.draft, scopes.figures
    checked: set[int] = set()
    sums_all, summed = False, []
    for row in scopes.totals:
        best = figures.explained(row, scopes.best(row))
        if best.differs.any() and draft.in_bulk and len(scopes.totals) < _FEW:
            best = _with_skipped_rows(scopes, row) or best
        if best.differs.any() and row == scopes.totals[-1]:
            best = _with_earlier_tables(scopes, row) or best
        checked.update(np.flatnonzero(best.agrees).tolist())
        sums_all |= bool(best.agrees.any()) and best.size >= figures.total_size
        if best.differs.any():
            _report(scopes, row, best, _judged_places(scopes, best, request))
        elif best.agrees.any():
            summed.append(best.rows)
    draft.totals, draft.checked, draft.summed = len(scopes.totals), len(checked), summed
    return sums_all


def _with_skipped_rows(scopes: Scopes, row: int) -> Comparison | None:
    """A total may count the records that `skip` leaves out."""
    draft, figures = scopes.draft, scopes.figures
    counts = figures.counts.copy()
    for indexes in draft.in_bulk.values():
        counts[indexes - draft.body.start] = True
    figures.count(counts)
    best = figures.explained(row, scopes.best(row))
    scopes.recount()
    return best if best.agrees.any() and not best.differs.any() else None


def _with_earlier_tables(scopes: Scopes, row: int) -> Comparison | None:
    """The last total may close a table that goes on from other sheets or pages."""
    figures, names = scopes.figures, scopes.draft.heading.header.names
    carried = np.zeros(len(figures.places) + 1)
    for draft in reversed(scopes.draft.earlier):
        places = {name: place for place, name in enumerate(draft.heading.header.names)}
        columns = {
            place: draft.grid.column(places.get(names[place], -1))[draft.body.start : draft.stop]
            for place in figures.places
        }
        earlier = Figures(columns, names, figures.mark, is_rounded=False, totals=None)
        earlier.count(draft.is_record())
        carried += earlier.running[-1]
        best = figures.compare(row, range(row), carried)
        if best.agrees.any() and not best.differs.any():
            return best
    return None


def _judged_places(scopes: Scopes, best: Comparison, request: Request) -> Collection[int]:
    """The columns that the run reads. If none proves the row a total, any may refute it."""
    header, totals = scopes.draft.heading.header, request.parser.totals
    listed = {loose(name) for name in totals.columns} if totals else set()
    if places := [place for place, name in enumerate(header.names) if loose(name) in listed]:
        return places
    return scopes.figures.places if request.wanted is None or not best.agrees.any() else header.used


def _report(scopes: Scopes, row: int, best: Comparison, judged: Collection[int]) -> None:
    draft, figures = scopes.draft, scopes.figures
    index = draft.body.start + row
    cells = draft.grid.row(index)
    label = label_text(cells, figures.places)
    start = [label or text_of(cells)]
    remedy = (
        "Compare the rows with the source. If its own total is wrong or rounded, give the parser "
        f"`totals: {{{setting_for('row', start).strip('`')}, tolerance: N}}` or {setting_for('skip', start)}. "
        f"If the row is a record, give it {setting_for('keep', start)}."
    )
    for column in np.flatnonzero(best.differs).tolist():
        place = figures.places[column]
        is_code = label and place == first_place(cells)  # such as 99, before the label
        if place in judged and not is_code:
            rows = f"{counted(best.size, 'row')} {'sums' if best.size == 1 else 'sum'}"
            total = figures.shown(best.sums[column], column)
            found = problems.problems(
                "the printed total differs from the sum",
                remedy,
                line=draft.grid.line(index),
                column=draft.heading.header.names[place],
                raw=cells[place],
                detail=f"{label or 'it'} prints {cells[place]}, but its {rows} to {total}",
            )
            draft.findings.problems.append(found)


def refuse_records_below(scopes: Scopes, request: Request) -> None:
    """What follows the total of a whole table, and is in no total, is seldom its records."""
    draft, counts, last = scopes.draft, scopes.figures.counts, scopes.totals[-1]
    grid, start = draft.grid, draft.body.start
    if not counts[last:].any() or "sub" in text_of(grid.row(start + last)).lower():
        return
    best = scopes.best(last)
    if best.rows.stop != last or best.size != counts[:last].sum():
        return
    indexes = (np.flatnonzero(counts[last:])[:_FEW] + start + last).tolist()
    below = {
        index: label_text(cells, scopes.figures.places) or text_of(cells)
        for index, cells in zip(indexes, grid.rows(indexes), strict=True)
        if not is_kept(cells, request)
    }
    for index in below:
        remedy = (
            f"To end the table above it, give the parser {setting_for('until', [*below.values()][:1])}. "
            f"If it is a record, give it {setting_for('keep', below.values())}."
        )
        draft.refuse(index, "record", "a row stands below the table's total, and is not in it", remedy)
