"""A table's title, among the lines above it."""

from processor.readers.pdf.area import Area
from processor.readers.pdf.lines import Line, Phrase
from processor.readers.pdf.wording import BARE_NUMBER, CAPTION, NOTE, PAGE_NUMBER, YEAR, starts_midway

_MOST_LINES = 5


def caption_of(area: Area, outside: list[Line], ceiling: float) -> list[Line]:
    """`ceiling` is the foot of the table above it, if there is one."""
    above: list[Line] = []
    below = area.lines[0]
    for whole in reversed(outside):
        over = [phrase for phrase in whole.phrases if _is_over(phrase, area)]
        own = [index for index, phrase in enumerate(over) if CAPTION.match(phrase.text)]
        over = over[own[-1] :] if len(own) > 1 else over  # the other is that of a table to its left
        if not (over and ceiling < whole.middle < area.lines[0].middle):
            continue
        line = Line(whole.number, [word for phrase in over for word in phrase.words])
        reach = (2.4 if above else 5) * max(line.size, below.size)
        if below.baseline - line.baseline > reach or len(above) == _MOST_LINES or NOTE.match(line.text):
            break
        above.insert(0, line)
        if CAPTION.match(line.text) and not _is_prose(line):
            return above
        below = line
    # A title ends where prose does, or where lighter type stands above bold type.
    ends = [index for index, line in enumerate(above) if _is_prose(line) or _is_lighter(line, above[index + 1 :])]
    return [line for line in above[max(ends, default=-1) + 1 :] if not _is_page_number(line)]


def _is_page_number(line: Line) -> bool:
    return bool(PAGE_NUMBER.fullmatch(line.text) or BARE_NUMBER.fullmatch(line.text) and not YEAR.fullmatch(line.text))


def _is_over(phrase: Phrase, area: Area) -> bool:
    """A title at the margin may stand to the left of a centred table. A line of prose beside it is longer."""
    return phrase.overlap(area.left, area.right) > 0 or phrase.right < area.left and len(phrase.words) < 7


def _is_lighter(line: Line, below: list[Line]) -> bool:
    return not line.is_bold and any(other.is_bold and other.size >= line.size for other in below)


def _is_prose(line: Line) -> bool:
    if line.is_bold:
        return False
    is_sentence = line.text.endswith((".", ":")) and (len(line.words) > 8 or starts_midway(line.text))
    return is_sentence or line.words[0].is_raised or line.text[0] in "*†‡"
