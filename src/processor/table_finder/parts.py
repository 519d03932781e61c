"""Rows such as `of which: women`, whose figures are in another row's too.

The label does not say how far the parts go on, nor which level is wanted. Only a printed total settles that.
"""

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from processor.readers.model import Request
from processor.table_finder.categories import CATEGORY_ROWS, categories_in
from processor.table_finder.cells import CellKind, Cells, cell_at, filled, first_place, kind_of, text_of
from processor.table_finder.figures import rough_number
from processor.table_finder.grid import Mask
from processor.table_finder.labels import PART_WORDS, Part, announces_parts, part_of, speaks_of_parts
from processor.table_finder.model import Draft, Verdict, is_kept
from processor.table_finder.pasting import setting_for

_PART = Verdict("note", "parts of the row above")
_MOST_LISTED = 30  # under one "of which"
_ONLY_THE_WORDS = re.compile(rf"\W*(?:{PART_WORDS})\W*", re.IGNORECASE)


class Parts(NamedTuple):
    rows: set[int]
    headings: set[int]  # "of which:" on a row of its own


def find_parts(draft: Draft, request: Request) -> Parts:
    """Their headings are left out at once, or they would pass for the labels of sections."""
    parts, is_record = Parts(set(), set()), draft.is_record()
    whole = None
    for index, place in _worded(draft):
        cells = draft.grid.row(index)
        if announces_parts(cells[place]):
            parts.rows.update(_listed_below(draft, index, cells))
            continue
        if index - 1 not in parts.rows and index - 1 not in parts.headings:
            whole = _row_above(draft, index)
        if whole is None or not is_record[index - draft.body.start] or not (part := _judged(cells, place, whole)):
            continue
        if filled(cells) == 1 and _ONLY_THE_WORDS.fullmatch(cells[place]):
            parts.headings.add(index)
            parts.rows.update(_listed_below(draft, index, whole))
        elif _is_part(draft, cells, part, whole):
            parts.rows.update([index, *_going_on(draft, index, whole)])
    draft.verdicts |= {index: _PART for index in parts.headings if not is_kept(draft.grid.row(index), request)}
    return parts


def _worded(draft: Draft) -> list[tuple[int, int]]:
    """The index and place of each such label, but for those that recur as a category."""
    grid, body = draft.grid, draft.body
    found: dict[int, int] = {}
    for place in draft.heading.profile.places(CellKind.WORDS, CellKind.EMPTY, CellKind.CODE):
        column = grid.column(place)[body.start : body.stop]
        for row in column.str.contains(rf"(?i)^\W*(?:{PART_WORDS})|of which\W*$").arg_true():
            found.setdefault(body.start + row, place)
    grid.fetch(found)
    if len(found) > 1:
        draft.categories = {*draft.categories, *categories_in(grid.rows(body[:CATEGORY_ROWS]))}
    labels = ((index, place, cell_at(grid.row(index), place)) for index, place in sorted(found.items()))
    return [
        (index, place)
        for index, place, text in labels
        if speaks_of_parts(text) and (place, text) not in draft.categories
    ]


def _row_above(draft: Draft, index: int) -> Cells | None:
    above = (draft.grid.row(other) for other in range(index - 1, draft.body.start - 1, -1)[:_MOST_LISTED])
    return next((cells for cells in above if filled(cells) > 1), None)


def _judged(cells: Cells, place: int, whole: Cells) -> Part:
    """A remark such as "including tax" stands beside a label or a date of the row's own, or answers "excluding"."""
    part, label = part_of(cells[place]), text_of(whole)
    own = [kind_of(cell) for before, cell in enumerate(cells[:place]) if cell and cell != cell_at(whole, before)]
    is_usual = CellKind.PERIOD in own or label.islower() or "excl" in label.lower()
    return Part.NONE if CellKind.WORDS in own or part is Part.LIKELY and is_usual else part


def _is_part(draft: Draft, cells: Cells, part: Part, whole: Cells) -> bool:
    """Only a table of figures has parts. Sure words need none beside them, since their label may go on below."""
    places = draft.heading.profile.places(CellKind.NUMBER)
    if part is Part.SURE:
        return bool(places)
    return any(kind_of(cell_at(cells, place)) >= CellKind.YEAR for place in places) and _fits_in(draft, [cells], whole)


