"""What a reader is asked for, and what it hands back."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.config.parser_settings import Parser
from processor.config.rules import Settings
from processor.core import problems
from processor.core.ledger import Account, Findings
from processor.core.structs import Struct, field
from processor.sources.files import SourceFile

T = TypeVar("T")
Read = Callable[[int], bytes]

HEAD_ROWS = 50
TAIL_ROWS = 20
LEFT_OUT_EXAMPLES = 3  # of the rows that a table leaves out for one reason
BLANK = "blank rows"
ABOVE = "titles and header"
SET_ASIDE = "set aside as problems"
COPIED = "a second copy of the table"
# `place` counts columns from 0. Several marks of one cell are joined by commas.
MARKS = pl.Schema({"line": pl.UInt32(), "place": pl.UInt32(), "mark": pl.String()})
NO_MARKS = pl.DataFrame(schema=MARKS)

Role = Literal["title", "header", "record", "section", "total", "note", "skipped"]


class Row(NamedTuple):
    line: int
    cells: Sequence[str]


class Span(NamedTuple):
    """Merged cells, inclusive. Lines count from 1 and columns from 0."""

    top: int
    left: int
    bottom: int
    right: int


class Aside(NamedTuple):
    """A line of text that a reader left out of its grid, such as a page's footer."""

    line: int
    reason: str
    text: str


def every_column(head: Sequence[Row]) -> list[int] | None:
    return None


class Cache(Protocol):
    digests: dict[Path, str | None]  # of the files that have been hashed in this run

    def remembered(
        self, file: SourceFile, settings: object, compute: Callable[[], T], suffices: Callable[[T], bool] = ...
    ) -> T: ...

    def hashing(self, file: SourceFile, read: Read) -> Read:
        """For a reader that takes the bytes on disk from first to last, so that nothing need read them again."""


class NoCache:
    def __init__(self) -> None:
        self.digests: dict[Path, str | None] = {}

    def remembered(
        self, file: SourceFile, settings: object, compute: Callable[[], T], suffices: Callable[[T], bool] = bool
    ) -> T:
        return compute()

    def hashing(self, file: SourceFile, read: Read) -> Read:
        return read


class Request(Struct, frozen=True):
    file: SourceFile
    parser: Parser
    wanted: frozenset[str] | None = None  # the var_map's old names; None asks for every column
    whole_numbers: frozenset[str] = frozenset()  # of those, the ones whose text is of no use if it is a plain integer
    maps_sheet: bool = False  # the var_map keeps each sheet's name beside its records
    layout: SourceFile | None = None
    code_page: SourceFile | None = None
    head_only: bool = False  # the first records will do
    cache: Cache = field(default_factory=NoCache)
    workers: int = 1
    is_alone: bool = False  # it is large, and no other file of its size keeps the other cores busy
    portion_bytes: int | None = None  # in memory, past which it may come in portions; None asks for it whole
    # Given a grid's first rows, the positions that must be read below them; None is all of them.
    columns_needed: Callable[[Sequence[Row]], list[int] | None] = every_column

    @property
    def head_rows(self) -> int:
        return max((HEAD_ROWS, *(self.parser.header or ()))) + 10


