"""A line's words dealt out to the columns, and a cell's text."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from processor.core.structs import Struct, field
from processor.readers.marks import PLAIN, RAISED, read_marked
from processor.readers.pdf.columns import Column, nearest
from processor.readers.pdf.lines import WORD_SPACE, Line, Phrase, joined
from processor.readers.pdf.page import Word
from processor.readers.pdf.wording import is_figure, is_placeholder, is_value


class Strip(Struct, eq=False, dict=True):
    """One line of a table."""

    line: Line
    phrases: list[Phrase]
    cells: list[list[Phrase]]  # by column
    reaches: dict[int, int] = field(default_factory=dict)  # for text that runs on: its column, and the last it touches

    @cached_property
    def texts(self) -> list[str]:
        return [" ".join(phrase.text for phrase in cell) for cell in self.cells]

    @cached_property
    def filled(self) -> list[int]:
        return [place for place, cell in enumerate(self.cells) if cell]

    def words(self, place: int) -> list[Word]:
        return [word for phrase in self.cells[place] for word in phrase.words]


def strip_of(line: Line, phrases: list[Phrase], columns: Sequence[Column], walls: Sequence[float]) -> Strip:
    strip = Strip(line, [], [[] for _ in columns])
    for whole in phrases:
        touched = touched_by(whole, columns)
        for phrase in _dealt(whole, columns, walls) if len(touched) > 1 and len(phrases) > 1 else [whole]:
            touched = touched if phrase is whole else touched_by(phrase, columns)
            if len(touched) == 1:
                place = touched[0]
            elif not touched or phrase.is_value:
                place = _place_between(phrase, columns, strip)
            else:
                place = next((place for place in touched if not strip.cells[place]), touched[0])
                if place < touched[-1]:
                    strip.reaches[place] = touched[-1]
            strip.phrases.append(phrase)
            strip.cells[place].append(phrase)
    return strip


def touched_by(phrase: Phrase, columns: Sequence[Column]) -> list[int]:
    left, right = phrase.left + 1.5, phrase.right - 1.5
    return [place for place, column in enumerate(columns) if left < column.right and right > column.left]


def _place_between(phrase: Phrase, columns: Sequence[Column], strip: Strip) -> int:
    """A label that stands in no column goes to the first."""
    is_label = not strip.phrases and not phrase.is_value and len(columns) > 1 and phrase.right < columns[1].left
    return 0 if is_label and not is_placeholder(phrase.text) else nearest(phrase, columns)


def _dealt(phrase: Phrase, columns: Sequence[Column], walls: Sequence[float]) -> list[Phrase]:
    """Close neighbours make one phrase. It is cut where a column ends, if a value or another run begins there."""
    if any(phrase.left < at < phrase.right for at in walls):
        return [phrase]
    parts = [[phrase.words[0]]]
    for before, word in pairwise(phrase.words):
        first, second = (nearest(Phrase([each]), columns) for each in (before, word))
        slack = 0.3 * word.size
        is_flush = abs(word.left - columns[second].left) < slack or abs(word.right - columns[second].right) < slack
        is_new = word.run != before.run and not word.follows_space or is_value(word.text) or is_value(before.text)
        if (
            first != second
            and not (word.is_raised or _is_next_word(before, word))
            and is_new
            and (is_flush or phrase.is_value)
        ):
            parts.append([])
        parts[-1].append(word)
    return [Phrase(words) for words in parts]


def _is_next_word(before: Word, word: Word) -> bool:
    """Some programs draw each word as a run of its own."""
    is_one_space = 0.18 * word.size < word.left - before.right < WORD_SPACE * word.size
    return is_one_space and (before.text[-1].isalpha() and word.text[0].islower() or word.text[0] in "([")


def value_columns(strips: Sequence[Strip]) -> list[int]:
    """The columns that mostly hold values."""
    found = []
    for place, texts in enumerate(zip(*(strip.texts for strip in strips), strict=True)):
        given = [text for text in texts if not is_placeholder(text)]
        values = sum(map(is_value, given))
        if values * 2 > len(given) or not given and sum(map(bool, texts)) > 1:
            found.append(place)
    return found


def text_and_mark(lines: Sequence[Sequence[Word]], goes_on: bool = False) -> tuple[str, str]:
    """A cell's text from the words of its lines, and its footnote marks and leader. `goes_on`: more lines follow."""
    words = [word for line in lines for word in line]
    if not words or len(words) == 1 and not words[0].is_raised:
        return (words[0].text, words[0].leader) if words else ("", "")
    marks = _marks(words, goes_on)
    text = ""
    for line in filter(None, lines):
        coded = [word._replace(text=f"{RAISED}{word.text}{PLAIN}") if word in marks else word for word in line]
        part = joined(coded)
        text += _line_break(text, part) + part
    text, mark = read_marked(text)[:2] if marks else (text, "")
    return text, mark + words[-1].leader


def _marks(words: list[Word], goes_on: bool) -> list[Word]:
    """Raised text between two words stays in its place. After a figure it would change the figure."""
    marks: list[Word] = []
    for index, word in enumerate(words):
        if word.is_raised:
            before = [other.text for other in words[:index] if not other.is_raised]
            is_followed = goes_on or any(not other.is_raised for other in words[index:])
            if not before or not is_followed or before[-1][-1].isdigit():
                marks.append(word)
    return marks


def _line_break(before: str, after: str) -> str:
    if not before or re.search(r"\w-$", before):
        return ""
    return "\n" if is_figure(before) and is_figure(after) else " "  # with a space, 20 and 144 would pass for 20,144
