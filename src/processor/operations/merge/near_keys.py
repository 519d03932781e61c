"""Unmatched rows that would match without leading zeros, letter case or punctuation."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core.ledger import KeyCleaning
from processor.operations.merge.pairing import JoinInput, Pairing, pair

_PUNCTUATION = r"[^\pL\pN]"
_SMALL_TABLE = 50_000


class _Cleaning(NamedTuple):
    difference: str
    sql: str
    clean: Callable[[pl.Expr], pl.Expr]


_EACH = (
    _Cleaning("leading zeros", "LTRIM({}, '0')", lambda text: text.str.strip_chars_start("0")),
    _Cleaning("letter case", "UPPER({})", lambda text: text.str.to_uppercase()),
    _Cleaning(
        "punctuation",
        "REGEXP_REPLACE({}, '" + _PUNCTUATION + "', '', 'g')",
        lambda text: text.str.replace_all(_PUNCTUATION, ""),
    ),
)
_ALL = _Cleaning(
    "leading zeros, case and punctuation",
    _EACH[0].sql.format(_EACH[1].sql.format(_EACH[2].sql)),
    lambda text: _EACH[0].clean(_EACH[1].clean(_EACH[2].clean(text))),
)


def cleaning_that_matches(left: JoinInput, right: JoinInput, pairing: Pairing) -> KeyCleaning | None:
    """The least cleaning that matches as many rows as any would."""
    texts = [name for name in left.key if left.table.schema[name] == pl.String]
    if not texts:
        return None
    for unmatched, partners in _searches(left, right, pairing):
        if unmatched.height and (most := _matches(unmatched, partners, _ALL)):
            least = next((one for one in _EACH if _matches(unmatched, partners, one) == most), _ALL)
            return KeyCleaning(least.difference, most, {name: least.sql.format(f"_{name}") for name in texts})
    return None


def _searches(left: JoinInput, right: JoinInput, pairing: Pairing) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """For each side, the keys of its unmatched rows, and those of the other side that they may have meant."""
    # Where keys repeat, a row may be for a key that others have matched.
    sides = [(left, pairing.left_matched, right, pairing.right_matched, pairing.repeats_right or bool(right.moment))]
    if not right.moment:
        sides.append((right, pairing.right_matched, left, pairing.left_matched, pairing.repeats_left))
    for side, is_matched, other, is_other_matched, may_share in sides:
        count = len(is_matched) - int(np.count_nonzero(is_matched))
        takes_all = may_share and other.table.height <= max(_SMALL_TABLE, count)
        if not count or not other.table.height or not takes_all and is_other_matched.all():
            continue
        unmatched = _keys(side, ~is_matched)
        if right.moment:  # the rows in doubt are those whose key the right table lacks altogether
            unmatched = unmatched.filter(~pair(unmatched, right.keys()).left_matched)
        yield unmatched, other.keys() if takes_all else _keys(other, ~is_other_matched)


def _keys(side: JoinInput, is_wanted: NDArray[np.bool_]) -> pl.DataFrame:
    return side.table.gather(pl.Series(np.flatnonzero(is_wanted).astype(np.uint32))).frame(side.key)


def _matches(unmatched: pl.DataFrame, partners: pl.DataFrame, cleaning: _Cleaning) -> int:
    cleaned = cleaning.clean(pl.col(pl.String))
    return int(np.count_nonzero(pair(unmatched.with_columns(cleaned), partners.with_columns(cleaned)).left_matched))
