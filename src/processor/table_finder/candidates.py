"""The rows that may be totals, by their looks alone."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from processor.core.structs import Struct
from processor.readers.model import Request
from processor.table_finder.categories import CATEGORY_ROWS, categories_in
from processor.table_finder.cells import CellKind, Cells, cell_at, filled, first_place, has_figures, kind_of
from processor.table_finder.grid import Indexes
from processor.table_finder.labels import ANY_LABEL, Label, statistic_of, strongest_label
from processor.table_finder.model import Draft, is_kept

_LABEL_COLUMNS = 3


class Candidate(Struct, frozen=True, kw_only=True):
    row: int  # from the body's start
    label: Label
    is_first: bool = False
    is_last: bool = False
    is_apart: bool = False  # by a blank, bold, a rule, or cells that records have and it lacks
    is_named_in_full: bool = False  # it has words of its own in other columns, as a record does

    @property
    def is_at_edge(self) -> bool:
        return self.is_first or self.is_last

    @property
    def is_sure(self) -> bool:
        """A total, whatever its figures say."""
        is_placed = (self.is_at_edge or self.is_apart) and not self.is_named_in_full
        return self.label is Label.SURE or self.label is Label.BARE and is_placed


def find_candidates(draft: Draft, request: Request) -> list[Candidate]:
    grid, start = draft.grid, draft.body.start
    is_record = draft.is_record()
    records = np.flatnonzero(is_record) + start
    is_searched = grid.sheet.is_whole and grid.sheet.names is None

    def open_rows(indexes: Sequence[int]) -> list[tuple[int, Cells]]:
        indexes = [index for index in indexes if is_record[index - start]]
        rows = zip(indexes, map(draft.rewritten.get, indexes, grid.rows(indexes)), strict=True)
        return [(index, cells) for index, cells in rows if not is_kept(cells, request)]

    labelled = _labelled(draft) if is_searched else draft.suspects
    labels = [strongest_label(cells)[0] for cells in grid.rows(labelled[:200])]
    if sum(Label.NONE < label < Label.SURE for label in labels) > 1:
        draft.categories = categories_in(grid.rows(records[:CATEGORY_ROWS].tolist()))
        labelled = _without_categories(draft, labelled)
    first, last, found = records[0], _last_record(draft, records), {}
    for index, cells in open_rows(list(_unlabelled(draft, records)) if is_searched else draft.suspects):
        if _lacks_its_label(draft, index, cells):
            found[index] = Candidate(
                row=index - start, label=Label.NONE, is_last=index == last, is_apart=_is_styled(draft, index)
            )
    for index, cells in open_rows(labelled):
        label, place = strongest_label(["" if pair in draft.categories else pair[1] for pair in enumerate(cells)])
        is_above_its_figures = filled(cells) == 1 and index + 1 in found
        if label and (filled(cells) > 1 or label >= Label.BARE and (index == last or is_above_its_figures)):
            lacks_labels = any(not cell_at(cells, place) for place in _label_places(draft))
            is_remark = label < Label.BARE and place > first_place(cells) and not has_figures(cells[place:])
            found[index] = Candidate(
                row=index - start,
                label=label,
                is_first=index == first,
                is_last=index == last,
                is_apart=lacks_labels or is_above_its_figures or _is_styled(draft, index),
                is_named_in_full=not lacks_labels and (is_remark or _has_other_words(draft, index, place)),
            )
    return [found[index] for index in sorted(found)]


def _labelled(draft: Draft) -> list[int]:
    """Rows with a word that totals have. Of the columns of numbers, only the first two are likely to hold it."""
    grid, body, profile = draft.grid, draft.body, draft.heading.profile
    places = [
        place for number, place in enumerate(grid.places) if number < 2 or profile.kind(place) is not CellKind.NUMBER
    ]
    columns = pl.DataFrame([grid.column(place)[body.start : body.stop] for place in places or [0]])
    found = columns.select(pl.any_horizontal(pl.all().str.contains(ANY_LABEL))).to_series()
    return (found.arg_true() + body.start).to_list()


def _without_categories(draft: Draft, indexes: list[int]) -> list[int]:
    """There may be too many of their rows to look at. The last may still be the total of the others."""
    if len(indexes) > CATEGORY_ROWS:
        for place, text in draft.categories:
            is_other = draft.grid.column(place).gather(indexes).ne_missing(text)
            indexes = [*pl.Series(indexes).filter(is_other).to_list(), *indexes[-1:] * (not is_other[-1])]
    return indexes


def _last_record(draft: Draft, records: Indexes) -> int:
    """An average or a median may follow the total."""
    for index in records[:-7:-1].tolist():
        cells = draft.grid.row(index)
        if not statistic_of(cells[first_place(cells)]):
            return int(index)
    return int(records[-1])


def _label_places(draft: Draft) -> list[int]:
    profile = draft.heading.profile
    return [
        place for place in profile.places(CellKind.WORDS, CellKind.CODE, CellKind.PERIOD) if profile.shares[place] > 0.6
    ]


def _stub_places(draft: Draft) -> list[int]:
    """The first columns that tell the records apart."""
    first = [place for place, share in enumerate(draft.heading.profile.shares) if share > 0.6][:1]
    return sorted({*first, *_label_places(draft)[:_LABEL_COLUMNS]})


def _unlabelled(draft: Draft, records: Indexes) -> Iterator[int]:
    for place in _stub_places(draft):
        blank = records[draft.grid.column(place).is_null().to_numpy()[records]]
        if len(blank) <= 0.4 * len(records):
            yield from blank.tolist() if len(blank) <= CATEGORY_ROWS else blank[-1:].tolist()


def _lacks_its_label(draft: Draft, index: int, cells: Cells) -> bool:
    """It has figures, and no words but its group's, which the row above has too."""
    if all(cell_at(cells, place) for place in _stub_places(draft)) or not has_figures(cells):
        return False
    words = [(place, cell) for place, cell in enumerate(cells) if kind_of(cell) is CellKind.WORDS]
    return all(cell == cell_at(draft.grid.row(index - 1), place) for place, cell in words) if index else not words


def _is_styled(draft: Draft, index: int) -> bool:
    grid = draft.grid
    return bool(grid.spaced[index]) or grid.is_bold(index) or grid.is_ruled(index)


def _has_other_words(draft: Draft, index: int, label_place: int) -> bool:
    """A subtotal may repeat its group's name. Other words make a record."""
    cells, profile = draft.grid.row(index), draft.heading.profile
    near = draft.grid.rows(other for other in (index - 1, index + 1) if other in draft.body)
    return any(
        kind_of(cells[place]) > CellKind.MARKER
        and (profile.kinds[place] is CellKind.PERIOD or any(map(str.isalpha, cells[place])))
        and not strongest_label([cells[place]])[0]
        and (place > label_place or all(cell_at(other, place) != cells[place] for other in near))
        and len(set(profile.column(place))) > 1
        for place in _label_places(draft)
        if place != label_place
    )
