"""The parser's `unpivot`: columns whose headers match become rows."""

import numpy as np
import polars as pl

from processor.core.errors import DataError, Where, listed
from processor.core.structs import replace
from processor.core.tables import LINE
from processor.core.texts import as_text, loose
from processor.readers.model import Request, TextTable
from processor.table_finder.categories import counted_twice
from processor.table_finder.labels import Label, label_of

EMPTY = "with no value after `unpivot`"
_Captured = tuple[str | None, ...]
_Places = dict[_Captured, dict[str, int]]  # for each row that a record becomes, the place of each key's value


def add_column(table: TextTable, name: str, values: pl.Series) -> int:
    """A source column that the file does not have. Gives its place."""
    header = table.header
    place = len(header.names)
    table.header = header._replace(
        names=(*header.names, name), positions={**header.positions, name: place}, added=header.added + 1
    )
    table.cells = table.cells.with_columns(values.alias(str(place)))
    return place


def unpivot(table: TextTable, request: Request) -> None:
    """Each record's rows stay together, in the order of their columns."""
    places, height = _places(table, request), table.cells.height
    _refuse_errors(table, request)
    _note_totals(table, request, places)
    keys = list(request.parser.unpivot)
    stacked = {key: _stacked(table, [row.get(key) for row in places.values()]) for key in keys}
    marks = {key: _stacked_marks(table, [row.get(key) for row in places.values()]) for key in keys}
    present = [column for column in (*stacked.values(), *marks.values()) if column is not None]
    records = np.repeat(np.arange(height, dtype=np.uint32), len(places))
    columns = np.tile(np.arange(len(places), dtype=np.uint32), height)
    table.account.count_rows("made by `unpivot`", -height * (len(places) - 1))
    if all(column.null_count() for column in present):
        is_filled = np.any([column.is_not_null().to_numpy() for column in present], axis=0)
        is_filled = is_filled.reshape(len(places), height).T.ravel()
        table.account.count_rows(EMPTY, int((~is_filled).sum()))
        records, columns = records[is_filled], columns[is_filled]
    order, of_record, of_column = map(pl.Series, (columns * np.uint32(height) + records, records, columns))

    header = table.header
    table.cells = table.cells.drop(map(str, header.unpivoted), strict=False).rechunk()[of_record]
    kept_marks = {
        place: marked.gather(of_record) for place, marked in table.marks.items() if place not in header.unpivoted
    }
    table.header = header._replace(
        positions={header.names[place]: place for place in header.unpivoted} | dict(header.positions)
    )
    for number, name in enumerate(request.parser.unpivot_captures):
        add_column(table, name, _captures(name, [captured[number] for captured in places], request).gather(of_column))
    for key in keys:
        place = add_column(table, key, stacked[key].gather(order))
        if (marked := marks[key]) is not None:
            kept_marks[place] = marked.gather(order)
        if decimals := max(table.sheet.implied.get(row.get(key, -1), 0) for row in places.values()):
            table.sheet = replace(table.sheet, implied={**table.sheet.implied, place: decimals})
    table.marks = kept_marks
    table.corrections = [done._replace(before=done.before.gather(of_record)) for done in table.corrections]


def _captures(name: str, texts: list[str | None], request: Request) -> pl.Series:
    """Years, say, are made integers before they are repeated for every record."""
    captures = pl.Series(texts, dtype=pl.String)
    numbers = captures.cast(pl.Int64, strict=False)
    return numbers if name in request.whole_numbers and numbers.cast(pl.String).equals(captures) else captures


def _places(table: TextTable, request: Request) -> _Places:
    header, parser = table.header, request.parser
    where = Where(request.file.name, header.last_line or None)
    places: _Places = {}
    for place in header.unpivoted:
        name = header.names[place]
        found = {key: match for key, regex in parser.unpivot.items() if (match := regex.search(_unnumbered(name)))}
        if len(found) > 1:
            raise DataError(
                f'{where}: "{name}" matches {listed(found)} of `unpivot` ({parser.where}). Narrow their regexes.'
            )
        for key, match in found.items():
            row = places.setdefault(
                tuple((match[group] or "").strip() or None for group in parser.unpivot_captures), {}
            )
            if key in row:
                raise DataError(
                    f'{where}: "{header.names[row[key]]}" and "{name}" give `unpivot` ({key.where}) the same captures, '
                    "so their rows could not be told apart. Capture what differs, or narrow the regex."
                )
            row[key] = place
    for key, regex in parser.unpivot.items():
        if not any(key in row for row in places.values()):
            raise DataError(
                f"{where}: no column matches `unpivot` ({key.where}). Make {regex.pattern} match some of "
                f"{listed(header.names)}. Those that the var_map names stay columns."
            )
    made = {loose(name): name for name in (*parser.unpivot, *parser.unpivot_captures)}
    for place, name in enumerate(header.names):
        if loose(name) in made and place not in header.unpivoted:
            raise DataError(
                f'{where}: the file has a column "{name}" already. '
                f'Give "{made[loose(name)]}" of `unpivot` ({parser.where}) another name.'
            )
    return places


def _note_totals(table: TextTable, request: Request, places: _Places) -> None:
    """A column of totals becomes a category."""
    for name, texts in zip(request.parser.unpivot_captures, zip(*places, strict=True), strict=True):
        distinct = dict.fromkeys(filter(None, texts))
        totals = [text for text in distinct if label_of(text) >= Label.NAMED]
        if 0 < len(totals) < len(distinct):
            table.findings.notes.append(counted_twice(request.file.name, listed(totals, 3), name))


def _unnumbered(name: str) -> str:
    stem, mark, number = name.rpartition("#")
    return stem if mark and number.isdigit() and not stem.endswith(" ") and stem else name


def _stacked(table: TextTable, places: list[int | None]) -> pl.Series:
    blank = pl.Series(dtype=pl.String).clear(table.cells.height)
    columns = [table.cells.get_column(str(place), default=blank) for place in places]
    if len({column.dtype for column in columns}) > 1:
        columns = [as_text(column) for column in columns]
    return pl.concat([column.alias("") for column in columns], rechunk=True)


def _stacked_marks(table: TextTable, places: list[int | None]) -> pl.Series | None:
    if not table.marks.keys() & places:
        return None
    blank = pl.Series(dtype=pl.String).clear(table.cells.height)
    return pl.concat([(blank if place is None else table.marks.get(place, blank)).alias("") for place in places])


def _refuse_errors(table: TextTable, request: Request) -> None:
    """Cells such as #DIV/0! are reported here, while their column is still known."""
    bad, lines = table.bad_cells, table.cells[LINE].cast(pl.Int64)
    for place in table.header.unpivoted if bad.height else ():
        found = bad.filter(
            pl.col("column") == str(place),
            ~pl.col("raw").is_in(request.parser.missing),
            pl.col("line").is_in(lines.implode()),
        )
        if found.height:
            table.findings.problems.append(found.with_columns(column=pl.lit(table.header.names[place])))
            is_good = ~lines.is_in(found["line"].implode())
            table.cells = table.cells.with_columns(pl.when(is_good).then(pl.col(str(place))))
