"""A table as it is printed, for people and programs that want to see each row's role."""

from collections.abc import Iterator, Sequence

from processor.readers.model import Role, TextTable
from processor.table_finder.cells import cell_at
from processor.table_finder.grid import Grid

Shown = tuple[int, Role, tuple[str | None, ...], tuple[str | None, ...]]
_ROWS_AT_ONCE = 1000


def printed_places(table: TextTable) -> list[int]:
    """The file's own columns, but for blank ones that only space the others out."""
    header, cells = table.header, table.cells.to_dict()
    places = range(len(header.names) - header.added)
    return [
        place
        for place in places
        if header.names[place] != f"column_{place + 1}"
        or place in header.unpivoted
        or str(place) in cells
        and cells[str(place)].count()
    ] or list(places)


def every_row(table: TextTable, places: Sequence[int]) -> Iterator[Shown]:
    """Each row's line, role, cells and marks."""
    grid = Grid(table.sheet)
    roles = {int(line): group.role for group in table.left_out for line in group.lines}
    marks = {(line, place): mark for line, place, mark in table.sheet.marks.iter_rows()}
    for start in range(table.rows.start, table.rows.stop, _ROWS_AT_ONCE):
        indexes = range(start, min(table.rows.stop, start + _ROWS_AT_ONCE))
        for index, cells in zip(indexes, grid.read(indexes), strict=True):
            line = grid.line(index)
            whole = grid.row(index) if index in grid.ragged else cells
            texts = [cell_at(whole, place) or None for place in places]
            if places and not any(texts):  # a title or a note in the margin
                texts[0] = next(filter(None, whole), None)
            yield line, roles.get(line, "record"), tuple(texts), tuple(marks.get((line, place)) for place in places)
