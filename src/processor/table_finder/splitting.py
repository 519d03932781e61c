"""Split a grid into its tables, each with its titles and header."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from processor.core.texts import loose
from processor.readers.headers import name_hits
from processor.readers.model import Request
from processor.readers.titles import is_same_title
from processor.table_finder.cells import (
    Cells,
    cell_at,
    filled,
    has_figures,
    is_prose,
    opens_a_note,
    text_of,
)
from processor.table_finder.grid import Grid
from processor.table_finder.header import Heading, heading_at
from processor.table_finder.labels import Label, strongest_label
from processor.table_finder.levels import is_over_types, profile_below
from processor.table_finder.model import COPY, HEADER, REPEAT, TITLE, Draft, is_kept
from processor.table_finder.pasting import setting_for

_CAPTION = re.compile(r"(?:table|exhibit|schedule|appendix|tabelle|tableau|tabla|cuadro)\s+[\dA-Z]", re.IGNORECASE)
_LEAST_COPIED, _MOST_COPIED = 3, 1000  # rows


def first_draft(grid: Grid, heading: Heading) -> Draft:
    draft = _draft(grid, heading, 0)
    draft.title = "\n".join(filter(None, [grid.sheet.caption, draft.title]))
    return draft


def _draft(grid: Grid, heading: Heading, start: int) -> Draft:
    titles = range(start, heading.rows.start)
    verdicts = dict.fromkeys(titles, TITLE) | dict.fromkeys(heading.rows, HEADER)
    title = "\n".join(dict.fromkeys(map(text_of, grid.rows(titles))))
    return Draft(grid, heading, start, grid.height, title, verdicts=verdicts)


def split(grid: Grid, heading: Heading, suspects: Sequence[int], request: Request) -> list[Draft]:
    """A header that only comes again, under the same title or none, begins no new table."""
    grid.fetch(suspects)
    drafts, floor, starts = [first_draft(grid, heading)], heading.rows.stop, [[heading.rows.stop]]
    for index in suspects if grid.sheet.names is None else ():
        current = drafts[-1]
        if index < floor or not (later := _heading(current, index, floor, request)):
            continue
        following = _draft(grid, later, _titles_start(current, later.rows.start, floor))
        if later.header.names == current.heading.header.names and is_same_title(current.title, following.title):
            current.verdicts |= following.verdicts | dict.fromkeys(later.rows, REPEAT)
            starts[-1].append(later.rows.stop)
        else:
            current.stop = following.start
            drafts.append(following)
            starts.append([later.rows.stop])
        floor = later.rows.stop
    for draft, pieces in zip(drafts, starts, strict=True):
        _leave_out_copy(draft, pieces, request)
        inside = suspects[bisect_left(suspects, draft.body.start) : bisect_left(suspects, draft.stop)]
        draft.suspects = [index for index in inside if index not in draft.verdicts]
    return drafts


def _heading(current: Draft, index: int, floor: int, request: Request) -> Heading | None:
    """The header that begins at or around a row, if one does."""
    grid, earlier, cells = current.grid, current.heading, current.grid.row(index)
    if filled(cells) < 2 or is_kept(cells, request):
        return None
    if repeated := _repeated(current, index, floor):
        return Heading(earlier.header, repeated, earlier.profile)
    if request.parser.columns or earlier.profile.fits(cells) and not _follows_a_break(grid, index):
        return None
    known = {loose(cell) for row in grid.rows(earlier.rows) for cell in row if cell}
    hits = max(name_hits(cells, request), len(known.intersection(map(loose, filter(None, cells)))))
    alike, unlike = earlier.profile.weigh(cells)
    is_named = hits > 1 and hits * 2 > filled(cells) and not (alike and has_figures(cells))
    if is_named or grid.is_heading(index) and not has_figures(cells) or _looks_new(current, index, hits):
        return heading_at(grid, index, floor, request)
    return None


def _repeated(current: Draft, index: int, floor: int) -> range | None:
    """The rows of the table's own header, if they come again here. Some of their cells may be blank."""
    grid, heading = current.grid, current.heading
    levels = grid.rows(heading.rows) or [heading.header.names]

    def repeats(cells: Cells, names: Cells) -> bool:
        return all(loose(cell) == loose(cell_at(names, place)) for place, cell in enumerate(cells) if cell)

    depth = next((depth for depth, names in enumerate(levels) if repeats(grid.row(index), names)), None)
    if depth is None:
        return None
    rows = range(index - depth, index - depth + len(levels))
    if rows.start >= floor and rows.stop <= grid.height and all(map(repeats, grid.rows(rows), levels)):
        return rows
    return range(index, index + 1) if len(heading.header.lines) < 2 or not _follows_a_break(grid, index) else None


