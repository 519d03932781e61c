"""Which rows are a table's header."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from processor.core.texts import loose
from processor.readers.headers import name_hits, named_header, usual_width
from processor.readers.model import HEAD_ROWS, Header, Request, Row
from processor.table_finder.cells import (
    Cells,
    Kind,
    Profile,
    cell_at,
    filled,
    first_place,
    has_figures,
    is_prose,
    kind_of,
    opens_a_note,
    text_of,
)
from processor.table_finder.grid import Grid
from processor.table_finder.stacking import stacked_header

_MOST_LEVELS = 6
_SAMPLE = 12


@dataclass(frozen=True)
class Heading:
    """A header, where it stands in its grid, and what the rows below it look like."""

    header: Header
    rows: range  # empty where there is none
    profile: Profile
    doubt: int | None = None  # a row below it that may be labels or a record


def first_heading(grid: Grid, request: Request) -> Heading:
    sheet, lines = grid.sheet, request.parser.header
    if sheet.names is not None:
        return Heading(named_header(sheet.names, request), range(0), Profile.of(grid.rows(grid.tail[:-1])))
    marked = next((index for index in grid.head if grid.is_heading(index) and filled(grid.row(index)) > 1), None)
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
    profile = profile_below(grid, anchor)
    if (
        anchor == floor
        and anchor + 1 < grid.height
        and not grid.spans(anchor)
        and _is_plain_record(grid, anchor + 1, profile)
    ):
        return Heading(stacked_header(grid, [anchor], request), range(anchor, anchor + 1), profile)
    top = bottom = anchor
    while bottom - top < _MOST_LEVELS and _is_lower_level(grid, range(top, bottom + 1), profile, request):
        bottom += 1
    while top > floor and bottom - top < _MOST_LEVELS and _is_upper_level(grid, top - 1):
        top -= 1
    rows = range(top, bottom + 1)
    header = stacked_header(grid, rows, request)
    if header.score < len(request.wanted or ()):  # the var_map may name levels that their looks do not prove
        for wider in _wider(grid, rows, floor):
            if (other := stacked_header(grid, wider, request)).score > header.score:
                header, rows = other, wider
    below = rows.stop
    if below < grid.height and not _is_claimed(grid, below, request):
        is_labels = _is_labels(grid, below, profile)
        if is_labels or _numbers_the_columns(grid.row(below)):
            return Heading(
                header._replace(lines=(*header.lines, grid.line(below))), range(rows.start, below + 1), profile
            )
        if is_labels is None:
            return Heading(header, rows, profile, doubt=below)
    return Heading(header, rows, profile)


def _is_plain_record(grid: Grid, index: int, profile: Profile) -> bool:
    cells = grid.row(index)
    is_full = profile.sample and profile.sample[0] is cells and bool(cells[0]) and cells[0] != "(1)"
    return bool(is_full) and has_figures(cells) and not grid.is_heading(index) and all(grid.row(index - 1))


def _marked(grid: Grid, anchor: int, floor: int, request: Request) -> Heading:
    """On a printed page, the reader knows the header from where its words stand."""
    top = next((index + 1 for index in range(anchor - 1, floor - 1, -1) if not grid.is_heading(index)), floor)
    stop = next((index for index in range(anchor, grid.height) if not grid.is_heading(index)), grid.height)
    return Heading(stacked_header(grid, range(top, stop), request), range(top, stop), profile_below(grid, stop - 1))


def profile_below(grid: Grid, index: int) -> Profile:
    """Of the rows from the first with figures, which no header has, to the next gap."""
    below = range(index + 1, min(grid.height, index + 1 + _MOST_LEVELS + _SAMPLE))
    rows = [(place, cells) for place, cells in zip(below, grid.rows(below), strict=True) if filled(cells) > 1]
    rows = rows or list(zip(below, grid.rows(below), strict=True))
    start = next((n for n, (_, cells) in enumerate(rows[:_MOST_LEVELS]) if has_figures(cells)), 0)
    sample: list[Cells] = []
    for place, cells in rows[start : start + _SAMPLE]:
        if sample and not has_figures(cells) and (grid.spaced[place] or grid.spaced[place - 1]):
            if has_figures(sample[0]):
                break
        sample.append(cells)
    return Profile.of(sample)


def is_over_types(cells: Cells, profile: Profile) -> bool:
    """Words, or a run of years or ages, over columns of another kind."""
    alike, unlike = profile.weigh(cells)
    return filled(cells) > 1 and (unlike > 2 * alike or _is_series(cells, profile))


def _is_series(cells: Cells, profile: Profile) -> bool:
    places = [place for place in profile.places(Kind.NUMBER) if kind_of(cell_at(cells, place)) >= Kind.YEAR]
    is_alone = len(profile.sample) == 1 and profile.sample[0] is cells
    if len(places) < 2 or is_alone or not all(cells[place].isdecimal() for place in places):
        return False
    are_years = all(kind_of(cells[place]) is Kind.YEAR for place in places)
    steps = _steps([cells[place] for place in places])
    if are_years:
        first = [cell_at(profile.sample[0], place) for place in places]
        return 0 < max(map(abs, steps)) <= 20 and not all(kind_of(cell) is Kind.YEAR for cell in first)
    others = [[cell_at(row, place) for place in places] for row in profile.sample[:3] if row is not cells]
    return (
        len(places) > 4
        and steps == {1}
        and not any(all(map(str.isdecimal, row)) and _steps(row) == {1} for row in others)
    )


def _steps(numbers: Cells) -> set[int]:
    return {int(two) - int(one) for one, two in pairwise(numbers)}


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
        if is_block and not _is_fact(grid.row(index)) and _heads_records(grid, index, full[0]):
            return index
    for index in full[:-1]:
        cells = grid.row(index)
        if not (_is_fact(cells) or index in grid.ragged and counts[index] > usual and is_prose(text_of(cells))):
            return index
    return full[-1]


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


def _is_fact(cells: Cells) -> bool:
    """Such as "Year:" beside 2020."""
    return filled(cells) == 2 and cells[first_place(cells)].endswith(":")


def _is_claimed(grid: Grid, index: int, request: Request) -> bool:
    parser, text = request.parser, text_of(grid.row(index))
    return any(regex and regex.search(text) for regex in (parser.keep, parser.skip, parser.until))


def _is_lower_level(grid: Grid, rows: range, profile: Profile, request: Request) -> bool:
    index = rows.stop
    if index >= grid.height or _is_claimed(grid, index, request):
        return False
    upper, cells = grid.row(index - 1), grid.row(index)
    if any(span.bottom >= grid.line(index) for above in rows for span in grid.spans(above)):
        return True
    if filled(cells) == 1 and first_place(cells) <= first_place(profile.sample[0] if profile.sample else ()):
        return False  # a section
    if grid.is_heading(index) and grid.is_heading(index - 1):
        return True
    pairs = [(cell_at(upper, place), cell) for place, cell in enumerate(cells) if cell]
    if all(loose(above) == loose(cell) for above, cell in pairs):
        return False  # the header again
    groups = [cell for cell in upper if cell]
    is_open = any(not above for above, _ in pairs) or len(set(groups)) < len(groups)
    lacks_stub = any(share == 1 and not cell_at(cells, place) for place, share in enumerate(profile.shares))
    alike, unlike = profile.weigh(cells)
    if unlike > 2 * alike and not has_figures(cells) or _is_series(cells, profile) and is_open:
        return is_open or lacks_stub and not _recurs(cells, profile)
    is_divided = any(
        span.right > span.left and all(cell_at(cells, place) for place in (span.left, span.right))
        for span in grid.spans(index - 1)
    )
    return is_divided and not alike and (lacks_stub or grid.is_bold(index))


def _is_upper_level(grid: Grid, index: int) -> bool:
    cells, lower = grid.row(index), grid.row(index + 1)
    texts = [cell for cell in cells if cell]
    if not texts or grid.spaced[index + 1] or has_figures(cells) or texts[0].endswith(":") or opens_a_note(texts[0]):
        return False
    if any(span.bottom >= grid.line(index + 1) for span in grid.spans(index)):
        return True
    names = [cell for cell in lower if cell]
    repeats = len(set(names)) < len(names)
    if len(texts) == 1:
        is_inset = first_place(cells) > first_place(lower) or 0 < first_place(cells) == first_place(lower) and repeats
        return is_inset and bool(repeats or grid.spans(index) or grid.is_heading(index))
    if index in grid.ragged and grid.ragged[index] != len(lower):
        return repeats and not cells[0]
    completes = any(cell and not cell_at(lower, place) for place, cell in enumerate(cells[: len(lower)]))
    is_inset = first_place(cells) > first_place(lower)
    return repeats or completes or is_inset or grid.is_heading(index) or any(span.left for span in grid.spans(index))


def _wider(grid: Grid, rows: range, floor: int) -> list[range]:
    tops = range(rows.start, max(floor, rows.start - 2) - 1, -1)
    stops = [rows.stop]
    if rows.stop < grid.height and not has_figures(grid.row(rows.stop)):
        stops.append(rows.stop + 1)
    return [range(top, stop) for top in tops for stop in stops][1:]


def _recurs(cells: Cells, profile: Profile) -> bool:
    """Whether the words in a row's typed columns are values that other records have too."""
    return any(
        kind_of(other) is Kind.WORDS
        for place in profile.typed
        for row in profile.sample
        if row is not cells and cell_at(cells, place) and (other := cell_at(row, place))
    )


def _is_labels(grid: Grid, index: int, profile: Profile) -> bool | None:
    """Descriptions or units under the names. None where it may as well be a record."""
    cells, names = grid.row(index), grid.row(index - 1)
    alike, unlike = profile.weigh(cells)
    words = {cell_at(cells, place) for place in profile.typed if kind_of(cell_at(cells, place)) is Kind.WORDS}
    if alike or len(words) < 2 or len(profile.sample) < 2 or _recurs(cells, profile):
        return False
    if all(loose(cell_at(names, place)) == loose(cell) for place, cell in enumerate(cells) if cell):
        return False
    are_codes = any("_" in name or kind_of(name) is Kind.CODE for name in names)
    are_units = all(word[0] in "([#" for word in words)
    return True if are_codes or are_units or len(words) > 2 or grid.is_bold(index) else None


def _numbers_the_columns(cells: Cells) -> bool:
    """(1), (2), (3), as statistical tables print under their header."""
    texts = [cell for cell in cells if cell]
    return len(texts) > 2 and texts == [f"({number})" for number in range(1, len(texts) + 1)]
