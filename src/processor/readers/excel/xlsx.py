"""Excel's .xlsx and .xlsm, a block of rows at a time, and only the mapped columns."""

import re
from collections.abc import Iterator

from processor.core import limits
from processor.core.pipelines import one_ahead
from processor.core.structs import replace
from processor.readers.excel.package import Package
from processor.readers.excel.worksheets import sheet_of_blocks, unread_sheet
from processor.readers.excel.xlsx_cells import XmlBlock
from processor.readers.excel.xlsx_parts import Book, Worksheet, read_book, xml_blocks
from processor.readers.model import Request, Sheet, Span

_MERGED = re.compile(rb"""<mergeCell\s[^>]*?ref=["']\$?([A-Z]+)\$?(\d+):\$?([A-Z]+)\$?(\d+)""")


def read(request: Request, package: Package, main: str) -> list[Sheet]:
    book = read_book(request, package, main)
    return [
        unread_sheet(worksheet.name, worksheet.is_hidden, request) or _sheet(request, package, book, worksheet)
        for worksheet in book.worksheets
    ]


def _sheet(request: Request, package: Package, book: Book, worksheet: Worksheet) -> Sheet:
    merged: list[Span] = []

    def noting_merges() -> Iterator[bytes]:
        size, xml = (1 if request.head_only else 8) * limits.MB, b""
        for xml in xml_blocks(package.archive, worksheet.part, b"</row>", size):
            yield xml
        if not re.search(rb"</worksheet>\s*$|<worksheet[^>]*/>", xml[-2000:]):
            raise ValueError(f'the sheet "{worksheet.name}" is cut short')
        merged.extend(_merges(xml[max(0, xml.rfind(b"</sheetData>")) :]))

    texts = noting_merges()
    blocks = _blocks(texts, book)
    is_threaded = request.is_alone and not request.head_only
    sheet = sheet_of_blocks(
        one_ahead(blocks) if is_threaded else blocks, book.styles, worksheet.name, worksheet.is_hidden
    )
    for _ in texts:  # merges are listed after the rows, also those of the first rows
        pass
    return replace(sheet, merged=merged)


def _blocks(texts: Iterator[bytes], book: Book) -> Iterator[XmlBlock]:
    last_line = 0
    for xml in texts:
        block = XmlBlock(xml, last_line, book)
        lines = block.lines
        if len(lines) and (lines[0] <= last_line or (lines[1:] < lines[:-1]).any()):
            raise ValueError("its rows are out of order")
        last_line = block.last_line
        yield block


def _merges(xml: bytes) -> list[Span]:
    def place(letters: bytes) -> int:
        return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1

    return [Span(int(top), place(left), int(bottom), place(right)) for left, top, right, bottom in _MERGED.findall(xml)]
