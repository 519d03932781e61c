"""Tables in PDF reports."""

import os
import re
import threading
from collections.abc import Sequence
from itertools import repeat

from processor.config.document import Text
from processor.config.rules import Value, optional
from processor.core import problems
from processor.core.errors import DataError, listed
from processor.core.workers import end_with_parent
from processor.readers.model import Format, Request, Row, Sheet
from processor.readers.pdf.extract import Page, count_pages, extract

_FEW_PAGES = 6  # not worth starting processes for
_here = threading.Lock()


def _ranges(text: Text) -> tuple[tuple[int, int | None], ...]:
    ranges = []
    for part in re.split(r"[,;]", text):
        first, dash, last = part.replace("–", "-").strip().partition("-")
        ranges.append((int(first), int(last) if last else None if dash else int(first)))
        if not 0 < ranges[-1][0] <= (ranges[-1][1] or ranges[-1][0]):
            raise ValueError(text)
    return tuple(ranges)


def _pages(request: Request) -> tuple[list[Page], list[Page]]:
    """The pages to read, and the first page if it is not one of them but `capture` may need it."""
    ranges = [own for item in request.parser.format_settings.get("pages", ()) for own in item] or [(1, None)]
    with_cover = bool(request.parser.capture)

    def compute() -> tuple[list[Page], list[Page]]:
        data = request.file.read()
        count = count_pages(data)
        if (last := max(last or first for first, last in ranges)) > count:
            raise DataError(f"{request.file.name}: `pages` asks for page {last}, but it has {count}. Correct `pages`.")
        numbers = sorted({number for first, last in ranges for number in range(first, (last or count) + 1)})
        numbers = (
            numbers[:1]
            if request.head_only and request.parser.format_settings.get("pages")
            else numbers[: 12 if request.head_only else None]
        )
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


def _side_by_side(data: bytes, numbers: Sequence[int], workers: int) -> list[Page]:
    """pdfplumber holds the interpreter's lock, so threads would gain nothing."""
    if workers < 2:
        return extract(data, numbers)
    if len(numbers) <= _FEW_PAGES and _here.acquire(blocking=False):
        try:
            return extract(data, numbers)
        finally:
            _here.release()
    # Unlike multiprocessing, loky does not run the caller's script again in each process.
    from loky import get_reusable_executor

    step = min(16, -(-len(numbers) // workers))
    shares = [numbers[start : start + step] for start in range(0, len(numbers), step)]
    pool = get_reusable_executor(workers, initializer=end_with_parent, initargs=(os.getpid(),))
    return [page for share in pool.map(extract, repeat(data), shares) for page in share]


def read(request: Request) -> list[Sheet]:
    from processor.readers.pdf.tables import numbered_lines, sheets_of

    pages, cover = _pages(request)
    first = cover or pages[:1]
    sheets = sheets_of(pages, "\n".join(line.text for lines in numbered_lines(first) for line in lines), request)
    if scans := [page.number for page in pages if page.has_image and not page.words]:
        remedy = "Run the file through OCR, or leave the page out with `pages`."
        for sheet in sheets:
            sheet.findings.problems.append(
                problems.problems("a page is a scan with no text", remedy, line=1, detail=f"page {listed(scans)}")
            )
    return sheets


def text_lines(request: Request) -> list[str]:
    from processor.readers.pdf.tables import numbered_lines

    return [line.text for lines in numbered_lines(_pages(request)[0]) for line in lines]


def document_rows(request: Request) -> list[Row]:
    from processor.readers.pdf import tables

    return tables.document_rows(_pages(request)[0])


FORMAT = Format(
    read,
    lambda start, request: (
        start.lstrip()[:5] == b"%PDF-" or b"%PDF-" in start and request.file.name.lower().endswith(".pdf")
    ),
    {
        optional("pages", "The pages of a PDF to read, such as 8-11, or 8- for the rest."): [
            Value(_ranges, "pages such as 8-11")
        ]
    },
)
