"""The cells of a worksheet whose XML is parsed element by element."""

from typing import NamedTuple

import numpy as np

from processor.core import limits
from processor.core.errors import DataError
from processor.core.structs import replace
from processor.readers.excel.blocks import StoredBlock, StoredCells, clean_texts
from processor.readers.excel.styles import Style, Styles
from processor.readers.excel.worksheets import sheet_of_blocks
from processor.readers.model import Request, Sheet, Span


class Value(NamedTuple):
    content: str | float
    style: Style = Style()
    is_error: bool = False


class CellList:
    def __init__(self, request: Request) -> None:
        self.merged: list[Span] = []
        self._request = request
        self._styles: dict[Style, int] = {}
        self._texts: list[str] = []
        self._numbers: list[float] = []
        self._cells: list[int] = []  # seven for each, as `add` lists them
        self._count = 0

    def add(self, line: int, place: int, value: Value, across: int = 1, down: int = 1) -> None:
        """A value that repeats is written once, with how many columns and rows it fills."""
        if value.content == "":
            return
        self._count += across * down
        if self._count > limits.GRID_CELLS or line + down > limits.SHEET_ROWS or place + across > limits.COLUMNS:
            raise DataError(
                f"{self._request.file.name}, line {line}: a sheet passes the limit of {limits.SHEET_ROWS:,} rows, "
                f"{limits.COLUMNS:,} columns or {limits.GRID_CELLS:,} cells. Delete what lies outside its table."
            )
        if isinstance(value.content, str):
            text_index, number = len(self._texts), 0.0
            self._texts.append(value.content)
        else:
            text_index, number = -1, value.content
        self._numbers.append(number)
        style = self._styles.setdefault(value.style, len(self._styles))
        self._cells += (line, place, style, text_index, value.is_error, across, down)

    def merge(self, line: int, place: int, across: int, down: int) -> None:
        if across > 1 or down > 1:
            self.merged.append(Span(line, place, line + down - 1, place + across - 1))

    def sheet(self, name: str, is_hidden: bool, from_1904: bool = False) -> Sheet:
        lines, places, style_numbers, text_indexes, errors, across, down = (
            np.array(self._cells, np.int32).reshape(-1, 7).T
        )
        counts = across * down
        source = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        steps = np.arange(len(source), dtype=np.int32) - (np.cumsum(counts, dtype=np.int32) - counts)[source]
        cells = StoredCells(
            lines=(lines[source] + steps // across[source]).astype(np.uint32),
            places=places[source] + steps % across[source],
            styles=style_numbers[source].astype(np.uint32),
            text_indexes=text_indexes[source].astype(np.intp),
            texts=clean_texts(self._texts),
            numbers=np.array(self._numbers)[source],
            are_errors=errors.astype(bool)[source],
        )
        styles = Styles(list(self._styles), from_1904, self._request)
        return replace(sheet_of_blocks([StoredBlock(cells, styles)], styles, name, is_hidden), merged=self.merged)
