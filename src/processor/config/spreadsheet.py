"""The small tables that analysts edit by hand: var_maps and code lists, as CSV or a workbook."""

import csv
import difflib
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from processor.config.document import read_text
from processor.core import limits
from processor.core.errors import ConfigError, Mistakes, Where, first_line, shown
from processor.core.texts import from_inert, loose

Rows = list[tuple[int, list[str]]]
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


def read_rows(
    path: Path, what: str, required: Sequence[str], others: Sequence[str], mistakes: Mistakes
) -> list[tuple[Where, Mapping[str, str]]]:
    """The rows under the header that has the `required` columns. Titles above it are passed over."""
    file = shown(path)
    is_workbook = path.suffix.lower() in WORKBOOKS
    for rows in _sheets(path, what) if is_workbook else _dialects(path, what):
        for index, (_, cells) in enumerate(rows[:50]):
            header = [loose(cell) for cell in cells]
            if all(loose(name) in header for name in required):
                known = [*required, *others]
                _check_header(Where(file, rows[index][0]), cells, known, mistakes)
                places = {name: header.index(loose(name)) for name in known if loose(name) in header}
                named = [_named(Where(file, n), row, places, len(header), mistakes) for n, row in rows[index + 1 :]]
                return [(where, dict.fromkeys(known, "") | row) for where, row in named if any(row.values())]
    raise ConfigError(f"{file}, line 1: {what} needs a header row. Start it with: {','.join([*required, *others[:2]])}")


def _check_header(where: Where, cells: list[str], known: list[str], mistakes: Mistakes) -> None:
    """Other columns are notes, but a misspelt data_type would silently make everything a string."""
    header = [loose(cell) for cell in cells]
    for name in known:
        if header.count(loose(name)) > 1:
            mistakes.add(where, f'the column "{name}" is repeated. Keep one of them.')
        elif loose(name) not in header and name != "flags":  # a column of notes may well be called "flag"
            for near in difflib.get_close_matches(loose(name), header, 1, 0.87):
                mistakes.add(where, f'the column "{cells[header.index(near)]}" is not read. Did you mean "{name}"?')


def _named(
    where: Where, cells: list[str], places: Mapping[str, int], width: int, mistakes: Mistakes
) -> tuple[Where, dict[str, str]]:
    at = places.get("data_type", len(cells))
    if at + 1 < len(cells) and "(" in cells[at] and ")" not in cells[at]:  # decimal(12,2), typed without quotes
        cells = [*cells[:at], f"{cells[at]},{cells[at + 1]}", *cells[at + 2 :]]
    if any(cell.strip() for cell in cells[width:]):
        mistakes.add(
            where, f"the row has {len(cells)} cells, and the header {width}. Put a cell with commas in quotes."
        )
        return where, {}
    found = {name: cells[place].strip() for name, place in places.items() if place < len(cells)}
    return where, {name: cell if name == "formula" else from_inert(cell) for name, cell in found.items()}


def _dialects(path: Path, what: str) -> list[Rows]:
    text = read_text(path, what, 64 * limits.MB)
    readings: list[Rows] = []
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        rows: Rows = []
        line = 1
        try:
            for cells in reader:
                rows.append((line, cells))
                line = reader.line_num + 1
        except csv.Error:
            continue
        swallowed = [n for n, cells in rows for cell in cells if cell.count("\n") and cell.count(delimiter) > 1]
        if swallowed and text.count('"') % 2:
            raise ConfigError(f"{Where(shown(path), swallowed[0])}: a quote opens here and never closes. Close it.")
        readings.append(rows)
    return readings


def _sheets(path: Path, what: str) -> list[Rows]:
    import fastexcel

    try:
        book = fastexcel.read_excel(path.read_bytes())
        sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names]
    except (OSError, fastexcel.FastExcelError) as error:
        raise ConfigError(f"{shown(path)}: cannot read {what}: {first_line(error)}. Check the file.") from None
    return [
        [(line, [cell or "" for cell in row]) for line, row in enumerate(sheet.to_polars().iter_rows(), 1)]
        for sheet in sheets
    ]
