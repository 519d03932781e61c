"""The small tables that analysts edit by hand: var_maps and code lists, as CSV or a workbook."""

import csv
import difflib
import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from processor.config.document import read_text
from processor.core import limits
from processor.core.errors import ConfigError, Mistakes, Where, first_line, shown
from processor.core.texts import from_inert, loose

Rows = list[tuple[int, list[str]]]
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_MOST_CELLS = 20_000_000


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
    try:
        data = path.read_bytes()
        sheets = _old_excel_sheets(data) if data.startswith(_OLD_EXCEL) else _zipped_sheets(data)
    except Exception as error:  # on a damaged file, the libraries raise errors of many kinds
        raise ConfigError(f"{shown(path)}: cannot read {what}: {first_line(error)}. Check the file.") from None
    return [list(enumerate(rows, 1)) for rows in sheets]


def _old_excel_sheets(data: bytes) -> list[list[list[str]]]:
    """Not by fastexcel, which takes all memory on a file that ends in zeros."""
    import xlrd

    def text(value: object) -> str:
        return f"{value:.15g}" if isinstance(value, float) else str(value)

    book = xlrd.open_workbook(file_contents=data, ragged_rows=True, logfile=io.StringIO())
    return [[list(map(text, sheet.row_values(row))) for row in range(sheet.nrows)] for sheet in book.sheets()]


def _zipped_sheets(data: bytes) -> list[list[list[str]]]:
    import fastexcel

    _refuse_far_cells(data)
    book = fastexcel.read_excel(data)
    sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names]
    return [[[cell or "" for cell in row] for row in sheet.to_polars().iter_rows()] for sheet in sheets]


def _refuse_far_cells(data: bytes) -> None:
    """fastexcel fills the whole rectangle up to a sheet's last row and column that hold a value."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as part:
                cells = re.findall(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*>', part.read(64 * limits.MB))
            letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
            width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
            height = max((int(row) for _, row in cells), default=0)
            if width * height > _MOST_CELLS:
                raise ValueError(f"it has stray cells, as far as column {letters.decode()} and row {height}")
