"""Which columns each text of a header stands over."""

from processor.core.structs import Struct
from processor.readers.pdf.area import Area
from processor.readers.pdf.cells import Strip, touched_by
from processor.readers.pdf.columns import Column, nearest
from processor.readers.pdf.lines import Line, Phrase
from processor.readers.pdf.page import Word
from processor.readers.pdf.wording import breaks_off, starts_midway


class Name(Struct):
    """A cell of the header."""

    first: int
    last: int
    lines: list[list[Word]]
    top: Line
    level: int = 0  # how many names are below it
    goes_on: bool = False  # the name below it is its next line

    def covers(self, other: "Name") -> bool:
        return self.first <= other.last and other.first <= self.last


def names_of(area: Area, header: list[Strip], columns: list[Column]) -> list[Name]:
    """From the lowest line upward, since the names of groups are centred over those below them."""
    names: list[Name] = []
    for strip in reversed(header):
        for name in _names_in_line(area, strip, columns, names, header):
            below = next((other for other in reversed(names) if other.covers(name)), None)
            is_same_cell = below is not None and _is_same_cell(area, name, below, columns)
            if below and is_same_cell and area.is_framed:
                below.lines.insert(0, name.lines[0])
                below.top = name.top
            else:
                name.level = max((other.level + 1 for other in names if other.covers(name)), default=0)
                name.goes_on = is_same_cell
                names.append(name)
    return names


def _is_same_cell(area: Area, name: Name, below: Name, columns: list[Column]) -> bool:
    centre = columns[name.first].centre
    is_ruled = any(rule.passes(centre) for rule in area.ruling.between(name.top.middle, below.top.middle))
    return (name.first, name.last) == (below.first, below.last) and not is_ruled


def _names_in_line(
    area: Area, strip: Strip, columns: list[Column], below: list[Name], header: list[Strip]
) -> list[Name]:
    spans = [_touched(phrase, columns) for phrase in strip.phrases]
    for index, phrase in enumerate(strip.phrases):
        room = range(
            spans[index - 1][-1] + 1 if index else 0,
            spans[index + 1][0] if index + 1 < len(spans) else len(columns),
        )
        walled = _between_walls(area, strip, phrase, columns, header)
        spans[index] = walled or _spread(area, strip.line, phrase, room=room, columns=columns, below=below)
    if len({phrase.text for phrase in strip.phrases}) == len(spans):
        spans = _by_repeats(spans, below) or _in_equal_sets(spans, strip, columns, below) or spans
    return _apart(spans, strip)


def _apart(spans: list[range], strip: Strip) -> list[Name]:
    """A column has one name in a line. Texts that both lie in it are that name's words."""
    names: list[Name] = []
    for span, phrase in zip(spans, strip.phrases, strict=True):
        taken = names[-1].last if names else -1
        if span[-1] <= taken:
            names[-1].lines[0] += phrase.words
        else:
            names.append(Name(max(span[0], taken + 1), span[-1], [list(phrase.words)], strip.line))
    return names


def _touched(phrase: Phrase, columns: list[Column]) -> range:
    touched = touched_by(phrase, columns) or [nearest(phrase, columns)]
    return range(touched[0], touched[-1] + 1)


def _between_walls(
    area: Area, strip: Strip, phrase: Phrase, columns: list[Column], header: list[Strip]
) -> range | None:
    """The columns of its ruled cell, if it has that to itself. A rule that runs through its words was painted over."""
    walls = [at for at in area.walls(strip.line) if not phrase.left + 1.5 < at < phrase.right - 1.5]
    if not any(area.left < at < area.right for at in walls):
        return None
    left = max((at for at in walls if at < phrase.centre), default=float("-inf"))
    right = min((at for at in walls if at > phrase.centre), default=float("inf"))
    places = [place for place, column in enumerate(columns) if left < column.centre < right]
    if len(places) > 1 and any(other is not phrase and left < other.centre < right for other in strip.phrases):
        return None
    if len(places) > 1 and len(touched_by(phrase, columns)) < 2:
        # Where rules divide only groups of columns, a text over one of them may be that column's alone.
        is_group = any(columns[place].right not in {rule.at for rule in area.ruling.verticals} for place in places[:-1])
        middle = (max(left, area.left) + min(right, area.right)) / 2
        if is_group and abs(phrase.centre - middle) > strip.line.size:
            return None
    return range(places[0], places[-1] + 1) if places else None


