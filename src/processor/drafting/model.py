"""What is known of a folder's files, and what a draft says about them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from processor.core.structs import Struct, field
from processor.sources.files import SourceFile
from processor.values.spelling import Spelling

Value = str | Sequence["Value"] | Mapping[str, "Value"]


class Note(NamedTuple):
    """A choice with its evidence. It is a doubt if the evidence does not settle it."""

    text: str
    is_doubt: bool = False

    def __str__(self) -> str:
        return f"REVIEW: {self.text}" if self.is_doubt else self.text


class DraftedSetting(NamedTuple):
    value: Value
    why: Note


class Omission(NamedTuple):
    """A file, or tables of one, that the draft does not read."""

    path: str
    why: str
    is_doubt: bool = False
    tables: str = ""


class Source(Struct, eq=False, kw_only=True):
    """A data file, and the parser settings that it needs."""

    file: SourceFile
    format: str
    settings: dict[str, DraftedSetting] = field(default_factory=dict)
    pieces: list["Piece"] = field(default_factory=list)

    @property
    def path(self) -> str:
        return self.file.name


class Piece(Struct, eq=False, kw_only=True):
    """One table of a file. Of a long one, `cells` has the first records and every unusual kind of value."""

    source: Source
    number: int  # among its file's tables, from 1
    sheet: str
    title: str
    cells: pl.DataFrame  # text, under the headers
    rows: int
    leading_rows: int  # how many rows of `cells` are its first records, in order
    has_header: bool
    is_stacked: bool  # its header has several rows
    spelling: Spelling
    labels: dict[str, str]  # header: the variable's label
    implied: dict[str, int]  # header: the decimals that a layout declares
    errors: dict[str, list[str]]  # header: texts such as #DIV/0!
    hashes: dict[str, pl.Series]  # of a long table's likely keys: the smallest, repeats included
    settings: dict[str, DraftedSetting] = field(default_factory=dict)  # that settle its doubtful rows
    notes: list[Note] = field(default_factory=list)

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def is_whole(self) -> bool:
        return self.leading_rows == self.rows

    @property
    def place(self) -> str:
        """Within its file."""
        is_alone = self.sheet and sum(piece.sheet == self.sheet for piece in self.source.pieces) == 1
        return f'"{self.sheet}"' if is_alone else f"table {self.number}"

    @property
    def name(self) -> str:
        return self.path if len(self.source.pieces) == 1 else f"{self.place} of {self.path}"


class SetAside(NamedTuple):
    """Tables that are no part of the drafted one."""

    pieces: Sequence[Piece]
    why: Note
    is_summary: bool = False


class Column(Struct, eq=False, kw_only=True):
    """One thing, under whatever header each file gives it."""

    headers: list[str]
    texts: list[tuple[pl.Series, Spelling]] = field(default_factory=list)
    label: str = ""
    implied: int = 0
    errors: list[str] = field(default_factory=list)
    is_zero_padded: bool = False  # as the numbers of a fixed-width file are
    notes: list[Note] = field(default_factory=list)
    new_name: str = ""
    copied_to: str = ""  # where `new_name` is a helper that several sheets of one file fill
    is_repeated: bool = False  # by `unpivot`
    fixed_type: tuple[str, str] | None = None  # a type and a format that its values have no say in

    @property
    def header(self) -> str:
        return self.headers[-1]
