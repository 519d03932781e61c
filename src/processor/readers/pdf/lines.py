"""A page's words as lines and phrases."""

import re
from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import median

from processor.core.structs import Struct
from processor.readers.pdf.page import Word
from processor.readers.pdf.wording import BARE_NUMBER, BULLET, CAPTION, NOTE, PAGE_NUMBER, is_figure, is_value

WORD_SPACE = 0.36  # the widest that is not stretched, as a share of the letters' size
_SPLIT_FIGURE = re.compile(r"[-($]*\d{1,2} (?:\d{1,2}(?:,\d{3})+|,\d{3}(?:,\d{3})*)(?:\.\d+)?\)?")
_WHOLE_FIGURE = re.compile(r"[-−($]*\d*(?:,\d{3})*\.\d+[%)]*|[-−($]*\d{1,3}(?:,\d{3})+\)?")
_CURRENCY = re.compile(r"[-(]?[$€£¥]\(?")


class Phrase:
    """Words that are one space apart."""

    __slots__ = ("is_value", "left", "right", "text", "words")

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.left, self.right = words[0].left, words[-1].right
        self.text = joined([word for word in words if not word.is_raised] or words)
        self.is_value = is_value(self.text)

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    def overlap(self, left: float, right: float) -> float:
        """Negative where they are apart."""
        return min(self.right, right) - max(self.left, left)


class Line(Struct, eq=False, dict=True):
    number: int  # of the page's whole line, of which this may be a part
    words: list[Word]  # from the left

    @cached_property
    def baseline(self) -> float:
        return median(word.baseline for word in self.words)

    @cached_property
    def size(self) -> float:
        return median([word.size for word in self.words if not word.is_raised] or [self.words[0].size])

    @cached_property
    def middle(self) -> float:
        return self.baseline - 0.3 * self.size

    @cached_property
    def is_bold(self) -> bool:
        return is_bold(self.words)

    @cached_property
    def phrases(self) -> list[Phrase]:
        return [Phrase(words) for words in _phrases(self.words)]

    @property
    def has_page_number(self) -> bool:
        """Within one phrase, since Page is also a county, with figures beside it."""
        texts = [phrase.text for phrase in self.phrases]
        return bool(BARE_NUMBER.fullmatch(self.text)) or any(map(PAGE_NUMBER.search, texts))

    @property
    def is_caption_or_note(self) -> bool:
        """A record may be labelled `Schedule 1` too, but has values beside it."""
        is_worded_so = CAPTION.match(self.text) or NOTE.match(self.text)
        return bool(is_worded_so) and not (len(self.phrases) > 1 and self.phrases[-1].is_value)

    @cached_property
    def text(self) -> str:
        return " ".join(joined(phrase.words) for phrase in self.phrases)


def is_bold(words: Iterable[Word]) -> bool:
    weights = {word.is_bold for word in words if not word.is_raised and any(map(str.isalnum, word.text))}
    return weights == {True}


def by_baseline(words: Iterable[Word]) -> list[list[Word]]:
    groups: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.baseline):
        if groups and word.baseline - groups[-1][0].baseline < 0.45 * max(word.size, groups[-1][0].size):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [_printed_once(sorted(group)) for group in groups]


def _printed_once(words: list[Word]) -> list[Word]:
    """Bold is sometimes faked by printing twice."""
    kept: list[Word] = []
    for word in words:
        if kept and kept[-1].text == word.text and word.left - kept[-1].left < 0.15 * word.size:
            kept[-1] = kept[-1]._replace(is_bold=True)
        else:
            kept.append(word)
    return kept


def lines_of(words: Iterable[Word], numbers: Mapping[int, int]) -> list[Line]:
    """For some of a page's words. `numbers` gives each word's line, by its order."""
    return [Line(min(numbers[word.order] for word in group), group) for group in by_baseline(words)]


def words_outside(words: Iterable[Word], lines: Iterable[Line]) -> list[Word]:
    taken = {word.order for line in lines for word in line.words}
    return [word for word in words if word.order not in taken]


