"""Read a PDF's pages: as tables, as lines of text, or as the rows of a layout document."""

import os
from collections.abc import Sequence
from itertools import repeat

from processor.core import problems
from processor.core.errors import DataError, listed
from processor.core.workers import end_with_parent
from processor.readers.model import Request, Row, Sheet
from processor.readers.pdf.cells import text_and_mark
from processor.readers.pdf.extract import count_pages, extract
from processor.readers.pdf.layout import layouts_of
from processor.readers.pdf.lines import Phrase, joined
from processor.readers.pdf.page import Page
from processor.readers.pdf.pieces import read_piece
from processor.readers.pdf.sheets import sheets_of
from processor.readers.zero_tails import refuse_zero_tail

_FEW_PAGES = 40  # not worth starting processes for
_PAGES_A_TASK = 32
_HEAD_PAGES = 12
_MOST_PADDING = 1 << 16  # some servers fill a whole file up to the end of a block


def read(request: Request) -> list[Sheet]:
    pages, cover = _pages(request)
    layouts = list(layouts_of(pages))
    first = next(layouts_of(cover), layouts[0])
    sheets = sheets_of(layouts, "\n".join(line.text for line in first.lines), request)
    if scans := [page.number for page in pages if page.has_image and not page.words]:
        remedy = "Run the file through OCR, or leave the page out with `pages`."
        for sheet in sheets:
            sheet.findings.problems.append(
                problems.problems("a page is a scan with no text", remedy, line=1, detail=f"page {listed(scans)}")
            )
    return sheets


def text_lines(request: Request) -> list[str]:
    lines = [line for layout in layouts_of(_pages(request)[0]) for line in layout.lines]
    return [" ".join(map(_phrase_text, line.phrases)) for line in lines]


def _phrase_text(phrase: Phrase) -> str:
    """A footnote mark after a figure would be taken for its last digit."""
    return text_and_mark([phrase.words])[0] if phrase.is_value else joined(phrase.words)


def document_rows(request: Request) -> list[Row]:
    rows = []
    for layout in layouts_of(_pages(request)[0]):
        pieces = [read_piece(area, lone_lines=None) for area in layout.framed]
        outside = layout.lines_outside([line for piece in pieces for line in piece.area.lines])
        found = [Row(line.number, ["  ".join(joined(phrase.words) for phrase in line.phrases)]) for line in outside]
        for piece in pieces:
            found += [Row(strip.line.number, piece.column_names) for strip in piece.header[-1:]]
            found += [Row(row.strips[0].line.number, row.texts) for row in piece.rows]
        rows += sorted(found, key=lambda row: row.line)
    return rows


def _pages(request: Request) -> tuple[list[Page], list[Page]]:
    """The pages to read, and the first page if it is not one of them but `capture` may need it."""
    ranges = [span for setting in request.parser.format_settings.get("pages", ()) for span in setting]
    with_cover = bool(request.parser.capture)

    def compute() -> tuple[list[Page], list[Page]]:
        data = _whole_file(request)
        numbers = _page_numbers(ranges, count_pages(data), request)
        cover = [1] if with_cover and numbers[0] > 1 else []
        pages = _side_by_side(data, [*cover, *numbers], request.workers)
        return pages[len(cover) :], pages[: len(cover)]

    pages, cover = request.cache.remembered(request.file, ("pages", ranges, with_cover, request.head_only), compute)
    if not any(page.words for page in pages):
        raise DataError(
            f"{request.file.name}: it has no text, so it is probably a scan. "
            "Run it through OCR first, or ask the agency for the original file."
        )
    return pages, cover


def _whole_file(request: Request) -> bytes:
    """PDFium would rebuild what it can of a file that is cut short, and pass over the missing pages."""
    data = request.file.read()
    after_end = data.rpartition(b"%%EOF")[2]
    is_cut = b"%%EOF" not in data or b" obj" in after_end
    refuse_zero_tail(request.file, 16 if is_cut else _MOST_PADDING)
    if is_cut:
        raise DataError(f"{request.file.name}: it is cut short, as a broken download is. Get the file again.")
    return data


def _page_numbers(ranges: Sequence[tuple[int, int | None]], count: int, request: Request) -> list[int]:
    if not ranges:
        return list(range(1, (min(count, _HEAD_PAGES) if request.head_only else count) + 1))
    if (highest := max(last or first for first, last in ranges)) > count:
        raise DataError(f"{request.file.name}: `pages` asks for page {highest}, but it has {count}. Correct `pages`.")
    numbers = sorted({number for first, last in ranges for number in range(first, (last or count) + 1)})
    return numbers[:_HEAD_PAGES] if request.head_only else numbers


def _side_by_side(data: bytes, numbers: Sequence[int], workers: int) -> list[Page]:
    """PDFium takes one thread at a time, so only processes gain."""
    if workers < 2 or len(numbers) <= _FEW_PAGES:
        return extract(data, numbers)
    # Unlike multiprocessing, loky does not run the caller's script again in each process.
    from loky import get_reusable_executor

    step = min(_PAGES_A_TASK, -(-len(numbers) // workers))
    shares = [numbers[start : start + step] for start in range(0, len(numbers), step)]
    pool = get_reusable_executor(workers, initializer=end_with_parent, initargs=(os.getpid(),))
    return [page for share in pool.map(extract, repeat(data), shares) for page in share]
