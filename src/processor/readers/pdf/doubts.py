"""Where a table's rules, white space and wording allow two readings."""

from collections.abc import Iterator
from typing import NamedTuple

from processor.readers.pdf.cells import Strip
from processor.readers.pdf.lines import Line
from processor.readers.pdf.page import UNREADABLE, Word
from processor.readers.pdf.pieces import Piece
from processor.readers.pdf.wording import YEAR, is_figure

_READ_AS_IT_IS = "If it is right as it is read, `keep` it. If not, `skip` it, or read the report with `lines`."


class Cause(NamedTuple):
    text: str
    remedy: str


LONE_LINE = Cause(
    "a line may be a row of its own, or part of the row above or below",
    "Say which with the parser's `lone-lines: above`, `lone-lines: below` or `lone-lines: apart`, or `skip` it.",
)
TWO_VALUES = Cause("two values stand apart in one cell", _READ_AS_IT_IS)
TWO_CELLS = Cause("a text runs into the next column, and may be two cells", _READ_AS_IT_IS)
NO_CHARACTER = Cause(
    "its font does not say which characters it shows", "Run the file through OCR, or ask the agency for the original."
)
FIGURES_AS_NAMES = Cause(
    "a line of figures is read as part of the header",
    "If it is, use one of the names that it gives in the var_map. If it is a record, read the report with `lines`.",
)
UNNAMED = Cause(
    "a column of values has no name of its own, so the header may be misread",
    "Check the columns with `processor peek`, and name them in the var_map or with `columns`.",
)


class Doubt(NamedTuple):
    kind: Cause
    line: Line


def doubts_in_rows(piece: Piece) -> Iterator[Doubt]:
    yield from (Doubt(LONE_LINE, strip.line) for strip in piece.grouping.doubtful)
    places = piece.value_places
    strips = [strip for row in piece.rows for strip in row.strips]
    for strip in strips:
        if any(_has_two_values(strip, place) for place in places):
            yield Doubt(TWO_VALUES, strip.line)
        elif not piece.area.is_framed and _may_be_two_cells(strip, strips):
            yield Doubt(TWO_CELLS, strip.line)
        elif any(UNREADABLE in word.text and not _is_bullet(word, strip) for word in strip.line.words):
            yield Doubt(NO_CHARACTER, strip.line)


def _is_bullet(word: Word, strip: Strip) -> bool:
    return len(word.text) == 1 and any(phrase.words[0] is word and len(phrase.words) > 1 for phrase in strip.phrases)


def _has_two_values(strip: Strip, place: int) -> bool:
    cell = strip.cells[place]
    return len(cell) > 1 and sum(is_figure(phrase.text) and phrase.text[0] not in "([" for phrase in cell) > 1


def _may_be_two_cells(strip: Strip, strips: list[Strip]) -> bool:
    """The label of a total may stand anywhere."""
    if len(strip.filled) < 2 or not strip.reaches or "total" in strip.line.text.lower():
        return False
    empty = [place + 1 for place in strip.reaches if not strip.cells[place + 1]]
    return any(sum(bool(other.cells[place]) for other in strips) * 2 > len(strips) for place in empty)


def doubts_in_header(piece: Piece) -> Iterator[tuple[Doubt, list[int]]]:
    """Each with the columns whose names would settle it."""
    places = [place for place in piece.value_places if place]
    for strip in piece.header:
        plain = [place for place in places if _is_plain_figure(strip.texts[place])]
        if len(plain) * 2 > len(places):
            yield Doubt(FIGURES_AS_NAMES, strip.line), plain
    named = {name.first for name in piece.names if name.first == name.last}
    # Rules may put two columns under one name on purpose, but not one of a group whose others have names.
    groups = [range(name.first, name.last + 1) for name in piece.names]
    expected = {place for group in groups if named.intersection(group) for place in group}
    if piece.header and any(place not in named and (place in expected or not piece.area.is_framed) for place in places):
        yield Doubt(UNNAMED, piece.header[-1].line), list(range(len(piece.columns)))


def _is_plain_figure(text: str) -> bool:
    return is_figure(text) and not YEAR.fullmatch(text) and not text.startswith("(")
