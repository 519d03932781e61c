"""Rows that sum up the others, where the table finder has to take them for records."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core.errors import listed
from processor.drafting.families import Batch, Family
from processor.drafting.figures import figures_of
from processor.drafting.model import DraftedSetting, Note, Piece
from processor.table_finder.labels import Label, label_of
from processor.table_finder.pasting import pattern_for

_WHOLE = re.compile(
    r"(?i)all|both|(all|both) (sexes|genders|ages|races|causes|persons|groups|types|counties|states|countries|regions)"
    r"|world|(state|nation|county|city) ?wide"
)
_MOST_LABELS = 400
_MOST_COLUMNS = 6  # of labels, and of figures
_MOST_BATCHES = 5
_MOST_PIECES = 60
_MOST_HIGHER_ROWS = 20
_FEWEST_PARTS = 4
_PARTS_FOR_A_GUESS = 8
_TELLING_DIGITS = 7  # that would have to agree by chance


def mark_aggregates(family: Family) -> None:
    """Higher levels at the top of a table are skipped. Other such rows stay, with a doubt on their column."""
    for piece in family.pieces[:_MOST_PIECES]:
        _skip_higher_levels(piece)
    for batch in family.batches[:_MOST_BATCHES]:
        for header, label, is_exact in _wholes(batch):
            if batch.first.settings and (batch.cells[header] == label).sum() == 1:  # they leave it out already
                continue
            for column in family.columns:
                if header in column.headers and not any(f'"{label}"' in note.text for note in column.notes):
                    column.notes.append(_doubt(label, column.new_name, is_exact))


def _skip_higher_levels(piece: Piece) -> None:
    """Such as a country and its regions, above its states."""
    if not piece.is_whole or not 2 * _FEWEST_PARTS < piece.rows < _MOST_LABELS * 10 or piece.cells.width < 2:
        return
    labels = piece.cells.to_series()
    running = figures_of(piece.cells[:, 1 : 1 + _MOST_COLUMNS]).fill_null(0).to_numpy().cumsum(axis=0)
    running = running[:, running[-1] > 0]
    count = _higher_rows(running) if running.shape[1] and labels.n_unique() == piece.rows else 0
    if not count or labels.head(count).null_count():
        return
    earlier = [setting.value for setting in piece.settings.values() if isinstance(setting.value, str)]
    rows = piece.cells.head(count).iter_rows()
    regex = "|".join([*earlier, pattern_for(" ".join([*filter(None, row)][:2]) for row in rows)])
    why = f"`skip` leaves out {listed(labels.head(count), 6)}, since the rows below them have the same sums"
    why += ". It also takes the table's other totals" * bool(earlier)
    piece.settings = {"skip": DraftedSetting(regex, Note(why, is_doubt=True))}


def _higher_rows(running: NDArray[np.float64]) -> int:
    """How many first rows are one or two breakdowns of the same whole as a longer run of rows below them."""
    for count in range(2, min(_MOST_HIGHER_ROWS, len(running) // 2)):
        has_whole_first = count > 2 and np.allclose(running[count - 1], 2 * running[0], rtol=1e-9)
        whole = running[0] if has_whole_first else running[count - 1]
        agrees = np.isclose(running[2 * count :] - running[count - 1], whole, rtol=1e-9)
        digits = (agrees * np.log10(np.maximum(whole, 1))).sum(axis=1)
        if ((digits >= _TELLING_DIGITS) & (agrees.mean(axis=1) > 0.5)).any():
            return count
    return 0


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
        if figures is not None and (found := _by_figures(cells[header], figures) or _second(cells[header], figures)):
            yield header, *found
        elif named := [text for text in labels if label_of(text) >= Label.BARE or _WHOLE.fullmatch(text)]:
            yield header, named[0], False


def _second(labels: pl.Series, figures: pl.DataFrame) -> tuple[str, bool] | None:
    """A state may stand above its counties, and below its nation."""
    found = _by_figures(labels[1:], figures[1:]) if labels.n_unique() == len(labels) else None
    return found if found and found[0] == labels[1] else None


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
        # With regions and their states, the other rows hold it twice.
        if whole >= 1e5 and gap in (1, 2, 3) and parts.n_unique() > _PARTS_FOR_A_GUESS:
            return label, False
        if gap < 1e-9 or gap < 0.005 and len(parts) >= _PARTS_FOR_A_GUESS:
            return label, gap < 1e-9
    return None
