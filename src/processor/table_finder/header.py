"""Which rows are a table's header."""

from collections.abc import Sequence

from processor.core.structs import Struct
from processor.readers.headers import name_hits, named_header, usual_width
from processor.readers.model import HEAD_ROWS, Header, Request, Row
from processor.table_finder.cells import (
    Profile,
    filled,
    first_place,
    has_figures,
    is_pair,
    is_prose,
    text_of,
)
from processor.table_finder.grid import Grid
from processor.table_finder.levels import (
    MOST_LEVELS,
    is_claimed,
    is_labels,
    is_lower_level,
    is_over_types,
    is_printers_row,
    is_upper_level,
    profile_below,
    wider_ranges,
)
from processor.table_finder.stacking import stacked_header


class Heading(Struct, frozen=True):
    """A header, where it stands in its grid, and what the rows below it look like."""

    header: Header
    rows: range  # empty where there is none
    profile: Profile
    doubt: int | None = None  # a row below it that may be labels or a record


def first_heading(grid: Grid, request: Request) -> Heading:
    sheet, lines = grid.sheet, request.parser.header
    if sheet.names is not None:
        return Heading(named_header(sheet.names, request), range(0), Profile.of(grid.rows(grid.tail[:-1])))
    headings = filter(grid.is_heading, grid.head if sheet.heading else ())
    marked = next((index for index in headings if filled(grid.row(index)) > 1), None)
    if lines is not None and not (sheet.pages and marked is not None):
        return _declared(grid, lines, request)
    if not grid.height:
        return Heading(named_header([], request), range(0), Profile.of([]))
    head = range(min(grid.height, HEAD_ROWS))
    if (named := _naming_row(grid, head, request)) == 0:
        return heading_at(grid, 0, 0, request)
    likely = _likeliest_row(grid, head) if marked is None else marked
    if named is not None and not (likely < named and _heads_records(grid, likely, named)):
        return heading_at(grid, named, 0, request)
    if likely != marked and _is_record(grid, likely):
        return _above_record(grid, likely, request)
    return heading_at(grid, likely, 0, request)


def _above_record(grid: Grid, first: int, request: Request) -> Heading:
    """A header with blanks, or none."""
    profile = profile_below(grid, first - 1)
    margin = first_place(grid.row(first))
    above = [index for index in range(first) if filled(cells := grid.row(index)) > 1 or first_place(cells) > margin]
    while above and has_figures(cells := grid.row(above[-1])) and profile.weigh(cells)[0]:
        first = above.pop()  # a record with blanks
    if above and first - above[-1] <= 3:
        if profile.weigh(cells := grid.row(above[-1]))[1] or is_over_types(cells, profile):
            return heading_at(grid, above[-1], 0, request)
    return _without_header(grid, first, request)


def heading_at(grid: Grid, anchor: int, floor: int, request: Request) -> Heading:
    """The header that a row belongs to. It begins at `floor` or below."""
    if grid.sheet.pages and grid.is_heading(anchor):
        return _marked(grid, anchor, floor, request)
    profile, rows = profile_below(grid, anchor), range(anchor, anchor + 1)
    if anchor == floor and rows.stop < grid.height and _is_plain_record(grid, rows.stop, profile):
        return Heading(stacked_header(grid, rows, request), rows, profile)
    header, rows = _stack(grid, rows, floor, profile, request)
    below = rows.stop
    if below == grid.height or is_claimed(grid, below, request):
        return Heading(header, rows, profile)
    if verdict := is_labels(grid, below, profile):
        return _with_row_below(grid, header, rows)
    return Heading(header, rows, profile, doubt=below if verdict is None else None)


def _with_row_below(grid: Grid, header: Header, rows: range) -> Heading:
    """It belongs to the header, and adds nothing to the names."""
    header = header._replace(lines=(*header.lines, grid.line(rows.stop)))
    return Heading(header, range(rows.start, rows.stop + 1), profile_below(grid, rows.stop))


def _stack(grid: Grid, rows: range, floor: int, profile: Profile, request: Request) -> tuple[Header, range]:
    while len(rows) <= MOST_LEVELS and is_lower_level(grid, rows, profile, request):
        rows = range(rows.start, rows.stop + 1)
    while rows.start > floor and len(rows) <= MOST_LEVELS and is_upper_level(grid, rows.start - 1):
        rows = range(rows.start - 1, rows.stop)
    header = stacked_header(grid, rows, request)
    if header.score < len(request.wanted or ()):  # the var_map may name levels that their looks do not prove
        for wider in wider_ranges(grid, rows, floor):
            if (other := stacked_header(grid, wider, request)).score > header.score:
                header, rows = other, wider
    return header, rows


