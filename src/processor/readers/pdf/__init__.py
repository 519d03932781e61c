"""Tables in PDF reports. The modules that do the work are imported only when there is a PDF to read.

extract (glyphs, drawing, visibility) -> layout (frames, zones, unruled) -> pieces (columns, header, names, rows)
-> joining -> sheets
"""

import re

from processor.config.document import Text
from processor.config.rules import Value, optional
from processor.config.values import choice
from processor.readers.model import Format, Request, Row, Sheet


def read(request: Request) -> list[Sheet]:
    from processor.readers.pdf import reading

    return reading.read(request)


def text_lines(request: Request) -> list[str]:
    from processor.readers.pdf import reading

    return reading.text_lines(request)


def document_rows(request: Request) -> list[Row]:
    """Every line in reading order: as cells where it is in a ruled table, and otherwise whole."""
    from processor.readers.pdf import reading

    return reading.document_rows(request)


def _ranges(text: Text) -> tuple[tuple[int, int | None], ...]:
    ranges = []
    for part in re.split(r"[,;]", text):
        first, dash, last = part.replace("–", "-").strip().partition("-")
        ranges.append((int(first), int(last) if last else None if dash else int(first)))
        if not 0 < ranges[-1][0] <= (ranges[-1][1] or ranges[-1][0]):
            raise ValueError(text)
    return tuple(ranges)


def _recognises(start: bytes, request: Request) -> bool:
    return start.lstrip()[:5] == b"%PDF-" or b"%PDF-" in start and request.file.name.lower().endswith(".pdf")


_SETTINGS = {
    optional("pages", "The pages of a PDF to read, such as 8-11, or 8- for the rest."): [
        Value(_ranges, "pages such as 8-11")
    ],
    optional("lone-lines", "Where a line of a PDF's table goes that may be wrapped text or a row of its own."): choice(
        "above", "below", "apart"
    ),
}
FORMAT = Format(read, _recognises, _SETTINGS)
