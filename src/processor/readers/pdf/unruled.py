"""Tables whose columns are divided only by white space."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from processor.readers.model import Row
from processor.readers.pdf.extract import Word
from processor.readers.pdf.lines import Line, Piece, is_heading, is_number, joined, numeric_columns, pitch

Column = tuple[float, float]
_PAGE_NUMBER = re.compile(r"\bpage:? \d+\b|^\W*\d+( ?(of|/) ?\d+)?\W*$", re.IGNORECASE)
_TYPED_RULE = re.compile(r"[-=_\s]*")
_TOTAL = re.compile(r"(grand |sub-?)?totals?\b", re.IGNORECASE)


@dataclass
class Area:
    """A run of lines, and the range in it that holds records."""

    lines: list[Line]
    body: list[Line]  # the lines that are surely records
    first: int
    last: int


def unruled_pieces(runs: Sequence[list[Line]], repeated: set[tuple[str, int]]) -> list[Piece]:
    """Pages whose records line up share their columns, so a column that is empty on one page stays in place."""
    pools: list[list[Area]] = []
    for area in filter(None, (_area(run, repeated) for run in runs)):
        pool = next((pool for pool in reversed(pools[-3:]) if _lines_up(area, pool)), None)
        if pool is None:
            pools.append([area])
        else:
            pool.append(area)
    pieces = []
    for pool in pools:
        columns = _columns([line for area in pool for line in area.body])
        numeric = numeric_columns([_cells(line, columns) for area in pool for line in area.body])
        tops = [_header_lines(area, columns, numeric) for area in pool]
        if headed := next(filter(None, tops), None):
            columns = _with_empty_columns(columns, headed[-1])
        if len(columns) > 1:
            pieces += [_piece(area, top, columns, repeated) for area, top in zip(pool, tops, strict=True)]
    return pieces


def position(line: Line) -> tuple[str, int]:
    return line.text, round(line.baseline / 4)


def _area(lines: list[Line], repeated: set[tuple[str, int]]) -> Area | None:
    candidates = [line for line in lines if len(line.phrases) > 1 and not _PAGE_NUMBER.search(line.text)]
    for end, inward in ((0, 1), (-1, -2)):  # a running title or footer stands apart
        while len(candidates) > 2 and position(candidates[end]) in repeated:
            if abs(candidates[end].baseline - candidates[inward].baseline) < 2 * pitch(candidates):
                break
            candidates.pop(end)
    numbered = [line for line in candidates if line.numbers]
    sure = numbered if len(numbered) * 2 >= len(candidates) or len(candidates) < 12 and numbered else candidates
    if not sure:
        return None
    counts = Counter(len(line.phrases) for line in sure)
    usual = max(counts, key=lambda count: counts[count] * count)
    body = [line for line in sure if len(line.phrases) >= 0.6 * usual]
    first, last = lines.index(body[0]), lines.index(body[-1])
    reach = 2.5 * pitch(body)
    while (
        last + 1 < len(lines)
        and lines[last + 1] in candidates
        and lines[last + 1].baseline - lines[last].baseline < reach
    ):
        last += 1
    return Area(lines, body, first, last)


def _lines_up(area: Area, pool: list[Area]) -> bool:
    theirs = [line for other in (pool[0], pool[-1]) for line in other.body]
    own, other, both = (len(_columns(lines)) for lines in (area.body, theirs, [*area.body, *theirs]))
    return max(own, other) <= both <= max(own, other) + (own != other) and min(own, other) >= 0.6 * both


def _columns(lines: Sequence[Line]) -> list[Column]:
    lines = [line for line in lines if not _TOTAL.match(line.text)] or lines  # its label stands anywhere
    spans = sorted((phrase[0].left, phrase[-1].right, line.number) for line in lines for phrase in line.phrases)
    groups: list[list[tuple[float, float, int]]] = []
    reach = float("-inf")
    for span in spans:
        if span[0] > reach:
            groups.append([])
        groups[-1].append(span)
        reach = max(reach, span[1])
    return [column for group in groups for column in _split(group, len(lines))]


def _split(spans: list[tuple[float, float, int]], lines: int) -> list[Column]:
    """A few long texts can bridge the gap between two columns that most lines keep apart."""
    whole = [(spans[0][0], max(span[1] for span in spans))]
    by_line: dict[int, list[tuple[float, float, int]]] = {}
    for span in spans:
        by_line.setdefault(span[2], []).append(span)
    gaps = [(own[0][1], own[1][0]) for own in by_line.values() if len(own) > 1]
    if len(gaps) * 2 < len(by_line) or len(gaps) * 4 < lines:
        return whole
    starts = sorted(gap[1] for gap in gaps)
    x = starts[len(starts) // 20] - 0.1
    left, right = [span for span in spans if span[1] <= x], [span for span in spans if span[0] >= x]
    if not left or not right or len(left) + len(right) < 0.8 * len(spans):
        return whole
    return _split(left, lines) + _split(right, lines)


def _overlap(words: Sequence[Word], column: Column) -> float:
    """Negative where they are apart."""
    return min(words[-1].right, column[1]) - max(words[0].left, column[0])


def _cells(line: Line, columns: Sequence[Column]) -> list[str]:
    cells: list[list[Word]] = [[] for _ in columns]
    for phrase in line.phrases:
        touched = [place for place, column in enumerate(columns) if _overlap(phrase, column) > 0]
        for word in phrase:
            # A label that stands in no column goes to the one on its left.
            is_label = line.numbers and phrase is line.phrases[0] and not is_number(joined(phrase))
            places = touched or (
                [0] if is_label and phrase[0].left < columns[min(1, len(columns) - 1)][0] else range(len(columns))
            )
            # Close neighbours make one phrase, which is dealt out by word; only numbers leave a long text.
            dealt = len(touched) > 1 and (not line.numbers or is_number(word.text) or is_number(phrase[0].text))
            if len(touched) > 1 and not dealt:
                cells[touched[0]].append(word)
            else:
                cells[max(places, key=lambda place: _overlap([word] if dealt else phrase, columns[place]))].append(word)
    return [joined(words) for words in cells]


def _header_lines(area: Area, columns: Sequence[Column], numeric: Sequence[int]) -> list[Line]:
    lines, step = area.lines, pitch(area.body)
    # Records with few values, or none that is a number, may stand above the first sure one.
    while area.first and lines[area.first].baseline - (line := lines[area.first - 1]).baseline < 2.5 * max(
        step, 1.2 * line.size
    ):
        if not numeric or _PAGE_NUMBER.search(line.text):
            break
        if len(line.phrases) > 1 and is_heading(_cells(line, columns), numeric):
            top = area.first - 1
            while top and _is_stacked(lines[top - 1], lines[top], columns):
                top -= 1
            return lines[top : area.first]
        is_rule = _TYPED_RULE.fullmatch(line.text)
        has_header_above = any(
            len(own.phrases) > 1 and is_heading(_cells(own, columns), numeric)
            for own in lines[max(0, area.first - 5) : area.first - 1]
        )
        if not (is_rule or has_header_above or len(line.phrases) > 1 and abs(line.size - area.body[0].size) < 0.5):
            break
        area.first -= 1
    return []


def _is_stacked(line: Line, below: Line, columns: Sequence[Column]) -> bool:
    """Whether it is an upper line of the header, and no title."""
    if below.baseline - line.baseline > 1.7 * line.size or abs(line.size - below.size) > 0.15 * below.size:
        return False
    touched = [sum(_overlap(phrase, column) > 0 for column in columns) for phrase in line.phrases]
    return len(touched) > 1 and max(touched) <= 3 or max(touched) <= 1 and line.words[0].left > columns[0][1]


def _with_empty_columns(columns: list[Column], header: Line) -> list[Column]:
    """A heading over nothing is a column too, unless it is the heading of a neighbour that has none."""
    bare = [column for column in columns if not any(_overlap(phrase, column) > 0 for phrase in header.phrases)]
    loose = [phrase for phrase in header.phrases if not any(_overlap(phrase, column) > 0 for column in columns)]
    result = list(columns)
    for phrase in loose:
        span = (phrase[0].left, phrase[-1].right)
        ordered = sorted([*result, span])
        at = ordered.index(span)
        if near := [column for column in ordered[max(0, at - 1) : at + 2] if column in bare]:
            column = max(near, key=lambda column: _overlap(phrase, column))
            result.remove(column)
            span = (min(span[0], column[0]), max(span[1], column[1]))
        result.append(span)
    return sorted(result)


def _piece(area: Area, top: list[Line], columns: list[Column], repeated: set[tuple[str, int]]) -> Piece:
    lines = area.lines[area.first : area.last + 1]
    # A lone text just under the last record may be the rest of one of its cells.
    for line in area.lines[area.last + 1 : area.last + 2]:
        is_close = line.baseline - lines[-1].baseline < 1.1 * pitch(area.body) and abs(line.size - lines[-1].size) < 0.1
        is_narrow = sum(_overlap(line.words, column) > 0 for column in columns) == 1
        if is_close and is_narrow and position(line) not in repeated and not _PAGE_NUMBER.search(line.text):
            lines.append(line)
    piece = Piece([*top, *lines], [], [_cells(line, columns) for line in top])
    for line in lines:
        if _TYPED_RULE.fullmatch(line.text):
            piece.titles.append(line)
        elif len(line.phrases) > 1:
            piece.rows.append(Row(line.number, _cells(line, columns)))
        else:
            piece.strays.append(line)
    return piece
