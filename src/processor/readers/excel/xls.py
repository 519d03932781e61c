"""Excel's binary .xls, of Excel 5 and later. Names in capitals are the records of [MS-XLS].

The libraries that read it fill a dense grid, which one far cell makes huge, and the fast one leaves out
fonts, merges and number formats. So the records are listed, and NumPy takes each field from all of them at once.
"""

import struct
from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from processor.core.structs import replace
from processor.readers.bitmaps import Offsets
from processor.readers.excel.binary import CellTexts, fields, packed_numbers, truth_or_error, with_runs
from processor.readers.excel.blocks import NO_VALUE, StoredBlock, StoredCells
from processor.readers.excel.worksheets import sheet_of_blocks, unread_sheet
from processor.readers.excel.xls_book import BOF, EOF, Book, Text, Worksheet, read_book, record_at
from processor.readers.model import Request, Sheet, Span

_LABEL_SST, _NUMBER, _RK, _MUL_RK, _BOOL_ERR, _LABEL, _R_STRING = 0xFD, 0x203, 0x27E, 0xBD, 0x205, 0x204, 0xD6
_FORMULAS, _STRING, _MERGE_CELLS, _DB_CELL = (0x06, 0x206, 0x406), 0x207, 0xE5, 0xD7
_TEXT_RESULT, _TRUTH_RESULT, _ERROR_RESULT, _EMPTY_RESULT = range(4)


class _Records(NamedTuple):
    kinds: NDArray[np.uint16]
    bodies: Offsets


def read(request: Request, data: bytes) -> list[Sheet]:
    book = read_book(data, request)
    return [
        unread_sheet(worksheet.name, worksheet.is_hidden, request) or _sheet(data, book, worksheet)
        for worksheet in book.worksheets
    ]


def _sheet(data: bytes, book: Book, worksheet: Worksheet) -> Sheet:
    records = _records(data, worksheet)
    block = StoredBlock(_cells(data, records, book), book.styles)
    merged = []
    for body in records.bodies[records.kinds == _MERGE_CELLS].tolist():
        ranges = data[body + 2 : body + 2 + 8 * struct.unpack_from("<H", data, body)[0]]
        merged += [
            Span(top + 1, left, bottom + 1, right) for top, bottom, left, right in struct.iter_unpack("<4H", ranges)
        ]
    return replace(sheet_of_blocks([block], book.styles, worksheet.name, worksheet.is_hidden), merged=merged)


def _records(data: bytes, worksheet: Worksheet) -> _Records:
    """Those of a sheet, without those of the charts that lie within it."""
    cut_short = ValueError(f'the sheet "{worksheet.name}" is cut short')
    found, at, open_streams, seen = array("q"), worksheet.offset, 0, 0
    while open_streams or not seen:
        try:
            while size := data[at + 2] + 256 * data[at + 3]:
                found.append(at)
                at += 4 + size
        except IndexError:
            raise cut_short from None
        found.append(at)
        kinds = fields(data, np.array(found[seen:]), "<u2")
        if not kinds[-1] or not seen and kinds[0] != BOF:
            raise cut_short
        open_streams += int((kinds == BOF).sum() - (kinds[-1] == EOF))
        at, seen = at + 4, len(found)
    starts = np.array(found, np.intp)
    kinds = fields(data, starts, "<u2")
    is_of_sheet = np.cumsum((kinds == BOF).astype(np.int8) - (kinds == EOF)) == 1
    return _Records(kinds[is_of_sheet], starts[is_of_sheet] + 4)


def _cells(data: bytes, records: _Records, book: Book) -> StoredCells:
    is_cell = np.isin(records.kinds, [_LABEL_SST, _NUMBER, _RK, _MUL_RK, _BOOL_ERR, _LABEL, _R_STRING, *_FORMULAS])
    kinds, bodies = records.kinds[is_cell], records.bodies[is_cell]
    # A cell is its row, column, style and value. A MulRk goes on with the styles and values of the next columns.
    counts = np.where(kinds == _MUL_RK, fields(data, bodies - 2, "<u2").astype(np.intp) // 6 - 1, 1)
    steps = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    kinds, bodies = np.repeat(kinds, counts), np.repeat(bodies, counts)
    values = bodies + 6 + 6 * steps

    texts, indexes, numbers = CellTexts(book.strings), np.full(len(kinds), -1), np.zeros(len(kinds))
    is_shared, is_packed, is_formula = kinds == _LABEL_SST, np.isin(kinds, [_RK, _MUL_RK]), np.isin(kinds, _FORMULAS)
    is_float = is_formula | (kinds == _NUMBER)
    indexes[is_shared] = texts.shared_indexes(fields(data, values[is_shared], "<u4"))
    numbers[is_packed] = packed_numbers(fields(data, values[is_packed], "<i4"))
    numbers[is_float] = fields(data, values[is_float], "<f8")

    are_errors, formulas = np.zeros(len(kinds), bool), np.flatnonzero(is_formula)
    if _are_uncomputed(fields(data, values[formulas], "<u8"), records):
        indexes[formulas], are_errors[formulas] = texts.add([NO_VALUE]), True
        formulas = formulas[:0]
    rare = np.append(np.flatnonzero(~(is_shared | is_packed | is_float)), formulas[np.isnan(numbers[formulas])])
    results = records.bodies[records.kinds == _STRING]
    read = [
        _rare_cell(data, kind, body, results, book)
        for kind, body in zip(kinds[rare].tolist(), bodies[rare].tolist(), strict=True)
    ]
    indexes[rare], are_errors[rare] = texts.add(text for text, _ in read), [is_error for _, is_error in read]
    return StoredCells(
        lines=fields(data, bodies, "<u2").astype(np.uint32) + 1,
        places=(fields(data, bodies + 2, "<u2") + steps).astype(np.int32),
        styles=fields(data, values - 2, "<u2").astype(np.uint32),
        text_indexes=indexes,
        texts=texts.all(),
        numbers=numbers,
        are_errors=are_errors,
    )


def _are_uncomputed(results: NDArray[np.uint64], records: _Records) -> bool:
    """Libraries store 0 or an empty text for every formula. Unlike spreadsheets, they write no index of rows."""
    is_placeholder = (results == 0) | (results == np.uint64(0xFFFF << 48 | _EMPTY_RESULT))
    return bool(len(results) and is_placeholder.all() and _DB_CELL not in records.kinds)


def _rare_cell(data: bytes, kind: int, body: int, results: Offsets, book: Book) -> tuple[str, bool]:
    """A cell that is neither a number nor a shared string: its text, and whether that is an error."""
    value = body + 6
    if kind == _BOOL_ERR:
        return truth_or_error(data[value], bool(data[value + 1])), bool(data[value + 1])
    if kind in (_LABEL, _R_STRING):
        reader = Text(record_at(data, body - 4)[1], 6)
        text = reader.string(2, book.encoding, book.fonts)
        if kind == _R_STRING:
            size, pair = (1, "<BB") if book.encoding else (2, "<HH")
            text = with_runs(text, struct.iter_unpack(pair, reader.take(2 * size * reader.number(size))), book.fonts)
        return text, False
    if data[value] == _TEXT_RESULT:  # in the next String record
        result = int(results[np.searchsorted(results, body)])
        return Text(record_at(data, result - 4)[1]).string(2, book.encoding, book.fonts), False
    is_error = data[value] == _ERROR_RESULT
    return "" if data[value] == _EMPTY_RESULT else truth_or_error(data[value + 2], is_error), is_error
