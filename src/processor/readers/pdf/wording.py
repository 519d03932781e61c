"""What a piece of text looks like: a figure, a caption, the middle of a sentence."""

import re
from functools import lru_cache

_FIGURE = re.compile(r"[-+−–(\[$€£¥ ]*(?:\d[\d,.]*(?: \d{3}(?:[.,]\d+)?)*|[.,]\d+) ?[%)\]*†‡-]*")
_PLACEHOLDER = re.compile(r"\W*(n[/.]?[ard]|none|null|x)?\W*", re.IGNORECASE)
_UNIT = re.compile(r"\b(million|billion|bn|to|[ap]m)\b", re.IGNORECASE)
_CONNECTOR = re.compile(r"(?:[,&/]|\w[-–]|\b(?:and|or|of|the|for|in|to|with|by|on|from|at|per|than))$")
YEAR = re.compile(r"(?:19|20)\d\d[*†‡]*")
BULLET = re.compile(r"[•·▪■●○◦◆❖➢►✓\ue000-\uf8ff\ufffd]")
LIST_MARK = re.compile(rf"{BULLET.pattern}|[-–o*†‡§¶]+|\(?(?:\d{{1,2}}|[a-zA-Z]|[ivx]+)[.)]|\d+(?:\.\d+)+\.|\(\W*\)")
CAPTION = re.compile(r"(?:appendix )?(?:table|tab\.|exhibit|figure|chart|schedule) ?[A-Z]{0,3}[-.]?\d", re.IGNORECASE)
NOTE = re.compile(r"(?:(?:data )?sources?|notes?|abbreviations?)\s*[:.]", re.IGNORECASE)
PAGE_NUMBER = re.compile(r"\bpage:? \d+(?: ?(?:of|/) ?\d+)?\b", re.IGNORECASE)
BARE_NUMBER = re.compile(r"\W*\d+(?: ?(?:of|/) ?\d+)?\W*")


@lru_cache(maxsize=1 << 14)
def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text))


@lru_cache(maxsize=1 << 14)
def is_value(text: str) -> bool:
    """A figure, or what is mostly figures: a date, a range, `$1.2M`, `12 (3.4)`."""
    digits = sum(map(str.isdigit, text))
    letters = sum(map(str.isalpha, _UNIT.sub("", text)))
    return digits > 0 and (letters == 0 or letters == 1 and not text[0].isalpha())


@lru_cache(maxsize=1 << 14)
def is_placeholder(text: str) -> bool:
    """Also an empty text."""
    return bool(_PLACEHOLDER.fullmatch(text))


def is_wording(text: str) -> bool:
    return not is_value(text) and (not is_placeholder(text) or text.strip("() ") in ("%", "#", "$", "€", "£"))


def breaks_off(text: str) -> bool:
    """Whether it cannot be the end of a label."""
    return bool(_CONNECTOR.search(text)) or text.count("(") > text.count(")")


def starts_midway(text: str) -> bool:
    return text.lstrip("(“\"'")[:1].islower() or text.startswith("& ")


def is_series(texts: list[str]) -> bool:
    """Years, or counting numbers, as they head columns."""
    if len(texts) >= 2 and all(YEAR.fullmatch(text) for text in texts):
        return True
    digits = [text.strip("()") for text in texts]
    if len(texts) < 3 or not all(text.isdecimal() and len(text) < 4 for text in digits):
        return False
    return [int(text) for text in digits] == list(range(int(digits[0]), int(digits[0]) + len(digits)))
