"""Most pages of an uncompressed .sas7bdat file hold only records, which can be cut as a transport file's are."""

import mmap
import struct
from collections.abc import Iterator

import numpy as np
import polars as pl

from processor.core.structs import Struct
from processor.readers.statistical.model import DataSet, Values, Variable, special_kinds
from processor.readers.statistical.records import Records

_META, _DATA, _MIXED, _AMENDED = 0x000, 0x100, 0x200, 0x400
_ROW_SIZE, _COLUMN_PLACES = b"\xf7\xf7\xf7\xf7", b"\xfc\xff\xff\xff"


class _Page(Struct, frozen=True):
    start: int
    kind: int
    blocks: int
    subheaders: int


def data_page_records(data_set: DataSet) -> Records | None:
    """The file's last records: all but those on pages that also describe it.

    None for a file that is compressed or big-endian, or has deleted records or anything else unusual.
    """
    with data_set.path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[37] != 1:
            return None
        word = 8 if data[32] == 0x33 else 4
        try:
            pages, page_size = _pages(data, word)
            length, places = _record_layout(data, pages, word)
        except struct.error:
            return None
    kinds = [page.kind for page in pages if page.kind != _AMENDED]
    runs = [(page.start + 4 * word + 8, page.blocks) for page in pages if page.kind == _DATA]
    is_usual = runs and {*kinds[: -len(runs)]} <= {_META, _MIXED} and len(places) == len(data_set.variables)
    if not is_usual or any(4 * word + 8 + count * length > page_size for _, count in runs):
        return None
    if any(not width or offset + width > length for offset, width in places):
        return None
    return Records(
        data_set=data_set, runs=runs, length=length, places=places, encoding=data_set.text_encoding, numbers=_numbers
    )


def _pages(data: mmap.mmap, word: int) -> tuple[list[_Page], int]:
    header_size, page_size, count = struct.unpack_from("<3I", data, 200 if data[35] == 0x33 else 196)
    if page_size < 1024 or header_size + count * page_size > len(data):
        return [], page_size
    starts = range(header_size, header_size + count * page_size, page_size)
    return [_Page(start, *struct.unpack_from("<3H", data, start + 4 * word)) for start in starts], page_size


def _subheaders(data: mmap.mmap, pages: list[_Page], word: int) -> Iterator[tuple[int, int]]:
    """The start and size of each."""
    for page in pages:
        if page.kind not in (_META, _MIXED):
            return
        for index in range(page.subheaders):
            at = page.start + 4 * word + 8 + 3 * word * index
            offset, size, compression = struct.unpack_from("<2QB" if word == 8 else "<2IB", data, at)
            if compression == 4:  # a compressed record
                return
            if size and not compression:
                yield page.start + offset, size


def _record_layout(data: mmap.mmap, pages: list[_Page], word: int) -> tuple[int, list[tuple[int, int]]]:
    """A record's length, and each variable's offset and width."""
    number, length, places = "<Q" if word == 8 else "<I", 0, []
    for start, size in _subheaders(data, pages, word):
        if data[start : start + 4] == _ROW_SIZE:
            length = struct.unpack_from(number, data, start + 5 * word)[0]
        elif data[start : start + 4] == _COLUMN_PLACES:
            for index in range((size - 2 * word - 12) // (word + 8)):
                places.append(struct.unpack_from(f"{number}I", data, start + (word + 8) * (index + 1)))
    return length, places


def _numbers(codes: np.ndarray, variable: Variable) -> Values:
    """A short number lacks its low bytes. A missing one is a NaN that holds its letter, or its rank, inverted."""
    whole = codes if codes.shape[1] == 8 else np.pad(codes, ((0, 0), (8 - codes.shape[1], 0)))
    numbers = whole.view("<f8").ravel()
    missing = np.flatnonzero(np.isnan(numbers))
    tags = ~whole[missing, 5]
    letters = np.where(tags == 0, ord("_"), np.where((tags >= 2) & (tags < 28), tags + (ord("A") - 2), tags))
    is_special = np.isin(letters, list(b"_ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    special = special_kinds(len(numbers), missing[is_special], letters[is_special])
    return Values(pl.Series(numbers, nan_to_null=True), special)
