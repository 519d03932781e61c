"""Find the tables whose columns are divided by vertical rules."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

from processor.core.structs import replace
from processor.readers.pdf.area import Area, Ruling
from processor.readers.pdf.columns import phrases_of
from processor.readers.pdf.lines import Line, lines_of, pitch, words_outside
from processor.readers.pdf.page import Box, Rule, Word
from processor.readers.pdf.tracks import has_values, may_be_row

_REACH = 3.0  # rules that come this near each other meet
_CELL_SPACING = 6.0  # each row may have a frame of its own


def framed_areas(page: int, words: list[Word], ruling: Ruling, numbers: Mapping[int, int]) -> list[Area]:
    """Smaller frames come first, so that a border around the page takes no table's words."""
    found = []
    for frame in sorted(_frames(ruling), key=lambda frame: _size(_box(frame))):
        box = _box(frame)
        if not any(box.left + _REACH < rule.at < box.right - _REACH for rule in frame.verticals):
            continue
        inside = [word for word in words if box.holds(word.centre, word.middle)]
        stub = _stub(box, words, lines_of(inside, numbers), numbers, ruling) if inside else []
        area = Area(page, lines_of(inside + stub, numbers), replace(frame, horizontals=_horizontals_near(box, ruling)))
        if _is_table(area):
            found.append((area, box))
            words = words_outside(words, area.lines)
    areas = []
    for area, box in found:
        if _is_only_a_header(area, box, words, numbers):
            continue  # it is found with its rows, among the tables without a frame
        areas.append(_with_unruled_ends(area, box, words, numbers))
        words = words_outside(words, areas[-1].lines)
    return areas


def _frames(ruling: Ruling) -> list[Ruling]:
    """Groups of rules that meet. Verticals of one height go together without anything to join them."""
    verticals, horizontals = ruling.verticals, ruling.horizontals
    leaders = list(range(len(verticals) + len(horizontals)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = index = leaders[leaders[index]]
        return index

    is_met = set()
    for index, vertical in enumerate(verticals):
        first, stop = (bisect(horizontals, (at,)) for at in (vertical.start - _REACH, vertical.end + _REACH))
        for other in range(first, stop):
            if horizontals[other].passes(vertical.at, _REACH):
                leaders[leader(len(verticals) + other)] = leader(index)
                is_met.add(index)
    for index, (above, below) in enumerate(pairwise(verticals)):
        if above.at == below.at and below.start - above.end < _CELL_SPACING:
            leaders[leader(index + 1)] = leader(index)
    by_height: dict[tuple[int, int], int] = {}
    for index, vertical in enumerate(verticals):
        if index not in is_met:
            leaders[leader(index)] = leader(by_height.setdefault((round(vertical.start), round(vertical.end)), index))
    frames: dict[int, Ruling] = defaultdict(lambda: Ruling([], [], ruling.shade_edges))
    for index, rule in enumerate(verticals):
        frames[leader(index)].verticals.append(rule)
    for index, rule in enumerate(horizontals, len(verticals)):
        frames[leader(index)].horizontals.append(rule)
    return [frame for frame in frames.values() if frame.verticals and frame.horizontals]


def _box(frame: Ruling) -> Box:
    xs = [rule.at for rule in frame.verticals] + [x for rule in frame.horizontals for x in rule[1:]]
    ys = [rule.at for rule in frame.horizontals] + [y for rule in frame.verticals for y in rule[1:]]
    return Box(min(xs), min(ys), max(xs), max(ys))


def _size(box: Box) -> float:
    return (box.right - box.left) * (box.bottom - box.top)


def _horizontals_near(box: Box, ruling: Ruling) -> list[Rule]:
    return [rule for rule in ruling.horizontals if rule.end > box.left and rule.start < box.right]


def _stub(box: Box, words: list[Word], inside: list[Line], numbers: Mapping[int, int], ruling: Ruling) -> list[Word]:
    """Labels that stand to the left of the frame, each level with a row in it."""
    beside = [word for word in words if word.centre < box.left and box.top < word.middle < box.bottom]
    lines = lines_of(beside, numbers)
    if len(lines) < 2 or any(rule.at < box.left - 12 and rule.passes(lines[1].middle) for rule in ruling.verticals):
        return []
    level = sum(any(abs(line.baseline - row.baseline) < 0.25 * row.size for row in inside) for line in lines)
    is_labels = sum(len(line.phrases) == 1 and len(line.words) < 8 for line in lines) >= 0.8 * len(lines)
    return beside if is_labels and level >= 0.8 * len(lines) and level >= 0.5 * len(inside) else []


def _is_table(area: Area) -> bool:
    """Rules stand between the words of many of its lines. In a chart, or a box of prose, they do not."""
    divided = sum(
        any(line.words[0].centre < x < line.words[-1].centre for x in area.walls(line)) for line in area.lines
    )
    return divided > 0 and divided * 5 >= len(area.lines)


def _is_only_a_header(area: Area, box: Box, free: list[Word], numbers: Mapping[int, int]) -> bool:
    """Whether the frame holds one row of names, with their groups, and the records stand unruled below it."""
    valued = [line for line in area.lines if has_values(line)]
    has_record = any(sum(phrase.is_value for phrase in line.phrases) * 3 >= len(line.phrases) for line in valued)
    if has_record or any(map(area.is_ruled_above, range(2, len(area.lines)))):
        return False
    under = [word for word in free if box.left - 10 < word.centre < box.right + 10 or word.right < box.left]
    below = lines_of([word for word in under if word.middle > box.bottom], numbers)[:5]
    is_close = bool(below) and below[0].middle - box.bottom < 2 * below[0].size and not below[0].is_caption_or_note
    return is_close and sum(may_be_row(line) for line in below) >= 2


def _with_unruled_ends(area: Area, box: Box, free: list[Word], numbers: Mapping[int, int]) -> Area:
    """A header, a total or a row at a page break may lie outside the rules."""
    left, right = min(box.left, area.left) - 10, max(box.right, area.right) + 10
    around = lines_of([word for word in free if word.right > left and word.left < right], numbers)
    walls = sorted({rule.at for rule in area.ruling.verticals if area.left < rule.at < area.right})
    lines, reach = list(area.lines), 1.8 * max(pitch(area.lines), 1.3 * area.lines[0].size)
    has_header = not any(phrase.is_value for phrase in lines[0].phrases[1:])
    for line in reversed([line for line in around if line.middle < box.top]):
        if lines[0].baseline - line.baseline > reach or not _is_row(line, walls, needs_values=has_header):
            break
        lines.insert(0, line)
    for line in (line for line in around if line.middle > box.bottom):
        if line.baseline - lines[-1].baseline > reach or not _is_row(line, walls, needs_values=True):
            break
        lines.append(line)
    return replace(area, lines=lines)


def _is_row(line: Line, walls: list[float], needs_values: bool) -> bool:
    if line.is_caption_or_note or line.has_page_number:
        return False
    phrases = phrases_of(line, walls) if len(line.phrases) > 1 else line.phrases
    places = [(bisect(walls, phrase.left + 1.5), bisect(walls, phrase.right - 1.5)) for phrase in phrases]
    fits = all(first == last for first, last in places[1:]) and all(a[1] < b[0] for a, b in pairwise(places))
    is_full = len(places) == len(walls) + 1
    is_valued = any(phrase.is_value for phrase in phrases[1:])
    return fits and len(places) >= 2 and (is_valued or is_full or not needs_values and len(places) * 2 > len(walls))
