"""The records of delimited text below its header, a block at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from processor.core import limits, problems
from processor.core.tables import LINE
from processor.core.texts import trimmed
from processor.readers.blocks import HEAD_BYTES, one_ahead
from processor.readers.csv_records import read_record
from processor.readers.csv_scan import Records, could_be_records, scan
from processor.readers.grids import no_cells
from processor.readers.model import BLANK, TAIL_ROWS, Row

_FEW_ROWS = 10_000
_QUOTES = (
    "a quote does not close where its field ends",
    'Close the quote, or double it ("") if it is part of the text.',
)
_WIDTH = (
    "wrong number of fields",
    "Mend the line: quote text that holds the delimiter. If it is no record, `skip` it.",
)


class Body:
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

    def take_all(self, blocks: Iterable[bytes], has_spare_core: bool) -> None:
        def scanned() -> Iterator[tuple[bytes, Records]]:
            rest = b""
            for block in filter(None, blocks):
                block = rest + block
                self.has_plus |= b"+" in block
                found = scan(block, self.delimiter, self.width)
                yield block[: found.ends[-1]], found
                rest = block[found.ends[-1] :]  # a record with line breaks, which the next block finishes
            if rest:
                yield rest, scan(rest, self.delimiter, self.width)

        for block, found in one_ahead(scanned()) if has_spare_core else scanned():
            if self._carried:  # its quote was still open, and other lines of its block were at fault
                block, self._carried = self._carried + block, b""
                found = scan(block, self.delimiter, self.width, must_finish=True)
            self._take(block, found, is_last=False)
        if block := self._carried:
            self._carried = b""
            self._take(block, scan(block, self.delimiter, self.width, must_finish=True), is_last=True)

    def _take(self, block: bytes, found: Records, is_last: bool) -> None:
        keep = found.sound.copy()
        mended, count = (None, len(keep)) if keep.all() else self._mend(block, found, keep, is_last)
        self.records += count
        frames = [] if mended is None else [mended]
        if keep.any():
            frames.append(self._parse(block, found, keep))
        self.frames += [pl.concat(frames).sort(LINE)] if len(frames) > 1 else frames
        self._note_tail(block, found, len(block) - len(self._carried))
        self.line += found.line_count - self._carried.count(b"\n")

    def _mend(self, block: bytes, found: Records, keep: np.ndarray, is_last: bool) -> tuple[pl.DataFrame | None, int]:
        """Read the records that the scan could not prove, and take what they span out of `keep`."""
        count, done = len(keep), 0
        rows = []
        unproved = np.flatnonzero(~keep)
        for index, start, line in zip(
            *(own.tolist() for own in (unproved, found.starts[unproved], found.lines[unproved] + self.line)),
            strict=True,
        ):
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
        return pl.DataFrame(rows, no_cells(self.positions).schema, orient="row") if rows else None, count

    def _set_aside(self, line: int, raw: bytes, cells: list[str] | None) -> None:
        text = raw.decode().rstrip("\r\n")
        joined = " ".join(filter(None, cells)) if cells else text
        detail = f"{len(cells)}, where the header has {self.width - len(self.spare)}" if cells else None
        self._bad.append((line, text, joined, detail, *(_WIDTH if cells else _QUOTES)))

    def _parse(self, block: bytes, found: Records, keep: np.ndarray) -> pl.DataFrame:
        starts, ends, lines, data = found.starts, found.ends, found.lines, block
        if not keep.all():
            starts, ends, lines = starts[keep], ends[keep], lines[keep]
            breaks = np.flatnonzero(starts[1:] != ends[:-1])
            runs = zip(starts[np.append(0, breaks + 1)].tolist(), ends[np.append(breaks, -1)].tolist(), strict=True)
            data = b"".join([memoryview(block)[start:end] for start, end in runs])
        # Polars guesses at compression and a byte-order mark from the first bytes.
        lead = self.delimiter * (self.width - 1) + b"\n" if data.startswith((b"x", b"\xef")) else b""
        text = pl.col([str(place) for place in (*self.positions, *self.spare)] or "0")
        if found.line_count > len(keep) and b"\r" in block:
            text = text.str.replace_all("\r\n", "\n", literal=True)
        text = trimmed(text) if found.may_be_padded else text.replace("", None) if found.has_empty_quotes else text
        rows = pl.scan_csv(lead + data, has_header=False, separator=self.delimiter.decode(), schema=self._schema)
        frame = rows.select(text).collect(engine="in-memory").tail(len(starts))
        if frame.height < _FEW_ROWS:  # of a wide table, whose many short chunks would slow every later step
            frame = frame.rechunk()
        frame.insert_column(0, pl.Series(LINE, (lines + self.line).astype(np.uint32)))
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
        return frame if frame.width == len(self.positions) + 1 else frame[:, : len(self.positions) + 1]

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
