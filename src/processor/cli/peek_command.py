"""processor peek FILE"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import yaml

from processor.api.reading import parser_from
from processor.cli.terminal import columns, say
from processor.config.parser_settings import PARSER_SETTINGS
from processor.config.rules import names_of
from processor.core.errors import ConfigError, DataError, Where, counted, listed
from processor.drafting.guessing import guess_type, survey_column
from processor.drafting.looking import Look, look_at
from processor.readers.layouts.choose import title
from processor.readers.layouts.model import checked_layout
from processor.readers.model import TextTable
from processor.readers.registry import FORMATS
from processor.table_finder.shown import Shown, every_row, printed_places

_MOST_TABLES = 20
_MOST_COLUMNS = 10
_MOST_RUNS = 40  # of rows with one role
_STRUCTURED = ("header", "columns", "missing", "replace", "totals", "unpivot", "fill-down", "lines", "layout")


def _settings() -> dict[str, str]:
    """Each of a parser's settings, with its description."""
    rules = PARSER_SETTINGS | {key: rule for kind in FORMATS.values() for key, rule in kind.settings.items()}
    described = dict(zip(names_of(rules), (key.schema.description for key in rules), strict=True))
    return {name: text for name, text in described.items() if name != "optional"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="a data file, a zip archive or a layout document")
    parser.add_argument("--rows", metavar="N", type=int, default=5, help="how many records to show")
    group = parser.add_argument_group("the parser's settings, as in a config")
    for name, description in _settings().items():
        group.add_argument(f"--{name}", dest=name, metavar="VALUE", help=description.replace("%", "%%"))


def execute(given: Namespace) -> None:
    settings = {name: _value(name, text) for name in _settings() if (text := getattr(given, name)) is not None}
    for look in look_at(given.file, parser_from(settings, Where("peek"))):
        say("\n".join(_layouts(look) if look.listings else _tables(look, max(0, given.rows))))


def _value(name: str, text: str) -> Any:
    """Lists and mappings are written as in YAML; a list of rows or names may do without its brackets."""
    if name in _STRUCTURED and text.startswith(("{", "[")) and text.endswith(("}", "]")):
        try:
            return yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError:
            raise ConfigError(f"--{name}: this is not valid YAML. Put each regex in single quotes.") from None
    return [part.strip() for part in text.split(",")] if name in ("header", "columns", "fill-down") else text


def _layouts(look: Look) -> Iterator[str]:
    yield f"{look.file.name}: a fixed-width layout, with {counted(len(look.listings), 'table')}"
    for listing in look.listings:
        try:
            layout = checked_layout(listing, look.file.name)
        except DataError as error:
            yield f"\n{title(listing)}\n  {error}"
            continue
        yield f"\n{title(listing)}: {counted(len(layout.fields), 'field')}, in records of {layout.length:,}"
        fields = ([field.name, str(field.offset + 1), str(field.width)] for field in layout.fields)
        yield columns([["field", "start", "width"], *fields])
        yield from layout.warnings


def _tables(look: Look, records: int) -> Iterator[str]:
    if look.reading is None:
        yield str(look.error)
        return
    tables = look.reading.tables
    yield f"{look.file.name}\n  format: {look.reading.format}"
    for number, table in enumerate(tables[:_MOST_TABLES], 1):
        yield "\n" + "\n".join(_facts(table, number if len(tables) > 1 else None, look.is_whole))
        yield "\n" + columns(list(_rows(table, records)), 18)
        yield "\n" + columns(list(_columns(table)), 60)
        yield from _problems(table)
    if others := tables[_MOST_TABLES:]:
        yield f"\n... and {counted(len(others), 'more table')}: {listed(table.sheet.name for table in others)}"
    notes = [*look.reading.findings.notes, *(note for table in tables for note in table.findings.notes)]
    yield from (f"\n  {note}" for note in list(dict.fromkeys(notes))[:_MOST_TABLES])


def _facts(table: TextTable, number: int | None, is_whole: bool) -> Iterator[str]:
    sheet, lines, height = table.sheet, table.header.lines, table.cells.height
    facts = {
        "table": number,
        "pages" if sheet.pages else "sheet": sheet.name.removeprefix("pages ").removeprefix("page "),
        "title": " ".join(table.title.split())[:100],
        **{
            name: "tab" if value == "\t" else value if value.strip().isprintable() and value != " " else repr(value)
            for name, value in sheet.details.items()
        },
        "header": f"row{'s' * (len(lines) > 1)} {listed(lines)}" if lines and not sheet.pages else None,
        "records": f"{height:,}" if is_whole else f"more than {height:,}; types are guessed from these",
    }
    return (f"  {name}: {value}" for name, value in facts.items() if value)


def _rows(table: TextTable, records: int) -> Iterator[list[str]]:
    """The first records, and the first few rows of every other role, wherever they stand."""
    places = printed_places(table)[:_MOST_COLUMNS]
    yield ["line", "role", *(table.header.names[place] for place in places)]
    runs = groupby(every_row(table, places), lambda row: row[1])
    for number, (role, run) in enumerate(runs):
        rows = list(run)
        if number == _MOST_RUNS:
            yield ["...", "", *[""] * len(places)]
            return
        shown = rows[: records if role == "record" else 6]
        records -= len(shown) * (role == "record")
        yield from map(_cells, shown)
        if len(rows) > len(shown):
            yield ["...", counted(len(rows) - len(shown), role), *[""] * len(places)]


def _cells(row: Shown) -> list[str]:
    line, role, cells, marks = row
    texts = (
        " ".join((cell or "").split()) + (f" [{mark}]" if mark else "") for cell, mark in zip(cells, marks, strict=True)
    )
    return [str(line), role, *texts]


def _columns(table: TextTable) -> Iterator[list[str]]:
    descriptions = table.sheet.descriptions
    yield ["column", "likely type", "filled", "sample values", *["description"] * bool(descriptions)]
    for place, name in enumerate(table.header.names):
        if str(place) in table.cells:
            survey = survey_column(table, place)
            guess = guess_type(name, [survey])
            yield [
                name,
                f"{guess.type} ({guess.format})" if guess.format else str(guess.type),
                f"{survey.filled / max(1, table.cells.height):.0%}",
                " | ".join(text[:30] for text in survey.examples),
                *[descriptions.get(place, "")] * bool(descriptions),
            ]


def _problems(table: TextTable) -> Iterator[str]:
    """The first of each cause."""
    found = [frame for frame in table.findings.problems if frame.height]
    times: Counter[str] = Counter()
    for frame in found:
        times[frame["cause"][0]] += frame.height
    for first in {frame["cause"][0]: frame.row(0, named=True) for frame in reversed(found)}.values():
        more = f" and {times[first['cause']] - 1:,} more" if times[first["cause"]] > 1 else ""
        reason = ": ".join(filter(None, [first["cause"], first["detail"]]))
        yield f"\n  line {first['line']}{more}: {reason}. {first['remedy']}"
