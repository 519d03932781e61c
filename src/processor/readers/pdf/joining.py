"""Join the pieces on each page into tables."""

from collections import Counter
from collections.abc import Sequence

from processor.core.structs import Struct, field
from processor.core.texts import loose
from processor.readers.pdf.captions import caption_of
from processor.readers.pdf.cells import touched_by
from processor.readers.pdf.charts import is_chart
from processor.readers.pdf.layout import PageLayout
from processor.readers.pdf.likeness import (
    fits_columns,
    has_same_caption,
    has_same_columns,
    has_same_kinds,
    is_as_wide,
    is_labelled_like,
)
from processor.readers.pdf.lines import Line
from processor.readers.pdf.page_breaks import mend_split_row
from processor.readers.pdf.pieces import Piece, read_piece
from processor.readers.pdf.wording import CAPTION, YEAR, is_figure, is_value

_TABLES_KEPT_OPEN = 4  # a page's head or foot may be laid out as a table, and come between two pieces


class Table(Struct, eq=False):
    pieces: list[Piece]
    outside: list[Line] = field(default_factory=list)  # the text around it
    lost: list[Line] = field(default_factory=list)  # what looks like more of its rows, and fits no columns

    @property
    def first_page(self) -> int:
        return self.pieces[0].area.page

    @property
    def last_page(self) -> int:
        return self.pieces[-1].area.page

    @property
    def name(self) -> str:
        first, last = self.first_page, self.last_page
        return f"page {first}" if first == last else f"pages {first}-{last}"

    @property
    def width(self) -> int:
        return len(self.pieces[0].columns)


def find_tables(layouts: Sequence[PageLayout], lone_lines: str | None) -> list[Table]:
    tables: list[Table] = []
    scraps: list[Piece] = []
    earlier_page = 0
    for layout in layouts:
        pieces = [read_piece(area, lone_lines) for area in layout.areas()]
        _add_captions(layout, pieces)
        for piece in pieces:
            recent = [table for table in reversed(tables[-_TABLES_KEPT_OPEN:]) if table.last_page >= earlier_page]
            if _goes_on(piece, recent, lone_lines):
                continue
            if is_chart(piece, layout.lines):
                continue
            if recent and _is_lost(piece, recent[0]):
                recent[0].lost += piece.area.lines
            elif _is_table(piece):
                tables.append(Table([piece]))
            elif len(piece.rows) > 1 and len(piece.columns) > 1:
                scraps.append(piece)
        _add_stray_values(layout, tables[-_TABLES_KEPT_OPEN:])
        earlier_page = layout.page.number if layout.lines else earlier_page
    return tables or [Table([piece]) for piece in scraps]


def _add_captions(layout: PageLayout, pieces: list[Piece]) -> None:
    areas = [piece.area for piece in pieces if _is_table(piece)]
    outside = layout.lines_outside([line for area in areas for line in area.lines])
    for piece in pieces:
        area = piece.area
        over = [other for other in areas if other.left < area.right and other.right > area.left]
        feet = [other.lines[-1].middle for other in over if other.lines[-1].middle < area.lines[0].middle]
        piece.is_below_another = bool(feet)
        piece.caption = piece.titles or caption_of(area, outside, max(feet, default=float("-inf")))


def _is_table(piece: Piece) -> bool:
    rows = sum(len(row.filled) > 1 for row in piece.rows)
    if len(piece.columns) < 2:
        return False
    if piece.area.is_framed:
        return rows + bool(piece.names) > 1 or bool(piece.names and piece.rows)
    return rows >= (1 if piece.names else 2 if piece.value_places else 3)


def _goes_on(piece: Piece, recent: list[Table], lone_lines: str | None) -> bool:
    """Add it to the table of which it is the next part, if there is one."""
    for table in recent:
        if _repeats_header(piece, table.pieces[0]):
            following = _under_same_header(piece, table, lone_lines)
        elif table is recent[0] or piece.area.page > table.last_page and not piece.names:
            if not (following := _without_header(piece, table, lone_lines)):
                continue
        else:
            continue
        if following:
            if following.area.page > table.last_page:
                mend_split_row(table.pieces[-1], following, lone_lines)
            table.pieces.append(following)
        return following is not None
    return False


def _top_words(piece: Piece) -> Counter[str]:
    strips = piece.header or piece.rows[0].strips if piece.header or piece.rows else []
    return Counter(loose(word.text) for strip in strips for word in strip.line.words if not word.is_raised)


