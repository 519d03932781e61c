"""Map one table of text: rename and type its columns, by the var_map's rows for its file."""

from collections.abc import Sequence

from processor.config.parser_settings import Parser
from processor.config.var_map import Row
from processor.core.errors import DataError, Where, listed
from processor.core.structs import Struct, field, replace
from processor.core.tables import LINE, Table, nulls, repeated
from processor.core.texts import as_text
from processor.mapping.derive import glued
from processor.mapping.evidence import ColumnKey, FileEvidence
from processor.mapping.lacks import Lack, find_lacks, refuse_sums
from processor.mapping.rows import Columns, Mapper, first_values
from processor.mapping.source_columns import Constants, SourceColumns
from processor.mapping.totals import carry_sums, check_total
from processor.mapping.waiting import PART, held, marker
from processor.mapping.witness import Witness
from processor.readers.model import Request, TextTable
from processor.values.clues import Basis

OF_EVERY_FILE = ("_file", "_sheet", "_line", "_group")
OF_FETCHED_FILES = ("_url", "_published", "_fetched", "_granularity")


class Mapped(Struct, kw_only=True):
    """A table or a whole file, typed, and what was learnt on the way."""

    table: Table
    mapper: Mapper  # with this file's spelling
    evidence: FileEvidence
    held: set[str] = field(default_factory=set)  # the new names that the file itself supplies
    origins: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)  # the file's own, where the var_map has none
    lacks: list[Lack] = field(default_factory=list)
    unmapped_headers: list[str] = field(default_factory=list)


def wanted_names(rows: Sequence[Row], supplied: Sequence[str]) -> frozenset[str]:
    names = {name for row in rows for name in (row.old_name, *row.parts) if name}
    return frozenset(names - {*OF_EVERY_FILE, *OF_FETCHED_FILES, *supplied})


def whole_number_names(rows: Sequence[Row], parser: Parser) -> frozenset[str]:
    """The old names that are only ever taken as plain integers, by a parser that has no use for their text."""
    if parser.missing or parser.replace or parser.skip or parser.until or parser.keep or parser.totals:
        return frozenset()

    def is_plain(row: Row) -> bool:
        needs_text = row.formats or row.missing or row.flags or row.extract or row.codes or row.function
        return row.type.kind == "int" and len(row.parts) == 1 and not (needs_text or row.formula)

    others = {name for row in rows if not is_plain(row) for name in (row.old_name, *row.parts)}
    return frozenset(row.old_name for row in rows) - others


def map_table(
    text: TextTable,
    number: int,
    rows: Sequence[Row],
    constants: Constants,
    mapper: Mapper,
    request: Request,
) -> Mapped:
    """The values of a column whose evidence is unclear are a guess, which the caller must settle or refuse."""
    file, header = request.file.name, text.header
    mapper = _for_table(mapper, text, request)
    constants = {"_file": file, **constants, **text.captures, "_sheet": text.sheet.name or None}
    sources = SourceColumns(text, constants, mapper)
    mapping = _TableMapping(text, number, sources, mapper)
    for row in rows:
        mapping.add(row)
    mapped = mapping.finished()
    used = set(header.positions.values())
    mapped.unmapped_headers = [name for place, name in enumerate(header.names) if place not in used]
    mapped.lacks = find_lacks(rows, sources, mapper.var_map, mapped.unmapped_headers, header.last_line or None)
    refuse_sums(mapped.lacks, mapper.var_map, header.names, file)
    if not sources.any_taken:
        raise DataError(
            f"{Where(file, header.last_line or 1)}: the file has none of the var_map's columns"
            f"{f' ({listed(sorted(request.wanted), 6)})' if request.wanted else ''}. It has {listed(header.names)}. "
            "Add rows for them to the var_map; or narrow the pattern, if this file is not meant to be read."
        )
    is_clear = all(choice.basis is not Basis.UNCLEAR for choice in mapped.evidence.choices)
    if request.parser.totals and text.sheet.goes_on:
        carry_sums(text, rows, request.parser.totals, _with_settled_mark(mapper, number, rows))
    elif request.parser.totals and text.total is not None and is_clear:
        check_total(text, rows, request.parser.totals, _with_settled_mark(mapper, number, rows))
    return mapped


