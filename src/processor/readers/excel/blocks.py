"""A run of a worksheet's rows, as each kind of workbook hands it on: only the cells that it stores."""

from typing import NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core.structs import Struct
from processor.readers.bitmaps import Offsets
from processor.readers.excel.styles import StyleNumbers, Styles

Lines = NDArray[np.uint32]

NO_VALUE = "(formula)"  # the text of a formula that was never computed


class Contents(NamedTuple):
    texts: pl.Series  # trimmed, with the codes of `marks` before parts that have a font of their own
    styles: StyleNumbers
    errors: Offsets  # which of them hold an error, or a formula with no value


class Block(Protocol):
    """It covers the lines after `line_before`, up to `last_line`. Its cells are in the order of their lines."""

    line_before: int
    last_line: int
    lines: Lines
    places: NDArray[np.int32]

    def contents(self, chosen: Offsets) -> Contents: ...


class StoredCells(Struct, frozen=True, kw_only=True):
    """Cells in any order. Each has a text or a number."""

    lines: Lines
    places: NDArray[np.int32]
    styles: StyleNumbers
    text_indexes: Offsets  # into `texts`, or -1 for a number
    texts: pl.Series
    numbers: NDArray[np.float64]
    are_errors: NDArray[np.bool_]


class StoredBlock:
    """A block whose cells have all been parsed."""

    def __init__(self, cells: StoredCells, styles: Styles, line_before: int = 0) -> None:
        self._cells, self._styles = cells, styles
        self._order = np.argsort(cells.lines, kind="stable")
        self.lines, self.places = cells.lines[self._order], cells.places[self._order]
        self.line_before, self.last_line = line_before, int(self.lines.max(initial=line_before))

    def contents(self, chosen: Offsets) -> Contents:
        cells, stored = self._cells, self._order[chosen]
        indexes, styles = cells.text_indexes[stored], cells.styles[stored]
        is_number = indexes < 0
        numbers = pl.Series(cells.numbers[stored[is_number]])
        pieces = [
            self._styles.formatted(self._styles.plain_texts(numbers), numbers, styles[is_number]),
            cells.texts.gather(indexes[~is_number]),
        ]
        order = np.where(is_number, np.cumsum(is_number), len(numbers) + np.cumsum(~is_number)) - 1
        return Contents(pl.concat(pieces, rechunk=True).gather(order), styles, np.flatnonzero(cells.are_errors[stored]))


def clean_texts(texts: list[str] | pl.Series) -> pl.Series:
    """Old programs pad text with NULs."""
    return pl.Series(texts, dtype=pl.String).str.replace_all("\0", "", literal=True).str.strip_chars().replace("", None)


def distinct(ordered: Lines) -> Lines:
    return np.append(ordered[:1], ordered[1:].compress(ordered[1:] != ordered[:-1]))
