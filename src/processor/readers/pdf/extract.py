"""The words and rules of PDF pages, turned upright.

This is the slow part, and runs in other processes, so it imports nothing else of the product.
"""

import io
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_THIN = 2.5  # points: a rectangle this narrow is a rule
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\xad": "-"})


class Word(NamedTuple):
    left: float
    right: float
    baseline: float  # grows down the page
    size: float
    text: str
    follows_space: bool = False


class Rule(NamedTuple):
    at: float
    start: float
    end: float


class Page(NamedTuple):
    number: int
    words: list[Word]
    verticals: list[Rule]
    horizontals: list[Rule]
    has_image: bool


def _opened(data: bytes, numbers: Sequence[int] | None) -> Any:
    import pdfplumber

    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    return pdfplumber.open(io.BytesIO(data), pages=None if numbers is None else list(numbers))


def count_pages(data: bytes) -> int:
    with _opened(data, None) as document:
        return len(document.pages)


def extract(data: bytes, numbers: Sequence[int]) -> list[Page]:
    pages = []
    with _opened(data, numbers) as document:
        for page in document.pages:
            pages.append(_page(page.page_number, list(_leaves(page.layout))))
            page.close()
    return pages


def _leaves(container: Any) -> Iterator[Any]:
    for item in container:
        if hasattr(item, "_objs"):
            yield from _leaves(item)
        else:
            yield item


def _direction(glyph: Any) -> tuple[int, int]:
    across, up = glyph.matrix[:2]
    return (1 if across > 0 else -1, 0) if abs(across) >= abs(up) else (0, 1 if up > 0 else -1)


def _page(number: int, items: list[Any]) -> Page:
    glyphs = [item for item in items if hasattr(item, "fontname")]
    directions = [_direction(glyph) for glyph in glyphs]
    usual = cos, sin = Counter(directions).most_common(1)[0][0] if glyphs else (1, 0)

    def upright(x: float, y: float) -> tuple[float, float]:
        return x * cos + y * sin, x * sin - y * cos

    words: list[Word] = []
    is_open, before = False, usual
    for glyph, direction in zip(glyphs, directions, strict=True):
        text = glyph.get_text()
        (x0, y0), (x1, y1) = upright(glyph.x0, glyph.y0), upright(glyph.x1, glyph.y1)
        left, right, size = min(x0, x1), max(x0, x1), abs(y1 - y0)
        last = words[-1] if is_open and direction == before else None
        before, is_open = direction, True
        if direction != usual:  # a heading on its side is one word, at its foot
            if last and abs(last.left - left) < 1:
                words[-1] = last._replace(baseline=max(last.baseline, y0, y1), text=last.text + text)
            else:
                words.append(Word(left, right, max(y0, y1), right - left, text))
        elif not text.strip():  # spaces are drawn over digits to pad them, so only real gaps count
            is_open = False
        else:
            baseline = upright(*glyph.matrix[4:])[1]
            if last and abs(baseline - last.baseline) < 0.3 * size and -0.3 * size < left - last.right < 0.08 * size:
                words[-1] = Word(last.left, right, last.baseline, last.size, last.text + text, last.follows_space)
            else:
                words.append(Word(left, right, baseline, size, text, last is None))

    verticals, horizontals = [], []
    for shape in (item for item in items if hasattr(item, "pts")):
        points = [upright(*point) for point in shape.pts]
        if shape.stroke:
            closing = points[:1] if type(shape).__name__ == "LTRect" else []
            pairs = list(zip(points, [*points[1:], *closing], strict=False))
        else:  # a filled shape is a rule if it is thin, and otherwise shading
            xs, ys = zip(*points, strict=True)
            pairs = [((min(xs), min(ys)), (max(xs), max(ys)))]
        for (x0, y0), (x1, y1) in pairs:
            if abs(x1 - x0) <= _THIN < abs(y1 - y0):
                verticals.append(Rule((x0 + x1) / 2, min(y0, y1), max(y0, y1)))
            elif abs(y1 - y0) <= _THIN < abs(x1 - x0):
                horizontals.append(Rule((y0 + y1) / 2, min(x0, x1), max(x0, x1)))
    plain = [word._replace(text=word.text.translate(_LIGATURES).strip()) for word in words if word.text.strip()]
    return Page(number, plain, verticals, horizontals, any(hasattr(item, "srcsize") for item in items))
