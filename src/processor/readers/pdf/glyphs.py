"""A page's glyphs, from PDFium, as words."""

import ctypes
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from processor.readers.pdf.drawing import address_of, fill_colour
from processor.readers.pdf.page import UNREADABLE, Colour, Direction, Word, upright

_BOLD = re.compile(r"bold|black|heavy|demi|cmbx|[-,]bd", re.IGNORECASE)
_SOFT_HYPHENS = {2: "-", 0xAD: "-", 0xFFFE: "-"}  # PDFium gives the hyphen at a line's end a code of its own
_SYMBOL_BULLET = {0xF0B7: "•"}
_LIGATURES = {0xFB00: "ff", 0xFB01: "fi", 0xFB02: "fl", 0xFB03: "ffi", 0xFB04: "ffl"}
_CONTROLS = {code: UNREADABLE for code in range(32) if chr(code) not in "\t\n\r"}  # a glyph's number, for want of more
_CHARACTERS = _CONTROLS | _SOFT_HYPHENS | _SYMBOL_BULLET | _LIGATURES
_WATERMARK_SIZE = 24


class Style(NamedTuple):
    """What the glyphs of one run share."""

    font: int
    size: float
    direction: Direction
    is_slanted: bool  # its baseline runs diagonally
    is_bold: bool
    colour: Colour | None  # None if it is outlined
    is_painted: bool


class Glyph(NamedTuple):
    text: str
    run: int
    origin: tuple[float, float]
    corners: tuple[float, float, float, float]


class PageText(NamedTuple):
    words: list[Word]
    styles: dict[int, Style]  # by run
    direction: Direction


def read_text(text_page: Any) -> PageText:
    styles: dict[int, Style] = {}
    glyphs = _with_whole_ligatures(list(_glyphs(text_page, styles)), styles)
    directions = Counter(styles[glyph.run].direction for glyph in glyphs)
    direction = directions.most_common(1)[0][0] if glyphs else (1, 0)
    return PageText(_with_typewriting(_words(glyphs, styles, direction), styles), styles, direction)


def _glyphs(text_page: Any, styles: dict[int, Style]) -> Iterator[Glyph]:
    x, y, box = ctypes.c_double(), ctypes.c_double(), pdfium.FS_RECTF()
    for index in range(pdfium.FPDFText_CountChars(text_page)):
        code = pdfium.FPDFText_GetUnicode(text_page, index)
        if code in (10, 13, 32) and pdfium.FPDFText_IsGenerated(text_page, index):
            continue
        if not (text_object := pdfium.FPDFText_GetTextObject(text_page, index)):
            continue
        pdfium.FPDFText_GetCharOrigin(text_page, index, x, y)
        pdfium.FPDFText_GetLooseCharBox(text_page, index, box)
        run = address_of(text_object)
        if run not in styles:
            styles[run] = _style(text_page, index, text_object, box)
        text = _CHARACTERS.get(code) or (chr(code) if code <= 0x10FFFF else UNREADABLE)
        yield Glyph(text, run, (x.value, y.value), (box.left, box.bottom, box.right, box.top))


def _with_whole_ligatures(glyphs: list[Glyph], styles: dict[int, Style]) -> list[Glyph]:
    """Some writers record the ligature fi as i. It is then over twice as wide as the font's true i."""
    widths = {
        index: (glyph.corners[2] - glyph.origin[0]) / styles[glyph.run].size
        for index, glyph in enumerate(glyphs)
        if glyph.text in ("i", "l") and styles[glyph.run].direction == (1, 0)
    }
    narrowest: dict[tuple[int, str], float] = {}
    for index, width in widths.items():
        letter = styles[glyphs[index].run].font, glyphs[index].text
        narrowest[letter] = min(width, narrowest.get(letter, width))
    for index, width in widths.items():
        glyph = glyphs[index]
        plain = narrowest[styles[glyph.run].font, glyph.text]
        is_split = index > 0 and glyphs[index - 1].text == "f"  # PDFium gives both letters the ligature's box
        if not is_split and 0.2 < plain < 0.32 and 2.05 < width / plain < 2.5:
            glyphs[index] = glyph._replace(text=f"f{glyph.text}")
    return glyphs


