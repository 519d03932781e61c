"""Remarks of several cells below the last record, such as `Reviewed by` beside a name."""

from processor.table_finder.cells import CellKind, Cells, cell_at, filled, has_figures, kind_of, signs_off, text_of
from processor.table_finder.labels import strongest_label
from processor.table_finder.model import NOTE, Draft
from processor.table_finder.pasting import setting_for

_MOST_REMARKS = 12
_RECORDS_COMPARED = 40


def find_remarks(draft: Draft) -> None:
    """They have fewer cells than any record, and a blank row or their wording sets the first of them apart."""
    grid, is_record = draft.grid, draft.is_record()
    last = [index for index in draft.body[-_MOST_REMARKS:] if is_record[index - draft.body.start]]
    run: list[int] = []
    while last and last[-1] not in draft.kept and _has_no_values(draft, grid.row(last[-1])):
        run.insert(0, last.pop())
    for place, first in enumerate(run):
        above = [index for index in range(draft.body.start, first)[:_RECORDS_COMPARED] if index not in draft.verdicts]
        records, remarks = grid.rows(above), grid.rows(run[place:])
        if len(records) < 2 or max(map(filled, remarks)) >= min(map(filled, records)):
            continue
        is_apart = grid.spaced[first] and not grid.spaced[draft.body.start + 1 : first].any()
        is_worded_so = signs_off(text_of(remarks[0])) and not any(signs_off(text_of(cells)) for cells in records)
        is_astray = not remarks[0][0] and draft.heading.profile.weigh(remarks[0])[1] > 0
        if is_worded_so or is_apart and is_astray:
            draft.verdicts |= dict.fromkeys(run[place:], NOTE)
            return
        if is_apart and filled(remarks[0]) > 1:
            until, keep = (setting_for(name, [text_of(remarks[0])]) for name in ("until", "keep"))
            remedy = f"If it is a remark, give the parser {until}; else {keep}."
            draft.refuse(first, "note", "a short row that stands apart below the records may be a remark", remedy)
            return


def _has_no_values(draft: Draft, cells: Cells) -> bool:
    profile = draft.heading.profile
    has_markers = any(kind_of(cell_at(cells, place)) is CellKind.MARKER for place in profile.typed)
    return not (has_figures(cells) or has_markers or profile.weigh(cells)[0] or strongest_label(cells)[0])
