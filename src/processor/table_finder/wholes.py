"""Totals that are named after their whole, as a state is among its counties. Only arithmetic shows them."""

import math
from collections.abc import Sequence

import numpy as np

from processor.core.errors import counted, listed
from processor.readers.model import Request
from processor.table_finder.categories import counted_twice, is_category
from processor.table_finder.cells import CellKind, cell_at, first_place, kind_of, text_of
from processor.table_finder.figures import Comparison, Figures
from processor.table_finder.grid import Indexes
from processor.table_finder.model import Draft, is_kept
from processor.table_finder.partitions import has_parts, heads_of_groups, idle_digits, sum_of_all
from processor.table_finder.pasting import pattern_for, setting_for
from processor.table_finder.runs import FEWEST_PARTS, equal_runs

_KEY_COLUMNS = 6
_LEVELS = 4
_MOST_NAMED = 60


def find_wholes(draft: Draft, figures: Figures, request: Request) -> None:
    grid, start = draft.grid, draft.body.start
    found = _wholes(draft, figures)
    rows = [row for row in sorted(found) if not is_kept(grid.row(start + row), request)]
    if not rows or _are_categories(draft, [start + row for row in rows], request):
        return
    texts = [_distinct_start(draft, start + row) for row in rows[:_MOST_NAMED]]
    draft.advice["totals"] = pattern_for(texts)
    remedy = (
        f"If it is a total, give the parser {setting_for('totals', texts)}, which checks it and leaves it out. "
        "If it is a record, give `keep` the same."
    )
    for row in rows:
        sums = found[row]
        side = "around" if row in sums.rows else "above" if sums.rows.start < row else "below"
        columns = f"in {counted(int(sums.agrees.sum()), 'column')}" if sums.agrees.any() else "but for rounding"
        detail = f"{counted(sums.size, 'row')} {side} it, {columns}"
        cause = "a row equals the sum of others, so sums would count it twice"
        draft.refuse(start + row, "total", cause, remedy, detail)


def _wholes(draft: Draft, figures: Figures) -> dict[int, Comparison]:
    """Each pass takes out one level, such as states and then their country."""
    found: dict[int, Comparison] = {}
    counts = draft.is_record()
    for _ in range(_LEVELS if len(figures.places) > 1 and counts.sum() > FEWEST_PARTS else 0):
        figures.count(counts)
        if not (level := _sums_of_neighbours(figures, has_siblings=bool(found))):
            break
        found |= level
        counts[list(level)] = False
    return heads_of_groups(draft, figures) | found or sum_of_all(draft, figures)


def _sums_of_neighbours(figures: Figures, has_siblings: bool) -> dict[int, Comparison]:
    records = np.flatnonzero(figures.counts)
    found: dict[int, Comparison] = {}
    small: dict[int, Comparison] = {}
    for row, rows in _possible_sums(figures, records):
        sums = figures.compare(row, rows)
        compared = int((sums.agrees | sums.differs).sum())
        # Among many columns, rows and spans, some digits agree by chance.
        needed = 2 + math.log10(max(1, compared * (compared - 1) / 2))
        if sums.size < len(records) - 1:
            reaches_end = rows.start == records[0] or rows.stop > records[-1]
            needed += math.log10(len(records)) + (1 if reaches_end or has_siblings else 2)
        if sums.agrees.sum() < max(2, compared / 3) or sums.surprise < needed or not has_parts(figures, row, sums):
            continue
        surprise = sums.surprise - idle_digits(figures, row, sums)
        if sums.size >= FEWEST_PARTS and surprise >= needed:
            found[row] = sums
        elif surprise >= 2 * needed:
            small[row] = sums
    return small | found if found or has_siblings else {}


def _possible_sums(figures: Figures, records: Indexes) -> list[tuple[int, range]]:
    """Spans next to a row whose sums equal it in two columns, and all the rest for the first row and the last."""
    values, last = np.nan_to_num(figures.values[records]), len(records) - 1
    rising = np.flatnonzero((values >= 0).all(axis=0))
    keys = rising[np.argsort(-(values[:, rising] > 0).sum(axis=0), kind="stable")[:_KEY_COLUMNS]]
    possible = {(0, 1, last + 1), (last, 0, last), *equal_runs(values, keys, fewest=2)}
    spans = (span for span in sorted(possible) if span[1] < span[2])
    return [(int(records[row]), range(records[start], records[stop - 1] + 1)) for row, start, stop in spans]


def _are_categories(draft: Draft, indexes: Sequence[int], request: Request) -> bool:
    """Such as "In House" above its kinds, for every jail."""
    sample = draft.grid.rows(draft.body[:2000])
    rows = draft.grid.rows([index for index in indexes if index in draft.body[:2000]] or indexes[:200])
    for place in draft.heading.profile.places(CellKind.WORDS, CellKind.CODE):
        texts = {cell_at(cells, place) for cells in rows}
        column = [cell_at(cells, place) for cells in sample]
        recur = len(texts) * 2 <= len(rows) and all(texts)
        if recur and (len(set(column)) * 2 <= len(column) or is_category(sample, place, min(texts))):
            name = draft.heading.header.names[place]
            draft.findings.notes.append(counted_twice(request.file.name, listed(sorted(texts), 3), name))
            return True
    return False


def _distinct_start(draft: Draft, index: int) -> str:
    """A row's text up to its first words, and more where a city is named like its state."""
    cells = draft.grid.row(index)
    words = next((place for place, cell in enumerate(cells) if kind_of(cell) is CellKind.WORDS), first_place(cells))
    label = text_of(cells[: words + 1]) + " "
    return text_of(cells[: words + 3]) if draft.grid.texts.str.starts_with(label).sum() > 1 else label
