"""The rows of a grid that need a look. An ordinary table has none, and costs a glance at its ends."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import polars as pl

from processor.core.texts import loose
from processor.readers.model import Request
from processor.table_finder.categories import categories_in
from processor.table_finder.cells import (
    CellKind,
    Cells,
    Profile,
    cell_at,
    filled,
    first_place,
    has_figures,
    is_spare,
    is_void,
    opens_a_note,
    signs_off,
)
from processor.table_finder.figures import rough_number, rough_number_with_comma, significant_digits
from processor.table_finder.grid import Grid
from processor.table_finder.header import Heading
from processor.table_finder.labels import (
    COMMON_LABEL,
    NATIONS,
    SUMMARY_WORD,
    WHOLE_LABELS,
    Label,
    label_of,
    speaks_of_parts,
    statistic_of,
    strongest_label,
)
from processor.table_finder.runs import possible_wholes

_FEW_ROWS = 2000  # which Python searches sooner than Polars starts to
_COMMON_LABEL = "|".join(COMMON_LABEL).replace(".", r"\.")  # twice as fast as `contains_any` with as many words
_MOST_GAPS = 500
_FEW_BLANKS = 20
_LEVELS = 3  # such as a nation, a region and a state
_RARE_SUM = 30_000
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)


def odd_ends(grid: Grid, heading: Heading) -> tuple[list[int], set[tuple[int, str]]]:
    """Among the first and last rows, which are known whole. With them, the labels that recur as categories."""
    start, profile = heading.rows.stop, heading.profile
    ends = sorted({*grid.head[start:], *range(max(start, grid.tail.start), grid.height)})
    rows = grid.rows(ends)
    if grid.sheet.names is not None:
        return [
            index for index, cells in zip(ends, rows, strict=True) if strongest_label(cells)[0] >= Label.BARE
        ], set()
    usual: set[tuple[int, str]] = set()
    odd = {index for index in grid.ragged if index >= start}
    texts = set().union(*rows)
    if len(heading.header.names) > 1 and "" in texts:
        odd |= {index for index, cells in zip(ends, rows, strict=True) if "" in cells and _is_lone(grid, index, cells)}
    names = {cell for cells in grid.rows(heading.rows) for cell in cells if cell and not cell.isdigit()}
    if not names.isdisjoint(texts):
        odd |= {index for index, cells in zip(ends, rows, strict=True) if len(names.intersection(cells)) > 1}
    if any(map(_has_summary_word, _shapes(texts))):
        usual = categories_in(rows)
        odd |= {index for index, cells in zip(ends, rows, strict=True) if _is_summary(cells, usual, index in grid.tail)}
    if ends:
        odd |= {index for index in ends[-3:] if _may_be_note(grid.row(index), profile, grid.is_large)}
        if is_void(rows[-1]) or is_spare(rows[-1], heading.header.used) and not is_spare(rows[0], heading.header.used):
            odd.add(ends[-1])
        first, last = rows[: len(grid.head) - start], rows[: -len(grid.tail) - 1 : -1]
        if first and _may_sum(grid, first, range(ends[len(first) - 1] + 1, grid.height), profile):
            odd.add(ends[0])
        if last and _may_sum(grid, last, range(ends[-len(last)] - 1, start - 1, -1), profile):
            odd.add(ends[-1])
    if not NATIONS.isdisjoint(texts):
        odd.update(_nations(ends, rows, profile))
    return sorted(odd), usual


def _shapes(texts: Iterable[str]) -> set[str]:
    """Ids, dates and numbers come to a few texts, once their digits are alike."""
    return set("\n".join(texts).translate(_DIGITS_ALIKE).split("\n"))


@lru_cache(maxsize=1 << 14)
def _has_summary_word(cell: str) -> bool:
    return bool(SUMMARY_WORD.search(cell.lower()))


def _is_lone(grid: Grid, index: int, cells: Cells) -> bool:
    """One cell, a pair such as "Fund:" and "General", or a code and the start of a label that the next row ends."""
    if (count := filled(cells)) == 2 and cells[0] and " " in cells[1] and index + 1 < grid.height:
        if not grid.row(index + 1)[0]:
            return True
    return count == 1 or cells[first_place(cells)].endswith(":")


def _may_be_note(cells: Cells, profile: Profile, is_large: bool) -> bool:
    """One bad value at the end of a large table is no reason to search all of it."""
    is_unlike = False
    if not has_figures(cells[:0:-1]):  # from the right, where they mostly stand
        alike, unlike = profile.weigh(cells)
        is_unlike = unlike > 0 and not (is_large and alike and all(cells))
    first = cells[first_place(cells)]
    return is_unlike or opens_a_note(first) or filled(cells) < len(profile.kinds) and signs_off(first)


def _is_summary(cells: Cells, categories: set[tuple[int, str]], is_at_end: bool) -> bool:
    if not any(map(_has_summary_word, cells)):
        return False
    label, place = strongest_label(cells)
    if label:
        return (place, cells[place]) not in categories
    if any(speaks_of_parts(cell) and (place, cell) not in categories for place, cell in enumerate(cells[:4])):
        return True
    return is_at_end and statistic_of(cells[first_place(cells)]) is not None


def _may_sum(grid: Grid, rows: Sequence[Cells], further: range, profile: Profile) -> bool:
    """Whether the first row, at an end of its table, could be the sum of those next to it and `further` on."""
    edge, *others = rows
    places, reached, lacks_label = profile.places(CellKind.NUMBER), 0, False
    if filled(edge) < len(profile.shares) or "" in edge:
        stub = next((place for place, share in enumerate(profile.shares) if share > 0.6), 0)
        if others and not cell_at(edge, stub):
            return True
        labels = profile.places(CellKind.WORDS)[:3]
        lacks_label = any(not cell_at(edge, place) and profile.shares[place] > 0.6 for place in labels)
    number = rough_number_with_comma if grid.sheet.mark_is_open else rough_number
    for place in places if len(others) > 1 or lacks_label else ():
        whole = left = number(cell_at(edge, place))
        count = 0
        for cells in others:
            if left <= 0:
                break
            left, count = left - number(cell_at(cells, place)), count + 1
        reached += count > 1 and left > -1e-6
        # One column alone must show more: an exact sum, here or just below, as a state's is under its nation.
        if count > 1 and (left == 0 and whole > 999 or count > 2 or count == len(others)):
            if _adds_up(grid, rows, further, place, number):
                return True
    return reached >= max(1 if lacks_label or len(places) == 1 else 2, len(places) / 4)


def _adds_up(grid: Grid, rows: Sequence[Cells], further: range, place: int, number: Callable[[str], float]) -> bool:
    """Whether one of the first rows is the sum of those that follow it, in more digits than is common."""

    def texts(start: int) -> Iterator[str]:
        for cells in rows[start:]:
            yield cell_at(cells, place)
        if not grid.is_large and (near := further[:_FEW_ROWS]):
            yield from grid.column(place)[min(near[0], near[-1]) :][: len(near)].fill_null("").to_list()[:: near.step]

    for start in range(min(_LEVELS, len(rows))):
        figures = map(number, texts(start))
        whole = left = next(figures)
        if whole < 10:
            break
        count = 0
        for figure in filter(None, figures):
            if left <= 0:
                break
            left, count = left - figure, count + 1
        else:  # all the rest, which may be rounded
            if abs(left) <= min(count / 2, whole / 100):
                return True
        if count < 2:
            break
        if abs(left) < 1e-6 and 10 ** significant_digits(whole) * count**2 > _RARE_SUM:
            return True
    return False


def _nations(ends: Sequence[int], rows: Sequence[Cells], profile: Profile) -> list[int]:
    """A nation may be sorted in among its states. Then it is about as large as all of them together."""
    named = [number for number, cells in enumerate(rows) if not NATIONS.isdisjoint(cells)]
    for place in profile.places(CellKind.NUMBER)[:_LEVELS] if len(named) == 1 else ():
        figures = [rough_number(cell_at(cells, place)) for cells in rows]
        if 0 < 0.49 * sum(figures) < figures[named[0]]:
            return [ends[named[0]]]
    return []


def odd_inside(grid: Grid, heading: Heading, request: Request) -> list[int]:
    """Among all rows, by tests that are quick on a large table, in whichever columns were read."""
    if grid.sheet.names is not None or not grid.places:
        return []
    start, profile = heading.rows.stop, heading.profile
    words = [place for place in grid.places if profile.kind(place) in (CellKind.WORDS, CellKind.EMPTY)]
    odd = {*_naming(grid, heading, request, grid.with_text(grid.places[:1])), *_set_apart(grid, heading)}
    if not grid.is_large:
        odd.update(possible_wholes(grid, heading))
    if grid.height > len(grid.head) + len(grid.tail):
        odd.update(_labelled(grid, heading, grid.with_text((words or grid.places)[: 2 if grid.is_large else 4])))
        if not grid.is_large and words and profile.shares[words[0] : words[0] + 1] == [1]:
            odd.update(_without_words(grid, words))
            odd.update(_wrapped(grid, heading, words[0]))
    return sorted(index for index in odd if index >= start)


def _naming(grid: Grid, heading: Heading, request: Request, places: Sequence[int]) -> list[int]:
    """Rows that hold one of the header's names."""
    header = (cell for row in grid.rows(heading.rows) for cell in row)
    names = frozenset([*request.parser.columns, *(request.wanted or ()), *header])
    spellings = _spellings(names)
    below: list[int] = []
    for place in places:
        if grid.height > _FEW_ROWS or not spellings.isdisjoint(grid.column(place).to_list()[heading.rows.stop :]):
            column = grid.column(place).slice(heading.rows.stop)
            if grid.is_large and not (column >= min(spellings, default="")).any():  # ids and dates sort before words
                continue
            below += (column.is_in(list(spellings)).arg_true() + heading.rows.stop).to_list()
    if len(grid.places) == 1 or not below:
        return below if len(heading.header.names) > 1 else []
    known = {loose(name) for name in names if name}
    rows = zip(below, grid.read(below), strict=True)
    return [index for index, cells in rows if _are_names(cells, known, heading.profile)]


