"""Small delimited files of one shape, proved and parsed as one text. That costs little more than one of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from processor.core import problems
from processor.core.errors import ProcessorError
from processor.core.ledger import Findings
from processor.core.structs import replace
from processor.core.tables import LINE
from processor.readers.blocks import Blocks
from processor.readers.csv_records import read_record
from processor.readers.delimited.body import Body, scanned
from processor.readers.delimited.quoting import plain_blocks
from processor.readers.delimited.whole_numbers import WholeNumbers
from processor.readers.model import TAIL_ROWS, Request, Row, Sheet


class _Shape(NamedTuple):
    delimiter: bytes
    width: int
    positions: tuple[int, ...]


class _Text(NamedTuple):
    number: int  # among the requests
    data: bytes
    head: Sequence[Row]
    encoding: str


def read_together(requests: Sequence[Request]) -> dict[int, Sheet]:
    """By their places among the requests, the files in which every line is a record. The others are left."""
    alike: dict[_Shape, list[_Text]] = defaultdict(list)
    for number, request in enumerate(requests):
        declared = request.parser.format_settings.get("delimiter", "").encode()
        with suppress(ProcessorError):
            if len(declared) <= 1:
                dialect, plain, _ = plain_blocks(blocks := Blocks(request), declared, request)
                if dialect.head and b'="' not in (data := b"".join(plain)):
                    shape = _Shape(dialect.delimiter, dialect.width, tuple(dialect.positions(request)))
                    alike[shape].append(_Text(number, data, dialect.head, blocks.encoding))
    return {number: sheet for shape, texts in alike.items() for number, sheet in _sheets(shape, texts)}


def _sheets(shape: _Shape, texts: Sequence[_Text]) -> Iterator[tuple[int, Sheet]]:
    body = Body(shape.delimiter, shape.width, list(shape.positions), has_formulas=False, numbers=WholeNumbers())
    for block in scanned([b"".join(text.data for text in texts)], shape.delimiter, shape.width):
        body.take(block)
    body.finish()
    joint = body.sheet((), goes_on=False)
    lines = joint.cells[LINE].to_numpy()
    counts = np.array([text.data.count(b"\n") for text in texts])
    lines_above = np.cumsum(counts) - counts
    starts = lines.searchsorted(lines_above + 1)
    heights = np.diff(starts, append=len(lines))
    # A quote that one file leaves open must not take in the first line of the next.
    next_lines = np.append(lines, counts.sum() + 1)[starts + heights]
    is_regular = (heights == counts) & (next_lines == lines_above + counts + 1)
    cells = joint.cells.with_columns(pl.Series(LINE, lines - np.repeat(lines_above, heights), pl.UInt32)).rechunk()
    for index in np.flatnonzero(is_regular).tolist():
        text, count = texts[index], int(counts[index])
        sheet = replace(
            joint,
            cells=cells.slice(int(starts[index]), count),
            records=count,
            head=text.head,
            tail=_tail(text, count, shape.delimiter),
            ragged=(),
            spaced=frozenset(),
            dropped=Counter(),
            bad_records=problems.NONE,
            may_hold_rounded_ids=b"+" in text.data,
            details={**joint.details, "encoding": text.encoding},
            findings=Findings(),
        )
        yield text.number, sheet


def _tail(text: _Text, count: int, delimiter: bytes) -> Sequence[Row]:
    if count == len(text.head):
        return text.head[-TAIL_ROWS:]
    lines = text.data.rsplit(b"\n", TAIL_ROWS + 1)[-TAIL_ROWS - 1 : -1]
    numbered = enumerate(lines, count - len(lines) + 1)
    return [Row(number, read_record(line + b"\n", 0, delimiter).cells or ()) for number, line in numbered]
