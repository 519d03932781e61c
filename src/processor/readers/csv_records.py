"""Read delimited records one at a time: for the head of a file, and for lines that the scan cannot prove."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from processor.core import limits
from processor.readers.model import Row

_QUICK_BYTES = 1 << 15
_MOST_BLANKS = 20  # for each row of the head


class Record(NamedTuple):
    cells: list[str] | None  # None where its quotes cannot be read
    end: int  # the offset after its line end, or after its first line's if it is unreadable
    lines: int = 1
    unfinished: bool = False  # a quote is still open where the block ends


@cache
def _field(delimiter: bytes) -> re.Pattern[bytes]:
    """A quote inside an unquoted field is a character like any other: 5" PIPE."""
    stop, blank = re.escape(delimiter), b"" if delimiter == b" " else b" *+"
    quoted = blank + rb'"((?:[^"]++|"")*+)(?:(\Z)|"' + blank + rb"(?:(" + stop + rb")|\r?\n))"
    plain = rb"(?!" + blank + rb'")([^' + stop + rb"\n]*+)(?:(" + stop + rb")|\n)"
    return re.compile(quoted + b"|" + plain)


def read_record(block: bytes, start: int, delimiter: bytes) -> Record:
    line_end = block.index(b"\n", start) + 1
    if block.find(b'"', start, line_end) < 0:
        return Record(_plain_rows(block[start : line_end - 1].decode(), delimiter.decode())[0], line_end)
    field, position, cells = _field(delimiter), start, []
    while (found := field.match(block, position)) and found[2] is None:
        quoted = found[1] is not None
        text = found[1].replace(b'""', b'"').replace(b"\r\n", b"\n") if quoted else found[4]
        cells.append(text.decode().strip())
        position = found.end()
        if not (found[3] or found[5]):
            return Record(cells, position, block.count(b"\n", start, position))
    return Record(None, line_end, unfinished=found is not None)


def head_of(block: bytes, delimiter: bytes, count: int) -> list[Row]:
    """The first rows that are not blank. Lines without quotes are split all at once."""
    *lines, _ = block[:_QUICK_BYTES].split(b"\n", count)
    text = b"\n".join(lines).decode()
    if '"' not in text and (len(lines) == count or len(block) <= _QUICK_BYTES):
        rows = _plain_rows(text, delimiter.decode())
        if all(map(any, rows)):
            return [*map(Row, range(1, len(rows) + 1), rows)]
    found = islice(first_rows(block, delimiter), count * _MOST_BLANKS)
    return list(islice((row for row, _ in found if any(row.cells)), count))


def _plain_rows(text: str, delimiter: str) -> list[list[str]]:
    """Of lines without quotes."""
    rows = [line.split(delimiter, limits.COLUMNS) for line in text.split("\n")]
    barred = f"|{text}|".replace(delimiter, "|").replace("\n", "|")
    is_trimmed = barred.isprintable() and " |" not in barred and "| " not in barred  # no other blank is printable
    return rows if is_trimmed else [[*map(str.strip, cells)] for cells in rows]


def first_rows(block: bytes, delimiter: bytes) -> Iterator[tuple[Row, int]]:
    """Each record with the offset after it. An unreadable one is a single cell."""
    position, line = 0, 1
    while position < len(block):
        record = read_record(block, position, delimiter)
        yield Row(line, record.cells or [block[position : record.end].decode().strip()]), record.end
        position, line = record.end, line + record.lines
