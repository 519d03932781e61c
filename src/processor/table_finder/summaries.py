"""Average, Median and the like, below a table's records."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from processor.table_finder.cells import CellKind, cell_at, first_place, kind_of
from processor.table_finder.figures import Figures
from processor.table_finder.grid import Mask
from processor.table_finder.labels import label_text, statistic_of
from processor.table_finder.model import TOTAL, Draft
from processor.table_finder.pasting import pattern_for, setting_for

_STATISTICS: dict[str, Callable[[Any], Any]] = {
    "mean": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
    "count": len,
}


def find_statistics(draft: Draft, figures: Figures, totals: Collection[int]) -> None:
    grid, start = draft.grid, draft.body.start
    run: dict[int, str] = {}
    for index in (np.flatnonzero(figures.counts)[:-7:-1] + start).tolist():
        cells = grid.row(index)
        if index in draft.kept or not (name := statistic_of(cells[first_place(cells)])):
            break
        run[index] = name
    counts = figures.counts.copy()
    counts[np.array(list(run), np.intp) - start] = False
    if not run or counts.sum() < 2:
        return
    proven = [index for index, name in run.items() if _is_statistic(draft, figures, index, name, counts)]
    first = min([*proven, *(index for index in totals if index > min(run) - 2)], default=None)
    is_apart = any(_stands_apart(draft, index) for index in run)
    if first is None and not is_apart:
        return
    draft.verdicts |= dict.fromkeys(proven, TOTAL)
    doubtful = sorted(run.keys() - proven)
    texts = [label_text(cells, figures.places) for cells in grid.rows(doubtful)]
    for index in doubtful:
        draft.advice["skip"] = pattern_for(texts)
        remedy = f"To leave it out, give the parser {setting_for('skip', texts)}. If it is a record, `keep` it."
        draft.refuse(
            index, "total", "a row below the records seems to sum them up, but their figures do not give it", remedy
        )


def find_balance(draft: Draft, figures: Figures, totals: Sequence[int]) -> None:
    """A last row, such as Net income, that is the difference of the two totals above it."""
    records = np.flatnonzero(figures.counts)
    if len(totals) < 2 or not len(records) or records[-1] != totals[-1] + 1:
        return
    index = draft.body.start + int(records[-1])
    first, second, printed = np.nan_to_num(figures.values[[*totals[-2:], records[-1]]])
    if (
        index not in draft.kept
        and np.abs(printed).sum() >= 10
        and np.allclose(np.abs(first - second), np.abs(printed), rtol=1e-12)
    ):
        draft.verdicts[index] = TOTAL


def _is_statistic(draft: Draft, figures: Figures, index: int, name: str, counts: Mask) -> bool:
    if name == "count" and [cell for cell in draft.grid.row(index) if cell][1:] == [str(counts.sum())]:
        return True  # in whichever column it stands
    row, agreeing, compared = index - draft.body.start, 0, 0
    for column in np.flatnonzero(~np.isnan(figures.values[row])) if name in _STATISTICS else ():
        values = figures.values[counts, column]
        if len(values := values[~np.isnan(values)]):
            slack = 0.5001 * 10.0 ** -int(figures.decimals[row, column])
            agreeing += abs(_STATISTICS[name](values) - figures.values[row, column]) <= slack
            compared += 1
    return agreeing * 2 > compared


def _stands_apart(draft: Draft, index: int) -> bool:
    """Average may be a grade, as Good is. State Average is none."""
    profile, cells = draft.heading.profile, draft.grid.row(index)
    *scope, word = cells[first_place(cells)].split()
    if draft.grid.spaced[index] or draft.grid.is_bold(index) or scope and statistic_of(word) in ("mean", "median"):
        return True
    if profile.kind(first_place(cells)) in (CellKind.YEAR, CellKind.PERIOD):
        return True
    places = [place for place in profile.places(CellKind.WORDS) if profile.shares[place] == 1]
    return sum(kind_of(cell_at(cells, place)) <= CellKind.MARKER for place in places) * 2 >= max(1, len(places))