def _with_settled_mark(mapper: Mapper, table: int, rows: Sequence[Row]) -> Mapper:
    marks = (mapper.settled.get(ColumnKey(table, row.number)) for row in rows if row.type.is_number)
    return replace(mapper, spelling=replace(mapper.spelling, settled=next(filter(None, marks), None)))


def _for_table(mapper: Mapper, text: TextTable, request: Request) -> Mapper:
    sheet, parser = text.sheet, request.parser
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
    return replace(mapper, spelling=spelling, file=request.file.name, sheet=sheet.name, corrections=text.corrections)


class _TableMapping:
    """The output columns of one table, as they grow a var_map row at a time."""

    def __init__(self, text: TextTable, number: int, sources: SourceColumns, mapper: Mapper) -> None:
        lines = text.cells[LINE]
        self._number, self._sources, self._height = number, sources, len(lines)
        self._origin = Table.of(lines.to_frame()).beside(mapper.file_column(len(lines)))
        self._mapped = Mapped(table=self._origin, mapper=mapper, evidence=FileEvidence(mapper.file))
        witness = Witness(
            evidence=self._mapped.evidence,
            table=number,
            lines=lines,
            may_hold_percentages=text.sheet.stored_values,
            is_of_portion=text.sheet.is_portion,
        )
        self._mapper = replace(mapper, witness=witness)
        self._columns: Columns = {}
        self._waiting: set[str] = set()

    def add(self, row: Row) -> None:
        sources = self._sources
        names = (row.old_name,) if sources.has(row.old_name, row) or len(row.parts) < 2 else row.parts
        present = [name for name in names if sources.has(name, row)]
        if any(map(sources.is_in_header, present)) or not row.origin and row.source_file:
            self._mapped.held.add(row.new_name)
        if row.formula or self._awaits_parts(row, names, present):
            self._waiting.add(row.new_name)
            self._columns[marker(row)] = repeated("", True, self._height)
            self._columns |= {PART + name: as_text(sources.take(name, row)) for name in present}
        elif not row.old_name:
            for name, dtype in row.columns.items():
                self._columns.setdefault(name, nulls(name, dtype, self._height))
        elif present:
            self._take(row, names)
        else:
            return
        origins, origin = self._mapped.origins, ";".join(map(sources.header, names)) or row.origin
        for name in row.columns:
            origins[name] = " or ".join(filter(None, [origins.get(name), origin]))

    def finished(self) -> Mapped:
        self._mapped.table = self._origin.with_columns([values.alias(name) for name, values in self._columns.items()])
        return self._mapped

    def _awaits_parts(self, row: Row, names: Sequence[str], present: Sequence[str]) -> bool:
        if len(names) in (1, len(present)):
            return False
        return bool(present) or any(name in self._mapper.var_map.schema and name != row.new_name for name in names)

    def _take(self, row: Row, names: Sequence[str]) -> None:
        sources = self._sources
        parts = [sources.take(name, row) for name in names]
        source, marks = (parts[0], sources.marks(names[0])) if len(parts) == 1 else (glued(parts), None)
        header = ";".join(map(sources.header, names))
        made = self._mapper_for(row, names).apply(row, source, self._origin, self._columns, header, marks)
        if row.new_name in self._waiting:
            made = {held(row, name): values for name, values in made.items()}
            made[marker(row)] = repeated("", True, self._height)
        self._columns |= first_values(self._columns, made, row)
        if len(names) == 1 and not row.description and (label := sources.label(names[0])):
            self._mapped.descriptions.setdefault(row.new_name, label)

    def _mapper_for(self, row: Row, names: Sequence[str]) -> Mapper:
        spelling = self._mapper.spelling
        if not all(map(self._sources.is_in_header, names)):  # a file's name is not spelled as its cells are
            spelling = replace(spelling, stored_values=True, mark_is_open=False)
        key = ColumnKey(self._number, row.number)
        if reading := self._mapper.settled.get(key):
            spelling = replace(spelling, settled=reading)
        elif reading := self._mapper.proven.get(key):
            return replace(self._mapper, spelling=replace(spelling, settled=reading), is_settled_by_others=False)
        return self._mapper if spelling is self._mapper.spelling else replace(self._mapper, spelling=spelling)
