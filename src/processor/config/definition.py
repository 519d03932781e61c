"""The `schema` definition of a config. Formats and operations add the settings that they declare."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from schema import Or

from processor.config import values as v
from processor.config.document import Text
from processor.config.line_steps import STEP
from processor.config.model import Allowance
from processor.config.rules import Settings, Switch, Value, optional, refusal, required


@dataclass(frozen=True)
class Vocabulary:
    """What the later stages' registries offer."""

    formats: Mapping[str, Settings]
    operations: Mapping[str, Settings]
    outputs: tuple[str, ...]


def _allowance(text: Text) -> Allowance:
    if text.lower() == "unlimited":
        return Allowance(str(text), number=float("inf"))
    if share := re.fullmatch(r"(\d*[.,]?\d+) ?%", text):
        return Allowance(str(text), share=float(share[1].replace(",", ".")) / 100)
    return Allowance(str(text), number=v.whole(0).validate(text))


def _header_row(text: Text) -> int:
    return 0 if text.lower() in ("none", "false", "no") else int(v.whole(1, 10_000).validate(text))


def _capture(text: Text) -> re.Pattern[str]:
    if not (regex := v.regex(text, re.MULTILINE)).groupindex:
        raise refusal("It needs a named capture, such as (?P<report_date>.+).")
    return regex


def _address(text: Text) -> str:
    if not re.match(r"https?://[^/\s]", text, re.IGNORECASE):
        raise ValueError(text)
    return str(text)


def _below_root(text: Text) -> str:
    path = str(v.PATH.validate(text))
    if re.search(r"^/|^\w:|(^|/)\.\.(/|$)", path):
        raise ValueError(path)
    return path


_ADDRESS = Value(_address, "an address that starts with https:// or http://", type="string")
_HEADER = Value(_header_row, "a row number from 1, a list of them, or none", type=["integer", "string"])
_SHARED = {
    optional("missing", "Texts that mean null."): [v.ANY_TEXT],
    optional("date-format", "How dates are written, such as '%m/%d/%Y'."): [v.DATE_FORMAT],
    optional("two-digit-years-from", "The first of the hundred years that two-digit years fall in."): v.whole(
        1000, 9899
    ),
}
_PARSER = {
    optional("format", "A built-in format or a Python function; by default from the file's content."): v.TEXT,
    optional("optional", "true lets the pattern match nothing."): v.FLAG,
    optional("encoding", "The file's text encoding."): v.ENCODING,
    optional("decimal", "The decimal mark."): v.choice(".", ","),
    **_SHARED,
    optional("replace", "Known typos: {column: {raw: text}}."): {v.TEXT: {v.TEXT: v.ANY_TEXT}},
    optional("header", "The header's row number, the rows of a stacked header, or none."): [_HEADER],
    optional("columns", "The columns' names, from the left."): [v.ANY_TEXT],
    optional("skip", "A regex: records that match are not data."): v.REGEX,
    optional("totals", "A regex for the printed total row, which the records must sum to."): Or(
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
_CONDITION = Or(v.FORMULA, {v.TEXT: [v.ANY_TEXT]})
_CASE = {
    optional("value", "The column's value; without it, whether the condition holds."): v.ANY_TEXT,
    optional("when", "A SQL condition, or {column: values}."): _CONDITION,
}
_AFTER = {
    optional("columns", "New columns: a formula, or a list of {value, when}."): {v.COLUMN: Or([_CASE], v.FORMULA)},
    optional("include", "The rows to keep: a SQL condition, or {column: values}."): [_CONDITION],
    optional("distinct", "true, or the columns: of equal rows the first stays."): [v.TEXT],
    optional("sort", "The columns to sort by; add desc after a name to reverse it."): [v.TEXT],
    optional("checks", "What must hold for the result."): {
        optional("unique", "Columns that together tell rows apart, or several lists of them."): [Or(v.TEXT, [v.TEXT])],
        optional("not-null", "Columns that always have a value."): [v.TEXT],
        optional("rows", "How many rows there may be."): {
            optional("min", "The fewest."): v.whole(0),
            optional("max", "The most."): v.whole(0),
        },
        optional("assert", "SQL conditions that no row may break."): [v.FORMULA],
    },
}
_SOURCE = {
    optional("url", "The address of one file."): _ADDRESS,
    optional("page", "The address of a page that links to the reports."): _ADDRESS,
    optional("follow", "A regex for links to index pages, or one for each level."): [v.REGEX],
    optional("links", "A regex for the links to download."): v.REGEX,
    optional("into", "The folder below root-path; by default the source's name."): Value(
        _below_root, "a folder below root-path", type="string"
    ),
    optional("granularity", "The value of the source column _granularity."): v.TEXT,
    optional("max-size-mb", "The largest file to download."): v.AMOUNT,
    optional("timeout", "Seconds to wait for a silent server."): v.AMOUNT,
}


def definition(vocabulary: Vocabulary) -> Settings:
    parser = _PARSER | {key: rule for own in vocabulary.formats.values() for key, rule in own.items()}
    operations = {
        name: {
            required("type", "What the operation does."): v.choice(name),
            required("files", "Its inputs, as pattern: parser."): {v.PATTERN: Or(v.ANY_TEXT, parser)},
            optional("description", "What it is for."): v.ANY_TEXT,
            optional("groups", "It runs once in each group: a list of regexes, or one."): Or(v.PATTERN, [v.PATTERN]),
            **own,
            **_AFTER,
        }
        for name, own in vocabulary.operations.items()
    }
    return {
        required("name", "The name of the output files."): v.FILE_NAME,
        optional("description", "What the table is."): v.ANY_TEXT,
        optional("enabled", "false makes a run do nothing."): v.FLAG,
        optional("root-path", "The folder that patterns search."): v.PATH,
        optional("var-map-path", "The var_map, as CSV or a workbook."): v.PATH,
        optional("codes-path", "Code lists: files or folders."): [v.PATH],
        **_SHARED,
        optional("max-problems", "How many problems a run may have."): Value(
            _allowance, "a number, a share such as 0.1%, or unlimited", type=["integer", "string"]
        ),
        optional("country", "Adds the country's code, latitude and longitude."): v.TEXT,
        optional("parsers", "Named sets of parser settings."): {v.TEXT: Or(parser, v.TEXT)},
        optional("sources", "What to download before a run."): {v.FILE_NAME: _SOURCE},
        required("operations", "What to do with the files; the last one is the output."): {
            v.TEXT: Switch("type", operations)
        },
        optional("output", "Where and how the table is written."): {
            optional("path", "A folder, or an fsspec URL such as s3://bucket/folder."): v.PATH,
            optional("formats", "The file formats."): [v.choice(*vocabulary.outputs)],
            optional("partition-by", "Columns that split Parquet output into folders."): [v.TEXT],
        },
    }
