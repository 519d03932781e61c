"""Rows that sum up the others, where the table finder has to take them for records."""

import re
from collections.abc import Iterator

import polars as pl

from processor.drafting.families import Batch, Family
from processor.drafting.figures import figures_of
from processor.drafting.model import Note, Setting
from processor.drafting.paths import escaped
from processor.table_finder.labels import Label, label_of

_WHOLE = re.compile(
    r"(?i)all|both|(all|both) (sexes|genders|ages|races|causes|persons|groups|types|counties|states|countries|regions)"
    r"|world|(state|nation|county|city) ?wide"
)
_MOST_LABELS = 400
_MOST_COLUMNS = 6  # of labels, and of figures
_MOST_BATCHES = 5
_FEWEST_PARTS = 4
_PARTS_FOR_A_GUESS = 8


def mark_aggregates(family: Family) -> None:
    """A single such row is left out as a total. Recurring ones are records, with a doubt on their column."""
    for batch in family.batches[:_MOST_BATCHES]:
        for header, label, is_exact in _wholes(batch):
            piece = batch.first
            is_once = len(batch.pieces) == 1 and (batch.cells[header] == label).sum() == 1
            if is_exact and is_once and header == batch.cells.columns[0] and not piece.settings:
                why = f'"{label}" equals the sum of the other rows, so it is left out as their total. Else `keep` it'
                piece.settings["totals"] = Setting(f"^{escaped(label)} ", Note(why, is_doubt=True))
                continue
            for column in family.columns:
                if header in column.headers and not any(f'"{label}"' in note.text for note in column.notes):
                    column.notes.append(_doubt(label, column.new_name, is_exact))


def _doubt(label: str, name: str, is_exact: bool) -> Note:
    quoted = label.replace("'", "''")
    return Note(
        f'the rows with "{label}" {"" if is_exact else "may "}sum up the others, so sums would count them twice. '
        f"To leave them out, give the last operation `include: {name} <> '{quoted}'`",
        is_doubt=True,
    )


def _wholes(batch: Batch) -> Iterator[tuple[str, str, bool]]:
    """Each one's header and label, and whether its figures prove it."""
    cells, numbers = batch.cells, batch.figures[:_MOST_COLUMNS]
    if not numbers:
        return
    figures = figures_of(cells[numbers]) if all(piece.is_whole for piece in batch.pieces) else None
    for header in [header for header in cells.columns if header not in batch.figures][: 2 * _MOST_COLUMNS]:
        labels = cells[header].drop_nulls().unique(maintain_order=True)
        if not 2 < len(labels) <= max(_MOST_LABELS, 10 * _MOST_LABELS * (len(labels) == cells.height)):
            continue
        if figures is not None and (found := _by_figures(cells[header], figures)):
            yield header, *found
        elif named := [text for text in labels if label_of(text) >= Label.BARE or _WHOLE.fullmatch(text)]:
            yield header, named[0], False


def _by_figures(labels: pl.Series, figures: pl.DataFrame) -> tuple[str, bool] | None:
    groups = figures.group_by(labels.alias("\0label")).agg(pl.all().sum(), pl.len().alias("\0rows"))
    for name in figures.columns if groups.height > _FEWEST_PARTS else ():
        ranked = groups.sort(name, descending=True, nulls_last=True)
        label, whole, parts = ranked[0, 0], ranked[name][0], ranked[name].slice(1)
        # A kind that merely has half of the records is no whole.
        if (
            label is None
            or whole < 500
            or ranked["\0rows"][0] > ranked["\0rows"].slice(1).max()
            or parts[0] > 0.8 * whole
        ):
            continue
        gap = abs(parts.sum() - whole) / whole
        if gap < 1e-9 or gap < 0.005 and len(parts) >= _PARTS_FOR_A_GUESS:
            return label, gap < 1e-9
    return None
