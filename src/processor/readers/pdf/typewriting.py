"""What typists draw with characters: rules of dashes or bars, and dots that lead the eye to a figure."""

import re

from processor.core.structs import Struct, field
from processor.readers.pdf.page import Rule, Word
from processor.readers.pdf.wording import is_value

_RULE = re.compile(r"[-=_─━═+|]*[-=_─━═]{3}[-=_─━═+|]*")
_LEADER = re.compile(r"[.…·]{4,}|…{2,}")
_SHORT_LEADER = re.compile(rf"{_LEADER.pattern}|(?<=[\w)])\.{{2,}}$")  # after a long label, where others have leaders
_DOTS = re.compile(r"[.…·]+")


class Untyped(Struct):
    words: list[Word] = field(default_factory=list)
    horizontals: list[Rule] = field(default_factory=list)


def without_typed_drawing(lines: list[list[Word]]) -> Untyped:
    found = Untyped()
    has_leaders = sum(bool(_LEADER.search("".join(word.text for word in words[:12]))) for words in lines) > 1
    for words in lines:
        if all(_RULE.fullmatch(word.text) for word in words):
            found.horizontals += [Rule(word.middle, word.left, word.right) for word in words]
        else:
            bars = [word for word in words if word.text in ("|", "│")]
            kept = [word for word in words if word not in bars] if len(bars) > 1 else words
            found.words += _without_leaders(kept, has_leaders)
    return found


def _without_leaders(words: list[Word], has_leaders: bool) -> list[Word]:
    leader = _SHORT_LEADER if has_leaders else _LEADER
    kept: list[Word] = []
    dots: list[Word] = []
    for word in (part for whole in words for part in _cut_at_leader(whole, leader)):
        is_dots = bool(_DOTS.fullmatch(word.text))
        if dots and (not is_dots or word.left - dots[-1].right > 0.9 * word.size):
            _add_dots(kept, dots, has_leaders)
            dots = []
        (dots if is_dots else kept).append(word)
    _add_dots(kept, dots, has_leaders)
    return kept


def _add_dots(kept: list[Word], dots: list[Word], has_leaders: bool) -> None:
    """Up to three dots on their own are a value that is missing. More are a leader, which is no part of the label."""
    leader = "".join(word.text for word in dots)
    # Some programs give a whole leader as one dot.
    is_stub = has_leaders and bool(kept and dots) and dots[0].left - kept[-1].right < 0.45 * dots[0].size
    is_spaced = (len(dots) > 1 or is_stub) and len(leader) == len(dots)
    follows_label = bool(kept and dots) and dots[0].left - kept[-1].right < dots[0].size and not is_value(kept[-1].text)
    is_attached = bool(kept and dots) and dots[0].order == kept[-1].order
    if not (_LEADER.fullmatch(leader) or is_attached or is_spaced and follows_label):
        kept += dots
    elif kept:
        label = kept[-1].text.removesuffix(".") if is_spaced else kept[-1].text
        kept[-1] = kept[-1]._replace(text=label or kept[-1].text, leader=kept[-1].text[len(label) :] + leader)


def _cut_at_leader(word: Word, pattern: re.Pattern[str]) -> list[Word]:
    if len(word.text) < 4 or not (leader := pattern.search(word.text)):
        return [word]
    before, after = word.text[: leader.start()], word.text[leader.end() :]
    # Outside a typewriter font a dot is half as wide as a letter.
    dots = len(leader[0]) * (1 if word.is_typewritten else 0.5)
    letter = (word.right - word.left) / (len(before) + dots + len(after))
    parts = [
        word._replace(text=before, right=word.left + letter * len(before)),
        word._replace(text=leader[0], left=word.left + letter * len(before), right=word.right - letter * len(after)),
        word._replace(text=after, left=word.right - letter * len(after)),
    ]
    return [part for part in parts if part.text]
