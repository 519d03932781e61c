"""Where a table's columns lie, by its rules and by the white space that its rows share."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

from processor.readers.pdf.area import Area
from processor.readers.pdf.lines import WORD_SPACE, Line, Phrase
from processor.readers.pdf.page import Word
from processor.readers.pdf.wording import LIST_MARK, is_series

_NARROWEST = 12  # of an empty ruled column; a narrower one is a double rule or padding


class Column(NamedTuple):
    left: float
    right: float

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


class _PlacedPhrase(NamedTuple):
    left: float
    right: float
    line: int
    phrase: Phrase


def phrases_of(line: Line, walls: Sequence[float]) -> list[Phrase]:
    """A line's phrases, cut where a rule stands between two words. Text that runs over its cell stays whole."""
    if not walls:
        return line.phrases
    phrases: list[Phrase] = []
    for phrase in line.phrases:
        parts = [[phrase.words[0]]]
        for before, word in pairwise(phrase.words):
            is_walled = bisect(walls, before.left + 1.5) != bisect(walls, word.centre)
            if is_walled and not word.is_raised and not _runs_on(before, word):
                parts.append([])
            parts[-1].append(word)
        phrases += [phrase] if len(parts) == 1 else map(Phrase, parts)
    return phrases


def _runs_on(before: Word, word: Word) -> bool:
    return word.run == before.run and word.follows_space and word.left - before.right < WORD_SPACE * word.size


def find_columns(area: Area, phrases: list[list[Phrase]]) -> list[Column]:
    rows = _surest_rows(phrases)
    texts = sorted(
        (_PlacedPhrase(phrase.left, phrase.right, index, phrase) for index in rows for phrase in phrases[index]),
        key=lambda text: text.left,
    )
    above = phrases[: max(1, rows[0])]
    if not area.is_framed:
        return _with_names(_spaced_columns(texts, len(rows)), texts, phrases[: rows[0]])
    columns = []
    for column in _ruled_columns(area, phrases):
        inside = [text for text in texts if column.left - 2 < text.left and text.right < column.right + 2]
        columns += _divided(column, inside, above, has_header=rows[0] > 0)
    return columns


