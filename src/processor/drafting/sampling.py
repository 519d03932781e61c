"""What is kept of a table that is too long to draft from whole."""

import re

import polars as pl

from processor.core.texts import as_text
from processor.drafting.words import names_a_code

HASHES = 4000
_ODD_ROWS = 200  # of each column
_WHOLE = r"^-?(?:0|[1-9][0-9]{0,14})$"
_NUMBER = r"^-?\$?(?:0|[1-9][0-9,]{0,14})(?:\.[0-9]+)?$"


def sample(whole: pl.DataFrame, rows: int) -> pl.DataFrame:
    """A late 007 or 1.5 among whole numbers changes the column's type, so each column's odd rows are kept too."""
    head, rest = whole.head(rows), whole.slice(rows)
    numbered = rest.rename({name: str(place) for place, name in enumerate(rest.columns)})
    searches = [
        odd.arg_true().head(_ODD_ROWS).implode().alias(str(place))
        for place, column in enumerate(head)
        if (odd := _oddness(column.head(100), pl.nth(place))) is not None
    ]
    found = numbered.lazy().select(searches).collect().row(0) if searches else ()
    spread = range(0, rest.height, max(1, rest.height // 50))
    return pl.concat([head, rest[sorted({*spread, *(row for rows in found for row in rows)})]], rechunk=True)


def _oddness(first: pl.Series, column: pl.Expr) -> pl.Expr | None:
    if first.dtype.is_float():
        return column != column.floor()
    if first.dtype != pl.String:
        return None
    texts = [text for text in first.to_list() if text is not None]
    if not texts:
        return column.is_not_null()
    for pattern in (_WHOLE, _NUMBER):
        if sum(map(bool, map(re.compile(pattern).match, texts))) > 0.9 * len(texts):
            return ~column.str.contains(pattern)
    return None


def key_hashes(whole: pl.DataFrame) -> dict[str, pl.Series]:
    names = [name for place, name in enumerate(whole.columns) if place < 2 or names_a_code(name)][:6]
    return {name: as_text(whole[name]).drop_nulls().hash().bottom_k(HASHES) for name in names}