@lru_cache(maxsize=16)
def _spellings(names: frozenset[str]) -> frozenset[str]:
    return frozenset(way for name in names if name for way in (name, name.upper(), name.lower(), name.title()))


def _are_names(cells: Cells, known: set[str], profile: Profile) -> bool:
    alike, unlike = profile.weigh(cells)
    return sum(loose(cell) in known for cell in cells if cell) > 1 or unlike > alike


def _set_apart(grid: Grid, heading: Heading) -> Iterable[int]:
    """Rows on either side of a blank, or in a style of their own, unless they are plainly records."""
    sheet, profile = grid.sheet, heading.profile
    marked = grid.indexes_of(sheet.heading).tolist() if sheet.heading else []
    if sheet.spaced is not None and not sheet.spaced:
        return marked
    gaps = np.flatnonzero(grid.spaced[heading.rows.stop + 1 :]) + heading.rows.stop + 1
    if not grid.is_large:
        return [*marked, *gaps.tolist()]
    gaps = gaps[:: 1 + len(gaps) // _MOST_GAPS].tolist()
    rows = zip(gaps, grid.rows(gaps), strict=True)
    odd = [index for index, cells in rows if filled(cells) < 2 or profile.weigh(cells)[1]]
    least = min(map(filled, profile.sample), default=0)
    return [*marked, *odd, *(index for index in grid.tail if grid.spaced[index] and filled(grid.row(index)) < least)]


def _labelled(grid: Grid, heading: Heading, places: Sequence[int]) -> Iterable[int]:
    for place in places:
        column = grid.column(place)
        if grid.height <= _FEW_ROWS:
            text = "\n".join(filter(None, column.to_list()[heading.rows.stop :]))
            if not any(map(text.__contains__, COMMON_LABEL)):
                continue
        column = column.slice(heading.rows.stop)
        # Looking inside each text takes ten times as long, a tenth of the time to read a large file.
        is_found = column.is_in(WHOLE_LABELS) if grid.is_large else column.str.contains(_COMMON_LABEL)
        if len(found := column.filter(is_found)):
            usual = categories_in(grid.rows(grid.head[heading.rows.stop :]))
            texts = [text for text in found.unique() if label_of(text) >= Label.NAMED or speaks_of_parts(text)]
            texts = [text for text in texts if (place, text) not in usual]
            yield from (column.is_in(texts).arg_true() + heading.rows.stop).to_list() if texts else ()


def _without_words(grid: Grid, places: Sequence[int]) -> list[int]:
    """Rows whose label, if they have one, is in a column that was not read."""
    if not all(grid.frame[str(place)].null_count() for place in places):
        return []
    blank = grid.frame.select(pl.all_horizontal(pl.col(map(str, places)).is_null())).to_series()
    return blank.arg_true().to_list()


def _wrapped(grid: Grid, heading: Heading, label: int) -> list[int]:
    """A few rows that lack the figure which all others have, if a label breaks off or goes on beside them."""
    profile, start = heading.profile, heading.rows.stop
    place = next((place for place in profile.typed if place > label and place in grid.places), None)
    if place is None or profile.shares[place] < 1:
        return []
    figures = grid.frame.get_column(str(place))  # its nulls need no texts
    if not 0 < figures.null_count() <= start + _FEW_BLANKS:
        return []
    blank = [index for index in figures.is_null().arg_true() if start < index < grid.height - 1]
    labels = grid.column(label)
    return [index for index in blank if _breaks_off(labels[index - 1 : index + 2].fill_null("").to_list())]


def _breaks_off(labels: Sequence[str]) -> bool:
    return any(
        upper.lower().endswith((" and", " of", " the", " for", " &", ","))
        or upper[:1].isupper()
        and lower[:1].islower()
        for upper, lower in pairwise(labels)
    )


def all_suspects(grid: Grid, heading: Heading, request: Request) -> set[int]:
    """Once anything is odd, every row that could be other than a record."""
    if grid.sheet.names is not None or not grid.sheet.is_whole:
        return set()
    counts = grid.frame.select(pl.sum_horizontal(pl.col(map(str, grid.places)).is_not_null())).to_series()
    sparse = (counts <= (2 if len(grid.places) > 3 else 1)).to_numpy() & (len(grid.places) > 1)
    lone = (counts == 1).to_numpy()
    odd = lone & sparse | grid.spaced
    odd[1:] |= lone[:-1] & sparse[:-1]
    odd |= grid.column(grid.places[0]).str.contains(":$|^[-=_]{3}").fill_null(False).to_numpy()
    last = range(max(0, grid.height - 5), grid.height)
    found = {*np.flatnonzero(odd).tolist(), *_naming(grid, heading, request, grid.places[:4]), *last}
    return {index for index in found if index >= heading.rows.stop}
