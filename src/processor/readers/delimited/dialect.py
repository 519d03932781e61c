"""How a delimited file is written: what separates its fields, how many a record has, and how it escapes quotes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from processor.readers.blocks import HEAD_BYTES
from processor.readers.csv_records import head_of
from processor.readers.headers import name_hits, naming_row, usual_width
from processor.readers.model import Request, Row

STAND_IN = b"\x1f"  # for a delimiter of several bytes
_USUAL = (b",", b"\t", b";", b"|", b"~", b"^")
_CONTROL = re.compile(rb"[\x01-\x08\x0b\x0e-\x19\x1c-\x1f]")
_HINT = re.compile(rb'"?sep=([!-~\t])"?\r?\n', re.IGNORECASE)


class Dialect(NamedTuple):
    delimiter: bytes
    head: list[Row]  # not blank
    names: Row | None  # the header, if `header` or the var_map tells
    width: int
    hits: int  # of the var_map's names

    @property
    def agreement(self) -> float:
        """The share of rows that have the usual number of fields, if that is several."""
        widths = [len(cells) for line, cells in self.head if self.names is None or line >= self.names.line]
        return widths.count(self.width) / len(widths) if widths and self.width > 1 else 0

    @property
    def rank(self) -> tuple[int, float]:
        return self.hits, self.agreement + min(self.width, 100) / 1000

    def positions(self, request: Request) -> list[int]:
        """Of the columns to read."""
        needed = request.columns_needed(self.head)
        return [place for place in (range(self.width) if needed is None else needed) if place < self.width]


def find_dialect(block: bytes, declared: bytes | None, request: Request) -> Dialect:
    if not declared and (hint := _HINT.match(block)):
        declared = hint[1]
    if declared:
        return dialect_of(block, declared, request)
    start = block[: HEAD_BYTES * 4]
    usual = [delimiter for delimiter in _USUAL if delimiter in start]
    found = [dialect_of(block, delimiter, request) for delimiter in usual or [b","]]
    best = max(found, key=lambda dialect: dialect.rank) if len(found) > 1 else found[0]
    if best.width > 1 and (best.hits > 1 or best.agreement > 0.9 and (best.hits or not request.wanted)):
        return best
    rare = [dialect_of(block, delimiter, request) for delimiter in sorted(set(_CONTROL.findall(start[:4096])))]
    best = max([best, *rare], key=lambda dialect: dialect.rank)
    if b" " in start and _is_spaced(
        spaced := dialect_of(single_spaced(start[: start.rfind(b"\n") + 1]), b" ", request), best
    ):
        return spaced
    return best if best.width > 1 or best.delimiter == b"," else dialect_of(block, b",", request)._replace(width=1)


def _is_spaced(spaced: Dialect, other: Dialect) -> bool:
    """Names and prose have spaces too, so it takes the var_map's names or a column of numbers."""
    if spaced.hits or other.hits:
        return spaced.hits > max(1, other.hits)
    if len(spaced.head) < 3:
        return False
    ends_in_numbers = all(row.cells[-1].lstrip("-").replace(".", "").isdigit() for row in spaced.head[1:])
    widths = [len(row.cells) for row in spaced.head]
    is_regular = spaced.agreement == 1 or {*widths[1:]} == {widths[0] + 1}  # R gives its rows' names no header
    return other.width < 2 and is_regular and ends_in_numbers


def dialect_of(block: bytes, delimiter: bytes, request: Request) -> Dialect:
    head = head_of(block, delimiter, request.head_rows)
    names = naming_row(head, request)
    width = _width(names, [row for row in head if names is None or row.line > names.line], request)
    return Dialect(delimiter, head, names, width, name_hits(names.cells, request) if names else 0)


def _width(names: Row | None, records: Sequence[Row], request: Request) -> int:
    """The header's, unless it alone, or every record but it, ends with a spare delimiter."""
    usual = usual_width(records)
    width = max(len(request.parser.columns), len(names.cells) if names else usual, 1)
    if names is None or usual == width or not usual:
        return width
    if usual < width:
        return width if any(names.cells[usual:]) or len(request.parser.columns) > usual else usual
    return width if any(len(row.cells) == width for row in records) or width == 1 else usual


def single_spaced(block: bytes) -> bytes:
    """Columns that are lined up with spaces have one delimiter between them."""
    if b"  " not in block and b" \n" not in block and b"\n " not in block and b" \r" not in block and block[:1] != b" ":
        return block
    return re.sub(rb'(?m)("[^"\n]*")|^ +| +(?=\r?$)|( ) +', rb"\1\2", block)
