"""The `schema` definition of a config. Formats and operations add the settings that they declare."""

import re
from collections.abc import Mapping

from schema import Or

from processor.config import values as v
from processor.config.document import Text
from processor.config.model import Allowance
from processor.config.output_settings import output_settings
from processor.config.parser_settings import PARSER_SETTINGS, SHARED_SETTINGS
from processor.config.rules import Settings, Switch, Value, optional, required
from processor.config.source_settings import SOURCE_SETTINGS
from processor.core.structs import Struct


class Vocabulary(Struct, frozen=True):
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
        optional("warn", "Conditions to count and show, which stop nothing, as name: condition."): {v.TEXT: v.FORMULA},
    },
}


def definition(vocabulary: Vocabulary) -> Settings:
    parser = PARSER_SETTINGS | {key: rule for declared in vocabulary.formats.values() for key, rule in declared.items()}
    operations = {
        name: {
            required("type", "What the operation does."): v.choice(name),
            required("files", "Its inputs, as pattern: parser."): {v.PATTERN: Or(v.ANY_TEXT, parser)},
            optional("description", "What it is for."): v.ANY_TEXT,
            optional("groups", "It runs once in each group: a list of regexes, or one."): Or(v.PATTERN, [v.PATTERN]),
            **declared,
            **_AFTER,
        }
        for name, declared in vocabulary.operations.items()
    }
    return {
        required("name", "The name of the output files."): v.FILE_NAME,
        optional("description", "What the table is."): v.ANY_TEXT,
        optional("enabled", "false makes a run do nothing."): v.FLAG,
        optional("root-path", "The folder that patterns search."): v.PATH,
        optional("var-map-path", "The var_map, as CSV or a workbook."): v.PATH,
        optional("codes-path", "Code lists: files or folders."): [v.PATH],
        **SHARED_SETTINGS,
        optional("max-problems", "How many problems a run may have."): Value(
            _allowance, "a number, a share such as 0.1%, or unlimited", type=["integer", "string"]
        ),
        optional("country", "Adds the country's code, latitude and longitude."): v.TEXT,
        optional("parsers", "Named sets of parser settings."): {v.TEXT: Or(parser, v.TEXT)},
        optional("sources", "What to download before a run."): {v.FILE_NAME: SOURCE_SETTINGS},
        required("operations", "What to do with the files; the last one is the output."): {
            v.TEXT: Switch("type", operations)
        },
        optional("output", "Where and how the table is written."): output_settings(vocabulary.outputs),
    }