def _spread(area: Area, line: Line, phrase: Phrase, *, room: range, columns: list[Column], below: list[Name]) -> range:
    touched = _touched(phrase, columns)
    under = [name for name in below if name.first <= touched[-1] and touched[0] <= name.last]
    if not under:
        is_wide = len(touched) > 1 and all(phrase.overlap(*columns[p]) > 0.3 * _width(columns[p]) for p in touched)
        return touched if is_wide else range(place := nearest(phrase, columns), place + 1)
    top = min(under, key=lambda name: name.top.middle)
    for rule in area.ruling.between(line.middle, top.top.middle):
        ruled = [place for place, column in enumerate(columns) if rule.passes(column.centre, 2)]
        is_alone = ruled and ruled[0] >= room.start and ruled[-1] < room.stop
        if rule.passes(phrase.centre) and is_alone and len(ruled) < len(columns):
            return range(ruled[0], ruled[-1] + 1)
        if rule.passes(phrase.centre) and room == range(len(columns)) and touched[0] > 0:
            return range(1, len(columns))
    uppermost = [name for name in under if not any(other.covers(name) and other.level > name.level for other in below)]
    if room == range(len(columns)) and (groups := _over_all_groups(phrase, columns, below)):
        return groups
    for name in uppermost:
        others = [other for other in uppermost if other is not name]
        reach = max((phrase.overlap(other.lines[0][0].left, other.lines[0][-1].right) for other in others), default=0)
        if _is_aligned(phrase, name.lines[0]) and reach < 0.5 * line.size:
            return range(name.first, name.last + 1)
    return _centred(phrase, touched, room, columns, below)


def _over_all_groups(phrase: Phrase, columns: list[Column], below: list[Name]) -> range | None:
    """A text alone above several groups, and near their middle, names them all, unless it begins one's name."""
    groups = [name for name in below if name.last > name.first and name.top is below[-1].top]
    if len(groups) < 2 or breaks_off(phrase.text) or any(starts_midway(name.lines[0][0].text) for name in groups):
        return None
    left, right = columns[groups[0].first].left, columns[groups[-1].last].right
    is_central = abs(phrase.centre - (left + right) / 2) < 0.15 * (right - left)
    return range(groups[0].first, groups[-1].last + 1) if is_central else None


def _width(column: Column) -> float:
    return column.right - column.left


def _is_aligned(phrase: Phrase, words: list[Word]) -> bool:
    left, right = words[0].left, words[-1].right
    offsets = (phrase.left - left, phrase.right - right, phrase.centre - (left + right) / 2)
    return min(map(abs, offsets)) < 0.35 * words[0].size


def _centred(phrase: Phrase, touched: range, room: range, columns: list[Column], below: list[Name]) -> range:
    """The columns whose middle is nearest to the text's; of those that are about as near, the fewest."""
    extents = list(columns)
    for name in below:
        if name.first == name.last:
            words, extent = name.lines[0], extents[name.first]
            extents[name.first] = Column(min(extent.left, words[0].left), max(extent.right, words[-1].right))
    firsts = range(max(min(room.start, touched[0]), min(1, touched[0])), touched[0] + 1)
    lasts = range(touched[-1], max(room.stop, touched[-1] + 1))
    size = phrase.words[0].size

    def misfit(span: range) -> float:
        offset = abs((extents[span[0]].left + extents[span[-1]].right) / 2 - phrase.centre)
        # A text that is clearly out of line with the name below it is no part of that name.
        return offset * (3 if len(span) == 1 else 1) + 0.5 * size * len(span)

    return min((range(first, last + 1) for first in firsts for last in lasts), key=misfit)


def _in_equal_sets(spans: list[range], strip: Strip, columns: list[Column], below: list[Name]) -> list[range] | None:
    """Short names of groups, each in the middle of its share of the columns up to the last."""
    skipped = int(spans[0][0] == 0)
    groups, phrases = spans[skipped:], strip.phrases[skipped:]
    if len(groups) < 2 or not below or max(map(len, groups)) < 2:
        return None
    for size in range(max(map(len, groups)), (len(columns) - 1) // len(groups) + 1):
        sets = [range(start, start + size) for start in range(len(columns) - size * len(groups), len(columns), size)]
        if all(
            {*span} <= {*places}
            and abs(phrase.centre - (columns[places[0]].left + columns[places[-1]].right) / 2) < 1.5 * strip.line.size
            for phrase, span, places in zip(phrases, groups, sets, strict=True)
        ):
            return spans[:skipped] + sets
    return None


def _by_repeats(spans: list[range], below: list[Name]) -> list[range] | None:
    """Where the names below repeat in sets, and each set has one text above it, that text names the whole set."""
    singles = [name for name in below if name.level == 0 or name.first == name.last]
    lowest = {name.first: " ".join(word.text for word in name.lines[-1]) for name in singles}
    for skipped in range(min(3, len(spans) - 1)):
        groups = spans[skipped:]
        for start in range(max(0, groups[0][0] - 8), groups[0][0] + 1):
            size = next((n for n in range(2, 13) if lowest.get(start + n) == lowest.get(start, 0)), 0)
            sets = [range(start + n * size, start + (n + 1) * size) for n in range(len(groups))]
            texts = {tuple(lowest.get(place) for place in places) for places in sets}
            if not size or len(texts) > 1 or skipped and spans[skipped - 1][-1] >= start:
                continue
            # Where there are no more sets than texts, a text that leans over the next set still names its own.
            are_all = list(lowest.values()).count(lowest[start]) == len(sets)
            inside = [[place in places for place in span] for span, places in zip(groups, sets, strict=True)]
            if all(map(any if are_all else all, inside)):
                return spans[:skipped] + sets
    return None