def _surest_rows(phrases: list[list[Phrase]]) -> list[int]:
    """The lines to measure columns by. Headers, sections and the labels of totals stand anywhere."""
    divided = [index for index, line in enumerate(phrases) if len(line) > 1] or [0]
    values = {index: [phrase.text for phrase in phrases[index][1:] if phrase.is_value] for index in divided}
    counts = sorted(len(texts) for texts in values.values() if texts)
    if len(counts) * 4 < len(divided):
        return divided[len(divided) > 2 :]  # among words alone, the first line is likely to be the header
    rows = [index for index in divided if len(values[index]) * 2 >= counts[len(counts) // 2]]
    while len(rows) > 1 and rows[0] < 8 and (is_series(values[rows[0]]) or _is_mostly_words(phrases, rows)):
        rows.pop(0)
    return [index for index in divided if index >= rows[0]]


def _is_mostly_words(phrases: list[list[Phrase]], rows: list[int]) -> bool:
    words = [sum(not phrase.is_value for phrase in phrases[index]) for index in rows]
    return words[0] > 1 + max(words[1:])


def _ruled_columns(area: Area, phrases: list[list[Phrase]]) -> list[Column]:
    passed = Counter(at for line in area.lines for at in area.walls(line))
    walls = sorted(passed)
    cut = Counter(
        at
        for line in phrases
        for phrase in line
        for at in walls[bisect(walls, phrase.left + 1.5) : bisect(walls, phrase.right - 1.5)]
    )
    walls = [at for at in walls if cut[at] <= passed[at] or passed[at] * 3 > len(area.lines)]
    edges = sorted({min([area.left - 1, *walls]), *walls, max([area.right + 1, *walls])})
    filled = {bisect(edges, min(phrase.centre, phrase.left + 6)) - 1 for line in phrases for phrase in line}
    columns = [Column(*ends) for ends in pairwise(edges)]
    kept = [
        column
        for place, column in enumerate(columns)
        if place in filled
        or column.right - column.left > _NARROWEST
        and min(passed[column.left], passed[column.right]) * 2 > len(area.lines)
    ]
    return kept or columns


def _divided(column: Column, texts: list[_PlacedPhrase], above: list[list[Phrase]], has_header: bool) -> list[Column]:
    """Rules may divide only groups of columns."""
    lines = {text.line for text in texts}
    if len(lines) < 2 or len(texts) < 1.4 * len(lines):
        return [column]
    parts = _spaced_columns(texts, len(lines))
    if has_header:
        names = [[phrase for phrase in line if column.left < phrase.centre < column.right] for line in above]
        parts = _with_names(parts, texts, names)
        if not any(len({nearest(phrase, parts) for phrase in line}) >= max(2, len(parts) - 1) for line in names):
            return [column]
    held = [[text.phrase for text in texts if text.phrase.overlap(*part) > 0] for part in parts]
    if not all(any(not LIST_MARK.fullmatch(phrase.text) for phrase in phrases) for phrases in held):
        return [column]
    has_values = sum(phrase.is_value for phrase in held[-1]) * 2 > len(held[-1])
    if not has_values and (len(lines) < 3 or min(map(len, held)) < 0.6 * len(lines)):
        return [column]
    return parts


def _spaced_columns(texts: list[_PlacedPhrase], lines: int) -> list[Column]:
    """`texts` are sorted from the left."""
    groups: list[list[_PlacedPhrase]] = []
    reach = float("-inf")
    for text in texts:
        if text.left > reach:
            groups.append([])
        groups[-1].append(text)
        reach = max(reach, text.right)
    return [column for group in groups for column in _split(group, lines)]


def _split(texts: list[_PlacedPhrase], lines: int) -> list[Column]:
    """A few long texts can bridge the gap between two columns that most lines keep apart."""
    whole = [Column(texts[0].left, max(text.right for text in texts))]
    by_line: dict[int, list[_PlacedPhrase]] = {}
    for text in texts:
        by_line.setdefault(text.line, []).append(text)
    starts = sorted(line[1].left for line in by_line.values() if len(line) > 1)
    if len(starts) * 2 < len(by_line) or len(starts) * 4 < lines:
        return whole
    x = starts[len(starts) // 20] - 0.1
    left, right = [text for text in texts if text.right <= x], [text for text in texts if text.left >= x]
    if not left or not right or len(left) + len(right) < 0.75 * len(texts):
        return whole
    return _spaced_columns(left, lines) + _spaced_columns(right, lines)


def nearest(phrase: Phrase, columns: Sequence[Column]) -> int:
    return max(range(len(columns)), key=lambda place: phrase.overlap(*columns[place]))


def _with_names(columns: list[Column], texts: list[_PlacedPhrase], header: list[list[Phrase]]) -> list[Column]:
    """A name over nothing is an empty column, and texts under no name may be part of their neighbour's column."""
    names = [phrase for line in header if len(line) > 1 for phrase in line]
    if not names:
        return _without_offsets(columns, texts, set())
    lowest = max(reversed([line for line in header if len(line) > 1][-2:]), key=len)
    found = _under_names(columns, lowest)
    named = {nearest(phrase, found) for line in header for phrase in line}
    return _without_offsets(found, texts, named)


def _under_names(columns: list[Column], names: list[Phrase]) -> list[Column]:
    """A name set to the left may miss its figures, set to the right. Between those that meet, they pair in order."""
    met = [column for column in columns if any(name.overlap(*column) > 0 for name in names)]
    loose = [name for name in names if not any(name.overlap(*column) > 0 for column in columns)]
    found = list(met)
    for gap in range(len(met) + 1):
        bare = [column for column in columns if column not in met and bisect(met, column) == gap]
        spare = [name for name in loose if bisect(met, (name.left,)) == gap]
        while bare and spare:
            pairs = [(bare[0], spare[0])] if len(bare) == len(spare) else product(bare, spare)
            column, name = max(pairs, key=lambda pair: pair[1].overlap(*pair[0]))
            bare.remove(column)
            spare.remove(name)
            is_clear = not any(
                name.left < other.left < column.left or column.left < other.left < name.left for other in columns
            )
            found.append(Column(min(column.left, name.left), max(column.right, name.right)) if is_clear else column)
        found += bare + [Column(name.left, name.right) for name in spare if len(names) * 3 > len(columns) * 2]
    return sorted(found)


def _without_offsets(columns: list[Column], texts: list[_PlacedPhrase], named: set[int]) -> list[Column]:
    """Neighbours that no line fills both of, with one name at most, are one column with some texts set to one side."""
    lines: list[set[int]] = [set() for _ in columns]
    starts = [column.left for column in columns]
    for text in texts:
        lines[max(0, bisect(starts, text.left + 0.01) - 1)].add(text.line)
    every = sorted({text.line for text in texts})
    if len(every) > 4:  # a column with nothing below its first two lines holds only a name
        named = named | {place for place, filled in enumerate(lines) if filled and max(filled) <= every[1]}
    kept = [(columns[0], lines[0], 0 in named)] if columns else []
    for place in range(1, len(columns)):
        column, filled, has_name = kept[-1]
        if filled & lines[place] or has_name and place in named or place > 1 and not (has_name or place in named):
            kept.append((columns[place], lines[place], place in named))
        else:
            kept[-1] = Column(column.left, columns[place].right), filled | lines[place], has_name or place in named
    return [column for column, _, _ in kept]
