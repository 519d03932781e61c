"""In text and HTML, a row with too few or too many cells has its values under the wrong headings."""

import numpy as np
import polars as pl

from processor.core import problems
from processor.readers.model import SET_ASIDE, Request
from processor.table_finder.cells import Cells, Profile, cell_at, text_of
from processor.table_finder.model import Draft, Verdict

_MISFIT = Verdict("record", SET_ASIDE)


def check_widths(draft: Draft, request: Request) -> None:
    grid, heading = draft.grid, draft.heading
    if not grid.sheet.counts_cells:
        return
    width = len(heading.header.names)
    named = max(
        (place + 1 for cells in grid.rows(heading.rows) for place, cell in enumerate(cells) if cell), default=width
    )
    named = max(named, len(request.parser.columns))
    is_record = draft.is_record()
    ragged = [index for index in grid.ragged if index in draft.body and is_record[index - draft.body.start]]
    is_record[np.array(ragged, np.intp) - draft.body.start] = False
    misfits = [index for index in ragged if not _fits(grid.row(index), named, width, heading.profile)]
    if grid.sheet.counts_cells > width:
        spare = [
            grid.column(place)[draft.body.start : draft.stop].is_not_null() for place in grid.places if place >= width
        ]
        is_record &= np.any([column.to_numpy() for column in spare], axis=0)
    if not named <= grid.sheet.counts_cells <= width:
        misfits += (np.flatnonzero(is_record) + draft.body.start).tolist()
    if misfits:
        _set_aside(draft, sorted(misfits), named)


def _fits(cells: Cells, named: int, width: int, profile: Profile) -> bool:
    """Empty cells to spare do no harm, unless a delimiter in a value may have pushed them out."""
    if len(cells) <= width:
        return len(cells) >= named
    if any(cells[width:]):
        return False
    last = width - 1
    may_be_shifted = bool(cells[last]) and any(not cell_at(row, last) for row in profile.sample)
    return not profile.weigh(cells)[1] and not may_be_shifted


def _set_aside(draft: Draft, indexes: list[int], named: int) -> None:
    grid, sheet = draft.grid, draft.grid.sheet
    rows = grid.rows(indexes)
    counts = [grid.ragged.get(index, sheet.counts_cells) for index in indexes]
    delimiter = sheet.details.get("delimiter")
    cause = f"wrong number of {'fields' if delimiter else 'cells'}"
    remedy = "Mend the line: quote text that holds the delimiter." if delimiter else "Mend the row."
    remedy += " If it is no record, `skip` it."
    if len(indexes) > 1 and len(indexes) == draft.is_record().sum() and min(counts) == max(counts):
        remedy = "If the header is at fault, give the parser its `header` row and all the names in `columns`."
    draft.verdicts |= dict.fromkeys(indexes, _MISFIT)
    draft.findings.problems.append(
        problems.problems(
            cause,
            remedy,
            line=pl.Series(grid.lines[indexes]),
            raw=pl.Series([delimiter.join(cells) if delimiter else text_of(cells) for cells in rows]),
            detail=pl.Series([f"{count}, where the header has {named}" for count in counts]),
        )
    )
