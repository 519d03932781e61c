"""Tables without rules that stand side by side, with their rows level."""

from itertools import pairwise

from processor.readers.pdf.area import Area
from processor.readers.pdf.lines import Line, Phrase
from processor.readers.pdf.tracks import has_values
from processor.readers.pdf.wording import CAPTION, YEAR, is_wording

_LEAST_LINES = 3
_WIDER = 1.4  # than any other gap between columns


def sides_of(area: Area, above: list[Line]) -> list[list[Line]]:
    """The lines of the two tables that it holds, or nothing if it is one. `above` are the lines just before it."""
    gaps = _gaps(area.lines)
    captions = [phrase for line in above for phrase in line.phrases if CAPTION.match(phrase.text)]
    for start, end in gaps[1:-1]:
        is_widest = all(end - start > _WIDER * (other[1] - other[0]) for other in gaps if other != (start, end))
        has_captions = {caption.left > start for caption in captions if caption.left < end + 1} == {False, True}
        is_rule_broken = _is_rule_broken(area, start, end)
        if not (is_widest or has_captions or is_rule_broken):
            continue
        left, right = _between(area.lines, area.left, start), _between(area.lines, end, area.right)
        if _is_whole_table(left) and _is_whole_table(right):
            if has_captions or _are_unrelated(area, left, right, is_widest and is_rule_broken):
                return [left, right]
    return []


def _gaps(lines: list[Line]) -> list[tuple[float, float]]:
    """Where no line has text."""
    spans = sorted((phrase.left, phrase.right) for line in lines for phrase in line.phrases)
    gaps, reached = [], spans[0][1]
    for left, right in spans:
        if left > reached:
            gaps.append((reached, left))
        reached = max(reached, right)
    return gaps


def _between(lines: list[Line], left: float, right: float) -> list[Line]:
    parts = (Line(line.number, [word for word in line.words if left <= word.centre <= right]) for line in lines)
    return [part for part in parts if part.words]


def _is_rule_broken(area: Area, start: float, end: float) -> bool:
    """Each side has a rule of its own from edge to edge, and none runs across both."""
    top, bottom = area.lines[0].middle, area.lines[-1].middle
    sides = (area.left, start), (end, area.right)
    is_bridged = any(rule.passes((start + end) / 2) for rule in area.ruling.between(top, bottom))
    return not is_bridged and all(area.ruling.crosses(top, bottom, *side) for side in sides)


def _is_whole_table(lines: list[Line]) -> bool:
    """A header, over rows that each have a label and values."""
    if len(lines) < _LEAST_LINES or len(lines[0].phrases) < 2 or not is_wording(lines[0].phrases[0].text):
        return False
    return all(_is_label(line.phrases[0]) and has_values(line) for line in lines[1:])


def _is_label(phrase: Phrase) -> bool:
    return is_wording(phrase.text) or bool(YEAR.fullmatch(phrase.text))


def _are_unrelated(area: Area, left: list[Line], right: list[Line], are_ruled_apart: bool) -> bool:
    """Under the same names, the right side goes on with the left. A total may lack the last columns."""
    if left[0].text == right[0].text:
        return False
    places = {line.number: index for index, line in enumerate(area.lines)}
    are_unbroken = all(
        places[lower.number] - places[upper.number] == 1 for side in (left, right) for upper, lower in pairwise(side)
    )
    repeats_first_name = left[0].phrases[0].text == right[0].phrases[0].text
    return are_ruled_apart or are_unbroken and (repeats_first_name or len(left) - len(right) not in (0, 1))
