"""Wholes that account for every record: one row that sums all the rest, or a row for each group of them.

That leaves chance so little room that one column of figures can show them.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from processor.table_finder.cells import CellKind, cell_at, first_place, kind_of
from processor.table_finder.figures import Comparison, Figures, Floats, significant_digits
from processor.table_finder.grid import Indexes, Mask
from processor.table_finder.labels import NATIONS
from processor.table_finder.model import Draft
from processor.table_finder.runs import FEWEST_PARTS, halves, in_steps

_SURE_DIGITS = 5
_KEY_COLUMNS = 4
_PARTS_COMPARED = 40


def sum_of_all(draft: Draft, figures: Figures) -> dict[int, Comparison]:
    """A row that is the sum of all the rest, in more digits than chance would give."""
    for row, sums in _against_the_rest(draft, figures):
        digits = _digits(draft, figures, row, sums)
        if digits > 1 and digits >= _digits_needed(draft, figures, row, sums) and has_parts(figures, row, sums):
            return {row: sums}
    return {}


def _against_the_rest(draft: Draft, figures: Figures) -> Iterator[tuple[int, Comparison]]:
    """The first row, the last, and any between them that holds about half of a column's sum."""
    figures.count(counts := draft.is_record())
    records = np.flatnonzero(counts)
    if len(records) < 3:
        return
    first, last = int(records[0]), int(records[-1])
    yield first, figures.compare(first, range(first + 1, last + 1))
    yield last, figures.compare(last, range(first, last))
    if draft.grid.is_large:
        return
    between = {*records[halves(np.nan_to_num(figures.values[records]))].tolist()} - {first, last}
    for row in sorted(between)[:_KEY_COLUMNS]:
        figures.count(counts & (np.arange(len(counts)) != row))
        yield row, figures.compare(row, range(first, last + 1))


def _digits(draft: Draft, figures: Figures, row: int, sums: Comparison) -> int:
    """In which a row agrees with the sums. One that may be rounded shows fewer, and one that differs counts against."""
    printed = figures.values[row]
    is_rounded = (np.abs(printed - sums.sums) <= math.sqrt(sums.size)) & (np.abs(printed) > 999)
    is_close = sums.differs & is_rounded & (sums.size > 2)
    digits = sum(map(significant_digits, set(printed[sums.agrees])))
    if digits and (steps := _in_steps(figures, row, sums)):
        digits = min(digits, sum(map(significant_digits, steps)))
    digits += sum(significant_digits(value) - 1 for value in set(printed[is_close]))
    if not digits:
        return 0
    is_code = np.array(figures.places) < _label_place(draft, row)
    return digits - 2 * int((figures.explained(row, sums).differs & ~is_close & ~is_code).sum())


def _digits_needed(draft: Draft, figures: Figures, row: int, sums: Comparison) -> int:
    """The more parts there are, the less often does one record outweigh them all."""
    grid, index = draft.grid, draft.body.start + row
    if grid.is_bold(index) or row == sums.rows.stop and grid.is_ruled(index):
        return 2
    rows = np.flatnonzero(figures.counts[sums.rows.start : sums.rows.stop])[:_PARTS_COMPARED] + sums.rows.start
    parts = int((np.nan_to_num(figures.values[rows][:, _proving(sums)]) != 0).sum(axis=0).max())
    place = _label_place(draft, row)
    label = cell_at(grid.row(index), place)
    others = [cell_at(cells, place) for cells in grid.rows((rows + draft.body.start).tolist())]
    if label in NATIONS or parts > 2 and _is_of_another_kind(draft, label, others):
        return 2
    if parts < 3:
        return _SURE_DIGITS + 2
    needed = _SURE_DIGITS + 1 - int(math.log2(parts))
    if row in sums.rows:  # any row might have been the one
        return needed + 1
    return needed - 2 * _breaks_the_order(label, others, is_first=row < sums.rows.start)


def _proving(sums: Comparison) -> Mask:
    return sums.agrees if sums.agrees.any() else sums.differs


def _label_place(draft: Draft, row: int) -> int:
    """The first column of words in which the records differ."""
    profile = draft.heading.profile
    places = (place for place in profile.places(CellKind.WORDS) if len({*profile.column(place)}) > 2)
    return next(places, first_place(draft.grid.row(draft.body.start + row)))