def _fits_in(draft: Draft, rows: Collection[Cells], whole: Cells) -> bool:
    """Whether together they are no more than the whole, in most columns: a rate or a code may be."""
    pairs = [
        (sum(abs(rough_number(cell_at(cells, place))) for cells in rows), abs(rough_number(cell_at(whole, place))))
        for place in draft.heading.profile.places(CellKind.NUMBER)
        if place != first_place(whole)
    ]
    fits = [part <= all_ * 1.001 for part, all_ in pairs if part]
    return sum(fits) * 2 >= len(fits)


def _below(draft: Draft, index: int) -> Iterator[tuple[int, Cells]]:
    for other in range(index + 1, draft.stop)[:_MOST_LISTED]:
        if other in draft.verdicts or draft.grid.spaced[other] or filled(cells := draft.grid.row(other)) < 2:
            return
        yield other, cells


def _listed_below(draft: Draft, heading: int, whole: Cells) -> list[int]:
    """As many rows as the whole has room for, and the first in any case."""
    listed: dict[int, Cells] = {}
    for index, cells in _below(draft, heading):
        if listed and not _fits_in(draft, [*listed.values(), cells], whole):
            break
        listed[index] = cells
    return list(listed)


def _going_on(draft: Draft, first: int, whole: Cells) -> Iterator[int]:
    """More parts, which do not say so again: they are inset, or begin in lower case where the whole does not."""
    for index, cells in _below(draft, first):
        is_lower = text_of(cells).split()[0].islower() and text_of(whole)[0].isupper()
        is_inset = first_place(cells) > first_place(whole) and _ONLY_THE_WORDS.fullmatch(draft.grid.row(first)[0])
        if not (is_lower or is_inset) or not _fits_in(draft, [cells], whole):
            return
        yield index


def settle_parts(draft: Draft, request: Request, parts: Parts, find_totals: Callable[[Draft, Request], None]) -> None:
    """Totals are sought with the parts as records, and then without them."""
    is_record = draft.is_record()
    rows = [index for index in sorted(parts.rows) if is_record[index - draft.body.start]]
    find_totals(as_records := draft.trial(), request)
    is_summed = _summed(as_records)
    rows = [index for index in rows if index not in as_records.verdicts and not is_summed[index]]
    if not rows:
        draft.adopt(as_records)
        return
    without = draft.trial()
    without.verdicts |= dict.fromkeys(rows, _PART)
    find_totals(without, request)
    is_summed = _summed(without)
    draft.adopt(without)
    for index in rows:
        if is_kept(draft.grid.row(index), request):
            del draft.verdicts[index]
    _refuse(draft, [index for index in rows if index in draft.verdicts and not is_summed[index]], parts.headings)


def _summed(draft: Draft) -> Mask:
    """For each row of the grid, whether it lies among those of a total that adds up."""
    is_summed = np.zeros(draft.grid.height, bool)
    for rows in draft.summed:
        is_summed[draft.body.start + rows.start : draft.body.start + rows.stop] = True
    return is_summed


def _refuse(draft: Draft, indexes: list[int], headings: Collection[int]) -> None:
    if not indexes:
        return
    second_lines = [index + 1 for index in indexes if index in draft.rewritten and index + 1 in draft.verdicts]
    starts = [_start(cells) for cells in draft.grid.rows(sorted({*headings, *indexes, *second_lines}))]
    remedy = (
        f"To leave such rows out, give the parser {setting_for('skip', starts)}. To read them, give `keep` the same."
    )
    if headings:
        remedy += " The file does not show where the parts end, so see that these are the right rows."
    for index in indexes:
        draft.refuse(index, "note", "a row is a part of one above it, so sums would count it twice", remedy)


def _start(cells: Cells) -> str:
    """Sure words stand for all the rows that begin with them. Any other label is given whole."""
    place = next((place for place, cell in enumerate(cells) if kind_of(cell) is CellKind.WORDS), first_place(cells))
    label = text_of(cells[: place + 1])
    if part_of(label) is Part.SURE and (words := re.match(rf"\W*(?:{PART_WORDS})", label, re.IGNORECASE)):
        return words[0]
    return label + " " * (filled(cells[place:]) > 1)
