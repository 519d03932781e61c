"""Rows that sum up others without being called a total: averages, and totals named after their whole."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from processor.core.errors import counted, listed
from processor.readers.model import Request
from processor.table_finder.categories import is_category
from processor.table_finder.cells import Cells, Kind, cell_at, first_place, kind_of, text_of
from processor.table_finder.figures import Comparison, Figures
from processor.table_finder.grid import Indexes
from processor.table_finder.labels import Label, label_of, statistic_of
from processor.table_finder.model import TOTAL, Draft
from processor.table_finder.pasting import pattern_for, setting_for

_STATISTICS = {"mean": np.mean, "median": np.median, "min": np.min, "max": np.max, "count": len}
_FEWEST = 4  # rows that a total with an ordinary label sums
_KEY_COLUMNS = 6
_MOST_TRIED = 5000


def label_text(cells: Cells, figures: Sequence[int]) -> str:
    """How a row begins, up to the figures that follow its first words."""
    words = next((place for place, cell in enumerate(cells) if kind_of(cell) is Kind.WORDS), None)
    if words is None:
        return ""
    return text_of(cells[: next((place for place in figures if place > words), len(cells))])


def note_categories(draft: Draft, request: Request) -> None:
    names = draft.heading.header.names
    for place, text in sorted(draft.categories):
        if label_of(text) >= Label.BARE and place < len(names):
            _note_twice(draft, text, names[place], request)


def _note_twice(draft: Draft, text: str, column: str, request: Request) -> None:
    draft.findings.notes.append(
        f'{request.file.name}: "{text}" recurs as a category of {column}, so its rows are records, and sums will '
        "count them twice. To leave them out, use `include` or `skip`."
    )


def find_statistics(draft: Draft, figures: Figures, places: Sequence[int], totals: Collection[int]) -> list[int]:
    """Average, Median and the like, among a table's last rows."""
    grid, start = draft.grid, draft.body.start
    run: dict[int, str] = {}
    for index in (np.flatnonzero(figures.counts)[:-7:-1] + start).tolist():
        cells = grid.row(index)
        if index in draft.kept or not (name := statistic_of(cells[first_place(cells)])):
            break
        run[index] = name
    counts = figures.counts.copy()
    counts[np.array(list(run), np.intp) - start] = False
    if not run or counts.sum() < 2:
        return []
    proven = [index for index, name in run.items() if _is_statistic(figures, index - start, name, counts)]
    first = min([*proven, *(index for index in totals if index > min(run) - 2)], default=None)
    is_apart = any(_lacks_labels(draft, index) or grid.spaced[index] for index in run)
    if first is None and not is_apart:
        return []
    draft.verdicts |= dict.fromkeys(proven, TOTAL)
    doubtful = sorted(run.keys() - proven)
    texts = [label_text(cells, places) for cells in grid.rows(doubtful)]
    for index in doubtful:
        draft.advice["skip"] = pattern_for(texts)
        remedy = f"To leave it out, give the parser {setting_for('skip', texts)}. If it is a record, `keep` it."
        draft.refuse(
            index, "total", "a row below the records seems to sum them up, but their figures do not give it", remedy
        )
    return list(run)


def _is_statistic(figures: Figures, row: int, name: str, counts: np.ndarray) -> bool:
    agreeing = compared = 0
    for column in np.flatnonzero(~np.isnan(figures.values[row])) if name in _STATISTICS else ():
        values = figures.values[counts, column]
        if len(values := values[~np.isnan(values)]):
            slack = 0.5001 * 10.0 ** -figures.decimals[row, column]
            agreeing += abs(_STATISTICS[name](values) - figures.values[row, column]) <= slack  # type: ignore[operator]
            compared += 1
    return agreeing * 2 > compared


def _lacks_labels(draft: Draft, index: int) -> bool:
    profile, cells = draft.heading.profile, draft.grid.row(index)
    places = [place for place in profile.places(Kind.WORDS) if profile.shares[place] == 1]
    return sum(kind_of(cell_at(cells, place)) <= Kind.MARKER for place in places) * 2 >= max(1, len(places))


def find_wholes(draft: Draft, figures: Figures, request: Request) -> None:
    """Rows with an ordinary label that equal the sum of those above or below them."""
    figures.count(draft.is_record())
    if figures.values.shape[1] < 2 or figures.counts.sum() <= _FEWEST:
        return
    found: dict[int, Comparison] = {}
    for _ in range(4):  # each pass takes out one level, such as states and then their country
        if not (level := _sums_of_neighbours(figures, bool(found))):
            break
        found |= level
        counts = figures.counts.copy()
        counts[list(level)] = False
        figures.count(counts)
    keep, grid, start = request.parser.keep, draft.grid, draft.body.start
    rows = [row for row in sorted(found) if not (keep and keep.search(text_of(grid.row(start + row))))]
    if not rows or _are_categories(draft, [start + row for row in rows], request):
        return
    texts = [_distinct_start(draft, start + row) for row in rows]
    draft.advice["totals"] = pattern_for(texts)
    remedy = (
        f"If it is a total, give the parser {setting_for('totals', texts)}, which checks it and leaves it out. "
        "If it is a record, give `keep` the same."
    )
    for row in rows:
        sums = found[row]
        side = "above" if sums.rows.start < row else "below"
        detail = f"{counted(sums.size, 'row')} {side} it, in {counted(int(sums.agrees.sum()), 'column')}"
        draft.refuse(
            start + row, "total", "a row equals the sum of others, so sums would count it twice", remedy, detail
        )