def _repeats_header(piece: Piece, first: Piece) -> bool:
    """Among words alone, a header shows by coming again."""
    if _top_words(piece) != _top_words(first) or not (piece.names or piece.rows):
        return False
    if not (first.names or piece.names) and any(map(is_value, piece.rows[0].texts)):
        return False
    for each in (first, piece):
        each.take_first_row_as_header()
    return True


def _under_same_header(piece: Piece, table: Table, lone_lines: str | None) -> Piece | None:
    first = table.pieces[0]
    if piece.area.page == table.last_page or not has_same_caption(piece, first):
        return None
    if piece.column_names != first.column_names and fits_columns(piece, first):
        piece = _read_again(piece, first, lone_lines, len(piece.header))
    return piece if [*map(loose, piece.column_names)] == [*map(loose, first.column_names)] else None


def _without_header(piece: Piece, table: Table, lone_lines: str | None) -> Piece | None:
    last, first = table.pieces[-1], table.pieces[0]
    is_new_page = piece.area.page > table.last_page
    is_titled = any(CAPTION.match(line.text) for line in piece.caption) and not has_same_caption(piece, first)
    if is_titled or piece.names and not (is_new_page and _is_record_after_all(piece, first)):
        return None
    if not is_new_page and (
        piece.area.is_framed != last.area.is_framed or piece.area.lines[0].middle < last.area.lines[-1].middle
    ):
        return None
    if not piece.names and has_same_columns(piece, last):
        following = piece
    elif fits_columns(piece, last):
        following = _read_again(piece, last, lone_lines, depth=0)
    else:
        return None
    if not has_same_kinds(following, first):
        return None
    if not has_same_caption(piece, first):
        following.sections = piece.caption
    return following


def _is_record_after_all(piece: Piece, first: Piece) -> bool:
    """A page may begin with a record that is unlike those below it. Nothing else sets that apart as a header."""
    if len(piece.header) > 1 or piece.header[0].line.is_bold or piece.caption and not has_same_caption(piece, first):
        return False
    places = first.value_places
    texts = {text for place, text in enumerate(piece.header[0].texts) if place in places and place and text}
    is_unnamed = not {*map(loose, piece.column_names)} & {*map(loose, first.column_names)}
    return is_unnamed and (len(texts) == 1 or any(is_figure(text) and not YEAR.fullmatch(text) for text in texts))


def _read_again(piece: Piece, other: Piece, lone_lines: str | None, depth: int) -> Piece:
    """A column that is empty on this page stays in its place."""
    again = read_piece(piece.area, lone_lines, other.columns, depth)
    again.titles, again.caption = piece.titles, piece.caption
    return again


def _is_lost(piece: Piece, table: Table) -> bool:
    """With no header or title, and as full of values as the table's records, it is more of them that was misread."""
    if piece.names or not piece.rows or any(CAPTION.match(line.text) for line in piece.caption):
        return False
    if not is_labelled_like(piece, table.pieces[0]):
        return False
    values = max(sum(map(is_value, row.texts)) for row in piece.rows)
    usual = len(table.pieces[0].value_places)
    return is_as_wide(piece.area, table.pieces[-1].area) and usual > 0 and 0.6 * usual <= values <= 1.5 * usual + 1


def _add_stray_values(layout: PageLayout, tables: list[Table]) -> None:
    """A figure just above or below a table without a frame, in line with its figures, was left out of a row."""
    placed = [
        (table, piece) for table in tables for piece in table.pieces[-3:] if piece.area.page == layout.page.number
    ]
    taken = [line for table, piece in placed for line in (*piece.area.lines, *piece.sections, *table.lost[-200:])]
    numbers = {line.number for line in taken}
    for table, piece in placed:
        if piece.area.is_framed:
            continue
        lines = piece.area.lines
        ends = lines[-1:] if piece.names else [lines[0], lines[-1]]
        columns = [piece.columns[place] for place in piece.value_places if place]
        table.lost += [
            line
            for line in layout.lines
            if line.number not in numbers
            and any(
                abs(line.baseline - end.baseline) < 2.4 * end.size and abs(line.size - end.size) < 0.5 for end in ends
            )
            and any(is_figure(phrase.text) and touched_by(phrase, columns) for phrase in line.phrases)
            and not line.has_page_number
        ]
