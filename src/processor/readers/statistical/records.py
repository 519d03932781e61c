"""Stata and SAS transport files hold records of one length, so a column is cut out with no call for each value.

That is several times as fast as pyreadstat, which also takes no note of a transport file's special missing values.
"""

import mmap
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import accumulate
from typing import Literal

import numpy as np
import polars as pl

from processor.core.errors import DataError
from processor.core.structs import Struct
from processor.core.texts import decoded
from processor.readers.fixed_width.slices import WORTH_ARROW, trimmed_ascii
from processor.readers.statistical.model import DataSet, Values, Variable, special_kinds, split_texts
from processor.readers.zero_tails import refuse_zero_tail

_CARD = 80  # bytes in each line of a transport file
_BLOCK = 4 << 20
_FEW_ZEROS = 256
_STATA_NUMBERS = {"int8": "i1", "int16": "i2", "int32": "i4", "float": "f4", "double": "f8"}
# The bits of Stata's `.`, and the step from it to `.a`, `.b` and so on.
_STATA_MISSING = {"i1": (101, 1), "i2": (32_741, 1), "i4": (2_147_483_621, 1), "f4": (0x7F << 24, 1 << 11)}
_STATA_MISSING["f8"] = (0x7FE << 52, 1 << 40)


class Records(Struct, frozen=True, kw_only=True):
    data_set: DataSet
    runs: Sequence[tuple[int, int]]  # where some records begin, and how many they are
    length: int
    places: Sequence[tuple[int, int]]  # each variable's offset and width
    encoding: str | None
    numbers: Callable[[np.ndarray, Variable], Values]  # from a row of bytes for each record

    @property
    def count(self) -> int:
        return sum(count for _, count in self.runs)

    def values(self, positions: Sequence[int], most: int | None = None) -> dict[int, Values]:
        count = self.count if most is None else min(most, self.count)
        fields = {place: np.empty(count, f"V{self.places[place][1]}") for place in positions}
        first = 0
        for block in self._blocks(count):
            rows = len(block) // self.length
            for place, field in fields.items():
                cut = np.ndarray(rows, field.dtype, block, self.places[place][0], (self.length,))
                field[first : first + rows] = cut
            first += rows
        request = self.data_set.request
        with ThreadPoolExecutor(request.workers if request.is_alone else 1) as pool:
            columns = pool.map(lambda place: self._decoded(fields.pop(place)[:first], place), positions)
            return dict(zip(positions, columns, strict=True))

    def _blocks(self, most: int) -> Iterator[bytes]:
        step = max(1, _BLOCK // self.length)
        with self.data_set.path.open("rb") as stream:
            for start, held in self.runs:
                stream.seek(start)
                count = min(held, most)
                for first in range(0, count, step):
                    yield stream.read(min(step, count - first) * self.length)
                most -= count

    def _decoded(self, field: np.ndarray, place: int) -> Values:
        variable, codes = self.data_set.variables[place], field.view(np.uint8).reshape(len(field), field.itemsize)
        return Values(_texts(codes, self.encoding)) if variable.storage == "string" else self.numbers(codes, variable)


def _in_one_run(
    data_set: DataSet, run: tuple[int, int], widths: Sequence[int], numbers: Callable[[np.ndarray, Variable], Values]
) -> Records:
    return Records(
        data_set=data_set,
        runs=[run],
        length=sum(widths),
        places=list(zip([0, *accumulate(widths)], widths, strict=False)),
        encoding=data_set.request.parser.encoding,
        numbers=numbers,
    )


def _texts(codes: np.ndarray, encoding: str | None) -> pl.Series:
    """A text ends at its first NUL. Stata leaves whatever was in memory after it."""
    width, has_zeros = codes.shape[1], not codes.min(initial=1)
    if has_zeros and ((codes[:, :-1] == 0) & (codes[:, 1:] != 0)).any():
        codes = codes * np.logical_and.accumulate(codes != 0, axis=1)
    if WORTH_ARROW < codes.size < 1 << 31 and codes.max() < 128:
        return trimmed_ascii(codes | (codes == 0) * np.uint8(ord(" ")) if has_zeros else codes)
    joined = b"\0".join(codes.view(f"S{width}").ravel().tolist())
    return split_texts(joined.decode(encoding) if encoding else decoded(joined)[0], len(codes))


def stata_records(data_set: DataSet) -> Records | None:
    """None where pyreadstat must read them: long texts are kept apart, and early releases differ."""
    file, variables = data_set.request.file, data_set.variables
    with data_set.path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        is_tagged = data[:1] == b"<"
        if not is_tagged and data[0] < 113:
            return None
        is_big_endian = b"<byteorder>MSF" in data[:80] if is_tagged else data[1] == 1
        order: Literal["big", "little"] = "big" if is_big_endian else "little"
        start, types = (_tagged_start if is_tagged else _untagged_start)(data, len(variables), order)
        if is_tagged and b"</stata_dta>" not in data[-_CARD:]:
            raise _cut_short(data_set)
        if 32768 in types:
            return None
        widths = [
            kind if variable.storage == "string" else int(_STATA_NUMBERS[variable.storage][1])
            for kind, variable in zip(types, variables, strict=True)
        ]
        end = start + sum(widths) * (data_set.rows or 0)
        if end > len(data) or is_tagged and data[end : end + 7] != b"</data>":
            raise _cut_short(data_set)
        if not is_tagged:
            refuse_zero_tail(file, allowed=max(_FEW_ZEROS, sum(widths)))
    numbers = partial(_stata_numbers, order=">" if is_big_endian else "<")
    return _in_one_run(data_set, (start, data_set.rows or 0), widths, numbers)


def _tagged_start(data: mmap.mmap, count: int, order: Literal["big", "little"]) -> tuple[int, list[int]]:
    """Where the records begin, and each variable's type, which for a text is its width."""

    def number(at: int, size: int) -> int:
        return int.from_bytes(data[at : at + size], order)

    places = data.find(b"</header><map>") + len("</header><map>")
    types = number(places + 2 * 8, 8) + len("<variable_types>")
    return number(places + 9 * 8, 8) + len("<data>"), [number(types + 2 * place, 2) for place in range(count)]


def _untagged_start(data: mmap.mmap, count: int, order: Literal["big", "little"]) -> tuple[int, list[int]]:
    header = 109
    # For each variable: its type, name, place in the sort order, format, labels' name and label.
    position = header + count * (1 + 33 + 2 + (12 if data[0] == 113 else 49) + 33 + 81) + 2
    while data[position : position + 1].strip(b"\0"):  # notes, each after its kind and length
        position += 5 + int.from_bytes(data[position + 1 : position + 5], order)
    return position + 5, list(data[header : header + count])


def _stata_numbers(codes: np.ndarray, variable: Variable, order: str) -> Values:
    kind = _STATA_NUMBERS[variable.storage]
    numbers = codes.view(order + kind).ravel().astype(kind, copy=False)
    bits, (plain, step) = numbers.view(f"i{kind[1]}"), _STATA_MISSING[kind]
    missing = np.flatnonzero(bits >= plain)
    letters = (bits[missing].astype(np.int64) - plain) // step
    is_special = (letters >= 1) & (letters <= 26)
    special = special_kinds(len(numbers), missing[is_special], letters[is_special] + ord("a") - 1)
    return Values(pl.Series(numbers).scatter(missing, None), special)


def transport_records(data_set: DataSet) -> Records:
    """A transport file does not state its count: blanks fill its last line."""
    widths = [variable.width for variable in data_set.variables]
    length = sum(widths)
    refuse_zero_tail(data_set.request.file, allowed=max(_FEW_ZEROS, length))
    with data_set.path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = data.find(b"HEADER RECORD*******OBS") + _CARD
        if re.compile(rb"HEADER RECORD\*{7}MEMB(ER|V8) +HEADER RECORD!").search(data, start):
            raise DataError(
                f"{data_set.request.file.name}: it holds several data sets. Export each to a file of its own."
            )
        count, left = divmod(len(data) - start, length)
        if len(data) % _CARD or data[len(data) - left :].strip(b" "):
            raise _cut_short(data_set)
        while count and left + length < _CARD and not data[len(data) - left - length :].strip(b" "):
            count, left = count - 1, left + length
    return _in_one_run(data_set, (start, count), widths, _ibm_numbers)


def _ibm_numbers(codes: np.ndarray, variable: Variable) -> Values:
    """A sign, a power of 16 and a fraction. A missing value has its letter for the first two, and no fraction."""
    whole = codes if codes.shape[1] == 8 else np.pad(codes, ((0, 0), (0, 8 - codes.shape[1])))
    fractions, first = whole.view(">i8").ravel() & (1 << 56) - 1, codes[:, 0]
    scales = np.ldexp(np.repeat([1.0, -1.0], 128), 4 * (np.arange(256) % 128 - 64) - 56)
    missing = np.flatnonzero((fractions == 0) & (first != 0))
    missing = missing[np.isin(first[missing], list(b"._ABCDEFGHIJKLMNOPQRSTUVWXYZ"))]
    lettered = missing[first[missing] != ord(".")]
    numbers = pl.Series(fractions * scales[first]).scatter(missing, None)
    return Values(numbers, special_kinds(len(codes), lettered, first[lettered]))


def _cut_short(data_set: DataSet) -> DataError:
    refuse_zero_tail(data_set.request.file, allowed=_CARD)
    return DataError(f"{data_set.request.file.name}: it is cut short, or damaged among its records. Get it again.")
