"""A parser's settings: how they are written, and what they become."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from schema import Or

from processor.config import values as v
from processor.config.document import Text
from processor.config.functions import Function
from processor.config.line_steps import STEP, Pipeline
from processor.config.rules import Value, optional, refusal, required
from processor.core.errors import Where
from processor.core.regexes import Regex
from processor.core.structs import Struct, field


class Totals(Struct, frozen=True):
    row: Regex
    columns: tuple[Text, ...] = ()
    tolerance: float = 0


class Parser(Struct, frozen=True):
    """How to read a file. The config's own `missing` and date settings are already folded in."""

    where: Where
    folder: Path = Path()  # where its relative paths start
    format: str | None = None
    function: Function | None = None
    optional: bool = False
    encoding: str | None = None
    decimal: str | None = None
    date_formats: tuple[str, ...] = ()
    two_digit_years_from: int | None = None
    missing: tuple[str, ...] = ()
    replace: Mapping[Text, Mapping[str, str]] = field(default_factory=dict)
    header: tuple[int, ...] | None = None  # None finds it; () says that there is none
    columns: tuple[str, ...] = ()
    skip: Regex | None = None
    keep: Regex | None = None
    until: Regex | None = None
    table: Regex | int | None = None
    totals: Totals | None = None
    unpivot: Mapping[Text, Regex] = field(default_factory=dict)
    fill_down: tuple[Text, ...] = ()
    capture: tuple[Regex, ...] = ()
    lines: Pipeline | None = None
    format_settings: Mapping[str, Any] = field(default_factory=dict)  # the settings that formats declare

    @property
    def unpivot_captures(self) -> list[str]:
        return list(dict.fromkeys(name for regex in self.unpivot.values() for name in regex.groupindex))


def _header_row(text: Text) -> int:
    return 0 if text.lower() in ("none", "false", "no") else int(v.whole(1, 10_000).validate(text))


def _capture(text: Text) -> re.Pattern[str]:
    if not (regex := v.regex(text, re.MULTILINE)).groupindex:
        raise refusal("It needs a named capture, such as (?P<report_date>.+).")
    return regex


def _table(text: Text) -> Regex | int:
    """A year is more likely part of a title than a table's number."""
    return int(v.whole(1).validate(text)) if re.fullmatch("[0-9]{1,3}", text) else v.regex(text)


def _unpivoted(text: Text) -> Regex:
    if not (regex := v.regex(text)).groupindex:
        raise refusal("It needs a named capture for what each header says, such as (?P<year>[0-9]{4}).")
    return regex


_HEADER = Value(_header_row, "a row number from 1, a list of them, or none", type=["integer", "string"])
SHARED_SETTINGS = {
    optional("missing", "Texts that mean null."): [v.ANY_TEXT],
    optional("date-format", "How dates are written, such as '%m/%d/%Y'."): [v.DATE_FORMAT],
    optional("two-digit-years-from", "The first of the hundred years that two-digit years fall in."): v.whole(
        1000, 9899
    ),
}
PARSER_SETTINGS = {
    optional("format", "A built-in format or a Python function; by default from the file's content."): v.TEXT,
    optional("optional", "true lets the pattern match nothing."): v.FLAG,
    optional("encoding", "The file's text encoding."): v.ENCODING,
    optional("decimal", "The decimal mark."): v.choice(".", ","),
    **SHARED_SETTINGS,
    optional("replace", "Known typos: {column: {raw: text}}."): {v.TEXT: {v.TEXT: v.ANY_TEXT}},
    optional("header", "The header's row number, the rows of a stacked header, or none."): [_HEADER],
    optional("columns", "The columns' names, from the left."): [v.ANY_TEXT],
    optional("skip", "A regex: records that match are not data."): v.REGEX,
    optional("keep", "A regex: rows that match are records, whatever they look like."): v.REGEX,
    optional("until", "A regex: the table ends before the first row that matches."): v.REGEX,
    optional("table", "Which of several tables to read: a regex over their titles, or a number."): Value(
        _table, "a regex, or a number from 1"
    ),
    optional("unpivot", "Columns that become rows: {name of their values: a regex over their headers}."): {
        v.TEXT: Value(_unpivoted, "a regex")
    },
    optional("totals", "A regex for the printed total rows, which the records must sum to."): Or(
        v.REGEX,
        {
            required("row", "A regex for the total row."): v.REGEX,
            optional("columns", "The columns to check; by default all numbers but percentages."): [v.TEXT],
            optional("tolerance", "How far a sum may be from its total."): v.AMOUNT,
        },
    ),
    optional("fill-down", "Columns whose blank cells repeat the one above."): [v.TEXT],
    optional("capture", "A regex over the text above the table; named captures become columns."): [
        Value(_capture, "a regex")
    ],
    optional("lines", "A line pipeline: its steps, or the path of a GBE instruction file."): Or([STEP], v.PATH),
}
