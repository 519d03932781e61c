"""The var_map: which source column becomes which output column, and of what type."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import polars as pl
from schema import SchemaError

from processor.config.data_types import STRING, DataType
from processor.config.document import Text
from processor.config.flags import Flags
from processor.config.formulas import Formula
from processor.config.functions import Function, Functions
from processor.config.patterns import Pattern
from processor.config.rules import refusal
from processor.config.spreadsheet import read_rows
from processor.config.values import COLUMN
from processor.core.errors import ConfigError, Mistakes, Where, did_you_mean, shown
from processor.core.regexes import Regex
from processor.core.structs import Struct, replace

OPTIONAL_COLUMNS = ("data_type", "source_file", "format", "missing", "flags", "codes", "formula", "description")
RAW_TEXT = "_raw_text"
FLAG = "_flag"
_TESTS_FOR_NULL = re.compile(r"(?i)\b(coalesce|ifnull|nvl|isnull|notnull|is\s+(not\s+)?(null|distinct))\b")


class Row(Struct, frozen=True, dict=True):
    """One row of the var_map."""

    where: Where
    old_name: str
    new_name: str
    type: DataType
    source_file: Pattern | None = None
    formats: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    flags: Flags | None = None
    extract: Regex | None = None
    codes: str = ""
    formula: Formula | None = None
    function: Function | None = None
    description: str = ""
    number: int = 0  # its place in the var_map

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return tuple(part.strip() for part in self.old_name.split(";") if part.strip())

    @cached_property
    def columns(self) -> dict[str, pl.DataType]:
        """The output columns that it fills, its values first."""
        ends = ("_min", "_max") if self.type.kind == "age-range" else ("",)
        texts = [end for end, is_kept in ((RAW_TEXT, self.codes), (FLAG, self.flags)) if is_kept]
        return {self.new_name + end: self.type.dtype for end in ends} | {
            self.new_name + end: pl.String() for end in texts
        }

    @property
    def value_column(self) -> str:
        return next(iter(self.columns))

    @property
    def origin(self) -> str:
        return f"= {self.formula.text}" if self.formula else self.old_name


class VarMap(Struct, frozen=True, dict=True):
    rows: tuple[Row, ...] = ()

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        by_name: dict[str, dict[str, pl.DataType]] = {}
        for row in self.rows:
            by_name.setdefault(row.new_name, {}).update(row.columns)
        return {name: dtype for columns in by_name.values() for name, dtype in columns.items()}

    def needs(self, row: Row) -> list[str]:
        """The new names that a row is computed from."""
        words = row.formula.words if row.formula else row.parts if len(row.parts) > 1 else ()
        return sorted(word for word in words if word in self.schema)

    @cached_property
    def in_working_order(self) -> tuple[Row, ...]:
        """Each row after those that it needs. Of names that are inferred from each other, the first goes first."""
        waiting = list(self.rows)
        order: list[Row] = []
        needs = {row.number: set(self.needs(row)) - set(row.columns) for row in self.rows}
        while waiting:
            unfinished = {column for row in waiting for column in row.columns}
            blocked: set[str] = set()
            ready = []
            for row in waiting:
                if row.new_name in blocked or needs[row.number] & unfinished:
                    blocked.add(row.new_name)
                else:
                    ready.append(row)
            if not ready:
                begun = {column for row in order for column in row.columns}
                ready = [row for row in waiting if not row.formula or needs[row.number] <= begun][:1]
            if not ready:
                names = " and ".join(dict.fromkeys(row.new_name for row in waiting if row.formula))
                raise ConfigError(f"{waiting[0].where}: the formulas of {names} need each other, in a cycle. Break it.")
            order += ready
            done = {row.number for row in ready}
            waiting = [row for row in waiting if row.number not in done]
        return tuple(order)

    def extended(self, rows: Iterable[Row]) -> "VarMap":
        return VarMap((*self.rows, *(replace(row, number=n) for n, row in enumerate(rows, len(self.rows)))))


def read_var_map(path: Path, functions: Functions, mistakes: Mistakes) -> VarMap:
    cells = read_rows(path, "the var_map", ("old_name", "new_name"), OPTIONAL_COLUMNS, mistakes)
    if not any(row["new_name"] for _, row in cells):
        mistakes.add(Where(shown(path), 1), "the var_map has no row with a new_name. Add a row for each column.")
    return build_var_map(cells, functions, mistakes)


def build_var_map(cells: Sequence[tuple[Where, Mapping[str, str]]], functions: Functions, mistakes: Mistakes) -> VarMap:
    rows: list[Row] = []
    for where, row in cells:
        if row["new_name"]:
            with mistakes.collecting():
                rows.append(_row(where, row, functions))
    _check_columns(rows, mistakes)
    _check_formulas_apply(rows, mistakes)
    var_map = VarMap().extended(rows)
    with mistakes.collecting():
        return var_map if var_map.in_working_order else VarMap()
    return VarMap()


def _check_columns(rows: Sequence[Row], mistakes: Mistakes) -> None:
    first: dict[str, Row] = {}
    for row in rows:
        for column in {row.new_name, *row.columns}:
            other = first.setdefault(column, row)
            if other.new_name != row.new_name:
                mistakes.add(row.where, f'line {other.where.line} also makes a column "{column}". Rename one of them.')
            elif other.type != row.type and column == row.new_name:
                mistakes.add(
                    row.where,
                    f'"{row.new_name}" is {row.type} here but {other.type} on line {other.where.line}. '
                    "Give it one type.",
                )


def _check_formulas_apply(rows: Sequence[Row], mistakes: Mistakes) -> None:
    """A formula fills only what earlier rows left null."""
    constants: dict[tuple[str, str], Row] = {}
    for row in rows:
        if not row.formula:
            continue
        name, files = row.new_name, row.source_file.text if row.source_file else ""
        if name in row.formula.words and not _TESTS_FOR_NULL.search(row.formula.text) and not _calls(row.formula, name):
            mistakes.add(
                row.where,
                f"this formula is used only where {name} is null, so it can never change {name}. Map the source "
                f"column to the helper _{name}, and use that here; or move the formula to the operation's `columns`.",
            )
        elif constant := constants.get((name, files)):
            mistakes.add(
                row.where,
                f"this formula can never apply, since line {constant.where.line} always gives {name} a value. "
                "Put that row last, or give each a `source_file`.",
            )
        elif re.fullmatch(r"'[^']+'|-?[\d.]+", row.formula.text):
            constants[name, files] = row


def _calls(formula: Formula, name: str) -> bool:
    """Whether the name is SQL's own word in the formula, as `year` is in EXTRACT(year FROM sold)."""
    word = re.escape(name)
    return bool(re.search(rf"(?i)\b{word}\s*(\(|'|from\b)|(\bas\s+|::|\binterval\s+\S+\s+){word}\b", formula.text))


