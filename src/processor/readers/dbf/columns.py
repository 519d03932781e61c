"""The values of one field, from all records at once."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core.errors import DataError
from processor.core.texts import decoded, float_text
from processor.readers.dbf.header import NULL_FLAGS, Field, Header
from processor.readers.fixed_width.slices import field_bytes
from processor.readers.grids import stored_number
from processor.readers.model import Request

Bytes = NDArray[np.uint8]  # a row for each record

_UNIX_DAY = 2_440_588  # as a Julian day
_TEXT_KINDS = "CNFDLV"
_FOXPRO_WIDTHS = {"I": 4, "B": 8, "Y": 8, "T": 8}
_LEVEL_7_WIDTHS = {"I": 4, "+": 4, "O": 8}


def is_readable(field: Field, header: Header) -> bool:
    widths = _LEVEL_7_WIDTHS if header.is_level_7 else _FOXPRO_WIDTHS
    return field.kind in _TEXT_KINDS or widths.get(field.kind) == field.width


def is_text(field: Field) -> bool:
    return field.kind in _TEXT_KINDS


def column_of(field: Field, header: Header, body: bytes, count: int, request: Request) -> pl.Series:
    if not is_readable(field, header):
        raise DataError(
            f'{request.file.name}: "{field.name}" is a memo or binary field, which is not read. '
            "Take it out of the var_map, or export the table as CSV."
        )
    if not field.width:
        return pl.Series(dtype=pl.String).clear(count)
    raw = field_bytes(body, count, header.stride, field.offset, field.width)
    if not is_text(field):
        values = _level_7_numbers(raw) if header.is_level_7 else _foxpro_values(raw, field.kind)
    else:
        is_short = _flags(field.short_bit, header, body, count)
        raw[is_short] *= np.arange(field.width) < np.minimum(raw[is_short, -1:].astype(int), field.width - 1)
        values = _typed_text(_text(raw, field, header.encoding, request), field.kind, request)
    return values.scatter(np.flatnonzero(_flags(field.null_bit, header, body, count)), None)


def _flags(bit: int | None, header: Header, body: bytes, count: int) -> NDArray[np.bool_]:
    holder = next((field for field in header.fields if field.kind == NULL_FLAGS), None)
    if bit is None or not holder:
        return np.zeros(count, bool)
    flags: NDArray[np.bool_] = (
        field_bytes(body, count, header.stride, holder.offset + bit // 8, 1)[:, 0] >> bit % 8 & 1 == 1
    )
    return flags


def _foxpro_values(raw: Bytes, kind: str) -> pl.Series:
    if kind == "I":
        return pl.Series(raw.view("<i4").ravel()).cast(pl.Int64)
    if kind == "B":
        return pl.Series(raw.view("<f8").ravel())
    if kind == "Y":
        return (pl.Series(raw.view("<i8").ravel()).cast(pl.String) + "e-4").cast(pl.Decimal(38, 4))
    days, milliseconds = (pl.Series(part).cast(pl.Int64) for part in raw.view("<i4").T)
    milliseconds += milliseconds % 1000 == 999  # FoxPro may store a whole second a millisecond short
    return ((days.replace([0, 0x20202020], None) - _UNIX_DAY) * 86_400_000 + milliseconds).cast(pl.Datetime("ms"))


def _level_7_numbers(raw: Bytes) -> pl.Series:
    """They are stored so that their bytes sort as they do, and an empty one is all zeros."""
    is_empty, is_negative = ~raw.any(axis=1), raw[:, 0] < 128
    raw[:, 0] ^= 128
    if raw.shape[1] == 4:
        return pl.Series(raw.view(">i4").ravel().astype(np.int64)).scatter(np.flatnonzero(is_empty), None)
    raw[is_negative] = ~raw[is_negative]
    raw[is_negative, 0] ^= 128
    return pl.Series(raw.view(">f8").ravel().astype(np.float64)).scatter(np.flatnonzero(is_empty), None)


def _text(raw: Bytes, field: Field, encoding: str | None, request: Request) -> pl.Series:
    if not raw.all():  # a NUL ends a text, and what follows it is left over in the writer's memory
        is_nul, has_begun = raw == 0, np.logical_or.accumulate(raw > 32, axis=1)
        raw[is_nul | np.logical_or.accumulate(is_nul & has_begun, axis=1)] = 32
    binary = pl.Series(raw).cast(pl.List(pl.UInt8)).cast(pl.Binary)
    if raw.max() < 128:
        return binary.cast(pl.String).str.strip_chars().replace("", None)
    joined = b"\0".join(binary.to_list())
    text = pl.Series((joined.decode(encoding, "replace") if encoding else decoded(joined)[0]).split("\0"))
    # The field's width may cut its last letter in two.
    if encoding and len(undecoded := text.str.strip_chars_end("\ufffd").str.contains("\ufffd").arg_true()):
        raise DataError(
            f'{request.file.name}, line {undecoded[0] + 1}: "{field.name}" is not {encoding} text. '
            "Give the parser the right `encoding`, such as cp1252."
        )
    return text.str.strip_chars().replace("", None)


def _typed_text(text: pl.Series, kind: str, request: Request) -> pl.Series:
    if kind == "D":
        return text.replace(["00000000", "0"], None).str.replace(r"^(\d{4})(\d\d)(\d\d)$", "${1}-${2}-${3}")
    if kind == "L":
        return text.replace("?", None)
    if kind not in "NF":
        return text
    if (is_scientific := text.str.contains("[eE]").fill_null(False)).any():
        text = float_text(text.cast(pl.Float64, strict=False)).fill_null(text).zip_with(is_scientific, text)
    # A field pads every number to its decimals, also a whole one such as a ZIP code.
    if (is_padded := text.str.ends_with("0") & text.str.contains(".", literal=True)).any():
        whole = text.str.strip_chars_end("0")
        text = (
            whole.str.strip_suffix(".")
            .replace(["", "-", "-0"], "0")
            .zip_with(is_padded & whole.str.ends_with("."), text)
        )
    return stored_number(text, request)
