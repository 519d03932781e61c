"""Columns of integers in a large file, parsed straight into numbers. That spares their text and a cast."""

from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from processor.core.tables import LINE
from processor.readers.blocks import HEAD_BYTES
from processor.readers.delimited.dialect import Dialect
from processor.readers.headers import named_header, places_of_whole_numbers
from processor.readers.model import Request


class WholeNumbers:
    """A column is given up at its first text that is no plain integer, and is text from that portion on."""

    def __init__(self, places: Sequence[int] = (), header_line: int = 0) -> None:
        self.columns = {str(place) for place in places}
        self.header_line = header_line
        self.were_parsed = False

    def typed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Of a frame that has all of them as text, or none. The header and what is above it lose their cells."""
        if not self.columns or frame[min(self.columns)].dtype == pl.Int64:
            return frame
        numbers = frame.lazy().select(pl.col(self.columns).cast(pl.Int64, strict=False)).collect()
        above = int(frame[LINE].search_sorted(self.header_line, "right"))
        self.columns = {
            column.name for column in numbers if column[above:].null_count() == frame[column.name][above:].null_count()
        }
        self.were_parsed |= bool(self.columns)
        return pl.DataFrame([numbers[column.name] if column.name in self.columns else column for column in frame])

    def alike(self, frames: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
        """With the columns that have been given up as text in all."""
        if not self.were_parsed:
            return list(frames)
        given_up = [name for name, dtype in frames[0].schema.items() if dtype == pl.Int64 and name not in self.columns]
        return [frame.with_columns(pl.col(given_up).cast(pl.String)) if given_up else frame for frame in frames]


def whole_numbers_of(dialect: Dialect, positions: Sequence[int], request: Request) -> WholeNumbers:
    """Those under a name of words, which would show if the header came again."""
    if not (request.whole_numbers and request.portion_bytes and dialect.names):
        return WholeNumbers()
    names = dialect.names.cells
    places = places_of_whole_numbers(named_header(names, request), request).intersection(positions)
    named = [place for place in places if place < len(names) and any(map(str.isalpha, names[place]))]
    return WholeNumbers(named, dialect.names.line)


def with_head_apart(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The block with the header is parsed as text, so it is kept short."""
    for first in islice(blocks, 1):
        end = first.find(b"\n", HEAD_BYTES) + 1
        yield first[:end]
        yield first[end:]
    yield from blocks