def _row(where: Where, cells: Mapping[str, str], functions: Functions) -> Row:
    old, new = cells["old_name"], cells["new_name"]
    if ";" in new and old and ";" not in old:
        old, new = new, old
    formula, function = None, None
    column = "new_name"
    try:
        COLUMN.validate(Text.at(where, new))
        column = "data_type"
        blank = "date" if new.startswith("date_") else "string"
        data_type = DataType.parse(cells["data_type"] or blank)
        column = "format"
        formats, extract = data_type.format_cell(cells["format"])
        column = "flags"
        flags = Flags.parse(cells["flags"]) if cells["flags"] else None
        column = "codes"
        if cells["codes"] and data_type.kind == "age-range":
            raise refusal("An age-range takes no code list.")
        column = "formula"
        if cells["formula"].lower().startswith("python:"):
            function = _function(cells["formula"][7:].strip(), old, functions)
        elif cells["formula"]:
            formula = _formula(cells["formula"], old, where)
    except SchemaError as error:
        explanation = next((text for text in error.errors if text), "Use a plain name, on one line.")
        raise ConfigError(f'{where}: {column} cannot be "{cells[column]}". {explanation}') from None
    source = cells["source_file"]
    return Row(
        where=where,
        old_name=old,
        new_name=new,
        type=data_type,
        source_file=None if source.lower() in ("", "all") else Pattern.parse(source, where),
        formats=formats,
        missing=tuple(text.strip() for text in cells["missing"].split(";") if text.strip()),
        flags=flags,
        extract=extract,
        codes=cells["codes"].lower(),
        formula=formula,
        function=function,
        description=cells["description"],
    )


def _function(name: str, old_name: str, functions: Functions) -> Function:
    if not old_name:
        raise refusal("Put the column that the function takes in old_name.")
    if not (function := functions.find(name)):
        raise refusal(f'No file in parsers/ defines "{name}". {did_you_mean(name, functions.by_name)}')
    return function


def _formula(text: str, old_name: str, where: Where) -> Formula:
    if old_name:
        raise refusal("A formula works on new names, so leave old_name blank; map that column in its own row.")
    formula = Formula.parse(text, where)
    if formula.across_rows:
        raise refusal("A var_map's formula sees one row. Use the operation `aggregate`, or an operation's `columns`.")
    return formula


def capture_row(name: str, var_map: VarMap, where: Where) -> Row:
    """The row that keeps a named capture under its own name."""
    return Row(where, name, name, next((row.type for row in var_map.rows if row.new_name == name), STRING))


def csv_row(*cells: str) -> str:
    """A var_map row for a message, ready to paste."""
    return ",".join('"' + cell.replace('"', '""') + '"' if "," in cell or '"' in cell else cell for cell in cells)
