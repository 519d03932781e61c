"""Delimited text: CSV, TSV and the like."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import polars as pl

from processor import limits, problems
from processor.config.document import Text
from processor.config.rules import Value, optional
from processor.readers.blocks import HEAD_BYTES, Blocks, with_line_feeds
from processor.readers.csv_records import first_rows, read_record
from processor.readers.csv_scan import Records, could_be_records, scan
from processor.readers.grids import no_cells
from processor.readers.headers import columns_to_read, find_header, usual_width
from processor.readers.model import ABOVE, BLANK, TAIL_ROWS, Format, Header, Request, Row, Sheet
from processor.tables import LINE
from processor.texts import trimmed

_USUAL = (",", "\t", ";", "|", "~", "^")
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_STAND_IN = b"\x1f"  # for a delimiter of several bytes
_QUOTES = (
    "a quote does not close where its field ends",
    'Close the quote, or double it ("") if it is part of the text.',
)
_WIDTH = (
    "wrong number of fields",
    "Mend the line: quote text that holds the delimiter. If it is no record, `skip` it.",
)


def _delimiter(text: Text) -> str:
    if not text or set(text) & set('"\r\n'):
        raise ValueError(text)
    return _NAMED.get(text.lower(), str(text))


@dataclass(frozen=True)
class _Dialect:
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
    declared = request.parser.own.get("delimiter")
    if declared and len(declared.encode()) > 1:
        texts, declared = (text.replace(request.parser.own["delimiter"].encode(), _STAND_IN) for text in texts), "\x1f"
    blocks: Iterator[bytes] = map(with_line_feeds, texts)
    first = next(blocks, b"")
    while len(first) < HEAD_BYTES // 2 and (more := next(blocks, b"")):
        first += more
    if hint := re.match(rb'"?sep=([!-~\t])"?\r?\n', first, re.IGNORECASE):
        declared = declared or hint[1].decode()
    start = first[: HEAD_BYTES * 4]
    delimiters = [declared] if declared else [d for d in _USUAL if d.encode() in start] or [","]
    dialect = max((_dialect(first, d.encode(), request) for d in delimiters), key=lambda own: own.rank)
    header = dialect.header
    if not declared and len(header.names) == 1:
        dialect = replace(dialect, delimiter=b",")

    above = [index for index, row in enumerate(dialect.head) if row.line <= header.last_line]
    offset = dialect.ends[above[-1]] if above else 0
    width = _width(header, dialect.head[len(above) :], dialect.head[above[-1]] if above else None)
    positions = columns_to_read(header, request)
    positions = [place for place in (range(width) if positions is None else positions) if place < width]
    body = _Body(dialect.delimiter, width, len(header.names) if above else width, positions)
    body.line = first.count(b"\n", 0, offset) + 1
    body.records = body.dropped[ABOVE] = len(above)
    if header.score or request.wanted is None:
        for block in chain([first[offset:]], () if request.head_only else blocks):
            body.take(block, is_last=False)
        body.take(b"", is_last=True)

    cells = pl.concat([no_cells(positions), *body.frames], rechunk=False)
    if dialect.delimiter == _STAND_IN and (real := request.parser.own["delimiter"]) != "\x1f":
        cells = cells.with_columns(pl.col(pl.String).str.replace_all("\x1f", real, literal=True))
    return Sheet(
        cells,
        body.records,
        head=dialect.head,
        tail=body.tail,
        dropped=body.dropped,
        bad_records=body.bad_records(),
        mark_is_open=dialect.delimiter == b";",
        may_hold_rounded_ids=body.has_plus,
        details={"delimiter": request.parser.own.get("delimiter", dialect.delimiter.decode())},
    )


def _dialect(block: bytes, delimiter: bytes, request: Request) -> _Dialect:
    rows = list(islice(first_rows(block, delimiter), request.head_rows))
    head = [row for row, _ in rows]
    return _Dialect(delimiter, head, [end for _, end in rows], find_header(head, request))


def _width(header: Header, rows: Sequence[Row], names: Row | None) -> int:
    """The header's, unless it alone, or every record but it, ends with a spare delimiter."""
    width, usual = len(header.names), usual_width(rows)
    if names is None:
        return max(width, 1)
    if 0 < usual < width and len(header.lines) == 1 and len(names.cells) == width and not any(names.cells[usual:]):
        return usual
    records = [row for row in rows if any(row.cells)]
    spare = [row for row in records if len(row.cells) == width + 1 and not row.cells[-1]]
    return width + 1 if len(spare) > 1 and not any(len(row.cells) == width for row in records) else max(width, 1)


