"""Take apart what stands side by side on a page, so that a table's lines hold nothing else."""

from collections import defaultdict
from collections.abc import Mapping

from processor.readers.pdf.area import Ruling
from processor.readers.pdf.lines import Line, Phrase, lines_of
from processor.readers.pdf.page import Box, Word
from processor.readers.pdf.wording import starts_midway

_PROSE_WORDS = 5  # in a line
_PROSE_LINES = 3
_MARGIN = 40  # a header may stand above the first rule, and a total below the last


def zones_of(words: list[Word], ruling: Ruling, numbers: Mapping[int, int]) -> list[list[Line]]:
    """The lines of each part of the page in which to look for tables."""
    zones = []
    stacks = _rule_stacks(ruling)
    for box in stacks:
        level = [word for word in words if box.top < word.middle < box.bottom]
        inside = lines_of([word for word in level if box.holds(word.centre, word.middle)], numbers)
        beside = lines_of([word for word in level if not box.holds(word.centre, word.middle)], numbers)
        if len(beside) >= _PROSE_LINES and _stands_alone(box, inside, beside, stacks):
            zone = box._replace(top=box.top - _MARGIN, bottom=box.bottom + _MARGIN)
            zones.append(lines_of([word for word in words if zone.holds(word.centre, word.middle)], numbers))
            words = [word for word in words if not zone.holds(word.centre, word.middle)]
    lines = lines_of(words, numbers)
    if prose := _prose_beside(lines, ruling):
        lines = lines_of([word for word in words if word.order not in prose], numbers)
    return [*zones, lines]


def _rule_stacks(ruling: Ruling) -> list[Box]:
    """Rules or bands of one length above each other, with no longer rule among them."""
    by_ends = defaultdict(list)
    for rule in sorted(ruling.horizontals + ruling.shade_edges):
        by_ends[round(rule.start / 3), round(rule.end / 3)].append(rule)
    boxes = [Box(rules[0].start - 2, rules[0].at, rules[0].end + 2, rules[-1].at) for rules in by_ends.values()]
    return [
        box
        for box in boxes
        if box.bottom > box.top
        and not any(
            rule.passes((box.left + box.right) / 2) and rule.end - rule.start > box.right - box.left + 10
            for rule in ruling.between(box.top - 1, box.bottom + 1)
        )
    ]


def _stands_alone(box: Box, inside: list[Line], beside: list[Line], stacks: list[Box]) -> bool:
    """Whether it holds a whole table, and not some columns of a wider one."""
    rows = [line for line in inside if len(line.phrases) > 1]
    labelled = sum(any(map(str.isalpha, line.phrases[0].text)) for line in rows)
    if len(rows) < 3 or labelled < 0.7 * len(rows):
        return False
    level = sum(any(abs(line.baseline - row.baseline) < 0.1 * row.size for line in beside) for row in rows)
    has_twin = any(
        other.top < box.bottom and other.bottom > box.top and (other.left > box.right or other.right < box.left)
        for other in stacks
        if other.right - other.left > 0.6 * (box.right - box.left)
        and sum(_has_label(line, other) for line in beside) >= 3
    )
    return has_twin or level < 0.7 * min(len(rows), len(beside))


def _has_label(line: Line, box: Box) -> bool:
    phrases = [phrase for phrase in line.phrases if box.holds(phrase.centre, line.middle)]
    return len(phrases) > 1 and phrases[0].text[0].isalpha() and phrases[-1].is_value


def _prose_beside(lines: list[Line], ruling: Ruling) -> set[int]:
    """The words of paragraphs that share their lines with something else."""
    prose: set[int] = set()
    for block in _blocks(lines):
        phrases = [phrase for _, phrase in block]
        full = [phrase for phrase in phrases if len(phrase.words) >= _PROSE_WORDS]
        runs_on = sum(starts_midway(phrase.text) for phrase in phrases[1:])
        if len(full) < max(_PROSE_LINES, 0.6 * len(phrases)) or runs_on * 2 < len(phrases):
            continue
        left, right = min(phrase.left for phrase in phrases), max(phrase.right for phrase in phrases)
        top, bottom = block[0][0].middle, block[-1][0].middle
        beside = [
            others
            for line in lines
            if top - line.size <= line.middle <= bottom + line.size
            and (others := [phrase for phrase in line.phrases if phrase.overlap(left, right) < 0])
        ]
        if len(beside) >= _PROSE_LINES and not _is_cell(Box(left, top, right, bottom), beside, len(block), ruling):
            prose.update(word.order for phrase in phrases for word in phrase.words)
    return prose


def _blocks(lines: list[Line]) -> list[list[tuple[Line, Phrase]]]:
    """Phrases that start under each other, closely spaced, below a long one."""
    blocks: list[list[tuple[Line, Phrase]]] = []
    open_blocks: list[list[tuple[Line, Phrase]]] = []
    for line in lines:
        open_blocks = [block for block in open_blocks if line.baseline - block[-1][0].baseline < 2 * line.size]
        for phrase in line.phrases:
            above = (block for block in open_blocks if abs(block[-1][1].left - phrase.left) < 2 * line.size)
            if block := next((block for block in above if block[-1][0] is not line), None):
                block.append((line, phrase))
            elif len(phrase.words) >= _PROSE_WORDS:
                blocks.append([(line, phrase)])
                open_blocks.append(blocks[-1])
    return blocks


def _is_cell(box: Box, beside: list[list[Phrase]], height: int, ruling: Ruling) -> bool:
    """Long text in a table is ruled with its neighbours, or they are few, or they are short words alone."""
    left = min(box.left, *(phrases[0].left for phrases in beside))
    right = max(box.right, *(phrases[-1].right for phrases in beside))
    is_ruled = ruling.crosses(box.top - 60, box.top, left, right) and ruling.crosses(
        box.top, box.bottom + 400, left, right
    )
    is_prose_too = sum(len(phrases[0].words) >= _PROSE_WORDS for phrases in beside) * 2 > len(beside)
    has_labels = sum(len(phrases) > 1 and not phrases[0].is_value for phrases in beside) >= _PROSE_LINES
    has_values = any(phrase.is_value for phrases in beside for phrase in phrases)
    return is_ruled or not (is_prose_too or has_values and (has_labels or len(beside) >= 0.8 * height))
