"""CSV, in UTF-8, with exact values."""

import io
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from processor.core.digests import blocks_of, spans_of
from processor.core.tables import Block, Schema, Table
from processor.outputs import page_cache
from processor.outputs.model import Format, Target
from processor.outputs.moments import with_moments_as_text
from processor.outputs.stored_types import DATETIME_FORMAT

STYLE: dict[str, Any] = {"datetime_format": DATETIME_FORMAT}
_READ_BYTES = 64 << 20
_RENDERED_ROWS = 50_000
_SAVED_AT_ONCE = 16 << 20


class CsvWriter:
    """The system takes bytes on one core alone, so a thread hands them over while the next rows are made."""

    def __init__(self, target: Target) -> None:
        self._names = list(target.schema)
        self._file = target.path.open("wb", buffering=0)
        # As one column, since an empty frame of thousands takes a tenth of a second to make.
        header = pl.DataFrame([self._names]).write_csv(include_header=False, line_terminator=",")
        self.header_bytes = self._file.write(f"{header[:-1]}\n".encode())
        self._thread, self._saved = ThreadPoolExecutor(1), 0
        self._writing: Future[object] | None = None
        # A row that is one null would otherwise be an empty line, which readers skip.
        self._style: dict[str, Any] = STYLE | {
            "include_header": False,
            "null_value": '""' if len(self._names) == 1 else "",
        }

    def write(self, table: Table) -> None:
        table, names, style = with_moments_as_text(table), self._names, self._style
        if len(names) > 1 and _is_worth_rendering(table):
            table, style = _rendered(table, names), style | {"quote_style": "never"}
            names = sorted(table.schema, key=int)
        has_rows_to_copy = any(block.rows is not None for block in table.blocks)
        for piece in table.slices() if has_rows_to_copy else [table]:
            self._in_turn(partial(piece.frame(names).write_csv, self._file, **style))

    def copy(self, source: Path, start: int, length: int) -> None:
        """Records that an earlier run wrote, in the file that this one replaces."""
        self._in_turn(partial(self._append, source, spans_of(start, length, _SAVED_AT_ONCE)))

    def _append(self, source: Path, spans: Iterable[tuple[int, int]]) -> None:
        for start, length in spans:
            for block in blocks_of(source, start, length):
                while block:
                    block = block[self._file.write(block) :]
            page_cache.give_up(source, start, length)
            self._save()

    def _in_turn(self, writing: Callable[[], object]) -> None:
        self._await_writing()
        self._writing = self._thread.submit(writing)
        self._thread.submit(self._save)

    def _save(self) -> None:
        if (end := self._file.tell()) - self._saved >= _SAVED_AT_ONCE:
            page_cache.start_saving(self._file)
            self._saved = end

    def _await_writing(self) -> None:
        if self._writing:
            self._writing.result()

    def offset(self) -> Future[int]:
        """Where the rows that it has been given will end."""
        return self._thread.submit(self._file.tell)

    def close(self) -> None:
        with self._file, self._thread:
            self._await_writing()


def read_records(blocks: Iterable[memoryview], schema: Schema) -> Iterator[pl.DataFrame]:
    """Whole records that this writer wrote, which come cut at any byte."""
    # A plain header keeps Polars from taking the first bytes for a compressed file's.
    header = ",".join(["column"] * len(schema)).encode() + b"\n"

    def parsed(records: bytes | bytearray) -> pl.DataFrame:
        rows = pl.read_csv(header + records, skip_lines=1, has_header=False, schema=dict(schema), null_values=[""])
        return rows.with_columns(pl.col(pl.String).replace("", None))

    waiting = bytearray()
    for block in blocks:
        waiting += block
        end = waiting.rfind(b"\n") + 1
        if len(waiting) > _READ_BYTES and end and not waiting.count(b'"', 0, end) % 2:
            yield parsed(waiting[:end])
            waiting = waiting[end:]
    if waiting:
        yield parsed(waiting)


def _is_worth_rendering(table: Table) -> bool:
    """It costs half as much again for each stored cell, and about one cell for each row of each block."""
    stored = sum(min(block.frame.height, table.height) * block.frame.width for block in table.blocks)
    return 1.5 * stored + table.height * len(table.blocks) + 10_000 < table.height * len(table.schema)


def _rendered(table: Table, names: list[str]) -> Table:
    """A join repeats rows. Each run of a repeated table's columns is made text once, before it is repeated."""
    block_of = {name: index for index, block in enumerate(table.blocks) for name in block.frame.columns}
    blocks = []
    for number, (index, run) in enumerate(groupby(names, block_of.__getitem__)):
        blocks.append(_rendered_block(table.blocks[index], list(run), str(number)))
    return Table(tuple(blocks), table.height)


def _rendered_block(block: Block, columns: list[str], name: str) -> Block:
    frame, rows = block.frame.select(columns), block.rows
    if rows is not None and len(rows) < frame.height:
        frame, rows = frame.gather(rows), None
    if rows is not None and rows.has_nulls():  # an unmatched row still needs its commas
        frame, rows = pl.concat([frame, frame.clear(1)]), rows.fill_null(frame.height)
    pieces = list(frame.iter_slices(_RENDERED_ROWS)) or [frame]
    return Block(pl.concat(map(_lines, pieces), rechunk=True).alias(name).to_frame(), rows)


def _lines(frame: pl.DataFrame) -> pl.Series:
    text = io.BytesIO()
    # A plain header keeps Polars from taking the first bytes for a compressed file's.
    frame.rename({name: str(place) for place, name in enumerate(frame.columns)}).write_csv(text, **STYLE)
    lines = pl.read_lines(text.getvalue()).to_series()[1:]
    if len(lines) > frame.height:  # a record ends where its quotes have closed
        lines = pl.Series(text.getvalue().decode().split("\n")[1:-1])
        is_first = lines.str.count_matches('"', literal=True).cum_sum().shift(fill_value=0) % 2 == 0
        records = lines.to_frame("text").group_by(is_first.cum_sum().alias("record"), maintain_order=True)
        lines = records.agg(pl.col("text").str.join("\n"))["text"]
    return lines


def _read(target: Target) -> pl.DataFrame:
    rows = pl.read_csv(target.path, schema=dict(target.schema), glob=False)
    return rows.with_columns(pl.selectors.string().replace("", None))


FORMAT = Format(".csv", CsvWriter, read=_read)
