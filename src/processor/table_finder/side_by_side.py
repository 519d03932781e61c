"""Tables that stand side by side, with a blank column between them."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest

import polars as pl

from processor.core.structs import replace
from processor.core.tables import LINE
from processor.core.texts import loose
from processor.readers.headers import name_hits, named_header
from processor.readers.model import Request, Row, Sheet
from processor.table_finder.cells import CellKind, Cells, Profile, filled, first_place
from processor.table_finder.levels import is_over_types

_BESIDE = "rows of a table beside it"


def cuts_between_tables(sheet: Sheet, request: Request) -> list[int]:
    """The first column of each table but the first. Most blank columns only space one table out."""
    parser, rows = request.parser, [row.cells for row in sheet.head]
    has_gap = "" in max(rows, key=len, default=())  # which spares most files the rest
    if not has_gap or sheet.pages or parser.columns or parser.header is not None:
        return []
    is_used = [any(column) for column in zip_longest(*rows, fillvalue="")]
    starts = [place for place in range(2, len(is_used) - 1) if is_used[place] and not is_used[place - 1]]
    if not starts or any("#" in name or "_duplicated_" in name for name in request.wanted or ()):
        return []
    rows += [row.cells for row in sheet.tail if row.line > sheet.head[-1].line]
    cuts = [0]
    for start, stop in pairwise([*starts, len(is_used)]):
        left, right = [cells[cuts[-1] : start] for cells in rows], [cells[start:stop] for cells in rows]
        if _are_two_tables(left, right, request):
            cuts.append(start)
    return cuts[1:]


def _are_two_tables(left: Sequence[Cells], right: Sequence[Cells], request: Request) -> bool:
    """Each has a header and labels of its own, and their rows do not belong together."""
    if _is_unread_and_longer(left, right, request):
        return True
    sides = [_table_rows(left), _table_rows(right)]
    if not all(sides):
        return False
    headers = left[sides[0][0]], right[sides[1][0]]
    labels = [
        [rows[index][first_place(rows[index])] for index in side]
        for rows, side in zip((left, right), sides, strict=True)
    ]
    if loose(labels[0][0]) == loose(labels[1][0]):
        return labels[0] != labels[1] or [*filter(None, headers[0])] == [*filter(None, headers[1])]
    if all(name_hits(header, request) for header in headers):
        together = named_header([*headers[0], *headers[1]], request)
        if together.score > max(name_hits(header, request) for header in headers):
            return False  # the var_map reads across them
    are_unbroken = all(side[-1] - side[0] == len(side) - 1 for side in sides)
    return are_unbroken and sides[0][-1] != sides[1][-1]


def _is_unread_and_longer(left: Sequence[Cells], right: Sequence[Cells], request: Request) -> bool:
    """Such as a list of codes beside the records, whose last rows would be records with no values."""
    outlasts = any(right[-1]) and not any(left[-1])
    is_named = [any(name_hits(cells, request) for cells in rows) for rows in (left, right)] if outlasts else []
    return is_named == [True, False] and not request.parser.unpivot


def _table_rows(rows: Sequence[Cells]) -> list[int]:
    """Those with several cells, if they are a header over labels and figures."""
    indexes = [index for index, cells in enumerate(rows) if filled(cells) > 1]
    if len(indexes) < 2:
        return []
    header, profile = rows[indexes[0]], Profile.of([rows[index] for index in indexes[1:]])
    has_labels = profile.kind(first_place(header)) is not CellKind.NUMBER
    return indexes if has_labels and is_over_types(header, profile) else []


def cut_at(sheet: Sheet, cuts: Sequence[int]) -> list[Sheet]:
    if not cuts:
        return [sheet]
    width = max(len(row.cells) for row in (*sheet.head, *sheet.ragged))
    width = max(width, *(int(name) + 1 for name in sheet.cells.columns[1:]))
    return [_part(sheet, range(start, stop)) for start, stop in pairwise([0, *cuts, width])]


def _part(sheet: Sheet, places: range) -> Sheet:
    def cut(rows: Sequence[Row]) -> list[Row]:
        parts = (
            Row(row.line, [*row.cells[places.start : places.stop], *[""] * len(places)][: len(places)]) for row in rows
        )
        return [row for row in parts if any(row.cells)]

    names = {str(place): str(place - places.start) for place in places if str(place) in sheet.cells}
    is_filled = sheet.cells.select(pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in names)))
    cells = sheet.cells.filter(is_filled.to_series()).select(LINE, *names).rename(names)
    beside = int((~is_filled.to_series()).sum()) + sum(not cut([row]) for row in sheet.ragged)
    spans = (span for span in sheet.merged or () if span.left in places)
    bad_cells = sheet.bad_cells.filter(pl.col("column").is_in(list(names)))
    return replace(
        sheet,
        cells=cells,
        head=cut(sheet.head),
        tail=cut(sheet.tail),
        ragged=cut(sheet.ragged),
        counts_cells=0,
        merged=sheet.merged
        and [span._replace(left=span.left - places.start, right=span.right - places.start) for span in spans],
        marks=sheet.marks.filter(pl.col("place").is_in(places)).with_columns(pl.col("place") - places.start),
        bad_cells=bad_cells.with_columns(pl.col("column").replace(names)),
        dropped=sheet.dropped + Counter({_BESIDE: beside}),
    )
