"""The last rows of delimited text, where totals and notes stand."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from processor.readers.blocks import HEAD_BYTES
from processor.readers.csv_records import read_record
from processor.readers.delimited.scan import Records
from processor.readers.model import TAIL_ROWS, Row

_RECORDS = 2 * TAIL_ROWS  # some may be blank


class _Block(NamedTuple):
    text: bytes
    records: Records
    first_line: int
    end: int  # of its last text that is not blank


class Tail:
    """A block is searched only if the next may not hold all the last rows."""

    def __init__(self, delimiter: bytes, blank: bytes) -> None:
        self._delimiter, self._blank = delimiter, blank
        self._records: deque[tuple[int, bytes]] = deque(maxlen=_RECORDS)  # each with its line
        self._unsearched: _Block | None = None

    def take(self, text: bytes, records: Records, first_line: int, end: int) -> None:
        start = max(0, end - HEAD_BYTES)
        end = start + len(text[start:end].rstrip(self._blank))
        if len(records.sound) - text.count(b"\n", end) < _RECORDS:
            self._search()
        self._unsearched = _Block(text, records, first_line, end)

    def _search(self) -> None:
        if block := self._unsearched:
            found, self._unsearched = block.records, None
            stop = int(np.searchsorted(found.starts, block.end))
            places = (each[max(0, stop - _RECORDS) : stop].tolist() for each in (found.lines, found.starts, found.ends))
            self._records += (
                (block.first_line + line, block.text[start:end]) for line, start, end in zip(*places, strict=True)
            )

    def rows(self, known: Sequence[Row]) -> list[Row]:
        """The last that are not blank. `known` are the file's first, which need not be read again."""
        self._search()
        rows: list[Row] = []
        by_line = dict(known)
        for line, record in reversed(self._records):
            cells = by_line.get(line) or read_record(record, 0, self._delimiter).cells
            if cells and any(cells):
                rows.append(Row(line, cells))
            if len(rows) == TAIL_ROWS:
                break
        return rows[::-1]
