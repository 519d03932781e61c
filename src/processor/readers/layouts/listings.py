"""Find the tables in the rows of a layout document."""

import re
from collections.abc import Iterable, Sequence

from processor.core.structs import replace
from processor.readers.layouts.headings import Headings, sized
from processor.readers.layouts.model import Entry, Listing
from processor.readers.model import Row

_FDF = re.compile(r"(\S+)\s+([A-Za-z]\w*)\s+(\d{1,8})(?:\s+(\d{1,2}))?")
_NUMBERED = re.compile(r"(\d{1,4})\s*[.)]\s*(\S.{0,200}?)\s*\(\s*(\d{1,8})\s*(?:[,.]\s*(\d{1,2})\s*)?\)(?:\s.*)?")
_STATA = re.compile(
    r"(?:_column\(\s*(\d+)\s*\)\s*)?(?:(?:str\d*|byte|int|long|float|double)\s+)?(\w+)(?:\s*:\s*\w+)?\s+%(\d+)"
    r"(?:\.(\d+))?[a-zA-Z].*"
)
_RANGED = re.compile(r"(?:(?:str\d*|byte|int|long|float|double)\s+)?([A-Za-z_]\w*)\s+\$?\s*(\d+)\s*-\s*(\d+)")
_COBOL = re.compile(r"(?:\d{6}\s+)?\d\d\s+([\w-]+)\s+PIC(?:TURE)?\s+(?:IS\s+)?(\S+?)\.?(\s.*)?", re.IGNORECASE)
_NOT_PLAIN = re.compile(
    r"\b(COMP(UTATIONAL)?(-\d)?|PACKED-DECIMAL|OCCURS|REDEFINES|SEPARATE)\b|^_(skip|newline|lines?)\b"
)
_WORDS = r"(?P<name>(?=.*[^\W\d])\S.{0,200}"
_RANGE = r"(?P<start>\d{1,6})\s*(?P<dash>[-–—]|to|thru)\s*(?P<end>\d{1,6})"
_LENGTH = r"(?P<length>\d{1,6})"
_POSITIONED = [
    re.compile(form)
    for form in (
        rf"{_RANGE}\s+(?:{_LENGTH}\s+)?{_WORDS})",
        rf"{_WORDS})\s+{_RANGE}\s+{_LENGTH}(?:\s+\D.*)?",
        rf"{_WORDS}?)\s+{_LENGTH}\s+{_RANGE}(?P<ambiguous>)",
        rf"{_WORDS})\s+{_RANGE}(?:\s+[A-Za-z/]+)?",
        rf"{_WORDS})\s+(?P<start>\d{{1,6}})\s+(?P<end>\d{{1,6}})\s+{_LENGTH}",
        rf"{_WORDS})\s+(?P<start>\d{{1,6}})\s+(?P<length>1)(?:\s+\D.*)?",
        rf"{_WORDS})\s+(?P<start>\d{{1,6}})",
        rf"(?P<start>\d{{1,6}})\s+(?:(?P<length>1)\s+)?{_WORDS})",
    )
]
_NAMES_A_TABLE = re.compile(r"\w\.[A-Za-z]{3}\b|^01\s")
_PAGE = re.compile(r"(.{0,200}?\bpage):? +(\d{1,5})( of \d+)?", re.IGNORECASE)


def _unheaded(line: int, text: str, before: Sequence[Entry]) -> Entry | str | None:
    """A field in one of the forms that need no headings, or what is wrong with it."""
    if found := _NUMBERED.fullmatch(text):
        if int(found[1]) not in (1, len(before) + 1):
            return f"field {found[1]} follows field {len(before)}, so one is missing"
        start = 1 if found[1] == "1" else None
        return Entry(line=line, name=found[2], start=start, length=int(found[3]), decimals=int(found[4] or 0))
    if found := _STATA.fullmatch(text):
        start = int(found[1]) if found[1] else None
        return Entry(line=line, name=found[2], start=start, length=int(found[3]), decimals=int(found[4] or 0))
    if _NOT_PLAIN.search(text) and re.match(r"\d|_", text):
        return "packed, repeated and redefined fields are not read; list each field with its start and length"
    if found := _COBOL.fullmatch(text):
        length, decimals = sized(found[2])
        return Entry(line=line, name=found[1], length=length, decimals=decimals)
    if found := _RANGED.fullmatch(text):
        return Entry(line=line, name=found[1], start=int(found[2]), end=int(found[3]))
    fdf = _fdf_entry(line, text)
    reached = before[-1].end if before else None
    return fdf if fdf and reached is None else _positioned(line, text, reached) or fdf


def _fdf_entry(line: int, text: str) -> Entry | None:
    found = _FDF.fullmatch(text)
    return Entry(line=line, name=found[1], length=int(found[3]), decimals=int(found[4] or 0)) if found else None


