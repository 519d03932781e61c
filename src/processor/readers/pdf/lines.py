"""A page's words as lines and phrases, and what the two ways of finding tables share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

from processor.readers.model import Row
from processor.readers.pdf.extract import Page, Word

NUMBER = re.compile(r"[-+($€£ ]*(?:\d[\d,.]*(?: [\d,.]+)?|\.\d+)[%)*-]*")
_SPLIT_NUMBER = re.compile(r"[-($]*\d{1,2} (?:\d{1,2}(?:,\d{3})+|,\d{3}(?:,\d{3})*)(?:\.\d+)?\)?")
_PLACEHOLDER = re.compile(r"\W*(n/?[ar]|none|null|nd)?\W*", re.IGNORECASE)


@dataclass
class Line:
    number: int
    page: int
    words: list[Word]  # from the left

    @cached_property
    def baseline(self) -> float:
        return median(word.baseline for word in self.words)

    @cached_property
    def size(self) -> float:
        return median(word.size for word in self.words)

    @property
    def middle(self) -> float:
        return self.baseline - 0.3 * self.size

    @cached_property
    def phrases(self) -> list[list[Word]]:
        """Words that are one space apart. In a typewriter font a space is as wide as a letter."""
        widths = [(word.right - word.left) / len(word.text) for word in self.words if not word.text.isdigit()]
        is_even = bool(widths) and all(abs(width - 0.6 * self.size) < 0.012 * self.size for width in widths)
        phrases = [[self.words[0]]]
        for word in self.words[1:]:
            gap = word.left - phrases[-1][-1].right
            if -0.3 * word.size < gap < (0.9 if is_even else 0.45) * word.size:
                phrases[-1].append(word)
            else:
                phrases.append([word])
        return phrases

    @cached_property
    def numbers(self) -> int:
        return sum(is_number(joined(phrase)) for phrase in self.phrases)

    @cached_property
    def text(self) -> str:
        return " ".join(map(joined, self.phrases))


@dataclass
class Piece:
    """The part of a table that is on one page."""

    lines: list[Line]  # all that it accounts for
    rows: list[Row]
    header: list[list[str]] = field(default_factory=list)
    strays: list[Line] = field(default_factory=list)  # inside it, but in no row
    titles: list[Line] = field(default_factory=list)

    @property
    def width(self) -> int:
        return len(self.header[0] if self.header else self.rows[0].cells)

    @property
    def names(self) -> list[str]:
        return [" ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*self.header, strict=True)]


def lines_of(page: Page, first_number: int) -> list[Line]:
    groups: list[list[Word]] = []
    for word in sorted(page.words, key=lambda word: word.baseline):
        if groups and word.baseline - groups[-1][0].baseline < 0.45 * max(word.size, groups[-1][0].size):
            groups[-1].append(word)
        else:
            groups.append([word])
    lines = []
    for number, group in enumerate(groups, first_number):
        words: list[Word] = []
        for word in sorted(group):
            # Bold is sometimes faked by printing twice.
            if not (words and words[-1].text == word.text and word.left - words[-1].left < 0.15 * word.size):
                words.append(word)
        lines.append(Line(number, page.number, words))
    return lines


def joined(words: Sequence[Word]) -> str:
    text = words[0].text if words else ""
    for before, word in zip(words, words[1:], strict=False):
        touches = -0.3 * word.size < word.left - before.right < 0.15 * word.size
        text += word.text if touches and not (word.follows_space and word.text[0].isalpha()) else f" {word.text}"
    return text.replace(" ", "") if _SPLIT_NUMBER.fullmatch(text) else text


def is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text))


def numeric_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    columns = [[cell for cell in column if not _PLACEHOLDER.fullmatch(cell)] for column in zip(*rows, strict=True)]
    return [place for place, cells in enumerate(columns) if cells and sum(map(is_number, cells)) * 2 >= len(cells)]


def is_heading(cells: Sequence[str], numeric: Sequence[int]) -> bool:
    """Words over columns of numbers. A record may have a word in a few."""
    worded = sum(not is_number(cells[place]) and not _PLACEHOLDER.fullmatch(cells[place]) for place in numeric)
    return worded > 0 and worded * 2 > sum(bool(cells[place]) for place in numeric) and worded * 3 >= len(numeric)


def pitch(lines: Sequence[Line]) -> float:
    """The usual distance from one line to the next."""
    steps = [below.baseline - above.baseline for above, below in zip(lines, lines[1:], strict=False)]
    return median(steps) if steps else 1.5 * lines[0].size
