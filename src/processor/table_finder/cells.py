"""What a cell looks like, and what the records of a table look like."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import zip_longest

from processor.core.structs import Struct

Cells = Sequence[str]


class CellKind(IntEnum):
    EMPTY = 0
    MARKER = 1  # stands in for a value: NA, *, Suppressed
    WORDS = 2
    CODE = 3  # letters and digits, as in an id
    PERIOD = 4  # a date, a time or a range
    YEAR = 5
    NUMBER = 6


_KINDS = re.compile(
    r"(?P<YEAR>(?:19|20)\d\d)"
    r"|(?P<PERIOD>\d{1,4}([-/.])\d{1,2}\3\d{1,4}(?:[ T].*)?|\d{1,4} ?[-–/:] ?\d{1,4}(?::\d\d)?)"
    r"|(?P<NUMBER>[-+−–(]{0,2}[$€£¥₹]? ?[-−(]?[.,]?\d[\d,.'’ \xa0\u202f]*(?:e[-+]?\d+)?[%€$]?\)?-?[*†‡]*"
    r"(?: ?[-±(] ?[\d.,]+ ?%?\)?| (?-i:[a-z]{1,2}))?)"
    r"|(?P<MARKER>[\W_]+|[<>≤≥]=? ?[\d.,]+%?|#[\w/]+[!?]|#n/a|[(\[]?(?:n[./]?[adrs]\.?|nan|null|nil|none|x|k\.a\.|tbd"
    r"|unk(?:nown)?|missing|suppressed|withheld|unreliable|redacted|pending|not? \w+)[)\]]?|[(\[][a-z][)\]])"
    r"|(?P<CODE>(?=\D*\d)\S+)",
    re.IGNORECASE,
)
_NOTE_WORD = re.compile(
    r"(?:(?:foot)?notes?|(?:data )?sources?|nb|n\.b|key|legend|abbreviations?|caveats?|disclaimer|fuentes?|notas?"
    r"|fonte|quellen?|anmerkung(?:en)?|hinweis|bron)(?: ?\d| ?\(s\))? ?(?:[:.]|[-–—] |$)|©|copyright\b|https?://|[-=_*]{3}"
    r"|page \d+(?: of \d+)?$|\(?\d[\d,]* (?:rows?|records?)\b|end of (?:report|file|table|data)\b"
    r"|(?:report |last |data )?(?:generated|printed|prepared|updated|downloaded|produced|extracted|run)"
    r"(?::| (?:on|by|at|date|time)\b| \d+[-/.]\d)|(?:data )?as (?:of|at)\b|showing \d|(?:back|return) to (?:the )?"
    r"(?:contents|index|top)|(?:mon|tues|wednes|thurs|fri|satur|sun)day, .*\d{4}|[a-z]:\\"
    r"|\(continue[sd]\)$|\(?continue[sd] (?:on|from) (?:the )?(?:\w+ )?page\b|see (?:foot)?notes? at\b"
    r"|no (?:records?|data|results|rows) (?:were |was )?(?:found|returned|to display|available for)\b",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"(?:\w+ )?(?:prepared|reviewed|approved|checked|compiled|submitted|verified|certified|signed|created|entered)"
    r" (?:by\b|on:? \d)|(?:data|date|report|last) (?:pulled|run|printed|prepared|updated|revised|modified)\b"
    r"|(?:signature|contact|questions)[:?]|\W*(?:confidential|unaudited|eof|(?:for )?\w+ use only)\W*$",
    re.IGNORECASE,
)
_FACT = re.compile(
    r"\b(?:year|date|period|month|quarter|version|page|rows|records|count|code|id|number|no)\b", re.IGNORECASE
)
# A bare digit or letter may begin a name too, so it needs more words after it than a sign does.
_NOTE_MARK = re.compile(
    r"(?:[*†‡§¶¹²³⁴⁵]+ ?|[(\[]?(?:\d{1,2}|[a-z])[)\]/] *)[^\W\d]{3}"
    r"|(?:[*†‡§¶#^]+ ?|[(\[]?(?:\d{1,2}|[a-z])[)\]/.]? +|\.{2,3} |\d(?=[A-Z][a-z]+ [a-z]))\W*[^\W\d]\S*(?: \S+)+"
    r"|(?:\d{1,2}|[a-z]) [A-Z][a-z]{4,}\.$"
)
_SENTENCE = re.compile(r"\S: +\S| = |(?: \S+){2} [a-z]\S{2,}\.$|(?: [a-z]\S*.*?){4}")
_RULE = re.compile(r"[-=_+:| ]*[-=_]{3}[-=_+:| ]*")
_ZERO = re.compile(r"[$€£]? ?(?:0(?:[.,]0+)?|-)? ?%?")
_PIVOTS_BLANK = frozenset(
    ["", "(blank)", "(blank) Total", "(empty)", "(Leer)", "(vide)", "(en blanco)", "(vazio)", "(vuoto)", "(leeg)"]
)
_VOID = _PIVOTS_BLANK | {"NULL", "null", "(null)", "N/A", "n/a", "#N/A"}
_LONGEST = 300


@lru_cache(maxsize=1 << 14)
def kind_of(cell: str) -> CellKind:
    if not cell:
        return CellKind.EMPTY
    if cell.isdecimal() and len(cell) != 4:
        return CellKind.NUMBER
    found = _KINDS.fullmatch(cell) if len(cell) < 60 else None
    return CellKind[found.lastgroup] if found and found.lastgroup else CellKind.WORDS


def filled(cells: Cells) -> int:
    return len(cells) - cells.count("")


def first_place(cells: Cells) -> int:
    return next((place for place, cell in enumerate(cells) if cell), 0)


def cell_at(cells: Cells, place: int) -> str:
    return cells[place] if place < len(cells) else ""


def text_of(cells: Cells) -> str:
    """As `skip`, `keep`, `until` and `totals` see a row."""
    return " ".join(filter(None, cells))


def has_figures(cells: Cells) -> bool:
    return CellKind.NUMBER in map(kind_of, cells)


def is_pair(cells: Cells) -> bool:
    """Such as "Year:" beside 2020."""
    return filled(cells) == 2 and cells[first_place(cells)].endswith(":")


def is_rule(cells: Cells) -> bool:
    """A line drawn with dashes. Short ones stand for missing values."""
    return all(_RULE.fullmatch(cell) for cell in cells if cell)


def is_spare(cells: Cells, used: Collection[int]) -> bool:
    """Only zeros and blanks, but for one cell, such as a serial number, in a column that is not used."""
    rest = [place for place, cell in enumerate(cells) if cell and not _ZERO.fullmatch(cell)]
    return not rest or len(rest) == 1 and bool(used) and rest[0] not in used


def is_void(cells: Cells) -> bool:
    """Every cell says that it has no value. NA may be a code."""
    return _VOID.issuperset(cells)


def is_pivots_blank(cells: Cells) -> bool:
    """A pivot table lists the empty rows of its source as one group, with no figures."""
    return _PIVOTS_BLANK.issuperset(cells)


def is_name(text: str) -> bool:
    """Capitalised throughout, as no sentence is, however long."""
    words = text.split()
    if text[0].isdigit():  # as a footnote begins, so even its short words count
        are_capitalised = len(words) > 2 and not any(word[0].islower() for word in words) and words[0].isdigit()
    else:
        are_capitalised = text[0].isupper() and all(len(word) < 4 or not word[0].islower() for word in words)
    return are_capitalised and not text.isupper() and not {*text} & {*":="}


def names_a_fact(text: str) -> bool:
    """As the lines above a narrow table do: "Year, 2020" is no record of "county, deaths"."""
    return bool(_FACT.search(text))


def opens_a_note(text: str) -> bool:
    """Source: ..., Printed on ... and the like, which no record begins with."""
    return bool(_NOTE_WORD.match(text))


def signs_off(text: str) -> bool:
    """Who made a table, and when. A record may begin so too, so this alone makes no note."""
    return bool(_SIGN_OFF.match(text)) or opens_a_note(text)


def is_prose(text: str) -> bool:
    text = " ".join(text[:_LONGEST].split())
    return bool(_NOTE_MARK.match(text) or _SENTENCE.search(text))


class Profile(Struct, frozen=True, dict=True):
    """A table's columns, from a sample of its records."""

    sample: Sequence[Cells]
    kinds: Sequence[CellKind]  # WORDS where there is no usual kind
    shares: Sequence[float]  # of the sample's cells that are filled

    @classmethod
    def of(cls, sample: Sequence[Cells]) -> "Profile":
        columns = list(zip_longest(*sample, fillvalue=""))
        return cls(sample, [*map(_usual_kind, columns)], [filled(column) / len(column) for column in columns])

    def kind(self, place: int) -> CellKind:
        return self.kinds[place] if place < len(self.kinds) else CellKind.EMPTY

    def column(self, place: int) -> list[str]:
        return [cell for cells in self.sample if (cell := cell_at(cells, place))]

    def places(self, *kinds: CellKind) -> list[int]:
        return [place for place, kind in enumerate(self.kinds) if kind in kinds]

    @cached_property
    def typed(self) -> list[int]:
        return self.places(CellKind.CODE, CellKind.PERIOD, CellKind.YEAR, CellKind.NUMBER)

    def weigh(self, cells: Cells) -> tuple[int, int]:
        """In the typed columns: how many of a row's cells are like the records', and how many are not."""
        alike = unlike = 0
        for place in self.typed:
            kind = kind_of(cell_at(cells, place))
            if kind > CellKind.MARKER:
                is_alike = self._takes(place, cells[place])
                alike, unlike = alike + is_alike, unlike + (not is_alike)
        return alike, unlike

    def _takes(self, place: int, cell: str) -> bool:
        kind, usual = kind_of(cell), self.kinds[place]
        if kind is CellKind.YEAR and usual is CellKind.NUMBER:
            return any(len(other) == 4 and other.isdigit() and other != cell for other in self.column(place))
        return kind is usual or kind is CellKind.NUMBER and usual in (CellKind.YEAR, CellKind.CODE)

    def fits(self, cells: Cells) -> bool:
        """Whether a row looks like one of the records."""
        alike, unlike = self.weigh(cells)
        return alike > unlike and filled(cells) >= max(2, 0.6 * sum(self.shares))

    def has_kinds_of(self, other: "Profile") -> bool:
        pairs = zip_longest(self.kinds, other.kinds, fillvalue=CellKind.EMPTY)
        return all(one is two or CellKind.EMPTY in (one, two) or min(one, two) >= CellKind.YEAR for one, two in pairs)


def _usual_kind(column: Cells) -> CellKind:
    if len(column[0]) not in (0, 4) and "".join(column).isdecimal():  # not all can be years
        return CellKind.NUMBER
    found = [*map(kind_of, column)]
    if found[0] > CellKind.MARKER and found.count(found[0]) == len(found):
        return found[0]
    kinds = Counter(kind for kind in found if kind > CellKind.MARKER)
    if not kinds:
        return CellKind.EMPTY
    if kinds[CellKind.NUMBER]:
        kinds[CellKind.NUMBER] += kinds.pop(CellKind.YEAR, 0)
    kind, count = kinds.most_common(1)[0]
    return kind if count >= 0.65 * kinds.total() else CellKind.WORDS
