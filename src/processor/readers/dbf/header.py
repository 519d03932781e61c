"""The header of a dBASE or FoxPro table: its fields, and the encoding of its text."""

import codecs
import re
import struct
from itertools import accumulate, count
from typing import NamedTuple

from processor.core.errors import DataError
from processor.core.structs import Struct
from processor.core.texts import decoded
from processor.readers.model import Request

# The header's language drivers, by code page. Windows-1252 (3 and 0x57) is written by default, so it is no evidence.
_DRIVERS = {
    "cp437": "01 09 0b 0d 0f 11 15 18 19 1b",
    "cp850": "02 0a 0e 10 12 14 16 1a 1d 25 37",
    "cp852": "1f 22 23 40 64 87",
    "cp865": "08 17 66",
    "cp866": "26 65",
    "cp863": "1c 6c",
    "cp860": "24",
    "cp861": "67",
    "cp737": "6a 86",
    "cp857": "6b 88",
    "cp874": "50 7c",
    "cp932": "13 7b",
    "cp936": "4d 7a",
    "cp949": "4e 79",
    "cp950": "4f 78",
    "cp1250": "c8",
    "cp1251": "c9",
    "cp1253": "cb",
    "cp1254": "ca",
    "cp1255": "7d",
    "cp1256": "7e",
    "cp1257": "cc",
    "mac_roman": "04",
    "mac_cyrillic": "96",
    "mac_latin2": "97",
    "mac_greek": "98",
}
_VISUAL_FOXPRO = (0x30, 0x31, 0x32)
_MAY_BE_NULL = 2
NULL_FLAGS = "0"  # the kind of FoxPro's hidden field, which holds a bit for each field that may be null or short


class Field(Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    offset: int
    width: int
    short_bit: int | None  # set where its last byte is the length of its text
    null_bit: int | None


class Header(Struct, frozen=True, kw_only=True):
    fields: list[Field]
    declared: int  # records
    start: int
    stride: int
    encoding: str | None
    is_level_7: bool


class _Descriptor(NamedTuple):
    name: bytes
    kind: bytes
    width: int
    decimals: int
    flags: int


def read_header(data: bytes, request: Request) -> Header:
    declared, start, stride = struct.unpack_from("<IHH", data, 4)
    is_level_7, encoding = is_of_level_7(data), _encoding(request, data[29])
    first, layout = (68, struct.Struct("<32scBBB12x")) if is_level_7 else (32, struct.Struct("<11sc4xBBB13x"))
    descriptors = []
    for at in range(first, start - layout.size + 1, layout.size):
        if data[at] == 13:
            break
        descriptors.append(_Descriptor(*layout.unpack_from(data, at)))
    widths = _widths(descriptors, stride)
    fields, bits, has_bits = [], count(), data[0] in _VISUAL_FOXPRO
    for descriptor, width, offset in zip(descriptors, widths, accumulate(widths, initial=1), strict=False):
        name, kind = descriptor.name.split(b"\0")[0], descriptor.kind.decode("latin-1")
        fields.append(
            Field(
                name=name.decode(encoding, "replace") if encoding else decoded(name)[0],
                kind=kind,
                offset=offset,
                width=width,
                short_bit=next(bits) if has_bits and kind in "VQ" else None,
                null_bit=next(bits) if has_bits and descriptor.flags & _MAY_BE_NULL else None,
            )
        )
    return Header(
        fields=fields, declared=declared, start=start, stride=stride, encoding=encoding, is_level_7=is_level_7
    )


def is_of_level_7(start: bytes) -> bool:
    return start[0] & 7 == 4


def _widths(descriptors: list[_Descriptor], stride: int) -> list[int]:
    """Clipper and FoxPro keep the upper byte of a long text's width where a number has its decimals."""
    short = [descriptor.width for descriptor in descriptors]
    long = [descriptor.width + 256 * descriptor.decimals * (descriptor.kind == b"C") for descriptor in descriptors]
    for widths in (short, long):
        if 1 + sum(widths) == stride:
            return widths
    raise ValueError(f"its fields add up to {1 + sum(short)} bytes, but its records have {stride}")


def _encoding(request: Request, driver: int) -> str | None:
    if request.parser.encoding:
        return request.parser.encoding
    # A .cpg file holds a name such as UTF-8, 1252, ANSI 1252 or 88591. "System" names none.
    stated = decoded(request.code_page.read(100))[0].strip() if request.code_page else ""
    name = re.sub(r"^(iso)?[ _-]?8859[_-]?", "iso8859-", re.sub(r"^(ansi|oem|system)\b ?", "", stated.lower()))
    if not request.code_page or not name:
        return next((page for page, drivers in _DRIVERS.items() if f"{driver:02x}" in drivers.split()), None)
    try:
        return codecs.lookup(f"cp{name}" if name.isdigit() else name).name
    except LookupError:
        raise DataError(
            f'{request.code_page.name}: "{stated}" is no known encoding. Give the parser an `encoding`, such as cp1252.'
        ) from None
