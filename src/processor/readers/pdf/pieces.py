"""Read the part of a table that is on one page."""

from bisect import bisect
from itertools import groupby, pairwise

from processor.core.regexes import Regex
from processor.core.structs import Struct, field
from processor.readers.pdf.area import Area
from processor.readers.pdf.cells import Strip, strip_of, text_and_mark
from processor.readers.pdf.columns import Column, find_columns, phrases_of
from processor.readers.pdf.header import header_depth
from processor.readers.pdf.lines import Line
from processor.readers.pdf.names import Name, names_of
from processor.readers.pdf.page import Word
from processor.readers.pdf.rows import Rows, column_cuts, rows_of
from processor.readers.pdf.wording import CAPTION, NOTE, is_value
from processor.readers.pdf.wrapping import SURE, text_evidence


class TableRow(Struct, eq=False):
    strips: list[Strip]
    cells: list[list[list[Word]]]  # for each column, the words of each of its lines
    across: dict[int, int] = field(default_factory=dict)  # a merged cell's column, and the last that it covers
    down: dict[int, int] = field(default_factory=dict)  # a merged cell's column, and how many more rows it covers

    @property
    def filled(self) -> list[int]:
        return [place for place, lines in enumerate(self.cells) if lines]

    @property
    def texts(self) -> list[str]:
        return [text_and_mark(lines)[0] for lines in self.cells]


class Piece(Struct, eq=False):
    area: Area
    columns: list[Column]
    titles: list[Line]  # inside its frame
    header: list[Strip]
    names: list[Name]
    rows: list[TableRow]
    grouping: Rows
    caption: list[Line] = field(default_factory=list)
    sections: list[Line] = field(default_factory=list)  # its caption, where that is a row of a longer table
    is_below_another: bool = False

    @property
    def value_places(self) -> list[int]:
        return self.grouping.setting.value_places

    def part_lines(self, regex: Regex) -> None:
        """Without rules, a wrapped line that `skip` matches is a row of its own, so that only it is left out."""
        rows = []
        for row in self.rows:
            apart = [strip for strip in row.strips if len(strip.filled) == 1 and regex.search(strip.line.text)]
            rest = [strip for strip in row.strips if strip not in apart]
            is_wrapped = len(row.strips[0].filled) > 1  # else the match is the row's label, and means the whole row
            if apart and is_wrapped and not self.area.is_framed and not self.grouping.is_each_ruled:
                rows += [_row(rest), *(_row([strip]) for strip in apart)]
            else:
                rows.append(row)
        self.rows = rows

    def take_first_row_as_header(self) -> None:
        if not self.names and self.rows:
            self.header = self.rows.pop(0).strips
            self.names = names_of(self.area, self.header, self.columns)

    @property
    def column_names(self) -> list[str]:
        from_top = sorted(self.names, key=lambda name: -name.level)
        return [
            " ".join(text_and_mark(name.lines)[0] for name in from_top if name.first <= place <= name.last)
            for place in range(len(self.columns))
        ]


def read_piece(area: Area, lone_lines: str | None, columns: list[Column] | None = None, depth: int = 0) -> Piece:
    """With `columns`, it goes on with a table that has those, and has `depth` lines of header."""
    titles = [] if columns else _titles(area)
    area = Area(area.page, area.lines[len(titles) :], area.ruling)
    phrases = [phrases_of(line, area.walls(line)) for line in area.lines]
    found = columns or find_columns(area, phrases)
    strips = [strip_of(line, parts, found, area.walls(line)) for line, parts in zip(area.lines, phrases, strict=True)]
    depth = depth if columns else header_depth(area, strips)
    grouping = rows_of(area, strips[depth:], found, lone_lines)
    rows = [_row(group) for group in grouping.groups]
    if area.is_framed:
        for row in rows:
            _merge_across(area, row, found)
    _merge_down(area, rows, grouping, found)
    return Piece(
        area=area,
        columns=found,
        titles=titles,
        header=strips[:depth],
        names=names_of(area, strips[:depth], found),
        rows=_without_emptied(rows),
        grouping=grouping,
    )


def _without_emptied(rows: list[TableRow]) -> list[TableRow]:
    """A row whose only text was part of a tall cell is a line of the row above."""
    kept: list[TableRow] = []
    for row in rows:
        if row.filled or not kept:
            kept.append(row)
        else:
            kept[-1].strips += row.strips
    return kept


