"""Where a table without rules begins: the lines above its rows that are its header, and no title."""

from processor.readers.pdf.area import Ruling
from processor.readers.pdf.lines import Line
from processor.readers.pdf.tracks import Body, has_series, may_be_row
from processor.readers.pdf.wording import YEAR

_MOST_HEADER_LINES = 10


def header_top(lines: list[Line], first: int, body: Body, ruling: Ruling) -> int:
    top = first
    has_names = not any(track.values > track.words for track in body.tracks[1:])  # words alone have grown over theirs
    for index in range(first - 1, max(-1, first - 1 - _MOST_HEADER_LINES), -1):
        line, below = lines[index], lines[index + 1]
        step = below.baseline - line.baseline
        if line.is_caption_or_note or step > max(3.6 * line.size, 2.2 * body.pitch):
            break
        if has_names:
            if not _is_upper_line(lines, index, body, ruling):
                break
            top = index
        elif _has_names(line, body) or index == first - 1 and _spans_figures(lines, index, body, ruling):
            top, has_names = index, True
        elif len(line.phrases) > 2 or first - index > 4:
            break
    return top if top < first else _labels_above(lines, first, body, ruling)


def _spans_figures(lines: list[Line], index: int, body: Body, ruling: Ruling) -> bool:
    """Whether it is the name of a group of columns whose own names are figures, and so were taken for a row."""
    line, below = lines[index : index + 2]
    is_underlined = any(rule.start > body.tracks[0].right for rule in ruling.between(line.middle, below.middle))
    return is_underlined and line.phrases[0].left > body.tracks[0].right and _is_under_rule(lines, index, body, ruling)


def _has_names(line: Line, body: Body) -> bool:
    if not body.is_headed_by(line) or body.is_crossed_by(line):
        return False
    if len(line.phrases) > 1:
        return may_be_row(line) or has_series(line)
    return len(body.touched(line.phrases[0])) <= 1 and line.size < 1.15 * body.seed.size


def _labels_above(lines: list[Line], first: int, body: Body, ruling: Ruling) -> int:
    """With no header, lines of the first column that come just before are a section, or a cell that wraps."""
    while first and any(track.values for track in body.tracks):
        line, below = lines[first - 1], lines[first]
        is_label = (
            len(line.phrases) == 1 and body.touched(line.phrases[0]) == body.tracks[:1] and not line.is_caption_or_note
        )
        is_close = below.baseline - line.baseline < 1.1 * body.pitch and abs(line.size - below.size) < 0.1
        if not (is_label and is_close) or ruling.crosses(line.middle, below.middle, body.left, body.right):
            break
        first -= 1
    return first


def _is_upper_line(lines: list[Line], index: int, body: Body, ruling: Ruling) -> bool:
    """Whether a line above the columns' names is more of the header, and no title."""
    line, below = lines[index], lines[index + 1]
    step = below.baseline - line.baseline
    if body.is_crossed_by(line) or line.size > 1.2 * max(below.size, body.seed.size):
        return False
    if len(line.phrases) < 4 and line.has_page_number and not YEAR.fullmatch(line.text):
        return False
    if _is_first_name_between_lines(lines, index, body):
        return True
    is_under_rule = _is_under_rule(lines, index, body, ruling)
    in_first_column = line.phrases[0].left < body.tracks[0].right
    if step > 2.8 * line.size and in_first_column and len(line.phrases) < 3:
        return False
    is_centred = len(line.phrases) == 1 and abs(line.phrases[0].centre - (body.left + body.right) / 2) < line.size
    if ruling.crosses(line.middle, below.middle, body.left, body.right):
        is_groups = len(line.phrases) > 1 or not in_first_column and len(line.words) < 7
        is_next_row = step < 1.25 * body.pitch and abs(line.size - below.size) < 0.1
        has_names = len(line.phrases) == len(body.tracks) or not in_first_column
        return is_groups and (is_under_rule or is_next_row and has_names and not is_centred)
    if is_under_rule:
        return True
    is_underlined = any(rule.passes(line.phrases[-1].centre) for rule in ruling.between(line.middle, below.middle))
    is_far = step > max(1.7 * line.size, 1.25 * body.pitch)
    if len(line.phrases) > 1:
        is_label_and_value = any(phrase.text.endswith(":") or ": " in phrase.text for phrase in line.phrases)
        return (not is_far or is_underlined or not in_first_column) and not is_label_and_value
    if is_far or line.is_bold > below.is_bold or line.size > 1.1 * below.size:
        return is_underlined and not in_first_column
    if in_first_column:
        return step < 1.3 * line.size and line.is_bold == below.is_bold and _wraps_first_name(line, below, body)
    is_one_name = len(body.touched(line.phrases[0])) <= 1 and step < 1.7 * line.size
    return is_underlined or is_one_name or not is_centred and len(line.words) < 7


def _is_first_name_between_lines(lines: list[Line], index: int, body: Body) -> bool:
    """The first column's name, where it is set halfway up a header of several lines."""
    if not index or len(lines[index].phrases) > 1 or lines[index].phrases[0].left > body.tracks[0].right:
        return False
    line, neighbours = lines[index], (lines[index - 1], lines[index + 1])
    return all(
        other.phrases[0].left > body.tracks[0].right and abs(other.baseline - line.baseline) < 1.4 * line.size
        for other in neighbours
    )


def _wraps_first_name(line: Line, below: Line, body: Body) -> bool:
    name = below.phrases[0]
    return name.left < body.tracks[0].right and line.phrases[0].right < body.tracks[0].right + line.size


def _is_under_rule(lines: list[Line], index: int, body: Body, ruling: Ruling) -> bool:
    """Whether a rule as wide as the table closes the header above, with no title in between."""
    for upper in range(index, max(-1, index - 4), -1):
        line = lines[upper]
        if line.is_caption_or_note or body.is_crossed_by(line):
            return False
        # A name over the figures may stand low in a tall cell. From the first column on, it may be a title.
        reach = line.size * (2 if line.phrases[0].left < body.tracks[0].right else 3.6)
        top = max(lines[upper - 1].middle if upper else float("-inf"), line.middle - reach)
        if any(ruling.crosses(top, line.middle, body.left, body.right, shades) for shades in (False, True)):
            return True
        if upper and line.baseline - lines[upper - 1].baseline > 1.1 * reach:
            return False
    return False
