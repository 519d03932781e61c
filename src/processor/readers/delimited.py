"""Delimited text: CSV, TSV and the like."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import NamedTuple

import polars as pl

from processor.config.document import Text
from processor.config.rules import Value, optional
from processor.readers.blocks import BLOCK_BYTES, HEAD_BYTES, Blocks, with_line_feeds
from processor.readers.csv_body import Body
from processor.readers.csv_records import first_rows
from processor.readers.grids import no_cells
from processor.readers.headers import columns_to_read, find_header, usual_width
from processor.readers.model import ABOVE, Format, Header, Request, Row, Sheet

_USUAL = (",", "\t", ";", "|", "~", "^")
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_STAND_IN = b"\x1f"  # for a delimiter of several bytes


def _delimiter(text: Text) -> str:
    if not text or set(text) & set('"\r\n'):
        raise ValueError(text)
    return _NAMED.get(text.lower(), str(text))


class _Dialect(NamedTuple):
    delimiter: bytes
    head: list[Row]
    ends: list[int]
    header: Header

    @property
    def rank(self) -> tuple[int, float]:
        """By the var_map's names, then by how many records have the header's several fields."""
        rows = [row for row in self.head if any(row.cells)]
        width = len(self.header.names) if self.header.lines else usual_width(rows)
        agreeing = sum(len(row.cells) == width for row in rows) / len(rows) if rows and width > 1 else 0
        return self.header.score, agreeing + min(width, 100) / 1000


def read(request: Request) -> list[Sheet]:
    blocks = Blocks(request)
    with closing(iter(blocks)) as texts:
        sheet = parse(texts, request)
    sheet.details["encoding"] = blocks.encoding
    return [sheet]


def parse(texts: Iterable[bytes], request: Request) -> Sheet:
    declared = request.parser.format_settings.get("delimiter")
    if declared and len(declared.encode()) > 1:
        texts, declared = (
            (text.replace(request.parser.format_settings["delimiter"].encode(), _STAND_IN) for text in texts),
            "\x1f",
        )
    blocks: Iterator[bytes] = map(with_line_feeds, texts)
    first = next(blocks, b"")
    while len(first) < HEAD_BYTES // 2 and (more := next(blocks, b"")):
        first += more
    if hint := re.match(rb'"?sep=([!-~\t])"?\r?\n', first, re.IGNORECASE):
        declared = declared or hint[1].decode()
    start = first[: HEAD_BYTES * 4]
    delimiters = [declared] if declared else [d for d in _USUAL if d.encode() in start] or [","]
    dialects = [_dialect(first, d.encode(), request) for d in delimiters]
    dialect = max(dialects, key=lambda own: own.rank) if len(dialects) > 1 else dialects[0]
    header = dialect.header
    if not declared and len(header.names) == 1:
        dialect = dialect._replace(delimiter=b",")

    above = bisect_right(dialect.head, header.last_line, key=lambda row: row.line)
    offset = dialect.ends[above - 1] if above else 0
    width = _width(header, dialect.head[above:], dialect.head[above - 1] if above else None)
    positions = columns_to_read(header, request)
    positions = [place for place in (range(width) if positions is None else positions) if place < width]
    body = Body(dialect.delimiter, width, len(header.names) if above else width, positions)
    body.line = first.count(b"\n", 0, offset) + 1
    body.records = body.dropped[ABOVE] = above
    if header.score or request.wanted is None:
        # Proving a block takes one core and parsing it a little more, so the two go best side by side.
        is_large = request.workers > 1 and request.file.size > BLOCK_BYTES
        blocks = chain(iter([first[offset:]]), () if request.head_only else blocks)
        del first  # so that its memory serves a later block
        body.take_all(blocks, is_large)

    cells = pl.concat(body.frames or [no_cells(positions)], rechunk=False)
    if dialect.delimiter == _STAND_IN and (real := request.parser.format_settings["delimiter"]) != "\x1f":
        cells = cells.with_columns(pl.col(pl.String).str.replace_all("\x1f", real, literal=True))
    return Sheet(
        cells,
        body.records,
        head=dialect.head,
        header=header,
        tail=body.tail,
        dropped=body.dropped,
        bad_records=body.bad_records(),
        mark_is_open=dialect.delimiter == b";",
        may_hold_rounded_ids=body.has_plus,
        details={"delimiter": request.parser.format_settings.get("delimiter", dialect.delimiter.decode())},
    )


def _dialect(block: bytes, delimiter: bytes, request: Request) -> _Dialect:
    rows = list(islice(first_rows(block, delimiter), request.head_rows))
    head = [row for row, _ in rows]
    return _Dialect(delimiter, head, [end for _, end in rows], find_header(head, request))


def _width(header: Header, rows: Sequence[Row], names: Row | None) -> int:
    """The header's, unless it alone, or every record but it, ends with a spare delimiter."""
    width = len(header.names)
    if names is None or all(len(row.cells) == width for row in rows):
        return max(width, 1)
    usual = usual_width(rows)
    if 0 < usual < width and len(header.lines) == 1 and len(names.cells) == width and not any(names.cells[usual:]):
        return usual
    records = [row for row in rows if any(row.cells)]
    spare = [row for row in records if len(row.cells) == width + 1 and not row.cells[-1]]
    return width + 1 if len(spare) > 1 and not any(len(row.cells) == width for row in records) else max(width, 1)


FORMAT = Format(
    read,
    lambda start, request: True,
    {optional("delimiter", "What separates a CSV's fields."): Value(_delimiter, "a character such as ';', or tab")},
)
