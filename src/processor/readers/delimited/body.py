"""The records of delimited text, a block at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core import limits, problems
from processor.core.tables import LINE
from processor.core.texts import trimmed
from processor.readers.bitmaps import Offsets
from processor.readers.csv_records import read_record
from processor.readers.delimited.scan import Records, scan
from processor.readers.delimited.tail import Tail
from processor.readers.delimited.whole_numbers import WholeNumbers
from processor.readers.grids import line_numbers, no_cells
from processor.readers.model import BLANK, Row, Sheet

_FEW_ROWS = 10_000
_QUOTES = (
    "a quote does not close where its field ends",
    'Close the quote, or double it ("") if it is part of the text.',
)
_MOST_RUNS = 2000  # that are quicker to join one by one
_MOST_BLANKS = 100_000  # past which they set nothing apart
_AS_TEXT = r'^="([^"]*)"$'  # how exports keep a spreadsheet from dropping leading zeros


def _joined(block: bytes, found: Records, keep: NDArray[np.bool_]) -> bytes:
    """The records that `keep` marks."""
    edges = np.flatnonzero(np.diff(keep, prepend=False, append=False))
    if len(edges) > _MOST_RUNS:
        return np.frombuffer(block, np.uint8, found.ends[-1])[np.repeat(keep, found.ends - found.starts)].tobytes()
    runs = zip(found.starts[edges[::2]].tolist(), found.ends[edges[1::2] - 1].tolist(), strict=True)
    return b"".join([memoryview(block)[start:end] for start, end in runs])


def _tidying(block: bytes, found: Records) -> pl.Expr | None:
    """What the block's texts need, if anything."""
    text = as_parsed = pl.col(pl.String)
    if found.has_line_breaks and b"\r" in block:
        text = text.str.replace_all("\r\n", "\n", literal=True)
    text = trimmed(text) if found.may_be_padded else text.replace("", None) if found.has_empty_quotes else text
    return None if text is as_parsed else text


def scanned(blocks: Iterable[bytes], delimiter: bytes, width: int) -> Iterator[tuple[bytes, Records]]:
    rest = b""
    for block in filter(None, blocks):
        block = rest + block
        found = scan(block, delimiter, width)
        end = found.ends[-1] if found.has_line_breaks else len(block)
        yield block[:end], found
        rest = block[end:]  # a record with line breaks, which the next block finishes
    if rest:
        yield rest, scan(rest, delimiter, width)


