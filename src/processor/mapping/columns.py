"""Map one table of text: choose the var_map's rows for its file, and rename and type its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import polars as pl

from processor.config.var_map import Row
from processor.core.errors import DataError, Where, listed
from processor.core.tables import FILE, LINE, Table, nulls, repeated, where
from processor.core.texts import as_text
from processor.mapping.derive import PART, glued, held, marker
from processor.mapping.near_names import likeness as likeness
from processor.mapping.near_names import near_headers
from processor.mapping.rows import Columns, Mapper, first_values
from processor.mapping.totals import check_total
from processor.readers.model import Request, TextTable

OF_EVERY_FILE = ("_file", "_sheet", "_line", "_group")
OF_FETCHED_FILES = ("_url", "_published", "_fetched", "_granularity")


class Lack(NamedTuple):
    """A column that the var_map names and a file does not have."""

    row: Row
    old_name: str
    column: str  # what a table that it is merged with would have to supply
    line: int | None
    near: str | None  # an unmapped header that it was probably renamed to
    is_null: bool


@dataclass
class Mapped:
    table: Table
    mapper: Mapper  # with this file's spelling
    held: set[str] = field(default_factory=set)  # the new names that the file itself supplies
    origins: dict[str, str] = field(default_factory=dict)
    lacks: list[Lack] = field(default_factory=list)
    unmapped_headers: list[str] = field(default_factory=list)


def wanted_names(rows: Sequence[Row], supplied: Sequence[str]) -> frozenset[str]:
    names = {name for row in rows for name in (row.old_name, *row.parts) if name}
    return frozenset(names - {*OF_EVERY_FILE, *OF_FETCHED_FILES, *supplied})


def map_table(
    text: TextTable, rows: Sequence[Row], constants: Mapping[str, str | None], mapper: Mapper, request: Request
) -> Mapped:
    file, header, sheet, parser = request.file.name, text.header, text.sheet, request.parser
    spelling = replace(
        mapper.spelling,
        missing=parser.missing,
        decimal=parser.decimal,
        mark_is_open=sheet.mark_is_open,
        stored_values=sheet.stored_values,
        may_hold_rounded_ids=sheet.may_hold_rounded_ids,
        date_formats=parser.date_formats,
        two_digit_years_from=parser.two_digit_years_from,
    )
    mapper = replace(mapper, spelling=spelling, file=file)
    origin = Table.of(text.cells[LINE].to_frame().with_columns(pl.lit(file).alias(FILE)))
    constants = {**constants, **text.captures, "_file": file, "_sheet": sheet.name or None}
    sources = _Sources(text, constants, mapper, origin)
    mapped = Mapped(origin, mapper)
    columns: Columns = {}
    waiting: set[str] = set()
    for row in rows:
        names = [row.old_name] if sources.has(row.old_name, row) or len(row.parts) < 2 else list(row.parts)
        present = [name for name in names if sources.has(name, row)]
        is_partial = len(names) > len(present) and (present or set(names) & set(mapper.var_map.schema) - {row.new_name})
        if any(name in header.positions for name in present) or not row.origin and row.source_file:
            mapped.held.add(row.new_name)
        if row.formula or len(names) > 1 and is_partial:
            waiting.add(row.new_name)
            columns[marker(row)] = repeated("", True, origin.height)
            columns |= {PART + name: as_text(sources.take(name, row)) for name in present}
        elif not row.old_name:
            columns = {name: nulls(name, dtype, origin.height) for name, dtype in row.columns.items()} | columns
        elif present:
            parts = [sources.take(name, row) for name in names]
            label = ";".join(
                header.names[header.positions[name]] if name in header.positions else name for name in names
            )
            is_typed_text = all(name in header.positions for name in names)
            own = (
                mapper
                if is_typed_text
                else replace(mapper, spelling=replace(spelling, stored_values=True, mark_is_open=False))
            )
            made = own.apply(row, parts[0] if len(parts) == 1 else glued(parts), origin, columns, label)
            if row.new_name in waiting:
                made = {held(row, name): values for name, values in made.items()}
                made[marker(row)] = repeated("", True, origin.height)
            columns |= first_values(columns, made, row)
        else:
            continue
        described = (
            ";".join(header.names[header.positions[n]] if n in header.positions else n for n in names) or row.origin
        )
        for name in row.columns:
            mapped.origins[name] = " or ".join(filter(None, [mapped.origins.get(name), described]))

    used = set(header.positions.values())
    mapped.unmapped_headers = [name for place, name in enumerate(header.names) if place not in used]
    if not sources.found:
        raise DataError(
            f"{Where(file, header.last_line or 1)}: the file has none of the var_map's columns"
            f"{f' ({listed(sorted(request.wanted), 6)})' if request.wanted else ''}. It has {listed(header.names)}. "
            "Add rows for them to the var_map; or narrow the pattern, if this file is not meant to be read."
        )
    mapped.lacks = _lacks(rows, sources, mapped, header.last_line or None)
    if parser.totals and text.total is not None:
        check_total(text, rows, parser.totals, mapper)
    mapped.table = origin.with_columns([values.alias(name) for name, values in columns.items()])
    return mapped


class _Sources:
    """A file's source columns, by old name."""

    def __init__(self, text: TextTable, constants: Mapping[str, str | None], mapper: Mapper, origin: Table) -> None:
        self.text, self.constants, self.mapper, self.height = text, constants, mapper, origin.height
        self.found, self._read = False, set(text.cells.columns)
        self._reported: set[str] = set()

    def has(self, name: str, row: Row) -> bool:
        if name in self.text.header.unclear:
            choices = self.text.header.unclear[name]
            raise DataError(
                f'{row.where}: {self.mapper.file} has {len(choices)} columns called "{name}". '
                f"Write {' or '.join(choices[:5])} as the old_name."
            )
        return name in self.constants or name == "_line" or name in self.text.header.positions

    def take(self, name: str, row: Row) -> pl.Series:
        if name == "_line":
            return self.text.cells[LINE].cast(pl.Int64)
        if name in self.constants:
            return repeated(name, self.constants[name], self.height)
        self.found = True
        place = self.text.header.positions[name]
        if str(place) not in self._read:
            return nulls(name, pl.String(), self.height)
        column = self._without_errors(self.text.cells[str(place)], name, row)
        decimals = self.text.sheet.implied.get(place)
        if decimals and row.type.is_number and not row.formats and column.str.contains("[1-9]").any():
            if not column.str.contains("[.,]").any():
                raise DataError(
                    f'{row.where}: the layout of {self.mapper.file} gives "{name}" {decimals} decimals, but no '
                    "value has "
                    f"a point, so {column.drop_nulls()[0]} could be either. Set this row's format to "
                    f"implied:{decimals} to apply them, or implied:0 to take the numbers as they are."
                )
        return column

    def _without_errors(self, column: pl.Series, name: str, row: Row) -> pl.Series:
        bad, lines = self.text.bad_cells, self.text.cells[LINE]
        if not bad.height:
            return column
        missing = [*self.mapper.spelling.missing, *row.missing]
        bad = bad.filter(
            pl.col("column") == column.name,
            ~pl.col("raw").is_in(missing),
            pl.col("line").is_in(lines.cast(pl.Int64).implode()),
        )
        if name not in self._reported:
            self._reported.add(name)
            self.mapper.findings.problems.append(bad.with_columns(column=pl.lit(name)))
        return where(~lines.cast(pl.Int64).is_in(bad["line"].implode()), column)


def _lacks(rows: Sequence[Row], sources: _Sources, mapped: Mapped, line: int | None) -> list[Lack]:
    schema = sources.mapper.var_map.schema
    absent = {
        row.number: []
        if sources.has(row.old_name, row)
        else [
            p
            for p in row.parts
            if not sources.has(p, row) and (len(row.parts) == 1 or p not in schema or p == row.new_name)
        ]
        for row in rows
        if not row.formula
    }
    supplied = {row.new_name for row in rows if absent.get(row.number) == []}
    inferred = {row.new_name for row in rows if row.formula}
    near = near_headers(tuple(n for names in absent.values() for n in names), tuple(mapped.unmapped_headers))
    lacks = []
    for row in rows:
        for name in absent.get(row.number, ()) if row.new_name not in supplied else ():
            is_whole = len(absent[row.number]) == len(row.parts)
            column = next(iter(row.columns)) if is_whole else PART + name
            lacks.append(Lack(row, name, column, line, near.get(name), row.new_name not in inferred))
    return lacks