def _sums_of_neighbours(figures: Figures, has_siblings: bool) -> dict[int, Comparison]:
    records = np.flatnonzero(figures.counts)
    found: dict[int, Comparison] = {}
    small: dict[int, Comparison] = {}
    for row, rows in _possible_sums(figures, records):
        sums = figures.compare(row, rows)
        compared = int((sums.agrees | sums.differs).sum())
        is_whole = sums.size == len(records) - 1
        # Among many rows, columns and spans, some digits agree by chance.
        needed = math.log10(max(1, compared * (compared - 1) / 2)) + (2 if is_whole else 4 + math.log10(len(records)))
        if sums.agrees.sum() < max(2, compared / 3) or sums.surprise < needed or not _has_parts(figures, row, sums):
            continue
        if sums.size >= _FEWEST:
            found[row] = sums
        elif sums.surprise >= 2 * needed:
            small[row] = sums
    return small | found if found or has_siblings else {}


def _has_parts(figures: Figures, row: int, sums: Comparison) -> bool:
    """A row that repeats one other, with zeros between them, is no sum."""
    rows = slice(sums.rows.start, sums.rows.stop)
    parts = figures.values[rows][figures.counts[rows]][:, sums.agrees]
    return not (parts == figures.values[row, sums.agrees]).all(axis=1).any()


def _possible_sums(figures: Figures, records: Indexes) -> list[tuple[int, range]]:
    """Spans next to a row whose sums equal it in two columns, found by searching the running sums."""
    values = np.nan_to_num(figures.values[records])
    running = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    last = len(records) - 1
    possible = {(0, 1, last + 1), (last, 0, last)}
    usable = np.flatnonzero((values >= 0).all(axis=0))
    keys = usable[np.argsort(-(values[:, usable] > 0).sum(axis=0), kind="stable")[:_KEY_COLUMNS]]
    rows = np.arange(len(records))
    for key in keys:
        column, sums = values[:, key], running[:, key]
        slack = 1e-9 + 1e-14 * sums[-1]
        above = np.searchsorted(sums, sums[:-1] - column - slack)
        below = np.searchsorted(sums, sums[1:] + column + slack, "right") - 1
        for starts, stops in ((above, rows), (rows + 1, below)):
            near = np.flatnonzero(
                (stops - starts > 1) & (np.abs(sums[stops] - sums[starts] - column) <= slack) & (column > 0)
            )
            totals = running[stops[near]] - running[starts[near]]
            near = near[(np.isclose(totals, values[near], rtol=1e-9) & (values[near] != 0)).sum(axis=1) > 1]
            near = near[np.argsort(-column[near], kind="stable")[:_MOST_TRIED]]
            possible.update(zip(near.tolist(), starts[near].tolist(), stops[near].tolist(), strict=True))
    spans = sorted(possible)
    return [
        (int(records[row]), range(records[start], records[stop - 1] + 1)) for row, start, stop in spans if start < stop
    ]


def _are_categories(draft: Draft, indexes: Sequence[int], request: Request) -> bool:
    """Such as "In House" above its kinds, for every jail."""
    rows = draft.grid.rows(indexes[:200])
    sample = draft.grid.rows(draft.body[:2000])
    for place in draft.heading.profile.places(Kind.WORDS, Kind.CODE, Kind.PERIOD):
        texts = {cell_at(cells, place) for cells in rows}
        column = [cell_at(cells, place) for cells in sample]
        recur = all(text and column.count(text) > 1 for text in texts) and len(texts) * 2 <= len(rows)
        if recur and (len(set(column)) * 2 <= len(column) or is_category(sample, place, min(texts))):
            _note_twice(draft, listed(sorted(texts), 3), draft.heading.header.names[place], request)
            return True
    return False


def _distinct_start(draft: Draft, index: int) -> str:
    """A row's text up to its first words, and one cell more, since a city may be named like its state."""
    cells = draft.grid.row(index)
    words = next((place for place, cell in enumerate(cells) if kind_of(cell) is Kind.WORDS), first_place(cells))
    label = text_of(cells[: words + 1])
    is_shared = draft.grid.texts.str.starts_with(label + " ").sum() > 1
    return text_of(cells[: words + 3]) if is_shared else label + " "
