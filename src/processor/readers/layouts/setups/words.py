"""What the syntaxes of SAS and SPSS share: words, lists of names, and fields placed by a moving pointer."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from processor.core import limits
from processor.core.structs import Struct, field, replace
from processor.readers.codebooks import Code, Coding
from processor.readers.layouts.model import Entry, Listing, RecordType, Setup

QUOTED = r"""'(?:[^']|'')*'|"(?:[^"]|"")*\""""
NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)")


class Unreadable(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line, self.reason = line, reason


class Word(NamedTuple):
    text: str
    line: int

    @property
    def key(self) -> str:
        """Neither language minds case."""
        return self.text.lower()

    @property
    def is_quoted(self) -> bool:
        return len(self.text) > 1 and self.text[0] in "'\""

    @property
    def unquoted(self) -> str:
        return self.text[1:-1].replace(self.text[0] * 2, self.text[0]) if self.is_quoted else self.text


class Words:
    """A statement, read from its start."""

    def __init__(self, words: Iterable[Word]) -> None:
        self._left = deque(words)
        self.line = self._left[0].line if self._left else 1

    def __bool__(self) -> bool:
        return bool(self._left)

    def peek(self, ahead: int = 0) -> Word:
        return self._left[ahead] if ahead < len(self._left) else Word("", self.line)

    def take(self) -> Word:
        word = self._left.popleft() if self._left else self.peek()
        self.line = word.line
        return word

    def takes(self, *keys: str) -> bool:
        """Whether one of them is next, and was taken."""
        return self.peek().key in keys and bool(self.take().text)

    def whole_number(self) -> int:
        if not (word := self.take()).text.isdecimal() or len(word.text) > 9:
            raise self.unreadable(word)
        return int(word.text)

    def code(self) -> Code | None:
        """A number or a quoted text, if one is next."""
        if self.peek().is_quoted:
            return self.take().unquoted.strip()
        sign = -1 if self.peek().text == "-" and NUMBER.fullmatch(self.peek(1).text) and self.take() else 1
        return sign * float(self.take().text) if NUMBER.fullmatch(self.peek().text) else None

    def number_after(self, key: str) -> int | None:
        """As in LRECL=270, anywhere in the statement."""
        found = re.search(rf"\b{key} (?:= )?(\d{{1,9}})\b", " ".join(word.key for word in self._left))
        return int(found[1]) if found else None

    def remaining(self) -> list[str]:
        return [word.key for word in self._left]

    @staticmethod
    def unreadable(word: Word) -> Unreadable:
        return Unreadable(word.line, f'"{word.text}" is not understood here' if word.text else "it ends too early")


def words_of(text: str, pattern: re.Pattern[str], line: int = 1) -> Iterator[Word]:
    position = 0
    for found in pattern.finditer(text):
        line += text.count("\n", position, position := found.start())
        yield Word(found[0], line)


def numbered(first: Word, last: Word) -> list[str]:
    """V1, V2 and V3, from V1 and V3."""
    ends = [re.fullmatch(r"(.*?)(\d{1,9})", word.text) for word in (first, last)]
    if not ends[0] or not ends[1] or not 0 <= int(ends[1][2]) - int(ends[0][2]) <= limits.COLUMNS:
        raise Words.unreadable(last)
    return [f"{ends[0][1]}{n:0{len(ends[0][2])}}" for n in range(int(ends[0][2]), int(ends[1][2]) + 1)]


class Placement(Struct):
    """The fields of one kind of record, and the pointer that places them."""

    code: str | None = None  # that marks this kind, in a file of several
    entries: list[Entry] = field(default_factory=list)
    column: int = 1
    card: int = 1
    cards: int = 1

    def add(self, name: str, line: int, width: int, decimals: int = 0) -> None:
        if len(self.entries) == limits.COLUMNS:
            raise Unreadable(line, f"it has more than the limit of {limits.COLUMNS:,} fields")
        self.entries.append(
            Entry(line=line, name=name, start=self.column, length=width, decimals=decimals, card=self.card)
        )
        self.column += width

    def go_to_card(self, card: int) -> None:
        self.card, self.cards, self.column = max(1, card), max(self.cards, card), 1


class Dictionary(Struct):
    """What a setup file says of its variables, by their names in lower case."""

    descriptions: dict[str, str] = field(default_factory=dict)
    labels: dict[str, dict[Code, str]] = field(default_factory=dict)
    missing: dict[str, list[tuple[Code, Code]]] = field(default_factory=dict)

    def coded(self, entry: Entry) -> Entry:
        key = entry.name.lower()
        coding = Coding(
            description=self.descriptions.get(key, ""),
            labels=self.labels.get(key, {}),
            missing=self.missing.get(key, ()),
        )
        return replace(entry, coding=coding)


def listings_of(
    placements: Sequence[Placement], dictionary: Dictionary | None, setup: Setup, type_field: Entry | None
) -> list[Listing]:
    """`type_field` holds the code that tells the kinds of record apart."""
    listings = []
    codes = dict.fromkeys(found.code for found in placements if found.code is not None)
    for placement in (found for found in placements if found.entries):
        heading, record_type = [], None
        if placement.code is not None:
            if type_field is None or placement.cards > 1:
                raise Unreadable(
                    placement.entries[0].line or 1, "how its kinds of record are told apart is not understood"
                )
            heading = [f"record type {placement.code}"]
            record_type = RecordType(
                offset=(type_field.start or 1) - 1,
                width=type_field.length or 1,
                code=placement.code,
                other_codes=tuple(code for code in codes if code != placement.code),
            )
        entries = list(map(dictionary.coded, placement.entries)) if dictionary else placement.entries
        listings.append(Listing(heading, entries, setup=replace(setup, cards=placement.cards, record_type=record_type)))
    return listings