def _style(text_page: Any, index: int, text_object: Any, box: Any) -> Style:
    matrix, name = pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    font = pdfium.FPDFTextObj_GetFont(text_object)
    pdfium.FPDFFont_GetBaseFontName(font, name, len(name))
    stated = pdfium.FPDFText_GetFontSize(text_page, index)
    across, up = (matrix.a, matrix.b) if stated >= 0 else (-matrix.a, -matrix.b)
    is_level = abs(across) >= abs(up)
    size = abs(stated * (matrix.a * matrix.d - matrix.b * matrix.c)) / (math.hypot(across, up) or 1)
    height = box.top - box.bottom if is_level else box.right - box.left
    mode = pdfium.FPDFTextObj_GetTextRenderMode(text_object)
    return Style(
        font=address_of(font),
        size=max(size if size * 4 > height else 1.3 * height, 0.1),  # a bitmap font has a scale of its own
        direction=(1 if across > 0 else -1, 0) if is_level else (0, 1 if up > 0 else -1),
        is_slanted=min(abs(across), abs(up)) > 0.3 * max(abs(across), abs(up)),
        is_bold=bool(_BOLD.search(name.value.decode("latin-1"))) or mode == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE,
        colour=None if mode == pdfium.FPDF_TEXTRENDERMODE_STROKE else fill_colour(text_object),
        is_painted=mode != pdfium.FPDF_TEXTRENDERMODE_INVISIBLE,
    )


def _words(glyphs: list[Glyph], styles: dict[int, Style], direction: Direction) -> list[Word]:
    words: list[Word] = []
    follows_space = was_turned = False
    origin = None
    for glyph in glyphs:
        style = styles[glyph.run]
        is_turned = style.direction != direction or style.is_slanted
        if style.is_slanted and style.size >= _WATERMARK_SIZE:
            continue
        if glyph.text.isspace():
            follows_space = True
            continue
        x0, y0 = upright(*glyph.corners[:2], direction)
        x1, y1 = upright(*glyph.corners[2:], direction)
        left, baseline = (min(x0, x1), max(y0, y1)) if is_turned else upright(*glyph.origin, direction)
        right = max(x0, x1, left)
        last = words[-1] if words and is_turned == was_turned else None
        is_ligature, origin = glyph.origin == origin, glyph.origin  # its letters all stand in one place
        if last and is_turned and (last.run == glyph.run or abs(last.left - left) < 1):
            # A heading on its side is one word, at its foot.
            text = last.text + " " * follows_space + glyph.text
            words[-1] = last._replace(baseline=max(last.baseline, baseline), text=text)
        elif last and not follows_space and (is_ligature or _goes_on(last, left, baseline, style.size, glyph.run)):
            words[-1] = Word(last[0], max(right, last[1]), last[2], last[3], last[4] + glyph.text, *last[5:])
        else:
            word = Word(
                left=left,
                right=right,
                baseline=baseline,
                size=style.size,
                text=glyph.text,
                order=len(words),
                run=glyph.run,
                follows_space=follows_space,
                is_bold=style.is_bold,
            )
            words.append(word)
        follows_space, was_turned = False, is_turned
    return [word if word.text.isascii() else word._replace(text=_whole_characters(word.text)) for word in words]


def _goes_on(word: Word, left: float, baseline: float, size: float, run: int) -> bool:
    if abs(baseline - word.baseline) > 0.12 * size or abs(size - word.size) > 0.1 * size:
        return False
    return -0.3 * size < left - word.right < (0.14 if run == word.run else 0.08) * size


def _whole_characters(text: str) -> str:
    """PDFium gives a character beyond U+FFFF as its two UTF-16 halves."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _with_typewriting(words: list[Word], styles: dict[int, Style]) -> list[Word]:
    """Mark the words of fonts whose letters, and so whose spaces, are all of one width."""
    widths: dict[int, dict[str, float]] = defaultdict(dict)
    for word in words:
        if not word.text.isdigit():
            widths[styles[word.run].font][word.text] = (word.right - word.left) / len(word.text) / word.size
    even_fonts = set()
    for font, by_text in widths.items():
        usual = median(by_text.values())
        even = sum(abs(width - usual) < 0.012 for width in by_text.values())
        if even >= 0.85 * len(by_text) and (abs(usual - 0.6) < 0.01 or sum(map(str.isalpha, by_text)) >= 6):
            even_fonts.add(font)
    return [word._replace(is_typewritten=True) if styles[word.run].font in even_fonts else word for word in words]
