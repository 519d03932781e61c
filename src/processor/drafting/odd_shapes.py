"""Signs that a table, as it is read, is not the one that its maker meant."""

import re
from collections import Counter
from collections.abc import Iterator

import polars as pl

from processor.core.errors import listed
from processor.drafting.families import Batch, Family
from processor.drafting.model import Note, Piece

_MOST_BATCHES = 20
_ROWS = 5000
_OF_WHICH = r"(?i)^\W*(?:of which|of whom|thereof|davon|darunter|dont|memo(?:randum)? items?)\b"


def mark_odd_shapes(family: Family) -> None:
    first = family.batches[0]
    # Lists of different days or years may well have the same rows.
    is_dated = any(not capture.name.startswith("file_kind") for capture in family.template.captures)
    for batch in family.batches[:_MOST_BATCHES]:
        doubts = [*_unnamed_columns(batch), *_headings_among_records(batch), *_parts_of_rows(batch)]
        doubts += _overlap(batch) if not is_dated else ()
        doubts += _weak_kinship(batch, first) if not family.unpivots else ()
        batch.first.notes += [Note(doubt, is_doubt=True) for doubt in doubts]


def _unnamed_columns(batch: Batch) -> Iterator[str]:
    """The column of labels at the left often has none."""
    unnamed = [header for header in batch.cells.columns[1:] if re.fullmatch(r"column_\d+", header)]
    if unnamed and batch.first.has_header:
        yield f"{batch.first.name} has no header over {listed(unnamed, 4)}: see that `header` needs no other row"


def _headings_among_records(batch: Batch) -> Iterator[str]:
    """As in a printed ledger. Records that lack their figures still have the other records' labels."""
    cells = batch.cells.head(_ROWS)
    labels = [header for header in cells.columns if header not in batch.figures and header != "_section"]
    if not batch.figures or len(labels) < 2:
        return
    has_figures = cells.select(pl.any_horizontal(cells[name].is_not_null() for name in batch.figures)).to_series()
    filled = cells.select(pl.sum_horizontal(cells[name].is_not_null() for name in labels)).to_series()
    usual = filled.filter(has_figures).min()
    headings = cells.filter(~has_figures & (filled < usual) & (filled <= 2)) if usual else cells.clear()
    if headings.height > 1:
        text = " ".join(filter(None, headings.row(0)))[:60]
        yield (
            f'{batch.first.name} has rows with a label and no figure, such as "{text}". They are read as records. '
            "If they are headings, map `_section` or `skip` them"
        )


def _parts_of_rows(batch: Batch) -> Iterator[str]:
    labels = batch.cells.to_series().head(_ROWS)
    if batch.figures and len(parts := labels.filter(labels.str.contains(_OF_WHICH))):
        advice = "If so, `skip` such rows, or sums will count them twice"
        yield f'{batch.first.name}: "{parts[0][:60]}" may be a part of another row. {advice}'


def _overlap(batch: Batch) -> Iterator[str]:
    """As between an annual and a rolling extract."""
    if len(batch.pieces) < 2 or batch.cells.width < 3:
        return
    first_holder: dict[int, Piece] = {}
    for piece in batch.pieces[:_MOST_BATCHES]:
        rows = piece.cells.hash_rows().unique()
        holders = Counter(first_holder.setdefault(row, piece) for row in rows.to_list())
        holders.pop(piece, None)
        for other, shared in holders.most_common(1) if len(rows) >= 0.9 * piece.cells.height else ():
            if shared >= max(3, 0.1 * min(len(rows), other.cells.height)):
                advice = "If they are the same records, give the operation `overlap: {key: [...], keep: last}`"
                yield f"{other.name} and {piece.name} share {shared:,} whole rows, which are read twice. {advice}"
                return


def _weak_kinship(batch: Batch, first: Batch) -> Iterator[str]:
    shared = len(first.essence.keys() & batch.essence.keys())
    if not first.series & batch.series and shared < 0.7 * max(len(first.essence), len(batch.essence)):
        yield f"{batch.first.name} is stacked under {first.first.name}, though they share only {shared} headers"
