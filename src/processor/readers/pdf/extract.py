"""The words and rules of PDF pages. It may run in other processes, so it imports little else of the product."""

import threading
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import pypdfium2

from processor.readers.pdf.drawing import read_drawing, shade_edges
from processor.readers.pdf.glyphs import read_text
from processor.readers.pdf.page import Page, Rule, joined_rules
from processor.readers.pdf.visibility import hidden_words, struck_words

_pdfium_lock = threading.Lock()  # PDFium is not safe for threads, even on different documents
_SHORTEST_RULE = 4


def count_pages(data: bytes) -> int:
    with _pdfium_lock, closing(pypdfium2.PdfDocument(data)) as document:
        return len(document)


def extract(data: bytes, numbers: Sequence[int]) -> list[Page]:
    pages = []
    with _pdfium_lock, closing(pypdfium2.PdfDocument(data)) as document:
        for number in numbers:
            with closing(document[number - 1]) as page:
                pages.append(_page(number, page))
    return pages


def _page(number: int, page: Any) -> Page:
    with closing(page.get_textpage()) as text_page:
        text = read_text(text_page.raw)
    drawing = read_drawing(page.raw, text.direction)
    horizontals = _whole(drawing.horizontals, apart=0.6)
    hidden = hidden_words(page, text, drawing)
    struck, strokes = struck_words(text.words, horizontals)
    unseen = {word.order for word in (*hidden, *struck)}
    return Page(
        number=number,
        words=[word for word in text.words if word.order not in unseen],
        verticals=_whole(drawing.verticals, apart=3.5),
        horizontals=_whole([rule for rule in horizontals if rule not in strokes], apart=3.0),
        shade_edges=shade_edges(drawing.fills),
        hidden=hidden,
        struck=struck,
        has_image=drawing.has_image,
    )


def _whole(rules: list[Rule], apart: float) -> list[Rule]:
    """Rules are drawn cell by cell, dot by dot, or double."""
    return [rule for rule in joined_rules(rules, apart, gap=2.0) if rule.end - rule.start >= _SHORTEST_RULE]
