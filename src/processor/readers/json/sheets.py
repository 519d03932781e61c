"""A JSON file's lists of records, or its lines, as sheets."""

import json
import re
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import islice

import msgspec
import numpy as np
import polars as pl

from processor.core import limits, problems
from processor.core.errors import DataError, Where
from processor.core.structs import replace
from processor.core.tables import SLICE_CELLS
from processor.readers.blocks import Blocks, whole_text, with_line_feeds
from processor.readers.grids import no_cells, sheet_of_rows
from processor.readers.headers import named_header, too_wide
from processor.readers.json import loose
from processor.readers.json.columns import Objects, TooManyCells
from processor.readers.json.documents import BadRecord, RecordList, Text, document_of
from processor.readers.json.replies import USUAL_LISTS, refuse_partial_reply
from processor.readers.model import BLANK, Request, Row, Sheet
from processor.readers.named_columns import HEAD_RECORDS, is_a_glance, sheet_of_named_columns

_BATCH = 2000  # records, whose values stay in the processor's cache
_FLAT_BATCH = 50_000
_LARGEST_SINGLE_RECORD = limits.MB
_ABOUT_RECORDS = ("fields", "links")  # lists beside a service's records, which describe them
_UNLIKE = "unlike the other records"
_AS_RAW = msgspec.json.Decoder(msgspec.Raw)


def read(request: Request) -> list[Sheet]:
    try:
        return [_read_lines(request)] if _is_json_lines(request) else _read_document(request)
    except json.JSONDecodeError as error:
        where = Where(request.file.name, error.lineno)
        raise DataError(f"{where}: this is not valid JSON: {error.msg}. Mend it, or get the file again.") from None
    except RecursionError:
        raise DataError(f"{request.file.name}: nested past the limit of {limits.NESTING} levels. Flatten it.") from None
    except TooManyCells:
        raise too_wide(request) from None


def _is_json_lines(request: Request) -> bool:
    start = request.file.read(limits.MB).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if request.file.suffix in (".jsonl", ".ndjson") and not re.match(rb"\s*\[\s*\{", start):
        return True
    lines = [line for line in re.split(rb"\r\n?|\n", start, maxsplit=20)[:20] if line.strip()]
    whole = [line for line in lines if line.startswith(b"{") and line.rstrip().endswith(b"}")]
    return len(lines) > 1 and len(whole) * 2 >= len(lines) and not re.match(rb"\s*(\[|\{\s*$)", lines[0])


def _read_lines(request: Request) -> Sheet:
    table, line = _Table(request), 1
    with closing(iter(Blocks(request, longest_line=1 << 62))) as blocks:
        for block in islice(blocks, 1 if is_a_glance(request) else None):
            texts = with_line_feeds(block).split(b"\n")[:-1]
            table.add(texts, np.arange(line, line + len(texts)))
            line += len(texts)
    return table.sheet("")


def _read_document(request: Request) -> list[Sheet]:
    data = whole_text(request)
    data = with_line_feeds(data) if b"\r" in data else data
    document = document_of(data)
    refuse_partial_reply(document, request)
    keys = {found.key for found in document.lists}
    about_records = _ABOUT_RECORDS if keys & {*USUAL_LISTS} and "sheet" not in request.parser.format_settings else ()
    lists = [
        found
        for found in document.lists
        if not found.name or found.bad or _holds_records(found.texts) and found.key not in about_records
    ]
    if len(data) < _LARGEST_SINGLE_RECORD and data.lstrip().startswith(b"{") and _is_sound(data):
        line = 1 + data.count(b"\n", 0, data.index(b"{"))
        lists.append(RecordList("(the whole document)" if lists else "", [data], [line]))
    sheets = [_sheet_of_list(found, request) for found in lists]
    empty = [found for found in document.lists if not (found.texts or found.bad) and found.key in ("", *USUAL_LISTS)]
    if empty and request.wanted and not any(named_header(sheet.names or (), request).score for sheet in sheets):
        return [_no_records(empty[0].name, sorted(request.wanted), request)]
    return sheets


def _no_records(name: str, columns: list[str], request: Request) -> Sheet:
    """A query may match nothing. With no record to name them, its columns are those that are asked for."""
    sheet = Sheet(cells=no_cells(range(len(columns))), records=0, name=name, names=columns)
    sheet.findings.warnings.append(f"{request.file.name} holds no records.")
    return sheet


def _holds_records(texts: Sequence[Text]) -> bool:
    return any(memoryview(text)[0] in b"{[" for text in texts)


def _is_sound(data: bytes) -> bool:
    try:
        loose.decoded(data)
    except json.JSONDecodeError:
        return False
    return True


def _sheet_of_list(records: RecordList, request: Request) -> Sheet:
    table, most = _Table(request, records.bad), HEAD_RECORDS if is_a_glance(request) else None
    table.add(records.texts[:most], np.asarray(records.lines[:most], np.int64))
    return table.sheet(records.name)