def with_raised_marks(words: list[Word]) -> list[Word]:
    """Superscripts and subscripts take the baseline of the word that they touch."""
    by_height = sorted(words, key=lambda word: word.baseline)
    heights = [word.baseline for word in by_height]
    placed: list[Word] = []
    for before, word in zip([None, *words], words, strict=False):
        if before and placed[-1].is_raised and abs(before.baseline - word.baseline) < 0.1 and _touch(before, word):
            host = placed[-1] if abs(before.size - word.size) < 0.1 else None
        elif len(word.text) <= 8:
            lower = by_height[
                bisect(heights, word.baseline + 0.2 * word.size) : bisect(heights, word.baseline + word.size)
            ]
            host = next((other for other in lower if _is_raised_beside(word, other)), None)
        else:
            host = None
        placed.append(word._replace(baseline=host.baseline, is_raised=True) if host else word)
    return placed


def _touch(first: Word, second: Word) -> bool:
    return -0.3 * first.size < second.left - first.right < 0.5 * max(first.size, second.size)


def _is_raised_beside(mark: Word, host: Word) -> bool:
    rise = (host.baseline - mark.baseline) / host.size
    if mark.size < 0.9 * host.size:
        return 0.15 < rise < 0.62 and (_touch(host, mark) or _touch(mark, host))
    is_flush = abs(mark.left - host.right) < 0.1 * host.size
    return is_flush and 0.25 < rise < 0.5 and len(mark.text) < 3 and mark.size < 1.02 * host.size


def _phrases(words: list[Word]) -> list[list[Word]]:
    # Words are first chained as they were drawn, since text that runs over its cell lies among its neighbour's.
    chains: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.order):
        if chains and _is_next(chains[-1][-1], word):
            chains[-1].append(word)
        else:
            chains.append([word])
    phrases: list[list[Word]] = []
    for chain in sorted(chains):
        if phrases and (_is_next(phrases[-1][-1], chain[0]) or _leads(phrases[-1], chain)):
            phrases[-1] += chain
        else:
            phrases.append(chain)
    return [words] if len(phrases) > 1 and _is_justified(words) else phrases


def _is_next(before: Word, word: Word) -> bool:
    gap = (word.left - before.right) / max(word.size, before.size)
    is_aside = word.text[0] in "([" and gap < WORD_SPACE  # as a standard error is
    if gap > 0.15 and not is_aside and _WHOLE_FIGURE.fullmatch(before.text) and _begins_a_figure(word.text):
        return False
    if word.is_typewritten:
        return -0.3 < gap < 0.9
    is_spaced_text = word.follows_space and word.run == before.run and word.text[0].isalpha()
    if is_spaced_text and word.text.islower() and before.text[0].isalpha():
        return -0.3 < gap < 1.0  # a narrow column of justified prose stretches its spaces
    return -0.3 < gap < (0.62 if is_spaced_text and not is_figure(before.text) else 0.45)


def _begins_a_figure(text: str) -> bool:
    return bool(_WHOLE_FIGURE.fullmatch(text)) or text[0].isdigit() and is_figure(text)


def _leads(first: list[Word], second: list[Word]) -> bool:
    """A bullet, or a currency sign at the cell's left edge, belongs to what follows."""
    if len(first) > 1:
        return False
    if BULLET.fullmatch(first[0].text):
        return second[0].left - first[0].right < 3 * first[0].size and second[0].text[0].isalnum()
    return bool(_CURRENCY.fullmatch(first[0].text)) and (second[0].text[0].isdigit() or second[0].text[0] in "(-")


def _is_justified(words: list[Word]) -> bool:
    """Prose whose spaces are all stretched alike."""
    if len(words) < 5 or sum(word.text[0].islower() for word in words) * 2 < len(words):
        return False
    gaps = sorted((after.left - before.right) / after.size for before, after in pairwise(words))
    usual = gaps[len(gaps) // 2]
    is_even = gaps[-1] < 2.2 * usual if words[0].is_typewritten else gaps[-2] < 1.15 * usual and gaps[-1] < 2.2 * usual
    return is_even and usual < (1.9 if words[0].is_typewritten else 1.0)


def joined(words: Sequence[Word]) -> str:
    text = words[0].text if words else ""
    for before, word in pairwise(words):
        touches = -0.3 * word.size < word.left - before.right < 0.15 * word.size
        text += word.text if touches and not (word.follows_space and word.text[0].isalpha()) else f" {word.text}"
    return text.replace(" ", "") if len(words) > 1 and _SPLIT_FIGURE.fullmatch(text) else text


def pitch(lines: Sequence[Line]) -> float:
    """The usual distance from one line to the next."""
    steps = [below.baseline - above.baseline for above, below in pairwise(lines)]
    return median(steps) if steps else 1.5 * lines[0].size
