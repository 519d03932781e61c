"""A table's source columns, by old name: its own, and those that are the same in every row of its file."""

from collections.abc import Mapping

import polars as pl

from processor.config.var_map import Row
from processor.core.errors import DataError
from processor.core.regexes import matches
from processor.core.tables import LINE, nulls, repeated, where
from processor.mapping.rows import Mapper
from processor.readers.model import TextTable

Constants = Mapping[str, str | pl.Series | None]  # a series where the table is that of several files


class SourceColumns:
    def __init__(self, text: TextTable, constants: Constants, mapper: Mapper) -> None:
        self._text, self._constants, self._mapper = text, constants, mapper
        self._cells = text.cells.to_dict()
        self._height = text.cells.height
        self._reported: set[str] = set()
        self.any_taken = False  # of the table's own

    def has(self, name: str, row: Row) -> bool:
        if choices := self._text.header.unclear.get(name):
            raise DataError(
                f'{row.where}: {self._mapper.file} has {len(choices)} columns called "{name}". '
                f"Write {' or '.join(choices[:5])} as the old_name."
            )
        return name in self._constants or name == "_line" or self.is_in_header(name)

    def is_in_header(self, name: str) -> bool:
        return name in self._text.header.positions

    def header(self, name: str) -> str:
        """The name as the file spells it."""
        header = self._text.header
        return header.names[header.positions[name]] if name in header.positions else name

    def marks(self, name: str) -> pl.Series | None:
        is_cell = self.is_in_header(name) and name not in self._constants
        return self._text.marks_of(self._text.header.positions[name]) if is_cell else None

    def label(self, name: str) -> str:
        """What the file itself says that the column holds, as a Stata file does."""
        return self._text.sheet.descriptions.get(self._text.header.positions.get(name, -1), "")

    def take(self, name: str, row: Row) -> pl.Series:
        if name == "_line":
            return self._cells[LINE].cast(pl.Int64)
        if name in self._constants:
            value = self._constants[name]
            return value.alias(name) if isinstance(value, pl.Series) else repeated(name, value, self._height)
        self.any_taken = True
        place = self._text.header.positions[name]
        if str(place) not in self._cells:
            return nulls(name, pl.String(), self._height)
        column = self._without_errors(self._cells[str(place)], name, row)
        if (decimals := self._text.sheet.implied.get(place)) and row.type.is_number and not row.formats:
            self._refuse_unwritten_decimals(column, decimals, name, row)
        return column

    def _refuse_unwritten_decimals(self, column: pl.Series, decimals: int, name: str, row: Row) -> None:
        if column.str.contains("[1-9]").any() and not column.str.contains("[.,]").any():
            raise DataError(
                f'{row.where}: the layout of {self._mapper.file} gives "{name}" {decimals} decimals, but no value has '
                f"a point, so {column.drop_nulls()[0]} could be either. Set this row's format to "
                f"implied:{decimals} to apply them, or implied:0 to take the numbers as they are."
            )

    def _without_errors(self, column: pl.Series, name: str, row: Row) -> pl.Series:
        """A cell such as #DIV/0! is a problem, unless `missing` or `flags` lists it."""
        bad = self._text.bad_cells
        if not bad.height:
            return column
        lines = self._cells[LINE].cast(pl.Int64)
        bad = bad.filter(
            pl.col("column") == column.name,
            ~pl.col("raw").is_in([*self._mapper.spelling.missing, *row.missing]),
            pl.col("line").is_in(lines.implode()),
        )
        if row.flags:
            bad = bad.filter(~matches(bad["raw"], row.flags.listed if row.type.kind == "string" else row.flags.alone))
        if name not in self._reported:
            self._reported.add(name)
            self._mapper.findings.problems.append(bad.with_columns(column=pl.lit(name)))
        return where(~lines.is_in(bad["line"].implode()), column)