def _is_of_another_kind(draft: Draft, label: str, others: Sequence[str]) -> bool:
    """It lacks a word such as County that all the others have, is alone in capitals, or names the table."""
    shared = set.intersection(*({*other.split()} for other in others)) - {*label.split()}
    is_in_title = len(label) > 3 and label in draft.title and not any(other in draft.title for other in others)
    is_in_capitals = len(label) > 4 and label.isupper() and not any(map(str.isupper, others))
    return bool(shared) or is_in_title or is_in_capitals or kind_of(label) is CellKind.MARKER


def _breaks_the_order(label: str, others: Sequence[str], is_first: bool) -> bool:
    are_sorted = all(one < two for one, two in pairwise(others))
    return are_sorted and kind_of(label) is CellKind.WORDS and (label > others[0] if is_first else label < others[-1])


def idle_digits(figures: Figures, row: int, sums: Comparison) -> float:
    """Those of its `surprise` that agree as a matter of course."""
    steps = _in_steps(figures, row, sums)
    return max(0, sums.surprise - sum(map(math.log10, steps))) if steps else 0


def _in_steps(figures: Figures, row: int, sums: Comparison) -> set[int]:
    records = figures.counts.nonzero()[0]
    parts = records[records.searchsorted(sums.rows.start) :][: sums.size]
    return in_steps(figures.values, sums.agrees, row, parts, records)


def has_parts(figures: Figures, row: int, sums: Comparison) -> bool:
    """A row that repeats one other, with zeros between them, is no sum."""
    rows, columns = slice(sums.rows.start, sums.rows.stop), _proving(sums)
    parts = figures.values[rows][figures.counts[rows]][:, columns]
    return not (parts == figures.values[row, columns]).all(axis=1).any()


def heads_of_groups(draft: Draft, figures: Figures) -> dict[int, Comparison]:
    """States, each above or each below its counties, and perhaps their nation at one end."""
    figures.count(draft.is_record())
    records = np.flatnonzero(figures.counts)
    if len(records) < 6 or draft.grid.is_large:
        return {}
    values = np.nan_to_num(figures.values[records])
    keys = np.flatnonzero((values >= 0).all(axis=0) & values.any(axis=0))
    for key in keys[np.argsort(-values[:, keys].max(axis=0) / values[:, keys].mean(axis=0))][:_KEY_COLUMNS]:
        for step in (1, -1):
            for start in (0, 1):
                if found := _groups_from(draft, figures, records[::step], values[::step, key], start):
                    return found
    return {}


def _groups_from(draft: Draft, figures: Figures, records: Indexes, column: Floats, start: int) -> dict[int, Comparison]:
    """Where each group may end costs a digit. Groups that stop short of the table's end need one more."""
    found, digits, stop = {}, 0, start
    for head, stop in _chain(column, start):
        row, ends = int(records[head]), records[[head + 1, stop - 1]]
        found[row] = sums = figures.compare(row, range(ends.min(), ends.max() + 1))
        digits += _digits(draft, figures, row, sums) - 1 if has_parts(figures, row, sums) else -1
    is_complete = len(found) > 1 and stop >= len(records) - 1
    if digits < _SURE_DIGITS - is_complete or stop - start - len(found) < FEWEST_PARTS:
        return {}
    return found | _nation(figures, np.flatnonzero(figures.counts), found)


def _chain(column: Floats, head: int) -> Iterator[tuple[int, int]]:
    """Each figure that is the sum of those after it, and where they stop, which is the next to try."""
    running = column.cumsum()
    slack = 1e-9 + 1e-14 * running[-1]
    while head < len(column) - 1:
        stop = int(running.searchsorted(running[head] + column[head] + slack, "right"))
        if stop == head + 1 or running[stop - 1] - running[head] < column[head] - slack:
            return
        yield head, stop
        head = stop


def _nation(figures: Figures, records: Indexes, heads: dict[int, Comparison]) -> dict[int, Comparison]:
    counts, first, last = figures.counts.copy(), int(records[0]), int(records[-1])
    counts[list(heads)] = False
    figures.count(counts)
    ends = {first: figures.compare(first, range(first + 1, last + 1)), last: figures.compare(last, range(first, last))}
    return {row: sums for row, sums in ends.items() if row not in heads and sums.agrees.any()}
