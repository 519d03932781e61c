"""Rows whose figures equal those of a run of their neighbours, found by searching the running sums."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import polars as pl

from processor.table_finder.cells import CellKind, cell_at
from processor.table_finder.figures import Floats, rough_number, rough_number_with_comma
from processor.table_finder.grid import Grid, Indexes, Mask
from processor.table_finder.header import Heading

FEWEST_PARTS = 4  # of a total that only arithmetic shows
_MOST_TRIED = 2000
_MOST_WEIGHED = 20
_SAMPLE = 20
_FINEST = 10_000  # steps in one
_LARGEST = 1e15  # past which it is an id
_COLUMNS = 8  # in which a plain table is searched
_SPARE_DIGITS = 3  # beyond those that chance would give in a table of its size


class Run(NamedTuple):
    row: int
    start: int  # of the rows that it equals
    stop: int


def equal_runs(values: Floats, keys: Iterable[int], fewest: int) -> Iterator[Run]:
    """Those that agree in one of the `keys`, which have no negative figure, and in another column."""
    running = np.zeros((len(values) + 1, values.shape[1]), order="F")
    values.cumsum(axis=0, out=running[1:])
    for key in keys if len(values) > fewest else ():
        for rows, starts, stops in _equal_in(values[:, key], running[:, key], fewest):
            agrees = np.isclose(running[stops] - running[starts], values[rows], rtol=1e-9)
            digits = np.log10(np.maximum(1, np.abs(values[rows]))) * agrees
            best = np.flatnonzero((digits > 0).sum(axis=1) > 1)
            best = best[np.argsort(-digits[best].sum(axis=1), kind="stable")[:_MOST_TRIED]]
            yield from map(Run, *(each[best].tolist() for each in (rows, starts, stops)))


def _equal_in(column: Floats, sums: Floats, fewest: int) -> Iterator[tuple[Indexes, Indexes, Indexes]]:
    """Rows, with the starts and stops of the runs above them, and then of those below."""
    slack = 1e-9 + 1e-14 * float(sums[-1])
    least = np.maximum(sums[fewest:] - sums[:-fewest] - slack, slack)  # of the shortest run from each row
    if len(rows := (column[fewest:] >= least[:-1]).nonzero()[0] + fewest):
        due = sums[rows] - column[rows]
        starts = sums.searchsorted(due - slack)
        if (is_equal := sums[starts] <= due + slack).any():
            yield rows[is_equal], starts[is_equal], rows[is_equal]
    if len(rows := (column[:-fewest] >= least[1:]).nonzero()[0]):
        due = sums[rows + 1] + column[rows]
        stops = sums.searchsorted(due + slack, "right") - 1
        if (is_equal := sums[stops] >= due - slack).any():
            yield rows[is_equal], rows[is_equal] + 1, stops[is_equal]


def halves(values: Floats) -> list[int]:
    """The rows that hold about half of a column's sum, as one does that sums all the others."""
    columns = enumerate(zip(values.max(axis=0).tolist(), values.sum(axis=0).tolist(), strict=True))
    return [int(values[:, key].argmax()) for key, (most, total) in columns if abs(2 * most - total) < abs(total) / 1000]


def in_steps(values: Floats, columns: Mask, row: int, parts: Indexes, records: Indexes) -> set[int]:
    """A row's figures, each in the largest step that its parts have too. Empty for a short table without repeats.

    Fees and round budgets add up by chance far more often than their digits say. Three tickets are 3, whatever their
    price, and their tax says no more.
    """
    sample = np.nan_to_num(values[records[:_SAMPLE]][:, columns]).tolist()
    filled = [tuple(figures) for figures in sample if any(figures)]
    if len(records) < _SAMPLE and len(set(filled)) > min(len(filled) - 2, 0.75 * len(filled)):
        return set()
    sizes = np.fmin(np.abs(np.nan_to_num(values[[row, *parts[:_SAMPLE]]][:, columns])), _LARGEST)
    wholes = ([round(size * _FINEST) for size in column] for column in sizes.T.tolist())
    return {column[0] // math.gcd(*column) for column in wholes if column[0]}


def possible_wholes(grid: Grid, heading: Heading) -> list[int]:
    """In a table where nothing else is odd, such as a city above its boroughs, or a state among its counties."""
    body = range(heading.rows.stop, grid.height)
    is_known = grid.height <= len(grid.head) + len(grid.tail)
    places = [place for place in heading.profile.places(CellKind.NUMBER) if is_known or place in grid.places]
    if len(body) <= FEWEST_PARTS or not places:
        return []
    places = places[:: math.ceil(len(places) / _COLUMNS)]
    columns = _of_rows(grid, places, body) if is_known else [_of_column(grid, place, body) for place in places]
    values = np.fmin(np.fmax(columns, 0), _LARGEST).T
    rows = [row for row in halves(values) if values[row].max() >= 10]
    keys = values.sum(axis=0).argsort()[1:].tolist()  # of two columns that agree, one is not the smallest
    runs = islice(equal_runs(values, keys, FEWEST_PARTS), _MOST_WEIGHED)
    rows += islice((run.row for run in runs if _is_telling(values, run)), 1)
    return [body[row] for row in rows]


def _is_telling(values: Floats, run: Run) -> bool:
    whole, parts = values[run.row], np.arange(run.start, run.stop)
    agrees = np.isclose(values[parts].sum(axis=0), whole, rtol=1e-9) & (whole >= 1)
    figures = in_steps(values, agrees, run.row, parts, np.arange(len(values))) or set(whole[agrees].tolist())
    return sum(map(math.log10, figures)) >= _SPARE_DIGITS + math.log10(len(values))


def _of_rows(grid: Grid, places: Sequence[int], body: range) -> Floats:
    rows = grid.rows(body)
    if not grid.sheet.mark_is_open:
        with suppress(ValueError, IndexError):
            return np.array([[*map(float, map(itemgetter(place), rows))] for place in places])
    number = rough_number_with_comma if grid.sheet.mark_is_open else rough_number
    return np.array([[number(cell_at(cells, place)) for cells in rows] for place in places], float)


def _of_column(grid: Grid, place: int, body: range) -> Floats:
    cells = grid.frame.get_column(str(place)).slice(body.start)
    numbers = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and (grid.sheet.mark_is_open or numbers.null_count() > cells.null_count()):
        if grid.sheet.mark_is_open:
            cells = cells.str.replace_all(r"\.([0-9]{3})", "$1").str.replace(",", ".", literal=True)
        numbers = cells.str.replace_all("[^-0-9.]", "").cast(pl.Float64, strict=False)
    return numbers.to_numpy()
