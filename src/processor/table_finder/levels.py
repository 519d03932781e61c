"""Whether the rows next to a header belong to it."""

import re
from itertools import pairwise
from string import ascii_lowercase

from processor.core.texts import loose
from processor.readers.model import Request
from processor.table_finder.cells import (
    CellKind,
    Cells,
    Profile,
    cell_at,
    filled,
    first_place,
    has_figures,
    is_rule,
    kind_of,
    opens_a_note,
    text_of,
)
from processor.table_finder.grid import Grid

MOST_LEVELS = 6
_SAMPLE = 12
_UNIT = re.compile(r"\(?(?:[$€£%#]|[$€£]? ?['’]?000['’]?s|[$€£'’]{1,2}000)\)?")


def profile_below(grid: Grid, index: int) -> Profile:
    """Of the rows from the first with figures, which no header has, to the next gap."""
    below = range(index + 1, min(grid.height, index + 1 + MOST_LEVELS + _SAMPLE))
    rows = [(place, cells) for place, cells in zip(below, grid.rows(below), strict=True) if filled(cells) > 1]
    rows = rows or list(zip(below, grid.rows(below), strict=True))
    start = next((n for n, (_, cells) in enumerate(rows[:MOST_LEVELS]) if has_figures(cells)), 0)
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
    places = [place for place in profile.places(CellKind.NUMBER) if kind_of(cell_at(cells, place)) >= CellKind.YEAR]
    is_alone = len(profile.sample) == 1 and profile.sample[0] is cells
    if len(places) < 2 or is_alone or not all(cells[place].isdecimal() for place in places):
        return False
    are_years = all(kind_of(cells[place]) is CellKind.YEAR for place in places)
    steps = _steps([cells[place] for place in places])
    if are_years:
        first = [cell_at(profile.sample[0], place) for place in places]
        return 0 < max(map(abs, steps)) <= 20 and not all(kind_of(cell) is CellKind.YEAR for cell in first)
    others = [[cell_at(row, place) for place in places] for row in profile.sample[:3] if row is not cells]
    return (
        len(places) > 4
        and steps == {1}
        and not any(all(map(str.isdecimal, row)) and _steps(row) == {1} for row in others)
    )


def _steps(numbers: Cells) -> set[int]:
    return {int(two) - int(one) for one, two in pairwise(numbers)}


def is_claimed(grid: Grid, index: int, request: Request) -> bool:
    parser, text = request.parser, text_of(grid.row(index))
    return any(regex and regex.search(text) for regex in (parser.keep, parser.skip, parser.until))


def is_lower_level(grid: Grid, rows: range, profile: Profile, request: Request) -> bool:
    index = rows.stop
    if index >= grid.height or is_claimed(grid, index, request):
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
        if upper[0] and not lacks_stub and not _is_series(cells, profile):  # a record may have a word for a figure
            return is_open and unlike > 1 and not _recurs(cells, profile)
        return is_open or lacks_stub and not _recurs(cells, profile)
    is_divided = any(
        span.right > span.left and all(cell_at(cells, place) for place in (span.left, span.right))
        for span in grid.spans(index - 1)
    )
    return is_divided and not alike and (lacks_stub or grid.is_bold(index))


def is_upper_level(grid: Grid, index: int) -> bool:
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


def wider_ranges(grid: Grid, rows: range, floor: int) -> list[range]:
    tops = range(rows.start, max(floor, rows.start - 2) - 1, -1)
    stops = [rows.stop]
    if rows.stop < grid.height and not has_figures(grid.row(rows.stop)):
        stops.append(rows.stop + 1)
    return [range(top, stop) for top in tops for stop in stops][1:]


def _recurs(cells: Cells, profile: Profile) -> bool:
    """Whether the words in a row's typed columns are values that other records have too."""
    return any(
        kind_of(other) is CellKind.WORDS
        for place in profile.typed
        for row in profile.sample
        if row is not cells and cell_at(cells, place) and (other := cell_at(row, place))
        if filled(row) * 2 > filled(cells) or has_figures(row)  # not a remark below the table
    )


def is_labels(grid: Grid, index: int, profile: Profile) -> bool | None:
    """Descriptions or units under the names. None where it may as well be a record."""
    cells, names = grid.row(index), grid.row(index - 1)
    has_unit = not cells[0] and any(map(_UNIT.fullmatch, cells)) and max(map(kind_of, cells)) <= CellKind.WORDS
    if has_unit or is_printers_row(cells, profile):
        return True
    alike, unlike = profile.weigh(cells)
    if alike or not unlike or len(profile.sample) < 2 or _recurs(cells, profile):
        return False
    pairs = [(cell_at(names, place), cell) for place, cell in enumerate(cells) if cell]
    if all(loose(name) == loose(cell) for name, cell in pairs):
        return False
    are_codes = any("_" in name or kind_of(name) is CellKind.CODE for name in names)
    if all(cell[0] in "([#" for _, cell in pairs):
        return True
    if sum(_spells_out(*pair) for pair in pairs) > len(pairs) / 2:
        return are_codes or None
    words = {
        cell for place in profile.typed if kind_of(cell := cell_at(cells, place)) in (CellKind.WORDS, CellKind.CODE)
    }
    if len(words) < 2 or not any(kind_of(word) is CellKind.WORDS for word in words) and len(words) < len(profile.typed):
        return False
    are_units = all(word[0] in "([#" for word in words)
    return True if are_codes or are_units or len(words) > 2 or grid.is_bold(index) else None


def _spells_out(name: str, label: str) -> bool:
    """As Geography does GEO_ID."""
    return any(part in label.lower() for part in re.findall(r"[^\W\d_]{3,}", name.lower()))


def is_printers_row(cells: Cells, profile: Profile) -> bool:
    """What statistical tables print under their header: a rule, the signs of units, or the columns' numbers."""
    texts = [cell for cell in cells if cell]
    are_units = not cells[0] and all(map(_UNIT.fullmatch, texts))
    return are_units or is_rule(cells) or len(texts) > 1 and _are_column_numbers(texts, profile)


def _are_column_numbers(texts: Cells, profile: Profile) -> bool:
    """(1), (2), (3) or (a), (b), (c). A workbook may hold (1) as -1. Without brackets, they may be ranks."""
    keys = [text.strip("()[]-").lower() for text in texts]
    are_numbers = keys == [str(number) for number in range(1, len(keys) + 1)]
    if all(text[0] in "([" for text in texts):
        return are_numbers or keys == list(ascii_lowercase[: len(keys)])
    others = [row for rest in profile.sample if are_numbers and (row := [*filter(None, rest)]) != texts]
    are_labelled = bool(others) and all(kind_of(row[0]) is CellKind.WORDS for row in others)
    return are_labelled and not {cell for row in others for cell in row[1:]} <= {*keys}
