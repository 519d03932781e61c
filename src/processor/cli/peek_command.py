"""processor peek FILE"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from processor.cli.terminal import columns, say
from processor.core.errors import DataError, counted, listed
from processor.drafting.guessing import guess_type, survey_column
from processor.drafting.looking import Look, look_at
from processor.readers.grids import rows_of
from processor.readers.layouts.choose import title
from processor.readers.layouts.model import checked_layout
from processor.readers.model import TextTable

_MOST_TABLES = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="a data file, a zip archive or a layout document")
    parser.add_argument("--rows", metavar="N", type=int, default=5, help="how many rows to show")


def execute(given: Namespace) -> None:
    for look in look_at(given.file):
        say("\n".join(_layouts(look) if look.listings else _tables(look, max(0, given.rows))))


def _layouts(look: Look) -> Iterator[str]:
    yield f"{look.file.name}: a fixed-width layout, with {counted(len(look.listings), 'table')}"
    for listing in look.listings:
        try:
            layout = checked_layout(listing, look.file.name)
        except DataError as error:
            yield f"\n{title(listing)}\n  {error}"
            continue
        yield f"\n{title(listing)}: {counted(len(layout.fields), 'field')}, in records of {layout.length:,}"
        yield columns(
            [["field", "start", "width"], *([own.name, str(own.offset + 1), str(own.width)] for own in layout.fields)]
        )
        yield from layout.warnings


def _tables(look: Look, rows: int) -> Iterator[str]:
    if look.reading is None:
        yield str(look.error)
        return
    yield f"{look.file.name}\n  format: {look.reading.format}"
    for table in look.reading.tables[:_MOST_TABLES]:
        yield from _table(table, rows, look.is_whole)
    if others := look.reading.tables[_MOST_TABLES:]:
        yield f"\n... and {counted(len(others), 'more table')}: {listed(table.sheet.name for table in others)}"


def _table(table: TextTable, rows: int, is_whole: bool) -> Iterator[str]:
    sheet, header = table.sheet, table.header
    settings = {
        "pages" if sheet.pages else "sheet": sheet.name.removeprefix("pages ").removeprefix("page "),
        **sheet.details,
    }
    if header.lines and not sheet.header_is_found:
        settings["header"] = f"row {header.last_line}"
    settings["records"] = (
        f"{table.cells.height:,}" if is_whole else f"more than {table.cells.height:,}; types are guessed from these"
    )
    yield "\n" + "\n".join(
        f"  {name}: {'tab' if value == chr(9) else value}" for name, value in settings.items() if value
    )
    names = [name for place, name in enumerate(header.names) if str(place) in table.cells]
    cells = table.cells[:, : len(names) + 1]
    yield "\n" + columns(
        [["line", *names[:10]], *([str(line), *row[:10]] for line, row in rows_of(cells.head(rows)))], 18
    )
    described = [["column", "likely type", "filled", "sample values"]]
    for place, name in enumerate(names):
        survey = survey_column(table, place)
        guess = guess_type(name, [survey])
        kind = f"{guess.type} ({guess.format})" if guess.format else str(guess.type)
        described.append(
            [
                name,
                kind,
                f"{survey.filled / max(1, cells.height):.0%}",
                " | ".join(text[:30] for text in survey.examples),
            ]
        )
    yield "\n" + columns(described, 60)
    for found in table.findings.problems:
        yield f"\n  line {found['line'][0]}: {found['cause'][0]}. {found['remedy'][0]}"
