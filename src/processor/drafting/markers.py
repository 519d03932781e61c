"""Texts among a column's numbers that stand for a value, or beside one: Suppressed, <5, 7**, -999."""

import re
from collections.abc import Sequence

import polars as pl

from processor.core.errors import listed
from processor.core.structs import Struct
from processor.drafting.model import Note

_KNOWN = re.compile(
    r"(?i)[^\w]+|[<>≤≥]=? ?[\d.,]+%?|\(?[a-z]\)?|[(\[][a-z]{1,3}[)\]]|n[./]? ?[a-z]\.?|k\. ?a\.|nr[a-z]|dsu|unk\w*"
    r"|.*(suppress|withheld|unreliable|missing|mask|redact|confidential|censor|insufficient|refused|pending).*"
    r"|(not?|data not|too) \w+( \w+)?|(less|fewer) than \w+|#.+[!?a]|\(formula\)"
)
_BESIDE = re.compile(
    r"(?P<before>[*†‡§~]*) ?(?P<number>-?\$?[\d.,]*\d%?)(?P<after> ?[*†‡§#^]+| ?\([a-zA-Z]{1,2}\)| [a-z]{1,3})?"
)
_SENTINEL = r"^-(?:9{2,}|8{3,}|7{3,}|6{6,}|5{6,}|3{6,}|2{6,})(?:\.0+)?$"
_MOST_WORDS = 12
_NUMBERS_FOR_A_WORD = 8  # so many different numbers show that an unknown word is no value of the same kind


class Markers(Struct, frozen=True):
    alone: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()

    @property
    def blanks(self) -> tuple[str, ...]:
        """How SAS and Stata print a missing value. It says nothing more, so it needs no flag."""
        return tuple(text for text in self.alone if text == ".")

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(text for text in dict.fromkeys([*self.alone, *self.beside]) if text != ".")

    def plus(self, other: "Markers") -> "Markers":
        return Markers(self.alone + other.alone, self.beside + other.beside, self.notes + other.notes)

    def taken_from(self, texts: pl.Series) -> pl.Series:
        """The numbers, without these."""
        numbers = texts.filter(~texts.is_in(list(self.alone))) if self.alone else texts
        return numbers.str.replace(f"^(?:{_BESIDE.pattern})$", "${number}") if self.beside else numbers


def markers_among(misfits: Sequence[str], numbers: int, name: str) -> Markers | None:
    """None if the texts that are no numbers look like values. `numbers` counts the distinct others."""
    alone: list[str] = []
    beside: dict[str, None] = {}
    for text in misfits:
        found = _BESIDE.fullmatch(text)
        if found and (marks := [mark.strip() for mark in (found["before"], found["after"]) if mark]):
            beside |= dict.fromkeys(marks)
            numbers += 1
        elif _KNOWN.fullmatch(text) or not re.search(r"[\d;]", text):
            alone.append(text)
        else:
            return None
        if len(alone) + len(beside) > _MOST_WORDS:
            return None
    is_age = re.search(r"(^|_)(age|grade)(_|$)", name) and any(re.search(r"\d", text) for text in alone)
    # A letter is a mark only among many numbers: K is a grade, and A a class.
    unknown = [
        text
        for text in alone
        if not _KNOWN.fullmatch(text) or len(text) == 1 and text.lower() not in "x" and text.isalpha()
    ]
    if is_age or not numbers or numbers < _NUMBERS_FOR_A_WORD * len(unknown):
        return None
    markers = Markers(tuple(alone), tuple(beside))
    if not markers.flags:
        return markers
    shown = listed((f'"{text}"' for text in markers.flags), 4)
    return Markers(
        markers.alone, markers.beside, (Note(f"numbers, with {shown} kept in the flag column", bool(unknown)),)
    )


def sentinels_in(numbers: pl.Series) -> Markers:
    """Negative numbers such as -999, in a column that has no others."""
    negative = numbers.filter(numbers.str.starts_with("-"))
    if negative.is_empty() or len(negative) == len(numbers) or not negative.str.contains(_SENTINEL).all():
        return Markers()
    doubt = f"{listed(negative)} is taken to mean no value, since no other is negative; it is kept in the flag column"
    return Markers(tuple(negative), (), (Note(doubt, is_doubt=True),))
