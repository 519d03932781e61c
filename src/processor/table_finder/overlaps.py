"""Tables that hold the same things as others of their file, so that stacking them would count each twice."""

import math
from collections.abc import Sequence
from functools import cache

import polars as pl

from processor.table_finder.cells import CellKind
from processor.table_finder.figures import significant_digits
from processor.table_finder.labels import Label, strongest_label
from processor.table_finder.model import Draft

_SURE_DIGITS = 3
_LEAST_EXTRACT = 3  # rows


def copy_of_others(drafts: Sequence[Draft]) -> Draft | None:
    """A sheet that is named after another and has its rows, or one that has the rows of all the others."""
    heights = {draft: len(above_total(draft)) for draft in drafts}
    pairs = [(draft, [other]) for draft in drafts for other in drafts if _is_copys_name(draft, other)]
    if len(drafts) > 2:
        largest = max(drafts, key=heights.__getitem__)
        pairs.append((largest, [other for other in drafts if other is not largest]))
    for draft, others in pairs:
        names = list(draft.heading.header.positions)
        is_comparable = len(names) > 1 and all({*names} <= other.heading.header.positions.keys() for other in others)
        if is_comparable and 1 < heights[draft] == sum(heights[other] for other in others):
            if _row_hashes(draft, names).sort().equals(pl.concat(_row_hashes(other, names) for other in others).sort()):
                return draft
    return None


def extract_of_another(drafts: Sequence[Draft]) -> Draft | None:
    """Some of the largest table's rows, or all in another order, as a sheet for a chart or a ranking has."""
    largest = max(drafts, key=lambda draft: len(above_total(draft)))
    header, profile = largest.heading.header, largest.heading.profile

    @cache
    def whole(names: tuple[str, ...]) -> pl.Series:
        return _row_hashes(largest, names)

    for draft in drafts:
        names = tuple(name for name in draft.heading.header.positions if name in header.positions)
        has_figures = any(profile.kind(header.positions[name]) is CellKind.NUMBER for name in names)
        if draft is largest or len(names) < 2 or not has_figures or len(above_total(draft)) < _LEAST_EXTRACT:
            continue
        rows, others = _row_hashes(draft, names), whole(names)
        # Rows that repeat within a table say little by coming again, and two years may have the same figures.
        if rows.is_in(others.implode()).all() and others.is_unique().all() and not rows.equals(others):
            return draft
    return None


def _is_copys_name(draft: Draft, other: Draft) -> bool:
    """Such as "Data (2)" or "Copy of Data", but not Sheet10 for Sheet1."""
    _, found, rest = draft.grid.sheet.name.partition(other.grid.sheet.name or "\n")
    return bool(found) and not rest[:1].isalnum() and _is_named_after(draft, other)


def _row_hashes(draft: Draft, names: Sequence[str]) -> pl.Series:
    rows, places = above_total(draft), draft.heading.header.positions
    return pl.DataFrame({name: draft.grid.column(places[name])[rows.start : rows.stop] for name in names}).hash_rows()


def sum_of_the_others(drafts: Sequence[Draft]) -> Draft | None:
    """A sheet such as All or Summary beside its parts, or a copy beside its original."""
    first, *rest = drafts
    if len(drafts) < 3 and not any(_is_named_after(first, other) or _is_named_after(other, first) for other in rest):
        return None  # two years may have the same figures
    names = [
        name
        for name, place in first.heading.header.positions.items()
        if first.heading.profile.kind(place) is CellKind.NUMBER
        and all(name in other.heading.header.positions for other in rest)
    ]
    suspects = list(drafts)
    for name in names:
        sums = {draft: _sum_of(draft, draft.heading.header.positions[name]) for draft in drafts}
        whole = sum(sums.values())
        suspects = [draft for draft in suspects if len(draft.body) > 1 and math.isclose(2 * sums[draft], whole)]
        if not suspects:
            return None
    figures = [_sum_of(draft, draft.heading.header.positions[name]) for draft in suspects[-1:] for name in names]
    digits = sum(map(significant_digits, figures))
    return suspects[-1] if digits >= _SURE_DIGITS else None


def _is_named_after(draft: Draft, other: Draft) -> bool:
    return draft.grid.sheet.name != other.grid.sheet.name and other.grid.sheet.name in draft.grid.sheet.name


def sums_up(draft: Draft, main: Draft) -> bool:
    """Whether a table of fewer rows and columns has the same sum as the main one, as its pivot table does."""
    header, best, rows = draft.heading.header, main.heading.header, len(above_total(draft))
    if header.score >= best.score or not 1 < rows < len(main.body):
        return False
    return any(
        abs(total := _sum_of(draft, place)) > 10 * rows and math.isclose(total, _sum_of(main, best.positions[name]))
        for name, place in header.positions.items()
        if name in best.positions and draft.heading.profile.kind(place) is CellKind.NUMBER
    )


def above_total(draft: Draft) -> range:
    ends_in_total = draft.body and strongest_label(draft.grid.row(draft.stop - 1))[0] >= Label.BARE
    return draft.body[:-1] if ends_in_total else draft.body


def _sum_of(draft: Draft, place: int) -> float:
    rows = above_total(draft)
    texts = draft.grid.column(place)[rows.start : rows.stop]
    return float(texts.str.replace_all(r"[,$€£]", "").cast(pl.Float64, strict=False).sum())
