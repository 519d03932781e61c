"""The words that call a row a total."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from processor.table_finder.cells import CellKind, Cells, kind_of, text_of


class Label(IntEnum):
    NONE = 0
    LOOSE = 1  # Total Wine, All counties: as likely a name as a total
    NAMED = 2  # North total, Total for Oak
    BARE = 3  # Total, State Total
    SURE = 4  # Subtotal, Grand Total


class Part(IntEnum):
    """How surely a label says that its row is a part of another."""

    NONE = 0
    LIKELY = 1  # incl. urban, as a price including tax is
    SURE = 2  # of which


_SURE_PART = "of which|of whom|whereof|thereof|darunter|waarvan|hvorav|heraf|varav|di cui|w tym|в том числе|из них"
PART_WORDS = rf"(?:{_SURE_PART}|including|in[ck]l|davon|dont|o/w)\b"
_OTHER_WORDS = "gesamt(?:ergebnis)?|summe|zusammen|razem|ogółem|итого|всего|合计|合計"
_TOTAL = rf"(?:total(?:s|e|es|i|t)?|totaux|totaal|totais|insgesamt|{_OTHER_WORDS})"
_WHOLE = (
    r"(?:state(?:wide)?|county|city|national|nation|u\.?s\.?a?|overall|all|report|page|year(?:ly)?|annual|group|section"
    r"|region(?:al)?|district|department|agency|fund|column|combined|final|the|of|for|nacional)"
)
_ALONE = (
    r"(?:state|county|city|nation|district)[- ]?wide|overall|combined|cumulative|sum(?: of .*)?|tot|ttl"
    r"|ytd|year[- ]to[- ]date|state|nation(?:al)?|whole (?:state|country)"
    r"|ensemble|übertrag|summa|somme|suma|soma|i alt|yhteensä|celkem|spolu|összesen|ukupno|toplam|jumlah"
)
_CARRIED = r"(?:carried|brought) (?:forward|over)"
_PATTERNS = {
    Label.SURE: rf"(?:{_WHOLE} )*(?:sub|grand?|sous|zwischen|gesamt)[- ]?{_TOTAL}|{_TOTAL} g[eé](?:n[eé])?ral\w?",
    Label.BARE: rf"(?:{_WHOLE} )*{_TOTAL}(?: {_WHOLE})*",
    Label.NAMED: rf".*\W(?:sub-?)?{_TOTAL}|(?:sub[- ]?|grand ){_TOTAL}\W.*"
    rf"|{_TOTAL}(?: (?:for|of|all|in|de) | ?[:,(–-] ?| (?:fy ?)?(?:19|20)\d\d\b).*",
    Label.LOOSE: rf"(?:.*\W)?(?:sub)?{_TOTAL}\W.*|(?:all|both)(?: .*)?|{_ALONE}|.*{_CARRIED}",
}
_FIRM = re.compile(r"\b(?:inc|llc|llp|lp|ltd|co|corp|corporation|company|gmbh|plc|sa)$", re.IGNORECASE)
_AROUND = re.compile(r"^[\W_]+|(?: ?\(\w{1,2}\)|(?<=[a-z])\d|[\W_])+$")
_SPACED_OUT = re.compile(r"\b(?:[^\W\d] ){4,}[^\W\d]\b")
_STATISTIC = re.compile(
    rf"(?:{_WHOLE} )*(?:(?P<mean>average|avg|mean)|(?P<median>median)|(?P<min>min(?:imum)?)|(?P<max>max(?:imum)?)"
    r"|(?P<count>(?:record |row )?count|(?:number|no\.?|#) of (?:records|rows)|(?-i:TRAILER|TRL)))"
    r"|(?P<other>.*\b(?:target|goal|benchmark)|st(?:d|andard)?\.? ?dev(?:iation)?"
    r"|percent of total|percent change[\d /–-]*)",
    re.IGNORECASE,
)
_LONGEST = 100

NATIONS = frozenset(
    case(name)
    for name in ("United States", "United States of America", "U.S.", "US", "USA", "World", "European Union", "EU27")
    for case in (str, str.upper)
)

# Quick first tests, for Python and for Polars. Each passes all that it is meant to find.
ANY_LABEL = rf"(?i)tota|t o t a|{_OTHER_WORDS}|{_CARRIED}|^\W*(?:all|both|{_ALONE})\b"
COMMON_LABEL = ["otal", "OTAL", "esamt", "f which", "F WHICH", "hereof", "incl.", "davon", "arunter"]
WHOLE_LABELS = [
    case(start + word)
    for start in ("", "sub", "sub-", "sub ", "grand ", "state ", "county ", "page ")
    for word in ("total", "totals", "total:", "totals:")
    for case in (str.lower, str.upper, str.title, str.capitalize)
]
SUMMARY_WORD = re.compile(
    rf"tota|t o t a|{_OTHER_WORDS}|{_CARRIED}|(?:^|\n)\W*(?:all|both|{_ALONE}|{PART_WORDS})\b"
    r"|(?:average|avg|mean|median|min|max|imum|count|records|rows|trailer|trl|dev|deviation"
    r"|which|[%t] change[\d /–-]*)\W*(?:\n|$)"
)


def _bare(cell: str) -> str:
    if len(cell) > _LONGEST:
        return ""
    closed_up = _SPACED_OUT.sub(lambda letters: letters[0].replace(" ", ""), cell)
    return _AROUND.sub("", " ".join(closed_up.split()))


@lru_cache(maxsize=1 << 12)
def label_of(cell: str) -> Label:
    text = _bare(cell)
    if _FIRM.search(text):
        return Label.NONE
    return next((label for label, pattern in _PATTERNS.items() if re.fullmatch(pattern, text, re.I)), Label.NONE)


@lru_cache(maxsize=1 << 12)
def part_of(cell: str) -> Part:
    found = re.match(rf"(?is)\W*({PART_WORDS})(.*)", cell)
    if not found or _FIRM.search(_bare(cell)):
        return Part.NONE
    words, rest = found.groups()
    if words.lower() in _SURE_PART.split("|") or rest[:1] == ":":
        return Part.SURE
    if words.lower() == "dont" and re.match(r"(?i) (?:know|care|have|want|use|like|need|re\w+)\b", rest):
        return Part.NONE
    is_name = words.lower() in ("davon", "dont", "o/w") and not (words.islower() or rest.islower())
    return Part.NONE if is_name else Part.LIKELY


def announces_parts(cell: str) -> bool:
    """As "Industry, of which:" does."""
    return "which" in cell and re.search(r"\w[,:;] of which\W*$", cell) is not None


def speaks_of_parts(cell: str) -> bool:
    return bool(part_of(cell)) or announces_parts(cell)


def strongest_label(cells: Cells) -> tuple[Label, int]:
    """With its place."""
    labels = ((label_of(cell), place) for place, cell in enumerate(cells) if cell and not cell.isdigit())
    return max(labels, key=lambda pair: pair[0], default=(Label.NONE, 0))


def label_text(cells: Cells, figures: Sequence[int]) -> str:
    """How a row begins, up to the figures that follow its first words."""
    words = next((place for place, cell in enumerate(cells) if kind_of(cell) is CellKind.WORDS), None)
    if words is None:
        return ""
    return text_of(cells[: next((place for place in figures if place > words), len(cells))])


def statistic_of(cell: str) -> str | None:
    """mean, median, min, max, count or other."""
    found = _STATISTIC.fullmatch(_bare(re.sub("^% ?", "percent ", cell)))
    return found.lastgroup if found else None
