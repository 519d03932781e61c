"""Tables that describe another table's columns."""

import re
from collections.abc import Sequence

import polars as pl

from processor.core.texts import loose
from processor.drafting.inventory import is_documentation
from processor.drafting.model import Piece

_LONGEST = 20_000  # rows
_DESCRIBES = re.compile(r"(?i)label|descr|defini|meaning|question|title|beschreib|libell")


def descriptions_in(piece: Piece, headers: set[str]) -> dict[str, str] | None:
    """By loose header, if one of its first columns lists the loose `headers` of another table."""
    if piece.rows > _LONGEST or piece.cells.width < 2:
        return None
    is_called_so = is_documentation(piece.path) or is_documentation(piece.sheet)
    for names in piece.cells.get_columns()[:3]:
        listed = [loose(name or "") for name in names.to_list()]
        known, distinct = len(headers.intersection(listed)), len(set(listed))
        if known < 2 or known * 2 < min(len(headers), distinct):
            continue
        others = [column for column in piece.cells.get_columns() if column.name != names.name]
        texts = max(others, key=lambda column: (bool(_DESCRIBES.search(column.name)), _letters(column)))
        # A long table names its measures too, but many times each, and beside figures.
        if is_called_so or names.n_unique() >= 0.9 * names.count() and _letters(texts) > 3 * known:
            pairs = zip(reversed(listed), reversed(texts.to_list()), strict=True)
            return {name: " ".join(text.split()) for name, text in pairs if text}
    return None


def _letters(texts: pl.Series) -> int:
    return int(texts.str.count_matches(r"\p{L}").sum())


def headers_of(pieces: Sequence[Piece]) -> set[str]:
    return {loose(header) for header in {header for piece in pieces for header in piece.cells.columns}}