def _positioned(line: int, text: str, reached: int | None) -> Entry | None:
    """A name of any words beside its positions. Prose has ranges too, so it must start the record, or fit."""
    for form in _POSITIONED:
        if not (found := form.fullmatch(text)):
            continue
        given = found.groupdict()
        start, end = int(given["start"]), int(given.get("end") or given["start"])
        length = int(given["length"]) if given.get("length") else None
        adds_up, follows = length == end - start + 1, reached is not None and start == reached + 1
        if "ambiguous" in given:  # the number may end the name, as in Address 2
            fits = adds_up
        elif "dash" in given:
            fits = adds_up or follows or start == 1
        else:
            fits = (adds_up or length is None) and (follows or adds_up and start == 1)
        if fits:
            return Entry(line=line, name=given["name"].strip(" .:"), start=start, end=end, length=length)
    return None


def find_listings(rows: Iterable[Row], name: str = "") -> list[Listing]:
    rows = _without_page_numbers([row for row in rows if any(row.cells)])
    finder = _Finder(name, has_headings=any(Headings.find(row.cells) for row in rows))
    for row in rows:
        finder.take(row)
    return [_closed(listing) for listing in finder.listings]


class _Finder:
    def __init__(self, name: str, has_headings: bool) -> None:
        self.listings: list[Listing] = []
        self._name, self._has_headings = name, has_headings
        self._headings: Headings | None = None
        self._between: list[Row] = []  # since the last field
        self._seen: set[str] = set()
        self._has_new_title = False

    def take(self, row: Row) -> None:
        if self._has_headings and (found := Headings.find(row.cells)):
            # Headings repeat at the top of each page. After a title that is new, they begin a new table.
            self._headings = found
            self._has_new_title = any(_plain(above) not in self._seen for above in self._between)
            return
        entry = self._entry(row)
        follows_prose = self.listings and not self._has_new_title and len(self._between) > 1
        if entry is None or follows_prose and _is_astray(entry, self.listings[-1]):
            self._between.append(row)
            return
        listing = self._listing_for(entry)
        self._seen.update(map(_plain, self._between))
        self._between, self._has_new_title = [], False
        if isinstance(entry, str):
            listing.fault = listing.fault or (row.line, entry)
        else:
            listing.entries.append(entry)

    def _entry(self, row: Row) -> Entry | str | None:
        if self._has_headings:
            return self._headings.entry(row.line, row.cells) if self._headings else None
        text = " ".join(filter(None, row.cells)).strip()
        return _unheaded(row.line, text[:500], self.listings[-1].entries if self.listings else ())

    def _listing_for(self, entry: Entry | str) -> Listing:
        has_start = isinstance(entry, Entry) and entry.start is not None
        heading = [_plain(above, without_digits=False) for above in self._between]
        is_new = self._has_new_title if self._has_headings else any(map(_NAMES_A_TABLE.search, heading))
        if not self.listings or (_starts_over(entry, self.listings[-1]) if has_start else is_new):
            self.listings.append(Listing([self._name, *heading]))
        elif not has_start and (unread := [row for row in self._between if _is_like_field(row, self._has_headings)]):
            # With lengths alone, a row that is passed over would shift every field after it.
            self.listings[-1].fault = self.listings[-1].fault or (unread[0].line, "this row's length cannot be read")
        return self.listings[-1]


def _without_page_numbers(rows: list[Row]) -> list[Row]:
    """A footer "Page 2" looks like a field and its width. A deed's PAGE is a field, but does not count upwards."""
    marks = {}
    for index, row in enumerate(rows):
        if found := _PAGE.fullmatch(_plain(row, False)):
            marks[index] = found[1], int(found[2])
    seen = set(marks.values())
    footers = {
        index
        for index, (words, number) in marks.items()
        if (words.lower(), number) == ("page", 1) or seen & {(words, number - 1), (words, number + 1)}
    }
    return [row for index, row in enumerate(rows) if index not in footers]


def _plain(row: Row, without_digits: bool = True) -> str:
    text = " ".join(" ".join(row.cells).split())
    return re.sub(r"(?i)page \d+( of \d+)?|^\d+$", "", text) if without_digits else text


def _starts_over(entry: Entry | str, listing: Listing) -> bool:
    """Whether it is at the first position again."""
    return (
        isinstance(entry, Entry)
        and entry.start in (0, 1)
        and len(listing.entries) > 0
        and (entry.start == listing.entries[0].start)
    )


def _is_astray(entry: Entry | str, listing: Listing) -> bool:
    """After some prose, a row whose start is nowhere near the table's end is from an example, not a field."""
    last = listing.entries[-1] if listing.entries else None
    if not isinstance(entry, Entry) or not last or last.start is None or entry.start in (None, 0, 1):
        return False
    return abs((entry.start or 0) - (last.end or last.start + (last.length or 0))) > 500


def _is_like_field(row: Row, has_headings: bool) -> bool:
    text = _plain(row)
    if has_headings:
        return sum(map(bool, row.cells)) > 1
    return bool(re.match(r"\d+\s*[.)]\s|\S+\s+[A-Z]\s+\S+(\s+\S+)?$|\S+\s+[A-Z]$", text))


def _closed(listing: Listing) -> Listing:
    """Beside ranges such as 1-40, a lone 41 is one position wide."""
    if any(entry.end is not None for entry in listing.entries):
        listing.entries = [
            replace(entry, end=entry.start) if entry.end is None and entry.length is None else entry
            for entry in listing.entries
        ]
    return listing