class _Body:
    """The records below the header, taken a block at a time."""

    def __init__(self, delimiter: bytes, width: int, named: int, positions: list[int]) -> None:
        self.delimiter, self.width, self.positions = delimiter, width, positions
        self.spare = [width - 1] if width > named else []
        self.frames: list[pl.DataFrame] = []
        self.tail: list[Row] = []
        self.dropped: Counter[str] = Counter()
        self.line, self.records, self.has_plus = 1, 0, False
        self._bad: list[tuple[int, str, str, str | None, str, str]] = []
        self._carried = b""
        self._blank = b' \t\r\n"' + delimiter
        self._schema = {str(place): pl.String for place in range(width)}
        self._trim = [trimmed(pl.col(str(place))) for place in (*positions, *self.spare)]

    def take(self, block: bytes, is_last: bool) -> None:
        block, self._carried = self._carried + block, b""
        if not block:
            return
        self.has_plus |= b"+" in block
        found = scan(block, self.delimiter, self.width)
        starts, keep = found.starts, found.sound.copy()
        keep &= found.ends - starts > 2 if self.width > 2 else True
        mended, count = self._mend(block, found, keep, is_last)
        self.records += count
        frames = [mended] if mended.height else []
        if keep.any():
            frames.append(self._parse(block, found, keep))
        self.frames += [pl.concat(frames).sort(LINE)] if len(frames) > 1 else frames
        self._note_tail(block, found, len(block) - len(self._carried))
        self.line += found.line_count - self._carried.count(b"\n")

    def _mend(self, block: bytes, found: Records, keep: np.ndarray, is_last: bool) -> tuple[pl.DataFrame, int]:
        """Read the records that the scan could not prove, and take what they span out of `keep`."""
        starts, count, done = found.starts, len(keep), 0
        rows = []
        for index in np.flatnonzero(~keep).tolist():
            start, line = int(starts[index]), self.line + int(found.lines[index])
            if start < done:
                continue
            record = read_record(block, start, self.delimiter)
            if record.unfinished and not is_last and len(block) - start < limits.LINE_BYTES:
                self._carried, keep[index:] = block[start:], False
                count -= len(keep) - index
                break
            cells = record.cells
            if record.lines > 1 and cells:
                spanned = np.array([block.count(self.delimiter, start, record.end)])
                if len(cells) != self.width or could_be_records(spanned, np.array([record.lines]), self.width)[0]:
                    cells = None
            if cells is not None and not any(cells):
                self.dropped[BLANK] += 1
            elif cells and len(cells) == self.width and not (self.spare and cells[-1]):
                rows.append([line, *(cells[place] or None for place in self.positions)])
                following = int(np.searchsorted(found.ends, record.end)) + 1
                keep[index:following], done = False, record.end
                count -= following - index - 1
            else:
                self._set_aside(line, block[start : found.ends[index]], cells)
        return pl.DataFrame(rows, no_cells(self.positions).schema, orient="row") if rows else pl.DataFrame(), count

    def _set_aside(self, line: int, raw: bytes, cells: list[str] | None) -> None:
        text = raw.decode().rstrip("\r\n")
        joined = " ".join(filter(None, cells)) if cells else text
        detail = f"{len(cells)}, where the header has {self.width - len(self.spare)}" if cells else None
        self._bad.append((line, text, joined, detail, *(_WIDTH if cells else _QUOTES)))

    def _parse(self, block: bytes, found: Records, keep: np.ndarray) -> pl.DataFrame:
        starts, ends, data = found.starts[keep], found.ends[keep], block
        if not keep.all():
            data = np.frombuffer(block, np.uint8)[np.repeat(keep, found.ends - found.starts)].tobytes()
        frame = pl.read_csv(
            # Polars guesses at compression and a byte-order mark from the first bytes.
            self.delimiter * (self.width - 1) + b"\n" + data if data.startswith((b"x", b"\xef")) else data,
            has_header=False,
            separator=self.delimiter.decode(),
            schema=self._schema,
            columns=[*self.positions, *self.spare] or [0],
        ).tail(len(starts))
        if found.line_count > len(keep) and b"\r" in block:
            frame = frame.with_columns(pl.all().str.replace_all("\r\n", "\n", literal=True))
        frame = frame.select_seq(self._trim or [trimmed(pl.first())])
        frame.insert_column(0, pl.Series(LINE, (found.lines[keep] + self.line).astype(np.uint32)))
        gone = []
        if all(frame.null_count().row(0)[1:]):
            empty = frame.select(pl.all_horizontal(pl.exclude(LINE).is_null())).to_series().arg_true().to_list()
            gone = [row for row in empty if not block[starts[row] : ends[row]].strip(self._blank)]
            self.dropped[BLANK] += len(gone)
        for row in frame[str(self.spare[0])].is_not_null().arg_true().to_list() if self.spare else ():
            cells = read_record(block, int(starts[row]), self.delimiter).cells
            self._set_aside(frame[LINE][row], block[starts[row] : ends[row]], cells)
            gone.append(row)
        if gone:
            frame = frame.filter(~pl.int_range(pl.len()).is_in(gone))
        return frame[:, : len(self.positions) + 1]

    def _note_tail(self, block: bytes, found: Records, end: int) -> None:
        """The last record that is not blank, and the footnotes below it."""
        rows, starts = [], found.starts
        last = len(block[max(0, end - HEAD_BYTES) : end].rstrip(self._blank)) + max(0, end - HEAD_BYTES)
        for index in range(int(np.searchsorted(starts, last)) - 1, -1, -1):
            cells = read_record(block, int(starts[index]), self.delimiter).cells or []
            rows.append(Row(self.line + int(found.lines[index]), cells))
            if sum(map(bool, cells)) > 1 or len(rows) == TAIL_ROWS:
                break
        self.tail = [*self.tail, *reversed(rows)][-TAIL_ROWS:]

    def bad_records(self) -> pl.DataFrame:
        if not self._bad:
            return problems.NONE
        line, raw, joined, detail, cause, remedy = map(pl.Series, zip(*sorted(self._bad), strict=True))
        return problems.problems(cause, remedy, line=line, raw=raw, column=joined, detail=detail)


FORMAT = Format(
    read,
    lambda start, request: True,
    {optional("delimiter", "What separates a CSV's fields."): Value(_delimiter, "a character such as ';', or tab")},
)