class Body:
    """Takes a file's blocks in turn. Its sheet is of those since the portion started."""

    def __init__(
        self, delimiter: bytes, width: int, positions: list[int], has_formulas: bool, numbers: WholeNumbers
    ) -> None:
        self.has_formulas, self._numbers = has_formulas, numbers
        self.delimiter, self.width, self.positions = delimiter, width, positions
        self.line = 1
        self._carried = b""
        self._blank = b' \t\r\n"' + delimiter
        self._tail = Tail(delimiter, self._blank)
        self._schema: dict[str, type[pl.DataType]] = {str(place): pl.String for place in range(width)}
        self._blank_lines: list[int] = []
        self._blanks = 0
        self.start_portion()

    def start_portion(self) -> None:
        self.ragged: list[Row] = []
        self.frames: list[pl.DataFrame] = []
        self.dropped: Counter[str] = Counter()
        self.records, self.has_plus = 0, False
        self._bad: list[tuple[int, str]] = []

    def take(self, proved: tuple[bytes, Records]) -> tuple[int, int]:
        """Gives the bytes and the records that it took, without those that wait for the next block."""
        block, found = proved
        before = self.records
        if self._carried:  # its quote was still open, and other lines of its block were at fault
            block, self._carried = self._carried + block, b""
            found = scan(block, self.delimiter, self.width, must_finish=True)
        self._take(block, found, is_last=False)
        return len(block) - len(self._carried), self.records - before

    def finish(self) -> None:
        if block := self._carried:
            self._carried = b""
            self._take(block, scan(block, self.delimiter, self.width, must_finish=True), is_last=True)

    def sheet(self, head: Sequence[Row], goes_on: bool) -> Sheet:
        return Sheet(
            pl.concat(self._numbers.alike(self.frames or [no_cells(self.positions)]), rechunk=False),
            self.records,
            head=head,
            tail=() if goes_on else self._tail.rows(head),
            goes_on=goes_on,
            is_whole=len(self.positions) == self.width,
            has_parsed_numbers=self._numbers.were_parsed,
            ragged=self.ragged,
            counts_cells=self.width,
            spaced=self._spaced,
            dropped=self.dropped,
            bad_records=self._bad_records(),
            mark_is_open=self.delimiter == b";",
            may_hold_rounded_ids=self.has_plus,
            details={"delimiter": self.delimiter.decode()},
        )

    def _take(self, block: bytes, found: Records, is_last: bool) -> None:
        self.has_plus |= found.has_plus
        keep = found.sound.copy()
        mended, count = (None, len(keep)) if keep.all() else self._mend(block, found, keep, is_last)
        self.records += count
        has_formulas = self.has_formulas or not found.sound.all() and b'="' in block
        is_plain = (
            mended is None and not (has_formulas or found.may_be_padded) and self.line > self._numbers.header_line
        )
        frames = [] if mended is None else [mended]
        if keep.any():
            frames.append(self._parse(block, found, keep, self._numbers.columns if is_plain else set()))
        if len(frames) > 1:
            frames = [pl.concat(frames).sort(LINE)]
        if has_formulas:
            frames = [frame.with_columns(trimmed(pl.col(pl.String).str.replace(_AS_TEXT, "$1"))) for frame in frames]
        self.frames += map(self._numbers.typed, frames)
        self._tail.take(block, found, self.line, len(block) - len(self._carried))
        self.line += found.line_count - self._carried.count(b"\n")

    def _mend(self, block: bytes, found: Records, keep: np.ndarray, is_last: bool) -> tuple[pl.DataFrame | None, int]:
        """Read the records that the scan could not prove, and take what they span out of `keep`."""
        count, done = len(keep), 0
        rows = []
        unproved = np.flatnonzero(~keep)
        lengths = found.ends[unproved] - found.starts[unproved]
        is_empty = lengths <= 1 + (np.frombuffer(block, np.uint8)[found.starts[unproved]] == ord("\r"))
        empty, unproved = unproved[is_empty], unproved[~is_empty]
        is_blank = np.zeros(len(keep), bool)
        is_blank[empty] = True
        starts, lines = found.starts[unproved].tolist(), (found.lines[unproved] + self.line).tolist()
        for index, start, line in zip(unproved.tolist(), starts, lines, strict=True):
            if start < done:
                continue
            record = read_record(block, start, self.delimiter)
            if record.unfinished and not is_last and len(block) - start < limits.LINE_BYTES:
                self._carried, keep[index:], is_blank[index:] = block[start:], False, False
                count -= len(keep) - index
                break
            cells = record.cells
            if record.lines > 1 and cells:
                is_note = len(cells) == 1 and not keep[index + 1 : index + record.lines].any()
                if not (len(cells) == self.width or is_note) or self._hides_records(block[start : record.end]):
                    cells = None
            if cells is None:
                self._bad.append((line, block[start : found.ends[index]].decode().rstrip("\r\n")))
                continue
            if not any(cells):
                is_blank[index] = True
            elif len(cells) == self.width:
                rows.append([line, *(cells[place] or None for place in self.positions)])
            else:
                self.ragged.append(Row(line, cells))
            if record.lines > 1:
                following = int(np.searchsorted(found.ends, record.end)) + 1
                keep[index:following], is_blank[index + 1 : following], done = False, False, record.end
                count -= following - index - 1
        self._count_blanks(found.lines[is_blank] + self.line)
        return pl.DataFrame(rows, no_cells(self.positions).schema, orient="row") if rows else None, count

    def _hides_records(self, text: bytes) -> bool:
        """A quoted field whose lines hold just a record's delimiters each is more likely two stray quotes."""
        lines = text.splitlines()
        are_records = all(line.count(self.delimiter) == self.width - 1 for line in lines)
        return are_records and (len(lines) - 1) * (self.width - 1) >= 4

    def _count_blanks(self, lines: Offsets) -> None:
        self.dropped[BLANK] += len(lines)
        self._blanks += len(lines)
        if self._blanks <= _MOST_BLANKS:
            self._blank_lines += lines.tolist()

    @property
    def _spaced(self) -> frozenset[int]:
        return frozenset(line + 1 for line in self._blank_lines) if self._blanks <= _MOST_BLANKS else frozenset()

    def _parse(self, block: bytes, found: Records, keep: np.ndarray, numbers: set[str]) -> pl.DataFrame:
        data, lines = block, line_numbers(self.line, len(keep))
        if found.has_line_breaks:
            lines = pl.Series(LINE, found.lines + self.line, pl.UInt32)
        if not keep.all():
            data, lines = _joined(block, found, keep), lines.filter(keep)
        # Polars guesses at compression and a byte-order mark from the first bytes.
        lead = self.delimiter * (self.width - 1) + b"\n" if data.startswith((b"x", b"\xef")) else b""
        frame = self._cells(lead + data, _tidying(block, found), numbers).tail(len(lines))
        if frame.height < _FEW_ROWS:  # of a wide table, whose many short chunks would slow every later step
            frame = frame.rechunk()
        frame.insert_column(0, lines)
        if all(frame.null_count().row(0)[1:]):
            empty = frame.select(pl.all_horizontal(pl.exclude(LINE).is_null())).to_series().arg_true().to_numpy()
            is_blank = np.zeros(frame.height, bool)
            is_blank[empty] = self._are_blank(block, found.starts[keep][empty], found.ends[keep][empty])
            self._count_blanks(found.lines[keep][is_blank] + self.line)
            frame = frame.filter(~is_blank) if is_blank.any() else frame
        return frame if frame.width == len(self.positions) + 1 else frame[:, : len(self.positions) + 1]

    def _cells(self, data: bytes, tidying: pl.Expr | None, numbers: set[str]) -> pl.DataFrame:
        """As text, but for `numbers` if they all are such."""
        schema = self._schema | dict.fromkeys(numbers, pl.Int64)
        rows = pl.scan_csv(data, has_header=False, separator=self.delimiter.decode(), schema=schema)
        if len(self.positions) < self.width:
            rows = rows.select(pl.col([str(place) for place in self.positions] or "0"))
        try:
            return (rows if tidying is None else rows.with_columns(tidying)).collect(engine="in-memory")
        except pl.exceptions.ComputeError:
            if not numbers:
                raise
            return self._cells(data, tidying, set())

    def _are_blank(self, block: bytes, starts: Offsets, ends: Offsets) -> NDArray[np.bool_]:
        """Also in the columns that are not read."""
        if len(self.positions) == self.width:
            return np.ones(len(starts), bool)
        if len(starts) < _FEW_ROWS:
            spans = zip(starts.tolist(), ends.tolist(), strict=True)
            return np.array([not block[start:end].strip(self._blank) for start, end in spans], bool)
        is_text = np.ones(256, bool)
        is_text[list(self._blank)] = False
        texts = np.cumsum(is_text[np.frombuffer(b"\n" + block, np.uint8)], dtype=np.uint32)
        are_blank: NDArray[np.bool_] = texts[ends] == texts[starts]
        return are_blank

    def _bad_records(self) -> pl.DataFrame:
        if not self._bad:
            return problems.NONE
        line, raw = map(pl.Series, zip(*sorted(self._bad), strict=True))
        return problems.problems(*_QUOTES, line=line, raw=raw)