class _Table:
    """Records that are all objects; or all lists, the first of which is the header."""

    def __init__(self, request: Request, damaged: Sequence[BadRecord] = ()) -> None:
        self.bad = list(damaged)
        self._request = request
        self._objects, self._height = Objects(), 0
        self._lines: list[np.ndarray] = []
        self._rows: list[list[str]] = []
        self._flat_tries_left = 2  # so that a file that is not flat pays little for the attempt
        self._records, self._blank = len(damaged), 0

    def add(self, texts: Sequence[Text], lines: np.ndarray) -> None:
        self._records += len(texts)
        start = 0
        while start < len(texts):
            flat_batch = max(_BATCH, min(_FLAT_BATCH, SLICE_CELLS // max(1, self._objects.width)))
            stop = start + (flat_batch if self._height else _BATCH)  # the first records give the keys
            if not self._add_flat(texts[start:stop], lines[start:stop]):
                self._add_in_batches(texts[start:stop], lines[start:stop])
            start = stop

    def _add_flat(self, texts: Sequence[Text], lines: np.ndarray) -> bool:
        if not self._height or self._flat_tries_left <= 0 or self._request.parser.decimal == ",":
            return False
        if not self._objects.add_flat(texts, self._height, self._request.workers if self._request.is_alone else 1):
            self._flat_tries_left -= 1
            return False
        self._lines.append(lines)
        self._height += len(texts)
        self._flat_tries_left += 1
        return True

    def _add_in_batches(self, texts: Sequence[Text], lines: np.ndarray) -> None:
        for start in range(0, len(texts), _BATCH):
            batch, batch_lines = texts[start : start + _BATCH], lines[start : start + _BATCH]
            if not self._rows:
                with suppress(msgspec.DecodeError):
                    self._add_objects(batch, batch_lines)
                    continue
            self._add_one_by_one(batch, batch_lines)

    def _add_objects(self, texts: Sequence[Text], lines: np.ndarray) -> None:
        self._objects.add(texts, self._height)
        self._lines.append(lines)
        self._height += len(texts)

    def _add_one_by_one(self, texts: Sequence[Text], lines: np.ndarray) -> None:
        objects: dict[int, bytes] = {}
        for index, (line, written) in enumerate(zip(lines.tolist(), map(bytes, texts), strict=True)):
            if (text := self._strict(written.strip(), line)) is None:
                continue
            if text.startswith(b"{") and not self._rows:
                objects[index] = text
            elif not (text.startswith(b"[") and not self._height and not objects and self._take_row(text)):
                self.bad.append(BadRecord(line, loose.as_cell(loose.decoded(text)) or "null", _UNLIKE))
        if objects:
            self._add_objects(list(objects.values()), lines[list(objects)])

    def _strict(self, text: bytes, line: int) -> bytes | None:
        """None for a line that is blank or damaged."""
        if not text:
            self._blank += 1
            return None
        try:
            _AS_RAW.decode(text)
            return text
        except msgspec.DecodeError:
            try:
                return loose.as_json(loose.decoded(text)).encode(errors="replace")
            except json.JSONDecodeError as error:
                self.bad.append(BadRecord(line, text.decode(), error.msg))
                return None

    def _take_row(self, text: bytes) -> bool:
        cells = [self._with_decimal_mark(value) for value in loose.decoded(text)]
        fits = not self._rows or len(cells) == len(self._rows[0])
        if fits:
            self._rows.append(cells)
        return fits

    def _with_decimal_mark(self, value: object) -> str:
        is_number = type(value) is bytes and self._request.parser.decimal == ","
        return loose.as_cell(value).replace(".", ",") if is_number else loose.as_cell(value)

    def sheet(self, name: str) -> Sheet:
        if self._rows:
            sheet = sheet_of_rows([Row(line, cells) for line, cells in enumerate(self._rows, 1)], self._request)
        else:
            sheet = self._sheet_of_objects()
        sheet.dropped[BLANK] += self._blank
        if self.bad:
            line, raw, detail = map(pl.Series, zip(*self.bad, strict=True))
            sheet.bad_records = problems.problems(
                "not a valid JSON record", "Mend the line.", line=line, raw=raw, detail=detail
            )
        return replace(sheet, name=name, records=self._records, stored_values=True, tail=())

    def _sheet_of_objects(self) -> Sheet:
        named = list(self._objects.columns())
        lines = pl.Series(np.concatenate([np.empty(0, np.int64), *self._lines])).cast(pl.UInt32)
        decimal = self._request.parser.decimal

        def columns_at(positions: list[int]) -> pl.DataFrame:
            return pl.DataFrame({str(place): named[place][1].texts(self._height, decimal) for place in positions})

        sheet = sheet_of_named_columns([name for name, _ in named], columns_at, self._request, lines)
        sheet.bad_cells = problems.gathered(
            problems.problems(
                "the record gives one key different values",
                "Mend the record, so that it has the key once.",
                line=lines.gather(list(column.repeats)),
                column=str(place),
                raw=pl.Series(list(column.repeats.values())),
            )
            for place, (_, column) in enumerate(named)
            if column.repeats
        )
        return sheet
