"""Find the tables in the rows of a layout document."""

import re
from collections.abc import Iterable
from dataclasses import replace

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
_PAGE = re.compile(r"(.{0,200}?\bpage):? +(\d{1,5})( of \d+)?", re.IGNORECASE)


def _unheaded(line: int, text: str, number: int) -> Entry | str | None:
    """A field in one of the forms that need no headings, or what is wrong with it."""
    if found := _NUMBERED.fullmatch(text):
        if int(found[1]) not in (1, number):
            return f"field {found[1]} follows field {number - 1}, so one is missing"
        return Entry(line, found[2], 1 if found[1] == "1" else None, None, int(found[3]), int(found[4] or 0))
    if found := _STATA.fullmatch(text):
        return Entry(line, found[2], int(found[1]) if found[1] else None, None, int(found[3]), int(found[4] or 0))
    if _NOT_PLAIN.search(text) and re.match(r"\d|_", text):
        return "packed, repeated and redefined fields are not read; list each field with its start and length"
    if found := _COBOL.fullmatch(text):
        return Entry(line, found[1], None, None, *sized(found[2]))
    if found := _RANGED.fullmatch(text):
        return Entry(line, found[1], int(found[2]), int(found[3]))
    if found := _FDF.fullmatch(text):
        return Entry(line, found[1], None, None, int(found[3]), int(found[4] or 0))
    return None


def find_listings(rows: Iterable[Row], name: str = "") -> list[Listing]:
    rows = _without_page_numbers([row for row in rows if any(row.cells)])
    has_headings = any(Headings.find(row.cells) for row in rows)
    listings: list[Listing] = []
    headings: Headings | None = None
    between: list[Row] = []  # since the last field
    seen: set[str] = set()
    is_new = False
    for row in rows:
        text = " ".join(filter(None, row.cells)).strip()
        if has_headings and (found := Headings.find(row.cells)):
            # Headings repeat at the top of each page. After a title that is new, they begin a new table.
            headings, is_new = found, any(_plain(own) not in seen for own in between)
            continue
        count = len(listings[-1].entries) if listings else 0
        entry = headings.entry(row.line, row.cells) if headings else None
        read = entry if has_headings else _unheaded(row.line, text[:500], count + 1)
        if read is None or listings and not is_new and len(between) > 1 and _is_astray(read, listings[-1]):
            between.append(row)
            continue
        starts = isinstance(read, Entry) and read.start is not None
        if not has_headings:
            is_new = not starts and any(re.search(r"\w\.[A-Za-z]{3}\b|^01\s", _plain(own, False)) for own in between)
        if not listings or (_starts_over(read, listings[-1]) if starts else is_new):
            listings.append(Listing([name, *(_plain(own, False) for own in between)]))
        elif not starts and (unread := [own for own in between if _is_like_field(own, has_headings)]):
            # With lengths alone, a row that is passed over would shift every field after it.
            listings[-1].fault = listings[-1].fault or (unread[0].line, "this row's length cannot be read")
        seen.update(map(_plain, between))
        between, is_new = [], False
        if isinstance(read, str):
            listings[-1].fault = listings[-1].fault or (row.line, read)
        else:
            listings[-1].entries.append(read)
    return [_closed(listing) for listing in listings]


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
