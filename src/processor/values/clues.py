"""What a column's texts say about how they are to be read. Other columns and files may add to it."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

import polars as pl

from processor.core.structs import Struct, field

# So many values prove a reading beyond a typo.
ENOUGH = 3
_FEW = 100  # texts, which Python goes through sooner than Polars starts to
POINT, COMMA = ".", ","
STORED, SEMICOLONS = "stored", "semicolons"  # styles of numbers, besides that of other text
MONTH_FIRST, DAY_FIRST = "mdy", "dmy"

_IN_WORDS = {
    POINT: "a decimal point",
    COMMA: "a decimal comma",
    MONTH_FIRST: "the month first",
    DAY_FIRST: "the day first",
}


class Question(Enum):
    DECIMAL_MARK = auto()
    DATE_ORDER = auto()


class Basis(Enum):
    PROVEN = auto()  # by values that only this reading fits
    PRESUMED = auto()  # nothing speaks against the usual reading
    UNCLEAR = auto()


class Tally(NamedTuple):
    distinct: int
    examples: tuple[str, ...]  # the first, as many as are ENOUGH

    @property
    def example(self) -> str:
        return self.examples[0]


class Choice(Struct, frozen=True, kw_only=True):
    """How one column was read, where there are two ways."""

    question: Question
    style: str  # columns in different styles, such as 3/4/2020 and 3.4.2020, say nothing of each other
    reading: str
    basis: Basis
    proofs: Tally | None
    turnable: Tally | None  # the values that the other reading would change
    rivals: Mapping[str, Tally] = field(default_factory=dict)  # the proofs of another reading
    is_listed: bool = False  # the var_map names both readings


class ShortYears(NamedTuple):
    """The years that were written with two digits, as they were read."""

    years: frozenset[int]
    earliest: str
    first_year: int  # of the hundred that they were put in


class Largest(NamedTuple):
    value: float
    row: int


class Scale(NamedTuple):
    """A number column's largest percentage, as a fraction, and its largest other number."""

    percentage: Largest | None
    plain: Largest | None


class UnclearError(Exception):
    """Two readings fit a column, and differ."""

    def __init__(self, example: str, advice: str) -> None:
        super().__init__(advice)
        self.example = example


def tally(texts: pl.Series, chosen: pl.Series) -> Tally | None:
    some = texts.filter(chosen)
    distinct = list(dict.fromkeys(some.to_list())) if len(some) < _FEW else some.unique(maintain_order=True)
    return Tally(len(distinct), tuple(distinct[:ENOUGH])) if len(some) else None


def added(tallies: Iterable[Tally | None]) -> Tally | None:
    """Of a column's portions. A value that is in several counts once only while there are too few to prove much."""
    found = list(filter(None, tallies))
    examples = tuple(dict.fromkeys(example for each in found for example in each.examples))
    distinct = sum(each.distinct for each in found) if len(examples) >= ENOUGH else len(examples)
    return Tally(distinct, examples[:ENOUGH]) if found else None


def outweighs(commas: int, turnable: int) -> bool:
    """Whether values that prove a decimal comma are too many to be typos among those that it would change."""
    return commas >= turnable or commas >= max(ENOUGH, turnable / 20)


def in_words(reading: str) -> str:
    return _IN_WORDS.get(reading, f"the order {reading}")


def doubt(question: Question, example: str) -> str:
    """What is unclear about a value, and the settings that settle it."""
    if question is Question.DECIMAL_MARK:
        return (
            "could have a decimal point or a decimal comma, and nothing settles which. "
            'Give the parser `decimal: "."` or `decimal: ","`.'
        )
    return (
        "could have the month or the day first, and nothing settles which. Add "
        f"`{setting(MONTH_FIRST, example)}` or `{setting(DAY_FIRST, example)}` to the config or the "
        "parser, or put just that format in the var_map's `format`."
    )


def setting(reading: str, example: str) -> str:
    """The parser's setting that reads the example in this way."""
    if reading in (POINT, COMMA):
        return f'decimal: "{reading}"'
    day = example.split(":")[0].rsplit(" ", ":" in example)[0]
    gap = next((letter for letter in day if not letter.isdigit()), "")
    is_long = any(len(part) == 4 for part in day.split(gap)) if gap else len(day) == 8
    directives: Mapping[str, str] = {"m": "%m", "d": "%d", "y": "%Y" if is_long else "%y"}
    return f"date-format: '{gap.join(directives[part] for part in reading)}'"