def _is_plain_record(grid: Grid, index: int, profile: Profile) -> bool:
    """The usual case, settled at little cost: figures right under a header that has no blanks."""
    cells = grid.row(index)
    is_marked = grid.is_heading(index) or grid.spans(index - 1) or is_printers_row(cells, profile)
    is_first = bool(profile.sample) and profile.sample[0] is cells and bool(cells[0])
    return is_first and not is_marked and all(grid.row(index - 1)) and has_figures(cells)


def _marked(grid: Grid, anchor: int, floor: int, request: Request) -> Heading:
    """On a printed page, the reader knows the header from where its words stand."""
    top = next((index + 1 for index in range(anchor - 1, floor - 1, -1) if not grid.is_heading(index)), floor)
    stop = next((index for index in range(anchor, grid.height) if not grid.is_heading(index)), grid.height)
    rows, profile = range(top, stop), profile_below(grid, stop - 1)
    header = stacked_header(grid, rows, request)
    if stop < grid.height and not is_claimed(grid, stop, request) and is_printers_row(grid.row(stop), profile):
        return _with_row_below(grid, header, rows)
    return Heading(header, rows, profile)


def _declared(grid: Grid, lines: Sequence[int], request: Request) -> Heading:
    if not lines:
        return _without_header(grid, 0, request)
    if grid.sheet.pages:  # `header` counts the table's rows, not the page's lines
        indexes = [line - 1 for line in lines if line <= grid.height]
    else:
        indexes = grid.indexes_of(lines).tolist()
    if not indexes:
        start = grid.index_of(lines[-1])
        return Heading(named_header([], request, tuple(lines)), range(start, start), profile_below(grid, start - 1))
    rows = range(indexes[0], indexes[-1] + 1)
    return Heading(stacked_header(grid, indexes, request), rows, profile_below(grid, rows[-1]))


def _without_header(grid: Grid, start: int, request: Request) -> Heading:
    width = usual_width([Row(0, cells) for cells in grid.rows(grid.head[start:])])
    return Heading(named_header([""] * width, request), range(start, start), profile_below(grid, start - 1))


def _naming_row(grid: Grid, head: range, request: Request) -> int | None:
    """The first row with about as many of the var_map's names as any."""
    if not request.wanted:
        return None
    scores = []
    for cells in grid.rows(head):
        scores.append((name_hits(cells, request), filled(cells) > 1))  # a title can be one of the names
        if scores[-1] >= (len(request.wanted), True):
            break
    most, has_company = max(scores)
    close = (index for index, score in enumerate(scores) if score[0] * 2 > most and score[1] >= has_company)
    return next(close, None)


def _likeliest_row(grid: Grid, head: range) -> int:
    """The first row that is about as full as the table's."""
    counts = [filled(cells) for cells in grid.rows(head)]
    several = sorted(count for count in counts if count > 1)
    usual = several[len(several) * 3 // 4] if len(several) > 1 or counts[0] > 1 else 1
    full = [index for index in head if counts[index] >= max(min(2, usual), usual * 0.65)]
    for index in range(full[0]):  # a narrower table may stand first
        is_block = counts[index] > 1 and counts[index + 1 : full[0]].count(counts[index]) > 1
        if is_block and not is_pair(grid.row(index)) and _heads_records(grid, index, full[0]):
            return index
    for index in full[:-1]:
        if not (is_pair(grid.row(index)) or _is_title_with_commas(grid, index, counts[index] > usual)):
            return index
    return full[-1]


def _is_title_with_commas(grid: Grid, index: int, is_wider: bool) -> bool:
    """It has not the table's number of fields, and is prose or stands above a whole header."""
    if index not in grid.ragged:
        return False
    below = grid.row(index + 1)
    is_above_header = (
        index + 1 not in grid.ragged and all(below) and is_over_types(below, profile_below(grid, index + 1))
    )
    return is_above_header or is_wider and is_prose(text_of(grid.row(index)))


def _heads_records(grid: Grid, index: int, limit: int) -> bool:
    """Whether another table stands above the row `limit`."""
    rows = [cells for cells in grid.rows(range(index + 1, limit)) if filled(cells) > 1 and has_figures(cells)]
    return bool(rows) and is_over_types(grid.row(index), Profile.of(rows))


def _is_record(grid: Grid, index: int) -> bool:
    profile, cells = profile_below(grid, index), grid.row(index)
    if not profile.sample:
        return has_figures(cells)
    alike, unlike = profile.weigh(cells)
    following = grid.row(index + 1) if index + 1 < grid.height else ()
    heads_words = not has_figures(cells) and is_over_types(following, profile)
    return alike > unlike and not (is_over_types(cells, profile) or grid.is_bold(index) or heads_words)
