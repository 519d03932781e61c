"""The ways in which two pieces may be alike, if they are of one table."""

from processor.readers.pdf.area import Area
from processor.readers.pdf.cells import touched_by
from processor.readers.pdf.columns import phrases_of
from processor.readers.pdf.pieces import Piece
from processor.readers.pdf.wording import CAPTION, is_value, is_wording
from processor.readers.titles import is_same_title


def has_same_caption(piece: Piece, first: Piece) -> bool:
    """A running head, in smaller type than the title, is no other title."""
    smallest = min((line.size for line in first.caption), default=0)
    later = [line.text for line in piece.caption if line.size > smallest - 0.5 or CAPTION.match(line.text)]
    return is_same_title("\n".join(line.text for line in first.caption), "\n".join(later))


def has_same_columns(piece: Piece, other: Piece) -> bool:
    """Facing pages may have different margins."""
    if len(piece.columns) != len(other.columns):
        return False
    shifts = (0.0, other.columns[0].left - piece.columns[0].left)
    pairs = list(zip(piece.columns, other.columns, strict=True))
    return any(all(a.left + shift < b.right and b.left < a.right + shift for a, b in pairs) for shift in shifts)


def fits_columns(piece: Piece, other: Piece) -> bool:
    """Whether each of its texts lies in one of the other's columns, and no two of a line in the same."""
    lines = [strip.line for row in piece.rows for strip in row.strips if len(strip.phrases) > 1] or piece.area.lines
    fitting = 0
    for line in lines:
        touched = [touched_by(phrase, other.columns) for phrase in phrases_of(line, piece.area.walls(line))]
        fitting += all(len(places) == 1 for places in touched) and len({*map(tuple, touched)}) == len(touched)
    return fitting >= 0.9 * len(lines)


def has_same_kinds(piece: Piece, first: Piece) -> bool:
    """Whether its rows are about as full as the first piece's, with values in the same columns."""
    places = first.value_places
    usual = max((len(row.filled) for row in first.rows[:20]), default=0)
    fullest = max((len(row.filled) for row in piece.rows), default=0)
    texts = [text for row in piece.rows[:20] for place, text in enumerate(row.texts) if place in places and text]
    has_values = sum(map(is_value, texts)) * 4 >= len(texts) and (bool(texts) or not places)
    if piece.area.is_framed and first.area.is_framed:
        return has_values or len(piece.rows) == 1
    return (
        has_values
        and is_labelled_like(piece, first)
        and fullest * 2 > usual
        and (bool(places) or fullest == usual or len(piece.rows) > 2)
    )


def is_labelled_like(piece: Piece, first: Piece) -> bool:
    """A chart's axes are lines of figures too, but have no words where a table's rows have."""
    has_words = len(first.value_places) < len(first.columns)
    return not has_words or any(is_wording(text) for row in piece.rows for text in row.texts)


def is_as_wide(area: Area, other: Area) -> bool:
    shared = min(area.right, other.right) - max(area.left, other.left)
    return shared > 0.7 * max(area.right - area.left, other.right - other.left)
