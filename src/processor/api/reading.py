"""Read a file's tables with no config."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from processor.config.definition import Vocabulary
from processor.config.document import Items, Node, Section, Text
from processor.config.functions import Functions
from processor.config.parser_settings import PARSER_SETTINGS, Parser
from processor.config.parsers import Parsers
from processor.config.rules import validated
from processor.core import problems
from processor.core.errors import ConfigError, Mistakes, Where, shown
from processor.core.machine import core_count
from processor.core.structs import Struct
from processor.core.texts import as_text
from processor.engine.cache import DiskCache
from processor.readers.model import Request, Role, TextTable
from processor.readers.registry import FORMATS
from processor.sources.files import SourceFile, unpacked
from processor.sources.matching import Folder
from processor.table_finder.reading import read_file
from processor.table_finder.shown import every_row, printed_places

if TYPE_CHECKING:
    import pandas as pd


class TableRow(NamedTuple):
    line: int
    role: Role
    cells: tuple[str | None, ...]
    marks: tuple[str | None, ...]


class FoundTable(Struct, frozen=True, dict=True):
    """One table of a file, as text."""

    _text: TextTable
    file: str

    @property
    def title(self) -> str:
        return self._text.title

    @property
    def sheet(self) -> str:
        return self._text.sheet.name

    @cached_property
    def _places(self) -> list[int]:
        return printed_places(self._text)

    @property
    def columns(self) -> list[str]:
        return [self._text.header.names[place] for place in self._places]

    @property
    def problems(self) -> pl.DataFrame:
        """With the columns of problems.csv, and the remedy."""
        found = problems.gathered([*self._text.findings.problems, self._bad_cells()])
        return problems.for_users(found.with_columns(file=pl.lit(self.file))).with_columns(found["remedy"])

    def _bad_cells(self) -> pl.DataFrame:
        bad, names = self._text.bad_cells, {str(place): name for place, name in enumerate(self._text.header.names)}
        lines = self._text.cells.to_series().cast(pl.Int64)
        return bad.filter(pl.col("line").is_in(lines.implode())).with_columns(pl.col("column").replace(names))

    @property
    def rows(self) -> Iterator[TableRow]:
        """Every row as it is printed, from the titles to the notes."""
        return (TableRow(*row) for row in every_row(self._text, self._places))

    def to_polars(self) -> pl.DataFrame:
        """The records, with `_section`, `_table` and what `unpivot` and `capture` make, where there are any."""
        header, cells = self._text.header, self._text.cells
        added = range(len(header.names) - header.added, len(header.names))
        places = [*(place for place in self._places if place not in header.unpivoted), *added]
        blank = pl.Series(dtype=pl.String).clear(cells.height)
        columns = {header.names[place]: as_text(cells.get_column(str(place), default=blank)) for place in places}
        captures = {name: pl.lit(text, pl.String) for name, text in self._text.captures.items()}
        return pl.DataFrame(columns).with_columns(**captures)

    def to_pandas(self) -> "pd.DataFrame":
        return self.to_polars().to_pandas()

    def __repr__(self) -> str:
        title = " ".join(self.title.split())[:60] or self.sheet or self.file
        return f"<table {title!r}: {self._text.cells.height:,} records of {len(self.columns):,} columns>"


def read(path: str | Path, **settings: Any) -> list[FoundTable]:
    """A file's tables, found as a run finds them. `settings` are a parser's, with _ for -."""
    parser = parser_from(settings, Where("processor.read"))
    path = Path(path).expanduser()
    if not path.is_file():
        raise ConfigError(f"{shown(path)} is no file. Check the path.")
    members = unpacked(SourceFile.at(path))
    beside = [SourceFile.at(other) for other in sorted(path.parent.iterdir()) if other.is_file()]
    folder, tables = Folder([*beside, *members], path.parent), []
    code_pages = {file.name.lower(): file for file in (*beside, *members) if file.name.lower().endswith(".cpg")}
    layouts = [folder.layout_of(file, parser) for file in members]
    for file, layout in zip(members, layouts, strict=True):
        if len(members) == 1 or file not in layouts and file.name.lower() not in code_pages:
            code_page = code_pages.get(file.name.lower()[:-4] + ".cpg")
            request = Request(file, parser, layout=layout, code_page=code_page, cache=DiskCache(), workers=core_count())
            tables += [FoundTable(table, file.name) for table in read_file(request).tables]
    return tables


def parser_from(settings: Mapping[str, Any], where: Where) -> Parser:
    """Settings that were given outside a config, checked as they are in one."""
    formats = {name: kind.settings for name, kind in FORMATS.items()}
    rules = PARSER_SETTINGS | {key: rule for declared in formats.values() for key, rule in declared.items()}
    given = {name.replace("_", "-"): value for name, value in settings.items() if value is not None}
    mistakes = Mistakes()
    checked = validated(rules, _node(given, where), "the settings", mistakes)
    mistakes.raise_any()
    folder = Path.cwd()
    return Parsers(Section(where), folder, Vocabulary(formats, {}, ()), Functions(folder)).resolve(checked)


def _node(value: Any, where: Where) -> Node:
    if isinstance(value, Mapping):
        return Section(where, [(Text.at(where, str(key)), _node(item, where)) for key, item in value.items()])
    if isinstance(value, list | tuple | range):
        return Items(where, [_node(item, where) for item in value])
    return Text.at(where, str(getattr(value, "pattern", value)))
