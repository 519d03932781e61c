"""Find the tables whose columns are divided only by white space.

A table grows from a seed, a line of several phrases, over the lines that keep to its columns, and then over its header.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

from processor.readers.pdf.area import Area, Ruling
from processor.readers.pdf.lines import Line, Phrase
from processor.readers.pdf.wording import CAPTION, LIST_MARK, NOTE, PAGE_NUMBER, YEAR, is_series, is_wording

_MOST_HEADER_LINES = 10


@dataclass
class _Track:
    """Where a column's texts have lain so far."""

    left: float
    right: float
    values: int = 0
    words: int = 0


class _Body:
    """The lines that a table has taken so far."""

    def __init__(self, seed: Line) -> None:
        self.tracks: list[_Track] = []
        self.seed = seed
        self.steps: list[float] = []
        self.add(seed)

    @property
    def left(self) -> float:
        return self.tracks[0].left

    @property
    def right(self) -> float:
        return self.tracks[-1].right

    @property
    def pitch(self) -> float:
        """From row to row, which is more than from line to line in a wrapped cell."""
        recent = sorted(self.steps[-12:])
        return recent[len(recent) * 3 // 4] if recent else 1.8 * self.seed.size

    def touched(self, phrase: Phrase) -> list[_Track]:
        return [track for track in self.tracks if phrase.left < track.right and phrase.right > track.left]

    def add(self, line: Line) -> None:
        for phrase in line.phrases:
            touched = self.touched(phrase)
            if not touched:
                touched = [_Track(phrase.left, phrase.right)]
                self.tracks = sorted(self.tracks + touched, key=lambda track: track.left)
            if len(touched) == 1:
                track = touched[0]
                track.left, track.right = min(track.left, phrase.left), max(track.right, phrase.right)
                track.values += phrase.is_value
                track.words += is_wording(phrase.text)

    def fits(self, line: Line) -> bool:
        touched = [self.touched(phrase) for phrase in line.phrases]
        hits = len({id(tracks[0]) for tracks in touched if len(tracks) == 1})
        bridges = sum(
            len(tracks) > 1 and not phrase.is_value for phrase, tracks in zip(line.phrases, touched, strict=True)
        )
        values = sum(phrase.is_value and bool(tracks) for phrase, tracks in zip(line.phrases, touched, strict=True))
        if bridges:
            return bridges == 1 and (hits >= 3 or values >= 2 or values == 1 and len(self.tracks) > 2)
        return hits * 2 >= len(touched) and (hits >= 2 or values >= 1)

    def has_place_for_value(self, line: Line) -> bool:
        """For a value alone on its line, beside a label that wraps."""
        touched = self.touched(line.phrases[0])
        is_value = len(line.phrases) == 1 and line.phrases[0].is_value and not _has_series(line)
        is_placed = len(touched) == 1 and touched[0] is not self.tracks[0] and touched[0].values > 0
        return is_value and is_placed and abs(line.size - self.seed.size) < 0.1 and not YEAR.fullmatch(line.text)

    def is_headed_by(self, line: Line) -> bool:
        """Words, or a series of years, over its columns of values."""
        valued = [track for track in self.tracks[1:] if track.values > track.words]
        worded = [track for track in self.tracks if track not in valued]
        over = [
            phrase
            for phrase in line.phrases
            if any(phrase.overlap(track.left, track.right) > 0 for track in valued)
            or valued
            and phrase.left > self.tracks[0].right
            and not any(phrase.overlap(track.left, track.right) > 0 for track in worded)
        ]
        words = sum(is_wording(phrase.text) for phrase in over)
        return words * 2 > len(over) or _has_series(line) and not _has_series(self.seed)

    def is_crossed_by(self, line: Line) -> bool:
        """As a title or prose does, from its first column on."""
        first = line.phrases[0]
        fullest = max(track.values + track.words for track in self.tracks)
        # The label of a total may stand between two columns, and makes none.
        second = next((track for track in self.tracks[1:] if (track.values + track.words) * 5 > fullest), None)
        return second is not None and first.left < self.tracks[0].right and first.right > second.left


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
            areas.append(Area(page, run[first:stop], ruling))
            runs += [run[:first], run[stop:]]
    return areas


def _has_series(line: Line) -> bool:
    texts = [phrase.text for phrase in line.phrases]
    return is_series([text for text in texts[1:] if not is_wording(text)]) or is_series(texts)


def _has_values(line: Line) -> bool:
    return any(phrase.is_value for phrase in line.phrases[1:]) and not _has_series(line)


def _seed(lines: list[Line]) -> Line | None:
    """A line of the commonest shape, with values if any has them."""
    rows = list(filter(_may_be_row, lines))
    by_shape: dict[tuple[int, int], list[Line]] = defaultdict(list)
    for line in list(filter(_has_values, rows)) or rows:
        by_shape[len(line.phrases), sum(phrase.is_value for phrase in line.phrases)].append(line)
    alike = max(by_shape.values(), key=lambda group: len(group) * len(group[0].phrases) ** 2, default=None)
    return alike[len(alike) // 2] if alike else None


def _ends_table(line: Line) -> bool:
    return bool(CAPTION.match(line.text) or NOTE.match(line.text))


def _may_be_row(line: Line) -> bool:
    phrases = line.phrases
    if (
        len(phrases) < 2
        or _ends_table(line)
        or len(phrases) < 5
        and PAGE_NUMBER.search(" ".join(p.text for p in phrases) + " x")
    ):
        return False
    is_mark = LIST_MARK.fullmatch(phrases[0].text) or all(word.is_raised for word in phrases[0].words)
    return not (is_mark and len(phrases) == 2 and not phrases[1].is_value)


def _grown(lines: list[Line], seed: int, ruling: Ruling) -> tuple[int, int]:
    body = _Body(lines[seed])
    last = _last_row(lines, seed, 1, body)
    first = _last_row(lines, seed, -1, body)
    return _header_top(lines, first, body, ruling), _end(lines, last, body, ruling)


def _last_row(lines: list[Line], start: int, way: int, body: _Body) -> int:
    """Lines of one phrase are passed over: they are sections or wrapped text if a row follows."""
    last, crossing = start, 0
    for index in range(start + way, len(lines) if way > 0 else -1, way):
        line = lines[index]
        step = abs(line.baseline - lines[index - way].baseline)
        if _ends_table(line) or step > max(3.6 * line.size, 2.2 * body.pitch) or line.size > 1.45 * body.seed.size:
            break
        is_apart = index - last != way or step > 1.5 * body.pitch
        if (
            len(line.phrases) > 1
            and body.is_headed_by(line)
            and (way < 0 or is_apart and _is_header(lines, index, body))
        ):
            break
        if _may_be_row(line) and body.fits(line) or step < 1.3 * body.pitch and body.has_place_for_value(line):
            if step > 2 * body.pitch and len(line.phrases) * 2 < len(body.tracks) and not _has_values(line):
                break
            body.add(line)
            body.steps.append(step)
            last, crossing = index, 0
        else:
            crossing += body.is_crossed_by(line) or len(line.phrases) > 1
            if crossing > 2 or abs(index - last) > 12:
                break
    return last


def _is_header(lines: list[Line], index: int, body: _Body) -> bool:
    """A record may have one word, such as `closed`, for all its values."""
    texts = [phrase.text for phrase in lines[index].phrases[1:]]
    is_apart = lines[index].baseline - lines[index - 1].baseline > 1.3 * body.pitch
    return len(set(texts)) > 1 or is_apart or lines[index].is_bold


def _end(lines: list[Line], last: int, body: _Body, ruling: Ruling) -> int:
    """Text just under the last row may be the rest of one of its cells."""
    stop = last + 1
    for above, line in zip(lines[last:], lines[stop:], strict=False):
        is_close = line.baseline - above.baseline < min(1.15 * max(body.steps, default=body.pitch), 2.4 * line.size)
        is_narrow = all(len(body.touched(phrase)) == 1 for phrase in line.phrases)
        is_alike = abs(line.size - above.size) < 0.1 and not line.words[0].is_raised
        is_text = (
            not _ends_table(line) and not PAGE_NUMBER.search(line.text) and not LIST_MARK.fullmatch(line.words[0].text)
        )
        if not (is_close and is_narrow and is_alike and is_text):
            break
        if ruling.crosses(above.middle, line.middle, body.left, body.right):
            break
        stop += 1
    return stop


def _header_top(lines: list[Line], first: int, body: _Body, ruling: Ruling) -> int:
    top = first
    has_names = not any(track.values > track.words for track in body.tracks[1:])  # words alone have grown over theirs
    for index in range(first - 1, max(-1, first - 1 - _MOST_HEADER_LINES), -1):
        line, below = lines[index], lines[index + 1]
        step = below.baseline - line.baseline
        if _ends_table(line) or step > max(3.6 * line.size, 2.2 * body.pitch):
            break
        if has_names:
            if not _is_upper_line(lines, index, body, ruling):
                break
            top = index
        elif body.is_headed_by(line) and not body.is_crossed_by(line) and _has_names(line, body) or index == first - 1 and _spans_figures(lines, index, body, ruling):
            top, has_names = index, True
        elif len(line.phrases) > 2 or first - index > 4:
            break
    return top if top < first else _labels_above(lines, first, body, ruling)


def _spans_figures(lines: list[Line], index: int, body: _Body, ruling: Ruling) -> bool:
    """Whether it is the name of a group of columns whose own names are figures, and so were taken for a row."""
    line, below = lines[index : index + 2]
    is_underlined = any(rule.start > body.tracks[0].right for rule in ruling.between(line.middle, below.middle))
    return is_underlined and line.phrases[0].left > body.tracks[0].right and _is_under_rule(lines, index, body, ruling)


def _has_names(line: Line, body: _Body) -> bool:
    if len(line.phrases) > 1:
        return _may_be_row(line) or _has_series(line)
    return len(body.touched(line.phrases[0])) <= 1 and line.size < 1.15 * body.seed.size


def _labels_above(lines: list[Line], first: int, body: _Body, ruling: Ruling) -> int:
    """With no header, lines of the first column that come just before are a section, or a cell that wraps."""
    while first and any(track.values for track in body.tracks):
        line, below = lines[first - 1], lines[first]
        is_label = len(line.phrases) == 1 and body.touched(line.phrases[0]) == body.tracks[:1] and not _ends_table(line)
        is_close = below.baseline - line.baseline < 1.1 * body.pitch and abs(line.size - below.size) < 0.1
        if not (is_label and is_close) or ruling.crosses(line.middle, below.middle, body.left, body.right):
            break
        first -= 1
    return first


def _is_upper_line(lines: list[Line], index: int, body: _Body, ruling: Ruling) -> bool:
    """Whether a line above the columns' names is more of the header, and no title."""
    line, below = lines[index], lines[index + 1]
    step = below.baseline - line.baseline
    if body.is_crossed_by(line) or line.size > 1.2 * max(below.size, body.seed.size) or step > 2.8 * line.size:
        return False
    if len(line.phrases) < 4 and "page" in line.text.lower() and PAGE_NUMBER.search(line.text):
        return False
    is_under_rule = _is_under_rule(lines, index, body, ruling)
    in_first_column = line.phrases[0].left < body.tracks[0].right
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
        return (not is_far or is_underlined) and not is_label_and_value
    if is_far or line.is_bold > below.is_bold or line.size > 1.1 * below.size:
        return is_underlined and not in_first_column
    if in_first_column:
        return step < 1.3 * line.size and line.is_bold == below.is_bold and _wraps_first_name(line, below, body)
    is_one_name = len(body.touched(line.phrases[0])) <= 1 and step < 1.7 * line.size
    return is_underlined or is_one_name or not is_centred and len(line.words) < 7


def _wraps_first_name(line: Line, below: Line, body: _Body) -> bool:
    name = below.phrases[0]
    return name.left < body.tracks[0].right and line.phrases[0].right < body.tracks[0].right + line.size


def _is_under_rule(lines: list[Line], index: int, body: _Body, ruling: Ruling) -> bool:
    """Whether a rule as wide as the table closes the header above, with no title in between."""
    for upper in range(index, max(-1, index - 4), -1):
        line = lines[upper]
        if _ends_table(line) or body.is_crossed_by(line):
            return False
        top = max(lines[upper - 1].middle if upper else float("-inf"), line.middle - 2 * line.size)
        if any(ruling.crosses(top, line.middle, body.left, body.right, shades) for shades in (False, True)):
            return True
        if upper and line.baseline - lines[upper - 1].baseline > 2.2 * line.size:
            return False
    return False
