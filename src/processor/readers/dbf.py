"""dBASE tables, such as a shapefile's .dbf."""

import re
import struct
from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl

from processor.core import problems
from processor.core.errors import DataError
from processor.core.texts import decoded, float_text
from processor.readers.fixed_slices import field_bytes
from processor.readers.grids import line_numbers, stored_number
from processor.readers.headers import columns_to_read, named_header
from processor.readers.model import BLANK, Format, Request, Sheet

# The header's language driver. Windows-1252 (3 and 0x57) is written by default, so it is no evidence.
_CODE_PAGES = {1: "cp437", 2: "cp850", 0x26: "cp866", 0x64: "cp852", 0x65: "cp866", 0xC8: "cp1250", 0xC9: "cp1251"}
_CODE_PAGES |= {0x13: "cp932", 0x4D: "cp936", 0x4E: "cp949", 0x4F: "cp950", 0xCA: "cp1254", 0xCB: "cp1253"}
_UNIX_DAY = 2_440_588  # as a Julian day


class _Field(NamedTuple):
    name: str
    kind: str
    offset: int
    width: int


def _recognises(start: bytes, request: Request) -> bool:
    is_table = len(start) > 64 and start[2] <= 12 and start[3] <= 31 and start[43:44] in b"CNFDLMIBYT"
    return is_table and request.file.plain_name.suffix.lower() == ".dbf"


def read(request: Request) -> list[Sheet]:
    data = request.file.read(4 << 20 if request.head_only else -1)
    declared, start, stride = struct.unpack_from("<IHH", data, 4)
    fields, offset = [], 1
    for at in range(32, start - 31, 32):
        if data[at] == 13:
            break
        name = decoded(data[at : at + 11].split(b"\0")[0])[0]
        fields.append(_Field(name, chr(data[at + 11]), offset, data[at + 16]))
        offset += data[at + 16]
    if offset != stride:
        raise ValueError(f"its fields add up to {offset} bytes, but its records have {stride}")
    body, count = data[start:], min(declared, (len(data) - start) // stride)
    left = body[count * stride :].strip(b"\x1a\0 ")
    names = [own.name for own in fields]
    positions = columns_to_read(named_header(names, request), request)
    encoding = _encoding(request, data[29])
    columns = [
        _column(field_bytes(body, count, stride, own.offset, own.width), own, encoding, request).alias(str(place))
        for place, own in enumerate(fields)
        if count and (positions is None and own.kind not in "MGP0" or positions and place in positions)
    ]
    cells = pl.DataFrame([line_numbers(1, count), *columns])
    cells = cells.with_columns(pl.lit(None, pl.String).alias(str(n)) for n in range(len(fields)) if str(n) not in cells)
    records = np.frombuffer(body, np.uint8, count * stride).reshape(count, stride)
    deleted, damaged = records[:, 0] == ord("*"), ~np.isin(records[:, 0], list(b"* \0"))
    blank = np.zeros(count, bool)
    if all(column.null_count() for column in columns):
        blank = (records == 32).all(axis=1)
    sheet = Sheet(cells.filter(~(deleted | damaged | blank)), count, names=names, stored_values=True)
    sheet.dropped = Counter({"marked as deleted": int(deleted.sum()), BLANK: int(blank.sum())})
    bad = [
        problems.problems(
            "a damaged record", "Get the file again.", line=row + 1, raw=decoded(records[row].tobytes())[0]
        )
        for row in np.flatnonzero(damaged).tolist()[:1000]
    ]
    if len(bad) < damaged.sum():
        raise ValueError(f"{damaged.sum():,} of its records are damaged")
    if (count < declared or len(left) >= stride) and not request.head_only:
        sheet.records += 1
        detail = f"its header declares {declared:,}, and it holds {(len(data) - start) // stride:,}"
        cause = "the file is cut short" if count < declared else "the file holds records that it does not declare"
        bad.append(
            problems.problems(cause, "Get it again.", line=count + 1, raw=decoded(left[:stride])[0], detail=detail)
        )
    sheet.bad_records = problems.gathered(bad)
    return [sheet]


def _encoding(request: Request, driver: int) -> str | None:
    if request.parser.encoding or not request.code_page:
        return request.parser.encoding or _CODE_PAGES.get(driver)
    # A .cpg file holds a name such as UTF-8, 1252, ANSI 1252 or 88591.
    name = re.sub(r"^(ansi|oem) ", "", decoded(request.code_page.read(100))[0].strip().lower())
    return re.sub(r"^8859-?", "iso8859-", name) or None


def _column(raw: np.ndarray, own: _Field, encoding: str | None, request: Request) -> pl.Series:
    if own.kind == "I":
        return pl.Series(raw.view("<i4").ravel()).cast(pl.Int64)
    if own.kind == "B" and own.width == 8:
        return pl.Series(raw.view("<f8").ravel())
    if own.kind == "Y":
        return (pl.Series(raw.view("<i8").ravel()).cast(pl.String) + "e-4").cast(pl.Decimal(38, 4))
    if own.kind == "T":
        days, milliseconds = (pl.Series(part).cast(pl.Int64) for part in raw.view("<i4").T)
        days = days.replace([0, 0x20202020], None)
        return ((days - _UNIX_DAY) * 86_400_000 + milliseconds).cast(pl.Datetime("ms"))
    if own.kind not in "CNFDLV":
        raise DataError(
            f'{request.file.name}: "{own.name}" is a memo or binary field, whose text is not in this file. '
            "Take it out of the var_map, or export the table as CSV."
        )
    raw[raw == 0] = 32
    binary = pl.Series(raw).cast(pl.List(pl.UInt8)).cast(pl.Binary)
    if raw.max() < 128:
        text = binary.cast(pl.String)
    else:
        joined = b"\0".join(binary.to_list())
        text = pl.Series((joined.decode(encoding, "replace") if encoding else decoded(joined)[0]).split("\0"))
    text = text.str.strip_chars().replace("", None)
    if own.kind == "D":
        return text.replace("00000000", None).str.replace(r"^(\d{4})(\d\d)(\d\d)$", "${1}-${2}-${3}")
    if own.kind == "L":
        return text.replace("?", None)
    if own.kind in "NF":
        if (scientific := text.str.contains("[eE]").fill_null(False)).any():
            text = float_text(text.cast(pl.Float64, strict=False)).fill_null(text).zip_with(scientific, text)
        return stored_number(text, request)
    return text


FORMAT = Format(read, _recognises)
