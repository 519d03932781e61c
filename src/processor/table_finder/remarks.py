"""Rows of several cells below the last record: remarks such as `Reviewed by` beside a name, and spare or empty rows."""

from processor.readers.model import Request
from processor.table_finder.cells import (
    CellKind,
    Cells,
    cell_at,
    filled,
    has_figures,
    is_pivots_blank,
    is_spare,
    is_void,
    kind_of,
    signs_off,
    text_of,
)
from processor.table_finder.labels import statistic_of, strongest_label
from processor.table_finder.model import NOTE, Draft, Verdict, is_kept
from processor.table_finder.pasting import until_or_keep

_SPARE = Verdict("note", "spare rows of a form, with only zeros or blanks")
_EMPTY = Verdict("note", "rows that only say that they are empty")
_MOST_REMARKS = 12
_RECORDS_COMPARED = 40


def find_empty_rows(draft: Draft, request: Request) -> None:
    """A pivot table's "(blank)" anywhere, and rows of NULL or N/A below the last record, as a query's grid ends."""
    grid, is_record = draft.grid, draft.is_record()
    if len(draft.heading.header.names) < 2:
        return
    empty = [index for index in draft.suspects if is_pivots_blank(grid.row(index))]
    for index in reversed(draft.body if _has_labels(draft) else ()):
        if not (grid.sheet.is_whole or index in grid.tail) or grid.sheet.goes_on or not is_void(grid.row(index)):
            break
        empty.append(index)
    for index in empty:
        if is_record[index - draft.body.start] and not is_kept(grid.row(index), request):
            draft.verdicts[index] = _EMPTY


def _has_labels(draft: Draft) -> bool:
    """Among measurements alone, or answers that are often N/A, an empty row is one more case."""
    rows = [cells for cells in draft.heading.profile.sample if not is_void(cells)]
    return bool(rows) and any(_are_labels(rows, place) for place in range(len(rows[0])))


def find_spare_rows(draft: Draft) -> None:
    """A form's formulas go on below its last entry, where they give zero."""
    grid, is_record, used = draft.grid, draft.is_record(), draft.heading.header.used
    spare: list[int] = []
    for index in reversed(draft.body):
        if not (grid.sheet.is_whole or index in grid.tail):  # the columns that were not read may hold anything
            return
        cells = grid.row(index)
        if not is_record[index - draft.body.start] or not spare and strongest_label(cells)[0]:
            continue
        if index in draft.kept or not is_spare(cells, used):
            break
        spare.append(index)
    records = _records_above(draft, spare[-1]) if len(spare) > 1 else []
    if len(records) > 1 and any(_are_labels(records, place) for place in used or range(len(records[0]))):
        draft.verdicts |= dict.fromkeys(spare, _SPARE)


def _are_labels(records: list[Cells], place: int) -> bool:
    return all(kind_of(cell_at(cells, place)) in (CellKind.WORDS, CellKind.CODE) for cells in records)


def find_remarks(draft: Draft) -> None:
    """They have fewer cells than any record, and a blank row or their wording sets the first of them apart."""
    grid, is_record = draft.grid, draft.is_record()
    last = [index for index in draft.body[-_MOST_REMARKS:] if is_record[index - draft.body.start]]
    run: list[int] = []
    while last and last[-1] not in draft.kept and _may_be_remark(draft, grid.row(last[-1])):
        run.insert(0, last.pop())
    for place, first in enumerate(run):
        records, remarks = _records_above(draft, first), grid.rows(run[place:])
        if len(records) < 2 or max(map(filled, remarks)) >= min(map(filled, records)):
            continue
        is_apart = grid.spaced[first] and not grid.spaced[draft.body.start + 1 : first].any()
        is_worded_so = signs_off(text_of(remarks[0])) and not any(signs_off(text_of(cells)) for cells in records)
        is_astray = not remarks[0][0] and draft.heading.profile.weigh(remarks[0])[1] > 0
        if is_worded_so or is_apart and is_astray:
            draft.verdicts |= dict.fromkeys(run[place:], NOTE)
            return
        if is_apart and filled(remarks[0]) > 1:
            remedy = until_or_keep(text_of(remarks[0]), "a remark")
            draft.refuse(first, "note", "a short row that stands apart below the records may be a remark", remedy)
            return


def _records_above(draft: Draft, stop: int) -> list[Cells]:
    indexes = range(draft.body.start, stop)[:_RECORDS_COMPARED]
    return draft.grid.rows(index for index in indexes if index not in draft.verdicts)


def _may_be_remark(draft: Draft, cells: Cells) -> bool:
    """It has no values, or is a name and its value where the records are far wider."""
    profile = draft.heading.profile
    if strongest_label(cells)[0] or statistic_of(cells[0]):
        return False
    is_pair = filled(cells) == filled(cells[:2]) == 2 and sum(profile.shares) > 3
    has_markers = any(kind_of(cell_at(cells, place)) is CellKind.MARKER for place in profile.typed)
    return is_pair or not (has_figures(cells) or has_markers or profile.weigh(cells)[0])
