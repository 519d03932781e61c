"""Cut a fixed-width file's records, and set aside those that do not fit its layout."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from processor.core import problems
from processor.core.errors import DataError, Where
from processor.readers.blocks import lines_of
from processor.readers.fixed_width.cards import Cards
from processor.readers.fixed_width.evidence import Evidence
from processor.readers.fixed_width.slices import WORTH_ARROW, cut_ascii, cut_lines
from processor.readers.grids import line_numbers, rows_of
from processor.readers.layouts.model import Layout, RecordType
from processor.readers.model import ABOVE, BLANK, TAIL_ROWS, Request, Row

_PIECE = 1 << 19  # that stays in the processor's cache
_FURTHER_LINES = "further lines of a record"
_OTHER_TYPES = "records of another type"
_MEND = "Mend the line. If it is no record, `skip` it."


class _Fault(NamedTuple):
    rows: pl.Series
    cause: str
    remedy: str
    details: pl.Series | None = None


def _is_of(lines: pl.Series, kind: RecordType, codes: Sequence[str]) -> pl.Series:
    """01 is the type 1."""
    written = lines.str.slice(kind.offset, kind.width).str.strip_chars()
    return written.is_in([*codes, *(code.zfill(kind.width) for code in codes if code.isdecimal())])


class Body:
    """Takes a file's blocks in turn."""

    def __init__(self, request: Request, layout: Layout, positions: list[int]) -> None:
        self.request, self.layout, self.positions = request, layout, positions
        self.evidence = Evidence(layout, request.parser.format_settings.get("widths"))
        self.every_cut = {str(place): (placed.offset, placed.width) for place, placed in enumerate(layout.fields)}
        self.cuts = {str(place): self.every_cut[str(place)] for place in positions or [0]}
        self.title: list[str] = []
        self.line = 1
        self._above = max(request.parser.header or (layout.setup.lines_above if layout.setup else 0,))
        self._record_type = layout.setup.record_type if layout.setup else None
        self._cards = Cards(layout, request.file.name) if layout.card_widths else None
        self._lengths: Counter[int] = Counter()  # of the records that do not fit
        self._last: tuple[bytes, int, int] | None = None
        self._fitting = self._lines_handed_on = 0
        self._first_bad_line: int | None = None
        self.start_portion()

    def start_portion(self) -> None:
        self.frames: list[pl.DataFrame] = []
        self.bad: list[pl.DataFrame] = []
        self.dropped: Counter[str] = Counter()
        self._lines_handed_on += self.records

    @property
    def records(self) -> int:
        """The portion's lines. Those of a record that it does not finish are the next one's."""
        return self.line - 1 - self._lines_handed_on - (self._cards.lines_left if self._cards else 0)

    def take(self, block: bytes) -> int:
        """Gives its number of lines."""
        count = self._take_regular(block) or self._take_lines(lines_of(block))
        if not block.isspace():
            self._last = block, self.line, count
        self.line += count
        self._fitting += self.frames[-1].height
        return count

    def _take_regular(self, block: bytes) -> int:
        """The usual block: printable ASCII, with every line of the layout's length."""
        length = self.layout.length
        ending = b"\r\n" if block[length : length + 1] == b"\r" else b"\n"
        stride = length + len(ending)
        count, left = divmod(len(block), stride)
        if left or self._cards or self._record_type or self.line <= self._above or self.request.file.size < WORTH_ARROW:
            return 0
        codes = np.frombuffer(block, np.int8)
        records = codes.reshape(count, stride)
        controls = sum(np.count_nonzero(codes[at : at + _PIECE] < 32) for at in range(0, len(codes), _PIECE))
        if controls != count * len(ending) or (records[:, length:] != list(ending)).any():
            return 0
        if any((records[:, offset : offset + width] != 32).any() for offset, width in self.layout.gaps):
            return 0
        threads = self.request.workers if self.request.is_alone else 1
        cells = cut_ascii(block, stride, self.cuts, threads).insert_column(0, line_numbers(self.line, count))
        if all(cells.null_count().row(0)[1:]) and (blank := (records[:, :length] == 32).all(axis=1)).any():
            self.dropped[BLANK] += int(blank.sum())
            cells = cells.filter(~blank)
        if self.line == 1:
            self.evidence.learn(lines_of(block[: stride * 200]))
        self.frames.append(cells[:, : len(self.positions) + 1])
        return count

    def _take_lines(self, texts: pl.Series) -> int:
        raw, numbers = self._records(texts, line_numbers(self.line, len(texts)))
        lines, unsure = self.evidence.aligned(raw)
        self.evidence.learn(lines)
        bad = unsure & False
        for fault in self._faults(lines, unsure):
            if (rows := fault.rows & ~bad).any():
                self._set_aside(fault, rows, lines, raw, numbers)
                bad |= rows
        cells = cut_lines(lines.filter(~bad), self.cuts).insert_column(0, numbers.filter(~bad))
        self.frames.append(cells[:, : len(self.positions) + 1])
        return len(texts)

    def _records(self, texts: pl.Series, numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The lines that are this layout's records, and their numbers."""
        above = numbers <= self._above
        self.title += texts.filter(above).to_list()
        texts, numbers = self._without(above, ABOVE, texts, numbers)
        if self._cards:
            texts, numbers = self._cards.joined(texts, numbers)
            self.dropped[_FURTHER_LINES] += len(texts) * (len(self.layout.card_widths) - 1)
        texts, numbers = self._without(texts.str.strip_chars(" \t\x0c\x1a") == "", BLANK, texts, numbers)
        if kind := self._record_type:
            return self._without(_is_of(texts, kind, kind.other_codes), _OTHER_TYPES, texts, numbers)
        return texts, numbers

    def _without(
        self, rows: pl.Series, reason: str, texts: pl.Series, numbers: pl.Series
    ) -> tuple[pl.Series, pl.Series]:
        if not (count := int(rows.sum())):
            return texts, numbers
        self.dropped[reason] += count
        return texts.filter(~rows), numbers.filter(~rows)

    def _faults(self, lines: pl.Series, unsure: pl.Series) -> Iterator[_Fault]:
        if kind := self._record_type:
            yield _Fault(~_is_of(lines, kind, [kind.code]), "a record type that the layout does not have", _MEND)
        wrong, lengths = self.evidence.wrong_width(lines), lines.str.len_chars()
        self._lengths.update(dict(lengths.filter(wrong).value_counts().iter_rows()))
        if wrong.any():
            details = lengths.cast(pl.String) + f" characters, where the layout has {self.layout.length}"
            yield _Fault(wrong, "wrong record width", _MEND, details)
        remedy = "Give the parser `widths: bytes` or `widths: characters`."
        yield _Fault(unsure, "its accents leave the fields' positions unclear", remedy)
        for offset, width in self.layout.gaps:
            yield _Fault(
                lines.str.slice(offset, width).str.strip_chars() != "",
                f"text at positions {offset + 1}-{offset + width}, a gap in the layout ({self.layout.where})",
                "Correct the layout's positions, or add a field for the gap.",
            )

    def _set_aside(self, fault: _Fault, rows: pl.Series, lines: pl.Series, raw: pl.Series, numbers: pl.Series) -> None:
        cells = cut_lines(lines.filter(rows), self.every_cut)
        self._first_bad_line = self._first_bad_line or numbers.filter(rows)[0]
        self.bad.append(
            problems.problems(
                fault.cause,
                fault.remedy,
                line=numbers.filter(rows),
                raw=raw.filter(rows),
                column=cells.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series(),
                detail=None if fault.details is None else fault.details.filter(rows),
            )
        )

    def finish(self) -> None:
        if self._cards and not self.request.head_only:
            self.dropped[BLANK] += self._cards.take_blank_lines()

    def refuse_wrong_layout(self) -> None:
        """When most records disagree with the layout, the few that seem to fit are no more to be trusted."""
        if length := self.evidence.other_length():
            raise DataError(
                f"{Where(self.request.file.name, self._above + 1)}: every record is padded to a width of {length} "
                f"characters, where the layout ({self.layout.where}) ends at {self.layout.length}. "
                "Check that it is this file's layout."
            )
        wrong, fitting = self._lengths.total(), self._fitting
        if wrong > fitting and (not fitting or wrong > 3) and not (self.request.parser.skip and fitting):
            raise DataError(
                f"{Where(self.request.file.name, self._first_bad_line)}: most records have the wrong width, such as "
                f"{self._lengths.most_common(1)[0][0]} characters, where the layout ({self.layout.where}) ends at "
                f"{self.layout.length}. Check that it is this file's layout, and that it lists every field."
            )

    def tail(self) -> list[Row]:
        if self._last is None:
            return []
        block, first, count = self._last
        ending = block[-TAIL_ROWS * (self.layout.length + 2) :]
        if b"total" not in ending.lower():  # which is all that the tail is kept for
            return []
        lines = lines_of(block).tail(TAIL_ROWS)
        numbers = line_numbers(first + count - len(lines), len(lines))
        return rows_of(cut_lines(lines, self.every_cut).insert_column(0, numbers))
