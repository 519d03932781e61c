"""The numbers in a table's cells, read roughly: enough to tell that one table repeats or sums up others."""

from collections.abc import Sequence

import polars as pl

from processor.core.texts import loose
from processor.drafting.model import Piece

_LEADING = r"^\$?(-?[0-9][0-9,]*(?:\.[0-9]+)?)(?:$| [-(\[±])"
_PIECE = "\0piece"

Sums = dict[str, float]  # by loose header


def figure(texts: pl.Expr) -> pl.Expr:
    return texts.str.extract(_LEADING).str.replace_all(",", "", literal=True).cast(pl.Float64, strict=False)


def figures_of(cells: pl.DataFrame) -> pl.DataFrame:
    return cells.select(figure(pl.all()))


def stacked(pieces: Sequence[Piece]) -> pl.DataFrame:
    """Of pieces with the same headers."""
    return pl.concat([piece.cells for piece in pieces], rechunk=True)


def sums_of(pieces: Sequence[Piece]) -> dict[Piece, Sums]:
    """Of the columns that have numbers. A long piece has none, since only a part of it is known."""
    sums: dict[Piece, Sums] = {piece: {} for piece in pieces}
    by_header: dict[tuple[str, ...], list[Piece]] = {}
    for piece in pieces:
        if piece.is_whole and piece.rows:
            by_header.setdefault(tuple(piece.cells.columns), []).append(piece)
    for header, alike in by_header.items():
        numbers = pl.Series(range(len(alike))).repeat_by(pl.Series([piece.rows for piece in alike])).explode()
        totals = figures_of(stacked(alike)).with_columns(numbers.alias(_PIECE)).group_by(_PIECE).sum()
        for number, *row in totals.iter_rows():
            sums[alike[number]] = {
                loose(name): round(total, 4) for name, total in zip(header, row, strict=True) if total
            }
    return sums