class Sheet(Struct):
    """A grid of cells as a person sees them: a worksheet, an HTML table, a table of a PDF or a text file.

    Titles, headers, totals and notes are rows like any other. The table finder tells them apart.
    """

    cells: pl.DataFrame  # LINE and the columns that were read, named by position; no blank rows
    records: int  # all that it holds, counted apart from `cells`
    name: str = ""
    names: Sequence[str] | None = None  # where the format itself names the columns
    head: Sequence[Row] = ()  # else the first rows, whole, among which the header is
    is_whole: bool = True  # false where `cells` leaves out columns that were not asked for
    has_parsed_numbers: bool = False  # some `whole_numbers` have lost their text, so it will do only if it is plain
    is_hidden: bool = False
    tail: Sequence[Row] = ()
    goes_on: bool = False  # it is a portion of a large file, and not the last
    rows_above: int = 0  # in the portions before it
    merged: Sequence[Span] | None = None  # None where the format cannot say; the table finder applies them
    marks: pl.DataFrame = field(default_factory=lambda: NO_MARKS)  # raised footnote marks, which `cells` lacks
    ragged: Sequence[Row] = ()  # rows with more or fewer cells than the others, which `cells` lacks
    counts_cells: int = 0  # how many the others have, in formats where a row's length matters
    heading: frozenset[int] = frozenset()  # lines that the format sets as a header
    bold: frozenset[int] = frozenset()  # lines whose every filled cell is bold
    ruled: frozenset[int] = frozenset()  # lines with a rule above them
    spaced: frozenset[int] | None = None  # lines with a blank above them; None where gaps in the numbering tell
    caption: str = ""  # this table's title, where it is no row of the grid
    title: str = ""  # all the text around the grid that `capture` may read, nearest first
    aside: Sequence[Aside] = ()  # counted in `dropped` too
    dropped: Counter[str] = field(default_factory=Counter)
    # `column` holds the cells joined by spaces, for `skip`
    bad_records: pl.DataFrame = field(default_factory=lambda: problems.NONE)
    bad_cells: pl.DataFrame = field(default_factory=lambda: problems.NONE)  # `column` is the position
    implied: Mapping[int, int] = field(default_factory=dict)  # position: the decimals that a layout declares
    descriptions: Mapping[int, str] = field(default_factory=dict)  # position: the variable's label
    stored_values: bool = False  # its numbers and dates were stored as such, not typed as text
    mark_is_open: bool = False  # 1.234 may be a thousand
    may_hold_rounded_ids: bool = False
    pages: Mapping[int, int] = field(default_factory=dict)  # page: its first line
    details: dict[str, str] = field(default_factory=dict)  # the settings that were worked out
    findings: Findings = field(default_factory=Findings)

    @property
    def is_portion(self) -> bool:
        return self.goes_on or self.rows_above > 0


class Format(NamedTuple):
    read: Callable[[Request], list[Sheet]]
    recognises: Callable[[bytes, Request], bool]  # given the file's first bytes
    settings: Settings = {}
    slow: bool = False  # worth caching
    # The one sheet, as several that each have some of its rows. Each has the file's `head`, and the last its `tail`.
    portions: Callable[[Request], Iterator[Sheet]] | None = None
    # The one sheet of each of some small files, by its place among the requests. Those left out are read alone.
    together: Callable[[Sequence[Request]], Mapping[int, Sheet]] | None = None


class Correction(NamedTuple):
    """What a setting overwrote in one column."""

    column: str
    setting: str
    before: pl.Series  # a value for each record


class LeftOut(NamedTuple):
    """The rows of one table that did not become records, for one reason."""

    role: Role
    reason: str  # as the ledger gives it
    lines: NDArray[np.integer]
    examples: Sequence[Row]


class TextTable(Struct):
    """A sheet's records, under their header."""

    sheet: Sheet
    header: "Header"
    cells: pl.DataFrame
    captures: Mapping[str, str | None]
    account: Account
    findings: Findings
    bad_cells: pl.DataFrame
    total: pl.DataFrame | None = None  # the one row that `totals` names, which is checked once it has its types
    title: str = ""
    rows: range = range(0)  # where it stands among its sheet's rows, from its titles to its notes
    corrections: list[Correction] = field(default_factory=list)
    left_out: Sequence[LeftOut] = ()
    advice: Mapping[str, str] = field(default_factory=dict)  # setting: the regex that would settle its problems
    marks: Mapping[int, pl.Series] = field(default_factory=dict)

    def marks_of(self, place: int) -> pl.Series | None:
        """The footnote marks of a column, one for each row of `cells`; None if it has none."""
        return self.marks[place].head(self.cells.height) if place in self.marks else None


class Header(NamedTuple):
    names: tuple[str, ...]  # repeats are City#1, City#2
    lines: tuple[int, ...]
    positions: Mapping[str, int]  # of the wanted names that it has
    unclear: Mapping[str, tuple[str, ...]]  # wanted names that fit several columns
    unpivoted: tuple[int, ...] = ()  # the positions that `unpivot` turns into rows
    added: int = 0  # how many of the last names are not the file's, but made by a setting

    @property
    def used(self) -> set[int]:
        return {*self.positions.values(), *self.unpivoted}

    @property
    def score(self) -> int:
        return len(set(self.positions.values())) + len(self.unclear) + bool(self.unpivoted)

    @property
    def last_line(self) -> int:
        return max(self.lines, default=0)
