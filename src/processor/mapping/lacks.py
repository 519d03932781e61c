"""Columns that the var_map names and a file does not have: renamed ones are problems, and the others notes."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from processor.config.patterns import file_pattern
from processor.config.var_map import FLAG, Row, VarMap, csv_row
from processor.core import problems
from processor.core.errors import ConfigError, counted, listed
from processor.core.ledger import Findings
from processor.core.structs import Struct
from processor.core.texts import loose
from processor.mapping.near_names import near_headers
from processor.mapping.source_columns import SourceColumns
from processor.mapping.waiting import PART


class Lack(NamedTuple):
    row: Row
    old_name: str
    column: str  # what a table that it is merged with would have to supply
    line: int | None
    near: str | None  # an unmapped header that it was probably renamed to
    is_null: bool


class FileLacks(Struct, frozen=True, kw_only=True):
    file: str
    rows: Sequence[Row]  # that apply to it
    lacks: Sequence[Lack]
    unmapped_headers: Sequence[str]
    supplied: Collection[str] = ()  # by the tables that it was merged with
    expected: Collection[str] = ()  # the columns that it shares with the files that it is stacked on


class _Absence(NamedTuple):
    new_name: str
    part: str | None = None


def find_lacks(
    rows: Sequence[Row], sources: SourceColumns, var_map: VarMap, unmapped_headers: Sequence[str], line: int | None
) -> list[Lack]:
    absent = [(row, _absent_names(row, sources, var_map)) for row in rows if not row.formula]
    supplied = {row.new_name for row, names in absent if not names}
    lacking = [(row, names) for row, names in absent if row.new_name not in supplied]
    inferred = {row.new_name for row in rows if row.formula}
    near = near_headers(tuple(name for _, names in lacking for name in names), tuple(unmapped_headers))
    return [
        Lack(
            row=row,
            old_name=name,
            column=row.value_column if len(names) == len(row.parts) else PART + name,
            line=line,
            near=near.get(name),
            is_null=row.new_name not in inferred,
        )
        for row, names in lacking
        for name in names
    ]


def _absent_names(row: Row, sources: SourceColumns, var_map: VarMap) -> list[str]:
    """One of several parts may be a new name instead."""
    if sources.has(row.old_name, row):
        return []
    is_single = len(row.parts) == 1
    absent = (part for part in row.parts if not sources.has(part, row))
    return [part for part in absent if is_single or part not in var_map.schema or part == row.new_name]


def refuse_sums(lacks: Sequence[Lack], var_map: VarMap, headers: Sequence[str], file: str) -> None:
    """Only a header can tell a sum typed into old_name from a column that is called "Land + Bldg"."""
    suspects = [lack for lack in lacks if not lack.near and re.search(r"[-+*/]|\|\|", lack.old_name)]
    if not suspects:
        return
    new_names = {loose(name): row.new_name for row in var_map.rows for name in (row.old_name, row.new_name)}
    known = {*new_names, *map(loose, headers)}
    for lack in suspects:
        signs = r"\+|\*|\|\||/|\s-\s|(?<=\D)-(?=\D)" if lack.row.type.is_number else r"\+|\|\|"
        pieces = [piece.strip() for piece in re.split(rf"({signs}|[()])", lack.old_name.removeprefix("="))]
        operands = [piece for piece in pieces if re.search(r"\w", piece)]
        names = [operand for operand in operands if not re.fullmatch(r"[\d.]+", operand)]
        if len(operands) > 1 and names and all(loose(name) in known for name in names):
            formula = " ".join(new_names.get(loose(piece), piece) for piece in pieces if piece)
            raise ConfigError(
                f'{lack.row.where}: {file} has no column "{lack.old_name}", and old_name computes nothing. Leave it '
                f"blank, map each column that it needs, and put this in the row's `formula`: {formula}\n"
                "If it is a column that only this file lacks, add the row "
                f"{csv_row('', lack.row.new_name, str(lack.row.type), file_pattern(file))}"
            )


def lack_findings(files: Iterable[FileLacks], var_map: VarMap) -> Findings:
    findings = Findings()
    absent: dict[_Absence, dict[str, None]] = defaultdict(dict)
    unread: dict[str, list[str]] = defaultdict(list)
    for file in files:
        lacks = [lack for lack in file.lacks if lack.column not in file.supplied]
        if renamed := [lack for lack in lacks if lack.near]:
            findings.problems.append(_renamed(renamed, file.file))
        for absence in _absences(file, lacks):
            absent[absence][file.file] = None
        for header in _mapped_for_other_files(file, var_map):
            unread[header].append(file.file)
    findings.notes += _absence_notes(absent)
    findings.notes += [
        f'"{header}" is mapped only for other files, and is not read from {counted(len(paths), "file")}: '
        f"{listed(paths, 5)}."
        for header, paths in unread.items()
    ]
    return findings


def _absences(file: FileLacks, lacks: Sequence[Lack]) -> Iterator[_Absence]:
    for lack in lacks:
        if lack.is_null and not lack.near:
            yield _Absence(lack.row.new_name, None if lack.column in lack.row.columns else lack.old_name)
    if file.expected:  # names whose rows are all for other files
        filled = {column for row in file.rows for column in row.columns}
        for name in file.expected:
            if name not in filled and not name.startswith("_") and name.removesuffix(FLAG) not in filled:
                yield _Absence(name)


def _mapped_for_other_files(file: FileLacks, var_map: VarMap) -> list[str]:
    if not file.unmapped_headers:
        return []
    filled = {row.new_name for row in file.rows}
    others = {loose(row.old_name) for row in var_map.rows if row.new_name not in filled and row.old_name}
    return [header for header in dict.fromkeys(file.unmapped_headers) if loose(header) in others] if others else []


def _absence_notes(absent: dict[_Absence, dict[str, None]]) -> Iterator[str]:
    by_files: dict[tuple[str, ...], list[_Absence]] = defaultdict(list)
    for absence, files in absent.items():
        by_files[tuple(files)].append(absence)
    for names, absences in by_files.items():
        null = [absence.new_name for absence in absences if not absence.part]
        states = [f"{listed(null, 30)} {'is' if len(null) == 1 else 'are'} null"] if null else []
        states += [f"{absence.new_name} lacks its part {absence.part}" for absence in absences if absence.part]
        for state in states:
            yield f"{state} in {listed(names, 5)}: no such column is mapped or found there."


def _renamed(lacks: Sequence[Lack], file: str) -> pl.DataFrame:
    rows = []
    for lack in lacks:
        row = lack.row
        old_name = ";".join(lack.near or "" if part == lack.old_name else part for part in row.parts)
        renamed, absent = (csv_row(name, row.new_name, str(row.type), file_pattern(file)) for name in (old_name, ""))
        remedy = (
            f"If that is the same thing, add this row to the var_map ({row.where}):\n    {renamed}\n"
            f"If not, add this one, which says that the file lacks it:\n    {absent}"
        )
        rows.append(
            {
                "file": file,
                "line": lack.line or 1,
                "column": lack.old_name,
                "raw": lack.near,
                "cause": f'there is no column "{lack.old_name}", but there is "{lack.near}"',
                "detail": f"if it was renamed, add the var_map row {renamed}",
                "remedy": remedy,
            }
        )
    return pl.DataFrame(rows, schema=problems.SCHEMA)
