"""Excel's .xlsx and .xlsm, a block of rows at a time, and only the mapped columns."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core import limits, problems
from processor.core.tables import LINE
from processor.readers.blocks import one_ahead
from processor.readers.grids import no_cells
from processor.readers.headers import columns_to_read, find_header, too_wide
from processor.readers.model import BLANK, TAIL_ROWS, Request, Row, Sheet, Span
from processor.readers.workbooks.shown import error_cells
from processor.readers.workbooks.xlsx_cells import Cells
from processor.readers.workbooks.xlsx_parts import Book, read_book, xml_blocks

_MERGED = re.compile(rb"""<mergeCell\s+ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""")


def read(request: Request, archive: zipfile.ZipFile) -> list[Sheet]:
    book = read_book(archive)
    regex = request.parser.format_settings.get("sheet")
    return [
        _Worksheet(request, archive, book, name).read()
        if not regex or regex.search(name)
        else Sheet(no_cells([]), 0, name)
        for name in book.sheets
    ]


class _Worksheet:
    def __init__(self, request: Request, archive: zipfile.ZipFile, book: Book, name: str) -> None:
        self.request, self.archive, self.book, self.name = request, archive, book, name
        self.bad: list[pl.DataFrame] = []

    def read(self) -> Sheet:
        request = self.request
        merged = self._merged() if len(request.parser.header or ()) > 1 else None
        blocks = one_ahead(self._blocks()) if request.is_alone else self._blocks()
        head: list[Row] = []
        first = []
        for cells in blocks:
            first.append(cells)
            head += self._rows(cells, _distinct(cells.lines), request.head_rows - len(head))
            if len(head) >= request.head_rows:
                break
        width = max((len(row.cells) for row in head), default=0)
        head = [Row(line, [*cells, *[""] * (width - len(cells))]) for line, cells in head]
        positions = columns_to_read(find_header(head, request, merged), request)
        frames, last_line = [no_cells(range(width) if positions is None else positions)], 0
        tail: list[tuple[Cells, NDArray[np.uint32]]] = []
        for cells in chain(first, () if request.head_only or positions == [] else blocks):
            frames.append(frame := self._frame(cells, positions))
            last_line = cells.last_line
            if frame.height:
                tail = [*tail, (cells, frame[LINE].tail(TAIL_ROWS).to_numpy())][-2:]
        table = pl.concat(frames, how="diagonal", rechunk=False)
        return Sheet(
            table.select(LINE, *sorted(table.columns[1:], key=int)),
            last_line,
            self.name,
            head=head,
            is_whole=positions is None,
            tail=[row for cells, lines in tail for row in self._rows(cells, lines, TAIL_ROWS)],
            merged=merged,
            dropped=Counter({BLANK: last_line - table.height}),
            bad_cells=problems.gathered(self.bad),
            stored_values=True,
            is_hidden=self.name in self.book.hidden,
        )

    def _xml(self) -> Iterator[bytes]:
        size = (1 if self.request.head_only else 8) * limits.MB
        return xml_blocks(self.archive, self.book.sheets[self.name], b"</row>", size)

    def _blocks(self) -> Iterator[Cells]:
        last_line, block = 0, b""
        for block in self._xml():
            cells = Cells(block, last_line)
            if len(cells.lines) and cells.lines[0] <= last_line or (cells.lines[1:] < cells.lines[:-1]).any():
                raise ValueError("its rows are out of order")
            last_line = cells.last_line
            yield cells
        if not re.search(rb"</worksheet>\s*$|<worksheet[^>]*/>", block[-2000:]):
            raise ValueError(f'the sheet "{self.name}" is cut short')

    def _merged(self) -> list[Span]:
        """They are listed after the rows, so a stacked header costs a second pass."""

        def place(letters: bytes) -> int:
            return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1

        found = (ref for block in self._xml() for ref in _MERGED.findall(block))
        return [Span(int(top), place(left), int(bottom), place(right)) for left, top, right, bottom in found]

    def _rows(self, cells: Cells, lines: NDArray[np.uint32], most: int) -> list[Row]:
        """The first of `lines` that are not blank, with all their cells."""
        rows: dict[int, list[str]] = {}
        start, step = 0, most
        while start < len(lines) and len(rows) < most:
            chosen = np.flatnonzero(np.isin(cells.lines, lines[start : start + step]))
            texts = cells.texts(chosen, self.book, self.request)[0]
            filled = chosen[texts.is_not_null().to_numpy()]
            if len(filled) and cells.places[filled].max() >= limits.COLUMNS:
                raise too_wide(self.request)
            for line, place, text in zip(
                cells.lines[filled].tolist(), cells.places[filled].tolist(), texts.drop_nulls(), strict=True
            ):
                row = rows.setdefault(line, [])
                row += [""] * (place + 1 - len(row))
                row[place] = text
            start, step = start + step, step * 4
        return [Row(line, row) for line, row in rows.items()][:most]

    def _frame(self, cells: Cells, positions: list[int] | None) -> pl.DataFrame:
        if positions is None:
            chosen = np.arange(len(cells.places))
        else:
            chosen = np.flatnonzero(np.isin(cells.places, np.array(positions, np.int32), kind="table"))
        texts, errors = cells.texts(chosen, self.book, self.request)
        lines, places = cells.lines[chosen], cells.places[chosen]
        self.bad.append(
            error_cells(pl.Series(lines[errors]), pl.Series(places[errors]), texts.gather(errors), self.name)
        )
        filled = np.flatnonzero(texts.is_not_null().to_numpy())
        lines, places = lines[filled], places[filled]
        kept = _distinct(lines)
        # A row is blank only if its unmapped cells are, too.
        if len(unseen := np.setdiff1d(_distinct(cells.lines), kept, assume_unique=True)) and positions is not None:
            others = np.flatnonzero(np.isin(cells.lines, unseen))
            has_text = cells.texts(others, self.book, self.request)[0].is_not_null().to_numpy()
            kept = np.union1d(kept, cells.lines[others][has_text])
        columns = np.flatnonzero(np.bincount(places)) if positions is None else np.array(positions, np.int32)
        if len(columns) * len(kept) > limits.GRID_CELLS:
            raise too_wide(self.request)
        grid = np.full((len(columns), len(kept)), len(texts), np.uint32)  # where a null is appended
        index_of = np.zeros(columns.max(initial=0) + 1, np.intp)
        index_of[columns] = np.arange(len(columns))
        row_of = np.searchsorted(kept, _distinct(lines))[np.cumsum(np.diff(lines, prepend=np.uint32(0)) != 0) - 1]
        grid[index_of[places], row_of] = filled
        by_column = texts.extend_constant(None, 1).rechunk().gather(grid.ravel())
        parts = (by_column.slice(n * len(kept), len(kept)).alias(str(place)) for n, place in enumerate(columns))
        return pl.DataFrame([pl.Series(LINE, kept), *parts])


def _distinct(ordered: NDArray[np.uint32]) -> NDArray[np.uint32]:
    return np.append(ordered[:1], ordered[1:].compress(ordered[1:] != ordered[:-1]))
