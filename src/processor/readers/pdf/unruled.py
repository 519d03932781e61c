"""Find the tables whose columns are divided only by white space.

A table grows from a seed, a line of several phrases, over the lines that keep to its columns, and then over its header.
"""

from collections import defaultdict

from processor.core.structs import replace
from processor.readers.pdf.area import Area, Ruling
from processor.readers.pdf.gutters import sides_of
from processor.readers.pdf.lines import Line
from processor.readers.pdf.tracks import Body, has_values, may_be_row
from processor.readers.pdf.unruled_top import header_top
from processor.readers.pdf.wording import LIST_MARK

_CAPTION_LINES = 3


def unruled_areas(page: int, lines: list[Line], ruling: Ruling, barriers: list[float]) -> list[Area]:
    """`barriers` are the heights of other tables, which none of these reaches across."""
    ruling = replace(ruling, verticals=[])
    runs: list[list[Line]] = []
    for line in lines:
        if not runs or any(runs[-1][-1].middle < height < line.middle for height in barriers):
            runs.append([])
        runs[-1].append(line)
    areas = []
    while runs:
        run = runs.pop()
        if seed := _seed(run):
            first, stop = _grown(run, run.index(seed), ruling)
            area = Area(page, run[first:stop], ruling)
            sides = sides_of(area, run[:first][-_CAPTION_LINES:])
            areas += [Area(page, side, ruling) for side in sides] or [area]
            runs += [run[:first], run[stop:]]
    return areas


def _seed(lines: list[Line]) -> Line | None:
    """A line of the commonest shape, with values if any has them."""
    rows = list(filter(may_be_row, lines))
    by_shape: dict[tuple[int, int], list[Line]] = defaultdict(list)
    for line in list(filter(has_values, rows)) or rows:
        by_shape[len(line.phrases), sum(phrase.is_value for phrase in line.phrases)].append(line)
    alike = max(by_shape.values(), key=lambda group: len(group) * len(group[0].phrases) ** 2, default=None)
    return alike[len(alike) // 2] if alike else None


def _grown(lines: list[Line], seed: int, ruling: Ruling) -> tuple[int, int]:
    body = Body(lines[seed])
    last = _last_row(lines, seed, 1, body, ruling)
    first = _last_row(lines, seed, -1, body, ruling)
    return header_top(lines, first, body, ruling), _end(lines, last, body, ruling)


def _last_row(lines: list[Line], start: int, way: int, body: Body, ruling: Ruling) -> int:
    """Lines of one phrase are passed over: they are sections or wrapped text if a row follows."""
    last, crossing = start, 0
    for index in range(start + way, len(lines) if way > 0 else -1, way):
        line = lines[index]
        step = abs(line.baseline - lines[index - way].baseline)
        is_far = step > max(3.6 * line.size, 2.2 * body.pitch) and not _are_tall_rows(
            line, lines[index - way], body, ruling
        )
        if line.is_caption_or_note or is_far or line.size > 1.45 * body.seed.size:
            break
        if _begins_another(lines, index, way, body, follows_text=index - last != way):
            break
        if may_be_row(line) and body.fits(line) or step < 1.3 * body.pitch and body.has_place_for_value(line):
            if step > 2 * body.pitch and len(line.phrases) * 2 < len(body.tracks) and not has_values(line):
                break
            body.add(line)
            body.steps.append(step)
            last, crossing = index, 0
        else:
            crossing += body.is_crossed_by(line) or len(line.phrases) > 1
            if crossing > 2 or abs(index - last) > 12:
                break
    return last


def _are_tall_rows(line: Line, other: Line, body: Body, ruling: Ruling) -> bool:
    """One rule or edge of shading parts two rows. Between two tables there would be two."""
    top, bottom = sorted((line.middle, other.middle))
    edges = [rule for shades in (False, True) for rule in ruling.between(top, bottom, shades)]
    across = [rule.at for rule in edges if rule.passes(body.left, 3) and rule.passes(body.right, 3)]
    return bool(across) and max(across) - min(across) < 2 and bottom - top < 7 * line.size


def _begins_another(lines: list[Line], index: int, way: int, body: Body, follows_text: bool) -> bool:
    """Whether a line is a header. A record too may have words, such as `closed`, for its values."""
    line = lines[index]
    if len(line.phrases) < 2 or not body.is_headed_by(line):
        return False
    above = lines[index - 1] if index else None
    step = line.baseline - above.baseline if above else float("inf")
    if way < 0:
        return not (above and step < 1.3 * body.pitch and has_values(above) and body.is_like_seed(above))
    is_varied = len({phrase.text for phrase in line.phrases[1:]}) > 1
    return step > 1.5 * body.pitch or follows_text and (is_varied or step > 1.3 * body.pitch or line.is_bold)


def _end(lines: list[Line], last: int, body: Body, ruling: Ruling) -> int:
    """Text just under the last row may be the rest of one of its cells."""
    stop = last + 1
    for above, line in zip(lines[last:], lines[stop:], strict=False):
        is_close = line.baseline - above.baseline < min(1.15 * max(body.steps, default=body.pitch), 2.4 * line.size)
        is_narrow = all(len(body.touched(phrase)) == 1 for phrase in line.phrases)
        is_alike = abs(line.size - above.size) < 0.1 and not line.words[0].is_raised
        is_text = (
            not line.is_caption_or_note and not line.has_page_number and not LIST_MARK.fullmatch(line.words[0].text)
        )
        if not (is_close and is_narrow and is_alike and is_text):
            break
        if ruling.crosses(above.middle, line.middle, body.left, body.right):
            break
        stop += 1
    return stop
