"""A dBASE table as a sheet."""

from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core import problems
from processor.core.errors import DataError
from processor.core.texts import decoded
from processor.readers.dbf.columns import Bytes, column_of, is_readable, is_text
from processor.readers.dbf.header import NULL_FLAGS, Header, read_header
from processor.readers.grids import line_numbers
from processor.readers.headers import columns_to_read, named_header
from processor.readers.model import BLANK, Request, Sheet
from processor.sources.files import BROKEN_DOWNLOAD

_END = b"\x1a"
_HEAD_BYTES = 4 << 20
_MOST_DAMAGED = 1000


def read(request: Request) -> list[Sheet]:
    data = request.file.read(_HEAD_BYTES if request.head_only else -1)
    header = read_header(data, request)
    body = data[header.start :]
    count = _record_count(body, header)
    records = np.frombuffer(body, np.uint8, count * header.stride).reshape(count, header.stride)
    if not request.head_only and _ends_in_zeros(body, records, header):
        raise DataError(f"{request.file.name}: {BROKEN_DOWNLOAD}")
    names = [field.name for field in header.fields if field.kind != NULL_FLAGS]
    cells = _cells(body, count, header, names, request)
    is_deleted, is_damaged, is_blank = records[:, 0] == ord("*"), _are_damaged(records), np.zeros(count, bool)
    if all(column.null_count() for column in cells[:, 1:]):
        is_blank = (records == ord(" ")).all(axis=1)
    miscounts = [] if request.head_only else _miscounts(body, count, header)
    sheet = Sheet(
        cells=cells.filter(~(is_deleted | is_damaged | is_blank)),
        records=count + len(miscounts),
        names=names,
        dropped=Counter({"marked as deleted": int(is_deleted.sum()), BLANK: int(is_blank.sum())}),
        bad_records=problems.gathered([*_damaged(records, np.flatnonzero(is_damaged).tolist()), *miscounts]),
        stored_values=True,
    )
    if count > header.declared:
        sheet.findings.notes.append(
            f"{request.file.name}: all its {count:,} records are read, though its header declares {header.declared:,}."
        )
    return [sheet]


def _cells(body: bytes, count: int, header: Header, names: list[str], request: Request) -> pl.DataFrame:
    positions = columns_to_read(named_header(names, request), request)
    columns = [line_numbers(1, count)]
    for place, field in enumerate(field for field in header.fields if field.kind != NULL_FLAGS):
        if count and (is_readable(field, header) if positions is None else place in positions):
            columns.append(column_of(field, header, body, count, request).alias(str(place)))
        else:
            columns.append(pl.Series(str(place), dtype=pl.String).clear(count))
    return pl.DataFrame(columns)


def _record_count(body: bytes, header: Header) -> int:
    """Some programs add records and leave the header's count as it was. Those after the end mark were removed."""
    held = len(body) // header.stride
    flags = body[header.declared * header.stride : held * header.stride : header.stride]
    is_whole = body[held * header.stride :] in (_END, b"")
    return held if flags and not flags.strip(b" *") and is_whole else min(header.declared, held)


def _ends_in_zeros(body: bytes, records: Bytes, header: Header) -> bool:
    after = body[records.size :]
    if not len(records) or records[-1, -1] or after.strip(b"\0"):
        return False
    if not records[-1].any() or after == b"\0":  # in place of the end mark
        return True
    # Zeros may also pad a text or be a binary number, but then other records hold them too.
    return bool(is_text(header.fields[-1]) and len(records) > 1 and records[:-1].all())


def _are_damaged(records: Bytes) -> NDArray[np.bool_]:
    """A record starts with a blank or a star. A few programs write a zero for the blank."""
    is_damaged = ~np.isin(records[:, 0], list(b"* \0"))
    starts_with_zero = np.flatnonzero(records[:, 0] == 0)
    is_damaged[starts_with_zero] = ~records[starts_with_zero].any(axis=1)
    return is_damaged


def _damaged(records: Bytes, rows: list[int]) -> list[pl.DataFrame]:
    if len(rows) > _MOST_DAMAGED:
        raise ValueError(f"{len(rows):,} of its records are damaged")
    return [
        problems.problems("a damaged record", "Get the file again.", line=row + 1, raw=_raw(records[row].tobytes()))
        for row in rows
    ]


def _miscounts(body: bytes, count: int, header: Header) -> list[pl.DataFrame]:
    rest = body[count * header.stride :]
    has_more = not rest.startswith(_END) and len(rest) >= header.stride and rest.strip(b"\x1a\0 ")
    if count >= header.declared and not has_more:
        return []
    cause = "the file is cut short" if count < header.declared else "the file holds records that it does not declare"
    detail = f"its header declares {header.declared:,}, and it holds {len(body) // header.stride:,}"
    return [problems.problems(cause, "Get it again.", line=count + 1, raw=_raw(rest[: header.stride]), detail=detail)]


def _raw(record: bytes) -> str:
    return decoded(record.strip(b"\x1a\0"))[0]