def _follows_a_break(grid: Grid, index: int) -> bool:
    return bool(grid.spaced[index]) or index > 0 and filled(grid.row(index - 1)) == 1


def _looks_new(current: Draft, index: int, hits: int) -> bool:
    grid, cells = current.grid, current.grid.row(index)
    if index + 1 >= grid.height or strongest_label(cells[:1])[0] >= Label.BARE or opens_a_note(text_of(cells)):
        return False
    if not (hits or _follows_a_break(grid, index) or index in grid.ragged):
        return False
    below, earlier = profile_below(grid, index), current.heading.profile
    if max(map(filled, below.sample)) < 2:
        return False
    is_apart = grid.spaced[index] or filled(grid.row(index - 1)) == 1 and _is_title(current, index - 1)
    if is_over_types(cells, below):
        return bool(is_apart) or hits > 0 and below.weigh(cells)[1] > 1
    if has_figures(cells) or not is_apart:
        return False
    is_retyped = all(earlier.weigh(row)[1] > earlier.weigh(row)[0] for row in (cells, *below.sample[:2]))
    is_resized = index in grid.ragged and grid.ragged.get(index + 1) == grid.ragged[index] != len(earlier.kinds)
    return is_retyped or is_resized or bool(_CAPTION.match(text_of(grid.row(index - 1))))


def _is_title(current: Draft, index: int) -> bool:
    grid = current.grid
    text = text_of(grid.row(index))
    is_styled = grid.spaced[index] or grid.is_bold(index) or index in grid.ragged or grid.spans(index)
    is_known = is_same_title(current.title, text)
    return bool(is_styled or is_known or is_prose(text) or _CAPTION.match(text))


def _titles_start(current: Draft, header: int, floor: int) -> int:
    """The titles of a later table are the lone cells above its header, from the gap or the notes that end the last."""
    grid, start = current.grid, header
    for index in range(header - 1, floor - 1, -1):
        cells = grid.row(index)
        text = text_of(cells)
        if is_same_title(current.title, text):
            start = index
            continue
        if filled(cells) > 1 and not _CAPTION.match(text) or opens_a_note(text) or text[:1] in "*†‡":
            break
        if grid.spaced[index + 1] and (start < header or not (grid.spaced[index] or _CAPTION.match(text))):
            break
        if _is_title(current, index) or current.title and index == header - 1:
            start = index
        if _CAPTION.match(text):
            break
    return start


def _leave_out_copy(draft: Draft, starts: Sequence[int], request: Request) -> None:
    """Some exports print a table twice. Only its total proves that: two months may have the same rows."""
    grid = draft.grid
    if len(starts) != 2 or starts[1] - starts[0] > _MOST_COPIED:
        return
    first, second = (
        [index for index in rows if index not in draft.verdicts and filled(grid.row(index)) > 1]
        for rows in (range(*starts), range(starts[1], min(draft.stop, starts[1] + _MOST_COPIED + 1)))
    )
    texts = [*map(text_of, grid.rows(first))]
    if not first or texts != [*map(text_of, grid.rows(second))] or is_kept(grid.row(second[0]), request):
        return
    others = {*range(starts[0], second[-1])} - {*first, *second, *draft.verdicts}
    has_labels = any(not opens_a_note(text_of(cells)) for cells in grid.rows(others))
    if strongest_label(grid.row(first[-1]))[0] >= Label.BARE:
        draft.verdicts |= dict.fromkeys(second, COPY)
    elif len({*texts}) >= _LEAST_COPIED and not has_labels:
        remedy = (
            f"If they are further records, give the parser {setting_for('keep', texts[:1], is_whole=True)}. "
            "If they are a copy, remove it from the file; or `keep` them, and give the operation `distinct`."
        )
        for index in second:
            draft.refuse(index, "record", "the rows below a repeated header only repeat those above it", remedy)
