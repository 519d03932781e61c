"""A sheet's rows by index, with its merges applied and its ragged rows in their places."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import filterfalse

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core import limits
from processor.core.tables import LINE
from processor.core.texts import as_text
from processor.readers.model import Row, Sheet, Span
from processor.table_finder.cells import Cells, cell_at

Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]
_FEW_ROWS = 200
LARGE = 50_000  # rows; past this, the inside of a table is searched only for the commonest labels


class Grid:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.frame = _with_rows(sheet.cells, sheet.ragged, sheet.is_whole) if sheet.ragged else sheet.cells
        self.height = self.frame.height
        self.is_large = sheet.rows_above + self.height > LARGE
        self.places = [int(name) for name in self.frame.columns[1:]]
        self._known: dict[int, Cells] = {}
        self.ragged = {self.index_of(row.line): len(row.cells) for row in sheet.ragged}  # index: its number of cells
        self._first_lines: list[int] = self.frame.get_column(LINE).slice(0, _FEW_ROWS).to_list()
        head, tail = sheet.head[: self.height], sheet.tail[max(0, len(sheet.tail) - self.height) :]
        self.head = self._learn(head, range(len(head)))
        self.tail = self._learn(tail, range(self.height - len(tail), self.height))
        self._known |= {index: row.cells for index, row in zip(self.ragged, sheet.ragged, strict=True)}
        if sheet.merged:
            self._apply(sheet.merged)

    def _learn(self, rows: Sequence[Row], indexes: range) -> range:
        """The ends are known whole, even where only some columns were read."""
        if indexes.stop <= _FEW_ROWS:
            lines = self._first_lines[indexes.start : indexes.stop]
        else:
            lines = self.frame.get_column(LINE).slice(indexes.start, len(indexes)).to_list()
        known_lines, cells = zip(*rows, strict=True) if rows else ((), ())
        if lines == list(known_lines):
            self._known.update(zip(indexes, cells, strict=True))
        else:
            by_line = dict(rows)
            self._known |= {index: by_line[line] for index, line in zip(indexes, lines, strict=True) if line in by_line}
        return indexes

    @cached_property
    def lines(self) -> NDArray[np.uint32]:
        return self.frame[LINE].to_numpy()

    def line(self, index: int) -> int:
        return int(self.lines[index] if index >= _FEW_ROWS else self._first_lines[index])

    def index_of(self, line: int) -> int:
        """Of the first row at or below the line."""
        return int(self.lines.searchsorted(np.uint32(line)))

    def indexes_of(self, lines: Iterable[int]) -> Indexes:
        return np.flatnonzero(np.isin(self.lines, np.fromiter(lines, np.uint32)))

    def row(self, index: int) -> Cells:
        if index not in self._known:
            self.fetch(range(index, min(self.height, index + 20)))
        return self._known[index]

    def rows(self, indexes: Iterable[int]) -> list[Cells]:
        self.fetch(indexes := list(indexes))
        return [*map(self._known.__getitem__, indexes)]

    def fetch(self, indexes: Iterable[int]) -> None:
        """Many rows cost little more than one."""
        if unknown := [*filterfalse(self._known.__contains__, indexes)]:
            self._known.update(zip(unknown, self.read(unknown), strict=True))

    def read(self, indexes: Sequence[int]) -> list[Cells]:
        """As the frame has them, without keeping them."""
        texts = {
            place: as_text(self.frame[str(place)].gather(list(indexes))).fill_null("").to_list()
            for place in self.places
        }
        blank = [""] * len(indexes)
        return list(zip(*(texts.get(place, blank) for place in range(max(self.places, default=0) + 1)), strict=True))

    def column(self, place: int) -> pl.Series:
        column = self.frame.get_column(str(place), default=None)
        return pl.Series(str(place), dtype=pl.String).clear(self.height) if column is None else as_text(column)

    def with_text(self, places: Sequence[int]) -> Sequence[int]:
        """Without the columns that were parsed as integers, which hold no label."""
        if not self.sheet.has_parsed_numbers:
            return places
        return [place for place in places if self.frame[str(place)].dtype == pl.String]

    @cached_property
    def texts(self) -> pl.Series:
        """Each row's cells, joined by spaces."""
        columns = pl.DataFrame([self.column(place) for place in self.places or [0]])
        return columns.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()

    @cached_property
    def spaced(self) -> Mask:
        """Rows with a blank row above them. Where most have one, it says nothing."""
        spaced = np.zeros(self.height, bool)
        if self.sheet.spaced is None:
            spaced[1:] = np.diff(self.lines) > 1
        elif self.sheet.spaced:
            spaced[self.indexes_of(self.sheet.spaced)] = True
        return spaced if self.height < 8 or spaced.sum() < 0.75 * self.height else np.zeros(self.height, bool)

    def is_bold(self, index: int) -> bool:
        return (
            bool(self.sheet.bold) and len(self.sheet.bold) < 0.75 * self.height and self.line(index) in self.sheet.bold
        )

    def is_ruled(self, index: int) -> bool:
        ruled = self.sheet.ruled
        return bool(ruled) and len(ruled) < 0.6 * self.height and self.line(index) in ruled

    def is_heading(self, index: int) -> bool:
        return bool(self.sheet.heading) and self.line(index) in self.sheet.heading

    def spans(self, index: int) -> Sequence[Span]:
        """The merges that begin in a row."""
        return self._spans.get(self.line(index), ()) if self.sheet.merged else ()

    @cached_property
    def _spans(self) -> dict[int, list[Span]]:
        found: dict[int, list[Span]] = {}
        for span in self.sheet.merged or ():
            found.setdefault(span.top, []).append(span)
        return found

    def _apply(self, spans: Sequence[Span]) -> None:
        """A cell merged down repeats, and whatever else lies under a merge is ignored."""
        sources: dict[int, NDArray[np.int64]] = {}  # for each column, the row that each cell comes from
        for span in spans:
            start, stop = self.index_of(span.top), self.index_of(span.bottom + 1)
            has_top = start < stop and self.line(start) == span.top
            for place in range(span.left, min(span.right, max(self.places, default=0)) + 1):
                if place not in sources:
                    sources[place] = np.arange(self.height)
                sources[place][start:stop] = start if has_top and place == span.left else self.height
        for index, cells in list(self._known.items()):
            if moved := {place: int(rows[index]) for place, rows in sources.items() if rows[index] != index}:
                shown = [*cells, *[""] * (max(moved) + 1 - len(cells))]
                for place, source in moved.items():
                    shown[place] = cell_at(self.row(source), place) if source < self.height else ""
                self._known[index] = shown
        self.frame = self.frame.with_columns(
            self.frame[str(place)].extend_constant(None, 1).gather(rows)
            for place, rows in sources.items()
            if str(place) in self.frame
        )


def _with_rows(cells: pl.DataFrame, rows: Sequence[Row], is_whole: bool) -> pl.DataFrame:
    places = [int(name) for name in cells.columns[1:]]
    if is_whole:  # a width that several rows share may be another table's
        shared = [width for width, times in Counter(len(row.cells) for row in rows).items() if times > 1]
        width = min(max(shared, default=0), limits.COLUMNS, limits.GRID_CELLS // (cells.height + len(rows)))
        places = sorted({*places, *range(width)})
    columns = {str(place): [cell_at(row.cells, place) or None for row in rows] for place in places}
    schema = {LINE: pl.UInt32} | dict.fromkeys(columns, pl.String)
    added = pl.DataFrame({LINE: [row.line for row in rows]} | columns, schema).cast(cells.schema, strict=False)
    if len(rows) > _FEW_ROWS:
        return pl.concat([added, cells], how="diagonal").sort(LINE)
    pieces, start = [added.clear()], 0
    for number, stop in enumerate(cells[LINE].search_sorted(added[LINE])):
        pieces += [cells[start:stop], added[number : number + 1]]
        start = stop
    return pl.concat([*pieces, cells[start:]], how="diagonal", rechunk=False)