def _titles(area: Area) -> list[Line]:
    """The lines at the top of a frame that are ruled off, and that no rule divides."""
    count = 0
    for index, line in enumerate(area.lines[:-1] if area.is_framed else (), 1):
        is_divided = any(area.left < at < area.right for at in area.walls(line))
        if is_divided or len(line.phrases) > 1 and not CAPTION.match(area.lines[0].text):
            break
        if area.is_ruled_above(index) or any(area.left < at < area.right for at in area.walls(area.lines[index])):
            count = index
    is_headless = (
        count
        and any(phrase.is_value for phrase in area.lines[count].phrases[1:])
        and area.lines[count].phrases[0].left < area.left + 15
    )
    is_section = is_headless and count == 1 and not CAPTION.match(area.lines[0].text) and not area.lines[count].is_bold
    return [] if is_section else area.lines[:count]


def _row(strips: list[Strip]) -> TableRow:
    places = range(len(strips[0].cells))
    return TableRow(strips, [[strip.words(place) for strip in strips if strip.cells[place]] for place in places])


def _merge_across(area: Area, row: TableRow, columns: list[Column]) -> None:
    """Where a row lacks a rule that others have, the text of that wide cell goes in its first column."""
    walls = area.walls(row.strips[0].line)
    ruled = {rule.at for rule in area.ruling.verticals}
    opens = [left.right in ruled and left.right not in walls for left, _ in pairwise(columns)]
    first = 0
    for last, is_open in enumerate([*opens, False]):
        if is_open:
            continue
        strips = [strip for strip in row.strips if any(strip.cells[first : last + 1])]
        is_one_text = all(sum(map(len, strip.cells[first : last + 1])) == 1 for strip in strips)
        is_note = bool(strips) and not first and last == len(opens) and NOTE.match(strips[0].line.text)
        if last > first and strips and (is_one_text or is_note):
            lines = [[word for place in range(first, last + 1) for word in strip.words(place)] for strip in strips]
            if not is_value(text_and_mark(lines)[0]):
                row.cells[first : last + 1] = [lines, *([] for _ in range(first, last))]
                row.across[first] = last
        first = last + 1


def _merge_down(area: Area, rows: list[TableRow], grouping: Rows, columns: list[Column]) -> None:
    """A cell that spans rows has its text in the first of them."""
    cuts = column_cuts(area, columns)
    for place, heights in enumerate(cuts):
        if place in grouping.setting.value_places and place > 0:
            continue
        inner = [at for at in heights if rows and rows[0].strips[0].line.middle < at < rows[-1].strips[-1].line.middle]
        for _, group in groupby(rows, key=lambda row: bisect(heights, row.strips[0].line.middle)):
            spanned = list(group)
            top, bottom = spanned[0].strips[0].line.middle, spanned[-1].strips[0].line.middle
            is_boxed = bool(inner) and any(bisect(other, top) != bisect(other, bottom) for other in cuts)
            if len(spanned) > 1 and is_boxed and _is_one_text(spanned, place, grouping):
                _lift(spanned, place)
                if spanned[0].cells[place]:
                    spanned[0].down[place] = sum(bool(row.filled) for row in spanned[1:])
            elif place == 0 and 1 not in grouping.setting.value_places and len(cuts) > 2:
                _lift_wrapped_labels(spanned, grouping)


def _is_one_text(rows: list[TableRow], place: int, grouping: Rows) -> bool:
    strips = [strip for row in rows for strip in row.strips if strip.cells[place]]
    if any(upper.line.baseline + 1.7 * upper.line.size < lower.line.baseline for upper, lower in pairwise(strips)):
        return False
    if len(strips) > 1 and all(is_value(strip.texts[place]) for strip in strips):
        return False
    is_one_each = all(row.cells[place] for row in rows)
    return not is_one_each or all(text_evidence(*pair, place, grouping.setting) > 0 for pair in pairwise(strips))


def _lift(rows: list[TableRow], place: int) -> None:
    lines = [words for row in rows for words in row.cells[place]]
    for row in rows:
        row.cells[place] = lines if row is rows[0] else []


def _lift_wrapped_labels(rows: list[TableRow], grouping: Rows) -> None:
    """A group's label may wrap beside the rows of its members."""
    if all(row.cells[0] for row in rows) and len(rows) > 3:
        return
    for upper, lower in reversed(list(pairwise(rows))):
        above, below = ([strip for strip in row.strips if strip.cells[0]] for row in (upper, lower))
        if above and below and upper.cells[1] and lower.cells[1]:
            if text_evidence(above[-1], below[0], 0, grouping.setting) >= SURE:
                _lift([upper, lower], 0)
